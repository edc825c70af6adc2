"""The texts most like a query."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...models.wrappers.cache import Store
from .language import encoder_for
from .vectors import NoEncoder, Vectors, embed
from .words import WordIndex

WORDS = "words"
_PAIRS_AT_ONCE = 16_000_000

Nearest = tuple[NDArray[np.intp], NDArray[np.float64]]
"""A row for each query: the positions of the most alike texts, best first, and their likenesses, up to 1."""


class Index:
    """Likeness by meaning, or by words if the model cannot be had. Then `by` is WORDS, and `note` is for the user.

    `by` names an embedding model, or WORDS. By default the language of the texts chooses.
    """

    def __init__(self, texts: Sequence[str], *, by: str | None = None, store: Store | None = None) -> None:
        self.texts = texts
        self.by = by or encoder_for(texts)
        self.note = ""
        self.vectors: Vectors | None = None
        self._store = store
        self._words: WordIndex | None = None
        if self.by != WORDS:
            try:
                self.vectors = embed(texts, self.by, store)
            except NoEncoder as error:
                self._use_words(error)

    def nearest(self, queries: Sequence[str], count: int) -> Nearest:
        count = min(count, len(self.texts))
        if self.vectors is not None:
            try:
                return nearest_vectors(embed(queries, self.by, self._store), self.vectors, count)
            except NoEncoder as error:  # the texts' own vectors came from the cache
                self._use_words(error)
        self._words = self._words or WordIndex(self.texts)
        positions, likeness = _empty(len(queries), count)
        for row, query in enumerate(queries if count else ()):
            positions[row], likeness[row] = zip(*self._words.ranked(query, count), strict=True)
        return positions, likeness

    def _use_words(self, error: NoEncoder) -> None:
        self.by, self.vectors, self.note = WORDS, None, words_note(error)


def words_note(error: NoEncoder) -> str:
    return f"Texts were compared by their words and not their meaning: {error}"


def nearest_vectors(queries: Vectors, vectors: Vectors, count: int) -> Nearest:
    """An exact search, a block of queries at a time so that memory does not grow with the number of pairs."""
    positions, likeness = _empty(len(queries), count)
    if not count:
        return positions, likeness
    step = max(_PAIRS_AT_ONCE // len(vectors), 1)
    for start in range(0, len(queries), step):
        block = queries[start : start + step] @ vectors.T
        for row, products in enumerate(block, start):
            # A little under the last that counts, so that every tie is seen and the earlier text wins on any machine.
            close = np.flatnonzero(products >= np.partition(products, -count)[-count] - 1e-4)
            exact = (vectors[close].astype(np.float64) @ queries[row].astype(np.float64)).round(5)
            best = np.argsort(-exact, kind="stable")[:count]
            positions[row], likeness[row] = close[best], exact[best]
    return positions, likeness


def _empty(queries: int, count: int) -> Nearest:
    return np.zeros((queries, count), np.intp), np.zeros((queries, count))
