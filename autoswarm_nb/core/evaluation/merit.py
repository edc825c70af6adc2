"""What a search maximises: accuracy or, where the classes are unequal, the mean of that and of the classes' recalls."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import fmean

from .evaluate import Contender
from .significance import mcnemar_p, weighted_p

_DOUBT = 3


class Merit:
    def __init__(self, classes: Mapping[int, str] | None = None, searched: Sequence[int] = ()) -> None:
        """`classes` gives each row's class if they are unequal. The rows `searched` show how common each is."""
        self._classes = classes or {}
        self._sizes = Counter(self._classes[position] for position in searched) if classes else Counter()

    @property
    def counts_recall(self) -> bool:
        return bool(self._classes)

    def weights(self, positions: Sequence[int], doubt: int = 0) -> list[float]:
        """What each row is worth. They add up to 1. With `doubt`, the recall of a class of few rows counts for less."""
        if not self.counts_recall:
            return [1 / len(positions) for _ in positions]
        counts = Counter(self._classes[position] for position in positions)
        sizes = {name: self._sizes[name] or 1 for name in counts}
        trust = {name: count / (count + doubt) for name, count in counts.items()}
        all_sizes, all_trust = sum(sizes.values()), sum(trust.values())
        worth = {name: (sizes[name] / all_sizes + trust[name] / all_trust) / 2 / counts[name] for name in counts}
        return [worth[self._classes[position]] for position in positions]

    def of(self, contender: Contender, positions: Sequence[int]) -> float:
        """Whether a model finds the one row of a rare class is mostly luck. A lookup that misses it will again."""
        marks = contender.marks(positions)
        doubts = [_DOUBT] if contender.team.agents else [_DOUBT, 0]
        return round(min(math.fsum(compress(self.weights(positions, doubt), marks)) for doubt in doubts), 9)

    def as_reported(self, contender: Contender, positions: Sequence[int]) -> float:
        """From just the accuracy and mean recall that a verdict gives for these rows. It is never above the first."""
        marks = contender.marks(positions)
        by_class: dict[str | None, list[bool]] = {}
        for position, mark in zip(positions, marks, strict=True):
            by_class.setdefault(self._classes.get(position), []).append(mark)
        accuracy, recall = fmean(marks), fmean(map(fmean, by_class.values()))
        return min(accuracy, (accuracy + recall) / 2)

    def p(self, first: Sequence[bool], second: Sequence[bool], positions: Sequence[int]) -> float:
        """How often two equally good contenders would have marks that differ by this much."""
        return weighted_p(first, second, self.weights(positions)) if self.counts_recall else mcnemar_p(first, second)
