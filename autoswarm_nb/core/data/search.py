"""Pages ranked by their words, in any of their forms, and by their meaning where the words do not settle it."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.wrappers.cache import Store
from .documents import PageRef, is_an_image
from .words import cut_out, forms_of, passage_of, words_of

Scores = NDArray[np.float64]

_SATURATION, _LENGTH_MATTERS = 1.2, 0.75
"""BM25's k1 and b."""
_ANOTHER_FORM = 0.7
_SETTLED = 0.8
"""The share of a query's weight that one page must have for its meaning to go unasked. Embedding is far slower."""
_FAINT_LIKENESS = 0.2
_PIECE_CHARS = 600
_MOST_CHARS_EMBEDDED = 4_000_000


class Found(NamedTuple):
    passages: list[tuple[PageRef, str]]
    lacks_meaning: bool
    """Whether the meaning was called for and could not be had."""


class _Vocabulary(dict[str, list[int]]):
    """The ids of the words in what stands between two spaces. Most of those recur, and are worked out once."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, written: str) -> list[int]:
        return self.setdefault(written, [self.ids[word] for word in words_of(written)])


class PageIndex:
    def __init__(self, pages: Mapping[PageRef, str]) -> None:
        self._pages = list(pages.items())
        vocabulary = _Vocabulary()
        # The file's name is part of each page, so that a query can name it.
        written = (f"{place.file} {text}".split() for place, text in self._pages)
        ids = [list(chain.from_iterable(map(vocabulary.__getitem__, page))) for page in written]
        lengths = np.array(list(map(len, ids)))
        self._ids = dict(vocabulary.ids)
        self._words = np.fromiter(chain.from_iterable(ids), np.int32)
        self._page_of_word = np.repeat(np.arange(len(ids), dtype=np.int32), lengths)
        self._damping = _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * lengths / max(lengths.mean(), 1))
        self._vectors: dict[str, NDArray[np.float32]] = {}
        self._embedding = threading.Lock()

    def search(self, query: str, most: int, passage_chars: int, store: Store | None = None) -> Found:
        scores, shares, weights = self._by_words(query)
        starts: dict[int, int] | None = {}
        if query.strip() and shares.max() < _SETTLED:
            likeness, starts = self._by_meaning(query, store)
            scores = scores + likeness
        passages = []
        for position in np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores))]:
            place, text = self._pages[position]
            if starts and position in starts and shares[position] < _SETTLED / 2:
                spare = max(passage_chars - _PIECE_CHARS, 0)
                passages.append((place, cut_out(text, starts[position] - spare // 2, passage_chars)))
            else:
                passages.append((place, passage_of(text, weights, passage_chars)))
        return Found(passages, lacks_meaning=starts is None)

    def _by_words(self, query: str) -> tuple[Scores, Scores, dict[str, float]]:
        """For each page its BM25 and the share of the query that it has, and the weight of each word that counts.

        All forms of a word count as that word. An average page that has each word once scores 1.
        """
        scores, shares, total = np.zeros(len(self._pages)), np.zeros(len(self._pages)), 0.0
        weights: dict[str, float] = {}
        for word in dict.fromkeys(words_of(query)):
            forms = forms_of(word, self._ids)
            worth = np.zeros(len(self._ids), np.float32)
            worth[[self._ids[form] for form in forms]] = [1 if form == word else _ANOTHER_FORM for form in forms]
            times = np.bincount(self._page_of_word, worth[self._words], len(self._pages))
            having = np.count_nonzero(times)
            rarity = float(np.log(1 + (len(times) - having + 0.5) / (having + 0.5)))
            scores += rarity * times * (_SATURATION + 1) / (times + self._damping)
            shares += rarity * (times > 0)
            weights |= dict.fromkeys(forms, rarity)
            total += rarity
        return scores / (total or 1), shares / (total or 1), weights

    def _by_meaning(self, query: str, store: Store | None) -> tuple[Scores, dict[int, int] | None]:
        """For each page the likeness of its best piece, and where that starts. None if there is no model to ask."""
        from .nearness.language import encoder_for, is_foreign
        from .nearness.vectors import NoEncoder, embed

        likeness = np.zeros(len(self._pages))
        if sum(len(text) for _, text in self._pages) > _MOST_CHARS_EMBEDDED:
            return likeness, None
        pieces = list(self._pieces())
        texts = [text for _, _, text in pieces]
        encoder = encoder_for([query] if is_foreign(query) else texts)
        try:
            asked = embed([query], encoder, store)[0]
            with self._embedding:
                if encoder not in self._vectors:
                    self._vectors[encoder] = embed(texts, encoder, store)
        except NoEncoder:
            return likeness, None
        starts: dict[int, int] = {}
        # Rounded, so that every machine gives the same order and recorded replies replay.
        for (position, start, _), alike in zip(pieces, (self._vectors[encoder] @ asked).round(4), strict=True):
            if alike > max(likeness[position], _FAINT_LIKENESS):
                likeness[position], starts[position] = alike, start
        return likeness, starts

    def _pieces(self) -> Iterator[tuple[int, int, str]]:
        """Each page in pieces that are short enough to embed, with the page's position and the piece's start."""
        for position, (_, text) in enumerate(self._pages):
            start = len(text) if is_an_image(text) else 0
            while start < len(text):
                end = start + _PIECE_CHARS
                if end < len(text):
                    gaps = (text.rfind(gap, start + _PIECE_CHARS // 2, end) for gap in (".\n", ". ", "。", "\n", " "))
                    end = next((gap + 1 for gap in gaps if gap > 0), end)
                yield position, start, " ".join(text[start:end].split())
                start = end
