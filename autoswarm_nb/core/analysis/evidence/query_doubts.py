"""What the checks found in the queries that an answer rests on. A query that was mended later no longer counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ..charts.chart import Chart
from ..doubt import Doubt
from ..excerpt import NUMBER_TYPES, Excerpt, cut
from ..sql.rows import QueryRows
from .agreement import standing_calls
from .exhibits import is_query, numbers_of


def query_doubts(log: RunLog) -> Iterator[Doubt]:
    calls = standing_calls(log)
    own = [(call, rows) for call in calls if (rows := call.attachment(QueryRows))]
    cited = [number.source for number in numbers_of(log) if isinstance(number.source, ToolCall)]
    earlier = [(call, rows) for call in cited if (rows := call.attachment(QueryRows)) and (call, rows) not in own]
    for call, rows in earlier:
        yield from _doubts_in(call, rows)
    for position, (call, rows) in enumerate(own, 1):
        later = [other for _, other in own[position:] if {*other.reads} & {*rows.reads}]
        is_drawn = call.attachment(Chart) is not None
        if not later or call in cited or is_drawn or _is_quoted(rows, later, log.answer_text or ""):
            yield from _doubts_in(call, rows, is_only_named=bool(rows.name) and call not in cited)
            continue
        for fault in rows.faults:
            mends = [mend.casefold() for mend in (fault.value, fault.column) if mend]
            if mends and not any(mend in other.query.casefold() for other in later for mend in mends):
                yield Doubt(f"{fault.text} The answer rests on a query that does not ask for it.", call)
    queries = [call for call in calls if is_query(call, log) and (call.name == "sql" or call.error is None)]
    if own and queries and queries[-1].error and not own[-1][1].faults:
        yield Doubt(f"The last query failed, so the answer rests on earlier ones. {cause_of(queries[-1])}", queries[-1])


def cause_of(failed: ToolCall) -> str:
    return "The error: " + cut((failed.error or "").removeprefix("QueryError: ").partition("\n")[0], 200)


def _doubts_in(call: ToolCall, rows: QueryRows, *, is_only_named: bool = False) -> Iterator[Doubt]:
    yield from (Doubt(fault.text, call) for fault in rows.faults)
    if rows.seen.has_more and not (call.attachment(Chart) or is_only_named):
        seen = f"Only the first {len(rows.seen.rows):,} rows of a longer result were read"
        yield Doubt(f"{seen}, so a list is incomplete, and a highest, lowest or total may be wrong.", call)


def _is_quoted(rows: QueryRows, later: Sequence[QueryRows], answer: str) -> bool:
    """Whether the answer names something that only this result holds."""
    only_here = _labels(rows.seen).difference(*(_labels(other.seen) for other in later))
    return any(label in answer for label in only_here)


def _labels(seen: Excerpt) -> set[str]:
    cells = (cell for row in seen.rows for cell, kind in zip(row, seen.types, strict=True) if kind not in NUMBER_TYPES)
    return {cell for cell in cells if cell and len(cell) > 2}
