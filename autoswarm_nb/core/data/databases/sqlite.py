"""A SQLite database, read through connections of our own that cannot write."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..database import LARGE_ROWS, ConnectionLost, Database, DatabaseError, Entry, Rows, Session
from ..file_notes import stamp_of
from ..scratch import ScratchFile
from ..tables import quoted
from .catalogue import CATALOGUE_SECONDS, entries_of

_LONGEST_VALUE = 100_000_000
_SMALL_FILE_BYTES = 10_000_000
_TABLES = """SELECT name, type = 'view' FROM pragma_table_list
    WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"""
_COLUMNS = "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1 ORDER BY cid"
# A foreign key may spell its table in another letter case, and leave out the column if that is the primary key.
_FOREIGN_KEYS = """SELECT k.id, k."from", t.name, c.name FROM pragma_foreign_key_list(?) k
    JOIN sqlite_master t ON t.name = k."table" COLLATE NOCASE AND t.type = 'table'
    JOIN pragma_table_info(t.name) c ON coalesce(c.name = k."to" COLLATE NOCASE, c.pk = k.seq + 1)
    ORDER BY k.id, k.seq"""


class SQLite(Database):
    product, dialect = "SQLite", "sqlite"

    def __init__(self, name: str, source: Path | sqlite3.Connection) -> None:
        self.name = name
        self.path = source if isinstance(source, Path) else _file_of(name, source)
        if self.path is not None:
            self._file = self.path
            self.version = stamp_of(self.path), stamp_of(Path(f"{self.path}-wal"))
        elif isinstance(source, sqlite3.Connection):
            # Only the user's own connection can reach a database in memory, so the queries get a copy.
            self._copy = ScratchFile(".sqlite")
            self._file, content = self._copy.path, _content_of(source)
            self._file.write_bytes(content)
            self.version = sha256(content).hexdigest()

    @contextmanager
    def session(self, seconds: float) -> Iterator[_Session]:
        try:
            connection = sqlite3.connect(f"{self._file.as_uri()}?mode=ro", uri=True)
        except sqlite3.Error as error:
            raise ConnectionLost(f"Cannot open {self.path or self.name}: {error}.") from None
        with closing(connection):
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            yield _Session(connection)

    def catalogue(self) -> list[Entry]:
        tables: list[tuple[Any, ...]] = []
        columns: list[tuple[Any, ...]] = []
        keys: list[tuple[Any, ...]] = []
        with self.session(CATALOGUE_SECONDS) as session:
            for table, is_view in session.fetch(_TABLES).values:
                try:
                    own = session.connection.execute(_COLUMNS, [table]).fetchall()
                    foreign = session.connection.execute(_FOREIGN_KEYS, [table]).fetchall()
                except sqlite3.OperationalError:  # a view of a dropped table, or a table of an extension that we lack
                    continue
                tables.append(("", table, is_view, not is_view and self._is_large(session, table), None, ""))
                columns += [("", table, name, kind, "") for name, kind, _ in own]
                keys += [("", table, None, name, "", "", "") for name, _, place in own if place]
                keys += [("", table, key_id, name, "", *other) for key_id, name, *other in foreign]
        return entries_of(tables, columns, keys)

    def _is_large(self, session: _Session, table: str) -> bool:
        """SQLite keeps no count of rows, but the span of their ids takes two look-ups."""
        if self._file.stat().st_size < _SMALL_FILE_BYTES:
            return False
        span = f"SELECT (SELECT max(rowid) FROM {quoted(table)}) - (SELECT min(rowid) FROM {quoted(table)})"
        with suppress(DatabaseError):
            if (session.fetch(span).values[0][0] or 0) < LARGE_ROWS:
                return False
        return bool(session.fetch(f"SELECT 1 FROM {quoted(table)} LIMIT 1 OFFSET {LARGE_ROWS}").values)


class _Session(Session):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def fetch(self, query: str, most_rows: int | None = None) -> Rows:
        try:
            with closing(self.connection.execute(query)) as cursor:
                names = [column[0] for column in cursor.description or ()]
                return Rows(names, cursor.fetchall() if most_rows is None else cursor.fetchmany(most_rows))
        except sqlite3.Error as error:
            raise DatabaseError(str(error)) from None

    def plan(self, query: str) -> None:
        self.fetch(f"EXPLAIN {query}", 1)

    def cancel(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it has just been closed
            self.connection.interrupt()


def _file_of(name: str, connection: sqlite3.Connection) -> Path | None:
    try:
        with closing(sqlite3.Cursor(connection)) as cursor:  # a bare cursor has none of the user's row factories
            file = cursor.execute("PRAGMA database_list").fetchall()[0][2]
    except sqlite3.ProgrammingError as error:
        raise ValueError(f"Cannot use {name}. {error}") from None
    return Path(file.decode() if isinstance(file, bytes) else file) if file else None


def _content_of(connection: sqlite3.Connection) -> bytes:
    try:
        return connection.serialize()
    except sqlite3.OperationalError:  # nothing was ever written to it
        return b""
