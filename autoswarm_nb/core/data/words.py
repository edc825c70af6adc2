"""The words of a text in any script, the forms that a word can take, and the passage in which some stand together."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

import regex

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts that put no space between words or, as Korean, between a word and its particles."""

_WORD = regex.compile(rf"(?P<unspaced>[[{UNSPACED}]--\d]+)|\d+|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
# The accents of Latin, Greek and Cyrillic, and the vowel signs that Hebrew and Arabic mostly leave out.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]")
_TAKES_PREFIXES = re.compile("[\u05d0-\u06ff]")
_LONGEST_ENDING = 3
_LONG_STEM = 7
_SHORTEST_PART_OF_A_COMPOUND = 5


def folded(text: str) -> str:
    """The text without case or accents, and with ligatures and wide letters spelt plainly."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return text.casefold()


def words_of(text: str) -> list[str]:
    """The folded words. Where a script has no spaces, each pair of neighbouring characters counts as one."""
    words: list[str] = []
    for found in _WORD.finditer(folded(text)):
        run = found[0]
        if found["unspaced"] and len(run) > 1:
            words += [run[at : at + 2] for at in range(len(run) - 1)]
        else:
            words.append(run)
    return words


def forms_of(word: str, known: Iterable[str]) -> list[str]:
    """Those of the known words that may be this one with another ending, a prefix, or as part of a compound."""
    if len(word) == 1 and re.match(f"[{UNSPACED}]", word):
        return [other for other in known if word in other]
    if word.isdecimal() or len(word) < 3:
        return [other for other in known if other == word]
    start = word[:3]
    if _TAKES_PREFIXES.match(word):
        return [other for other in known if _is_inside(word, other) or _is_inside(other, word)]
    return [other for other in known if start in other and _is_a_form(word, other)]


def _is_inside(stem: str, word: str) -> bool:
    return len(stem) >= 3 and stem in word and len(word) - len(stem) <= 2 * _LONGEST_ENDING


def _is_a_form(word: str, other: str) -> bool:
    shorter, longer = sorted([len(word), len(other)])
    shared = next((at for at in range(shorter) if word[at] != other[at]), shorter)
    if shared == shorter:
        return longer - shared <= min(shared - 2, _LONGEST_ENDING) or shared >= _SHORTEST_PART_OF_A_COMPOUND
    if shared >= _LONG_STEM or (shared >= 4 and shorter - shared == 1 and longer - shared <= _LONGEST_ENDING):
        return True
    return len(word) >= _SHORTEST_PART_OF_A_COMPOUND and word in other


def passage_of(text: str, weights: Mapping[str, float], length: int) -> str:
    """The part of the text that holds the greatest weight of distinct words, with an ellipsis where it was cut."""
    if len(text) <= length:
        return text
    pieces = re.finditer(rf"(?=([{UNSPACED}]{{1,2}}))|([^\s{UNSPACED}]+)", text)
    hits = [(piece.start(), word) for piece in pieces for word in words_of(piece[1] or piece[2]) if word in weights]

    def worth(start: int) -> float:
        return sum(weights[word] for word in sorted({word for at, word in hits if start <= at < start + length // 2}))

    best = max((at for at, _ in hits), key=worth, default=0)
    return cut_out(text, best - length // 4, length)


def cut_out(text: str, start: int, length: int) -> str:
    """That part of the text, less any half of a word at its ends, with an ellipsis where the text goes on."""
    start = max(min(start, len(text) - length), 0)
    part = text[start : start + length]
    if start:
        part = "… " + re.sub(r"\A\S{0,20}\s+", "", part)
    return part if start + length >= len(text) else re.sub(r"\s+\S{0,20}\Z", "", part) + " …"
