"""A cell as it is compared: its words, codes and sizes, whatever its case, accents, spacing and punctuation."""

from __future__ import annotations

import unicodedata
from functools import cached_property
from itertools import pairwise

import regex

Sizes = dict[str, dict[float, str]]
"""For each unit, the amounts in it and how they were written."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(
    rf"""
      (?:(?<!\S)-)? \d+(?:\.\d+)? | (?<![\w.])\.\d+
    | [{_UNSPACED}]
    | [[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+
    | (?<=[\w+])[+\#](?!\w)  # C++ is not C#, nor an S24+ an S24
    | \p{{So}}
    """,
    regex.VERBOSE | regex.V1,
)
_UNSAID = regex.compile(r"[\u0300-\u036f®©™]|(?<=\p{L})['’](?=\p{L})|(?<=\d),(?=\d{3}(?!\d))")
_DECIMAL_COMMA = regex.compile(r"(?<=\d),(?=\d)")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "&": " and ", "\u0131": "i"})
_SHORT_FORMS = """
    street:st road:rd avenue:ave boulevard:blvd drive:dr lane:ln suite:ste apartment:apt saint:st
    limited:ltd incorporated:inc corporation:corp company:co grey:gray
    inch:in inches:in feet:ft foot:ft lbs:lb ounce:oz ounces:oz watt:w watts:w volt:v volts:v
    litre:l liter:l litres:l liters:l gram:g grams:g megapixel:mp megapixels:mp pk:pack
"""
_SHORT = dict(pair.split(":") for pair in _SHORT_FORMS.split())
_MEASURES: list[dict[str, float]] = [
    {"gb": 1, "mb": 0.001, "tb": 1000},
    {"g": 1, "mg": 0.001, "kg": 1000},
    {"l": 1, "ml": 0.001, "cl": 0.01},
    {"mm": 1, "cm": 10},
    {"w": 1, "kw": 1000},
    {"ghz": 1, "mhz": 0.001},
    *({unit: 1.0} for unit in ("oz", "lb", "ft", "in", "v", "mah", "mp", "pack")),
]
_UNITS = {unit: (next(iter(units)), factor) for units in _MEASURES for unit, factor in units.items()}
"""What each unit is compared in, and how many of those it is."""
_WITHIN_A_LONG_NUMBER = regex.compile(
    r"(?<=\d{3})(?! \d+ ?\L<units>\b)(?:\)? ?[/-]?|[/-] )(?=\d{3})", units=list(_UNITS)
)
"""As in a phone number, but not in "GT 520 1024 MB"."""
_BOX = regex.compile(r"[\d.]+(?: [a-z]+){0,2} [x\u00d7] [\d.]+(?: [a-z]+){0,2} [x\u00d7] [\d.]+")
"""Three dimensions are no size: each shop measures its own way, with or without the packaging, and in its own order."""
_COLOUR_NAMES = "black white red blue green yellow pink purple orange brown gray silver gold stainless"
COLOURS = frozenset(_COLOUR_NAMES.split())
VARIANTS = (COLOURS, frozenset({"xs", "small", "medium", "large", "xl", "xxl"}), frozenset({"mens", "womens", "kids"}))
"""Words of one kind, by which things with one model number differ."""
_CLOTHES_SIZE = regex.compile(r"\bsize:? ([sml])\b")
_CLOTHES_SIZES = {"s": "small", "m": "medium", "l": "large"}
_PLACEHOLDER = regex.compile(r"NA|NaN|nan|(?i:#?n/a|null|none|unknown|tbd)")

_MOST_CODES = 20
_BETWEEN_CODES = regex.compile(r"[\s,;:()\[\]|]+")
_NOT_IN_A_CODE = regex.compile(r"[^a-z\d+]")
_CODE = regex.compile(r"(?=.*\d)(?=.*[a-z]).{4,}|\d{5,}")
_SIZE = regex.compile(r"\d{1,3}[a-z]+|\d+(?:[kmgt]b|mm|ml|g|w|p|i|mah|[mg]hz|rpm)|\d+x\d+[a-z]*")
_NOT_ITS_OWN_CODE = regex.compile(
    r"""
      \b(?:for|fits|compatible\ with)\b .*? (?=\ -\ |$)  # a case for the SD1100 is not that camera
    | \b[a-z]{1,2}\d[a-z\d]?\ \d[a-z]{2}\b  # a postcode is shared with the neighbours
    | \b(?:street|st|road|rd|avenue|ave|lane)[\s,.].*
    | \S+@\S+
    | (?<!\S) (?:[vr]\.?\d+\.\d+ | \d-?in-?1) (?![\w-])  # many things are v11.5, or 2-in-1
    | (?<!\S) (?=[a-z]{6,12}\d(?![\w-])) (?:[a-z]*[aeiou]){2} \w+  # a word and a digit, as in Windows7
    """,
    regex.VERBOSE,
)
_PART_NUMBER = regex.compile(r"(?: - |#)[\d-]+$")
_WEST = regex.compile(r"\d\s+w\b", regex.IGNORECASE)


def words_in(text: str) -> list[str]:
    """Letters and digits stand apart, so that "1TB" is "1 TB". A placeholder such as "n/a" has no words."""
    if _PLACEHOLDER.fullmatch(text):
        return []
    plain = _WITHIN_A_LONG_NUMBER.sub("", _DECIMAL_COMMA.sub(".", _folded(text)))
    plain = _CLOTHES_SIZE.sub(lambda size: _CLOTHES_SIZES[size[1]], plain)
    return [_SHORT.get(word, word) for word in _WORD.findall(plain)]


def spelt(words: list[str]) -> str:
    """The words run together, but for numbers: flat 1 at number 12 is not flat 11 at number 2."""
    return "".join(
        f" {word}" if is_number(before) and is_number(word) else word for before, word in pairwise(["", *words])
    )


def is_number(word: str) -> bool:
    return word[-1:].isdecimal()


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text
        self.words = words_in(text)
        self.spelling = spelt(self.words)

    @cached_property
    def sizes(self) -> Sizes:
        sizes: Sizes = {}
        within_codes = "".join(self.codes)
        for number, unit in pairwise(_BOX.sub("box", " ".join(self.words)).split()):
            if unit in _UNITS and is_number(number) and number + unit not in within_codes:
                base, factor = _UNITS[unit]
                sizes.setdefault(base, {})[float(number) * factor] = f"{number} {unit}"
        if _WEST.search(self._text):  # as in 12 W Elm St
            sizes.pop("w", None)
        return sizes

    @cached_property
    def codes(self) -> list[str]:
        """Model, part and other long numbers, without their punctuation."""
        codes = [piece for piece in self._pieces if _CODE.fullmatch(piece) and not _SIZE.fullmatch(piece)]
        return codes[:_MOST_CODES]

    def is_only(self, code: str) -> bool:
        return "".join(self._pieces) == code != ""

    @property
    def has_number_as_code(self) -> bool:
        """Whether it ends as a title does with its part number."""
        return bool(_PART_NUMBER.search(self._text))

    @cached_property
    def spaced_codes(self) -> set[str]:
        """Whatever could be a code that was typed with a space in it, or without."""
        return {*self._pieces, *map("".join, pairwise(self._pieces))}

    @cached_property
    def _pieces(self) -> list[str]:
        pieces = _BETWEEN_CODES.split(_NOT_ITS_OWN_CODE.sub(" ", _folded(self._text)))
        return [bare for piece in pieces if (bare := _NOT_IN_A_CODE.sub("", piece))]

    @cached_property
    def run_together(self) -> str:
        return "".join(self.words)

    def lacking_in(self, other: Wording) -> list[str]:
        """Its words that the other does not have, either as they are or joined to a neighbour."""
        found = set(other.joined)
        for first, second in pairwise(self.words):
            if first + second in other.joined and not (is_number(first) and is_number(second)):
                found.update((first, second))
        return [word for word in self.words if word not in found]

    @cached_property
    def joined(self) -> set[str]:
        return {*self.words, *(spelt([*pair]) for pair in pairwise(self.words))}


def _folded(text: str) -> str:
    bare = _UNSAID.sub("", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFKC", bare).translate(_PLAIN_LETTERS)
