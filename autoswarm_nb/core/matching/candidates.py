"""The few rows that each row could be, and how likely each of them is. No model is asked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean

from ..data.nearness.index import Index, roughly_nearest
from ..data.nearness.language import encoder_for
from ..data.nearness.letters import LetterIndex
from ..models.wrappers.cache import Store
from .evidence import Evidence, compare
from .sides import Side, Sides
from .wording import Wording

_NEIGHBOURS, _COMPARED = 10, 6
_FAR_BEHIND = 0.3
"""A neighbour whose likeness is this share of the best one's, or less, is not compared."""
_NO_RIVAL = 0.3
"""Nor is one that is this much less alike than a plain match."""
_BY_MEANING, _LEAST_MEANING, _CLEAR_LEAD = 2, 0.5, 0.1
_MOST_IF_CONTRADICTED = -0.5
"""The highest log-odds of a pair that is contradicted. It is never the likelier answer without a model."""
_FEWEST_INITIALS, _ODDS_OF_INITIALS = 3, 0.5
_CELLS_KEPT = 20_000


@dataclass(frozen=True, slots=True)
class Candidate:
    position: int
    odds: float
    """Against the row having no match."""
    plain_reason: str
    difference: str
    is_ruled_out: bool
    is_equal: bool


class Candidates:
    """Rows that are equal in all that is compared are looked at once, as the first of them."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._wording = lru_cache(_CELLS_KEPT)(Wording)
        self.lefts = _equal_rows(sides.left)
        """For each row that has any text, and is the first of its kind, the positions of all of that kind."""
        self.rights = self.lefts if sides.is_one_table else _equal_rows(sides.right)
        self._left_numbers = {position: number for number, position in enumerate(self.lefts)}
        self._right_positions = list(self.rights)
        searched = [n for n, field in enumerate(sides.fields) if not (field.is_detail or field.is_named_apart)]
        self._fields = searched or [0]
        self._by_spelling = {sides.right.spellings[position]: position for position in self.rights}
        if self.lefts and self.rights:
            right, first = sides.right, self._fields[0]
            self._names = {name: at for at in reversed(self.rights) if (name := right.spellings[at][first])}
            self._initials = {name: at for at in reversed(self.rights) if (name := _initials(right.cells[at][first]))}
            texts = self._texts(sides.right.spellings, self._right_positions)
            queries = texts if sides.is_one_table else self._texts(sides.left.spellings, list(self.lefts))
            self._index = LetterIndex(texts, queries)

    def by_letters(self, position: int) -> list[Candidate]:
        """The likeliest first. Within one table they are earlier rows, so that a pair comes up once."""
        if not self.rights:
            return []
        sides, number = self._sides, self._left_numbers[position]
        found = self._index.nearest(number, _NEIGHBOURS, before=number if sides.is_one_table else None)
        usual = sum(likeness for _, likeness in found[2:]) / (_NEIGHBOURS - 2)
        close = {self._right_positions[n]: like for n, like in found[:_COMPARED] if like > _FAR_BEHIND * found[0][1]}
        if not sides.is_one_table and (twin := self._by_spelling.get(sides.left.spellings[position])) is not None:
            close[twin] = 1.0  # the index may miss it, if thousands of rows begin alike
        candidates, least = [], 0.0
        for other, likeness in close.items():
            if likeness >= least:
                candidates.append(candidate := self._candidate(position, other, likeness, usual))
                least = max(least, likeness - _NO_RIVAL if candidate.plain_reason else 0)
        for other in self._by_initials(position):
            candidates = [candidate for candidate in candidates if candidate.position != other]
            candidates.append(replace(self._candidate(position, other, 0, 0), odds=_ODDS_OF_INITIALS))
        return sorted(candidates, key=lambda candidate: -candidate.odds)

    def by_meaning(self, positions: Sequence[int], store: Store | None) -> tuple[dict[int, list[Candidate]], str]:
        """Candidates for those rows to which one row is clearly the nearest in meaning, and any note for the user."""
        sides = self._sides
        if not (positions and self.rights):
            return {}, ""
        texts = self._texts(sides.right.cells, self._right_positions)
        queries = self._texts(sides.left.cells, positions)
        index = Index(texts, by=encoder_for([*texts, *queries]), store=store)
        wanted = index.vectors_of(queries)
        if wanted is None or index.vectors is None:
            return {}, index.note
        nearest, likenesses = roughly_nearest(wanted, index.vectors, min(_BY_MEANING + 2, len(texts)))
        proposed = {}
        for position, numbers, row in zip(positions, nearest.tolist(), likenesses.tolist(), strict=True):
            others = [(self._right_positions[number], like) for number, like in zip(numbers, row, strict=True)]
            others = [(other, like) for other, like in others if not (sides.is_one_table and other == position)]
            least = max(_LEAST_MEANING, others[_BY_MEANING][1] + _CLEAR_LEAD if others[_BY_MEANING:] else 0)
            close = [other for other, like in others if like >= least and not (sides.is_one_table and other > position)]
            proposed[position] = [self._candidate(position, other, 0, 0) for other in close]
        return proposed, ""

    def evidence(self, position: int, other: int) -> Evidence:
        sides = self._sides
        ours, theirs = sides.left.cells[position], sides.right.cells[other]
        return compare([*map(self._wording, ours)], [*map(self._wording, theirs)], sides.fields)

    def _by_initials(self, position: int) -> list[int]:
        """The row whose name is this one's initials, as IBM is, and the row whose initials are its name."""
        left, field = self._sides.left, self._fields[0]
        found = [
            self._names.get(_initials(left.cells[position][field])),
            self._initials.get(left.spellings[position][field]),
        ]
        return [other for other in found if other is not None and not (self._sides.is_one_table and other >= position)]

    def _candidate(self, position: int, other: int, likeness: float, usual: float) -> Candidate:
        evidence = self.evidence(position, other)
        odds = 0 if evidence.is_ruled_out else math.exp(_log_odds(evidence, likeness, usual))
        is_equal = self._sides.left.spellings[position] == self._sides.right.spellings[other]
        return Candidate(other, odds, evidence.plain_reason, evidence.difference, evidence.is_ruled_out, is_equal)

    def _texts(self, rows: Sequence[Sequence[str]], positions: Sequence[int]) -> list[str]:
        return [" ".join(filter(None, (rows[position][field] for field in self._fields))) for position in positions]


def _initials(text: str) -> str:
    words = [word for word in text.casefold().split() if word.isalpha() and word not in ("of", "and", "the", "for")]
    return "".join(word[0] for word in words) if len(words) >= _FEWEST_INITIALS else ""


def _equal_rows(side: Side) -> dict[int, list[int]]:
    kinds: dict[tuple[str, ...], list[int]] = {}
    for position, spelling in enumerate(side.spellings):
        if any(spelling):
            kinds.setdefault(spelling, []).append(position)
    return {positions[0]: positions for positions in kinds.values()}


def _log_odds(evidence: Evidence, likeness: float, usual: float) -> float:
    """A logistic regression, fitted to labelled products, papers, restaurants, companies and addresses.

    `usual` is the likeness of the row's further neighbours, which is high where many rows look alike.
    """
    shares = evidence.shares or [0]
    terms: list[tuple[float, float]] = [
        (-6.1, 1),
        (2.0, likeness),
        (5.7, likeness - usual),
        (3.2, shares[0]),
        (2.6, fmean(shares)),
        (2.0, bool(evidence.plain_reason)),
        (2.4, evidence.has_part_of_code),
        (-1.6, evidence.has_other_code),
        (-1.6, evidence.has_other_variant),
        (-0.7, evidence.has_other_number),
        (-0.7, evidence.is_contradicted),
        (-0.4, len(evidence.conflicts) / len(shares)),
    ]
    total = sum(weight * value for weight, value in terms)
    return min(total, _MOST_IF_CONTRADICTED) if evidence.is_contradicted else total
