"""Labelled rows, split once into those that a search may use and those that it never sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from ..base.figures import counted
from ..data.nearness.words import spelling
from ..teams.examples import MAX_EXAMPLES
from .scoring import Scorer

TEST_SHARE = 0.4
FEWEST_ROWS = 20
_FEWEST_TEST_ROWS, _MOST_TEST_ROWS = 10, 400


@dataclass(frozen=True)
class Split:
    search: list[int]
    """Positions, in the order in which candidates meet them."""
    test: list[int]
    notes: list[str]


def split_rows(tasks: Sequence[str], scorer: Scorer, seed: int) -> Split:
    """Split the rows by the seed and each one's text alone: not by its label, nor by its place in the table."""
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
    shuffled = sorted(repeats, key=lambda text: sha256(f"{seed} {text}".encode(errors="replace")).digest())
    distinct = [repeats[text][0] for text in shuffled]
    tested = min(max(round(TEST_SHARE * len(distinct)), _FEWEST_TEST_ROWS), _MOST_TEST_ROWS)

    notes = []
    if left_out := len(tasks) - len(labelled):
        notes.append(f"{counted(left_out, 'row')} had no label or no text, and took no part.")
    if repeated := len(labelled) - len(distinct):
        groups = repeats.values() if scorer.columns else ()
        disputed = sum(len({repr(scorer.right_answer(position)) for position in group}) > 1 for group in groups)
        dispute = f" The labels disagree for {counted(disputed, 'text')}, and the first was taken." if disputed else ""
        notes.append(f"{counted(repeated, 'row')} repeated an earlier one, and counted only once.{dispute}")
    return Split(distinct[tested:][:MAX_EXAMPLES], distinct[:tested], notes)
