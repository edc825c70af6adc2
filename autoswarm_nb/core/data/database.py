"""What a database must offer: a list of its tables, and sessions in which to read them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

LARGE_ROWS = 1_000_000
"""A table with more rows is read only by the agents' own queries, and never to describe it or to check a query."""


class DatabaseError(Exception):
    """The database refused a statement. The message holds no password."""


class ConnectionLost(ValueError):
    """The database cannot be reached, or no longer. The message holds no password."""


class Rows(NamedTuple):
    columns: list[str]
    values: list[tuple[Any, ...]]


class Column(NamedTuple):
    name: str
    kind: str
    comment: str = ""


class Key(NamedTuple):
    """A primary key, or a foreign key together with what it refers to."""

    columns: tuple[str, ...]
    table: tuple[str, ...] = ()
    refers_to: tuple[str, ...] = ()


@dataclass
class Entry:
    """What a database's catalogue says of one table or view."""

    name: tuple[str, ...]
    """As a query must give it: with its schema, unless that is the default one."""
    is_view: bool = False
    is_large: bool = False
    """Of a view: that some table of the database is."""
    estimated_rows: int | None = None
    comment: str = ""
    columns: list[Column] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)


class Session(ABC):
    """A connection of our own, on which nothing is ever committed."""

    @abstractmethod
    def fetch(self, query: str, most_rows: int | None = None) -> Rows:
        """The first rows of a SELECT. Raises DatabaseError or ConnectionLost."""

    @abstractmethod
    def plan(self, query: str) -> None:
        """Raise what `fetch` would for a query that makes no sense, as far as that is known without running it."""

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement. It is called from another thread."""


class Database(ABC):
    name: str
    """Its name in the context."""
    product: str
    """Such as "PostgreSQL"."""
    dialect: str
    """As sqlglot names it."""
    path: Path | None = None
    url: str = ""
    """Without its password."""
    variable: str = ""
    """The environment variable that held the URL."""
    bills_for_scans: bool = False
    """Whether even a look at the first rows may be billed as a scan of the whole table."""
    routines: frozenset[str] = frozenset()
    """The lower-case names of its own functions, any of which could read a hidden column. `catalogue` finds them."""
    is_restricted: bool = False
    """Whether the user has kept any table or column from the agents."""
    version: object = None
    """What changes when the data does, where that is known."""

    @abstractmethod
    def session(self, seconds: float) -> AbstractContextManager[Session]:
        """`seconds` is the time after which the server itself stops a statement, if it can."""

    @abstractmethod
    def catalogue(self) -> list[Entry]:
        """Its tables and views, found without reading their rows."""

    def __repr__(self) -> str:
        return f"<{self.product} database {self.name}>"
