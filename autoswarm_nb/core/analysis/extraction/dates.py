"""The dates and times of a text, however they are spelt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, time
from functools import lru_cache

from ...base.calendar import MONTHS
from ...data.words import folded

_MONTHS_BY_LANGUAGE = (
    " ".join(MONTHS),
    "januar/janner februar marz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada grudnia",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"
_YEAR = r"(?P<year>\d{4}|(?<=[-/'’])\d\d|\d\d(?=[ ]*(?:[|,;\n]|$)))(?![.,:]?\d)"
_NAMED = (
    re.compile(
        rf"(?<![\d.,]){_DAY}(?:\s+day)?(?:\s+(?:of|de)\b)?[-/\s]*{_MONTH}(?:(?:\s+de)?[-/,'’\s]*{_YEAR})?", re.I
    ),
    re.compile(rf"\b{_MONTH}\s+{_DAY}(?![.,:]\d\d?\b|\d)(?:(?: ?,)?\s*(?P<year>\d{{4}})(?![.,]?\d))?", re.I),
)
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s?[-/.年년]\s?(\d\d?)\s?[-/.月월]\s?(\d\d?)(?!\d)[日일]?")
_YEAR_LAST = re.compile(r"(?<![\d.,/-])(\d\d?)(?P<joint>[-/]|\. ?)(\d\d?)(?P=joint)(\d{4}|\d\d)(?![.,]?\d)")
_ANY_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CLOCK = re.compile(r"(?<![\d:.,])(\d\d?)(?:[:h](\d\d)(?::(\d\d))?|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b)?(?!\d)", re.I)
_EUROPEAN_MONEY = re.compile(r"[£€]|\b(?:GBP|EUR|CHF)\b")


def dates_in(text: str) -> Iterator[tuple[range, date]]:
    """Where each date stands, with each day that it may be. One without a year takes any year of the text."""
    for found in _YEAR_FIRST.finditer(text):
        yield from _valid(found, [int(found[1])], int(found[2]), int(found[3]))
    years = set(map(int, _ANY_YEAR.findall(text)))
    named = [found for pattern in _NAMED for found in pattern.finditer(text) if _month(found["month"])]
    with_a_year = {found.start("month") for found in named if found["year"]}
    for found in named:
        if found["year"] or found.start("month") not in with_a_year:
            own = _years(found["year"]) if found["year"] else years
            yield from _valid(found, own, _month(found["month"]), int(found["day"]))
    in_digits = list(_YEAR_LAST.finditer(text))
    day_first, month_first = _orders(in_digits, text)
    for found in in_digits:
        first, second, own = int(found[1]), int(found[3]), _years(found[4])
        if day_first or first > 12 or "." in found["joint"]:
            yield from _valid(found, own, second, first)
        if (month_first and "." not in found["joint"]) or second > 12:
            yield from _valid(found, own, first, second)


def times_in(text: str) -> Iterator[tuple[range, time]]:
    for found in _CLOCK.finditer(text):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        if found[4]:
            hour = hour % 12 + (12 if found[4].lower() == "p" else 0)
        if hour < 24 and minute < 60 and second < 60:
            yield range(*found.span()), time(hour, minute, second)


def _orders(in_digits: list[re.Match[str]], text: str) -> tuple[bool, bool]:
    """Whether 03/04/2024 may have its day first, and whether its month. The text's other dates tell, or its money."""
    day_first = any(12 < int(found[1]) <= 31 and int(found[3]) <= 12 for found in in_digits)
    month_first = any(12 < int(found[3]) <= 31 and int(found[1]) <= 12 for found in in_digits)
    if day_first or month_first:
        return day_first, month_first
    return True, "$" in text or "USD" in text or not _EUROPEAN_MONEY.search(text)


def _years(digits: str) -> list[int]:
    return [int(digits)] if len(digits) == 4 else [2000 + int(digits), 1900 + int(digits)]


def _valid(found: re.Match[str], years: Iterable[int], month: int, day: int) -> Iterator[tuple[range, date]]:
    for year in years:
        with suppress(ValueError):
            yield range(*found.span()), date(year, month, day)


@lru_cache(maxsize=4_096)
def _month(word: str) -> int:
    """The number of the month that this is the name or the abbreviation of, or 0."""
    word = folded(word)
    for language in _MONTHS_BY_LANGUAGE:
        for number, names in enumerate(language.split(), 1):
            if any(name == word or (len(word) <= 4 and name.startswith(word)) for name in names.split("/")):
                return number
    return 0
