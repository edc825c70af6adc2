"""Names as a query must spell them, which depends on where their table is."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ...data.databases.table import DatabaseTable
from ...data.tables import Table, quoted, sealed

_RESERVED_IN_OTHERS = frozenset(
    {"add", "between", "current_date", "current_time", "current_user", "delete", "drop", "exists", "grant", "index"}
    | {"insert", "key", "set", "transaction", "update", "user", "values"}
)


class ColumnRef(NamedTuple):
    table: str
    column: str


Keys = Mapping[ColumnRef, ColumnRef]
"""From each column that refers to a row of a table, to that table's key."""


def dialect_of(table: Table) -> str:
    return table.database.dialect if table.database else "duckdb"


def in_sql(name: str, dialect: str = "duckdb") -> str:
    """The name, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and name.lower() not in _keywords()
    return name if is_plain and (dialect == "duckdb" or _is_plain_in(dialect, name)) else quoted(name, dialect)


def table_in_sql(table: Table, name: str) -> str:
    is_own_name = isinstance(table, DatabaseTable) and name == ".".join(table.entry.name)
    parts = table.entry.name if isinstance(table, DatabaseTable) and is_own_name else [name]
    return ".".join(in_sql(part, dialect_of(table)) for part in parts)


def dotted(ref: ColumnRef, tables: Mapping[str, Table]) -> str:
    table = tables[ref.table]
    return f"{table_in_sql(table, ref.table)}.{in_sql(ref.column, dialect_of(table))}"


def joining(ref: ColumnRef, key: ColumnRef, tables: Mapping[str, Table]) -> str:
    return f"{dotted(ref, tables)} = {dotted(key, tables)}"


def _is_plain_in(dialect: str, name: str) -> bool:
    import sqlglot

    rules = sqlglot.Dialect.get_or_raise(dialect)
    is_reserved = name.lower() in _RESERVED_IN_OTHERS or name.lower() in rules.generator_class.RESERVED_KEYWORDS
    return not is_reserved and not rules.case_sensitive(name)


@cache
def _keywords() -> frozenset[str]:
    with sealed({}) as connection:
        words = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        return frozenset(word for (word,) in connection.sql(words).fetchall())
