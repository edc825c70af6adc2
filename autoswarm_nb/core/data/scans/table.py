"""A table that DuckDB scans for each query: files on disk, or Arrow data."""

from __future__ import annotations

import glob
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..database import LARGE_ROWS
from ..file_notes import FileNotes, stamp_of
from ..scratch import ScratchFile
from ..tables import GLANCE_ROWS, Glance, Table, digest, quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True, eq=False)
class ScannedTable(Table):
    names: tuple[str, ...]
    rows: int
    scan: str
    """The SELECT that reads its files, or only the select list for `arrow`."""
    files: tuple[Path, ...] = field(default=(), repr=False)
    arrow: Any = field(default=None, repr=False)
    """A table or dataset of pyarrow's, in place of files."""
    reading: FileNotes = field(default_factory=FileNotes, repr=False)
    zones: frozenset[str] = frozenset()
    samples: bool = True
    most_rows: int | None = None
    scratch: ScratchFile | None = field(default=None, repr=False)
    """Keeps its file, if we wrote that."""

    @property
    def columns(self) -> list[str]:
        return list(self.names)

    @property
    def length(self) -> int:
        return self.most_rows or self.rows

    @property
    def is_large(self) -> bool:
        return self.length > LARGE_ROWS

    def attach(self, connection: DuckDBPyConnection, name: str) -> None:
        if self.files:
            [(allowed,)] = connection.execute("SELECT current_setting('allowed_paths')").fetchall()
            if not {*allowed} >= (
                needed := {spelt for file in map(str, self.files) for spelt in (file, glob.escape(file))}
            ):
                connection.execute("SET allowed_paths = ?", [[*needed.union(allowed)]])
        rows = connection.sql(self.scan) if self.files else connection.from_arrow(self.arrow).project(self.scan)
        rows = rows.project(", ".join(map(quoted, self.names)))
        (rows if self.most_rows is None else rows.limit(self.most_rows)).create_view(name)

    def only(self, columns: list[str]) -> ScannedTable:
        return replace(self, names=tuple(columns))

    @cached_property
    def glance(self) -> Glance:
        return Glance(replace(self, most_rows=GLANCE_ROWS), is_whole=False) if self.is_large else Glance(self, True)

    @cached_property
    def fingerprint(self) -> str:
        """That of a large table in the user's files rests on their sizes and times, and not on a scan."""
        if self.is_large and self.files and self.scratch is None:
            return digest([self.names, [(path.name, stamp_of(path)) for path in self.files]])
        return super().fingerprint
