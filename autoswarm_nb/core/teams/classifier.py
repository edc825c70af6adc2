"""Logistic regression from the meaning of a text to its labels. The same examples always give the same weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.nearness.vectors import Vectors
from .labels import is_tags, label_key

_PENALTY = 1 / 50
"""On the squared weights. It is light, since vectors of length 1 need large weights to be told apart."""
_STEPS = 100

Chances = NDArray[np.float64]


class Classifier:
    """For one field of the answers, which holds a label or a list of tags."""

    def __init__(self, vectors: Vectors, answers: Sequence[Any]) -> None:
        self._has_tags = all(map(is_tags, answers))
        self._needs_a_tag = self._has_tags and all(answers)
        spelt = {label_key(label): label for answer in reversed(answers) for label in self._labels_in(answer)}
        self._columns = {key: column for column, key in enumerate(sorted(spelt))}
        self._labels = [spelt[key] for key in self._columns]
        self._weights = self._fitted(vectors, np.array([self.certainty_of(answer) for answer in answers], np.float32))

    def chances(self, vector: Vectors) -> Chances:
        """The probability of each label."""
        return self._squashed(vector.astype(np.float64) @ self._weights[:-1] + self._weights[-1])

    def certainty_of(self, answer: Any) -> Chances:
        """The chances that say this answer and nothing else."""
        chances = np.zeros(len(self._labels))
        keys = map(label_key, self._labels_in(answer))
        chances[[self._columns[key] for key in keys if key in self._columns]] = 1
        return chances

    def likeliest(self, chances: Chances) -> Any:
        best = self._labels[int(chances.argmax())] if self._labels else None
        if not self._has_tags:
            return best
        tags = [tag for tag, chance in zip(self._labels, chances, strict=True) if chance >= 0.5]
        return [best] if self._needs_a_tag and not tags else tags

    def chance_of(self, answer: Any, chances: Chances) -> float:
        if any(label_key(label) not in self._columns for label in self._labels_in(answer)):
            return 0.0
        wanted = self.certainty_of(answer)
        return math.prod(np.where(wanted, chances, 1 - chances).tolist()) if self._has_tags else float(wanted @ chances)

    def _labels_in(self, answer: Any) -> list[Any]:
        return answer if self._has_tags and isinstance(answer, list) else [answer]

    def _squashed(self, scores: NDArray[Any]) -> NDArray[Any]:
        if self._has_tags:
            return np.asarray((1 + np.tanh(scores / 2)) / 2)
        powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=-1, keepdims=True))

    def _fitted(self, vectors: Vectors, wanted: NDArray[np.float32]) -> NDArray[np.float32]:
        """Nesterov's method, with steps scaled by a bound on the curvature (Böhning, 1992), so it has no settings."""
        inputs = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
        importance = self._importance(wanted)
        curvature = (inputs.T * importance.max(axis=1)) @ inputs / 2 + _PENALTY * np.eye(inputs.shape[1])
        step = np.linalg.inv(curvature).astype(np.float32)
        weights = previous = np.zeros((inputs.shape[1], wanted.shape[1]), np.float32)
        for count in range(_STEPS):
            ahead = weights + count / (count + 3) * (weights - previous)
            errors = importance * (self._squashed(inputs @ ahead) - wanted)
            previous, weights = weights, ahead - step @ (inputs.T @ errors + _PENALTY * ahead)
        return np.asarray(weights)

    def _importance(self, wanted: NDArray[np.float32]) -> NDArray[np.float32]:
        """How much each mistake counts. Every class counts the same in all, or a rare one would never be given."""
        counts = wanted.sum(axis=0)
        if self._has_tags:
            return np.asarray(1 + wanted * (np.sqrt(len(wanted) / counts) - 1), np.float32)
        return np.asarray(wanted @ (counts.mean() / counts), np.float32)[:, None]
