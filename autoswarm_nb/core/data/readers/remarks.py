"""The rows at the end of a table that are no data. A row that might be data is kept."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from ...base.figures import first_few
from .cells import JOINT, Row, filled, is_label, is_value

_LAST_ROWS = 60
_REMARK = re.compile(
    r"(?i)(sources?|notes?|quelle|stand|hinweis) ?:|(generated|exported|printed|confidential)\b|[*©†]|# |```"
)
_NUMBERED = re.compile(r"\(\w\) \S+ |\d\d?[.)]? ?[A-Z][a-z]+ \S+ \S+ ")


def is_remark(cell: str) -> bool:
    return _REMARK.match(cell.strip()) is not None


def quoted(rows: Iterable[Sequence[str]]) -> str:
    """The first rows, as a note names them."""
    texts = (" | ".join(" ".join(row[index].split()) for index in filled(row)) for row in rows)
    return first_few((repr(text if len(text) <= 60 else f"{text[:59]}…") for text in texts), 3, ", ")


def last_rows(columns: Iterable[str], length: int) -> list[Row]:
    count = min(length, _LAST_ROWS)
    return [list(row) for row in zip(*(column.rsplit(JOINT, count)[-count:] for column in columns), strict=True)]


def footnotes(rows: Sequence[Row], apart: Collection[int]) -> list[Row]:
    """Those of a table's last rows that are notes. `apart` has the positions among them that follow a blank row."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return []
    bare = len(list(takewhile(_is_only_words, reversed(rows[1:]))))
    data = rows[: len(rows) - bare]
    first, *others = (list(filter(None, column)) for column in zip(*data, strict=True))
    valued = [column for column in others if sum(map(is_value, column)) > sum(map(is_label, column))]
    is_under_values = bool(first) and all(map(is_value, first))
    for start in range(len(data), len(rows)):
        opening, is_apart = rows[start][0], start in apart
        is_marked = is_remark(opening) or _NUMBERED.match(opening) is not None
        are_all_remarks = all(is_remark(row[0]) for row in rows[start:])
        never_blank = start > 1 and any(len(column) == start for column in valued)
        if (
            (is_under_values and is_label(opening) and (len(first) > 2 or is_apart or are_all_remarks))
            or (is_marked and len(valued) > (1 if is_apart else 2))
            or (are_all_remarks and (is_apart or never_blank))
        ):
            return list(rows[start:])
    return []


def summaries(rows: Sequence[Row], apart: Collection[int]) -> list[Row]:
    """Last rows that stand apart with a label such as "Year to date", where the rows above have a date or a number."""
    last = list(takewhile(lambda row: is_label(row[0]) or len(filled(row)) == 1, reversed(rows)))[::-1]
    start = len(rows) - len(last)
    above = [row[0] for row in rows[:start] if row[0]]
    is_apart = start in apart or (bool(last) and not last[0][0])
    return [row for row in last if row[0]] if is_apart and above and all(map(is_value, above)) else []


def _is_only_words(row: Row) -> bool:
    """A text in the first cell, or in the second after a mark such as *."""
    written = filled(row)
    has_a_mark = not any(map(str.isalnum, row[0])) and is_label(row[1]) and len(row) > 2
    return written == [0] or (written[-1:] == [1] and has_a_mark)
