"""A column of right answers, each spelt as a model's answer of the schema's type would be."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import TypeAdapter

from ..architectures.votes import normalised
from ..base.figures import first_few
from ..base.structured import as_data
from ..bulk.rows import Rows, cell_text
from ..data.json_values import plain
from ..teams.labels import are_labels
from .label_schema import schema_for
from .tags import tags_in

_TRUTH = TypeAdapter(bool)
_MOST_NAMED = 5


class LabelColumn:
    def __init__(self, rows: Rows, name: str, kind: Any) -> None:
        """`kind` is the type of the answers, or None for free text."""
        self.name, self.labels = name, list(rows.values(name))
        if name in rows.used:
            raise ValueError(f"The template shows the models {{{name}}}, which holds the right answers. Take it out.")
        options = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
        self.may_be_none = NoneType in options
        self._kind = next(iter(kinds)) if len(kinds := set(options) - {NoneType}) == 1 else kind
        self.has_tags = _is_for_tags(self._kind) or (kind is None and _are_tags(self.labels))
        self._choices = _choices(get_args(self._kind)[0] if self.has_tags and kind else self._kind)
        self._unmatched_cells: set[str] = set()
        self._unknown: dict[str, None] = {}
        distinct = {cell_text(label): label for label in self.labels}
        answers = {text: self._as_answer(label) if text.strip() else None for text, label in distinct.items()}
        self.answers = [answers[cell_text(label)] for label in self.labels]
        """The labels as plain JSON, spelt as right answers of that type would be. None where there is no label."""
        if self._unknown and self._unmatched_cells >= {text for text in distinct if text.strip()}:
            example = next(iter(self._unknown))
            raise ValueError(
                f"No answer could be right: {name!r} holds values such as {example!r}, and the schema "
                f"allows only {', '.join(map(cell_text, self._choices))}. Make the two agree."
            )

    @property
    def unmatched(self) -> str:
        if not self._unknown:
            return ""
        named = first_few(map(repr, self._unknown), _MOST_NAMED)
        count = sum(cell_text(label) in self._unmatched_cells for label in self.labels)
        return (
            f"No answer can be right on {count:,} of {len(self.labels):,} rows, because the schema does not allow "
            f"their {self.name!r}: {named}. Add those to the schema, or correct the labels."
        )

    @cached_property
    def has_labels(self) -> bool:
        return bool(self._choices) or are_labels([answer for answer in self.answers if answer is not None])

    @cached_property
    def names(self) -> dict[str, str]:
        """A spelling for each label or tag, by its key."""
        labels = [label for answer in self.answers for label in (answer or () if self.has_tags else [answer])]
        return {spelt(label): cell_text(label) for label in reversed(labels)}

    def tags_of(self, answer: Any) -> set[str]:
        return set() if answer is None else set(map(spelt, tags_in(as_data(answer))))

    def accepts(self, position: int, answer: Any) -> bool:
        right = self.answers[position]
        if self.has_tags:
            return self.tags_of(right) == self.tags_of(answer)
        return spelt(right) == spelt(answer) or (isinstance(right, bool) and right is _truth(answer))

    def _as_answer(self, label: Any) -> Any:
        if not self.has_tags:
            return self._as_one_answer(label, label)
        tags = tags_in(label, map(cell_text, self._choices))
        return sorted({self._as_one_answer(tag, label) if self._choices else tag for tag in tags}, key=str)

    def _as_one_answer(self, label: Any, cell: Any) -> Any:
        value = plain(label, otherwise=str)
        # Tables hold truth as 1 and 0 or as yes and no, and a CSV file's yes and no are read as truth.
        is_truth = isinstance(value, bool) or self._kind is bool
        for choice in self._choices:
            if spelt(choice) == spelt(label) or (is_truth and _truth(choice) is _truth(label)):
                return as_data(choice)
        if self._choices:
            self._unknown[cell_text(label)] = None
            self._unmatched_cells.add(cell_text(cell))
        elif self._kind not in (None, str):
            with suppress(ValueError):
                return as_data(TypeAdapter(self._kind).validate_python(label))
        return value if isinstance(value, bool) or self._kind not in (None, str) else cell_text(label)


def spelt(value: Any) -> str:
    return normalised(cell_text(value))


def _truth(value: Any) -> bool | None:
    with suppress(ValueError):
        return _TRUTH.validate_python(spelt(value))
    return None


def _choices(kind: Any) -> Sequence[Any]:
    if kind is bool:
        return True, False
    if isinstance(kind, type) and issubclass(kind, Enum):
        return list(kind)
    return get_args(kind) if get_origin(kind) is Literal else ()


def _is_for_tags(kind: Any) -> bool:
    """Whether answers of this type are collections of texts or of choices."""
    if get_origin(kind) not in (list, set, frozenset) or not get_args(kind):
        return False
    item = get_args(kind)[0]
    return item is str or (item is not bool and bool(_choices(item)))


def _are_tags(labels: Sequence[Any]) -> bool:
    return get_origin(schema_for(labels)) is list
