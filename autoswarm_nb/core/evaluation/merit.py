"""What a search maximises: accuracy or, where the classes are unequal, the mean of that and of the classes' recalls."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from .evaluate import Contender
from .significance import mcnemar_p, weighted_p


class Merit:
    def __init__(self, classes: Mapping[int, str] | None = None, searched: Sequence[int] = ()) -> None:
        """`classes` gives each row's class if they are unequal. The rows `searched` show how common each is."""
        self._classes = classes or {}
        self._sizes = Counter(self._classes[position] for position in searched) if classes else Counter()

    @property
    def counts_recall(self) -> bool:
        return bool(self._classes)

    def weights(self, positions: Sequence[int]) -> list[float]:
        """What each row is worth. They add up to 1."""
        if not self.counts_recall:
            return [1 / len(positions) for _ in positions]
        counts = Counter(self._classes[position] for position in positions)
        total = sum(self._sizes[name] or 1 for name in counts)
        shares = {name: ((self._sizes[name] or 1) / total + 1 / len(counts)) / 2 for name in counts}
        return [shares[self._classes[position]] / counts[self._classes[position]] for position in positions]

    def of(self, contender: Contender, positions: Sequence[int]) -> float:
        marked = zip(self.weights(positions), contender.marks(positions), strict=True)
        return round(math.fsum(weight for weight, is_right in marked if is_right), 9)

    def p(self, first: Sequence[bool], second: Sequence[bool], positions: Sequence[int]) -> float:
        """How often two equally good contenders would have marks that differ by this much."""
        return weighted_p(first, second, self.weights(positions)) if self.counts_recall else mcnemar_p(first, second)
