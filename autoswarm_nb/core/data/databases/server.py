"""A database that SQLAlchemy reaches, through a pool of our own, so that the user's connections stay as they are."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NoReturn

import sqlalchemy
from sqlalchemy import URL, Connection, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from ..database import ConnectionLost, Database, DatabaseError, Entry, Rows, Session
from .addresses import secrets_of, without, without_secrets
from .catalogue import CATALOGUE_SECONDS, entries_of
from .inspected import inspected
from .products import product_named

_CONNECT_SECONDS = 10
_ANY_NUMBER_OF_ROWS = 2**62
_own_engines: weakref.WeakKeyDictionary[Engine, Engine] = weakref.WeakKeyDictionary()


@cache
def engine_at(url: URL) -> Engine:
    """One engine for each URL, so that question after question shares a few connections."""
    can_time_out = url.get_driver_name() in ("psycopg", "psycopg2", "pymysql") and "connect_timeout" not in url.query
    return sqlalchemy.create_engine(url, connect_args={"connect_timeout": _CONNECT_SECONDS} if can_time_out else {})


class Server(Database):
    def __init__(self, name: str, given: Engine) -> None:
        if given not in _own_engines:
            _own_engines[given] = own = Engine(given.pool.recreate(), given.dialect, given.url)
            weakref.finalize(given, own.dispose)
        self.name, self.engine, self._given = name, _own_engines[given], given
        self.url = without_secrets(given.url)
        self.product = given.dialect.name
        self.connect().close()  # only then does SQLAlchemy know MariaDB from MySQL
        self.traits = product_named("mariadb" if getattr(given.dialect, "is_mariadb", False) else given.dialect.name)
        self.product, self.dialect = self.traits.name, self.traits.dialect
        self.bills_for_scans = not self.traits.is_known

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"The connection to {self.name} cannot be copied to another process or to a file.")

    @contextmanager
    def session(self, seconds: float) -> Iterator[Session]:
        yield _Session(self, seconds)

    def catalogue(self) -> list[Entry]:
        if not self.traits.is_known:
            with self.connect() as connection, self.plain_errors():
                return inspected(connection)
        with self.session(CATALOGUE_SECONDS) as session:
            self.routines = frozenset(name for (name,) in session.fetch(self.traits.routines).values)
            return entries_of(*(session.fetch(query).values for query in self.traits.catalogue))

    def connect(self) -> Connection:
        try:
            connection = self.engine.connect().execution_options(no_parameters=True)
        except Exception as error:  # each driver has its own errors
            cause = self._told(error)
        else:
            return connection
        raise ConnectionLost(f"Cannot connect to {self.name} at {self.url}. {cause}")

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            if isinstance(error, DBAPIError) and error.connection_invalidated:
                raise ConnectionLost(f"The connection to {self.name} was lost. {self._told(error)}") from None
            raise DatabaseError(self._told(error)) from None

    def _told(self, error: Exception) -> str:
        cause = getattr(error, "orig", None) or error
        is_numbered = len(cause.args) == 2 and isinstance(cause.args[0], int)  # as MySQL's drivers give them
        return without(secrets_of(self.engine.url), str(cause.args[1] if is_numbered else cause).strip())


class _Session(Session):
    """Each statement has a transaction of its own, so that a failed one does not spoil the next."""

    def __init__(self, server: Server, seconds: float) -> None:
        self._server, self._traits, self._seconds = server, server.traits, seconds
        self._running: tuple[Any, object] | None = None
        """The driver's connection, and the server's id for it."""

    def fetch(self, query: str, most_rows: int | None = None) -> Rows:
        most = most_rows or _ANY_NUMBER_OF_ROWS
        is_cut_by_the_server = self._traits.limited != "{query}"
        with self._transaction(most) as connection:
            result = connection.exec_driver_sql(
                self._traits.limited.format(query=query, rows=most),
                execution_options={"stream_results": not is_cut_by_the_server},
            )
            names, rows = list(result.keys()), result.fetchall() if most_rows is None else result.fetchmany(most + 1)
            if len(rows) > most:  # closing a result reads the rest of it, unless that is stopped
                self.cancel()
                with suppress(Exception):
                    result.cursor.close()
                connection.invalidate()
            return Rows(names, [tuple(row) for row in rows[:most]])

    def plan(self, query: str) -> None:
        if self._traits.is_known:
            with self._transaction(1) as connection:
                connection.exec_driver_sql(f"EXPLAIN {self._traits.limited.format(query=query, rows=1)}").fetchall()

    def cancel(self) -> None:
        if (running := self._running) is None:
            return
        driver, own_id = running
        with suppress(Exception):  # the statement has ended, or the server's own time limit will end it
            if not self._traits.cancel:
                driver.cancel()
                return
            engine = self._server.engine
            spare = Engine(engine.pool.recreate(), engine.dialect, engine.url)  # the pool may have no other to give
            with spare.connect() as connection:
                connection.exec_driver_sql(self._traits.cancel.format(id=own_id))
                connection.invalidate()

    @contextmanager
    def _transaction(self, most_rows: int) -> Iterator[Connection]:
        try:
            connection = self._begun(most_rows)
        except ConnectionLost:  # one that lay idle in the pool may have been dropped since
            connection = self._begun(most_rows)
        try:
            with self._server.plain_errors(), connection:
                yield connection
        finally:
            self._running = None

    def _begun(self, most_rows: int) -> Connection:
        connection, traits = self._server.connect(), self._traits
        limits = {"seconds": self._seconds, "milliseconds": round(self._seconds * 1000), "rows": most_rows}
        try:
            with self._server.plain_errors():
                if traits.is_known:  # the user's engine may be set to commit each statement, and so have no transaction
                    connection.execution_options(isolation_level="REPEATABLE READ")
                for statement in traits.opening:
                    connection.exec_driver_sql(statement.format(**limits))
                own_id = connection.exec_driver_sql(traits.own_id).scalar() if traits.own_id else None
        except BaseException:
            connection.close()
            raise
        self._running = connection.connection.driver_connection, own_id
        return connection
