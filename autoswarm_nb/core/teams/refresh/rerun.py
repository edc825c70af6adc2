"""One query, chart or piece of code, run again with no model."""

from __future__ import annotations

import json
from dataclasses import replace

from ...analysis.charts.chart import Chart
from ...analysis.charts.tool import draw, redraw
from ...analysis.python.code_run import CodeRun
from ...analysis.sql.checks.fault import Fault
from ...analysis.sql.query import QueryError
from ...analysis.sql.rows import QueryRows
from ...analysis.sql.tool import TableAccess
from ...config.team import TeamConfig, every_tool
from ...models.wrappers.cache import open_store
from ...tools.protocol import ToolCall, ToolOutput
from ...tools.python import Python

CHECKED_ROWS = 200_000
"""Over larger tables the checks would take longer than the queries."""


async def rerun(call: ToolCall, access: TableAccess, team: TeamConfig) -> ToolCall:
    """Raises QueryError if it no longer runs."""
    if rows := call.attachment(QueryRows):
        output = await (_chart(call, rows, access) if call.name == "chart" else _query(rows, access))
    else:
        output = await _code(call, access, team)
    return ToolCall(call.name, call.arguments, output.text, None, output.attachments, decision=output.decision)


def is_checked(rows: QueryRows, access: TableAccess) -> bool:
    read = [access.tables[name] for name in rows.reads or access.tables if name in access.tables]
    return not any(table.is_large for table in read) and sum(table.length for table in read) <= CHECKED_ROWS


async def _query(old: QueryRows, access: TableAccess) -> ToolOutput:
    rows = await access.again(old, checked=is_checked(old, access))
    if not is_checked(old, access):
        is_blank = not any(cell not in (None, "0") for row in rows.seen.rows for cell in row)
        rows = await access.like(old).checked(old.query, rows.seen) if is_blank else replace(rows, faults=old.faults)
    rows = replace(rows, is_as_queried=True)
    return ToolOutput(rows.seen.as_csv(), (rows,))


async def _chart(call: ToolCall, old: QueryRows, access: TableAccess) -> ToolOutput:
    kind = chart.plot.kind if (chart := call.attachment(Chart)) else call.arguments["kind"]
    x, y, color = (str(call.arguments.get(name) or "") for name in ("x", "y", "color"))
    try:
        if not is_checked(old, access):
            return await redraw(access.like(old), old, kind, x, y, color)
        output, _ = await draw(access.like(old), old.query, kind, x, y, color)
    except QueryError as error:  # its rows may still answer the question
        output = await _query(old, access)
        [rows] = output.attachments
        assert isinstance(rows, QueryRows)
        fault = Fault(f"The chart could not be drawn from the new data. {error}")
        return replace(output, attachments=(replace(rows, faults=(*rows.faults, fault)),))
    return output


async def _code(call: ToolCall, access: TableAccess, team: TeamConfig) -> ToolOutput:
    """It is confined and approved as when an agent asks for it."""
    from ...analysis.python.tool import PythonTool

    code = call.attachment(CodeRun)
    assert code is not None
    python = next((tool for tool in every_tool(team) if isinstance(tool, Python)), Python())
    tool = PythonTool(python, "The refresh", access, open_store(team.cache))
    output = await tool.bind(json.dumps({"code": code.code}))()
    if output.failed:
        raise QueryError(output.text)
    return output
