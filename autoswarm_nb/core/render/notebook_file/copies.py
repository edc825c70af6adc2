"""Copies of data that exist only in memory, for a saved notebook to read. Hidden columns are not in them."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from ...data.database import Database
from ...data.databases.table import DatabaseTable, table_from
from ...data.tables import Table, quoted

_SECONDS = 300.0


def copy_table(table: Table, path: Path) -> None:
    import duckdb

    with duckdb.connect() as connection:
        table.attach(connection, "copied")
        connection.view("copied").write_parquet(str(path))


def copy_database(database: Database, tables: Mapping[str, Table], path: Path) -> None:
    """Of a SQLite or DuckDB database that has no file."""
    import duckdb

    path.unlink(missing_ok=True)
    connection = sqlite3.connect(path) if database.dialect == "sqlite" else duckdb.connect(path)
    with closing(connection), database.session(_SECONDS) as session:
        for table in (table for table in tables.values() if isinstance(table, DatabaseTable)):
            columns = ", ".join(f"{quoted(column.name)} {column.kind}" for column in table.visible)
            rows = session.fetch(table.select())
            if isinstance(connection, sqlite3.Connection):
                connection.execute(f"CREATE TABLE {table.in_sql()} ({columns})")
                connection.executemany(
                    f"INSERT INTO {table.in_sql()} VALUES ({', '.join('?' * len(rows.columns))})", rows.values
                )
            else:
                table_from(rows).attach(connection, "__copied")
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(('main', *table.entry.name)[-2])}")
                connection.execute(
                    f"CREATE TABLE {table.in_sql()} ({columns}); INSERT INTO {table.in_sql()} FROM __copied"
                )
                connection.execute("DROP VIEW __copied")
        connection.commit()
