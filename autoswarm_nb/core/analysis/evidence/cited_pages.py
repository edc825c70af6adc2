"""What each cited page says on the matter, and the numbers that are put down to a page that does not have them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from weakref import WeakKeyDictionary

from ...data.documents import Paged, PageRef, is_an_image, pages_in
from ...data.words import forms_of, passage_of, words_of
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ..extraction.spelt_numbers import spelt_numbers
from .citations import DOCUMENT_TOOLS, Citation, texts_seen
from .exhibits import citations_of, numbers_of
from .numbers import Number
from .numerals import Numeral, claims_in
from .origins import Text
from .sentences import sentences_of

_PASSAGE_CHARS = 420
_MOST_PAGES_SHOWN = 3
_WEIGHT_OF_A_NUMBER = 3
_MASK = "\x01"
_BRACKETED = re.compile(rf"[\[(](?:see |source: )?[{_MASK};, ]*{_MASK}[{_MASK};, ]*[])]", re.IGNORECASE)
_AFTER_ITS_SENTENCE = re.compile(rf"([.!?])((?: *{_MASK}+)+)(?= *$| +[A-Z])", re.MULTILINE)
_NAMES_A_SOURCE = re.compile(
    r"\b(?:sources?|see|references?|cit\w+|this|that|these|it|information|details?|figures?|is|are|can|be|comes?|taken"
    r"|found|stated|given|mentioned|specified|from|on|in|of|as|per|according|to|the|and|file|document)\b|[\W_]",
    re.IGNORECASE,
)
_of_each_run: WeakKeyDictionary[RunLog, list[Cited]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Misplaced:
    number: Number
    stands_on: PageRef | None
    """A page that does have it."""


@dataclass(frozen=True)
class Cited:
    citation: Citation
    passages: tuple[tuple[PageRef, str], ...]
    numerals: tuple[Numeral, ...]
    """The numbers that it is cited for."""
    misplaced: tuple[Misplaced, ...]


@dataclass(frozen=True)
class _Claim:
    span: range
    citations: Sequence[Citation]


def cited_of(log: RunLog) -> list[Cited]:
    """The answer's citations of pages that an agent read."""
    if log.last(ev.Answered) is None:
        return []
    if log not in _of_each_run:
        _of_each_run[log] = list(_cited(log))
    return _of_each_run[log]


def misplaced_in_words(log: RunLog) -> Iterator[str]:
    for cited in cited_of(log):
        for misplaced in cited.misplaced:
            instead = f" It is in {str(misplaced.stands_on)[1:-1]}." if misplaced.stands_on else ""
            yield f"{misplaced.number.text} is not on the page that it cites, {cited.citation.text}.{instead}"


def _cited(log: RunLog) -> Iterator[Cited]:
    citations, answer = citations_of(log), log.answer_text or ""
    if not any(citation.source for citation in citations):
        return
    pages = _pages_read(log)
    from_documents = {number.start: number for number in numbers_of(log) if _is_from_a_document(number)}
    masked = _masked(answer, citations)
    every_numeral = claims_in(masked)

    @cache
    def numbers_on(page: PageRef) -> Text:
        spelt = " ".join(f"{value} {value}%" for _, value in spelt_numbers(pages[page]))
        return Text("context", f"{pages[page]}\n{spelt}")

    for claim in _claims(masked, citations):
        numerals = tuple(numeral for numeral in every_numeral if numeral.start in claim.span)
        named = [page for citation in claim.citations for page in citation.pages]
        can_tell = all(one.source for one in claim.citations) and not any(is_an_image(pages[page]) for page in named)
        misplaced = tuple(
            Misplaced(number, next((page for page in pages if numbers_on(page).states(numeral)), None))
            for numeral in numerals
            if can_tell and (number := from_documents.get(numeral.start))
            if not any(numbers_on(page).states(numeral) for page in named)
        )
        words = words_of(masked[claim.span.start : claim.span.stop]) or words_of(log.task)
        for citation in (citation for citation in claim.citations if citation.source):
            by_use = sorted(citation.pages, key=lambda page: -sum(map(numbers_on(page).states, numerals)))
            passages = tuple((page, _passage(pages[page], words)) for page in sorted(by_use[:_MOST_PAGES_SHOWN]))
            yield Cited(citation, passages, numerals, misplaced)
            misplaced = ()  # said once, of the first of several citations


def _is_from_a_document(number: Number) -> bool:
    source = number.source
    return source.name in DOCUMENT_TOOLS if isinstance(source, ToolCall) else source == "context"


def _pages_read(log: RunLog) -> Mapping[PageRef, str]:
    """The text of each page that an agent saw: all of it where the run holds it, and otherwise what was seen."""
    seen: dict[PageRef, list[str]] = {}
    for text, _ in texts_seen(log):
        for page, words in pages_in(text).items():
            seen.setdefault(page, []).append(words.partition("\n```")[0])
    held = (item for turn in log.conversation for item in turn.data.values() if isinstance(item, Paged))
    whole = {page: text for item in dict.fromkeys(held) for page, text in pages_in(item).items()}
    return {page: whole.get(page) or "\n".join(dict.fromkeys(parts)) for page, parts in seen.items()}


def _masked(answer: str, citations: Sequence[Citation]) -> str:
    """The answer with its citations blanked out, and each full stop moved behind the citations that follow it."""
    characters = list(answer)
    for citation in citations:
        characters[citation.start : citation.start + len(citation.text)] = _MASK * len(citation.text)
    masked = _BRACKETED.sub(lambda found: _MASK * len(found[0]), "".join(characters))
    return _AFTER_ITS_SENTENCE.sub(r"\2\1", masked)


def _claims(masked: str, citations: Sequence[Citation]) -> Iterator[_Claim]:
    """Each stretch of the answer that rests on some citations."""
    uncited_from = previous_end = 0
    for sentence in sentences_of(masked):
        start, end = sentence.start, sentence.start + len(sentence.text)
        own = [citation for citation in citations if start <= citation.start < end]
        only_names_a_source = not _NAMES_A_SOURCE.sub("", sentence.text)
        if "\n\n" in masked[previous_end:start] and not only_names_a_source:
            uncited_from = start
        if own and only_names_a_source:
            yield _Claim(range(uncited_from, start), own)
        elif own and not sentence.cells and _each_follows_its_claim(sentence.text):
            yield from _claims_before_each(masked, range(start, end), own)
        elif own:
            yield _Claim(range(start, end), own)
        uncited_from, previous_end = (end if own else uncited_from), end


def _each_follows_its_claim(sentence: str) -> bool:
    """True of "Rent is 900 [p. 1] and the fee is 40 [p. 2].", and not of "On p. 1, rent is 900"."""
    before, *_, after = re.split(f"{_MASK}+", sentence)
    return bool(claims_in(before)) and not claims_in(after)


def _claims_before_each(masked: str, sentence: range, citations: Sequence[Citation]) -> Iterator[_Claim]:
    def end_of_its_claim(citation: Citation) -> int:
        return len(re.sub(rf"(?:[{_MASK};, ]|\band\b)*\Z", "", masked[sentence.start : citation.start]))

    start = sentence.start
    for length, together in groupby(citations, end_of_its_claim):
        yield _Claim(range(start, sentence.start + length), list(together))
        start = sentence.start + length


def _passage(page: str, words: Sequence[str]) -> str:
    """The part of the page that has most of the claim's numbers and rare words."""
    counts = Counter(words_of(page))
    forms = {form for word in set(words) for form in forms_of(word, counts)}
    weights = {form: (_WEIGHT_OF_A_NUMBER if form.isdecimal() else 1) / counts[form] for form in forms}
    return passage_of(page, weights, _PASSAGE_CHARS)
