"""The texts most like a query."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...config.team import BY_WORDS
from ...models.wrappers.cache import Store
from .language import encoder_for
from .vectors import NoEncoder, TurnedOff, Vectors, embed
from .words import WordIndex

WORDS = BY_WORDS
_PAIRS_AT_ONCE = 16_000_000
_REGION, _REGIONS_SEARCHED = 256, 12
"""How many vectors a region holds on average, and in how many regions a rough search looks."""
_PAIRS_IN_A_REGION = 2_000_000

Nearest = tuple[NDArray[np.intp], NDArray[np.float64]]
"""A row for each query: the positions of the most alike texts, best first, and their likenesses, up to 1."""


class Index:
    """Likeness by meaning, or by words if the model cannot be had. Then `by` is WORDS, and `note` is for the user,
    unless they turned embeddings off.

    `by` names an embedding model, or WORDS. By default the language of the texts chooses.
    """

    def __init__(self, texts: Sequence[str], *, by: str | None = None, store: Store | None = None) -> None:
        self.texts = texts
        self.by = by or encoder_for(texts)
        self.fell_back = False
        self.note = ""
        self._store = store
        self.vectors: Vectors | None = self.vectors_of(texts)

    def vectors_of(self, texts: Sequence[str]) -> Vectors | None:
        """Vectors that can be compared with this index's own, or None if it goes by words."""
        if self.by == WORDS:
            return None
        try:
            return embed(texts, self.by, self._store)
        except NoEncoder as error:
            self.by, self.vectors, self.fell_back = WORDS, None, True
            self.note = "" if isinstance(error, TurnedOff) else words_note(error)
            return None

    def nearest(self, queries: Sequence[str], count: int) -> Nearest:
        count = min(count, len(self.texts))
        wanted = self.vectors_of(queries)
        if wanted is not None and self.vectors is not None:
            return nearest_vectors(wanted, self.vectors, count)
        positions, likeness = _empty(len(queries), count)
        for row, query in enumerate(queries if count else ()):
            positions[row], likeness[row] = zip(*self._words.ranked(query, count), strict=True)
        return positions, likeness

    @cached_property
    def _words(self) -> WordIndex:
        return _word_index(tuple(self.texts))


_word_index = lru_cache(maxsize=4)(WordIndex)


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


def roughly_nearest(queries: Vectors, vectors: Vectors, count: int) -> Nearest:
    """Like `nearest_vectors`, but among many vectors it looks only in the few regions that are nearest to a query."""
    if len(vectors) <= _REGION * _REGIONS_SEARCHED:
        return nearest_vectors(queries, vectors, count)
    centres = vectors[::_REGION]
    homes = _nearest_centres(vectors, centres, 1)[:, 0]
    searched = _nearest_centres(queries, centres, _REGIONS_SEARCHED)
    positions, likeness = _empty(len(queries), count)
    for region in np.unique(homes):
        members, askers = np.flatnonzero(homes == region), np.flatnonzero((searched == region).any(axis=1))
        inside = vectors[members].T
        for some in np.array_split(askers, len(askers) * len(members) // _PAIRS_IN_A_REGION + 1):
            products = np.hstack([likeness[some], queries[some] @ inside]).round(4)
            owners = np.hstack([positions[some], np.broadcast_to(members, (len(some), len(members)))])
            best = np.argpartition(-products, range(count), axis=1)[:, :count]
            positions[some], likeness[some] = np.take_along_axis(owners, best, 1), np.take_along_axis(products, best, 1)
    return positions, likeness


def _nearest_centres(vectors: Vectors, centres: Vectors, count: int) -> NDArray[np.intp]:
    blocks = np.array_split(vectors, len(vectors) * len(centres) // _PAIRS_IN_A_REGION + 1)
    return np.vstack([np.argpartition(-block @ centres.T, count - 1, axis=1)[:, :count].copy() for block in blocks])


def _empty(queries: int, count: int) -> Nearest:
    return np.zeros((queries, count), np.intp), np.zeros((queries, count))
