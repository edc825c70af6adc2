"""The rows of a database's system tables, put together as one entry for each table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..database import Column, Entry, Key

CATALOGUE_SECONDS = 60.0
NESTED = "\x1f"
"""Joins the name of a catalog to that of a schema within it."""

_Rows = Iterable[Sequence[Any]]


def entries_of(tables: _Rows, columns: _Rows, keys: _Rows) -> list[Entry]:
    """Each row begins with a schema, which is "" for the default one, and a table. After those come:

    - in `tables`: is_view, is_large, estimated rows, comment
    - in `columns`, in their order: name, type, comment
    - in `keys`, in their order: the key's id, a column, and the schema, table and column that it refers to, if any
    """
    entries = {
        (schema, table): Entry(_name(schema, table), bool(is_view), bool(is_large), _count(rows), comment or "")
        for schema, table, is_view, is_large, rows, comment in tables
    }
    for schema, table, name, kind, comment in columns:
        if entry := entries.get((schema, table)):
            entry.columns.append(Column(name, kind, comment or ""))
    pairs: dict[tuple[Any, ...], list[tuple[str, str]]] = defaultdict(list)
    for schema, table, key_id, column, other_schema, other_table, other_column in keys:
        pairs[schema, table, key_id, _name(other_schema, other_table)].append((column, other_column))
    for (schema, table, _, other), paired in pairs.items():
        if entry := entries.get((schema, table)):
            own, referred = zip(*paired, strict=True)
            entry.keys.append(Key(own, other, referred if other else ()))
    found = sorted((entry for entry in entries.values() if entry.columns), key=lambda entry: entry.name)
    has_large_tables = any(entry.is_large for entry in found)
    for entry in found:
        entry.is_large = entry.is_large or (entry.is_view and has_large_tables)
        entry.keys.sort()
    return found


def _name(schema: str | None, table: str | None) -> tuple[str, ...]:
    if not table:
        return ()
    return (*schema.split(NESTED), table) if schema else (table,)


def _count(rows: float | None) -> int | None:
    return int(rows) if rows and rows > 0 else None
