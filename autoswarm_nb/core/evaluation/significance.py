"""The two formulas behind a comparison."""

from __future__ import annotations

import math
from collections.abc import Iterable

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations


def wilson_interval(correct: int, rows: int) -> tuple[float, float]:
    centre = correct + _Z**2 / 2
    reach = _Z * math.sqrt(correct * (rows - correct) / rows + _Z**2 / 4)
    low, high = (centre - reach) / (rows + _Z**2), (centre + reach) / (rows + _Z**2)
    return low if correct else 0.0, high if correct < rows else 1.0


def mcnemar_p(first: Iterable[bool], second: Iterable[bool]) -> float:
    """Exact and two-sided: were the two equally good, each row that only one got right would be a coin toss."""
    tosses = [a for a, b in zip(first, second, strict=True) if a != b]
    count, wins = len(tosses), sum(tosses)
    tail, ways = 0, 1
    for heads in range(min(wins, count - wins) + 1):
        tail += ways
        ways = ways * (count - heads) // (heads + 1)
    return min(1.0, 2 * tail / (1 << count))
