"""How common each label really is: the model's counts, corrected by the mistakes found in a random sample.

This is prediction-powered inference (Angelopoulos and others, 2023). The weight of the model's guesses is tuned for
each label, which for a yes-or-no guess comes to estimating the rows with and without that guess apart.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..base.figures import counted
from ..bulk.marks import GIVEN, PERSON, RANDOM, REVIEWED_AS, guess_column, origin_of
from .cells import check_frame, key_of, labels_in, marked, spellings, value_of
from .intervals import Group, count_in

if TYPE_CHECKING:
    import pandas as pd

Labels = frozenset[str] | None
"""The keys of a row's labels, or None if it has no answer."""

_MOST_LABELS = 1_000
HOW_TO_CHECK = "check some rows of the random sample in review(frame)"


class _Row(NamedTuple):
    labels: Labels
    guess: Labels
    is_known: bool
    """Whether a person gave the labels."""
    is_drawn: bool
    could_be_drawn: bool


def estimate_shares(frame: pd.DataFrame, column: Any) -> pd.DataFrame:
    """The frame of shares. What they rest on is in `attrs["note"]`."""
    import pandas as pd

    check_frame(frame, column)
    values = [value_of(cell) for cell in frame[column].array]
    has_guesses = guess_column(column) in frame.columns
    guesses = [value_of(cell) for cell in frame[guess_column(column)].array] if has_guesses else [None] * len(frame)
    are_tags = any(isinstance(value, list) for value in values)
    names = _names(frame, column, [*values, *guesses], are_tags=are_tags)

    is_given = marked(frame, "answered_by", GIVEN)
    is_known = marked(frame, "answered_by", GIVEN, PERSON) & [value is not None for value in values]
    is_drawn = marked(frame, REVIEWED_AS, RANDOM) & ~is_given
    could_be_drawn = ~is_given
    # Without its guesses, this column was not among those that the person was asked to check.
    checked = int((is_drawn & is_known).sum())
    has_sample = has_guesses and checked > 0
    if not has_sample:
        is_drawn, could_be_drawn = is_given & is_known, is_given | True
        if any(guess is None for guess, drawn in zip(guesses, is_drawn, strict=True) if drawn):
            guesses = [None] * len(frame)

    labels, guessed = _keys(values, are_tags=are_tags), _keys(guesses, are_tags=are_tags)
    rows = Counter(map(_Row, labels, guessed, is_known.tolist(), is_drawn.tolist(), could_be_drawn.tolist()))
    if is_drawn.any():
        figures = _corrected(rows, names, are_tags=are_tags)
        note = _note_on_sample(rows) if has_sample else _note_on_given(rows)
    else:
        figures, note = _plain_count(rows, names), _note_on_count(rows)
    if checked and not has_guesses and not is_known.all():
        lack = f"The frame has no column {guess_column(column)!r}"
        note = f"{lack}, so the random sample of {counted(checked, 'row')} cannot be used. {note}"
    index = pd.Index(list(names.values()), name=column)
    result = pd.DataFrame(figures, index=index, columns=["share", "low", "high"], dtype=float)
    result = result.sort_values("share", ascending=False, kind="stable")
    result.attrs["note"] = note
    return result


def _names(frame: pd.DataFrame, column: Any, values: list[Any], *, are_tags: bool) -> dict[str, Any]:
    """Every label by its key, with those that the schema allows and no row has."""
    found = spellings(label for value in values for label in labels_in(value, are_tags=are_tags))
    if not found:
        raise ValueError(f"No row has a label in the column {column!r}.")
    if len(found) > _MOST_LABELS:
        raise ValueError(f"The column {column!r} has {len(found):,} different values, so it holds no labels to count.")
    allowed = spellings(origin_of(frame).get("choices", {}).get(str(column), ()))
    return dict(sorted((allowed | found).items()))


def _keys(values: Iterable[Any], *, are_tags: bool) -> list[Labels]:
    return [None if value is None else frozenset(map(key_of, labels_in(value, are_tags=are_tags))) for value in values]


def _plain_count(rows: Counter[_Row], labels: Iterable[str]) -> list[tuple[float, float, float]]:
    answered = sum(count for row, count in rows.items() if row.labels is not None)
    counts = [sum(count for row, count in rows.items() if label in (row.labels or ())) for label in labels]
    if all(row.is_known for row in rows):
        return [(count / answered,) * 3 for count in counts]
    return [(count / answered, float("nan"), float("nan")) for count in counts]


def _corrected(rows: Counter[_Row], labels: Iterable[str], *, are_tags: bool) -> list[tuple[float, float, float]]:
    unknown = sum(count for row, count in rows.items() if not row.is_known)
    known, further, lows, highs = [], [], [], []
    for label in labels:
        with_label = [(row, count) for row, count in rows.items() if row.is_known and label in (row.labels or ())]
        certain = sum(count for _, count in with_label)
        outside_the_draw = sum(count for row, count in with_label if not row.could_be_drawn)
        # No figure may contradict the rows that a person has seen.
        likely, low, high = (
            min(max(outside_the_draw + count - certain, 0), unknown) for count in count_in(_groups(rows, label))
        )
        known.append(certain)
        further.append(likely)
        lows.append(certain + low)
        highs.append(certain + high)
    # Each label was estimated by itself, but where a row has one label the shares must add up.
    scale = unknown / sum(further) if sum(further) and not are_tags else 1
    counts = [certain + scale * likely for certain, likely in zip(known, further, strict=True)]
    total = rows.total()
    return [
        (count / total, min(low, count) / total, max(high, count) / total)
        for count, low, high in zip(counts, lows, highs, strict=True)
    ]


def _groups(rows: Counter[_Row], label: str) -> list[Group]:
    """The rows for which the model guessed the label, those for which it did not, and those with no guess."""
    tallies: dict[bool | None, Counter[str]] = {}
    for row, count in rows.items():
        if not row.could_be_drawn:
            continue
        has_label = label in (row.labels or ())
        tally = tallies.setdefault(None if row.guess is None else label in row.guess, Counter())
        tally["rows"] += count
        tally["labelled"] += count if has_label else 0
        if row.is_drawn:
            tally["drawn"] += count
            tally["skipped"] += 0 if row.is_known else count
            tally["found"] += count if row.is_known and has_label else 0
    return [
        Group(tally["rows"], tally["drawn"], tally["found"], tally["skipped"], tally["labelled"] / tally["rows"])
        for tally in tallies.values()
    ]


def _note_on_sample(rows: Counter[_Row]) -> str:
    checked = Counter({row: count for row, count in rows.items() if row.is_drawn and row.is_known})
    wrong = sum(count for row, count in checked.items() if row.guess not in (None, row.labels))
    skipped = sum(count for row, count in rows.items() if row.is_drawn and not row.is_known)
    unguessed = sum(count for row, count in rows.items() if not row.is_known and row.guess is None)
    sentences = [
        f"Shares of {counted(rows.total(), 'row')}, with 95% intervals. They are corrected by "
        f"{counted(checked.total(), 'row')} checked at random, of which the model had got {wrong:,} wrong."
    ]
    if skipped:
        sentences.append(f"The intervals are wider for {counted(skipped, 'skipped row')}.")
    if unguessed and all(row.guess is not None for row in checked):
        sentences.append(
            f"The sample says nothing of {counted(unguessed, 'row')} that had no answer when the review began, "
            f"which widens the intervals: {HOW_TO_CHECK}."
        )
    return " ".join(sentences)


def _note_on_given(rows: Counter[_Row]) -> str:
    if all(row.is_known for row in rows):
        return _note_on_count(rows)
    given = sum(count for row, count in rows.items() if row.is_drawn)
    return (
        f"Shares of {counted(rows.total(), 'row')}, with 95% intervals. "
        f"They rest on the {counted(given, 'given row')}, taken as a random sample. "
        f"If you chose those rows, the figures are biased: {HOW_TO_CHECK}."
    )


def _note_on_count(rows: Counter[_Row]) -> str:
    if all(row.is_known for row in rows):
        return "A person labelled every row, so the shares are exact."
    unanswered = sum(count for row, count in rows.items() if row.labels is None)
    picked = sum(count for row, count in rows.items() if row.is_known)
    sentences = [
        "This is a plain count of the answers. With no random sample, the model's mistakes are in it, "
        "and it could be off by any amount.",
        f"Reviewing {counted(picked, 'picked row')} is no random sample." if picked else "",
        f"It leaves out {counted(unanswered, 'row')} with no answer." if unanswered else "",
        f"For intervals, {HOW_TO_CHECK}.",
    ]
    return " ".join(filter(None, sentences))
