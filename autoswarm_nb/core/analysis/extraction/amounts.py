"""The numbers of a text with their exact values, read with the decimal mark that the text itself uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

_GAPS = " \u00a0\u202f\u2009"
_SCALES = {
    **dict.fromkeys(("k", "thousand", "tsd"), 10**3),
    **dict.fromkeys(("m", "mn", "mio", "million", "millions", "millionen", "millones"), 10**6),
    **dict.fromkeys(("bn", "mrd", "billion", "milliarden", "milliards"), 10**9),
    "lakh": 10**5,
    "crore": 10**7,
    "万": 10**4,
    "만": 10**4,
    "亿": 10**8,
    "億": 10**8,
    "억": 10**8,
}
_DIGITS = re.compile(r"\d{1,30}(?:[.,'’]\d{1,30}){0,9}|(?<![\w.)])\.\d{1,30}")
_IN_GROUPS = re.compile(rf"(?<![\d.,])(?=(\d{{1,3}}(?:[{_GAPS}]\d{{3}}){{1,8}}(?:[.,]\d{{1,30}})?)(?!\d))")
_UNIT = re.compile(
    rf"[{_GAPS}]?(?:(?P<percent>%|per ?cent|prozent)|(?P<scale>{'|'.join(_SCALES)})(?![a-z]))", re.IGNORECASE
)
_BY_MARK = {
    ".": re.compile(rf"(?:[1-9]\d{{0,2}}(?:,\d\d)*(?:[,'’{_GAPS}]\d{{3}})+|\d*)(?:\.\d+)?"),
    ",": re.compile(rf"(?:[1-9]\d{{0,2}}(?:[.'’{_GAPS}]\d{{3}})+|\d+)(?:,\d+)?"),
}
_CENTS = re.compile(r"\d([.,])\d\d(?![.,]?\d)")


def decimal_mark(text: str) -> str:
    """The mark that most of the text's cents follow, or "" if it does not tell."""
    marks = _CENTS.findall(text)
    points, commas = marks.count("."), marks.count(",")
    return "" if points == commas else "." if points > commas else ","


def amounts_in(text: str, mark: str) -> Iterator[tuple[range, Decimal]]:
    """Where each number stands, with each value that it may have. Signs are left out."""
    runs = [range(*found.span()) for found in _DIGITS.finditer(text)]
    grouped = [range(*found.span(1)) for found in _IN_GROUPS.finditer(text)]
    for span in [*grouped, *runs]:
        digits = text[span.start : span.stop]
        if not (values := _values(digits, mark)):
            yield from _in_a_list(digits, span.start)
        elif not _is_a_fragment(text, span):
            yield from _with_its_unit(text, span, values)


def _values(digits: str, mark: str) -> list[Decimal]:
    readings = {
        one: Decimal(re.sub(rf"[^\d{one}]", "", digits).replace(",", "."))
        for one, pattern in _BY_MARK.items()
        if pattern.fullmatch(digits)
    }
    if len(readings) == 2 and (mark or "," in digits):  # where nothing tells, 1,500 is 1500 and 1.500 may be either
        return [readings[mark or "."]]
    return list(dict.fromkeys(readings.values()))


def _in_a_list(digits: str, start: int) -> Iterator[tuple[range, Decimal]]:
    """The numbers of a line of CSV, such as 3,12.50,37.50."""
    for found in re.finditer(r"(?<![^,])\d+(?:\.\d+)?(?![^,])", digits):
        yield range(start + found.start(), start + found.end()), Decimal(found[0])


def _is_a_fragment(text: str, span: range) -> bool:
    """Whether it is one group of 1 234,50. A plain space may also part two numbers, so then both readings hold."""
    before, after = text[max(span.start - 2, 0) : span.start], text[span.stop : span.stop + 4]
    is_a_later_group = re.fullmatch(rf"\d[{_GAPS[1:]}]", before) and re.match(
        r"\d{3}(?!\d)", text[span.start : span.stop]
    )
    return bool(is_a_later_group or re.fullmatch(rf"[{_GAPS[1:]}]\d{{3}}", after))


def _with_its_unit(text: str, span: range, values: list[Decimal]) -> Iterator[tuple[range, Decimal]]:
    unit = _UNIT.match(text, span.stop)
    scale = unit["scale"].casefold() if unit and unit["scale"] else ""
    for value in values:
        yield span, value  # for a field such as `revenue_in_millions` too
        if unit:
            yield range(span.start, unit.end()), value * _SCALES[scale] if scale else value / 100
