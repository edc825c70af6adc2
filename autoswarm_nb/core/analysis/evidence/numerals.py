"""The numbers that a text states, each with the values that it could be a fair way of writing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...base.calendar import MONTHS

Span = tuple[float, float]

YEARS = range(1700, 2100)

_SCALES = {
    **dict.fromkeys(("k", "thousand", "tsd"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million", "millions", "millionen", "millones"), 1e6),
    **dict.fromkeys(("b", "bn", "mrd", "billion", "billions", "milliarden", "milliards"), 1e9),
    **dict.fromkeys(("tn", "trillion"), 1e12),
    "lakh": 1e5,
    "crore": 1e7,
    "万": 1e4,
    "亿": 1e8,
    "億": 1e8,
}
_ALSO_A_UNIT = ("m", "mm", "b")
_GAP = "[ \u00a0\u202f\u2009]"
_GROUPERS = "'’ \u00a0\u202f\u2009"
_POWER = r"(?:[-−]\d{1,3}|\+?\d{1,2})(?!\d)"
_RAISED = "(?:⁻[⁰¹²³⁴-⁹]{1,3}|[⁰¹²³⁴-⁹]{1,2})"
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^(){}")
_NUMERAL = re.compile(
    rf"""(?=[\d$€£¥₹.+\-−UEGC])
    (?:(?<![\w%)\]*])[-+−])?
    (?:(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CHF)){_GAP}?[-−]?|(?<![A-Za-z_\d])(?<!\d\.)(?:(?<![A-Za-z]{{2}}-)|(?=\d+(?:[.,]\d|%))))
    (?P<digits>\d{{1,3}}(?:{_GAP}\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*+|(?<![\w.)\]])\.\d+)
    (?P<exponent>[eE]{_POWER}|{_GAP}?(?:[×x]|\\times){_GAP}?10(?:\^(?:{_POWER}|\({_POWER}\)|\{{{_POWER}\}})|{_RAISED}))?
    (?i:{_GAP}?(?P<scale>[万亿億]|(?:{"|".join(_SCALES)})\b))?
    (?i:(?P<percent>{_GAP}?(?:%|(?:per ?cent|pct|percentage.points?|pp|prozent)\b)))?
    """,
    re.VERBOSE,
)
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
_RANGE = re.compile(r"[-–]| to ")
_WITH_POINT = re.compile(rf"(?:[1-9]\d{{0,2}}(?:,\d\d)*(?:[,{_GROUPERS}]\d{{3}})+|\d*)(?:\.\d+)?")
_WITH_COMMA = re.compile(rf"(?:[1-9]\d{{0,2}}(?:[.{_GROUPERS}]\d{{3}})+|\d+)(?:,\d+)?")
_SURELY_A_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,})(?![.,]?\d)|\d,\d{3}[,.]\d")
_SURELY_A_COMMA = re.compile(r"(?<![\d,])\d+,\d\d?(?![.,]?\d)|\d\.\d{3}[.,]\d")
_HEDGE = re.compile(
    r"(?:\b(?P<above>over|above|more than|at least|exceed\w*)|\b(?P<below>under|below|less than|nearly|almost)"
    r"|\b(?:about|around|roughly|approx\w*\.?|some|circa|close to|etwa|rund|environ)|[~≈])[ *]*$",
    re.IGNORECASE,
)
_MONTH = "|".join(f"{name[:3].title()}(?:{name[3:]})?" for name in MONTHS)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,]\d|%)"
DAYS = (
    rf"\b(?:{_MONTH})\.?[ ]{_DAY}(?:(?:[-–]|[ ]and[ ]){_DAY})?"
    rf"|(?<![\d.,$€£])\b(?:{_DAY}(?:,[ ]{_DAY}){{0,9}}(?:[-–]|,?[ ](?:and|or|to)[ ]))?{_DAY}\.?[ ](?:{_MONTH})\b"
)
"""A pattern for a month with one or more of its days: "March 5", "29 and 30 October"."""
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_NO_CLAIM = re.compile(
    rf"""(?i:```(?:sql|python)\b|```\s*(?:select|with)\s)(?s:.*?)(?:```|\Z)     # code, whose constants claim nothing
    |`(?i:select|with)\s[^`]*`
    |^[ ]*SELECT\s.*(?:\n[ ]*(?:FROM|WHERE|AND|GROUP|HAVING|ORDER|LIMIT)\b.*)*
    |https?://\S+|\]\([^)\n]{{0,500}}\)|&\#\w+;|(?<=[\w.)\]])[ ]?\[\^?\d\d?\]     # links and footnotes
    |^[ \t>\#*_-]{{0,20}}(?:\(?\d{{1,3}}[.)])[*_]{{0,2}}(?=[ \t]+\S)                # list markers
    |^\#{{1,6}}[ ]\d+(?:\.\d+)+(?=[ ][A-Z])|\(\d\)(?<![^:;,.][ ]...)(?=[ ]\w)
    |\b(?:Step|Option|Question|Query|Section|Figure|Part|Phase|Rank)[ ]\d\d?\b(?![.,]\d)
    |\b(?:19|20)\d\d-[01]\d(?:-[0-3]\d)?(?!\d)|\b\d\d?:\d\d(?::\d\d)?(?:\.\d+)?   # dates and times
    |(?<=\b(?:19|20)\d\d)[-–/]\d\d\b(?![.,]\d|%)|(?:(?<=[a-z ])|(?<=[QH]\d))['’]\d\d\b(?!['’])
    |\b\d\d?(?P<mark>[./])\d\d?(?P=mark)(?:\d\d){{1,2}}\b
    |{DAYS}
    |\b\d+(?:st|nd|rd|th)\b|(?:×|[ ]\*[ ]|\\times[ ])[ ]?100\b(?![.,]\d)          # ordinals, and making a percentage
    """,
    re.VERBOSE | re.MULTILINE,
)
_RANK = re.compile(r"^\|? *(?:#|Rank|No\.) *\|.*\n.*\n(?:.*\|.*\n?)+", re.MULTILINE)
_FIRST_CELL = re.compile(r"^\|? *\**(\d+)", re.MULTILINE)
_LONGEST = 40
_SLACK = 1 + 1e-14


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number as a text writes it. Signs are left out, since "fell by 12" and "-12" say the same."""

    start: int
    end: int
    values: tuple[float, ...]
    """What it stands for if nothing was rounded. 34.9% is 34.9 or 0.349."""
    spans: tuple[Span, ...]
    """For each of the values, what would be rounded to it."""
    is_bare: bool
    """Digits alone, as an id or a year is written."""
    is_percent: bool
    parts: tuple[Numeral, ...] = ()
    """The other way to read it: as several numbers, as in a line of CSV."""

    @property
    def is_year(self) -> bool:
        return self.is_bare and int(self.values[0]) in YEARS

    @property
    def has_decimals(self) -> bool:
        low, high = self.spans[0]
        return high - low < 0.5

    def fits(self, value: float) -> bool:
        return any(low <= value <= high for low, high in self.spans)


def claims_in(text: str) -> list[Numeral]:
    """The numbers that a text claims: not list markers, dates, code, or digits in a name such as Q3."""
    hidden = _NO_CLAIM.sub(lambda found: "\0" * len(found[0]), text)
    hidden = _RANK.sub(lambda table: _FIRST_CELL.sub(lambda cell: "\0" * len(cell[0]), table[0]), hidden)
    fences = [found.span() for found in _FENCE.finditer(hidden)]
    uses_comma, uses_point = bool(_SURELY_A_COMMA.search(hidden)), bool(_SURELY_A_POINT.search(hidden))
    claims: list[Numeral] = []
    for found in _NUMERAL.finditer(hidden):
        at = found.start()
        in_csv = hidden[at - 1 : at] == "," or any(start < at < end for start, end in fences)
        claims += _read(found, comma=uses_comma, point=uses_point and not uses_comma, in_csv=in_csv)
    return claims


def values_in(text: str) -> set[float]:
    """Every value that the text may be stating."""
    values: set[float] = set()
    uses_comma = bool(_SURELY_A_COMMA.search(text))
    for found in _NUMERAL.finditer(text):
        if found[0].isdecimal() or (not uses_comma and _PLAIN.fullmatch(found[0])):
            values.add(abs(float(found[0])))
            continue
        for numeral in _read(found, comma=uses_comma, point=not uses_comma, in_csv=True):
            values.update(numeral.values, *(part.values for part in numeral.parts))
    return values


def _read(found: re.Match[str], *, comma: bool, point: bool, in_csv: bool) -> Iterator[Numeral]:
    """The numerals in one match. `comma` and `point` say which decimal marks the text is known to use."""
    digits = found["digits"]
    spellings = _spellings(digits, comma=comma, point=point) if len(digits) <= _LONGEST else []
    parts: tuple[Numeral, ...] = ()
    if " " in digits or ("," in digits and (in_csv or not spellings)):
        parts = tuple(_parts(found))
    if not spellings:
        yield from parts
        return
    unit = _with_its_unit(found)
    word = (unit["scale"] or "").lower()
    scales = [_SCALES.get(word, 1) * _power_of_ten(found["exponent"] or "e0")]
    scales += [1.0] if word in _ALSO_A_UNIT else []
    scales += [1.0] if word and unit is not found else []  # or it has none: from 900 to 1.2k
    scales += [scales[0] / 100] if unit["percent"] else []
    hedge = _HEDGE.search(found.string, max(found.start() - 20, 0), found.start())
    is_bare = found[0].isdecimal() and unit is found
    values, spans = [], []
    for plain in spellings:
        value = float(plain)
        is_large = value * scales[0] >= 1000 and not (is_bare and int(value) in YEARS)
        below, above = _leeway(plain, hedge, is_large=is_large, is_scaled=bool(word))
        for scale in scales:
            values.append(float(f"{value * scale:.15g}"))
            spans.append(((value - below) * scale / _SLACK, (value + above) * scale * _SLACK))
    yield Numeral(*found.span(), tuple(values), tuple(spans), is_bare, bool(unit["percent"]), parts)


def _power_of_ten(exponent: str) -> float:
    """The value of e-5, × 10^-5 or × 10⁻⁵."""
    power = exponent[1:] if exponent[0] in "eE" else exponent.partition("10")[2]
    return float(f"1e{power.translate(_LOWERED)}")


def _with_its_unit(found: re.Match[str]) -> re.Match[str]:
    """The match that holds this number's unit. In 20–25% and $1.2 to 1.5M, that is the second number's."""
    if found["scale"] or found["percent"] or not (link := _RANGE.match(found.string, found.end())):
        return found
    other = _NUMERAL.match(found.string, link.end())
    is_year = len(found[0]) == 4 and found[0].startswith(("19", "20"))
    return other if other and (other["scale"] or other["percent"]) and not is_year else found


def _parts(found: re.Match[str]) -> Iterator[Numeral]:
    start, end = found.span("digits")
    separator = " " if " " in found["digits"] else ","
    for piece in found["digits"].split(separator):
        stop = start + len(piece)
        if part := _NUMERAL.match(found.string, start, found.end() if stop == end else stop):
            yield from _read(part, comma=False, point=True, in_csv=False)
        start = stop + 1


def _spellings(digits: str, *, comma: bool, point: bool) -> list[str]:
    """Each reading of the digits, in Python's spelling. 1,500 and 1.500 have two, unless the text settles it."""
    with_point = re.sub(r"[^\d.]", "", digits) if _WITH_POINT.fullmatch(digits) else None
    with_comma = re.sub(r"[^\d,]", "", digits).replace(",", ".") if _WITH_COMMA.fullmatch(digits) else None
    if with_point and (point or ("," in digits and not comma)):
        return [with_point]
    return list(dict.fromkeys(filter(None, (with_point, with_comma))))


def _leeway(plain: str, hedge: re.Match[str] | None, *, is_large: bool, is_scaled: bool) -> tuple[float, float]:
    """How far below and above it the true value may lie. 44,000 is rounded, 430 is not, and "about 430" is."""
    whole, _, fraction = plain.partition(".")
    fine = coarse = 0.5 * 10.0 ** -len(fraction)
    zeros = 0 if fraction else len(whole) - len(whole.rstrip("0"))
    if hedge:
        coarse = max(fine, min(0.5 * 10.0**zeros, 0.1 * float(plain))) if zeros else fine
        if hedge["above"] or hedge["below"]:
            return (fine, 2 * coarse) if hedge["above"] else (2 * coarse, fine)
    elif is_large and zeros >= (1 if is_scaled else 2):
        coarse = 0.5 * 10.0 ** min(zeros, len(whole) - 2)
    return coarse, coarse
