"""The agents' chart tool. A model names a query and its columns, and the values come from the data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...models.profile import Profile
from ...models.protocol import ASKED_FOR
from ...tools.declared import written_as_code
from ...tools.protocol import Function, ToolOutput
from ..excerpt import Excerpt, that_fit
from ..sql.query import Connection
from ..sql.rows import QueryRows
from ..sql.tool import ROOM_FOR_A_NOTE, TableAccess
from .chart import Chart
from .plot import Kind, Plot
from .request import asks_for_a_chart

T = TypeVar("T")

MORE_KINDS = (
    " A stacked_bar needs color. A heatmap takes labels as x and y, and numbers as color."
    " A box takes groups as x, and raw values as y."
)
_TYPES = {str: "varchar", int: "bigint", float: "double"}


def chart_tool(access: TableAccess) -> Function:
    async def chart(query: str, kind: Kind, x: str, y: str = "", color: str = "") -> ToolOutput:
        if kind == "bar" and access.assists and "stacked" in access.question.lower():
            kind = "stacked_bar"
        output, rows = await draw(access, await access.repaired(query), kind, x, y, color)
        return access.with_findings(output, query, rows)

    chart.__doc__ = f"Draw a chart for the reader from {access.reach('over')}. x and y name columns of its result."
    if access.profile.sql_advice:
        chart.__doc__ += (
            " Use it when a chart is asked for, or shows a trend or comparison better than words."
            " A bar or line chart needs one row for each x, so aggregate; a histogram takes raw values as x, and no y."
            " color may name a column that splits the rows into series. Column aliases become the labels."
            " Returns the values drawn. The chart is shown under your answer, so write no plotting code or image link."
        ) + MORE_KINDS
    elif asks_for_a_chart(access.question):
        chart.__doc__ += f" {ASKED_FOR}"
    return written_as_code(chart, "sql")


async def draw(access: TableAccess, query: str, kind: Kind, x: str, y: str, color: str) -> tuple[ToolOutput, QueryRows]:
    job = partial(_both, _plotting(access, query, kind, x, y, color), access.reading(query))
    (plot, is_whole), queried = await access.run(query, job)
    typed = {queried.columns[index] for index in (*queried.typed_in, *(column for _, column in queried.typed_cells))}
    rows = await access.checked(query, _as_seen(plot, kind, typed, access.profile), is_as_queried=is_whole)
    return _output(plot, kind, rows), rows


async def redraw(access: TableAccess, old: QueryRows, kind: Kind, x: str, y: str, color: str) -> ToolOutput:
    """An earlier chart of these tables, for no more than the time of its query. It keeps that query's faults."""
    plot, is_whole = await access.run(old.query, _plotting(access, old.query, kind, x, y, color))
    seen = _as_seen(plot, kind, {old.seen.columns[index] for index in old.seen.typed_in}, access.profile)
    return _output(plot, kind, replace(old, seen=seen, tables=access.tables, is_as_queried=is_whole))


def _plotting(
    access: TableAccess, query: str, kind: Kind, x: str, y: str, color: str
) -> Callable[[Connection], tuple[Plot, bool]]:
    notes = {name: [*table.reading.captions, *table.reading.hints] for name, table in access.tables.items()}
    return partial(_plotted, query=query, kind=kind, x=x, y=y, color=color, notes=notes)


def _as_seen(plot: Plot, kind: Kind, typed_in: set[str], profile: Profile) -> Excerpt:
    columns, values = plot.table()
    cells = [tuple(map(str, row)) for row in values[: profile.sql_rows]]
    kept = that_fit(columns, cells, profile.tool_result_chars - ROOM_FOR_A_NOTE - len(_told(plot, kind)))
    types = tuple(_TYPES[type(cell)] for cell in values[0])
    constants = tuple(index for index, name in enumerate(columns) if name in typed_in)
    return Excerpt(tuple(columns), types, kept, has_more=len(kept) < len(values), typed_in=constants)


def _output(plot: Plot, kind: Kind, rows: QueryRows) -> ToolOutput:
    return ToolOutput(f"{rows.seen.as_csv()}\n{_told(plot, kind)}", (rows, Chart(plot)))


def _told(plot: Plot, kind: Kind) -> str:
    return f"[The reader now sees this {kind} chart: {_subject(plot)}. {plot.note}".strip() + "]"


def _both(
    plotted: Callable[[Connection], T], read: Callable[[Connection], Excerpt], connection: Connection
) -> tuple[T, Excerpt]:
    """On one connection, a query of a database or a large file runs only once."""
    return plotted(connection), read(connection)


def _plotted(
    connection: Connection, query: str, kind: Kind, x: str, y: str, color: str, notes: dict[str, list[str]]
) -> tuple[Plot, bool]:
    from .captions import captioned
    from .plotting import drawn

    plot, is_whole = drawn(connection, query, kind, x, y, color)
    return captioned(plot, query, notes, connection.dialect), is_whole


def _subject(plot: Plot) -> str:
    """What the model is told of a chart. It is part of recorded requests, so it does not follow the reader's title."""
    x, y = (name.replace("_", " ").strip() or name for name in (plot.x, plot.y))
    if plot.kind == "histogram":
        return f"Distribution of {x}"
    return f"{y[:1].upper() + y[1:] if y.islower() else y} {'against' if plot.kind == 'scatter' else 'by'} {x}"
