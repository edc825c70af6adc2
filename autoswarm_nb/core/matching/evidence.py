"""What two rows have in common, what sets them apart, and whether that leaves any doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from .sides import Field
from .wording import COLOURS, VARIANTS, Sizes, Wording, is_number, words_in

Row = Sequence[Wording]

_FILLERS = frozenset({"the", "and", "inc", "ltd", "llc", "plc", "corp", "co", "gmbh"})
"""One row may have these where the other has nothing."""
_EXTRAS = frozenset({"battery", "charger", "case", "cover", "replacement", "refurbished", "pack", "bundle"})
"""With one of these in only one row, it may be sold under another thing's code."""
_DIRECTIONS = frozenset({"to", "from", "for", "vs"})
"""With one of these, the order of the words counts."""
_ENOUGH_WORDS = 5
"""So many must agree before a typo or an empty cell is overlooked."""
_ROUNDING = 0.06
_LONG_NUMBER, _LONG_CODE, _SHORTEST_STEM = 5, 6, 4
_SHORTEST_WITH_A_TYPO = 6
_LONGEST_TITLE = 40
"""In words. A longer text may only mention a code, and is not searched for misspellings."""
_WORDS_QUOTED = 3


@dataclass
class Evidence:
    code: str = ""
    """A code that both rows have."""
    has_part_of_code: bool = False
    has_other_code: bool = False
    has_longer_code: bool = False
    """The code is short, and one row also has a longer one that holds it, so it may name only a series."""
    has_other_number: bool = False
    has_other_variant: bool = False
    other_size: str = ""
    """In words."""
    has_code_cell: bool = False
    """Each row has a cell of nothing but the code, as in a column of model numbers."""
    conflicts: dict[int, str] = field(default_factory=dict)
    """By field, in words: where each row says something that the other does not."""
    slight_difference: str = ""
    """In words: the first that is no conflict, but leaves a doubt."""
    agreeing: int = 0
    """How many words."""
    shares: list[float] = field(default_factory=list)
    """For each field, the share of the shorter cell's words that the other cell has."""
    is_reworded: bool = False
    """Whether the rows differ by more than spelling and order, and not only in a field that has the code."""
    has_gap: bool = False
    """Some cells could not be compared."""
    typos: int = 0
    rests_on_code: bool = False
    """The wording differs where the rows have their code."""

    @property
    def plain_reason(self) -> str:
        """Why the rows are plainly the same, or "" if there is any doubt."""
        is_slight = self.agreeing < _ENOUGH_WORDS and (self.has_gap or self.typos)
        if self.other_size or self.is_reworded or self.typos > 1:
            return ""
        if self.rests_on_code:
            is_contradicted = (
                self.has_other_code or self.has_longer_code or self.has_other_number or self.has_other_variant
            )
            return "" if is_contradicted else f"Both have the code {self.code.upper()}"
        if is_slight or not self.agreeing:
            return ""
        where = " in the cells that can be compared" if self.has_gap else ""
        return f"The same words{where}{', but for one letter' if self.typos else ''}"

    @property
    def is_contradicted(self) -> bool:
        """Whether the rows differ in a way that their other words, however alike, cannot make up for."""
        has_support = bool(self.code) or self.shares.count(1.0) >= 2
        is_slight = bool(self.conflicts) and self.agreeing < _ENOUGH_WORDS - 1
        differs = self.has_other_code or self.has_other_number
        return bool(self.other_size) or self.has_other_variant or ((differs or is_slight) and not has_support)

    @property
    def is_ruled_out(self) -> bool:
        """By a size, unless the model numbers agree: one shop may give the peak power, or the weight with the box."""
        return bool(self.other_size) and not self.has_code_cell

    @property
    def difference(self) -> str:
        return self.other_size or next(iter(self.conflicts.values()), self.slight_difference)


def compare(ours: Row, theirs: Row, fields: Sequence[Field]) -> Evidence:
    evidence = Evidence()
    searched = [number for number, own in enumerate(fields) if not own.is_detail]
    _compare_codes(evidence, ours, theirs, searched)
    for number, (own, our_cell, their_cell) in enumerate(zip(fields, ours, theirs, strict=True)):
        if not (our_cell.words and their_cell.words) or own.is_named_apart:
            evidence.has_gap |= not own.is_detail
        elif our_cell.spelling == their_cell.spelling:
            evidence.agreeing += min(len(our_cell.words), len(their_cell.words))
            evidence.shares += [] if own.is_detail else [1.0]
        elif own.is_detail:
            evidence.rests_on_code |= bool(evidence.code)
            evidence.is_reworded |= not evidence.code
        else:
            _compare_cells(evidence, number, our_cell, their_cell)
    # One table may keep in a column of its own what the other has in the title.
    evidence.other_size = evidence.other_size or _other_size(_all_sizes(ours, fields), _all_sizes(theirs, fields))
    return evidence


def _compare_codes(evidence: Evidence, ours: Row, theirs: Row, searched: Sequence[int]) -> None:
    colours = {word for row in (ours, theirs) for number in searched for word in row[number].words if word in COLOURS}
    colour = colours.pop() if len(colours) == 1 else ""
    shared, unshared = [], []
    for row, other in ((ours, theirs), (theirs, ours)):
        own: list[str] = []
        unshared.append(own)
        offered = {_colourless(code, colour) for number in searched for code in other[number].codes}
        for code in (code for number in searched for code in row[number].codes):
            forms = dict.fromkeys([code, _colourless(code, colour)])
            found = [form for form in forms if form in offered or any(form in other[n].spaced_codes for n in searched)]
            shared += found[:1]
            own += [] if found or code.isdecimal() else [code]
            evidence.has_part_of_code |= bool(found) or any(code in cell.run_together for cell in other)
    evidence.code = max(shared, key=lambda code: (not code.isdecimal(), len(code)), default="")
    evidence.has_code_cell = all(any(cell.is_only(evidence.code) for cell in row) for row in (ours, theirs))
    evidence.has_other_code = any(
        one[:2] == other[:2] and one not in other and other not in one for one in unshared[0] for other in unshared[1]
    )
    if 0 < len(evidence.code) < _LONG_CODE:
        evidence.has_longer_code = any(evidence.code in code for own in unshared for code in own)


def _colourless(code: str, colour: str) -> str:
    """The code without an ending that only stands for the colour, as BK does in RM705BK."""
    for length in (3, 2, 1) if colour else ():
        stem, ending = code[:-length], code[-length:]
        if len(stem) >= _SHORTEST_STEM and re.match(".*".join(map(re.escape, ending)), colour):
            return stem
    return code


def _compare_cells(evidence: Evidence, number: int, ours: Wording, theirs: Wording) -> None:
    only_ours, only_theirs = ours.lacking_in(theirs), theirs.lacking_in(ours)
    evidence.agreeing += min(len(ours.words) - len(only_ours), len(theirs.words) - len(only_theirs))
    evidence.other_size = evidence.other_size or _other_size(ours.sizes, theirs.sizes)
    apart = _unexplained(only_ours, theirs, evidence.code), _unexplained(only_theirs, ours, evidence.code)
    evidence.shares.append(1 - min(len(apart[0]) / len(ours.words), len(apart[1]) / len(theirs.words)))
    if not _say_the_same(evidence, ours, theirs, only_ours, only_theirs):
        rests_on_code = _has_code(evidence.code, ours, theirs, have_own_words=all(apart))
        rests_on_code &= _EXTRAS.isdisjoint(only_ours + only_theirs)
        evidence.rests_on_code |= rests_on_code
        evidence.is_reworded |= not rests_on_code
        evidence.slight_difference = evidence.slight_difference or _in_words(only_ours, only_theirs)
    if not all(apart):
        return
    by_kind = ([[word for word in words if word in kind] for words in apart] for kind in VARIANTS)
    variants = next(filter(all, by_kind), None)
    numbers = [_plain_numbers(words, cell) for words, cell in zip(apart, (ours, theirs), strict=True)]
    lengths = [{len(word) >= _LONG_NUMBER for word in words} for words in numbers]
    has_other_number = not lengths[0].isdisjoint(lengths[1])  # a stock number does not contradict a screen size
    evidence.has_other_number |= has_other_number
    evidence.has_other_variant |= bool(variants)
    evidence.conflicts[number] = _in_words(*(variants or (numbers if has_other_number else apart)))


def _in_words(ours: list[str], theirs: list[str]) -> str:
    """A difference, from the words that only one row has and those that only the other has."""
    quoted = [f"“{' '.join([*dict.fromkeys(words)][:_WORDS_QUOTED])}”" for words in (ours, theirs) if words]
    if len(quoted) == 1:
        return f"the extra {quoted[0]}"
    return " against ".join(quoted) or "moved or repeated words"


def _has_code(code: str, ours: Wording, theirs: Wording, *, have_own_words: bool) -> bool:
    """Whether the code outweighs the cells' wording. A bare number may be the phone that a family shares."""
    if not code or max(len(ours.words), len(theirs.words)) > _LONGEST_TITLE:
        return False
    if not (all(any(code in own for own in cell.spaced_codes) for cell in (ours, theirs))):
        return False
    if code.isdecimal() and not (ours.has_number_as_code or theirs.has_number_as_code):
        return False
    shared = [word for word in set(ours.words) & set(theirs.words) if word not in code]
    is_telling = len(code) > _LONG_CODE and not code.isdecimal()
    return len(shared) >= (1 if is_telling else 2) or not have_own_words


def _plain_numbers(words: list[str], cell: Wording) -> list[str]:
    within_codes = " ".join(code for code in cell.codes if not code.isdecimal())
    return [word for word in words if is_number(word) and word not in within_codes]


def _say_the_same(
    evidence: Evidence, ours: Wording, theirs: Wording, only_ours: list[str], only_theirs: list[str]
) -> bool:
    """Whether two cells differ only in order, in a word such as "Ltd", or by a typo, which is then counted."""
    our_numbers, their_numbers = (list(filter(is_number, cell.words)) for cell in (ours, theirs))
    if our_numbers != their_numbers or not _DIRECTIONS.isdisjoint(ours.words):
        return False
    if not (only_ours and only_theirs):
        return _FILLERS.issuperset(only_ours + only_theirs)
    is_typo = len(only_ours) == len(only_theirs) == 1 and _is_typo(only_ours[0], only_theirs[0])
    evidence.typos += is_typo
    return is_typo


def _is_typo(one: str, other: str) -> bool:
    """One letter is added, changed or swapped. Not the first or the last, as in Daniela and Daniele."""
    start, end = _shared_start(one, other), _shared_start(one[::-1], other[::-1])
    ours, theirs = one[start : len(one) - end], other[start : len(other) - end]
    is_slip = max(len(one), len(other)) - start - end <= 1 or (len(ours) == 2 and ours == theirs[::-1])
    return is_slip and start > 0 and end > 0 and min(len(one), len(other)) >= _SHORTEST_WITH_A_TYPO


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differences, min(len(one), len(other)))


def _unexplained(words: list[str], other: Wording, code: str) -> list[str]:
    """Those that are no part of the shared code, and no initial, short form or misspelling of a word of the other."""
    parts = words_in(code)
    words = [word for word in words if word not in parts and not (len(word) > 2 and word in code)]
    if len(words) > _LONGEST_TITLE:
        return words
    return [word for word in words if is_number(word) or not any(_resemble(word, theirs) for theirs in other.words)]


def _resemble(one: str, other: str) -> bool:
    if one[0] != other[0]:
        return False
    return one.startswith(other) or other.startswith(one) or SequenceMatcher(None, one, other).ratio() >= 0.8


def _all_sizes(row: Row, fields: Sequence[Field]) -> Sizes:
    """Less those of a description, which may be of something else."""
    sizes: Sizes = {}
    for cell in (cell for cell, own in zip(row, fields, strict=True) if not own.is_detail or len(cell.words) == 2):
        for unit, amounts in cell.sizes.items():
            sizes[unit] = sizes.get(unit, {}) | amounts
    return sizes


def _other_size(ours: Sizes, theirs: Sizes) -> str:
    for unit, amounts in ours.items():
        others = theirs.get(unit, {})
        only_ours, only_theirs = _unlike(amounts, others), _unlike(others, amounts)
        if only_ours and only_theirs:
            return f"“{only_ours[0]}” against “{only_theirs[0]}”"
    return ""


def _unlike(amounts: Mapping[float, str], others: Iterable[float]) -> list[str]:
    return [text for one, text in amounts.items() if all(abs(one - other) > _ROUNDING * abs(one) for other in others)]
