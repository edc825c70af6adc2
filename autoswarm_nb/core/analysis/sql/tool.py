"""The agents' query tool: a query is repaired, run and checked, and the agent hears of what is wrong with it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from ...base import loop
from ...base.figures import first_few
from ...base.prompts import prompt_text
from ...data.tables import Table
from ...models.profile import Profile
from ...models.protocol import TO_MEND
from ...record.log import RunLog
from ...tools.declared import written_as_code
from ...tools.protocol import Function, ToolOutput
from ..excerpt import Excerpt
from .checks.fault import Fault
from .keys import keys_of
from .links import Links
from .names import in_sql, table_in_sql
from .query import Connection, QueryError, excerpt, whole_frame
from .routes import Route, check_name, naming, route_of
from .rows import QueryRows
from .running import Runner

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

ROOM_FOR_A_NOTE = 200
_MOST_NAMES = 30
_ROWS_OF_A_NAMED_RESULT = 10


@dataclass(frozen=True)
class TableAccess:
    """The tables of a run, as one agent's tools query them for one question."""

    tables: Mapping[str, Table]
    profile: Profile
    question: str = ""
    must_read: Links | None = None
    """What the question mentions, where one query has to answer all of it."""
    advice: str = f"{prompt_text('analysis/analyst')} {prompt_text('analysis/naming')}"
    assists: bool = True
    """Whether slips are repaired, and the agent is told of faults."""
    log: RunLog | None = None
    """Where the results that colleagues and earlier turns named are found."""
    own_results: dict[str, str] = field(default_factory=dict)
    """The definitions of those that this agent named, which no colleague's can replace."""

    @property
    def named(self) -> Mapping[str, str]:
        """The SELECT behind each named result."""
        turns = self.log.conversation if self.log else []
        every = (event.call.attachment(QueryRows) for turn in turns for event in turn.tool_runs)
        return ChainMap(self.own_results, {rows.name: rows.query for rows in every if rows and rows.name})

    @property
    def names(self) -> list[str]:
        """Of the tables and the named results."""
        return list(dict.fromkeys([*self.tables, *self.named]))

    def reach(self, preposition: str) -> str:
        """For a tool's description: in which dialect a SELECT is written, and of which tables."""
        homes: dict[str, list[str]] = {}
        for name, table in self.tables.items():
            homes.setdefault(table.database.product if table.database else "DuckDB", []).append(name)
        parts = [f"one {product} SELECT {preposition}: {self._listed(names)}" for product, names in homes.items()]
        return "; or ".join(parts)

    def _listed(self, names: list[str]) -> str:
        return first_few(names, _MOST_NAMES) if self.assists else ", ".join(names)

    def route(self, query: str) -> Route:
        return route_of(query, self.tables, self.named)

    async def run(self, query: str, job: Callable[[Connection], T]) -> T:
        """What `job` gives on a connection where the query can run. It and its result must be picklable."""
        return await self._runner.run(self.route(query), job, may_scan=True)

    async def repaired(self, query: str) -> str:
        """The query to run. It stands by itself, but for any results that it needs from another database."""
        if not self.assists:
            return query
        from .repairs import repaired

        route, keys = self.route(query), await loop.in_thread(partial(keys_of, self.tables))
        is_shown = self.profile.queries_as_code
        job = partial(repaired, keys=keys, query=route.query, question=self.question, is_shown=is_shown)
        return await self._runner.run(route, job)

    async def read(self, query: str) -> Excerpt:
        return await self.run(query, self.reading(query))

    def reading(self, query: str) -> Callable[[Connection], Excerpt]:
        """The job that reads as much of a result as the model may see."""
        most_rows, most_chars = self.profile.sql_rows, self.profile.tool_result_chars - ROOM_FOR_A_NOTE
        return partial(excerpt, query=query, most_rows=most_rows, most_chars=most_chars)

    async def checked(self, query: str, seen: Excerpt, *, is_as_queried: bool = True) -> QueryRows:
        from .checks.run import check

        route, keys = self.route(query), await loop.in_thread(partial(keys_of, self.tables))
        found_nothing = all(cell in (None, "0", "0.0") for row in seen.rows for cell in row)
        job = partial(
            check, keys=keys, query=query, question=self.question, must_read=self.must_read, found_nothing=found_nothing
        )
        try:
            faults, read = await self._runner.run(route, job)
        except QueryError:
            faults, read = [Fault("The checks of this query could not finish.")], list(route.reads or self.tables)
        reads = tuple(name for name in dict.fromkeys([*read, *route.reads]) if name in self.tables)
        return QueryRows(query, seen, self.tables, is_as_queried, tuple(faults), reads, fetched=route.fetched)

    def like(self, rows: QueryRows) -> TableAccess:
        """This access, with the named results that an earlier query had fetched."""
        return replace(self, own_results={name: query for name, query in rows.fetched if name not in self.tables})

    async def again(self, rows: QueryRows, *, checked: bool = True) -> QueryRows:
        """An earlier query, run on these tables."""
        access = self.like(rows)
        seen = await access.read(rows.query)
        if not checked:
            return replace(rows, seen=seen, tables=self.tables, faults=())
        return replace(await access.checked(rows.query, seen), name=rows.name)

    async def frame(self, name: str) -> pd.DataFrame:
        """A whole table or named result. Raises QueryError for a huge one in a database or a large file."""
        if name in self.tables and self.tables[name].is_large:
            raise QueryError(
                f"{name} is too large to load. With sql, first name the rows that you need: "
                "CREATE TEMP VIEW name AS SELECT ..."
            )
        spelt = table_in_sql(self.tables[name], name) if name in self.tables else in_sql(name)
        query = self.route(f"SELECT * FROM {spelt}").query
        return await self.run(query, partial(whole_frame, query=query))

    def with_findings(self, output: ToolOutput, asked: str, rows: QueryRows) -> ToolOutput:
        """The output with any repair and any faults. They come first, so that no cut of a long result loses them."""
        if not self.assists:
            return output
        is_as_asked = rows.query == self.route(asked).query
        repair = [] if is_as_asked else [f"[It was repaired, and ran as: {' '.join(rows.query.split())}]"]
        faults = [
            f"[{TO_MEND} {fault.text} {fault.advice}]" if fault.advice else f"[{fault.text}]" for fault in rows.faults
        ]
        return replace(output, text="\n".join([*repair, *faults, output.text]))

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.tables)


def sql_tool(access: TableAccess) -> Function:
    earlier: dict[Route, ToolOutput] = {}

    async def sql(query: str) -> ToolOutput:
        name, select = naming(query) if access.assists else ("", query)
        if name:
            return await _named(access, name.lower(), select)
        if (route := access.route(query)) not in earlier:
            ran = await access.repaired(query)
            rows = await access.checked(ran, await access.read(ran))
            earlier[route] = access.with_findings(ToolOutput(rows.seen.as_csv(), (rows,)), query, rows)
        return earlier[route]

    sql.__doc__ = f"Run {access.reach('over all the rows of')}."
    if access.profile.sql_advice:
        sql.__doc__ += f" {access.advice.format(rows=access.profile.sql_rows)}"
    return written_as_code(sql, "sql")


async def _named(access: TableAccess, name: str, query: str) -> ToolOutput:
    """Keep the definition of a result. Only its first rows are read, to show that it works."""
    check_name(name, access.route(query), access.tables)
    glancing = replace(access, profile=replace(access.profile, sql_rows=_ROWS_OF_A_NAMED_RESULT, queries_as_code=False))
    ran = await glancing.repaired(query)
    rows = replace(await access.checked(ran, await glancing.read(ran)), name=name)
    shown = replace(rows.seen, has_more=False).as_csv()
    extent = "These are only its first rows." if rows.seen.has_more else "This is all of it."
    told = f"[Later queries can select from {name}. {extent}]"
    output = access.with_findings(ToolOutput(f"{shown}\n{told}", (rows,)), query, rows)
    access.own_results[name] = ran
    return output
