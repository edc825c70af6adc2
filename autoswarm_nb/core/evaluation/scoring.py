"""Whether an answer is right, by a column of labels or by the user's own function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from ..architectures.votes import normalised, short_answer
from ..bulk.map import fields_of
from ..bulk.rows import Rows, cell_text
from ..context.json_values import is_missing

_TRUTH = TypeAdapter(bool)


class Scorer:
    def __init__(self, rows: Rows, expected: str | Callable[..., Any], schema: Any) -> None:
        self._rows = rows
        self._typed = schema is not None
        self._function = expected if callable(expected) else None
        fields = fields_of(schema)
        self.labels: list[Any] | None = None
        if callable(expected):
            _check_signature(expected)
            self.secrets = [column for column in rows.columns if column not in rows.used]
            """Columns that may hold the right answers."""
            # No two samples word a free text alike, so it has no say in whether they agree.
            self._fields = [name for name in fields if schema.model_fields[name].annotation is not str] or fields
        else:
            self.labels = _labels(rows, expected)
            self.secrets = [expected]
            self._fields = _scored_field(expected, fields)
            kind = schema.model_fields[self._fields[0]].annotation if self._fields else schema
            self._right = _as_answers(self.labels, kind, expected)

    def is_right(self, position: int, answer: Any) -> bool:
        if self.labels is not None:
            label = self._right[position]
            return label == self.key(answer) or (not self._typed and label == normalised(answer))
        assert self._function is not None
        mark = self._function(self._rows.record(position), answer)
        if mark not in (True, False):
            raise TypeError(f"expected must return True or False, not {mark!r}.")
        return bool(mark)

    def shown(self, answer: Any) -> Any:
        if self._fields:
            return getattr(answer, self._fields[0]) if self.labels is not None else answer.model_dump(mode="json")
        return answer

    def key(self, answer: Any) -> str:
        """The same for answers that agree."""
        if not self._typed:
            return normalised(short_answer(answer))
        return "\n".join(map(_spelt, [getattr(answer, name) for name in self._fields] or [answer]))


def _spelt(value: Any) -> str:
    return normalised(cell_text(value))


def _labels(rows: Rows, column: object) -> list[Any]:
    if not isinstance(column, str):
        raise TypeError(f"expected must be the name of a column, or a function, not a {type(column).__name__}.")
    labels = list(rows.values(column))
    if column in rows.used:
        raise ValueError(f"The template shows the models {{{column}}}, which holds the right answers. Take it out.")
    if missing := sum(map(is_missing, labels)):
        raise ValueError(f"{column!r} is missing in {missing:,} of {len(labels):,} rows. Label or drop those rows.")
    return labels


def _as_answers(labels: list[Any], kind: Any, column: str) -> list[str]:
    """The labels, spelt as right answers of this type would be. If none can be one, nobody could score."""
    spelt = list(map(_spelt, labels))
    if kind in (bool, bool | None):
        choices: Iterable[object] = (True, False)
        for position, label in enumerate(spelt):
            with suppress(ValidationError):  # tables hold truth as 1 and 0, or as yes and no
                spelt[position] = _spelt(_TRUTH.validate_python(label))
    elif isinstance(kind, type) and issubclass(kind, Enum):
        choices = kind
    elif get_origin(kind) is Literal:
        choices = get_args(kind)
    else:
        return spelt
    if set(spelt).isdisjoint(map(_spelt, choices)):
        raise ValueError(
            f"No answer could be right: {column!r} holds values such as {cell_text(labels[0])!r}, and the schema "
            f"allows only {', '.join(map(cell_text, choices))}. Make the two agree."
        )
    return spelt


def _scored_field(column: str, fields: list[str]) -> list[str]:
    if column in fields:
        return [column]
    if len(fields) > 1:
        raise ValueError(
            f"The schema has no field {column!r} to check against that column. Give the column the name of one of "
            f"its fields ({', '.join(fields)}), or pass a function as expected."
        )
    return fields


def _check_signature(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind("row", "answer")
    except TypeError:
        raise TypeError("A scoring function takes a row and an answer, as in lambda row, answer: ...") from None
    if inspect.iscoroutinefunction(function):
        raise TypeError("A scoring function must be a plain function, not an async one.")
