"""Labelled rows, split once into those that a search may use and those that it never sees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain, zip_longest

from ..base.figures import counted
from ..data.nearness.duplicates import near_duplicates
from ..data.nearness.words import spelling
from ..teams.examples import MAX_EXAMPLES, without_shared_ends
from .merit import Merit
from .scoring import Scorer

TEST_SHARE = 0.4
FEWEST_ROWS = 20
_FEWEST_TEST_ROWS, _MOST_TEST_ROWS = 10, 400
_RARE = 1 / 3
"""A class is rare if it has less than this share of the rows of the commonest."""

_Group = list[int]
"""Rows that must stay on one side."""


@dataclass(frozen=True)
class Split:
    search: list[int]
    """Positions, in the order in which candidates meet them."""
    test: list[int]
    merit: Merit
    remarks: list[str]
    caution: str = ""


def distinct_rows(tasks: Sequence[str], scorer: Scorer, seed: int) -> tuple[list[int], list[str]]:
    """The first labelled row of each text, in an order that follows from the seed and the texts; and notes."""
    labelled = [position for position, task in enumerate(tasks) if task and scorer.is_labelled(position)]
    repeats: dict[str, list[int]] = {}
    for position in labelled:
        repeats.setdefault(spelling(tasks[position]), []).append(position)
    if len(repeats) < FEWEST_ROWS:
        raise ValueError(
            f"Tuning needs at least {FEWEST_ROWS} different labelled rows, to choose on some and test on others, and "
            f"there are {len(repeats):,}. Label {FEWEST_ROWS - len(repeats)} more; "
            "130 or more give a figure to rely on."
        )
    notes = []
    if left_out := len(tasks) - len(labelled):
        notes.append(f"{counted(left_out, 'row')} had no label or no text, and took no part.")
    if repeated := len(labelled) - len(repeats):
        groups = repeats.values() if scorer.columns else ()
        disputed = sum(len({repr(scorer.right_answer(position)) for position in group}) > 1 for group in groups)
        dispute = f" The labels disagree for {counted(disputed, 'text')}, and the first was taken." if disputed else ""
        notes.append(f"{counted(repeated, 'row')} repeated an earlier one, and counted only once.{dispute}")
    shuffled = sorted(repeats, key=lambda text: sha256(f"{seed} {text}".encode(errors="replace")).digest())
    return [repeats[text][0] for text in shuffled], notes


def plain_split(tasks: Sequence[str], scorer: Scorer, seed: int) -> Split:
    """A split that knows nothing of near-duplicates or classes, as earlier releases made it."""
    rows, notes = distinct_rows(tasks, scorer, seed)
    tested = _test_size(len(rows))
    return Split(rows[tested:][:MAX_EXAMPLES], rows[:tested], Merit(), notes)


def split_rows(tasks: Sequence[str], scorer: Scorer, seed: int, picked: Collection[int] = ()) -> Split:
    """Near-duplicates stay on one side, and a rare class gets its share of both. Otherwise the seed and text decide.

    Rows that were `picked` for being hard say nothing about the others, so they are kept out of the test.
    """
    rows, notes = distinct_rows(tasks, scorer, seed)
    groups, caution = _groups(rows, tasks)
    if alike := len(rows) - len(groups):
        notes.append(f"{counted(alike, 'row')} nearly repeated another, and stayed on its side of the split.")
    counts = Counter(scorer.classes[group[0]] for group in groups) if scorer.classes else Counter()
    most = max(counts.values(), default=0)
    rare = {name for name, count in counts.items() if count < _RARE * most}

    fair = [group for group in groups if not any(position in picked for position in group)]
    fair = fair if len(fair) >= FEWEST_ROWS else groups
    tested = _tested(fair, scorer.classes, rare)
    test = [position for group in tested for position in _counted_once(group, scorer)]
    kept_aside = {group[0] for group in tested}
    search = [at for group in groups if group[0] not in kept_aside for at in _counted_once(group, scorer)]
    merit = Merit(scorer.classes if rare else None, search)
    search = _in_turns(search, scorer.classes) if rare else search
    return Split(search[:MAX_EXAMPLES], test, merit, notes, caution)


def _groups(rows: Sequence[int], tasks: Sequence[str]) -> tuple[list[_Group], str]:
    _, texts, _ = without_shared_ends([tasks[position] for position in rows])
    groups = [[rows[number] for number in group] for group in near_duplicates(texts)]
    if len(groups) < FEWEST_ROWS:
        caution = (
            f"The {len(rows):,} labelled rows are variations of only {counted(len(groups), 'text')}, too few to keep "
            "apart. The figure holds for more such variations, and may be far too high for new texts."
        )
        return [[position] for position in rows], caution
    return groups, ""


def _counted_once(group: _Group, scorer: Scorer) -> list[int]:
    """One row for each label in the group. Rows that are alike and have different labels differ in what matters."""
    if not scorer.columns:
        return group
    return list({repr(scorer.right_answer(position)): position for position in reversed(group)}.values())


def _tested(groups: Sequence[_Group], classes: Mapping[int, str], rare: Collection[str]) -> list[_Group]:
    size = _test_size(len(groups))
    is_tested = {group[0]: number < size for number, group in enumerate(groups)}
    by_class: dict[str, list[int]] = {}
    for first in is_tested:
        if rare and classes[first] in rare:
            by_class.setdefault(classes[first], []).append(first)
    for firsts in by_class.values():
        if len(firsts) > 1:
            share = min(max(round(len(firsts) * size / len(groups)), 1), len(firsts) - 1)
            is_tested |= {first: number < share for number, first in enumerate(firsts)}
    return [group for group in groups if is_tested[group[0]]]


def _test_size(rows: int) -> int:
    return min(max(round(TEST_SHARE * rows), _FEWEST_TEST_ROWS), _MOST_TEST_ROWS)


def _in_turns(positions: Sequence[int], classes: Mapping[int, str]) -> list[int]:
    """The rows with the classes taking turns, so that a candidate meets the rare ones before it can be dropped."""
    by_class: dict[str, list[int]] = {}
    for position in positions:
        by_class.setdefault(classes[position], []).append(position)
    return [position for position in chain.from_iterable(zip_longest(*by_class.values())) if position is not None]
