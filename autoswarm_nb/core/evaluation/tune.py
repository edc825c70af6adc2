"""`Team.tune`: search for a better design on some labelled rows, and then test it on the others."""

import math
import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from ..base.errors import BudgetExceeded
from ..base.figures import counted
from ..base.limits import check_count
from ..base.remedies import Advice, Remedy
from ..bulk.map import models_of
from ..bulk.progress import Reporter, hand_over, why
from ..bulk.rows import Rows
from ..bulk.workload import Workload
from ..config.budget import Budget, as_typed, check_budget
from ..config.team import AnyTeam, TeamConfig, every_agent, every_tool, pack_of, snapshot, stages, whole_context
from ..teams.estimate import call_range
from ..teams.side_effects import refuse_effects
from . import earlier
from .candidates import Candidates
from .choosing import upheld
from .evaluate import Contender, Evaluation
from .final_test import FinalTest
from .label_schema import odd_labels
from .leaks import without_the_answers
from .scoring import Expected, Scorer
from .search import Search
from .splitting import plain_split, split_rows
from .tuning import Tuning
from .tuning_report import announcement, changes

TRIES_EACH_ROW = "tuning tries each row with many designs"

_KEPT_FOR_THE_TEST = 0.4
"""The share of the budget that the search may not spend, since an untested winner is worth little."""
_FIRST_TEST_ROWS = 3
_PACK = 10
"""It spares nine tenths of the instructions, and a few dozen labelled rows still fill several packs."""
_RUNNER_UP = "runner-up"
_IN_THE_ROWS = ("tuned", "team", "single", "lookup", "classifier")


def tune(
    team: AnyTeam,
    rows: Rows,
    expected: Expected,
    schema: Any,
    *,
    models: Sequence[str] | None = None,
    target: float | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    reporter: Reporter,
    picked: Collection[int] = (),
    pack: int | None = None,
) -> Tuning[AnyTeam]:
    """`picked` are the rows that were labelled for being doubtful. `pack` is the size of pack to try."""
    _check(team, models, target, budget, seed)
    refuse_effects(every_tool(team), TRIES_EACH_ROW)
    scorer = Scorer(rows, expected, schema)
    scorer.check_matched()
    start: TeamConfig = snapshot(team)
    start.budget = budget or team.budget
    evaluation = Evaluation(rows, scorer, schema, work := Workload(start.budget, 0))
    context, withheld = without_the_answers(team, rows, scorer.secrets, schema)
    split = plain_split(evaluation.tasks, scorer, seed)
    slips = [odd_labels(column.labels, column.name) for column in scorer.columns if schema is None]
    if any(slips):
        reporter.tell(" ".join(filter(None, [*slips, "They count as labels."])))
    is_earlier = earlier.was_recorded_earlier(start, evaluation, split, rows.template, context)
    if not is_earlier:
        split = split_rows(evaluation.tasks, scorer, seed, picked)
    labelled = [*split.search, *split.test]
    candidates = Candidates(start, evaluation, split.search, rows.template, models or (), is_earlier=is_earlier)
    if pack is None:
        pack = pack_of(start) if pack_of(start) > 1 else _PACK
    search = Search(start, evaluation, context, candidates, split, target, 1 if is_earlier or rows.has_files else pack)

    search_rows, search_calls, winner_calls = search.most_work()
    test_calls = len(split.test) * (2 * winner_calls + call_range(start)[1] + 1)
    work.total = search_rows + len(split.test) * (4 + len(search.free))
    reporter.mention(announcement(search, evaluation, split, search_calls + test_calls, start.budget))
    cautions = [*slips, split.caution, candidates.note, earlier.NOTE if is_earlier else "", *withheld]
    with work.shown(reporter, f"Tuning {team.name}", [*models_of(team), *(models or ())]):
        with work.remaining.holding_back(_KEPT_FOR_THE_TEST):
            stop = _until_stopped(search.run)
        if stop is not None:
            cautions.append(Advice("The search stopped early, so this is its best so far. ", why(stop, team)))
        chosen = search.winner()
        finalists = {"tuned": chosen, "team": search.start, "single": search.single, **search.free}
        if not is_earlier and (runner_up := search.best_model(besides=finalists.values())):
            finalists[_RUNNER_UP] = runner_up  # for the test to turn to, if it refutes the winner
        for finalist in () if is_earlier else finalists.values():
            finalist.job = replace(finalist.job, team=candidates.for_the_test(finalist.team, labelled))
        work.total = work.done + len(split.test) * len(set(finalists.values()))
        if isinstance(stop, BudgetExceeded | None) and not search.every_model_failed:
            if late := _until_stopped(lambda: _test(evaluation, finalists, split.test)):
                cautions.append("So did the test." if stop else Advice("The test stopped early. ", why(late, team)))
            stop = late or stop
        work.total = work.done
    if stop is not None and not work.outcomes and not isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        raise stop

    if _RUNNER_UP in finalists and not finalists[_RUNNER_UP].has_done(split.test):
        del finalists[_RUNNER_UP]
    tested = [at for at in split.test if all(contender.has_done([at]) for contender in finalists.values())]
    winner = upheld(chosen, finalists.values(), search, tested)
    finalists |= {"tuned": winner, "chosen": chosen}
    test = FinalTest(evaluation, search, finalists, tested, len(split.test), target)
    final = winner.team if is_earlier else candidates.with_every_label(winner.team, labelled)
    changed = ["Nothing: the starting team was kept."] if winner is search.start else changes(team, final)
    remarks = (*split.remarks, *search.notes)
    result = Tuning(
        team=_handed_over(final, team, context),
        verdict=test.verdict(),
        scores=test.scores(),
        rows=evaluation.frame({name: finalists[name] for name in _IN_THE_ROWS if name in finalists}, sorted(tested)),
        notes=(*test.notes(), *filter(None, cautions), *remarks),
        remarks=remarks,
        usage=work.usage,
        was_interrupted=isinstance(stop, KeyboardInterrupt),
        changes=tuple(changed),
        objection=test.objection(_more_budget(test, stop, start.budget)),
    )
    return hand_over(result, stop, "The tuning so far, with its best team,", team, reporter)


def _more_budget(test: FinalTest, stop: BaseException | None, own: Budget | None) -> str:
    """What to raise for the whole test to be run, if a budget cut it short."""
    if not isinstance(stop, BudgetExceeded) or own is None:
        return ""
    whole, calls = as_typed(own), test.calls_for_all_rows
    needs = f"Testing them all takes about {counted(calls, 'call')}, and the test gets only a part of the budget. "
    again = Advice(" and run again; ", Remedy.WITH_CACHE, ", nothing is paid for twice.")
    if own.calls is not None and whole.calls is not None and _KEPT_FOR_THE_TEST * own.calls < calls:
        share = _KEPT_FOR_THE_TEST * (own.calls / whole.calls if own.calls else 1 / 2)
        enough = 50 * math.ceil(calls / share / 50)
        return Advice(needs, f"About {enough:,} calls would do. ", Remedy.RAISE_CALLS, again, to=enough)
    times = math.ceil(test.planned / max(len(test.tested), 1))
    remedy = Remedy.RAISE_BUDGET if whole.usd is None else Remedy.RAISE_USD
    limit, to = "seconds" if whole.tokens is None else "tokens", max(times * (whole.usd or 0), 0.1)
    return Advice(needs, f"About {times:,} times as much would do. ", remedy, again, limit=limit, to=to)


def _until_stopped(work: Callable[[], None]) -> BaseException | None:
    try:
        work()
    except (KeyboardInterrupt, Exception) as stop:
        return stop
    return None


def _test(evaluation: Evaluation, finalists: Mapping[str, Contender], rows: Sequence[int]) -> None:
    """The runner-up goes last, since a verdict can do without it if the budget cannot pay for it."""
    needed = [contender for role, contender in finalists.items() if role != _RUNNER_UP]
    for positions in evaluation.rounds(rows, [finalists["team"], *needed], _FIRST_TEST_ROWS):
        for contender in needed:
            evaluation.run(contender, positions)
    if _RUNNER_UP in finalists:
        with suppress(BudgetExceeded):
            evaluation.run(finalists[_RUNNER_UP], rows)


def _handed_over(winner: TeamConfig, start: AnyTeam, context: Collection[str]) -> AnyTeam:
    """The winning team, with the starting team's budget and the data that it was measured with."""
    team = snapshot(cast("AnyTeam", winner))
    for stage in stages(team):
        stage.budget = start.budget
    team.context = {name: value for name, value in (whole_context(start) or {}).items() if name in context} or None
    return team


def _check(team: TeamConfig, models: object, target: object, budget: object, seed: object) -> None:
    if not every_agent(team):
        raise ValueError("This team has no model to start from. Tune one that has an agent, such as Team([Agent()]).")
    if isinstance(models, str) or not isinstance(models, Sequence | None):
        raise TypeError(f"models must be a list of names, such as [{models!r}].")
    if target is not None and not (isinstance(target, numbers.Real) and 0 < float(target) <= 1):
        raise ValueError(f"target is an accuracy above 0 and up to 1, such as 0.9, not {target!r}.")
    check_budget(budget)
    check_count("seed", seed, least=0)
