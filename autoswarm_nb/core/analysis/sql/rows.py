"""The rows that a query leaves as evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from ...base import loop
from ...data.tables import Table
from ..attachment import Attachment
from ..excerpt import NUMBER_TYPES, Excerpt
from .checks.fault import Fault
from .query import EVERY_ROW, whole_frame
from .routes import Route, route_of
from .running import Runner

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _SavedRows:
    query: str
    seen: Excerpt
    is_as_queried: bool
    faults: tuple[Fault, ...] = ()
    reads: tuple[str, ...] = ()
    name: str = ""
    fetched: tuple[tuple[str, str], ...] = ()


@dataclass
class QueryRows(Attachment):
    """A query that ran, and its result."""

    tag = "rows"
    form = _SavedRows

    query: str
    """As it ran, after any repair."""
    seen: Excerpt
    """What the model was shown."""
    tables: Mapping[str, Table] = field(default_factory=dict, repr=False, compare=False)
    """The tables that were queried. Empty once the run has been saved or pickled."""
    is_as_queried: bool = True
    """False when the model was shown something made from the rows, such as the bins of a histogram."""
    faults: tuple[Fault, ...] = ()
    reads: tuple[str, ...] = ()
    """The names of the tables that it read."""
    name: str = ""
    """By which later queries can use its result."""
    fetched: tuple[tuple[str, str], ...] = ()
    """What came from databases before it ran in DuckDB: names, each with its SELECT."""

    @property
    def evidence(self) -> Excerpt:
        return self.seen

    def saved(self) -> _SavedRows:
        return _SavedRows(self.query, self.seen, self.is_as_queried, self.faults, self.reads, self.name, self.fetched)

    @classmethod
    def restored(cls, saved: _SavedRows) -> Self:
        return cls(**vars(saved))

    def to_frame(self) -> pd.DataFrame:
        """Every row of the result. The query runs again, unless that would be a scan for rows that are all here."""
        if self.tables and not self._is_better_kept():
            job = partial(whole_frame, query=self.query, most_rows=EVERY_ROW)
            return loop.wait(loop.submit(Runner(self.tables).run(self._route(), job, may_scan=True)))
        if self.seen.has_more or not self.is_as_queried:
            raise ValueError(
                "The run kept only what the model saw of this result. "
                "For every row, give the run the data that it had: Run.load(path, context=...)."
            )
        return _frame_of_text(self.seen)

    def as_sent(self) -> str:
        """The query as its database got it, with the tables' own names and without any hidden column."""
        if not self.tables or (database := self._route().database) is None:
            return self.query
        from .guard import as_sent
        from .remote import tables_in_database

        return as_sent(self.query, tables_in_database(database, self.tables), database)

    def _route(self) -> Route:
        return route_of(self.query, self.tables, {name: text for name, text in self.fetched if name not in self.tables})

    def _is_better_kept(self) -> bool:
        """A database may have changed since the answer was written, and may bill for a second run."""
        is_cut = self.seen.has_more or any(cell.endswith("…") for row in self.seen.rows for cell in row if cell)
        read = [self.tables[name] for name in self.reads if name in self.tables]
        return self.is_as_queried and not is_cut and any(table.database or table.is_large for table in read)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "tables": {}}


def _frame_of_text(seen: Excerpt) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(list(seen.rows), columns=range(len(seen.columns)))
    for index, kind in enumerate(seen.types):
        if kind in NUMBER_TYPES:
            frame[index] = pd.to_numeric(frame[index], errors="coerce")
        elif kind.startswith(("date", "timestamp")):
            frame[index] = pd.to_datetime(frame[index], errors="coerce", format="ISO8601", utc="zone" in kind)
        elif kind == "boolean":
            frame[index] = frame[index].map({"true": True, "false": False})
    return frame.set_axis(list(seen.columns), axis="columns")
