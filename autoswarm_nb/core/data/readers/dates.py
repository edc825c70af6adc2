"""A column of dates or times, however they are spelt. A time stays on the clock on which it was written."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import time
from itertools import pairwise
from typing import Any

import pandas as pd

from .cells import JOINT, shapes

_CLOCK = r"99?:99(?::99(?:\.9+)?)?"
_ISO = re.compile(rf"9999-99-99(?:[T ]{_CLOCK}(?P<zone>Z| UTC| ?[-+]99(?::?99)?)?)?")
_SPELT = re.compile(
    r"(?P<date>9999(?P<y>[-/.])99?(?P=y)99?|99?(?P<d>[-/.])99?(?P=d)(?:99)?99"
    r"|99?(?P<n>[ -])[A-Za-z]{3,9}(?P=n)(?:99)?99|[A-Za-z]{3,9} 99?, 9999)"
    rf"(?:(?P<before>,? )(?P<clock>{_CLOCK})(?P<half> [AP]M)?)?"
)
_OFFSET = re.compile(r"(:\d\d(?:\.\d+)?)(Z| ?[-+]\d\d(?::?\d\d)?)(?![^\0])")
_PAST_YEAR, _LAST_YEAR = 2020, 2068  # the last that pandas puts in this century
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"


@dataclass(frozen=True)
class Dates:
    by_order: dict[str, Any]
    """The values, under each order of day and month that suits every cell. The order is "" where it is evident."""
    kind: str = ""
    """The SQL type, if pandas has none for it."""
    had_offsets: bool = False
    in_utc: Any = None
    """The same moments, for a column whose offsets differ."""
    has_short_years: bool = False


def dates(column: str) -> Dates | None:
    """The column as dates or times, if it is that. `column` is without gaps."""
    found = shapes(column)
    with suppress(ValueError):
        if all(iso := list(map(_ISO.fullmatch, found))):
            return _iso(column, found, any(match and match["zone"] not in (None, " UTC") for match in iso))
        if all(re.fullmatch(_CLOCK, shape) for shape in found):
            return Dates({"": _times(column)})
        if all(spelt := list(map(_SPELT.fullmatch, found))):
            return _spelt(column, [match for match in spelt if match])
    return None


def _iso(column: str, found: set[str], has_zones: bool) -> Dates:
    column = column.replace(" UTC", "")
    if not has_zones:
        return Dates({"": _parsed(column, "ISO8601")}, "DATE" if found == {"9999-99-99"} else "")
    offsets = {offset.strip() for _, offset in _OFFSET.findall(column)}
    if not any(offset.strip("Z+-0:") for offset in offsets):
        return Dates({"": _parsed(column, "ISO8601", utc=True)})
    in_utc = _parsed(column, "ISO8601", utc=True).tz_localize(None) if len(offsets) > 1 else None
    return Dates({"": _parsed(_OFFSET.sub(r"\1", column), "ISO8601")}, had_offsets=True, in_utc=in_utc)


def _times(column: str) -> Any:
    cells = column.split(JOINT)
    known = {cell: time.fromisoformat(f"0{cell}" if cell[1] == ":" else cell) for cell in set(cells) if cell}
    return pd.array(list(map(known.get, cells)), dtype=object)


def _spelt(column: str, matches: list[re.Match[str]]) -> Dates | None:
    each = [_formats(match) for match in sorted(matches, key=lambda match: match[0])]
    by_order: dict[str, Any] = {}
    for order in set(each[0]).intersection(*each):
        values = None
        for spelling in dict.fromkeys(formats[order] for formats in each):
            more = pd.Series(_parsed(column, spelling, errors="coerce"))
            values = more if values is None else values.fillna(more)
        if values is not None and values.isna().sum() == column.split(JOINT).count(""):
            by_order[order] = values.array
    if len(by_order) > 1 and len({values.asi8.tobytes() for values in by_order.values()}) == 1:
        by_order = {"": by_order.popitem()[1]}
    kind = "" if any(match["clock"] for match in matches) else "DATE"
    has_short_years = not any("9999" in match["date"] for match in matches)
    return Dates(by_order, kind, has_short_years=has_short_years) if by_order else None


def in_likeliest_century(values: Any) -> Any:
    """Dates whose years had two digits. From 20 to 68 may be past or to come, so they part at their widest gap."""
    moments = pd.Series(values)
    years = sorted({_PAST_YEAR, _LAST_YEAR + 1, *moments.dt.year[moments.dt.year.between(_PAST_YEAR, _LAST_YEAR)]})
    _, cut = max(pairwise(years), key=lambda pair: pair[1] - pair[0])
    return moments.mask(moments.dt.year >= cut, moments - pd.DateOffset(years=100)).array


def _formats(match: re.Match[str]) -> dict[str, str]:
    date, clock = match["date"], ""
    if match["clock"]:
        seconds = ":%S.%f" if "." in match["clock"] else ":%S" if match["clock"].count(":") == 2 else ""
        clock = match["before"] + (f"%I:%M{seconds} %p" if match["half"] else f"%H:%M{seconds}")
    year = "%Y" if "9999" in date else "%y"
    month = "%B" if re.search("[A-Za-z]{4}", date) else "%b"
    joint = match["y"] or match["d"] or match["n"]
    if not match["d"]:
        parts = ["%Y", "%m", "%d"] if match["y"] else ["%d", month, year]
        return {"": (joint.join(parts) if joint else f"{month} %d, %Y") + clock}
    orders = {DAY_FIRST: ["%d", "%m", year], MONTH_FIRST: ["%m", "%d", year]}
    if joint == ".":  # nobody puts the month first with points, and 1.2.10 is a version
        orders = {DAY_FIRST: orders[DAY_FIRST]} if year == "%Y" or date == "99.99.99" else {}
    elif date == "99-99-99":
        orders[YEAR_FIRST] = ["%y", "%m", "%d"]
    return {order: joint.join(parts) + clock for order, parts in orders.items()}


def _parsed(column: str, spelling: str, **options: Any) -> Any:
    codes, distinct = pd.factorize(pd.Series(column.split(JOINT), dtype=object))
    return pd.to_datetime(distinct, format=spelling, **options).as_unit("us").array.take(codes)
