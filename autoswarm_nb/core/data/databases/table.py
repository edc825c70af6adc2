"""A table that stays in its database, and the rows that a query brings from there."""

from __future__ import annotations

import datetime
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...base.figures import counted, first_few
from ..database import Column, Database, DatabaseError, Entry, Rows
from ..file_notes import FileNotes
from ..frames import FrameTable, table_of
from ..tables import GLANCE_ROWS, Glance, Table, digest, quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_GLANCE_SECONDS = 5.0
_GLANCE_COLUMNS = 100
_LONGEST_TEXT = 200
_TEXT = re.compile(r"char|text|clob|string|enum", re.IGNORECASE)
_BULKY = re.compile(r"blob|bytea|binary|geom|geog|vector|json|xml", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class DatabaseTable(Table):
    database: Database = field()
    entry: Entry = field(repr=False)
    visible: tuple[Column, ...] = field(repr=False)
    samples: bool = True
    reading: FileNotes = field(default_factory=FileNotes, repr=False)
    zones: frozenset[str] = frozenset()

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.visible]

    @property
    def length(self) -> int:
        """Only the database's own estimate, or 0 if it has none."""
        return self.entry.estimated_rows or 0

    @property
    def is_large(self) -> bool:
        return self.entry.is_large

    @property
    def has_hidden_columns(self) -> bool:
        return len(self.visible) < len(self.entry.columns)

    def attach(self, connection: DuckDBPyConnection, name: str) -> None:
        raise TypeError(f"{name} is queried in its own database.")

    def only(self, columns: list[str]) -> DatabaseTable:
        return replace(self, visible=tuple(column for column in self.visible if column.name in columns))

    def in_sql(self) -> str:
        """Its name in its database."""
        return ".".join(quoted(part, self.database.dialect) for part in self.entry.name)

    def select(self) -> str:
        """A query for the columns that are not hidden."""
        names = ", ".join(quoted(name, self.database.dialect) for name in self.columns)
        return f"SELECT {names} FROM {self.in_sql()}"

    @cached_property
    def glance(self) -> Glance:
        # Even the first rows of a view may take a scan of the tables behind it.
        if not self.samples or self.database.bills_for_scans or (self.entry.is_view and self.is_large):
            return Glance(None, is_whole=False)
        shown = [column for column in self.visible[:_GLANCE_COLUMNS] if not _BULKY.search(column.kind)]
        if not shown:
            return Glance(None, is_whole=False)
        query = f"SELECT {', '.join(map(self._shortened, shown))} FROM {self.in_sql()} LIMIT {GLANCE_ROWS + 1}"
        with self.database.session(_GLANCE_SECONDS) as session:
            (timer := threading.Timer(_GLANCE_SECONDS, session.cancel)).start()
            try:
                rows = session.fetch(query).values
            except DatabaseError:  # it is described without its values, and a query of it will say what is wrong
                return Glance(None, is_whole=False)
            finally:
                timer.cancel()
        fetched = Rows([column.name for column in shown], rows[:GLANCE_ROWS])
        return Glance(table_from(fetched), is_whole=len(rows) <= GLANCE_ROWS)

    @cached_property
    def fingerprint(self) -> str:
        """It covers the rows only as far as the database has a `version`, since they are never scanned for it."""
        return digest([self.database.url, self.database.version, self.entry.name, self.visible])

    def _shortened(self, column: Column) -> str:
        name = quoted(column.name, self.database.dialect)
        is_long_text = re.fullmatch(r"(medium|long)?text|clob|varchar|character varying", column.kind, re.IGNORECASE)
        return f"substr({name}, 1, {_LONGEST_TEXT})" if is_long_text else name


def tables_of(database: Database) -> dict[str, DatabaseTable]:
    """By the names that its users' SQL has for them."""
    try:
        entries = database.catalogue()
    except DatabaseError as error:
        raise ValueError(f"Cannot read {database.path or database.name}: {error}") from None
    if not entries:
        raise ValueError(
            f"{database.name} has no tables that can be read. "
            "Temporary tables, registered frames and what is not yet committed are not seen."
        )
    return {".".join(entry.name): DatabaseTable(database, entry, tuple(entry.columns)) for entry in entries}


def looked_at_anew(context: Mapping[str, object]) -> dict[str, object]:
    """The context without what was seen of its databases, whose rows may have changed since."""
    return {name: replace(item) if isinstance(item, DatabaseTable) else item for name, item in context.items()}


def note_the_database(tables: Mapping[str, Table]) -> None:
    """Say once, with the first table, what the agents have of its database."""
    first = next(iter(tables.values()))
    if (database := first.database) is None:
        return
    first.reading.file = database.name
    first.reading.notes = [database.product, counted(len(tables), "table"), "read-only"]
    if large := [name for name, table in tables.items() if table.is_large]:
        first.reading.note(f"queries of {first_few(large, 3)} are checked only in part, since that would take a scan")


def is_text(kind: str) -> bool:
    return _TEXT.search(kind) is not None and not kind.endswith("]")


def table_from(rows: Rows) -> FrameTable:
    """What a driver returned, with the types that a frame of the same values would have."""
    import pandas as pd

    columns = zip(*rows.values, strict=True) if rows.values else ([] for _ in rows.columns)
    frame = pd.DataFrame({number: pd.Series(_plain(cells), dtype=object) for number, cells in enumerate(columns)})
    return table_of(frame.set_axis(rows.columns, axis="columns"))


def _plain(cells: Sequence[Any]) -> Sequence[Any]:
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, Decimal):
        cells = [cell if cell is None or cell.is_finite() else None for cell in cells]
        # A sum of integers comes as a decimal with no places.
        if all(cell is None or cell.as_tuple().exponent >= 0 for cell in cells):
            return [None if cell is None else int(cell) for cell in cells]
    if isinstance(first, datetime.datetime) and first.tzinfo:  # days must begin where the database had them begin
        return [cell and cell.replace(tzinfo=None) for cell in cells]
    if isinstance(first, memoryview):
        return [None if cell is None else bytes(cell) for cell in cells]
    return cells
