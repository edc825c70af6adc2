"""Values that were typed into a query, and so stay as they are when the data move on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...analysis.basis import code_of, is_typed_in
from ...analysis.charts.periods import place_in_time
from ...analysis.excerpt import Excerpt
from ...analysis.sql.rows import QueryRows
from ...base.figures import first_few
from ...tools.protocol import ToolCall
from .changes import result_of

_MOST_NAMED = 4
_SQL_TEXT = re.compile(r"""'((?:[^']|'')*)'|"[^"]*\"""")
_PYTHON_TEXT = re.compile(r"""['"]([^'"\n]*)['"]""")
_DATE = re.compile(r"(?:19|20)\d\d(?:$|-\d\d|-?%|/\d\d)|\d\d?[/.]\d\d?[/.](?:19|20)\d\d")
_COMPARED = r"""["'\]]*\s*(?:[=!<>]=?|<>|\bin\s*\(|\bbetween\b)\s*"""
_NUMBERED_PERIOD = re.compile(
    rf"""(?:\b|_)(?P<unit>year|yr|quarter|month|week)(?:_(?:no|num|number|id))?
    (?:\s*\([^()]*\)|'\s*,[^()]*\)|\s+from\s[^()]*\))?{_COMPARED}(?P<values>\d+(?:(?:\s*,\s*|\s+and\s+)\d+)*)
    |(?:make_date|date|datetime|Timestamp)\(\s*(?P<year>(?:19|20)\d\d)\s*,
    |'%Y'[^=<>]{{0,60}}?{_COMPARED}(?P<spelt>(?:19|20)\d\d)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def fixed_periods(calls: Sequence[ToolCall]) -> Iterator[str]:
    """A doubt if any of the calls names a date or a period."""
    named = dict.fromkeys(period for call in calls for period in _periods_in(call))
    if named:
        yield (
            f"A query names {first_few(named, _MOST_NAMED)}, which will not move by itself. "
            "For another period, ask again."
        )


def outdated_values(calls: Sequence[ToolCall], asked: str, earlier: Sequence[tuple[ToolCall, ToolCall]]) -> set[str]:
    """The values that an agent took from an earlier result, in which they now have another rank, or none.

    `asked` is the question, whose own words are meant to stay. `earlier` has each call as it was and as it is.
    """
    found = set()
    for old, new in earlier:
        codes = [code_of(call) for call in calls if code_of(call) != code_of(old)]
        if not codes or old.attachment(QueryRows) is None:
            continue
        before, after = result_of(old), result_of(new)
        for value in {cell for row in before.rows for cell in row if cell}:
            is_taken = value.casefold() not in asked.casefold() and not is_typed_in(value, code_of(old))
            if is_taken and is_typed_in(value, *codes) and _ranks(before, value) != _ranks(after, value):
                found.add(value)
    return found


def _periods_in(call: ToolCall) -> Iterator[str]:
    code = code_of(call)
    for text in (_SQL_TEXT if call.attachment(QueryRows) else _PYTHON_TEXT).findall(code):
        is_a_period = len(place_in_time(text) or ()) > 1 and re.search(r"[A-Za-z]", text)  # a weekday comes round
        if is_a_period or _DATE.match(text):
            yield text
    for found in _NUMBERED_PERIOD.finditer(code):
        yield f"{found['unit'].lower()} {found['values']}" if found["unit"] else found["year"] or found["spelt"]


def _ranks(result: Excerpt, value: str) -> list[tuple[bool, bool]] | None:
    """For each column of amounts, whether the value's row is the highest, and whether it is the lowest."""
    own = next((row for row in result.rows if value in row), None)
    if own is None:
        return None
    ranks = []
    for column in filter(result.holds_amounts, range(len(result.columns))):
        amounts = [float(cell) for row in result.rows if (cell := row[column]) is not None]
        amount = None if (cell := own[column]) is None else float(cell)
        ranks.append((amount == max(amounts, default=0), amount == min(amounts, default=0)))
    return ranks
