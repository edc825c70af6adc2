"""What is said of a row, given its candidates: with no call where that is safe, and otherwise from a model's choice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ..bulk.job import RowOutcome
from .candidates import Candidate
from .sides import Sides

WORDS, GUESS = "words", "guess"
"""The `answered_by` of a clear case, and of an unclear one that had no model to go to."""
LETTERS, NONE = "ABCDE", "none"

_SURE_OF_A_MATCH, _SURE_OF_NONE = 0.85, 0.95
_SURE_MODEL = 0.9
"""A model that gives no probability is taken to be this sure."""
_MOST_OFFERED = 4
_WORTH_OFFERING = 0.05
"""The least odds of a candidate that the model sees, as a share of the best one's."""
_MOST_CONFIDENCE, _MOST_OF_A_GUESS = 0.99, 0.9
IN_DOUBT = 0.5


@dataclass(frozen=True, slots=True)
class Verdict:
    other: int | None = None
    """The position of the match or, failing that, of the nearest row."""
    is_match: bool = False
    confidence: float | None = None
    answered_by: str | None = None
    reason: str | None = None
    error: str | None = None


class Choice:
    """A row and its candidates, the likeliest first."""

    def __init__(self, sides: Sides, candidates: Sequence[Candidate]) -> None:
        self._sides = sides
        self._open = [candidate for candidate in candidates if not candidate.is_ruled_out]
        self._ruled_out = next((candidate for candidate in candidates if candidate.is_ruled_out), None)
        likely = [one for one in self._open if one.odds >= _WORTH_OFFERING * self._open[0].odds]
        self.offered = [] if self._chance_of(None) >= _SURE_OF_NONE else likely[:_MOST_OFFERED]
        """What a model would choose from. With none, the row plainly has no match."""

    def offer(self, candidates: Sequence[Candidate]) -> None:
        taken = {candidate.position for candidate in self.offered}
        new = [one for one in candidates if not (one.is_ruled_out or one.position in taken)]
        self.offered = [*self.offered, *new][: len(LETTERS)]

    def plain_match(self) -> Verdict | None:
        plain = [candidate for candidate in self._open if candidate.plain_reason]
        if equal := next((candidate for candidate in plain if candidate.is_equal), None):
            return Verdict(equal.position, True, _MOST_CONFIDENCE, WORDS, f"{equal.plain_reason}.")
        if not plain or self._chance_of(plain[0]) < _SURE_OF_A_MATCH:
            return None
        return Verdict(plain[0].position, True, self._chance_of(plain[0]), WORDS, f"{plain[0].plain_reason}.")

    def without_a_model(self) -> Verdict:
        if not self.offered:
            # Spelling cannot rule out a row under another name, so no such verdict is sure.
            near, confidence = self._ruled_out, min(self._chance_of(None), _MOST_OF_A_GUESS)
            reason = f"No match. {self._nearest(near)}" if near else f"No {self._kind} is spelt much like it."
            near = near or next(iter(self._open), None)
            return Verdict(near.position if near else None, False, confidence, WORDS, reason)
        best, *others = self.offered
        confidence = min(self._chance_of(best if best.odds > 1 else None), _MOST_OF_A_GUESS)
        if best.odds <= 1:
            return Verdict(best.position, False, confidence, GUESS, f"Likely none. {self._nearest(best)}")
        reason = f"The most alike{_despite(best)}."
        if others and 2 * others[0].odds > best.odds and not self._sides.is_one_table:
            reason += f" Row {self._sides.right.name_of(others[0].position)} is about as likely."
        return Verdict(best.position, True, confidence, GUESS, reason)

    def from_model(self, outcome: RowOutcome) -> Verdict:
        """Its confidence joins the model's, from its votes or probabilities, to what the words say of its choice."""
        chosen = None if outcome.answer == NONE else self.offered[LETTERS.index(outcome.answer)]
        of_model = _SURE_MODEL if outcome.confidence is None else outcome.confidence
        confidence = fmean([self._chance_of(chosen), of_model])
        if chosen and of_model < _SURE_MODEL and confidence < IN_DOUBT:  # a small model picks one when none fits
            reason = f"{self._nearest(chosen)} The model chose it, but was unsure, and the words are against it."
            return Verdict(chosen.position, False, IN_DOUBT, outcome.answered_by, reason)
        confidence = max(confidence, IN_DOUBT)
        among = f"{len(self.offered)} candidates" if self.offered[1:] else "the one candidate"
        if chosen is None:
            reason = f"The model refused {among}. {self._nearest(self.offered[0])}"
        else:
            reason = f"The model chose {'it from ' if self.offered[1:] else ''}{among}{_despite(chosen)}."
        return Verdict((chosen or self.offered[0]).position, bool(chosen), confidence, outcome.answered_by, reason)

    def unanswered(self, error: str) -> Verdict:
        return Verdict(self.offered[0].position, reason=f"Undecided. {self._nearest(self.offered[0])}", error=error)

    def _chance_of(self, chosen: Candidate | None) -> float:
        """In another table one candidate is the match, at most. Among duplicates, all of them may be."""
        odds = [candidate.odds for candidate in self._open]
        if self._sides.is_one_table:
            odds = [chosen.odds] if chosen else odds[:1]
        elif chosen and chosen not in self._open:
            odds.append(chosen.odds)
        return min((chosen.odds if chosen else 1) / (1 + sum(odds)), _MOST_CONFIDENCE)

    @property
    def _kind(self) -> str:
        return "earlier row" if self._sides.is_one_table else "row"

    def _nearest(self, candidate: Candidate) -> str:
        apart = f": {candidate.difference}" if candidate.difference else ""
        return f"The nearest is row {self._sides.right.name_of(candidate.position)}{apart}."


def _despite(candidate: Candidate) -> str:
    return f", despite {candidate.difference}" if candidate.difference else ""
