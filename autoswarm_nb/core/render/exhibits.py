"""A tool call as evidence: its query, and its result with the cited cells lit."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.charts.chart import Chart
from ..analysis.charts.words import as_heading, in_words
from ..analysis.evidence.exhibits import Exhibit, result_of
from ..analysis.evidence.numbers import Number
from ..analysis.evidence.origins import Cell
from ..analysis.evidence.tool_notes import verdict
from ..analysis.excerpt import Excerpt
from ..analysis.python.code_run import CodeRun
from ..analysis.sql.rows import QueryRows
from ..base.figures import counted
from ..record import events as ev
from ..record.log import RunLog
from . import code_runs, markup, values
from .results import result_html, speller
from .tool_calls import error_html, flags, sql_html

_LEAST_CHARS = 1_000
_QUERY_CHARS_IN_A_HINT = 240


@dataclass(frozen=True)
class Room:
    """How much of a turn is shown."""

    characters: int
    calls: int = 12
    rows: int = 20
    charts: int = 4
    changes: int = 8
    is_page: bool = False
    """It is part of the report, where a number is a link and only what the answer rests on is shown."""


def exhibit_html(exhibit: Exhibit, anchor: str, cited: Sequence[Number], turn: RunLog, room: Room) -> str:
    """One line that opens in a notebook. In the report it stands open, under the id `anchor`."""
    call, most, query = exhibit.call, max(room.characters, _LEAST_CHARS), _query_of(exhibit)
    result = None if call.error else result_of(call)
    arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    facts = markup.quiet(
        "" if query or not room.is_page else f"<code>{markup.line(call.name)}</code>",
        f"by {markup.line(exhibit.agent, 80)}" if room.is_page and exhibit.turn.last(ev.Compared) else "",
        "chart" if call.attachment(Chart) else "",
        f"{'over ' if result.has_more else ''}{counted(len(result.rows), 'row')}" if result else "",
    )
    if call.error:
        outcome = error_html(call, call.error.removeprefix("QueryError: "))
    elif result:
        cells = {cell for number in cited for cell in number.cells_in(call)}
        outcome = result_html(result, cells, room.rows, most, anchor if room.is_page else "")
    else:
        outcome = markup.verbatim(call.result or "", most)
    asked = sql_html(markup.clipped(query, most)) if query else values.tidy(call.arguments, most) if arguments else ""
    line = query or f"{call.name}({arguments})"
    if code := call.attachment(CodeRun):
        asked, line = code_runs.source_html(code, most), code_runs.gist(code)
        outcome = code_runs.printed_html(code, most) + (error_html(call, code.error) if code.error else "")
    # The report leaves out failed calls, so its numbers would have gaps.
    name = exhibit.label.partition(" ")[0] if room.is_page and exhibit.turn is turn else label_of(exhibit, turn)
    label = f"<b>{'Python' if code and room.is_page else name}</b>{flags(call)}"
    if room.is_page:
        head = f'<p id="{anchor}">{label} {facts} {markup.quiet(verdict(call))}</p>'
        return markup.block("exhibit", head, markup.block("pair", asked, f"<div>{outcome}</div>"))
    gist = markup.span("who", markup.quiet(f"<code>{markup.line(line, 140)}</code>"))
    verb = "Asked for" if call.effects or call.status == "refused" else "Run"
    by = markup.block("label", markup.quiet(f"{verb} by {markup.line(exhibit.agent, 80)}", verdict(call)))
    summary = markup.GAP.join(filter(None, [label, gist, markup.span("figures", facts)]))
    return markup.fold(summary, asked + outcome + by, kind="exhibit")


def label_of(exhibit: Exhibit, turn: RunLog) -> str:
    """What the reader of `turn` is to call it."""
    return exhibit.label if exhibit.turn is turn else f"{exhibit.label} of question {len(exhibit.turn.conversation)}"


def whence(number: Number, exhibit: Exhibit, turn: RunLog) -> str:
    """A traced number's cell on one line, and on the next the row and the query that it is in."""
    label, query = label_of(exhibit, turn), markup.shortened(_query_of(exhibit), _QUERY_CHARS_IN_A_HINT)
    placed = [(result, cell) for call, cell in number.cells[:2] if (result := result_of(call))]
    cells = [_in_words(*pair) for pair in placed]
    if not cells:
        return f"It appears in the result of {label}."
    if number.operation is None:
        result, (row, _) = placed[0]
        what = f"{cells[0][0]} is {cells[0][1]}"
        label += f", row {row + 1} of {len(result.rows)}" if result.rows[1:] else ""
    else:
        first, second = (f"{name} ({value})" for name, value in (cells[0], cells[-1]))
        others = second if len(number.cells) == 2 else counted(len(number.cells) - 1, "more cell")
        what = f"the {number.operation}, worked out from {first} and {others}"
    return f"{as_heading(what)}\n{label}: {query or exhibit.call.name}"


def _query_of(exhibit: Exhibit) -> str:
    call = exhibit.call
    ran = rows.query if (rows := call.attachment(QueryRows)) else str(call.arguments.get("query", ""))
    return ran if exhibit.label.startswith("Query") else ""


def _in_words(result: Excerpt, cell: Cell) -> tuple[str, str]:
    """What a cell is called, and what it holds."""
    row, column = result.rows[cell[0]], cell[1]
    labels = [row[other] or "NULL" for other in range(column) if not result.holds_amounts(other)]
    name = f" for {markup.shortened(', '.join(labels).replace(' 00:00:00', ''), 60)}" if labels else ""
    value = speller(result, column)(row[column] or "")
    return f"{markup.shortened(in_words(result.columns[column]), 60)}{name}", markup.shortened(value, 60)
