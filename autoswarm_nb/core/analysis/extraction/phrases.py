"""Finding a name, a code or an address in a text, whatever its case, accents, spaces and punctuation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex

from ...data.words import UNSPACED, folded

_TOKEN = regex.compile(rf"\d+|[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|[&\p{{Sc}}]", regex.V1)
_SAME_WORDS = {"&": "and", "limited": "ltd", "incorporated": "inc", "corporation": "corp", "street": "st", "road": "rd"}
_CURRENCIES = {
    "eur": "€ euro euros",
    "usd": "$ dollar dollars",
    "gbp": "£ pound pounds sterling",
    "jpy": "¥ yen 円",
    "cny": "¥ yuan 元",
    "inr": "₹ rupees rs",
    "krw": "₩ 원",
    "rub": "₽ руб",  # noqa: RUF001
    "brl": "r$",
    "pln": "zł",
}
_CODE_GOES_ON = re.compile(r"[-/.]?\d")
_CODE_BEGAN = re.compile(r"\d[-/.,]?\Z")
_IN_GROUPS = re.compile(r"[A-Z]{0,2}\d+(?: [A-Z]{4})?(?: \d+){2,}")
_ANOTHER_GROUP = re.compile(r" \d{1,5}(?![-/.,:]?\w)")
_MOST_BETWEEN_PARTS = 200


class Phrases:
    """A text with its words run together, so that it does not matter where a line or an IBAN was broken."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [found.span() for found in _TOKEN.finditer(text)]
        tokens = [_plain(text[start:end]) for start, end in self._spans]
        self._joined = "".join(tokens)
        self._token_at = {offset: index for index, offset in enumerate(accumulate(map(len, tokens), initial=0))}

    def find(self, phrase: str) -> list[range]:
        """Each place where the phrase stands. Failing that, where its parts do, as the lines of an address."""
        spellings = [phrase, *_CURRENCIES.get(phrase.casefold(), "").split()]
        if len(words := phrase.replace(",", " ").split()) in (2, 3):  # Smith, John
            spellings += [" ".join([words[-1], *words[:-1]]), " ".join([*words[1:], words[0]])]
        for spelling in spellings:
            if places := list(self._whole(spelling)):
                return places
        parts = [part for part in re.split(r"[;\n]|,(?!\d)", phrase) if _TOKEN.search(part)]
        return self._in_parts(parts) if len(parts) > 1 else []

    def _whole(self, phrase: str) -> Iterator[range]:
        tokens = _TOKEN.findall(phrase)
        wanted = "".join(map(_plain, tokens))
        for found in re.finditer(f"(?={re.escape(wanted)})", self._joined) if wanted else ():
            first, after = self._token_at.get(found.start()), self._token_at.get(found.start() + len(wanted))
            if first is not None and after is not None:
                place = range(self._spans[first][0], self._spans[after - 1][1])
                if self._is_all_of_a_code(place) and self._has_the_same_numbers(phrase, place):
                    yield place

    def _is_all_of_a_code(self, place: range) -> bool:
        """False for INV-2024 in INV-2024-017, and for an IBAN without its last group."""
        text = self._text
        if _IN_GROUPS.fullmatch(text, place.start, place.stop) and _ANOTHER_GROUP.match(text, place.stop):
            return False
        goes_on = text[place.stop - 1].isdecimal() and _CODE_GOES_ON.match(text, place.stop)
        began = text[place.start].isdecimal() and _CODE_BEGAN.search(text, max(place.start - 2, 0), place.start)
        return not (goes_on or began)

    def _has_the_same_numbers(self, phrase: str, place: range) -> bool:
        """False for "15 kg" in "1.5 kg", which are the same without their punctuation."""
        texts = phrase, self._text[place.start : place.stop]
        ours, theirs = (re.findall(r"(?<![\d.])\d+(?:[.,]\d{3})*[.,](\d\d?)(?![.,]?\d)", text) for text in texts)
        return ours == theirs

    def _in_parts(self, parts: list[str]) -> list[range]:
        each = [list(self._whole(part)) for part in parts]
        if not all(each):
            return []
        places = []
        for first in each[0]:
            chain = [first]
            for others in each[1:]:
                chain.append(min(others, key=lambda other: abs(other.start - chain[-1].stop)))
            if all(abs(later.start - earlier.stop) <= _MOST_BETWEEN_PARTS for earlier, later in pairwise(chain)):
                places.append(range(min(part.start for part in chain), max(part.stop for part in chain)))
        return places


def _plain(token: str) -> str:
    token = folded(token)
    return _SAME_WORDS.get(token, token)
