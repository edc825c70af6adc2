"""How 14fac83 and 0423f8d searched documents. A search shapes the next request, so this may not change."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, count

from ..analysis.documents.tools import NO_HITS, SEARCH, hits_that_fit
from ..analysis.prepared import PreparedContext
from ..base import loop
from ..data.documents import PageRef, marked
from ..engine.edition import StepInput
from ..tools.protocol import ToolOutput
from ..tools.toolbox import toolbox

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_STEM_CHARS = 7


def with_old_search(step: StepInput) -> StepInput:
    source = step.source
    if not (isinstance(source, PreparedContext) and SEARCH in step.tools and step.tools[SEARCH].is_built_in):
        return step

    @cache
    def index() -> OldIndex:
        return OldIndex(source.documents.library.pages)

    async def search_documents(query: str) -> ToolOutput:
        """Find the passages of the documents that best match some keywords. Each is headed by its file and page."""
        hits = await loop.in_thread(lambda: index().search(query, *hits_that_fit(source.profile)))
        return ToolOutput("\n\n".join(marked(*hit) for hit in hits) or NO_HITS)

    return replace(step, tools={**step.tools, **toolbox((), [search_documents])})


class _Vocabulary(dict[str, list[int]]):
    """The ids of the words in what stands between two spaces. Most of those recur, and are worked out once."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, written: str) -> list[int]:
        return self.setdefault(written, [self.ids[stem] for stem in _stems(written)])


class OldIndex:
    def __init__(self, pages: Mapping[PageRef, str]) -> None:
        import bm25s

        self._pages = list(pages.items())
        vocabulary = _Vocabulary()
        # The file's name is part of each page, so that a query can name it.
        words = (f"{place.file} {text}".split() for place, text in self._pages)
        ids = [list(chain.from_iterable(map(vocabulary.__getitem__, page))) for page in words]
        self._ids = dict(vocabulary.ids)
        self._ranking = bm25s.BM25()
        self._ranking.index((ids, dict(self._ids)), show_progress=False)

    def search(self, query: str, most: int, passage_chars: int) -> list[tuple[PageRef, str]]:
        import numpy as np

        stems = {stem: self._ids[stem] for stem in _stems(query) if stem in self._ids}
        if not stems:
            return []
        each = {stem: self._ranking.get_scores([number]) for stem, number in stems.items()}
        scores = np.sum(list(each.values()), axis=0)
        hits = []
        for position in np.argsort(-scores, kind="stable")[:most]:
            if scores[position] > 0:
                place, text = self._pages[position]
                weights = {stem: float(found[position]) for stem, found in each.items()}
                hits.append((place, _passage(text, weights, passage_chars)))
        return hits


def _stems(text: str) -> list[str]:
    """The text's words without case, accents or endings, in a way that is rough but suits any language."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return [word if word.isdecimal() else _stem(word) for word in _WORD.findall(text.casefold())]


def _stem(word: str) -> str:
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_CHARS]


def _passage(text: str, weights: Mapping[str, float], length: int) -> str:
    if len(text) <= length:
        return text
    words = (
        (found.start(), stem)
        for found in re.finditer(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+", text)
        for stem in _stems(found[0])
    )
    hits = [(at, stem) for at, stem in words if stem in weights]

    def worth(start: int) -> float:
        return sum(weights[stem] for stem in sorted({stem for at, stem in hits if start <= at < start + length // 2}))

    start = max(min(max((at for at, _ in hits), key=worth, default=0) - length // 4, len(text) - length), 0)
    passage = text[start : start + length]
    if start:
        passage = "… " + passage.split(None, 1)[-1]
    return passage if start + length >= len(text) else passage.rsplit(None, 1)[0] + " …"
