"""An interval for a share of a table, from a random sample of each of its groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..base.wilson import wilson_interval


@dataclass(frozen=True, slots=True)
class Group:
    """Rows that the model treated alike, such as all those to which it gave one label."""

    rows: int
    drawn: int
    """How many of them were drawn at random."""
    found: int
    """How many of the drawn rows have the label."""
    skipped: int
    """How many of the drawn rows got no answer from the person, and so may have the label or not."""
    presumed: float
    """The share to presume if no row of the group was checked."""

    @property
    def share(self) -> float:
        checked = self.drawn - self.skipped
        return self.found / checked if checked else self.presumed

    @property
    def bounds(self) -> tuple[float, float]:
        if not self.drawn:
            return 0.0, 1.0
        low, _ = wilson_interval(self.found, self.drawn, self.rows)
        _, high = wilson_interval(self.found + self.skipped, self.drawn, self.rows)
        return low, high


def count_in(groups: Sequence[Group]) -> tuple[float, float, float]:
    """How many rows have the label, with the low and high ends.

    The groups' margins add as independent errors do, each side by itself. A plain standard error would be zero
    whenever the sample shows no mistake, which is the usual case for a rare label.
    """
    count = math.fsum(group.rows * group.share for group in groups)
    below = math.hypot(*(group.rows * (group.share - group.bounds[0]) for group in groups))
    above = math.hypot(*(group.rows * (group.bounds[1] - group.share) for group in groups))
    return count, count - below, count + above
