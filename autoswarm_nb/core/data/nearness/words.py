"""Likeness by words: the cosine of TF-IDF vectors, which runs from 0 to 1 and needs no download."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"""
      [{_UNSPACED}]  # Thai, Japanese and Chinese, by the character
    | [^\W{_UNSPACED}]+
    | [\u2190-\u2bff\U0001f000-\U0001faff]  # symbols and emoji
    | (?<![^\W\d]) [-+*/=<>^×÷%] (?![^\W\d])  # the signs of a sum, but not a word's hyphen
    """,
    re.VERBOSE,
)
_STEM_LETTERS = 5
_MOST_POSTINGS = 60_000
"""How many postings a search reads, rarest words first. The commonest cost the most and say the least."""
_NEARLY = 0.99


def spelling(text: str) -> str:
    """The text in a normal form, the same for texts that differ only in case, spacing and punctuation."""
    return " ".join(words_of(text)) or text.strip()


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        import numpy as np

        self.texts = texts
        counts = [_terms(text) for text in self.texts]
        spread = Counter(term for terms in counts for term in terms)
        self._unseen = math.log(1 + len(texts)) + 0.1
        self._rarity = {term: self._unseen - math.log(1 + count) for term, count in spread.items()}
        postings = defaultdict(list)
        for position, terms in enumerate(counts):
            for term, weight in self._unit_vector(terms).items():
                postings[term].append((position, weight))
        self._postings = {
            term: (np.array([at for at, _ in held]), np.array([weight for _, weight in held]))
            for term, held in postings.items()
        }

    def ranked(self, query: str, count: int) -> Iterator[tuple[int, float]]:
        """The best texts' positions and likenesses. Ties go to the earlier, so prompts agree across machines."""
        import numpy as np

        vector = self._unit_vector(_terms(query))
        likeness, room = np.zeros(len(self.texts)), _MOST_POSTINGS
        for term in sorted(filter(self._postings.__contains__, vector), key=self._rarity.__getitem__, reverse=True):
            positions, weights = self._postings[term]
            likeness[positions] += weights * vector[term]
            if (room := room - len(positions)) < 0:
                break
        likeness = likeness.round(6)
        least = np.partition(likeness, -count)[-count] if count < len(likeness) else 0
        above = np.flatnonzero(likeness > least)
        best = [*above[np.argsort(-likeness[above], kind="stable")], *np.flatnonzero(likeness == least)[:count]]
        for position in best[:count]:
            # The same words in another order, as in "from Leeds to Lyon", are not the same text.
            is_reordered = likeness[position] > _NEARLY and spelling(self.texts[position]) != spelling(query)
            yield int(position), _NEARLY if is_reordered else float(likeness[position])

    def _unit_vector(self, terms: Counter[str]) -> dict[str, float]:
        weights = {term: (1 + math.log(count)) * self._rarity.get(term, self._unseen) for term, count in terms.items()}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _terms(text: str) -> Counter[str]:
    """Each word, and its first letters, which join "refunds" to "refunded" in most languages."""
    words = words_of(text)
    return Counter([*words, *(f"{word[:_STEM_LETTERS]}-" for word in words)])
