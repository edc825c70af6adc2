"""Labels that name a time, such as "Jan 2025" or "Q3", and their order."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...base.calendar import MONTHS, WEEKDAYS

_MONTHS = {spelling: place for place, name in enumerate(MONTHS, 1) for spelling in (name, name[:3])} | {"sept": 9}
_WEEKDAYS = {spelling: place for place, name in enumerate(WEEKDAYS) for spelling in (name, name[:3])}
_PART = r"(?:(?P<month>[a-z]{3,9})\.?|(?:[qwh]|week |quarter )(?P<number>\d\d?))"
_FORMS = [
    re.compile(form)
    for form in (
        r"(?:fy ?)?(?P<year>\d{4})(?:[-/ ]?[qwh]?(?P<number>\d\d?))?(?:[-/ ]?(?P<day>\d\d?))?",
        rf"(?:fy ?)?(?P<year>\d{{4}}|(?<=fy)\d\d)[-/ ]*{_PART}",
        rf"{_PART}(?:[-/ ,']+(?:fy ?)?(?P<year>\d{{4}}|\d\d))?",
        r"(?P<number>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9}) (?P<day>\d\d?), (?P<year>\d{4})",
    )
]


def place_in_time(label: str) -> tuple[int, ...] | None:
    """What to sort a label by, or None if it names no time."""
    text = label.strip().lower()
    if text in _WEEKDAYS:
        return (_WEEKDAYS[text],)
    for form in _FORMS:
        parts = found.groupdict() if (found := form.fullmatch(text)) else {}
        if parts and (not parts.get("month") or parts["month"] in _MONTHS):
            within = _MONTHS[parts["month"]] if parts.get("month") else int(parts.get("number") or 0)
            return int(parts["year"] or 0), within, int(parts.get("day") or 0)
    return None


def without_periods(words: str) -> str:
    """A name in words, less those that date it: "orders" for "orders april 2025"."""
    return " ".join(word for word in words.split() if not word.isdecimal() and not is_a_period(word))


def is_a_period(label: str) -> bool:
    """Whether it names a stretch of the calendar. A weekday does not, since it comes round."""
    return len(place_in_time(label) or ()) > 1


def in_calendar_order(labels: Iterable[str]) -> list[str] | None:
    """The distinct labels from earliest to latest, or None unless all of them name a time."""
    places = {label: place_in_time(label) for label in labels}
    return sorted(places, key=lambda label: places[label] or ()) if all(places.values()) else None
