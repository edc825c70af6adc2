"""New data under the names that a conversation's queries use, checked against the columns that they read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...analysis.basis import basis_of, code_of
from ...analysis.outlines import named_in, outlines_of, types_of
from ...base.figures import first_few, listed
from ...base.limits import nearest
from ...data.load import is_a_source, load, tables_in
from ...data.tables import Table
from ...record.log import RunLog, TableOutline

_MOST_LISTED = 8
_EVERY_COLUMN = re.compile(r"(?:select|,)\s*(?:\w+\.)?\*", re.IGNORECASE)
_KINDS = {
    "numbers": r"u?(tiny|small|medium|big|huge)?int(eger|\d*)\b|decimal|numeric|number|double|float|real|money",
    "dates": r"date|timestamp",
    "true or false": r"bool",
    "text": r"n?(var)?char|(tiny|medium|long)?text|string|enum|clob",
}


@dataclass(frozen=True)
class NewData:
    items: dict[str, Any]
    as_before: tuple[str, ...]
    """The tables that are read and were not given, so that the run's own are used."""
    own_names: dict[str, str]
    """What each table was called that now goes by the name of the one that it replaced, by that name."""


def new_data(turns: Sequence[RunLog], context: Any, loaded_with: Mapping[str, object]) -> NewData:
    """`loaded_with` is what `Run.load` was given. Raises ValueError for a missing or retyped table or column."""
    if (is_a_source(context) and not isinstance(context, Mapping)) or isinstance(context, os.PathLike):
        context = {"data": context}
    given, had = load(context), {name: item for turn in turns for name, item in turn.data.items()}
    codes = [code_of(call) for turn in turns for call in basis_of(turn)]
    if not (read := named_in(codes, [name for name, item in had.items() if not isinstance(item, str)])):
        raise ValueError("This run has no query to run again. Ask the question anew, with the new data as its context.")
    outlines = {name: outline for turn in turns for name, outline in outlines_of(turn).items() if name in read}
    strangers = {name: table for name, table in tables_in(given).items() if name not in had}
    renamed = _renamed(strangers, [name for name in read if name not in given], outlines)
    given = {renamed.get(name, name): item for name, item in given.items()}
    if not {*read} & {*given} or any(name in context and name not in renamed for name in strangers):
        raise ValueError(
            f"The queries read {first_few(read, _MOST_LISTED)}, and you gave "
            f"{first_few(given, _MOST_LISTED) or 'nothing'}. Give each new table the name of the one that it replaces."
        )
    items: dict[str, Any] = {name: item for name, item in {**had, **loaded_with, **given}.items() if item is not None}
    if missing := [name for name in read if not _is_there(name, items, given)]:
        raise ValueError(f"The queries also read {listed(missing)}, which the new data lacks. Give that too.")
    problems = [
        fault for name in read if name in outlines for fault in _faults(name, items[name], outlines[name], codes)
    ]
    if problems:
        raise ValueError(f"The queries cannot run on the new data. {first_few(problems, _MOST_LISTED, ' ')}")
    as_before = tuple(name for name in read if name not in given)
    return NewData(items, as_before, {name: own for own, name in renamed.items()})


def _renamed(strangers: Mapping[str, Table], wanted: list[str], outlines: Mapping[str, TableOutline]) -> dict[str, str]:
    """Next month's file has another name, so a table takes the place of the one whose columns it has."""

    def is_like(table: Table, name: str) -> bool:
        if name not in outlines:
            return len(strangers) == len(wanted) == 1
        columns = {column.casefold() for column in outlines[name].types}
        return 2 * len(columns & {column.casefold() for column in table.columns}) >= len(columns)

    pairs = [(own, name) for own, table in strangers.items() for name in wanted if is_like(table, name)]
    return {own: name for own, name in pairs if sum(own == other or name == its for other, its in pairs) == 1}


def _is_there(name: str, items: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """A table that the new copy of a database has lost must not be read from the old one."""
    if not isinstance(table := items.get(name), Table):
        return False
    replaced = {other.database.name for other in tables_in(given).values() if other.database}
    return name in given or table.database is None or table.database.name not in replaced


def _faults(name: str, table: Table, then: TableOutline, codes: Sequence[str]) -> Iterator[str]:
    codes = [code for code in codes if named_in([code], [name])]
    used = list(then.types) if any(map(_EVERY_COLUMN.search, codes)) else named_in(codes, then.types)
    now = {column.casefold(): kind for column, kind in types_of(table).items()}
    for column in used:
        if (kind := now.get(column.casefold())) is None:
            added = [other for other in table.columns if other not in then.types]
            yield f"{name} has no column {column}. {nearest(column, added)}".strip()
        elif _in_words(kind) != _in_words(then.types[column]):
            yield f"{name}.{column} held {_in_words(then.types[column])}, and now holds {_in_words(kind)}."


def _in_words(kind: str) -> str:
    if kind.endswith("]"):
        return "lists"
    return next((words for words, names in _KINDS.items() if re.match(names, kind, re.IGNORECASE)), kind.lower())
