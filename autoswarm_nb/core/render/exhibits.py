"""A tool call as evidence: one line, which opens to the query and its result with the cited cells lit."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..analysis.charts.chart import Chart
from ..analysis.evidence.exhibits import Exhibit, result_of
from ..analysis.evidence.numbers import Number
from ..analysis.evidence.origins import Cell
from ..analysis.evidence.tool_notes import verdict
from ..analysis.excerpt import NUMBER_TYPES, Excerpt
from ..analysis.python.code_run import CodeRun
from ..analysis.sql.rows import QueryRows
from ..base.figures import counted
from ..record.log import RunLog
from . import code_runs, markup, values
from .tool_calls import error_html, flags, sql_html

_MOST_COLUMNS = 30
_LEAST_CHARS = 1_000
_ENDLESS = re.compile(r"^(-?\d+\.0*\d{6})\d{4,}$")
_CITED = "padding:1px 4px;margin:0 -4px;border-radius:3px;background:rgba(108,127,224,.22)"


@dataclass(frozen=True)
class Room:
    """How much of a turn is shown."""

    characters: int
    calls: int = 12
    rows: int = 20
    charts: int = 4
    is_page: bool = False
    """It is part of a page of our own, where a link opens a fold and the marks are explained once."""


def exhibit_html(exhibit: Exhibit, anchor: str, cited: Sequence[Number], turn: RunLog, room: Room) -> str:
    call, most = exhibit.call, max(room.characters, _LEAST_CHARS)
    result = None if call.error else result_of(call)
    ran = rows.query if (rows := call.attachment(QueryRows)) else str(call.arguments.get("query", ""))
    query = ran if exhibit.label.startswith("Query") else ""
    arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    code = call.attachment(CodeRun)
    gist = f"<code>{markup.line(code_runs.gist(code) if code else query or f'{call.name}({arguments})', 140)}</code>"
    facts = [
        f"from question {len(exhibit.turn.conversation)}" if exhibit.turn is not turn else "",
        "chart" if call.attachment(Chart) else "",
        f"{'over ' if result.has_more else ''}{counted(len(result.rows), 'row')}" if result else "",
    ]
    # A browser opens a fold when a link leads inside it. A notebook only scrolls, and only to what is in sight.
    target = f' id="{anchor}"'
    summary = [
        f"<b{'' if room.is_page else target}>{exhibit.label}</b>{flags(call)}",
        markup.span("who", markup.quiet(gist)),
        markup.span("figures", markup.quiet(*facts)),
    ]
    if call.error:
        outcome = error_html(call, call.error.removeprefix("QueryError: "))
    elif result:
        outcome = _table(result, {cell for number in cited for cell in number.cells_in(call)}, room.rows, most)
    else:
        outcome = markup.verbatim(call.result or "", most)
    asked = sql_html(markup.clipped(query, most)) if query else values.tidy(call.arguments, most) if arguments else ""
    if code:
        asked = code_runs.source_html(code, most)
        outcome = code_runs.printed_html(code, most) + (error_html(call, code.error) if code.error else "")
    verb = "Asked for" if call.effects or call.status == "refused" else "Run"
    by = markup.block("label", markup.quiet(f"{verb} by {markup.line(exhibit.agent, 80)}", verdict(call)))
    inside = f"<div{target if room.is_page else ''}>{asked}{outcome}{by}</div>"
    return markup.fold(markup.GAP.join(filter(None, summary)), inside, kind="exhibit")


def whence(number: Number, label: str) -> str:
    """Where in its calls a traced number stands, in words. `label` is that of its source, such as "Query 1"."""
    cells = [_in_words(result, cell) for call, cell in number.cells[:2] if (result := result_of(call))]
    if not cells:
        return f"{label}: appears in its result"
    if number.operation is None:
        return f"{label}: {cells[0][0]} is {cells[0][1]}"
    first, second = (f"{name} ({value})" for name, value in (cells[0], cells[-1]))
    others = second if len(number.cells) == 2 else counted(len(number.cells) - 1, "more cell")
    return f"{label}: the {number.operation}, worked out from {first} and {others}"


def _in_words(result: Excerpt, cell: Cell) -> tuple[str, str]:
    """What a cell is called, and what it holds."""
    row, column = result.rows[cell[0]], cell[1]
    name = f" for {markup.shortened(row[0], 40)}" if column else ""
    return f"{markup.shortened(result.columns[column], 60)}{name}", markup.shortened(row[column], 60)


def _table(result: Excerpt, cited: Collection[Cell], most_rows: int, most: int) -> str:
    """The result as an HTML table of its first rows, and any later ones that a number comes from."""
    columns = sorted({*range(min(len(result.columns), _MOST_COLUMNS)), *(column for _, column in cited)})
    first = min(len(result.rows), most_rows, max(most // (12 * max(len(columns), 1)), 3))
    shown = sorted({*range(first), *(row for row, _ in cited)})
    cell_chars = max(most // max(len(columns) * len(shown), 1), 40)

    def cell(row: int, column: int) -> str:
        text = result.rows[row][column]
        html = markup.quiet("NULL") if text is None else markup.line(_ENDLESS.sub(r"\1…", text), cell_chars)
        return f'<b class="asw-cited" style="{_CITED}">{html}</b>' if (row, column) in cited else html

    body = []
    for earlier, row in zip([-1, *shown], shown, strict=False):
        if row > earlier + 1:
            body.append(["⋮"] * len(columns))
        body.append([cell(row, column) for column in columns])
    numeric = [place for place, column in enumerate(columns) if result.types[column] in NUMBER_TYPES]
    table = markup.grid([markup.line(result.columns[column], 80) for column in columns], body, numeric=numeric)
    notes = [
        "" if result.rows or result.has_more else "No rows.",
        f"{len(shown)} of the {len(result.rows)} rows that the agent saw." if len(shown) < len(result.rows) else "",
        "The query has more rows than the agent was shown." if result.has_more else "",
        f"{counted(len(result.columns) - len(columns), 'more column')}." if result.columns[len(columns) :] else "",
    ]
    return table + markup.block("more", markup.quiet(" ".join(filter(None, notes))))
