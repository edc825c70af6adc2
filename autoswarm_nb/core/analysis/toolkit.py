"""The tools that come with tables, and what their calls leave behind. A new one is listed here, and nowhere else."""

from __future__ import annotations

from collections.abc import Callable

from ..tools.protocol import Function
from .attachment import Attachment
from .charts.chart import Chart
from .charts.tool import chart_tool
from .python.code_run import CodeRun
from .sql.rows import QueryRows
from .sql.tool import TableAccess, sql_tool

Maker = Callable[[TableAccess], Function]

FOR_THE_ANSWER: dict[str, Maker] = {"sql": sql_tool}
FOR_THE_READER: dict[str, Maker] = {"chart": chart_tool}
"""Tools that show something, which the rows of a map do not get. A user's tool of the same name replaces one."""
ATTACHMENTS: list[type[Attachment]] = [QueryRows, Chart, CodeRun]
