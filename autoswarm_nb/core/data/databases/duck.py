"""A DuckDB database: a file that we open read-only, or a second connection beside the user's own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from ..database import LARGE_ROWS, ConnectionLost, Database, DatabaseError, Entry, Rows, Session
from ..file_notes import stamp_of
from ..tables import MEMORY_LIMIT
from .catalogue import CATALOGUE_SECONDS, NESTED, entries_of

_SCHEMA = f"""CASE WHEN database_name != current_database() THEN database_name || '{NESTED}' || schema_name
    WHEN schema_name != current_schema() THEN schema_name ELSE '' END"""
# A view that reads a file, such as Parquet, can be of any size.
_TABLES = f"""
    SELECT {_SCHEMA}, table_name, false, coalesce(estimated_size > {LARGE_ROWS}, true), estimated_size, comment
    FROM duckdb_tables() WHERE NOT internal UNION ALL
    SELECT {_SCHEMA}, view_name, true, regexp_matches(sql, '(?i)read_|_scan|\\.(parquet|csv|json)'), NULL, comment
    FROM duckdb_views() WHERE NOT internal"""
_COLUMNS = f"""SELECT {_SCHEMA}, table_name, column_name, data_type, comment FROM duckdb_columns()
    WHERE NOT internal AND column_name IS NOT NULL ORDER BY column_index"""
_KEYS = f"""SELECT {_SCHEMA}, table_name, constraint_index, unnest(constraint_column_names),
        {_SCHEMA}, referenced_table, unnest(referenced_column_names)
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""
_MACROS = "SELECT DISTINCT lower(function_name) FROM duckdb_functions() WHERE NOT internal"
_OWN_SETTINGS: dict[str, Any] = {
    "memory_limit": MEMORY_LIMIT,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
}


class DuckDB(Database):
    product, dialect = "DuckDB", "duckdb"

    def __init__(self, name: str, source: Path | duckdb.DuckDBPyConnection) -> None:
        self.name, self._source = name, source
        if isinstance(source, Path):
            self.path, self.version = source, (stamp_of(source), stamp_of(Path(f"{source}.wal")))

    @contextmanager
    def session(self, seconds: float) -> Iterator[_Session]:
        with self._connected() as connection:
            connection.execute("SET enable_progress_bar = false")
            yield _Session(connection)

    def catalogue(self) -> list[Entry]:
        with self.session(CATALOGUE_SECONDS) as session:
            self.routines = frozenset(name for (name,) in session.fetch(_MACROS).values)
            [(file,)] = session.fetch("SELECT path FROM duckdb_databases() WHERE database_name = current_database()")[1]
            self.path = self.path or (Path(file) if file else None)
            return entries_of(*(session.fetch(query).values for query in (_TABLES, _COLUMNS, _KEYS)))

    def _connected(self) -> duckdb.DuckDBPyConnection:
        try:
            if isinstance(self._source, Path):
                return duckdb.connect(self._source, read_only=True, config=_OWN_SETTINGS)
            return self._source.cursor()
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
        if "different configuration" in cause:
            cause = "This program has it open already. Pass that connection in place of the path."
        raise ConnectionLost(f"Cannot open {self.path or self.name}. {cause}")


class _Session(Session):
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def fetch(self, query: str, most_rows: int | None = None) -> Rows:
        with self._relation(query) as result:
            # Python would need pytz for a time with a zone. It comes on the clock of the database's own zone.
            cells = (
                f"#{number}{'::TIMESTAMP' if kind.id == 'timestamp with time zone' else ''}"
                for number, kind in enumerate(result.types, 1)
            )
            rows = result if most_rows is None else result.limit(most_rows)
            return Rows(result.columns, rows.project(", ".join(cells)).fetchall())

    def plan(self, query: str) -> None:
        with self._relation(query):
            pass

    def cancel(self) -> None:
        with suppress(duckdb.ConnectionException):  # it has just been closed
            self._connection.interrupt()

    @contextmanager
    def _relation(self, query: str) -> Iterator[duckdb.DuckDBPyRelation]:
        try:
            statements = self._connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise DatabaseError("Send exactly one SELECT.")
            self._connection.execute("BEGIN TRANSACTION READ ONLY")
            try:
                yield self._connection.sql(query)
            finally:
                self._connection.rollback()
        except duckdb.ConnectionException as error:
            raise ConnectionLost(f"The DuckDB connection was closed. {error}") from None
        except duckdb.Error as error:
            raise DatabaseError(str(error)) from None
