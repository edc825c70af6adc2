"""What a cell looks like, and a column as one string.

A column is its cells joined by NUL, which is far smaller than a list and can be searched in one pass.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

JOINT = "\0"
Row = list[str]
Merged = Sequence[tuple[tuple[int, int], tuple[int, int]]]
"""The row and column of the first and the last cell of each merged range."""

GAPS = frozenset(
    {"", "-", "–", "—", "--", ".", "?", "na", "n/a", "n.a.", "k.a.", "nan", "nat", "null", "none", "\\n", "<na>"}
    | {"..", "...", "…", ":", *("*" * count for count in range(1, 7))}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!", "#bezug!"}
)
"""Among numbers or dates, these mean that there is no value. Among text they are text."""

CURRENCY = r"[$€£¥₹]|\b(?:EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|CZK|zł|Kč)\b|\bkr\b\.?"
_VALUE = re.compile(
    rf"[-+−(]?(?:{CURRENCY})? *[-(]?[.,]?\d[\d.,\uff0e\uff0c'’:/\s+-]*"
    rf"([eE][-+]?\d+|T[\d:.+-]+Z?|[AP]M|%|{CURRENCY})?\)?"
    rf"|(?:{CURRENCY}) *-|- *(?:{CURRENCY})"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4}|-?(inf|Infinity)"
)
_YEAR = re.compile(r"(19|20)\d\d")
_FILLED = re.compile(r"[^\0]+")


@lru_cache(4_096)
def is_value(cell: str) -> bool:
    """Whether the cell is a number, date or time, in any spelling."""
    return len(cell) < 60 and _VALUE.fullmatch(cell.strip()) is not None


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(cell.strip()) is not None


def is_amount(cell: str) -> bool:
    """Whether it is a value that could not be a column's name, as a year could."""
    return is_value(cell) and not is_year(cell)


def has_a_number(cell: str) -> bool:
    """Whether it is a value, perhaps with a unit or a remark, as in 12 kg or 63 (18%)."""
    words = cell.split()
    return is_value(cell) or (0 < len(words) < 4 and is_value(words[0].partition("(")[0].rstrip("*")))


def is_number(cell: str) -> bool:
    """Whether it is a value other than a date, a time or a code."""
    return is_value(cell) and re.search(r"\d[-/:]\d|^0\d|\d\d [A-Z][a-z]|\.\d+\.", cell) is None


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in GAPS


def is_label(cell: str) -> bool:
    return not is_gap(cell) and not is_value(cell)


def filled(row: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell and not cell.isspace()]


def tidy(cell: str) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", cell.strip())


def present(column: str) -> Iterator[str]:
    """The cells that are not gaps, found only as they are asked for."""
    return (found[0].strip() for found in _FILLED.finditer(column) if not is_gap(found[0]))


def without_gaps(column: str) -> str:
    """The column with each cell trimmed, and each gap empty."""
    cells = map(str.strip, column.split(JOINT))
    return JOINT.join(["" if cell.lower() in GAPS else cell for cell in cells])


_DIGITS_AS_NINES = bytes.maketrans(b"012345678", b"999999999")


def shapes(column: str) -> set[str]:
    """The ways in which a column's cells are spelt, with 9 for any digit. A million cells have a handful."""
    return {shape.decode() for shape in set(column.encode().translate(_DIGITS_AS_NINES).split(b"\0")) if shape}
