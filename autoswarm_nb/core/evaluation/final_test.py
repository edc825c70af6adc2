"""What a tuning's test showed, in words that follow from its figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from ..base.figures import counted, first_few, listed
from ..base.remedies import Advice
from ..base.wilson import wilson_interval
from ..config.team import every_agent
from ..teams.estimate import call_range
from . import verdicts
from .comparison import Score
from .evaluate import Contender, Evaluation
from .search import Search
from .splitting import FEWEST_ROWS, TEST_SHARE

_NOTICEABLE = 0.02
_GOOD = 0.7
_FEW, _MOST_NAMED = 3, 4


@dataclass(frozen=True)
class FinalTest:
    evaluation: Evaluation
    search: Search
    finalists: Mapping[str, Contender]
    """Under "tuned" is the winner, and under "chosen" the search's choice, which the test may have overruled."""
    tested: Sequence[int]
    planned: int
    """How many rows were kept for the test."""
    target: float | None

    def scores(self) -> tuple[Score, ...]:
        winner, held_out = self.finalists["tuned"], self._held_out
        others = [
            replace(self.evaluation.score(contender, self._searched(contender), winner), held_out=False)
            for contender in dict.fromkeys([winner, *self.search.tried])
            if contender not in held_out and self._searched(contender)
        ]
        others.sort(key=lambda score: (score.name != winner.name, -score.rows, -score.correct))
        return (*held_out.values(), *others)

    def verdict(self) -> str:
        winner = self.finalists["tuned"]
        if refusal := self._no_verdict[0]:
            return refusal
        if not self.tested:
            return f"“{winner.name}” is the best so far. It was not tested on untouched rows, so there is no figure."
        tuned = self._held_out[winner]
        rivals = {"the starting team": self.search.start, "one agent": self.search.single}
        others = {name: self._held_out[rival] for name, rival in rivals.items() if rival is not winner}
        subject = "the starting team, which was kept," if winner is self.search.start else f"“{winner.name}”"
        sentences = [
            "No model is needed." if self._needs_no_model else "",
            f"On {counted(tuned.rows, 'untouched row')}, {subject} scores {tuned.accuracy:.0%} "
            + "({:.0%} to {:.0%}), against ".format(*tuned.interval)
            + listed(f"{score.accuracy:.0%} for {name}" for name, score in others.items())
            + ".",
            self._about_the_classes(tuned, list(others.values())),
            "That is too few rows to go by." if self._is_too_small else self._about_a_better_rival(),
            "That is not clearly above chance." if self._is_chance else "",
            self._about_the_target(tuned),
            verdicts.costs(tuned, others, is_rough=winner.team.escalate is not None),
        ]
        return " ".join(filter(None, sentences))

    def notes(self) -> list[str]:
        if not self.tested or self._no_verdict[0]:
            return list(filter(None, self._no_verdict[1:]))
        winner, chosen = self.finalists["tuned"], self.finalists["chosen"]
        tuned, notes = self._held_out[winner], []
        if chosen is not winner:
            lost = self._held_out[chosen]
            recall = f", with a mean recall of {_mean_recall(lost):.0%}," if self._counts_recall(lost) else ""
            notes.append(
                f"The search chose “{chosen.name}”, but it scored {lost.accuracy:.0%} on the test{recall} "
                "and was overruled. Since the test picked the winner, its figure may be a little high."
            )
        if self._is_chance and not self._counts_recall(tuned):
            notes.append(
                f"One label for every row would score {self._commonest_share:.0%}. "
                "Check that the labels fit their rows."
            )
        if failures := [f"{score.name} {score.failed:,}" for score in self._held_out.values() if score.failed]:
            notes.append(f"Test rows that failed count as wrong: {', '.join(failures)}.")
        if self._counts_recall(tuned) and (few := [f"“{n}”" for n, (_, rows) in tuned.recall.items() if rows < _FEW]):
            named = first_few(few, _MOST_NAMED)
            notes.append(f"The test has under {_FEW} rows of {named}, so it says little about those. Label more.")
        rough = "" if self._is_too_small else verdicts.rows_needed(tuned, TEST_SHARE)
        return list(filter(None, [*notes, verdicts.missed_classes(tuned), rough]))

    def objection(self, more_budget: str) -> str:
        """Why the winner should not be put to work, if there is a reason."""
        winner = self.finalists["tuned"]
        if self._no_verdict[0] or (self.tested and not self._held_out[winner].correct):
            return "The best team got no labelled row right."
        if self._is_too_small:
            cause = f"Only {len(self.tested):,} of {counted(self.planned, 'test row')} were tried, too few to go by. "
            return Advice(cause, more_budget) if more_budget else cause.strip()
        if not self.search.can_win(winner):
            return "Every team gave one answer to all the rows. Describe the labels in the task, or use another model."
        return ""

    @property
    def calls_for_all_rows(self) -> int:
        """The most calls that the whole test takes."""
        return self.planned * sum(call_range(contender.team)[1] for contender in set(self.finalists.values()))

    @cached_property
    def _held_out(self) -> dict[Contender, Score]:
        winner = self.finalists["tuned"]
        finalists = self.finalists.values() if self.tested else ()
        return {contender: self.evaluation.score(contender, self.tested, winner) for contender in finalists}

    @cached_property
    def _no_verdict(self) -> tuple[str, str]:
        """Why there is no verdict, if so, and a note. A lookup's right answers count, unless every model failed."""
        winner = [] if self.search.every_model_failed else [self.finalists["tuned"]]
        return verdicts.no_verdict(self.evaluation, [*self.search.paid, *winner], [*self.search.judged, *self.tested])

    @property
    def _is_too_small(self) -> bool:
        return len(self.tested) < min(self.planned, FEWEST_ROWS)

    @property
    def _needs_no_model(self) -> bool:
        winner = self.finalists["tuned"]
        if every_agent(winner.team) or self._is_too_small or self._is_chance:
            return False
        if self.target is not None:
            return self._reaches_the_target
        # Where every model is as poor, the test shows only that these models do not help.
        return self._better_rival is None and self.search.merit.of(winner, self.tested) >= _GOOD

    @cached_property
    def _better_rival(self) -> Contender | None:
        """A finalist that did noticeably better on the test, though not by enough to overrule the search."""
        merit, winner = self.search.merit, self.finalists["tuned"]
        best = self.search.ranked([winner, *filter(self.search.can_win, self._held_out)], self.tested)[0]
        return best if merit.of(best, self.tested) - merit.of(winner, self.tested) > _NOTICEABLE else None

    @cached_property
    def _commonest_share(self) -> float:
        """What the best single label scores on the test rows. It is 0 where the answers are not labels."""
        if "commonest" not in self.finalists:
            return 0
        labels = Counter(repr(self.evaluation.scorer.right_answer(position)) for position in self.tested)
        return max(labels.values()) / len(self.tested)

    @property
    def _is_chance(self) -> bool:
        if self._is_too_small:
            return False
        tuned = self._held_out[self.finalists["tuned"]]
        if not self._counts_recall(tuned):
            return 0 < self._commonest_share >= tuned.interval[0]
        # The mean of the recalls is as uncertain as an accuracy on this many rows. A constant gets one class right.
        rows = len(tuned.recall) ** 2 / sum(1 / total for _, total in tuned.recall.values())
        return wilson_interval(_mean_recall(tuned) * rows, rows)[0] <= 1 / len(tuned.recall)

    @property
    def _reaches_the_target(self) -> bool:
        return self.search.passes_the_test(self.finalists["tuned"], self.tested)

    def _counts_recall(self, score: Score) -> bool:
        return self.search.merit.counts_recall and len(score.recall) > 1 and not score.fields

    def _searched(self, contender: Contender) -> list[int]:
        return [position for position in self.search.rows if position in contender.rows]

    def _about_the_classes(self, tuned: Score, others: Sequence[Score]) -> str:
        if not self._counts_recall(tuned):
            return ""
        rest = listed(f"{_mean_recall(score):.0%}" for score in others)
        return f"The classes are unequal, so their mean recall counts too: {_mean_recall(tuned):.0%}, against {rest}."

    def _about_a_better_rival(self) -> str:
        if (rival := self._better_rival) is None:
            return ""
        score = self._held_out[rival]
        figure = (
            f"a mean recall of {_mean_recall(score):.0%}" if self._counts_recall(score) else f"{score.accuracy:.0%}"
        )
        why = "the target asks for the cheapest" if self.target and self._reaches_the_target else "that may be chance"
        return f"“{score.name}” did better here, with {figure}, but {why}."

    def _about_the_target(self, tuned: Score) -> str:
        if self.target is None:
            return ""
        if not self._reaches_the_target:
            when = " once the rare classes count" if tuned.accuracy >= self.target else ""
            return f"It misses the target of {self.target:.0%}{when}."
        sure = "" if tuned.interval[0] >= self.target else ", though not surely"
        return f"It reaches the target of {self.target:.0%}{sure}."


def _mean_recall(score: Score) -> float:
    return fmean(found / total for found, total in score.recall.values())
