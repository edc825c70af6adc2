"""The values that differ between two runs of the same query or code."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import zip_longest

from ...analysis.charts.chart import Chart
from ...analysis.charts.words import figure
from ...analysis.excerpt import Excerpt, Row
from ...analysis.python.code_run import CodeRun
from ...analysis.sql.rows import QueryRows
from ...record.events import Change
from ...tools.protocol import ToolCall

_NOISE = 1e-11
"""Floats that are added in another order differ by less than this share."""
_ORDERED = re.compile(r"\border\s+by\b", re.IGNORECASE)

_Cells = dict[tuple[str, str], str]
"""By the name of the row, and of the column."""


def changes_between(old: ToolCall, new: ToolCall, query: int) -> list[Change]:
    """`query` is the call's number within its question."""
    if (then := old.attachment(CodeRun)) and (now := new.attachment(CodeRun)):
        return list(_of_code(then, now, query))
    rows = new.attachment(QueryRows)
    before, after, is_ordered = result_of(old), result_of(new), bool(rows and _ORDERED.search(rows.query))
    has_labels = all(map(_has_distinct_labels, (before, after))) and max(len(before.rows), len(after.rows)) > 1
    changes = list(_differences(_by_label(before), _by_label(after), after, query)) if has_labels else []
    known = [change for change in changes if not _may_lie_past_the_cut(change, before, after)]
    if known or (has_labels and not is_ordered and not changes):
        return known
    return list(_differences(_by_position(before, is_ordered), _by_position(after, is_ordered), after, query))


def _may_lie_past_the_cut(change: Change, before: Excerpt, after: Excerpt) -> bool:
    """A row that is not among the first of a longer result is neither new nor gone for that."""
    return (change.old is None and before.has_more) or (change.new is None and after.has_more)


def result_of(call: ToolCall) -> Excerpt:
    """All that the run holds of a query's result. A chart may hold more rows than its agent was shown."""
    rows = call.attachment(QueryRows)
    assert rows is not None
    if (chart := call.attachment(Chart)) is None:
        return rows.seen
    columns, values = chart.plot.table()
    if chart.plot.kind == "histogram":  # a bin is known by both its ends, since its width may change
        bins = tuple((f"{figure(start)} to {figure(end)}", str(count)) for start, end, count in values)
        return Excerpt((chart.plot.x, chart.plot.y), ("varchar", "bigint"), bins, has_more=False)
    return Excerpt(tuple(columns), rows.seen.types, tuple(tuple(map(str, row)) for row in values), has_more=False)


def label_columns(result: Excerpt) -> list[int]:
    """A first column of numbers labels the rows too, such as a month's, when no other column does."""
    labels = [column for column in range(len(result.columns)) if not result.holds_amounts(column)]
    first = range(min(len(result.columns) - 1, 1))
    return labels if labels and _are_distinct(result, labels) else sorted({*first, *labels})


def _are_distinct(result: Excerpt, columns: list[int]) -> bool:
    return len({_label(row, columns) for row in result.rows}) == len(result.rows)


def _has_distinct_labels(result: Excerpt) -> bool:
    labels = label_columns(result)
    return 0 < len(labels) < len(result.columns) and _are_distinct(result, labels)


def _label(row: Row, columns: list[int]) -> str:
    return ", ".join(_text(row[column]) for column in columns)


def _text(cell: str | None) -> str:
    return "NULL" if cell is None else cell.removesuffix(" 00:00:00")


def _by_label(result: Excerpt) -> _Cells:
    labels = label_columns(result)
    figures = [column for column in range(len(result.columns)) if column not in labels]
    names = _column_names(result)
    return {(_label(row, labels), names[column]): _text(row[column]) for row in result.rows for column in figures}


def _by_position(result: Excerpt, is_ordered: bool) -> _Cells:
    rows = result.rows if is_ordered else sorted(result.rows, key=lambda row: list(map(_text, row)))
    return {
        (f"row {number}", name): _text(cell)
        for number, row in enumerate(rows, 1)
        for name, cell in zip(_column_names(result), row, strict=True)
    }


def _column_names(result: Excerpt) -> list[str]:
    columns = result.columns
    return [name if columns.index(name) == place else f"{name} ({place + 1})" for place, name in enumerate(columns)]


def _differences(before: _Cells, after: _Cells, result: Excerpt, query: int) -> Iterator[Change]:
    amounts = {name for column, name in enumerate(_column_names(result)) if result.holds_amounts(column)}
    is_one_row = {row for row, _ in (*before, *after)} == {"row 1"}
    for row, column in {**after, **before}:
        old, new = before.get((row, column)), after.get((row, column))
        if old != new and not (column in amounts and _are_close(old, new)):
            yield Change(query, "" if is_one_row else row, column, old, new, is_amount=column in amounts)


def _are_close(old: str | None, new: str | None) -> bool:
    if old is None or new is None or "NULL" in (old, new) or "." not in old + new:
        return False
    return math.isclose(float(old), float(new), rel_tol=_NOISE)


def _of_code(old: CodeRun, new: CodeRun, query: int) -> Iterator[Change]:
    lines = zip_longest(old.printed.splitlines(), new.printed.splitlines())
    for number, (before, after) in enumerate(lines, 1):
        if before != after:
            yield Change(query, f"line {number}", "printed", before, after)
    if old.figures != new.figures:
        yield Change(query, "", "figure", "as first drawn", "drawn anew")
