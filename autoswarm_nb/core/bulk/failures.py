"""The rows of a map that failed, named with their causes."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping

from ..base.figures import counted, first_few
from ..base.remedies import Advice
from .job import RowOutcome
from .rows import Rows, cell_text

_MOST_CAUSES = 5
_MOST_ROWS = 5
_OPENING_CHARS = 30


def failures_in_words(rows: Rows, outcomes: Mapping[int, RowOutcome]) -> str:
    """A line for each cause, or "" if no row failed. Rows that were stopped from outside did not fail."""
    by_cause: dict[str, list[int]] = {}
    for position, outcome in sorted(outcomes.items()):
        if outcome.finished and outcome.error is not None:
            by_cause.setdefault(outcome.error, []).append(position)
    if not by_cause:
        return ""
    causes = sorted(by_cause, key=lambda cause: -len(by_cause[cause]))
    lines = [Advice(f"\n{_named(rows, by_cause[cause])}: ", cause) for cause in causes[:_MOST_CAUSES]]
    if others := [position for cause in causes[_MOST_CAUSES:] for position in by_cause[cause]]:
        lines.append(Advice(f"\n{_named(rows, others)}: other causes."))
    failed = sum(map(len, by_cause.values()))
    return Advice(f"{failed:,} of {counted(len(rows), 'row')} got no answer. Each has its cause in `error`.", *lines)


def _named(rows: Rows, positions: list[int]) -> str:
    """By their index. The first also by its opening words, since a file's rows have no index that its owner knows."""
    names = [cell_text(rows.index[position]) for position in positions]
    cells = rows.in_template().iloc[positions[0]]
    text = " ".join(cell for cell in cells if isinstance(cell, str))
    if (opening := textwrap.shorten(text[: 4 * _OPENING_CHARS], _OPENING_CHARS, placeholder="…")) not in (
        "",
        "…",
        names[0],
    ):
        names[0] += f" (“{opening}”)"
    return f"{'Rows' if names[1:] else 'Row'} {first_few(names, _MOST_ROWS)}"
