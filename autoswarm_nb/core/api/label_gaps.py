"""A column of labels with gaps: which of its cells are the truth, which are to be filled, and the filled table.

The table may be an earlier result. Then its guesses count as gaps, and its own columns are replaced and not doubled.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..architectures.votes import normalised
from ..base.figures import counted, listed
from ..base.structured import as_data
from ..bulk.file_task import FileTask
from ..bulk.map import column_of, fields_of, free_name
from ..bulk.marks import GIVEN, PERSON, RANDOM, REVIEWED_AS, SURE, filled_column, guess_column
from ..bulk.rows import Rows, cell_text
from ..checking.cells import marked, own_column
from ..data.json_values import is_missing
from ..data.nearness.words import spelling
from ..evaluation.label_schema import odd_labels, schema_for
from ..evaluation.splitting import FEWEST_ROWS
from ..evaluation.tags import separator_in, tags_in

if TYPE_CHECKING:
    import pandas as pd

SAME_TEXT = "Same text as a labelled row"
"""The `answered_by` of a row that got its label from such a row."""

_USAGE = ("error", "calls", "tokens", "cost")
_MOST_TO_CHECK = 100


class LabelGaps:
    def __init__(self, rows: Rows, expected: str, schema: Any) -> None:
        self._rows, self._expected = rows, expected
        self._labels = [_native(label) for label in rows.values(expected)]
        self._column = rows.column(expected)
        self._is_rerun = _is_a_result(rows.frame, self._column)
        self._known = self._who_labelled()
        """GIVEN or PERSON for each row whose label is the truth, by position. A person's come first."""
        self.labelled = rows.only(list(self._known))
        truth = [self._labels[position] for position in self._known]
        if schema is None and (slips := odd_labels(truth, expected)):
            raise ValueError(
                f"{slips} Correct them, or clear those cells to have them filled in. If they are meant, give a schema "
                "that lists them, or spell them more distinctly."
            )
        if schema is None and len(truth) >= FEWEST_ROWS and len(set(map(_compared, truth))) == 1:
            raise ValueError(f"Every label in {expected!r} is {truth[0]!r}. Label some rows of the other kinds too.")
        self.schema = schema_for(truth) if schema is None else schema
        self._twins = self._labelled_twins()
        self.to_ask = [at for at in range(len(rows)) if at not in self._known and at not in self._twins]

    @property
    def picked(self) -> set[int]:
        """The positions in `labelled` of the rows that a person chose to look at, and that are no random sample."""
        is_drawn = marked(self._rows.frame, REVIEWED_AS, RANDOM)
        return {number for number, (at, who) in enumerate(self._known.items()) if who == PERSON and not is_drawn[at]}

    @property
    def notice(self) -> str:
        """What a second run takes for the truth, said before anything is paid for."""
        if not self._is_rerun:
            return ""
        who = Counter(self._known.values())
        notice = (
            f"This table was filled in before. Learning from {who[GIVEN]:,} given labels and {who[PERSON]:,} from a "
            f"person, and doing the other {counted(len(self._rows) - len(self._known), 'row')} again."
        )
        if self._last_filled is None:
            notice += (
                f" It has no column {filled_column(self._column)!r}, so corrections typed into it cannot be told from "
                f"guesses. To keep one, set its answered_by to {PERSON!r}."
            )
        return notice

    def filled(self, answers: pd.DataFrame, team_name: str) -> pd.DataFrame:
        """The table with the `answers` to the rows `to_ask` in its gaps."""
        table = self._rows.frame.copy()
        answers = answers.set_axis(self.to_ask).reindex(range(len(table)))
        fields = fields_of(self.schema)
        said = answers.pop(answers.columns[fields.index(self._expected) if self._expected in fields else 0])
        guesses = [self._as_a_cell(_native(answer)) for answer in said.astype(object)]
        who = list(answers.pop("answered_by")) if "answered_by" in answers else [team_name] * len(table)
        confidence = list(answers.pop("confidence")) if "confidence" in answers else [float("nan")] * len(table)
        for position, twin in self._twins.items():
            guesses[position], who[position], confidence[position] = self._labels[twin], SAME_TEXT, 1.0
        for position, person in self._known.items():
            who[position], confidence[position] = person, 1.0
        labels = [self._labels[at] if at in self._known else guess for at, guess in enumerate(guesses)]
        table[self._column] = column_of(labels)

        added = {"answered_by": column_of([_native(name) for name in who]), "confidence": confidence}
        added[filled_column(self._column)] = column_of(guesses)
        answers = answers.fillna({"calls": 0, "tokens": 0}).astype({"calls": int, "tokens": int})
        for name, values in (added | {str(name): answers[name].array for name in answers.columns}).items():
            if (earlier := self._earlier_column(name)) is None:
                table[free_name(name, table.columns)] = values
            elif name in added or name in _USAGE:
                table[earlier] = values
            else:  # such as a reason, which a row that is kept keeps too
                pairs = enumerate(zip(table[earlier].array, values, strict=True))
                table[earlier] = column_of([_native(old if at in self._known else new) for at, (old, new) in pairs])
        return table

    def summary(self, table: pd.DataFrame) -> tuple[str, ...]:
        """What was filled in, and then what to check."""
        gaps = [position for position in range(len(table)) if position not in self._known]
        if not gaps:
            return (f"Every row has its {self._expected!r} already, so nothing was filled in.",)
        labels, who, confidence = (
            list(table[name]) for name in (self._column, *(own_column(table, n) for n in ("answered_by", "confidence")))
        )
        done = [position for position in gaps if not is_missing(labels[position])]
        counts = Counter(who[position] for position in done).most_common()
        sources = [f"{n:,} from rows with the same text" if by == SAME_TEXT else f"{n:,} by “{by}”" for by, n in counts]
        lead = f"Filled in {self._expected!r} for {len(done):,} of {counted(len(gaps), 'row')}"
        lead += f": {listed(sources)}." if sources else "."
        if self._is_rerun:
            changed = sum(_compared(labels[position]) != _compared(self._labels[position]) for position in done)
            lead += f" {changed:,} of them changed."
        doubtful = sum(confidence[position] < SURE for position in done)
        if doubtful > _MOST_TO_CHECK:
            return lead, (
                f"Check first the rows with the lowest confidence. {doubtful:,} are below {SURE}, "
                "but confidence only ranks the rows, and is not their chance of being right."
            )
        check = f"Check first the {counted(doubtful, 'row')} with a confidence below {SURE}."
        return (lead, check) if doubtful else (lead,)

    def _who_labelled(self) -> dict[int, str]:
        with_label = [position for position, label in enumerate(self._labels) if cell_text(label).strip()]
        if not self._is_rerun:
            return dict.fromkeys(with_label, GIVEN)
        marks = list(self._rows.frame[own_column(self._rows.frame, "answered_by")])
        known = {}
        for position in with_label:
            mark = cell_text(marks[position]).strip()
            if mark in (GIVEN, PERSON):
                known[position] = mark
            elif self._was_corrected(position):
                known[position] = PERSON if mark else GIVEN
            elif not mark:  # a row that was added since
                known[position] = GIVEN
        return dict(sorted(known.items(), key=lambda item: item[1] != PERSON))

    def _was_corrected(self, position: int) -> bool:
        filled = self._last_filled
        return filled is not None and _compared(filled[position]) != _compared(self._labels[position])

    @cached_property
    def _last_filled(self) -> list[Any] | None:
        frame = self._rows.frame
        name = self._earlier_column(filled_column(self._column)) or guess_column(self._column)
        return list(frame[name]) if name in frame.columns else None

    def _labelled_twins(self) -> dict[int, int]:
        """For each gap, a labelled row with the same text, unless such rows disagree. A person's comes first."""
        texts = ["" if isinstance(task, FileTask) else spelling(task) for task in self._rows.tasks()]
        labelled: dict[str, list[int]] = {}
        for position in self._known:
            labelled.setdefault(texts[position], []).append(position)
        agreed = {}
        for text, (first, *others) in labelled.items():
            equals = [other for other in others if self._known[other] == self._known[first]]
            if text and all(_compared(self._labels[other]) == _compared(self._labels[first]) for other in equals):
                agreed[text] = first
        return {at: agreed[text] for at, text in enumerate(texts) if text in agreed and at not in self._known}

    def _earlier_column(self, name: str) -> str | None:
        """The column that an earlier run wrote under this name. The user's own stand before `answered_by`."""
        frame = self._rows.frame
        columns, column = list(frame.columns), own_column(frame, name)
        if not self._is_rerun or column not in columns:
            return None
        usage = [own_column(frame, part) for part in _USAGE]
        is_from_a_map = name in _USAGE and any(columns[at : at + len(usage)] == usage for at in range(len(columns)))
        is_after_the_marks = columns.index(column) >= columns.index(own_column(frame, "answered_by"))
        return column if is_from_a_map or is_after_the_marks else None

    def _as_a_cell(self, answer: Any) -> Any:
        """An answer in the form of the given labels, where those are tags typed as text."""
        if not isinstance(answer, list | set | frozenset) or not all(isinstance(tag, str) for tag in as_data(answer)):
            return answer
        tags = sorted(set(as_data(answer)))
        return self._separator.join(tags) if self._separator and tags else tags

    @cached_property
    def _separator(self) -> str | None:
        return separator_in(self._labels[position] for position in self._known)


def _is_a_result(frame: pd.DataFrame, column: Any) -> bool:
    """Whether a map or a review marked the rows. A table may have an `answered_by` of its own."""
    others = {"confidence", "tokens", filled_column(column), guess_column(column)}
    return bool(marked(frame, "answered_by", GIVEN, PERSON).any()) and not others.isdisjoint(frame.columns)


def _compared(label: Any) -> frozenset[str]:
    """The label, less what a trip through a file may change."""
    return frozenset(map(normalised, tags_in(label))) if cell_text(label).strip() else frozenset()


def _native(value: Any) -> Any:
    """Python's own numbers, and None for a gap, so that given labels and answers make one type of column."""
    if is_missing(value):
        return None
    return value.tolist() if type(value).__module__ == "numpy" else value
