"""A follow-up about "that region" whose queries read every region, which small models write, and agree on."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..record.log import RunLog
from .basis import code_of, is_typed_in
from .charts.words import in_words
from .evidence.agreement import standing_calls
from .sql.rows import QueryRows

_POINTED_AT = re.compile(r"\bthat (?:same )?([a-z]{3,})\b")
_PERIODS = ("year", "quarter", "month", "week", "day", "date", "hour")


def ignored_referents(log: RunLog) -> Iterator[str]:
    """Only a noun that names a column of an earlier result counts, since "that" has many other uses."""
    codes = [code for call in standing_calls(log) if (code := code_of(call))]
    if not (codes and log.previous):
        return
    calls = (event.call for turn in log.previous.conversation for event in turn.tool_runs)
    earlier = [rows for call in calls if (rows := call.attachment(QueryRows))]
    for noun in dict.fromkeys(_POINTED_AT.findall(log.task.casefold())):
        results = [rows for rows in earlier if any(_is_called(column, noun) for column in rows.seen.columns)]
        if results and not any(_may_pick_out(code, noun, rows) for code in codes for rows in results):
            yield (
                f"The question is about “that {noun}”, but no query picks one out, so the figures may be for "
                f"every {noun}. Ask again, with its name."
            )


def _is_called(column: str, noun: str) -> bool:
    return in_words(column).casefold().removesuffix(" name").split()[-1:] == [noun]


def _may_pick_out(code: str, noun: str, earlier: QueryRows) -> bool:
    """By the column, by a value or the name of the earlier result, by a subquery, or by a range of times."""
    text = code.casefold()
    return (
        noun in text
        or any(is_typed_in(cell, code) for row in earlier.seen.rows for cell in row if cell)
        or bool(earlier.name and earlier.name.casefold() in text)
        or len(re.findall(r"\bselect\b", text)) > 1
        or (noun in _PERIODS and "where" in text)
    )
