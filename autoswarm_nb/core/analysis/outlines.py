"""What is kept of a table that a conversation read: enough to name it in a report, and to check its successor."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..data.database import ConnectionLost
from ..data.databases.table import DatabaseTable
from ..data.load import tables_in
from ..data.tables import Table, sealed
from ..models.profile import TableDetail
from ..record.log import RunLog, TableOutline
from .basis import code_of, is_on_tables, is_typed_in
from .sql.facts import column_facts


def outlines_of(turn: RunLog) -> dict[str, TableOutline]:
    """Of the tables that the turn's queries and code read. A run file of version 1 has none."""
    tables = tables_in(turn.data)
    if not tables:
        return dict(turn.outlines)
    codes = codes_of(turn)
    return {name: _outline(tables[name], codes) for name in named_in(codes, tables)}


def codes_of(turn: RunLog) -> list[str]:
    return [code_of(event.call) for event in turn.tool_runs if is_on_tables(event.call)]


def categories_of(table: Table) -> dict[str, tuple[str, ...]]:
    """All the values of each text column that has few. Of a large table they are not known."""
    every = column_facts(table, TableDetail())
    return {facts.name: facts.values for facts in every if facts.has_few and not facts.is_partial}


def types_of(table: Table) -> dict[str, str]:
    """Each column's type, found without reading a row."""
    if isinstance(table, DatabaseTable):
        return {column.name: column.kind.upper() for column in table.visible}
    with sealed({"rows": table}) as connection:
        return dict(zip(table.columns, map(str, connection.view("rows").types), strict=True))


def _outline(table: Table, codes: Sequence[str]) -> TableOutline:
    if not isinstance(table, DatabaseTable):
        return TableOutline(table.reading.file, table.length, types_of(table), spelt_out=_spelt_out(table, codes))
    with suppress(ConnectionLost):  # a run can be saved after its database has gone
        if table.glance.is_whole and (rows := table.glance.rows):
            spelt_out = _spelt_out(table, codes)
            return TableOutline(table.database.product, rows.length, types_of(table), spelt_out=spelt_out)
    return TableOutline(table.database.product, table.entry.estimated_rows, types_of(table), is_estimated=True)


def _spelt_out(table: Table, codes: Sequence[str]) -> tuple[str, ...]:
    if len({text for code in codes for text in re.findall(r"'[^']*'", code)}) < 2:
        return ()  # which saves most tables a scan
    categories = categories_of(table)
    return tuple(
        column
        for column in named_in(codes, categories)
        if len(categories[column]) > 1 and all(is_typed_in(value, *codes) for value in categories[column])
    )


def named_in(codes: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those of the tables' or columns' names that some of the code has as a word."""
    text = "\n".join(codes).casefold()
    words = set(re.findall(r"\w+", text))
    return [name for name in names if name.casefold() in (words if re.fullmatch(r"\w+", name) else text)]
