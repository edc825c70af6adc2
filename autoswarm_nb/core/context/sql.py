"""The agents' query tool: one SELECT at a time, over all the rows, with caps on time, memory and the result."""

from __future__ import annotations

import asyncio
import csv
import io
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..base import loop
from ..models.profile import Profile
from ..tools.function import Function
from .tables import Table, sealed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

QUERY_SECONDS = 30.0

_MOST_AT_ONCE = 4
_LONGEST_CELL = 2_000
_ROOM_FOR_A_NOTE = 200
_INTERRUPT_EVERY_SECONDS = 0.05
# The others read settings or files, or change state, although they stand in a SELECT.
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
_SETTINGS = ("current_setting", "pg_settings")  # they hold paths of this machine


class QueryError(Exception):
    """Goes back to the agent, to correct."""


def sql_tool(tables: Mapping[str, Table], profile: Profile) -> Function:
    most_rows, most_chars = profile.sql_rows, profile.tool_result_chars - _ROOM_FOR_A_NOTE
    gate = asyncio.Semaphore(_MOST_AT_ONCE)

    async def sql(query: str) -> str:
        job = _Query(tables, query, most_rows, most_chars)
        async with gate:
            try:
                async with asyncio.timeout(QUERY_SECONDS):
                    return await loop.in_thread(job.run)
            except TimeoutError:
                raise QueryError(f"The query was stopped after {QUERY_SECONDS:g} s. Write a cheaper one.") from None
            finally:
                job.stop()

    sql.__doc__ = f"Run one DuckDB SELECT over all the rows of: {', '.join(tables)}."
    if profile.sql_advice:
        sql.__doc__ += f" Returns CSV, at most {most_rows} rows, so aggregate. Take every number you report from here."
    return sql


def text_rows(rows: DuckDBPyRelation, count: int, longest: int) -> list[list[str | None]]:
    """The first rows, with each value spelt by DuckDB and cut to `longest` characters."""
    cells = ", ".join(f"left(#{number}::VARCHAR, {longest + 1})" for number in range(1, len(rows.columns) + 1))
    return [[cell and cut(cell, longest) for cell in row] for row in rows.limit(count).project(cells).fetchall()]


def csv_line(cells: Sequence[str | None]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow("NULL" if cell is None else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


class _Query:
    def __init__(self, tables: Mapping[str, Table], text: str, most_rows: int, most_chars: int) -> None:
        self._tables = tables
        self._text = text
        self._most_rows = most_rows
        self._most_chars = most_chars
        self._connection: DuckDBPyConnection | None = None
        self._lock = threading.Lock()
        self._ended = False

    def run(self) -> str:
        import duckdb

        try:
            with sealed(self._tables) as self._connection:
                try:
                    return self._result(self._connection)
                finally:
                    with self._lock:
                        self._connection = None
        except duckdb.Error as error:
            raise QueryError(self._explained(error)) from None
        finally:
            self._ended = True

    def stop(self) -> None:
        """DuckDB forgets an interrupt that comes before the query starts, so this one repeats until it ends."""
        if not self._ended:
            with self._lock:
                if self._connection is not None:
                    self._connection.interrupt()
            asyncio.get_running_loop().call_later(_INTERRUPT_EVERY_SECONDS, self.stop)

    def _result(self, connection: DuckDBPyConnection) -> str:
        _check(connection, self._text)
        connection.sql("SELECT setseed(0)").fetchall()
        result = connection.sql(self._text)
        rows = text_rows(result, self._most_rows + 1, min(_LONGEST_CELL, self._most_chars // 4))
        lines = [csv_line(result.columns)]
        room = self._most_chars - len(lines[0])
        for line in map(csv_line, rows[: self._most_rows]):
            if (room := room - len(line) - 1) < 0:
                break
            lines.append(line)
        if (shown := len(lines) - 1) < len(rows):
            lines.append(f"[Only the first {shown} rows are shown. Aggregate, filter or select fewer columns.]")
        return "\n".join(lines if rows else [*lines, "[No rows]"])

    def _explained(self, error: Exception) -> str:
        import duckdb

        if isinstance(error, duckdb.OutOfMemoryException):
            return "The query needs too much memory. Write a cheaper one."
        if isinstance(error, duckdb.CatalogException | duckdb.PermissionException):
            return f"{str(error).splitlines()[0]} The tables are: {', '.join(self._tables)}."
        return str(error)


def _check(connection: DuckDBPyConnection, query: str) -> None:
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    parsed = json.loads(text)
    if parsed.get("error_type") == "parser":
        raise QueryError(f"Parser Error: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise QueryError("Send exactly one SELECT. The tables are read-only. For a pivot, use sum(x) FILTER (...).")
    for name in _out_of_bounds(parsed):
        raise QueryError(f"{name} is not available. Select from the tables that you were given.")


def _out_of_bounds(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("type") == "TABLE_FUNCTION":
            if (name := node["function"].get("function_name", "").lower()) not in _TABLE_FUNCTIONS:
                yield name
        elif (name := str(node.get("table_name") or node.get("function_name")).lower()) in _SETTINGS:
            yield name
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _out_of_bounds(child)
