"""Rows and a template, checked against each other and turned into one task for each row."""

from __future__ import annotations

import copy
import dataclasses
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from ..base.limits import suggestion
from ..data.folders import are_paths
from ..data.frames import is_frame, is_polars, label_of, with_named_index
from ..data.json_values import is_missing, text_of
from .file_rows import are_files, row_for_each_file, table_at
from .file_task import FileTask, RowTask

if TYPE_CHECKING:
    import pandas as pd

_UNNAMED = "item"
_BRACES = re.compile(r"\{\{([^{}]*)\}\}|\{([^{}]*)\}")
_LOOKS_LIKE_A_NAME = re.compile(r" *(\d+[ _]?)?[^\W\d][\w .()/%$#?&-]*(\[[^][]+\])?(![rsa])?(:[^\s\"']+)?")


class _Slot(NamedTuple):
    column: str
    spec: str

    @property
    def name(self) -> str:
        return f"{self.column}:{self.spec}" if self.spec else self.column


class Rows:
    def __init__(
        self,
        rows: Any,
        template: str,
        fill: Callable[[str], str | None] = lambda field: None,
        *,
        has_template: bool = True,
    ) -> None:
        """`fill` may give the text for a `{field}` that names no column."""
        if not isinstance(template, str):
            raise TypeError(f"The template must be text, such as 'Label: {{text}}', not {type(template).__name__}.")
        table = table_at(Path(rows), _named(template)) if isinstance(rows, os.PathLike) else None
        frame, self._is_one_list = (table.frame, False) if table else _as_frame(rows, template)
        self.warning = table.reading.warning if table else ""
        """What was left out of the file, or guessed."""
        self.frame, self.index = frame, frame.index
        self.file: Path | None = Path(rows) if table else None
        self.table = table
        """The file that the rows came from, and its table, which has the cells as they were typed."""
        self._labels = {label_of(column): column for column in frame.columns}
        self._days = {cell_text(column): label_of(column) for column in frame.columns if isinstance(column, datetime)}
        self.columns = [label_of(column) for column in frame.columns]
        self._frame = _with_whole_numbers(with_named_index(frame))
        self._parts = list(self._parsed(template, fill)) if has_template else []
        self._ending: list[str | _Slot] = []
        if are_files(frame) and not any(isinstance(part, _Slot) for part in self._parts):
            self._parts += ["\n\n", _Slot("text", "")]
        self.used = list(dict.fromkeys(part.column for part in self._parts if isinstance(part, _Slot)))
        if has_template and not self.used:
            example = "{" + (self.columns[0] if self.columns else "text") + "}"
            raise ValueError(f"The template names no column, so each row would get the same task. Add, say, {example}.")
        self._typed = {name: table.as_typed(name) for name in self.used if table and name in table.typed}
        # A format that does not suit some value must fail before anything is paid for.
        for slot in (part for part in self._parts if len(self) and isinstance(part, _Slot) and part.spec):
            for value in self.values(slot.column):
                _filled(slot, value)

    @classmethod
    def whole(cls, rows: Any, named: Iterable[str] = ()) -> Rows:
        """Rows for work that has no template. The `named` columns choose among a workbook's sheets."""
        return cls(rows, "".join(f"{{{name}}}" for name in named), has_template=False)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def template(self) -> str:
        """The template as text, for a model that is told what the rows will ask."""
        return "".join(part if isinstance(part, str) else f"{{{part.column}}}" for part in self._parts)

    @property
    def has_files(self) -> bool:
        return any(isinstance(value, Path) for column in self.used if len(self) for value in self.values(column))

    def only(self, positions: Sequence[int]) -> Rows:
        """A copy with only the rows at those positions, whose tasks stay the same."""
        chosen = copy.copy(self)
        vars(chosen).update(
            frame=self.frame.iloc[list(positions)],
            index=self.index[list(positions)],
            _frame=self._frame.iloc[list(positions)],
            _typed={name: [cells[position] for position in positions] for name, cells in self._typed.items()},
        )
        return chosen

    def ending_with(self, words: str, name: str, cells: Sequence[str]) -> Rows:
        """A copy whose tasks end with the words and one of the cells. Its template and columns stay the user's."""
        longer = copy.copy(self)
        while name in self.used:
            name += "_"
        vars(longer).update(_ending=[words, _Slot(name, "")], _typed={**self._typed, name: list(cells)})
        return longer

    def in_template(self) -> pd.DataFrame:
        """The columns that the template names, on the rows' own index."""
        return self._frame[[name for name in self.used if name in self._frame]].set_axis(self.index)

    def column(self, name: str) -> Any:
        """The label that `frame` has for the named column, which need not be text."""
        return self._labels.get(name, name)

    def tasks(self) -> Iterator[str]:
        """Each row's task, made one at a time. A row with nothing in the template's columns gets an empty one."""
        if not len(self):
            return
        whole = [*self._parts, *self._ending]
        slots = list(dict.fromkeys(part for part in whole if isinstance(part, _Slot)))
        columns = ((not slot.spec and self._typed.get(slot.column)) or self.values(slot.column) for slot in slots)
        names = [slot.name for slot in slots]
        template = "".join(part if isinstance(part, str) else f"{{{part.name}}}" for part in whole)
        for values in zip(*columns, strict=True):
            if all(is_missing(value) or (isinstance(value, str) and not value.strip()) for value in values):
                yield ""
                continue
            row = dict(zip(slots, map(_filled, slots, values), strict=True))
            parts = [part if isinstance(part, str) else row[part] for part in whole]
            cells = [cell for cell in row.values() if isinstance(cell, str)]
            task = FileTask.of(parts) if len(cells) < len(row) else RowTask("".join(map(str, parts)))
            task.cells, task.template, task.names = [*task.cells, *cells], template, names
            yield task

    def values(self, column: str) -> Iterable[Any]:
        self.check_column(column)
        values: Iterable[Any] = self._frame[column].array
        return values

    def record(self, position: int) -> Any:
        """A row as a dict, or the item itself when the rows are a plain list."""
        row = {name: column.iloc[position] for name, column in self._frame.items()}
        if self._is_one_list:
            return row[self.columns[0]]
        return {self._labels.get(str(name), name): value for name, value in row.items()}

    def shapes(self, *, without: Collection[str]) -> list[set[str]]:
        """The names of the columns, with the index and without it."""
        return [set(names) - set(without) for names in (self._frame.columns, self.columns)]

    def check_column(self, name: str) -> None:
        names = list(self._frame.columns)
        if name not in names:
            raise ValueError(f"The rows have no column {name!r}. {suggestion(name, names)}")
        if names.count(name) > 1:
            raise ValueError(f"The rows have {names.count(name)} columns named {name!r}. Rename or drop the others.")

    def _parsed(self, template: str, fill: Callable[[str], str | None]) -> Iterator[str | _Slot]:
        """The template as pieces of text and slots. Braces that hold no name, as in JSON, stay as typed."""
        end = 0
        for match in _BRACES.finditer(template):
            yield template[end : match.start()]
            end = match.end()
            if match[2] is not None:
                part = self._slot(match[2], template[: match.start()], fill)
                yield match[0] if part is None else part
            else:
                yield match[0][1:-1]
        yield template[end:]

    def _slot(self, inside: str, before: str, fill: Callable[[str], str | None]) -> _Slot | str | None:
        name, _, spec = inside.rpartition(":")
        for slot in (_Slot(inside, ""), _Slot(inside.strip(), ""), _Slot(name.strip(), spec)):
            if slot.column not in self._frame.columns:  # pandas shows a header at midnight as its day
                slot = slot._replace(column=self._days.get(slot.column, slot.column))
            if slot.column and slot.column in self._frame.columns:
                self.check_column(slot.column)
                return slot
        is_latex = re.search(r"\\[A-Za-z]+(\{[^{}]*\})*\Z", before)
        if is_latex or not (_LOOKS_LIKE_A_NAME.fullmatch(inside) or (self._is_one_list and not inside)):
            return None
        if (text := fill(f"{{{inside}}}")) is not None:
            return text
        name, _, spec = inside.partition(":")
        if self._is_one_list and self._frame.columns[-1] == _UNNAMED:
            # The items of a list have no name, so they take the first that the template gives them.
            self.columns = [name.strip() or _UNNAMED]
            self._frame.columns = [*self._frame.columns[:-1], *self.columns]
            return _Slot(self.columns[0], spec)
        if not len(self) and not self.columns:
            return _Slot(name, spec)
        raise ValueError(
            f"The template has {{{inside}}}, and the rows have no such column. "
            f"{suggestion(name, self._frame.columns)} For literal braces, write {{{{{inside}}}}}."
        )


def cell_text(value: object) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, datetime):
        return str(value.date() if value.tzinfo is None and value.time() == time() else value)
    return text_of(value)


def _filled(slot: _Slot, value: object) -> str | Path:
    if isinstance(value, Path) and not slot.spec:
        return value
    if not slot.spec or is_missing(value):
        return cell_text(value)
    try:
        return format(value, slot.spec)
    except (ValueError, TypeError):
        raise ValueError(f"The format {{{slot.column}:{slot.spec}}} does not suit {str(value)[:80]!r}.") from None


def _with_whole_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with integer columns restored, which pandas turns into floats as soon as a value is missing."""
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "f" and column.hasnans and not ((column % 1 > 0) | (column.abs() >= 2**53)).any():
            frame.isetitem(position, column.astype("Int64").array)
    return frame


def _fields(item: Any) -> dict[str, Any]:
    """The fields of a named tuple, a dataclass or a Pydantic model. Anything else has none."""
    if isinstance(item, BaseModel):
        return dict(item)
    if dataclasses.is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    return item._asdict() if hasattr(item, "_asdict") else {}


def _named(template: str) -> set[str]:
    return {match[2].partition(":")[0].strip() for match in _BRACES.finditer(template) if match[2]}


def _as_frame(rows: Any, template: str) -> tuple[pd.DataFrame, bool]:
    """The rows as a pandas frame, and whether they were single values."""
    import pandas as pd

    if isinstance(rows, os.PathLike):
        return row_for_each_file(rows), False
    if is_polars(rows):
        if hasattr(rows, "to_dict"):
            return pd.DataFrame(rows.to_dict(as_series=False), dtype=object), False
        rows = pd.Series(rows.to_list(), name=rows.name or None, dtype=object)
    if isinstance(rows, pd.Series):
        return rows.to_frame(_UNNAMED if rows.name is None else rows.name), True
    if is_frame(rows):
        return rows, False
    if isinstance(rows, str | bytes | Mapping | set | frozenset) or not isinstance(rows, Iterable):
        raise TypeError(
            f"rows must be a frame, a list, or the Path of a table or a folder, not a {type(rows).__name__}."
        )
    items = list(rows)
    if any(is_frame(part) for item in items for part in (item if isinstance(item, tuple) else [item])):
        raise TypeError(
            "Each item of rows holds a whole table or series. Pass the frame itself or, for a task for each group, "
            "a list of texts such as group.to_csv()."
        )
    named = _named(template)
    if are_paths(items) and not (named and named.isdisjoint(("name", "text"))):
        return row_for_each_file(items), False
    if items and not named.isdisjoint(_fields(items[0])):
        items = [_fields(item) or item for item in items]
    # As objects, whole numbers stay whole in a column that has gaps.
    if all(isinstance(item, Mapping) for item in items):
        return pd.DataFrame([dict(item) for item in items], dtype=object), False
    if any(isinstance(item, Mapping) for item in items):
        raise TypeError("rows mixes dicts with other values. Make them all dicts, or all text.")
    return pd.Series(items, dtype=object).to_frame(_UNNAMED), True
