"""The search for the best design: many candidates on a few rows, then fewer on more. It never sees a test row."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial

from ..base.errors import DesignError, ModelError
from ..bulk.map import models_of
from ..bulk.packing import why_not_packed
from ..config.agent import route_of
from ..config.team import TeamConfig, every_agent, stages, with_pack
from ..data.load import LoadedContext
from ..engine.plan import Plan
from ..teams.estimate import call_range
from ..teams.labels import label_key
from . import cascading
from .candidates import BOSS_DESIGNS, Candidates
from .evaluate import Contender, Evaluation
from .splitting import Split

_ROUNDS = (8, 24, 64, 200)
"""How many rows the candidates have met by the end of each round."""
_SURVIVORS, _EARLIER_SURVIVORS = (3, 3, 2), (3, 2, 2)
_REVISIONS = 2
_ROUNDING = 1e-9
_GOOD_LOOKUP, _EARLIER_GOOD_LOOKUP = 0.95, 0.9
_HOPELESS = 0.05
_CLEAR = 0.2
"""The p below which a dearer design is taken to be better. It is lenient, since to be wrong costs only money."""
_WIDEST_TIE = 0.02
"""A cheaper design that is further behind is not level with the best, however few the rows."""
_CAUTION = 1
_THRIFT = 0.02
"""How much of its last stage's merit the cheaper of two cascades may give up."""


class Search:
    def __init__(
        self,
        team: TeamConfig,
        evaluation: Evaluation,
        context: LoadedContext,
        candidates: Candidates[TeamConfig],
        split: Split,
        target: float | None,
        pack: int = 1,
    ) -> None:
        """`pack` is the size of pack to try the best design in."""
        rows, self.merit = split.search, split.merit
        self.notes: list[str] = []
        self.judged: Sequence[int] = []
        """The rows of the last round that was finished."""
        self.rows = rows[: _ROUNDS[-1]]
        self._evaluation = evaluation
        self._candidates = candidates
        self._target = target
        self._pack = pack
        self._enter = partial(evaluation.contender, context=context)
        self._rounds = [*(rows[:count] for count in _ROUNDS if 1.25 * count <= len(self.rows)), self.rows]
        self.start = self._enter("Starting team", team)
        self.single = self._enter("One agent", candidates.one_agent())
        self.free = {column: self._assessed(lookup) for column, lookup in candidates.without_a_model().items()}
        self.paid = [self.start, self.single, *map(self._assessed, candidates.variations())]
        self._cascades: list[Contender] = []
        self._model_count = len(set(models_of(*(contender.team for contender in self.paid))))

    @property
    def tried(self) -> list[Contender]:
        return [contender for contender in (*self.free.values(), *self.paid, *self._cascades) if contender.rows]

    @property
    def every_model_failed(self) -> bool:
        errors = [row.error for contender in self.paid for row in contender.rows.values()]
        return bool(errors) and all(errors)

    def most_work(self) -> tuple[int, int, int]:
        """The most rows and calls of the search, retries and repairs aside, and the most calls for a winner's row."""
        calls = [call_range(contender.team)[1] for contender in self.paid] + [most for _, most in BOSS_DESIGNS.values()]
        sizes = list(map(len, self._rounds))
        rows = len(self.free) * sizes[-1] + len(calls) * sizes[0]
        total = len(BOSS_DESIGNS) + sum(calls) * sizes[0]
        for survivors, before, after in zip(_SURVIVORS, sizes, sizes[1:], strict=False):
            kept = survivors + self._model_count + (self._target is not None)
            more = kept * (after - before) + _REVISIONS * after
            rows, total = rows + more, total + 1 + more * max(calls)
        if self._pack > 1:
            rows, total = rows + sizes[-1], total + math.ceil(sizes[-1] / self._pack)
        return rows, total, sum(sorted(calls)[-2:])

    def run(self) -> None:
        for contender in self.free.values():
            self._evaluation.run(contender, self._rounds[-1])
        self._drop_lookups_that_cannot_answer()
        if self._no_model_could_win():
            self.judged = self.rows
            self.notes.append("No model was tried in the search, since none could have displaced the free winner.")
            return
        self._run_all(self.paid, self._rounds[0])
        if self.every_model_failed:
            return
        for name in BOSS_DESIGNS:
            if team := self._written(self._candidates.design_plan(name), name):
                self._run_all([self._added(team)], self._rounds[0])
        alive, self.judged = list(self.paid), self._rounds[0]
        counts = _EARLIER_SURVIVORS if self._candidates.is_earlier else _SURVIVORS
        for number, (survivors, rows) in enumerate(zip(counts, self._rounds[1:], strict=False), 1):
            alive = self._survivors(alive, survivors)
            # They meet mostly new rows, so a rule is not chosen just for the mistakes that it was written from.
            alive += self._revisions(alive[0], number)
            self._run_all(alive, rows)
            self.judged = rows
        self._try_packing()

    def winner(self) -> Contender:
        """The best so far, on the rows that the leaders have all done."""
        rows = self.judged = self.judged or self._rounds[0]
        finalists = [c for c in (*self.free.values(), *self.paid) if c.has_done(rows) and self.can_win(c)]
        self._cascades = self._fitted_cascades(finalists)
        if not (ranked := self.ranked([*finalists, *filter(self.can_win, self._cascades)], rows)):
            return self.start
        best = ranked[0]
        only_lookups = not any(contender.has_done(rows) for contender in self.paid)
        if only_lookups and self.merit.of(best, self.rows) < 0.5:
            return self.start  # a poor lookup is not the best for being the only one measured
        good_enough = [contender for contender in ranked if self.reaches_the_target(contender, rows)]
        level = [contender for contender in ranked if self._is_level(contender, best, rows)]
        return min(good_enough or level, key=lambda contender: self.cost(contender, rows))

    def best_model(self, besides: Collection[Contender] = ()) -> Contender | None:
        """The best of those that ask a model for every row."""
        able = [c for c in self.paid if c not in besides and c.has_done(self.judged) and self.can_win(c)]
        return next(iter(self.ranked(able, self.judged)), None)

    def can_win(self, contender: Contender) -> bool:
        """A constant cannot, whatever it scores. Only a model's may be right for a table whose labels are all one."""
        scorer = self._evaluation.scorer
        answered = {at: row.outcome.answer for at, row in contender.rows.items() if row.outcome.error is None}
        if not scorer.columns or len(set(map(scorer.key, answered.values()))) != 1:
            return True
        labels = {label_key(scorer.right_answer(position)) for position in answered}
        return len(labels) == 1 and bool(every_agent(contender.team))

    def ranked(self, contenders: Sequence[Contender], rows: Sequence[int]) -> list[Contender]:
        return sorted(contenders, key=lambda contender: (-self.merit.of(contender, rows), self.cost(contender, rows)))

    def cost(self, contender: Contender, rows: Sequence[int]) -> tuple[float, float]:
        """A contender's dollars, if every price is known, and then its effort, which decides between free models."""
        outcomes = [contender.rows[position].outcome for position in rows]
        is_priced = all(route_of(agent).traits.price for paid in self.paid for agent in every_agent(paid.team))
        usd = math.fsum(outcome.worth.cost or 0 for outcome in outcomes) if is_priced else 0
        return round(usd, 9), round(math.fsum(outcome.effort for outcome in outcomes))

    def reaches_the_target(self, contender: Contender, rows: Sequence[int]) -> bool:
        return self._target is not None and self.merit.of(contender, rows) >= self._target - _ROUNDING

    def passes_the_test(self, contender: Contender, tested: Sequence[int]) -> bool:
        """Whether it reaches the target by the figures that the user will read."""
        return self._target is not None and self.merit.as_reported(contender, tested) >= self._target - _ROUNDING

    def _is_level(self, contender: Contender, best: Contender, rows: Sequence[int]) -> bool:
        gap = self.merit.of(best, rows) - self.merit.of(contender, rows)
        is_near = gap <= _WIDEST_TIE + _ROUNDING or self._candidates.is_earlier
        return is_near and self.merit.p(best.marks(rows), contender.marks(rows), rows) >= _CLEAR

    def _run_all(self, contenders: Sequence[Contender], rows: Sequence[int]) -> None:
        for contender in contenders:
            self._evaluation.run(contender, rows)

    def _survivors(self, alive: Sequence[Contender], count: int) -> list[Contender]:
        """The best few, the best on each model, which a cascade may want, and the cheapest that is good enough."""
        rows = self.judged
        ranked = self.ranked(alive, rows)
        few = ranked[:count] if self._candidates.is_earlier else _varied(ranked, rows, count)
        leaders = [c for c in few if self.merit.p(ranked[0].marks(rows), c.marks(rows), rows) >= _HOPELESS]
        by_model = {models_of(c.team)[0]: c for c in reversed(ranked) if c not in (self.start, self.single)}
        good_enough = sorted((c for c in ranked if self.reaches_the_target(c, rows)), key=lambda c: self.cost(c, rows))
        return list(dict.fromkeys([*leaders, *(by_model.values() if len(by_model) > 1 else ()), *good_enough[:1]]))

    def _revisions(self, parent: Contender, number: int) -> list[Contender]:
        base = parent.name.partition(" + ")[0]
        suffix = f" {number}" if number > 1 else ""
        teams = [self._candidates.with_worked_examples(parent, f"{base} + worked examples{suffix}")]
        if plan := self._candidates.rewriting_plan(parent, name := f"{base} + new rules{suffix}"):
            teams.append(self._written(plan, name))
        known = [(contender.team.rules, contender.team.examples) for contender in self.paid]
        return [self._added(team) for team in teams if team and (team.rules, team.examples) not in known]

    def _try_packing(self) -> None:
        """Add the best design that can pack, packed, if that makes it cheaper. It must then win like any other."""
        unable = [c for c in self.paid if c.job.pack > 1 or why_not_packed(c.team, c.job.context)]
        if self._pack == 1 or (alone := self.best_model(besides=unable)) is None:
            return
        team, rows = with_pack(alone.team, self._pack), self.judged
        team.name = f"{alone.name}, packed by {self._pack}"
        packed = self._assessed(team)
        self._evaluation.run(packed, first := rows[: self._pack])
        if 2 * sum(row.outcome.was_asked_again for row in packed.rows.values()) > len(first):
            self.notes.append("Packing was dropped: most rows of the first pack had to be asked again alone.")
            return
        self._evaluation.run(packed, rows)
        if self.cost(packed, rows) >= self.cost(alone, rows):
            self.notes.append("Packing was dropped, since it saved nothing.")
            return
        self.paid.append(packed)
        self.notes.append(
            f"Packed by {self._pack}, “{alone.name}” got {sum(packed.marks(rows))} of the search's {len(rows)} rows "
            f"right, against {sum(alone.marks(rows))} row by row."
        )

    def _fitted_cascades(self, finalists: Sequence[Contender]) -> list[Contender]:
        """Cascades into the best model: from each cheaper contender, and from the best free one ahead of those."""
        if (strong := self.best_model()) is None:
            return []
        firsts = [cheap for cheap in finalists if cheap.team.escalate is None and cheap.job.pack == 1]
        two = [joined for cheap in firsts for joined in self._joined(cheap, strong)]
        free = self.ranked([contender for contender in finalists if not every_agent(contender.team)], self.judged)
        behind = [cascade for cascade in two if cascade.team.agents]
        return [*two, *(three for first in free[:1] for cascade in behind for three in self._joined(first, cascade))]

    def _joined(self, cheap: Contender, strong: Contender) -> list[Contender]:
        cascades: list[Contender] = []
        rows, is_earlier = self.judged, self._candidates.is_earlier
        may_lose, aim = None if is_earlier else _THRIFT, "cheaper"
        if self._target is not None:
            may_lose, aim = self.merit.of(strong, rows) - self._target, "for the target"
        for threshold in cascading.thresholds(cheap, strong, rows, self.merit, may_lose, 0 if is_earlier else _CAUTION):
            team = cascading.joined(cheap, strong, threshold)
            name = " → ".join(stage.name for stage in stages(team)) + (f" ({aim})" if cascades else "")
            cascade = self._enter(name, team)
            cascade.rows = {at: cascading.as_cascade(cheap.rows[at], strong.rows[at], threshold) for at in rows}
            if self.cost(cascade, rows) < self.cost(strong, rows):
                cascades.append(cascade)
        return cascades

    def _assessed(self, team: TeamConfig) -> Contender:
        return self._enter(team.name, team, assessed=True)

    def _added(self, team: TeamConfig) -> Contender:
        self.paid.append(contender := self._assessed(team))
        return contender

    def _written(self, plan: Plan[TeamConfig], name: str) -> TeamConfig | None:
        """The design that a model writes by this plan, or None and a note if it fails."""
        try:
            return self._evaluation.work.perform(plan)
        except (DesignError, ModelError) as error:
            if error.systemic:
                raise
            self.notes.append(f"“{name}” was not tried. {error}")
            return None

    def _no_model_could_win(self) -> bool:
        """Whether a free design is good enough, or so good that even a perfect model would not clearly beat it."""
        rows = self.rows
        if not (free := self.ranked(list(filter(self.can_win, self.free.values())), rows)):
            return False
        if self._target is not None:
            return self.reaches_the_target(free[0], rows)
        least = _EARLIER_GOOD_LOOKUP if self._candidates.is_earlier else _GOOD_LOOKUP
        is_good = self.merit.of(free[0], rows) >= least - _ROUNDING
        return is_good and self.merit.p([True] * len(rows), free[0].marks(rows), rows) >= _CLEAR

    def _drop_lookups_that_cannot_answer(self) -> None:
        if self.free and all(errors := [row.error for row in self.free["lookup"].rows.values()]):
            self.notes.append(f"A lookup with no model was not tried. {errors[0]}")
            self.free.clear()


def _varied(ranked: Sequence[Contender], rows: Sequence[int], count: int) -> list[Contender]:
    """The best `count` that are no copies of a better one, and the best with examples and the best without.

    A few rows cannot tell designs apart, and copies would crowd out the one that differs.
    """
    distinct: dict[tuple[object, ...], Contender] = {}
    for contender in ranked:
        team = contender.team
        distinct.setdefault((bool(team.examples), models_of(team)[0], *contender.marks(rows)), contender)
    best_of_its_kind = {bool(contender.team.examples): contender for contender in reversed(ranked)}
    return list(dict.fromkeys([*list(distinct.values())[:count], *best_of_its_kind.values()]))
