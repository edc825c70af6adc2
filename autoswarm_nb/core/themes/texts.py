"""The distinct texts of a table, and their vectors."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from ..bulk.rows import Rows
from ..data.nearness.index import Index
from ..data.nearness.vectors import Vectors
from ..data.nearness.words import spelling, words_of
from ..models.local.encoders import DIMENSIONS
from ..models.wrappers.cache import Store
from .groups import centred, unit

_STEM_LETTERS = 5


class Texts:
    def __init__(self, counts: Counter[str], store: Store | None) -> None:
        self.texts = list(counts)
        self.rows = np.array(list(counts.values()))
        """How many rows have each text."""
        self._index = Index(self.texts, store=store)
        self.note = self._index.note
        """For the user, if the texts had to be compared by their words."""
        self.vectors = centred(_by_words(self.texts) if self._index.vectors is None else self._index.vectors)

    def vectors_of(self, others: Sequence[str]) -> Vectors:
        """Vectors that can be compared with one another."""
        by_meaning = self._index.vectors_of(others)
        return _by_words(others) if by_meaning is None else by_meaning


def row_texts(table: Rows) -> list[str]:
    """What each row says without the template."""
    return ["\n".join(cell for cell in getattr(task, "cells", ()) if cell.strip()) for task in table.tasks()]


def distinct_texts(table: Rows) -> Counter[str]:
    """What the rows say, in a shuffled order that does not depend on the table's own.

    Texts that differ only in case or punctuation are one. Raises ValueError if no row has any.
    """
    alike: dict[str, list[str]] = {}
    for text in filter(None, row_texts(table)):
        alike.setdefault(spelling(text), []).append(text)
    if not alike:
        lack = f"No row has any text in {', '.join(table.used)}" if len(table) else "The table has no rows"
        raise ValueError(f"{lack}, so there are no themes to find.")
    shuffled = sorted(alike, key=lambda key: blake2b(key.encode(errors="replace")).digest())
    return Counter({min(alike[key]): len(alike[key]) for key in shuffled})


def _by_words(texts: Sequence[str]) -> Vectors:
    """TF-IDF of the words' stems, hashed into as many dimensions as an embedding has."""
    stems = [sorted({word[:_STEM_LETTERS] for word in words_of(text)}) for text in texts]
    spread = Counter(stem for some in stems for stem in some)
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for vector, some in zip(vectors, stems, strict=True):
        for stem in some:
            sign, place = divmod(zlib.crc32(stem.encode(errors="replace")) % (2 * DIMENSIONS), DIMENSIONS)
            # A word that only one text has joins it to no other, and would drown those that do.
            weight = np.log(1 + len(texts) / spread[stem]) if spread[stem] > 1 else 0.5
            vector[place] += weight if sign else -weight
    return unit(vectors)
