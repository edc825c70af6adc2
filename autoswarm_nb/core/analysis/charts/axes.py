"""The axes of a Vega-Lite chart, with ticks that suit the data and the width."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ...base.calendar import MONTHS
from ..excerpt import cut

Spec = dict[str, Any]

CHARACTER_PIXELS = 7
_ISO_MONTH = re.compile(r"(\d{4})-(0[1-9]|1[0-2])")
_ROUND_STRIDES = (1, 2, 3, 4, 6, 12)


def label(text: object, longest: int = 200) -> str:
    """The text cut to length, with spaces for control characters, which XML cannot hold."""
    return cut("".join(character if character.isprintable() else " " for character in str(text)), longest)


def category_labels(values: Sequence[object]) -> list[str]:
    """Each value's label. A run of months such as 2025-01 is named, as Jan 2025."""
    months = [found for value in values if (found := _ISO_MONTH.fullmatch(str(value)))]
    if len(months) < len(values) or len({month[2] for month in months}) == len({month[1] for month in months}):
        return list(map(label, values))  # 2010-11 and 2011-12 are financial years
    return [f"{MONTHS[int(month[2]) - 1][:3].title()} {month[1]}" for month in months]


def category_axis(field: str, title: str) -> Spec:
    axis = {"labelAngle": 0, "labelOverlap": "parity", "labelSeparation": 8, "ticks": False, "labelPadding": 6}
    return {"field": field, "type": "ordinal", "title": label(title), "sort": None, "axis": axis}


def number_axis(field: str, title: str, values: Sequence[Any], ticks: int) -> Spec:
    axis: Spec = {"tickCount": ticks, "domain": False, "ticks": False, "labelPadding": 6, "labelSeparation": 8}
    if all(float(value).is_integer() for value in values):
        axis["tickMinStep"] = 1
        if field == "x" and all(1900 <= value <= 2100 for value in values):
            axis["format"] = "d"  # years take no comma
    return {"field": field, "type": "quantitative", "title": label(title), "axis": axis}


def time_axis(title: str, values: Sequence[Any], width: int) -> Spec:
    """An axis whose ticks are times in the data, named by its own step: years, quarters, months or days."""
    times = sorted({datetime.fromisoformat(value) for value in values})
    spelling, characters = _time_format(times)
    room = max(width // (CHARACTER_PIXELS * characters + 12), 2)
    least = math.ceil(len(times) / room)
    stride = next((stride for stride in _ROUND_STRIDES if stride >= least), 12 * math.ceil(least / 12))
    ticks = [in_utc(time.isoformat()) for time in times[::stride]]
    axis = {"grid": False, "values": ticks, "format": spelling, "labelSeparation": 8, "labelFlush": False}
    return {"field": "x", "type": "temporal", "title": label(title), "scale": {"type": "utc"}, "axis": axis}


def in_utc(time: object) -> str:
    """The time marked as UTC, so that it reads the same wherever the chart is drawn."""
    return f"{time}Z" if "T" in str(time) else str(time)


def _time_format(times: Sequence[datetime]) -> tuple[str, int]:
    """The format of a tick, and about how many characters it takes."""
    if any(time.second or time.microsecond for time in times) and (times[-1] - times[0]).total_seconds() < 3_600:
        return "%H:%M:%S", 8
    if any(time.hour or time.minute for time in times) and (times[-1] - times[0]).days < 14:
        return "%-d %b %H:%M", 12
    if any(time.day != 1 for time in times):
        return "%-d %b %Y", 11
    months = {time.month for time in times}
    if months == {1}:
        return "%Y", 4
    return ("Q%q %Y", 7) if months <= {1, 4, 7, 10} and len(times) > 2 else ("%b %Y", 8)
