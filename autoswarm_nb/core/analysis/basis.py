"""The calls that an answer rests on, without those that failed or that the agents abandoned."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ..record import events as ev
from ..record.log import RunLog
from ..tools.protocol import ToolCall
from .attachment import attachments_of
from .charts.chart import Chart
from .evidence.agreement import standing_calls
from .evidence.exhibits import charts_of, numbers_of, runs_by_weight
from .evidence.row_names import is_year
from .excerpt import NUMBER_TYPES, Excerpt
from .python.code_run import CodeRun
from .python.findings import figures_of
from .sql.rows import QueryRows

_NUMBER = re.compile(r"(?<![\w.])(?<!limit )\d+(?:\.\d+)?(?![\w.])", re.IGNORECASE)
_QUOTED = re.compile(r"'[^']*'")


def is_on_tables(call: ToolCall) -> bool:
    """Whether it is a query, a chart or code that ran on the run's tables."""
    return call.error is None and bool(attachments_of(call))


def code_of(call: ToolCall) -> str:
    """The SQL as it ran, or the Python."""
    if rows := call.attachment(QueryRows):
        return rows.query
    return run.code if (run := call.attachment(CodeRun)) else ""


def cited_calls(turn: RunLog) -> list[ToolCall]:
    """The calls that the answer's numbers come from, the most used first. Some may be an earlier turn's."""
    every = numbers_of(turn) if turn.has_evidence else []
    numbers = [number for number in every if not is_year(number.text)] or every  # any result by year has those
    sources = [number.source for number in numbers if isinstance(number.source, ToolCall)]
    sources += [call for number in numbers for call, _ in number.cells if call is not number.source]
    uses = Counter(map(id, sources))
    return sorted({id(call): call for call in sources}.values(), key=lambda call: -uses[id(call)])


def basis_of(turn: RunLog) -> list[ToolCall]:
    """The turn's own calls on tables that its answer uses, in order. A query that was also drawn stands once."""
    ran = [call for call in standing_calls(turn) if is_on_tables(call)]
    if not ran or turn.last(ev.Answered) is None:
        return _without_repeats(ran)
    used = {*map(id, cited_calls(turn))} & {*map(id, ran)}
    used = used or {id(next(event.call for event in runs_by_weight(turn) if is_on_tables(event.call)))}
    charts, figures = charts_of(turn), set(figures_of(turn))
    used |= {id(call) for call in ran if call.attachment(Chart) in charts}
    used |= {id(call) for call in ran if (code := call.attachment(CodeRun)) and figures & {*code.figures}}
    for call in reversed(ran):
        kept = [other for other in ran if id(other) in used]
        if _is_named(call, kept, turn.answer_text or "") or _gave_a_value_to(call, kept):
            used.add(id(call))
    return _without_repeats([call for call in ran if id(call) in used])


def main_result(turn: RunLog) -> QueryRows | None:
    """The result that most of the answer's numbers come from, or else its names, or else the last that it rests on."""
    if turn.status != "done":
        return None
    basis = basis_of(turn)[::-1]
    named = [call for call in basis if _is_named(call, basis[:1], turn.answer_text or "")]
    return next((rows for call in [*cited_calls(turn), *named, *basis] if (rows := call.attachment(QueryRows))), None)


def _without_repeats(calls: Sequence[ToolCall]) -> list[ToolCall]:
    drawn = {code_of(call) for call in calls if call.attachment(Chart)}
    distinct: dict[object, ToolCall] = {}
    for call in calls:
        if (chart := call.attachment(Chart)) or code_of(call) not in drawn or _shows_more(call, calls):
            distinct.setdefault((code_of(call), chart), call)
    return list(distinct.values())


def _shows_more(call: ToolCall, calls: Sequence[ToolCall]) -> bool:
    """Whether the charts of this query left out some of its rows or columns."""
    charted = (other.attachment(QueryRows) for other in calls if other.attachment(Chart))
    return not any(rows and rows.is_as_queried and rows.query == code_of(call) for rows in charted)


def _labels(call: ToolCall) -> set[str]:
    if (rows := call.attachment(QueryRows)) is None:
        return set()
    cells = (pair for row in rows.seen.rows for pair in zip(row, rows.seen.types, strict=True))
    return {cell for cell, kind in cells if cell and len(cell) > 2 and kind not in NUMBER_TYPES}


def _is_named(call: ToolCall, kept: Sequence[ToolCall], answer: str) -> bool:
    """Whether the answer names something that only this result holds, and that no query had to be told."""
    only_here = _labels(call).difference(*map(_labels, kept))
    return any(label in answer and not any(label in code_of(other) for other in kept) for label in only_here)


def _gave_a_value_to(call: ToolCall, kept: Sequence[ToolCall]) -> bool:
    """Whether another query typed in what it found: a figure, or its one row, such as the latest date."""
    if (rows := call.attachment(QueryRows)) is None:
        return False
    codes = [code_of(other) for other in kept]
    only_row = rows.seen.rows[0] if len(rows.seen.rows) == 1 else ()
    found = [cell for cell in only_row if cell and is_typed_in(cell, *codes) and not is_typed_in(cell, rows.query)]
    return bool(found or figures_typed_in(rows.seen, *codes) - figures_typed_in(rows.seen, rows.query))


def figures_typed_in(result: Excerpt, *codes: str) -> set[str]:
    """The numbers in some code that are amounts of the result, whole or rounded, and too precise to be so by luck."""
    columns = [column for column in range(len(result.columns)) if result.holds_amounts(column)]
    amounts = [abs(float(cell)) for row in result.rows for column in columns if (cell := row[column])]
    least_digits = 2 if len(result.rows) == 1 else 3 if len(amounts) < 100 else 4
    found = set()
    for typed in {number for code in codes for number in _NUMBER.findall(_QUOTED.sub("''", code))}:
        digits, decimals = len(typed.replace(".", "").strip("0")), len(typed.partition(".")[2])
        if digits < least_digits:
            continue
        if float(typed) in (amounts if digits < 3 else [round(amount, decimals) for amount in amounts]):
            found.add(typed)
    return found


def is_typed_in(cell: str, *codes: str) -> bool:
    """Whether some code has the cell's value as a text in quotes, or compares with it as a number."""
    value = re.escape(cell.removesuffix(" 00:00:00").replace("'", "''"))
    return any(re.search(rf"'{value}(?: 00:00:00)?'|[=<>] ?{value}(?![\w.])", code) for code in codes)
