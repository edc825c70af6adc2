"""Runs a job where its query belongs, after fetching whatever it needs from other databases."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from ...data.tables import Table
from .query import Connection, QueryError, whole_table
from .routes import Route, route_of
from .sandbox import in_sandbox

T = TypeVar("T")

QUERY_SECONDS = 30.0
LARGE_QUERY_SECONDS = 300.0
"""For the agents' own queries, where a table is large."""


class Runner:
    """It keeps what it has fetched, so that a query, its repair and its checks fetch that once."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables
        self._fetched: dict[str, Table] = {}

    async def run(self, route: Route, job: Callable[[Connection], T], *, may_scan: bool = False) -> T:
        """What `job` gives. It and its result must be picklable. Only one that `may_scan` gets the longer time."""
        is_large = may_scan and any(self._tables[name].is_large for name in route.reads or self._tables)
        seconds = LARGE_QUERY_SECONDS if is_large else QUERY_SECONDS
        if route.database:
            from .remote import in_database

            return await in_database(route.database, self._tables, job, seconds)
        tables = {name: table for name, table in self._tables.items() if table.database is None}
        for name, query in route.fetched:
            tables[name] = await self._fetch(name, query)
        return await in_sandbox(tables, job, seconds)

    async def _fetch(self, name: str, query: str) -> Table:
        if query not in self._fetched:
            if name in self._tables and self._tables[name].is_large:
                raise QueryError(
                    f"{name} is too large to bring out of its database. First name a small result of it alone, with "
                    "CREATE TEMP VIEW name AS SELECT ..., and then use that."
                )
            job = partial(whole_table, query=query)
            self._fetched[query] = await self.run(route_of(query, self._tables, {}), job, may_scan=True)
        return self._fetched[query]
