"""A model's SELECT, checked and read."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ...data.frames import table_of
from ...data.scans.table import ScannedTable
from ...data.tables import Table, quoted
from ..excerpt import Excerpt, Row, cut, that_fit
from .names import ColumnRef

if TYPE_CHECKING:
    import pandas as pd
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

MOST_FETCHED_ROWS = 250_000
"""Of a database or a large file, no more rows are fetched unless the user asks for them."""
EVERY_ROW = 2**62
ONE_SELECT = "Send exactly one SELECT. The tables are read-only."

_LONGEST_CELL = 2_000
# The others read settings or files, or change state, although they stand in a SELECT.
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
# Settings hold paths of this machine, and the functions that take SQL as text could read them.
_SETTINGS = re.compile(r"current_setting|pg_settings|json_serialize_plan|json_execute_serialized_sql")


class QueryError(Exception):
    """A query was refused or failed. The message goes back to the agent, to correct it."""


def too_many_rows() -> QueryError:
    return QueryError(
        f"The result has over {MOST_FETCHED_ROWS:,} rows, which is too many to fetch. Aggregate or filter it in SQL."
    )


def out_of_time(seconds: float) -> QueryError:
    return QueryError(f"The query was stopped after {seconds:g} s. Write a cheaper one.")


@dataclass(frozen=True)
class Select:
    result: DuckDBPyRelation
    is_ordered: bool
    reads_data: bool
    reads_a_large_table: bool = False


class Connection(ABC):
    """Where a query runs: a sealed DuckDB that holds frames and files, or the user's database."""

    tables: Mapping[str, Table]
    dialect: str

    @abstractmethod
    def select(self, query: str, most_rows: int | None = None) -> Select:
        """A query's result, of which no more than `most_rows` need be there. Raises QueryError if it may not run.

        Without `most_rows` it is whole, and a huge one from a database or a large file is an error.
        """

    @abstractmethod
    def problem(self, query: str) -> Exception | None:
        """Why the query cannot run, as far as that is known without running it."""

    @abstractmethod
    def rows(self, probe: str) -> list[tuple[Any, ...]]:
        """The rows of a query of our own, or none if it cannot run."""

    @abstractmethod
    def type_of(self, ref: ColumnRef) -> str:
        """In lower case, and in the words of its engine."""

    @abstractmethod
    def spellings(self, ref: ColumnRef) -> DuckDBPyRelation:
        """The distinct values of a column, as text in a column named v."""


def select(connection: DuckDBPyConnection, query: str, tables: Mapping[str, Table]) -> Select:
    """Check and prepare a query for DuckDB. Raises QueryError unless it is one SELECT that stays within the tables."""
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    parsed = json.loads(text)
    if parsed.get("error_type") == "parser":
        raise QueryError(f"Parser Error: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise QueryError(f"{ONE_SELECT} For a pivot, use sum(x) FILTER (...).")
    nodes, known = list(_nodes(parsed)), {name.lower(): table for name, table in tables.items()}
    for name in filter(None, (_out_of_bounds(node, known) for node in nodes)):
        raise QueryError(f"{name} is not available. Select from the tables that you were given.")
    own = {entry["key"].lower() for node in nodes if "cte_map" in node for entry in node["cte_map"]["map"]}
    named = {node["table_name"].lower() for node in nodes if node.get("type") == "BASE_TABLE"}
    # WITH orders AS (FROM orders ...) hides a table behind its own name.
    read = [known[name] for name in named if name in known]
    is_ordered = any(part["type"] == "ORDER_MODIFIER" for part in parsed["statements"][0]["node"].get("modifiers", ()))
    connection.sql("SELECT setseed(0)").fetchall()
    return Select(connection.sql(query), is_ordered, bool(named - own or read), any(table.is_large for table in read))


def excerpt(connection: Connection, query: str, most_rows: int, most_chars: int) -> Excerpt:
    chosen = connection.select(query, most_rows + 1)
    result = chosen.result
    rows = text_rows(result, most_rows + 1, min(_LONGEST_CELL, most_chars // 4))
    kept = that_fit(result.columns, rows[:most_rows], most_chars)
    types = tuple(kind.id for kind in result.types)
    seen = Excerpt(tuple(result.columns), types, kept, len(kept) < len(rows), chosen.reads_data)
    return with_constants_marked(seen, connection, query)


def with_constants_marked(seen: Excerpt, connection: Connection, query: str) -> Excerpt:
    if not seen.reads_data:
        return replace(seen, typed_in=tuple(range(len(seen.columns))))
    from .constants import typed_in

    names = {name.lower(): table.columns for name, table in connection.tables.items()}
    columns, cells = typed_in(query, connection.dialect, seen.columns, seen.rows, names, partial(_value_of, connection))
    return replace(seen, typed_in=columns, typed_cells=cells)


def whole_frame(connection: Connection, query: str, most_rows: int | None = None) -> pd.DataFrame:
    return frame_of(connection.select(query, most_rows).result)


def whole_table(connection: Connection, query: str) -> Table:
    """The result as a table that can be queried beside the frames, with its dates and decimals."""
    result = connection.select(query).result
    kinds = zip(result.columns, map(str, result.types), strict=True)
    casts = {name: kind for name, kind in kinds if re.fullmatch(r"DATE|DECIMAL\(.*\)", kind)}
    return replace(table_of(frame_of(result)), casts=casts)


def frame_of(result: DuckDBPyRelation) -> pd.DataFrame:
    """The result as a frame. A HUGEINT, such as a sum of integers, stays an integer where it fits in 64 bits."""
    import duckdb

    cells = (
        f"#{number}{'::BIGINT' if kind.id == 'hugeint' else ''} AS {quoted(name)}"
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    )
    try:
        frame: pd.DataFrame = result.project(", ".join(cells)).df()
    except duckdb.ConversionException:
        frame = result.df()
    return frame


def text_rows(rows: DuckDBPyRelation, count: int, longest: int) -> list[Row]:
    """The first rows, with each value spelt by DuckDB and cut to `longest` characters."""
    cells = ", ".join(f"left(#{number}::VARCHAR, {longest + 1})" for number in range(1, len(rows.columns) + 1))
    return [tuple(cell and cut(cell, longest) for cell in row) for row in rows.limit(count).project(cells).fetchall()]


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _nodes(child)


def _out_of_bounds(node: dict[str, Any], tables: Mapping[str, Table]) -> str | None:
    if node.get("type") == "TABLE_FUNCTION":
        name: str = node["function"].get("function_name", "").lower()
        return None if name in _TABLE_FUNCTIONS else name or "That function"
    name = str(node.get("table_name") or node.get("function_name")).lower()
    if node.get("type") == "BASE_TABLE" and name not in tables and any(map(_is_in_files, tables.values())):
        # Those files may be read, so DuckDB would take their names for tables, hidden columns and all.
        is_qualified = node.get("schema_name") or node.get("catalog_name")
        return name if is_qualified or "." in name or name.startswith(("duckdb_", "sqlite_", "pg_")) else None
    return name if _SETTINGS.fullmatch(name) else None


def _is_in_files(table: Table) -> bool:
    return isinstance(table, ScannedTable) and bool(table.files)


def _value_of(connection: Connection, expression: str) -> str | None:
    rows = [] if connection.problem(query := f"SELECT {expression}") else connection.rows(query)
    return str(rows[0][0]) if rows else None
