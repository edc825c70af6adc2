"""Whether an answer is right, by columns of labels or by the user's own function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..architectures.votes import normalised, short_answer
from ..base.structured import as_data
from ..bulk.map import fields_of
from ..bulk.rows import Rows
from ..data.json_values import plain
from ..teams.labels import is_tags, label_key
from .label_column import LabelColumn, spelt

Expected = str | Sequence[str] | Callable[..., Any]


class Scorer:
    def __init__(self, rows: Rows, expected: Expected, schema: Any) -> None:
        self._rows = rows
        self._typed = schema is not None
        self._function = expected if callable(expected) else None
        fields = fields_of(schema)
        self.columns: list[LabelColumn] = []
        if callable(expected):
            _check_signature(expected)
            self.secrets = [column for column in rows.columns if column not in rows.used]
            """Columns that may hold the right answers."""
            # No two samples word a free text alike, so it has no say in whether they agree.
            self._fields = [name for name in fields if schema.model_fields[name].annotation is not str] or fields
        else:
            self.secrets = _column_names(expected)
            self._fields = _scored_fields(self.secrets, fields)
            kinds = [schema.model_fields[name].annotation for name in self._fields] or [schema]
            self.columns = [LabelColumn(rows, name, kind) for name, kind in zip(self.secrets, kinds, strict=True)]

    def is_labelled(self, position: int) -> bool:
        """Whether the row has a label. Among several columns, a gap is a label too where its field may be None."""
        gaps = [column for column in self.columns if column.answers[position] is None]
        return not gaps or (len(gaps) < len(self.columns) and all(column.may_be_none for column in gaps))

    def check_labelled(self) -> None:
        if missing := [position for position in range(len(self._rows)) if not self.is_labelled(position)]:
            name = next(column.name for column in self.columns if column.answers[missing[0]] is None)
            count = f"{len(missing):,} of {len(self._rows):,}"
            raise ValueError(f"{name!r} is missing in {count} rows. Label or drop those rows.")

    def check_matched(self) -> None:
        if self.unmatched:
            raise ValueError(self.unmatched)

    @property
    def unmatched(self) -> str:
        """A message that names the labels that no answer could match, if there are any."""
        return " ".join(filter(None, (column.unmatched for column in self.columns)))

    def marks(self, position: int, answer: Any) -> tuple[bool, ...]:
        """Whether the answer is right: one mark for each column of labels, or the function's one."""
        if self._function is not None:
            mark = self._function(self._rows.record(position), answer)
            if mark not in (True, False):
                raise TypeError(f"expected must return True or False, not {mark!r}.")
            return (bool(mark),)
        if not self._typed:
            return (any(self.columns[0].accepts(position, text) for text in (short_answer(answer), answer)),)
        pairs = zip(self.columns, self._parts(answer), strict=True)
        return tuple(column.accepts(position, part) for column, part in pairs)

    def label(self, position: int) -> Any:
        """The row's label, as the table has it."""
        labels = {column.name: column.labels[position] for column in self.columns}
        return labels.popitem()[1] if len(labels) == 1 else plain(labels, otherwise=str)

    def right_answer(self, position: int) -> Any:
        """The row's label, as a model should write it."""
        answers = [column.answers[position] for column in self.columns]
        return dict(zip(self._fields, answers, strict=True)) if self._fields else answers[0]

    @cached_property
    def classes(self) -> dict[int, str]:
        """Each labelled row's class, if the answers are labels. Tags make none, since a row may have several."""
        columns = [column for column in self.columns if column.has_labels and not column.has_tags]
        labelled = filter(self.is_labelled, range(len(self._rows))) if columns else ()
        return {at: "\n".join(spelt(column.answers[at]) for column in columns) for at in labelled}

    def found(self, position: int, answer: Any, marks: Sequence[bool]) -> Iterator[tuple[str, bool]]:
        """Each of the row's labels or tags, and whether the answer has it. A row that failed has no `marks`."""
        for number, column in enumerate(self.columns):
            prefix = f"{column.name}: " if len(self.columns) > 1 else ""
            right = column.answers[position]
            if not column.has_labels or right is None:
                continue
            if column.has_tags:
                given = column.tags_of(self._parts(answer)[number]) if marks else set()
                yield from ((prefix + column.names[spelt(tag)], spelt(tag) in given) for tag in right)
            else:
                yield prefix + column.names[spelt(right)], bool(marks) and marks[number]

    def shown(self, answer: Any) -> Any:
        if not self._fields:
            return answer
        if len(self.columns) == 1:
            return getattr(answer, self._fields[0])
        return answer.model_dump(mode="json", include=set(self._fields) if self.columns else None)

    def key(self, answer: Any) -> str:
        """A key that is the same for answers that agree."""
        if not self._typed:
            return normalised(short_answer(answer))
        return "\n".join(label_key(part) if is_tags(as_data(part)) else spelt(part) for part in self._parts(answer))

    def _parts(self, answer: Any) -> list[Any]:
        return [getattr(answer, name) for name in self._fields] or [answer]


def _column_names(expected: Any) -> list[str]:
    names = list(expected) if isinstance(expected, list | tuple) else [expected]
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(
            f"expected must be the name of a column, a list of such names, or a function, not {str(expected)[:60]!r}."
        )
    return list(dict.fromkeys(names))


def _scored_fields(columns: list[str], fields: list[str]) -> list[str]:
    if len(columns) == 1 and len(fields) <= 1:
        return fields
    if not fields:
        raise ValueError("Several expected columns need a schema: a Pydantic model with a field named after each.")
    for column in columns:
        if column not in fields:
            raise ValueError(
                f"The schema has no field {column!r} to check against that column. Give the column the name of one of "
                f"its fields ({', '.join(fields)}), or pass a function as expected."
            )
    return columns


def _check_signature(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind("row", "answer")
    except TypeError:
        raise TypeError("A scoring function takes a row and an answer, as in lambda row, answer: ...") from None
    if inspect.iscoroutinefunction(function):
        raise TypeError("A scoring function must be a plain function, not an async one.")
