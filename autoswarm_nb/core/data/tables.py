"""What a table must offer to be described and queried, and a sealed connection to query it from."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from .database import Database
from .file_notes import FileNotes

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = "2GB"
GLANCE_ROWS = 10_000
_NAMED_ZONE = re.compile(r"[\w/+-]+")
_WHOLE_HOURS = re.compile(r"UTC([+-]\d\d):00")  # DuckDB would drop the minutes of any other offset


class Glance(NamedTuple):
    """The rows of a table that may be read to describe it."""

    rows: Table | None
    is_whole: bool


class Table(ABC):
    """Rows that agents can query. Unless it is in a database, it is pickled to the process in which DuckDB scans it."""

    zones: frozenset[str]
    """The time zones of its columns."""
    reading: FileNotes
    database: Database | None = None
    samples: bool = True
    """Whether its description may hold values."""

    @property
    def is_large(self) -> bool:
        """Whether nothing but the agents' own queries may scan it."""
        return False

    @property
    def glance(self) -> Glance:
        return Glance(self, is_whole=True)

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @property
    @abstractmethod
    def length(self) -> int: ...

    @abstractmethod
    def attach(self, connection: DuckDBPyConnection, name: str) -> None:
        """Make a view of this name. The connection is not sealed yet, so a file can still be allowed."""

    @abstractmethod
    def only(self, columns: list[str]) -> Table:
        """The same rows with fewer columns."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for tables with the same columns and rows, in any order. Run files hold it, so it must not change."""
        with sealed({"__rows": self}) as connection:
            rows = connection.sql("SELECT count(*), sum(md5_number_lower(__rows::VARCHAR)) FROM __rows").fetchall()
        return digest(rows)


def digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


@contextmanager
def sealed(tables: Mapping[str, Table], *, at_scale: bool = False) -> Iterator[DuckDBPyConnection]:
    """A database of its own that holds these tables and can reach nothing else.

    `at_scale`, it uses every core, and the disk for what does not fit in memory.
    """
    import duckdb

    settings: dict[str, Any] = {
        # With one thread, row order and floating-point sums are the same each time, and so are the cache's keys.
        "threads": 1,
        "memory_limit": MEMORY_LIMIT,
        "python_enable_replacements": False,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    if at_scale:
        del settings["threads"]
    with (
        TemporaryDirectory(prefix="autoswarm-") if at_scale else nullcontext("") as overflow,
        duckdb.connect(config={**settings, "temp_directory": overflow}) as connection,
    ):
        for name, table in tables.items():
            table.attach(connection, name)
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        # Days, months and quarters must begin where they do in the user's frame.
        zones = list({zone for table in tables.values() for zone in table.zones})
        # DuckDB 1.3 knows an offset only by this name, whose sign is the other way round.
        zones = [_WHOLE_HOURS.sub(lambda offset: f"Etc/GMT{-int(offset[1]):+}", zone) for zone in zones]
        if len(zones) == 1 and _NAMED_ZONE.fullmatch(zones[0]):
            with suppress(duckdb.NotImplementedException):
                connection.execute("SET TimeZone = ?", zones)
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        yield connection


def quoted(name: str, dialect: str = "duckdb") -> str:
    if dialect == "duckdb":
        return '"' + name.replace('"', '""') + '"'
    from sqlglot import exp

    return exp.to_identifier(name, quoted=True).sql(dialect)


def literal(text: str, dialect: str = "duckdb") -> str:
    if dialect == "duckdb":
        return "'" + text.replace("'", "''") + "'"
    from sqlglot import exp

    return exp.Literal.string(text).sql(dialect)
