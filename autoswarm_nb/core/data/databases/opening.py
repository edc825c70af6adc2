"""From a path, a connection, an engine or a URL to a database."""

from __future__ import annotations

import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from ...base.paths import expanded
from ..database import Database, DatabaseError
from .sqlite import SQLite

_SQLITE_FILES = (".sqlite", ".sqlite3", ".db3", ".s3db")
_DUCKDB_FILES = (".duckdb", ".ddb")
_EITHER = ".db"
_FILE_URL = re.compile(r"(sqlite|duckdb)(?:\+\w+)?:///([^?]+).*")
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_INSTALL = "pip install sqlalchemy 'psycopg[binary]' pymysql"
_URL_FORM = "It should read like postgresql://user:password@host/database, with %40 for an @ in the password."


def is_a_database(value: object) -> bool:
    """Neither DuckDB nor SQLAlchemy is imported to find out."""
    if isinstance(value, os.PathLike):
        path = expanded(value)
        return path.suffix.lower() in (*_SQLITE_FILES, *_DUCKDB_FILES, _EITHER) and not path.is_dir()
    kinds: list[type] = [sqlite3.Connection]
    if duckdb := sys.modules.get("duckdb"):
        kinds.append(duckdb.DuckDBPyConnection)
    if sqlalchemy := sys.modules.get("sqlalchemy"):
        kinds += [sqlalchemy.Engine, sqlalchemy.Connection, sqlalchemy.URL]
    return isinstance(value, tuple(kinds))


def opened(name: str, source: Any) -> Database:
    """`source` is a URL, or something that `is_a_database`."""
    if isinstance(source, os.PathLike):
        return _of_a_file(name, expanded(source))
    if isinstance(source, sqlite3.Connection):
        return SQLite(name, source)
    if isinstance(source, str):
        found = _FILE_URL.fullmatch(source.strip())
        return _of_a_file(name, expanded(found[2]), found[1]) if found else _of_a_url(name, source.strip())
    if hasattr(source, "drivername"):
        return opened(name, source.render_as_string(hide_password=False))
    if hasattr(source, "engine"):  # a Connection has one, and an Engine is its own
        return _of_an_engine(name, source.engine)
    from .duck import DuckDB

    return DuckDB(name, source)


def _of_a_file(name: str, path: Path, dialect: str = "") -> Database:
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist (looked from {Path.cwd()}).")
    if dialect != "duckdb" and path.suffix.lower() not in _DUCKDB_FILES:
        database = SQLite(name, path.absolute())
        if dialect or path.suffix.lower() != _EITHER or _can_be_read(database):
            return database
    from .duck import DuckDB

    return DuckDB(name, path.absolute())


def _can_be_read(database: SQLite) -> bool:
    """SQLite itself is asked. To open and close the file here would drop the locks of the user's own connection."""
    try:
        with database.session(1) as session:
            session.fetch("PRAGMA schema_version")
    except DatabaseError as error:
        return "not a database" not in str(error)
    return True


def _of_a_url(name: str, text: str) -> Database:
    try:
        import sqlalchemy
    except ImportError:
        raise ImportError(f"A database server needs SQLAlchemy and a driver. Run: {_INSTALL}") from None
    from .server import engine_at

    try:
        url = sqlalchemy.make_url(text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None  # the error may quote the password
    if url is None or "@" in f"{url.host}{url.database}":
        raise ValueError(f"The URL of {name} cannot be read. {_URL_FORM}")
    try:
        engine = engine_at(url.set(drivername=_DRIVERS.get(url.drivername, url.drivername)))
    except ImportError as error:
        line = _INSTALL if url.drivername in _DRIVERS else f"pip install {error.name}"
        raise ImportError(f"The driver for {url.drivername} is missing. Run: {line}") from None
    except sqlalchemy.exc.NoSuchModuleError:
        raise ImportError(f"SQLAlchemy does not know {url.drivername}. Install its SQLAlchemy dialect.") from None
    return _of_an_engine(name, engine)


def _of_an_engine(name: str, engine: Any) -> Database:
    import sqlalchemy

    if engine.dialect.is_async:
        raise ValueError(f"The driver of {name} is asynchronous. Use another, such as psycopg or pymysql.")
    if engine.dialect.name != "sqlite":
        from .server import Server

        return Server(name, engine)
    if isinstance(engine.pool, sqlalchemy.StaticPool):  # to borrow its one connection would roll back the user's work
        return SQLite(name, cast("sqlite3.Connection", engine.pool.connection.driver_connection))
    with closing(engine.raw_connection()) as borrowed:
        return SQLite(name, borrowed.driver_connection)
