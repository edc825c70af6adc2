"""Whether two analysts' queries gave the same result, whatever the names of the columns, the order and the rounding."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ...base.figures import counted
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ..excerpt import NUMBER_TYPES, Excerpt, cut, rounded
from ..python.code_run import CodeRun
from ..python.findings import as_result
from ..sql.rows import QueryRows

Cell = str | None
_SIGNIFICANT = 1e-6
_MOST_ROUNDED_PLACES = 6


def all_agree(attempts: Sequence[Sequence[ToolCall]]) -> bool:
    first, *others = attempts
    return bool(others) and all(_results_agree(first, other) for other in others)


def queries_of(attempts: Iterable[Sequence[ToolCall]]) -> set[str]:
    return {str(call.arguments["query"]) for calls in attempts for call in calls if "query" in call.arguments}


def standing_calls(log: RunLog) -> list[ToolCall]:
    """The run's tool calls, without those of attempts that a CrossCheck set aside."""
    set_aside = compared.set_aside if (compared := log.last(ev.Compared)) else ()
    calls = (event.call for event in log.tool_runs)
    return [call for call in calls if call.arguments.get("query") not in set_aside]


def _results_agree(first: Sequence[ToolCall], other: Sequence[ToolCall]) -> bool:
    """Each one's last result must be among the other's. Looking around on the way does not count against them."""
    ours, theirs = _results(first), _results(other)
    if not (ours and theirs):
        return False
    return any(confirms(result, ours[-1]) for result in theirs) and any(confirms(theirs[-1], result) for result in ours)


def confirms(other: Excerpt, first: Excerpt) -> bool:
    """Whether `other` has the rows of `first`. Either may add labels, but only `other` may add figures."""
    if len(first.rows) != len(other.rows) or first.has_more != other.has_more:
        return False
    if not first.rows:
        return True
    ours, theirs = first.columns, other.columns
    pairs: list[tuple[int, int, float]] = []
    for index in range(len(ours)):
        free = [at for at in range(len(theirs)) if at not in {taken for _, taken, _ in pairs}]
        # Two results that have the same names must give them to the same figures.
        free = [theirs.index(ours[index])] if sorted(ours) == sorted(theirs) else free
        scales = (1.0, 100.0, 0.01) if first.types[index] in NUMBER_TYPES else (1.0,)  # a share, or a percentage
        options = ((index, at, scale) for at in free for scale in scales)
        if pair := next((option for option in options if _rows_match(first, other, [*pairs, option])), None):
            pairs.append(pair)
        elif first.holds_amounts(index) and index not in first.typed_in:
            return False
    unmatched = [at for at in range(len(theirs)) if at not in {taken for _, taken, _ in pairs}]
    has_own_labels = len(pairs) < len(ours) and any(other.types[at] not in NUMBER_TYPES for at in unmatched)
    return bool(pairs) and not has_own_labels


def has_a_result(calls: Sequence[ToolCall]) -> bool:
    return bool(_results(calls))


def is_sound(calls: Sequence[ToolCall]) -> bool:
    """Whether there is a result, and the checks found nothing in the last one that its author should have mended."""
    if (results := list(filter(_result, calls))) and (run := results[-1].attachment(CodeRun)):
        return not run.faults
    last = next((rows for call in reversed(calls) if (rows := call.attachment(QueryRows))), None)
    return last is not None and not any(fault.advice for fault in last.faults)


def in_brief(calls: Sequence[ToolCall]) -> str:
    """The last result in a few words."""
    if not (results := _results(calls)):
        return "no result"
    if not (rows := results[-1].rows):
        return "no rows"
    seen = results[-1]
    cells = (
        rounded(cell) if cell and "." in cell and seen.holds_amounts(column) else cell or "NULL"
        for column, cell in enumerate(rows[0][:4])
    )
    first = " | ".join(cut(cell, 40) for cell in cells)
    return first if len(rows) == 1 else f"{counted(len(rows), 'row')} starting with “{first}”"


def _results(calls: Sequence[ToolCall]) -> list[Excerpt]:
    return list(filter(None, map(_result, calls)))


def _result(call: ToolCall) -> Excerpt | None:
    if rows := call.attachment(QueryRows):
        return rows.seen if rows.seen.reads_data else None
    return as_result(run) if (run := call.attachment(CodeRun)) else None


def _rows_match(first: Excerpt, other: Excerpt, pairs: Sequence[tuple[int, int, float]]) -> bool:
    left = list(other.rows)
    for row in first.rows:
        twin = next((own for own in left if all(_same(row[a], own[b], scale) for a, b, scale in pairs)), None)
        if twin is None:
            return False
        left.remove(twin)
    return True


def _same(one: Cell, other: Cell, scale: float) -> bool:
    if one is None or other is None:
        return one is other
    try:
        a, b = float(one), float(other) * scale
    except ValueError:
        return one.casefold().removesuffix(" 00:00:00") == other.casefold().removesuffix(" 00:00:00")
    if scale != 1 and not (0 < min(abs(float(one)), abs(float(other))) <= 1 and "." in one + other):
        return False
    return a == b or math.isclose(a, b, rel_tol=_SIGNIFICANT, abs_tol=max(_rounding(one), _rounding(other) * scale))


def _rounding(cell: str) -> float:
    """How far the true value may be from this one. A count is exact, and a short decimal may have been rounded."""
    places = len(cell.partition(".")[2])
    return 0.5001 * 10.0**-places if 0 < places <= _MOST_ROUNDED_PLACES else 0.0
