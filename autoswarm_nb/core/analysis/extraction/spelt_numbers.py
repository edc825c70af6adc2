"""Whole numbers that are written in English words, as contracts do: "twenty-four months"."""

from __future__ import annotations

import re
from collections.abc import Iterator

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: value for value, word in enumerate(_SMALL)} | dict(zip(_TENS, range(20, 100, 10), strict=True))
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}

_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[-\s](?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a)\shundred\b(?:\s(?:and\s)?{_UNDER_100})?|{_UNDER_100})"
_SCALED = rf"(?:{_UNDER_1000}|a)\s(?:{'|'.join(_SCALES)})\b"
_NUMBER = re.compile(rf"\b(?:{_SCALED}(?:,?\s{_SCALED})*(?:,?\s(?:and\s)?{_UNDER_1000})?|{_UNDER_1000})", re.IGNORECASE)


def spelt_numbers(text: str) -> Iterator[tuple[range, int]]:
    """Where each one stands, and its value."""
    for found in _NUMBER.finditer(text):
        total = group = 0
        for word in re.findall(r"\w+", found[0].casefold()):
            if word in _SCALES:
                total, group = total + (group or 1) * _SCALES[word], 0
            elif word == "hundred":
                group = (group or 1) * 100
            else:
                group += _VALUES.get(word, 0)
        yield range(*found.span()), total + group
