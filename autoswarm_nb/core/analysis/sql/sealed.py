"""Queries that run in a sealed DuckDB, on frames and files. This is used in the sandbox."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import duckdb

from ...data.tables import Table, quoted
from .names import ColumnRef
from .query import MOST_FETCHED_ROWS, Connection, QueryError, Select, select, too_many_rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation


class Sealed(Connection):
    dialect = "duckdb"

    def __init__(self, duck: DuckDBPyConnection, tables: Mapping[str, Table]) -> None:
        self._duck, self.tables = duck, tables
        self._kept: dict[str, Select] = {}

    def select(self, query: str, most_rows: int | None = None) -> Select:
        if query in self._kept:
            return self._kept[query]
        chosen = select(self._duck, query, self.tables)
        if most_rows is not None or not chosen.reads_a_large_table:
            return chosen
        # It is kept, so that a large file is scanned once however often the result is read.
        chosen.result.limit(MOST_FETCHED_ROWS + 1).create(name := f"__result_{len(self._kept)}")
        names = (f"#{number} AS {quoted(column)}" for number, column in enumerate(chosen.result.columns, 1))
        if len(kept := self._duck.table(name).project(", ".join(names))) > MOST_FETCHED_ROWS:
            raise too_many_rows()
        self._kept[query] = Select(kept, chosen.is_ordered, chosen.reads_data)
        return self._kept[query]

    def problem(self, query: str) -> Exception | None:
        try:
            select(self._duck, query, self.tables)
        except (QueryError, duckdb.Error) as error:
            return error
        return None

    def rows(self, probe: str) -> list[tuple[Any, ...]]:
        with suppress(duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError):
            return self._duck.sql(probe).fetchall()
        return []

    def type_of(self, ref: ColumnRef) -> str:
        return self._duck.sql(f"SELECT {quoted(ref.column)} FROM {quoted(ref.table)}").types[0].id

    def spellings(self, ref: ColumnRef) -> DuckDBPyRelation:
        column = quoted(ref.column)
        return self._duck.sql(
            f"SELECT DISTINCT {column}::VARCHAR AS v FROM {quoted(ref.table)} WHERE {column} IS NOT NULL"
        )
