"""Where a number may have come from, and how easily it could have been found there by luck."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Literal

from ...tools.protocol import ToolCall
from .numerals import Numeral, values_in

Origin = ToolCall | Literal["task", "context"]
Cell = tuple[int, int]
"""A row and a column."""

LUCK = 0.02
"""The chance of a match by luck, above which a match needs more than its digits."""

_FEW_NUMBERS = 12
_PERCENT_ELSEWHERE = re.compile(r"(?<![\d ]) ?%|(?<!\d )(?:pct|percent)", re.IGNORECASE)


def chance(numeral: Numeral, values: Sequence[float]) -> float:
    """How often any number of this size and precision would match one of the sorted values."""
    expected = 0.0
    for value, (low, high) in zip(numeral.values, numeral.spans, strict=True):
        least, most = min(value / 2, low), max(value * 2, high)
        if count := bisect_right(values, most) - bisect_left(values, least):
            expected += count * (high - low) / (most - least or 1)
    return expected


class Text:
    """The numbers that a question, a document or a function's result states."""

    def __init__(self, origin: Origin, text: str) -> None:
        self.origin = origin
        self._values = sorted(values_in(text))
        self._has_bare_percentages = bool(_PERCENT_ELSEWHERE.search(text))

    def states(self, numeral: Numeral) -> bool:
        values = self._values
        near = {v for low, high in numeral.spans for v in values[bisect_left(values, low) : bisect_right(values, high)]}
        # "12%" is not the 12 of "12 months", unless a heading such as "Margin (%)" may have made it one.
        exact = numeral.values[-1:] if numeral.is_percent and not self._has_bare_percentages else numeral.values
        return bool(near) and (not near.isdisjoint(exact) or chance(numeral, values) < LUCK)


class Printout(Text):
    """What code printed. A short one is all result, so a decimal may be rounded further, as p = 0.03 is."""

    def states(self, numeral: Numeral) -> bool:
        is_short = len(self._values) <= _FEW_NUMBERS
        return (is_short and numeral.has_decimals and any(map(numeral.fits, self._values))) or super().states(numeral)
