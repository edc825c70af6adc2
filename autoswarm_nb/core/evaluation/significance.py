"""The formulas behind a verdict."""

import math
from collections.abc import Iterable, Sequence

from ..base.wilson import Z


def mcnemar_p(first: Iterable[bool], second: Iterable[bool]) -> float:
    """McNemar's exact two-sided p: were the two equally good, each row that only one got right is a coin toss."""
    tosses = [a for a, b in zip(first, second, strict=True) if a != b]
    count, wins = len(tosses), sum(tosses)
    tail, ways = 0, 1
    for heads in range(min(wins, count - wins) + 1):
        tail += ways
        ways = ways * (count - heads) // (heads + 1)
    return min(1.0, 2 * tail / (1 << count))


def weighted_p(first: Sequence[bool], second: Sequence[bool], weights: Sequence[float]) -> float:
    """The same for rows of unequal worth, by the normal approximation."""
    gains = [weight * (a - b) for a, b, weight in zip(first, second, weights, strict=True)]
    spread = math.hypot(*gains)
    return math.erfc(abs(math.fsum(gains)) / spread / math.sqrt(2)) if spread else 1.0


def largest_hidden_gap(first: Sequence[bool], second: Sequence[bool]) -> float:
    """The far end of the 95% interval for the difference of two accuracies on the same rows (Agresti and Min, 2005)."""
    rows = len(first) + 2
    wins = sum(a and not b for a, b in zip(first, second, strict=True)) + 0.5
    losses = sum(b and not a for a, b in zip(first, second, strict=True)) + 0.5
    return min((abs(wins - losses) + Z * math.sqrt(wins + losses - (wins - losses) ** 2 / rows)) / rows, 1.0)


def rows_for_margin(accuracy: float, margin: float) -> int:
    """How many rows give an interval of that reach. Few rows can flatter, so an accuracy counts as 85% at most."""
    share = min(max(accuracy, 0.15), 0.85)
    return math.ceil(Z**2 * share * (1 - share) / margin**2)
