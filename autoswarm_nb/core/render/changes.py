"""What a refresh found to have moved, old beside new."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..analysis.charts.chart import Chart
from ..analysis.charts.words import as_heading, figure, in_words
from ..analysis.sql.rows import QueryRows
from ..base.figures import counted
from ..record import events as ev
from ..record.log import RunLog
from ..tools.protocol import ToolCall
from . import markup

if TYPE_CHECKING:
    import pandas as pd

NOT_WRITTEN = "These results have moved, so the old answer no longer holds. None was written in its place."

_MOST_LINES = 20
_HEADER = ("What moved", "Before", "Now", "Change")


def changes_html(changes: Sequence[ev.Change], most: int) -> str:
    shown = _largest(changes, most)
    rows = [[markup.line(cell, 120) for cell in row] for row in _rows(shown)]
    for row in rows:
        row[2] = f"<b>{row[2]}</b>"
    numeric = [1, 2, 3] if any(change.is_amount for change in shown) else []
    table = markup.grid(_HEADER, rows, numeric=numeric)
    return markup.block("changes", table, markup.more(len(changes) - len(rows), "values")) if changes else ""


def refresh_text(log: RunLog) -> str:
    """Each question with its answer and what moved, as plain text."""
    parts = [summary_of(log)]
    for number, turn in enumerate(log.conversation, 1):
        changes = [change for event in turn.all(ev.Refreshed) for change in event.changes]
        question, answer = f"Question {number}: {markup.shortened(turn.task)}", turn.answer_text or NOT_WRITTEN
        parts.append("\n".join([question, answer, *_in_lines(changes, _MOST_LINES)]))
    return "\n\n".join(parts)


def _in_lines(changes: Sequence[ev.Change], most: int) -> list[str]:
    rows = _rows(_largest(changes, most))
    lines = [f"  {what}: {old} → {new}{change and f' ({change})'}" for what, old, new, change in rows]
    return lines + ([f"  … and {len(changes) - most:,} more"] if changes[most:] else [])


def summary_of(log: RunLog) -> str:
    """How much moved in a refreshed conversation."""
    events = [event for turn in log.conversation if (event := turn.last(ev.Refreshed))]
    count, moved = sum(len(event.changes) for event in events), sum(event.has_moved for event in events)
    is_cut = any(_is_cut(event.call) for turn in log.conversation for event in turn.tool_runs)
    limit = " Of a long result, only the first rows were compared." if is_cut else ""
    if not count:
        return f"No result moved with the new data.{limit}"
    where = f", behind {moved} of {len(events)} answers" if events[1:] else ""
    return f"{counted(count, 'value')} moved in the new data{where}.{limit}"


def _is_cut(call: ToolCall) -> bool:
    rows = call.attachment(QueryRows)
    return rows is not None and rows.seen.has_more and not rows.name and call.attachment(Chart) is None


def _largest(changes: Sequence[ev.Change], most: int) -> list[ev.Change]:
    """The largest moves, in their own order. Each column has its turn, and so do its new rows and its lost ones."""
    groups: dict[object, list[int]] = defaultdict(list)
    for place, change in sorted(enumerate(changes), key=lambda pair: -_size(pair[1])):
        groups[change.query, change.column, change.old is None, change.new is None].append(place)
    ranked = sorted((rank, place) for places in groups.values() for rank, place in enumerate(places))
    return [changes[place] for place in sorted(place for _, place in ranked[:most])]


def _size(change: ev.Change) -> float:
    old, new = (value if isinstance(value, int | float) else 0 for value in _values(change))
    return abs(new - old)


def changes_frame(log: RunLog) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (number, change.query, change.row, change.column, *_values(change), _difference(change))
        for number, turn in enumerate(log.conversation, 1)
        for refreshed in turn.all(ev.Refreshed)
        for change in refreshed.changes
    ]
    columns = ["question", "query", "row", "column", "old", "new", "change"]
    return pd.DataFrame(rows, columns=columns).astype({"question": int, "query": int})


def _rows(changes: Sequence[ev.Change]) -> list[list[str]]:
    has_one_column = len({change.column for change in changes}) == 1
    rows = []
    for change in changes:
        column = in_words(change.column)
        what = (
            change.row if has_one_column and change.row else f"{as_heading(column)}{change.row and f', {change.row}'}"
        )
        old, new = (
            "–" if value is None else value if isinstance(value, str) else figure(value) for value in _values(change)
        )
        rows.append([what, old, new, _change_in_words(change)])
    return rows


def _values(change: ev.Change) -> list[Any]:
    """The old and the new, as numbers where they are amounts. None where there is no value."""
    cells = (None if cell == "NULL" else cell for cell in (change.old, change.new))
    return [_number(cell) if cell and change.is_amount else cell for cell in cells]


def _number(cell: str) -> int | float | str:
    try:
        return int(cell) if cell.lstrip("-").isdecimal() else float(cell)
    except ValueError:
        return cell


def _difference(change: ev.Change) -> float | None:
    old, new = _values(change)
    return new - old if isinstance(old, int | float) and isinstance(new, int | float) else None


def _change_in_words(change: ev.Change) -> str:
    if (difference := _difference(change)) is None:
        return "new" if change.old is None else "gone" if change.new is None else ""
    old, sign = _values(change)[0], "+" if difference > 0 else "\N{MINUS SIGN}"
    if old <= 0 or abs(difference / old) < 0.0005 or abs(old) < 1:  # a share of a share would mislead
        return f"{sign}{figure(abs(difference))}"
    return f"{sign}{abs(difference / old):,.1%}"
