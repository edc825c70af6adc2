"""What was typed into a query, a question or an answer, and so stays as it is when the data move on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ...analysis.basis import code_of, figures_typed_in, is_typed_in
from ...analysis.charts.periods import is_a_period
from ...analysis.excerpt import Excerpt
from ...analysis.outlines import categories_of, codes_of, outlines_of
from ...analysis.sql.rows import QueryRows
from ...base.calendar import MONTHS
from ...base.figures import first_few
from ...data.tables import Table
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from .changes import label_columns, result_of

KEPT_ANSWER = "The answer was kept, and names"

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
_PERIOD_IN_PROSE = re.compile(
    rf"\b(?:{'|'.join(month for month in MONTHS if month != 'may')}|(?-i:(?<=\w )May)|Q[1-4]"
    r"|(?:(?<=\bin )|(?<=\bfor )|(?<=\bduring ))(?:19|20)\d\d)\b",
    re.IGNORECASE,
)
_COLUMN_OF_PERIODS = re.compile(r"year|quarter|month", re.IGNORECASE)


def fixed_periods(calls: Sequence[ToolCall]) -> Iterator[str]:
    """A doubt if any of the calls names a date or a period."""
    named = dict.fromkeys(period for call in calls for period in _periods_in(call))
    if named:
        yield (
            f"A query names {first_few(named, _MOST_NAMED)}, which will not move by itself. "
            "For another period, ask again."
        )


def unfounded_periods(calls: Sequence[ToolCall], question: str, kept_answer: str) -> Iterator[str]:
    """A doubt if the words name a period that only the old data stood for, as with a file of one month."""
    if not calls or any(_shows_periods(call) or any(_periods_in(call)) for call in calls):
        return
    code = " ".join(map(_without_table_names, calls)).casefold()
    for opening, text in (("The question names", question), (KEPT_ANSWER, kept_answer)):
        if named := dict.fromkeys(word for word in _PERIOD_IN_PROSE.findall(text) if word.casefold() not in code):
            periods = first_few(named, _MOST_NAMED)
            yield f"{opening} {periods}, but no query does, so the new figures may be for another period."
            return


def outdated_values(
    calls: Sequence[ToolCall], asked: str, earlier: Sequence[tuple[ToolCall, ToolCall]]
) -> Iterator[str]:
    """A doubt if an agent took a figure from an earlier result that has lost it, or a name that has lost its rank.

    `asked` is the question, whose own words are meant to stay. `earlier` has each call as it was and as it is.
    """
    found = set()
    for old, new in earlier:
        codes = [code_of(call) for call in calls if code_of(call) != code_of(old)]
        if not codes or old.attachment(QueryRows) is None:
            continue
        before, after = result_of(old), result_of(new)
        figures = figures_typed_in(before, *codes) - figures_typed_in(before, code_of(old))
        found |= figures - figures_typed_in(after, *codes)
        columns = label_columns(before) or range(len(before.columns))
        for name in {cell for row in before.rows for column in columns if (cell := row[column])}:
            is_taken = is_typed_in(name, *codes) and not is_typed_in(name, code_of(old))
            if is_taken and _ranks(before, name) != _ranks(after, name):
                found.add(name)
    words = asked.casefold().replace(",", "")
    if taken := sorted(value for value in found if value.casefold().replace(",", "") not in words):
        yield (
            f"A query names {first_few(taken, _MOST_NAMED)}, taken from an earlier result that has since changed. "
            "Ask this question again."
        )


def unnamed_categories(old: RunLog, tables: Mapping[str, Table]) -> list[str]:
    """A doubt for each column whose values the queries spelt out one by one, and that has a new one."""
    doubts, codes = [], codes_of(old)
    for name, outline in outlines_of(old).items():
        for column in outline.spelt_out if name in tables else ():
            values = categories_of(tables[name]).get(column, ())
            if new := [value for value in values if not is_typed_in(value, *codes)]:
                doubts.append(
                    f"The queries name each {column} of the old data, and not the new {first_few(new, _MOST_NAMED)}. "
                    "Ask this question again."
                )
    return doubts


def _periods_in(call: ToolCall) -> Iterator[str]:
    code = code_of(call)
    for text in (_SQL_TEXT if call.attachment(QueryRows) else _PYTHON_TEXT).findall(code):
        if _is_dated(text):
            yield text
    for found in _NUMBERED_PERIOD.finditer(code):
        yield f"{found['unit'].lower()} {found['values']}" if found["unit"] else found["year"] or found["spelt"]


def _without_table_names(call: ToolCall) -> str:
    code = code_of(call)
    for name in rows.reads if (rows := call.attachment(QueryRows)) else ():
        code = code.replace(name, "")
    return code


def _is_dated(text: str) -> bool:
    return bool(_DATE.match(text) or (is_a_period(text) and re.search(r"[A-Za-z]", text)))


def _shows_periods(call: ToolCall) -> bool:
    if call.attachment(QueryRows) is None:
        return False
    result = result_of(call)
    labels = [column for column in range(len(result.columns)) if not result.holds_amounts(column)]
    cells = (row[column] or "" for row in result.rows for column in labels)
    return any(map(_COLUMN_OF_PERIODS.fullmatch, result.columns)) or any(map(_is_dated, cells))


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
