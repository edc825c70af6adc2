"""What is kept of a table that a conversation read: enough to name it in a report, and to check its successor."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from ..data.database import ConnectionLost
from ..data.databases.table import DatabaseTable
from ..data.load import tables_in
from ..data.tables import Table, sealed
from ..record.log import RunLog, TableOutline
from .basis import code_of, is_on_tables


def outlines_of(turn: RunLog) -> dict[str, TableOutline]:
    """Of the tables that the turn's queries and code read. A run file of version 1 has none."""
    tables = tables_in(turn.data)
    if not tables:
        return dict(turn.outlines)
    codes = [code_of(event.call) for event in turn.tool_runs if is_on_tables(event.call)]
    return {name: _outline(tables[name]) for name in named_in(codes, tables)}


def types_of(table: Table) -> dict[str, str]:
    """Each column's type, found without reading a row."""
    if isinstance(table, DatabaseTable):
        return {column.name: column.kind.upper() for column in table.visible}
    with sealed({"rows": table}) as connection:
        return dict(zip(table.columns, map(str, connection.view("rows").types), strict=True))


def _outline(table: Table) -> TableOutline:
    if not isinstance(table, DatabaseTable):
        return TableOutline(table.reading.file, table.length, types_of(table))
    with suppress(ConnectionLost):  # a run can be saved after its database has gone
        if table.glance.is_whole and table.glance.rows:
            return TableOutline(table.database.product, table.glance.rows.length, types_of(table))
    return TableOutline(table.database.product, table.entry.estimated_rows, types_of(table), is_estimated=True)


def named_in(codes: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those of the tables' or columns' names that some of the code has as a word."""
    text = "\n".join(codes).casefold()
    words = set(re.findall(r"\w+", text))
    return [name for name in names if name.casefold() in (words if re.fullmatch(r"\w+", name) else text)]
