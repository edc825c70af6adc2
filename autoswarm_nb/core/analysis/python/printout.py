"""The numbers in what code printed."""

from __future__ import annotations

import re
from collections.abc import Collection

NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?")
LEVEL = 0.05
"""The level of significance, where nobody names another."""

_P_VALUE = re.compile(r"(?:(?<![a-z])p[-_ ]?val(?:ue)?|\bp)['\"]? *[=:] *(\d+(?:\.\d+)?(?:e-?\d+)?)", re.IGNORECASE)
_WHEN_FITTED = re.compile(r"^(?:Date: +\w{3}, \d\d \w{3} \d{4}|Time: +\d\d:\d\d:\d\d)", re.MULTILINE)
_NOT_A_NUMBER = re.compile(r"(?:(?<!na_value)[=:(] *|^)nan\b", re.MULTILINE)


def without_numbers(printed: str, numbers: Collection[float]) -> str:
    """The output with a blank for each of these numbers, and for the date and time that head a model's summary."""
    undated = _WHEN_FITTED.sub("_", printed)
    return NUMBER.sub(lambda found: "_" if float(found[0].replace(",", "")) in numbers else found[0], undated)


def figures_in(printed: str) -> list[str]:
    """Each number as it is written, without its sign and its commas."""
    return [number.replace(",", "") for number in NUMBER.findall(printed)]


def p_values(printed: str) -> list[float]:
    """Those that are labelled as such, as in SciPy's results. The columns of a table are not read."""
    return [value for value in map(float, _P_VALUE.findall(printed)) if value <= 1]


def has_a_nan(printed: str) -> bool:
    """Whether a result is not a number. A gap in a table, which pandas spells NaN, is none."""
    return _NOT_A_NUMBER.search(printed) is not None
