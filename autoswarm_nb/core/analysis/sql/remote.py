"""Queries that run in the user's database. Only their results come here, to be spelt and drawn by DuckDB."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb
import sqlglot

from ...base import loop
from ...data.database import ConnectionLost, Database, DatabaseError, Rows, Session
from ...data.databases.table import DatabaseTable, table_from
from ...data.tables import Table, quoted, sealed
from ...tools.protocol import ToolError
from .guard import as_sent
from .names import ColumnRef
from .query import EVERY_ROW, MOST_FETCHED_ROWS, Connection, QueryError, Select, out_of_time, too_many_rows
from .references import references

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

T = TypeVar("T")

_MOST_PROBED_ROWS = 1_000
_MOST_SPELLINGS = 50_000
_GRACE_SECONDS = 1.0
"""The server's own limit comes a little after ours, and matters only if this process is gone."""
_CANCEL_AGAIN_SECONDS = 0.25
_MOST_CANCELS = 20


async def in_database(
    database: Database, tables: Mapping[str, Table], job: Callable[[Connection], T], seconds: float
) -> T:
    """What `job` gives on a connection to the database. When the wait ends early, so does the running statement."""
    connection = Remote(database, tables)
    try:
        async with asyncio.timeout(seconds):
            return await loop.in_thread(lambda: connection.run(job, seconds + _GRACE_SECONDS))
    except TimeoutError:
        raise out_of_time(seconds) from None
    except ConnectionLost as error:
        raise ToolError.for_every_run(str(error)) from None
    finally:
        connection.stop()


def tables_in_database(database: Database, tables: Mapping[str, Table]) -> dict[str, DatabaseTable]:
    return {
        name: table for name, table in tables.items() if isinstance(table, DatabaseTable) and table.database is database
    }


class Remote(Connection):
    tables: Mapping[str, DatabaseTable]

    def __init__(self, database: Database, tables: Mapping[str, Table]) -> None:
        self.tables, self.dialect = tables_in_database(database, tables), database.dialect
        self._database, self._exits = database, ExitStack()
        self._session: Session | None = None
        self._is_stopped, self._ended = False, threading.Event()
        self._kept: dict[str, Select] = {}
        self._numbers = count()

    def run(self, job: Callable[[Connection], T], seconds: float) -> T:
        try:
            with self._exits:
                self._session = self._exits.enter_context(self._database.session(seconds))
                return job(self)
        except (DatabaseError, duckdb.Error) as error:
            raise QueryError(str(error)) from None
        finally:
            self._ended.set()

    def stop(self) -> None:
        """Send no more statements, and cancel the one that runs. The program does not exit before that is done."""
        self._is_stopped = True
        if not self._ended.is_set():
            threading.Thread(target=self._cancel, daemon=False).start()

    def _cancel(self) -> None:
        for _ in range(_MOST_CANCELS):  # a cancel is lost if it arrives just before its statement
            if self._session:
                self._session.cancel()
            if self._ended.wait(_CANCEL_AGAIN_SECONDS):
                return

    def select(self, query: str, most_rows: int | None = None) -> Select:
        if query in self._kept:
            return self._kept[query]
        rows = self._fetch(query, None if most_rows == EVERY_ROW else most_rows or MOST_FETCHED_ROWS + 1)
        if most_rows is None and len(rows.values) > MOST_FETCHED_ROWS:
            raise too_many_rows()
        tree = sqlglot.parse_one(self._as_sent(query), read=self.dialect)
        chosen = Select(self._relation(rows), tree.args.get("order") is not None, bool(references(tree, self.dialect)))
        if most_rows is None:
            self._kept[query] = chosen
        return chosen

    def problem(self, query: str) -> Exception | None:
        try:
            self._open_session().plan(self._as_sent(query))
        except (QueryError, DatabaseError) as error:
            return error
        return None

    def rows(self, probe: str) -> list[tuple[Any, ...]]:
        with suppress(QueryError, DatabaseError):
            return self._fetch(probe, _MOST_PROBED_ROWS).values
        return []

    def type_of(self, ref: ColumnRef) -> str:
        return next(column.kind for column in self.tables[ref.table].visible if column.name == ref.column).lower()

    def spellings(self, ref: ColumnRef) -> DuckDBPyRelation:
        column, values = quoted(ref.column, self.dialect), []
        query = f"SELECT DISTINCT {column} FROM {self.tables[ref.table].in_sql()} WHERE {column} IS NOT NULL"
        with suppress(DatabaseError):
            values = self._open_session().fetch(query, _MOST_SPELLINGS + 1).values
        # Among only some of the values, the nearest one would be a false lead.
        return self._relation(Rows(["v"], values if len(values) <= _MOST_SPELLINGS else [])).project("v::VARCHAR AS v")

    def _fetch(self, query: str, most_rows: int | None) -> Rows:
        return self._open_session().fetch(self._as_sent(query), most_rows)

    def _as_sent(self, query: str) -> str:
        return as_sent(query, self.tables, self._database)

    def _open_session(self) -> Session:
        if self._is_stopped or self._session is None:
            raise asyncio.CancelledError
        return self._session

    def _relation(self, rows: Rows) -> DuckDBPyRelation:
        table_from(rows).attach(self._duck, name := f"result_{next(self._numbers)}")
        return self._duck.table(name)

    @cached_property
    def _duck(self) -> DuckDBPyConnection:
        return self._exits.enter_context(sealed({}))
