"""Likeness by runs of letters, which sees through typos and spacing. A search costs the same in a table of any size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Terms = NDArray[np.int32]

_RUNS = (3, 5)
"""Short runs outlast a typo, and long ones are still rare in a large table."""
_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MOST_LETTERS = 256
_MOST_POSTINGS = 1_500
"""How many postings a search reads, rarest runs first."""
_SHORTLIST = 24


class LetterIndex:
    """The cosine of TF-IDF vectors of the texts' runs of letters. The `queries` count towards a run's rarity too."""

    def __init__(self, texts: Sequence[str], queries: Sequence[str]) -> None:
        self._texts = [_terms(text) for text in texts]
        self._queries = self._texts if queries is texts else [_terms(query) for query in queries]
        terms = np.concatenate(self._texts)
        self._counts = np.bincount(terms, minlength=1 << _BITS).astype(np.int32)
        self._starts = np.cumsum(self._counts) - self._counts
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(own) for own in self._texts])
        self._postings = owners[np.argsort(terms, kind="stable")]
        spread = self._counts + np.bincount(np.concatenate(self._queries), minlength=1 << _BITS)
        rarity = 1 + np.log((1 + len(texts) + len(queries)) / (1 + spread.astype(np.float32)))
        self._weights = (rarity**2).astype(np.float32)
        self._lengths = np.sqrt([self._weights[own].sum() for own in self._texts])
        self._scratch = np.zeros(1 << _BITS, np.float32)

    def nearest(self, query: int, count: int, *, before: int | None = None) -> list[tuple[int, float]]:
        """The positions and likenesses of the texts most like that query, best first. Ties go to the earlier."""
        terms = self._queries[query]
        terms = terms[self._counts[terms] > 0]
        terms = terms[np.argsort(self._counts[terms], kind="stable")]
        counts = np.minimum(self._counts[terms], _MOST_POSTINGS)
        ends = np.cumsum(counts)
        read = np.searchsorted(ends, _MOST_POSTINGS, side="right")
        terms, counts, ends = terms[:read], counts[:read], ends[:read]
        places = np.repeat(self._starts[terms] - (ends - counts), counts) + np.arange(counts.sum())
        found, owners = np.unique(self._postings[places], return_inverse=True)
        rough = np.bincount(owners, np.repeat(self._weights[terms], counts)) / self._lengths[found]
        if before is not None:
            found, rough = found[found < before], rough[found < before]
        shortlist = np.sort(found[np.argsort(-rough, kind="stable")[:_SHORTLIST]])
        likeness = self.likeness(query, shortlist.tolist())
        return sorted(zip(shortlist.tolist(), likeness, strict=True), key=lambda pair: -pair[1])[:count]

    def likeness(self, query: int, positions: Sequence[int]) -> list[float]:
        if not positions:
            return []
        terms, others = self._queries[query], [self._texts[position] for position in positions]
        self._scratch[terms] = weights = self._weights[terms]
        starts = np.cumsum([0, *map(len, others[:-1])])
        shared = np.add.reduceat(self._scratch[np.concatenate(others)], starts, dtype=np.float64)
        self._scratch[terms] = 0
        cosines: list[float] = (shared / self._lengths[list(positions)] / np.sqrt(weights.sum())).round(4).tolist()
        return cosines


def _terms(text: str) -> Terms:
    """The hashes of the text's runs of letters, each once. Even an empty text has one."""
    padded = f" {text[:_MOST_LETTERS]} ".ljust(min(_RUNS))
    letters = np.frombuffer(padded.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes, runs = letters * _MIXER, []
    for length in range(2, max(_RUNS) + 1):
        hashes = (hashes[:-1] + letters[length - 1 :]) * _MIXER
        if length in _RUNS:
            runs.append(hashes >> np.uint64(64 - _BITS))
    return np.unique(np.concatenate(runs).astype(np.int32), return_counts=True)[0]
