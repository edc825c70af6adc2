"""Which columns of a frame hold the answers to review, and what a person may answer for each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..base.figures import first_few
from ..base.remedies import Advice, Remedy
from ..bulk.marks import BOOKKEEPING, GIVEN, REVIEWED_AS, filled_column, guess_column, origin_of
from .cells import is_extraction, key_of, labels_in, marked, own_column, spellings, value_of

if TYPE_CHECKING:
    import pandas as pd

_MOST_CHOICES = 100
_FEW_CHOICES = 12
_LONGEST_LABEL = 60


@dataclass
class Field:
    column: Any
    choices: list[Any]
    """Its labels, in a fixed order. Empty if the answer is free."""
    is_list: bool
    is_text: bool

    @property
    def are_tags(self) -> bool:
        return self.is_list and bool(self.choices)

    def choice(self, label: object) -> Any:
        """That label as the field spells it, or None."""
        return next((choice for choice in self.choices if key_of(choice) == key_of(label)), None)

    def labels(self, value: Any) -> list[Any]:
        return labels_in(value, are_tags=self.are_tags)

    def is_new(self, value: Any) -> bool:
        return bool(self.choices) and any(self.choice(label) is None for label in self.labels(value))

    def learn(self, value: Any) -> None:
        """Offer any new label of the value from now on. It goes last, so that the others keep their numbers."""
        if self.choices:
            self.choices += [label for label in self.labels(value) if self.choice(label) is None]


def fields_in(frame: pd.DataFrame, column: Any = None) -> list[Field]:
    declared = origin_of(frame).get("choices", {})
    columns = [column] if column is not None else [name for name in frame.columns if str(name) in declared]
    fields = [_field(frame, name, declared.get(str(name), [])) for name in columns or _answer_columns(frame)]
    if any(declared.get(str(field.column)) for field in fields):  # then a reason that happens to repeat is no label
        return [field if declared.get(str(field.column)) else replace(field, choices=[]) for field in fields]
    return fields


def our_columns(frame: pd.DataFrame) -> list[Any]:
    """The columns that a map or a review added beside the answers."""
    verification = ("unverified", "evidence") if is_extraction(frame) else ()
    ours = {own_column(frame, name) for name in (*BOOKKEEPING, "actions", REVIEWED_AS, *verification)}
    ours -= set(origin_of(frame).get("choices", ()))  # a schema may have a `confidence` of its own
    ours.update(map(guess_column, frame.columns), map(filled_column, frame.columns))
    return [name for name in frame.columns if name in ours]


def _answer_columns(frame: pd.DataFrame) -> list[Any]:
    """For a frame that does not say where it came from."""
    ours = our_columns(frame)
    others = [name for name in frame.columns if name not in ours]
    if reviewed := [name for name in others if {guess_column(name), filled_column(name)} & set(frame.columns)]:
        return reviewed
    if is_extraction(frame):
        found = [value_of(cell) for name in ("evidence", "unverified") for cell in frame[own_column(frame, name)]]
        named = {root_of(path) for paths in found if isinstance(paths, list | dict) for path in paths}
        if extracted := [name for name in others if name in named]:
            return extracted
    has_given = marked(frame, "answered_by", GIVEN).any()
    if (answer := own_column(frame, "answer")) in others and not has_given:
        return [answer]
    candidates = [name for name in others if _field(frame, name, []).choices]
    if len(candidates) == 1 and ours:
        return candidates
    example = (candidates or others or ["label"])[-1]
    among = f" It could be {first_few(map(repr, candidates), 5, ' or ')}." if candidates[1:] else ""
    raise ValueError(
        Advice("Name the column that holds the answers, as in ", Remedy.NAME_COLUMN, f".{among}", column=example)
    )


def root_of(path: object) -> str:
    """The field that a path such as `items[2].amount` begins with."""
    return str(path).partition(".")[0].partition("[")[0]


def _field(frame: pd.DataFrame, column: Any, declared: list[Any]) -> Field:
    cells = [cell for name in (column, guess_column(column)) for cell in frame.get(name, ())]
    values = [value for value in map(value_of, cells) if value is not None]
    is_list = any(isinstance(value, list) for value in values)
    labels = [label for value in values for label in labels_in(value, are_tags=is_list)]
    found = spellings(labels)
    is_text = all(isinstance(value, str) for value in values)
    if declared:
        field = Field(column, list(declared), is_list, is_text)
        field.choices += [label for _, label in sorted(found.items()) if field.choice(label) is None]
        return field
    if labels and all(isinstance(label, bool) for label in labels):
        return Field(column, [True, False], is_list, is_text)
    are_short = all(isinstance(label, str | int) and len(str(label)) <= _LONGEST_LABEL for label in labels)
    answered = sum(value_of(cell) is not None for cell in frame[column].array)
    repeat = len(found) <= min(_MOST_CHOICES, max(answered / 2, min(answered - 1, _FEW_CHOICES)))
    if not (are_short and repeat) or is_extraction(frame):
        return Field(column, [], is_list, is_text)
    are_numbers = all(isinstance(label, int) for label in labels)
    return Field(column, sorted(found.values(), key=None if are_numbers else key_of), is_list, is_text)
