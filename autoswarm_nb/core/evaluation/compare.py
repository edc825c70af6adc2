"""`Team.compare`: the team, one agent and that agent's majority vote, on the same rows."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import TYPE_CHECKING, Any

from ..base.errors import BudgetExceeded
from ..base.usage import Usage
from ..bulk.budget import RemainingBudget, RowCost
from ..bulk.job import RowJob, RowOutcome
from ..bulk.map import column_of, run_here, why, without_samples
from ..bulk.progress import ShowProgress
from ..bulk.results import RowResults
from ..bulk.rows import Rows
from ..config.team import TeamConfig
from ..context.load import LoadedContext, load
from ..context.tables import Table
from .baselines import majority_of, samples_to_match, single_agent
from .comparison import Comparison, Score
from .scoring import Scorer
from .significance import mcnemar_p, wilson_interval

if TYPE_CHECKING:
    import pandas as pd


# The three take turns on a few rows at a time, so that a stop leaves rows that all of them have answered.
_SHORT_ROUND = 10
_SIGNIFICANT = 0.05


@dataclass
class _Contender:
    name: str
    job: RowJob
    outcomes: list[RowOutcome] = field(default_factory=list)
    marks: list[bool] = field(default_factory=list)
    errors: list[str | None] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """For each row, its share of its round's time."""

    def __post_init__(self) -> None:
        self.row_cost = RowCost(self.job)

    @property
    def usual_steps(self) -> float:
        return mean([outcome.steps for outcome in self.outcomes if outcome.error is None] or [1])


def compare(
    team: TeamConfig, rows: Any, template: str, *, expected: str | Callable[..., Any], schema: Any, show: ShowProgress
) -> Comparison:
    table = Rows(rows, template)
    if not len(table):
        raise ValueError("There are no rows to compare on.")
    scorer = Scorer(table, expected, schema)
    context, notes = _without_the_answers(team, table, scorer, schema)
    evaluation = _Evaluation(team, list(table.tasks()), scorer, context, schema)
    with evaluation.results.shown(show(f"{team.name} against one agent", 3 * len(table))) as refresh:
        try:
            stop = evaluation.run(refresh)
        except KeyboardInterrupt as interrupt:
            stop = interrupt
    if stop is not None and not evaluation.judged:
        raise stop
    if stop is not None:
        notes.append(f"Only the first {evaluation.judged:,} of {len(table):,} rows were compared. {why(stop)}")
    scores = tuple(
        _score(contender, evaluation.contenders[0], evaluation.judged) for contender in evaluation.contenders
    )
    frame, differ = _frame(evaluation, table, scorer)
    result = Comparison(scores, _verdict(scores), frame, frame[differ], (*notes, *_caveats(team, scores)))
    if stop is None or isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        return result
    stop.results = result  # type: ignore[attr-defined]
    stop.add_note(f"The comparison of the first {evaluation.judged:,} rows is this error's `results`.")
    raise stop


class _Evaluation:
    def __init__(self, team: TeamConfig, tasks: list[str], scorer: Scorer, context: LoadedContext, schema: Any) -> None:
        self.tasks = tasks
        self.results = RowResults(3 * len(tasks))
        self.judged = 0
        self.contenders = [
            _Contender("Team", RowJob.of(team, context, schema)),
            _Contender("Single agent", RowJob.of(single_agent(team), context, schema)),
        ]
        self._scorer = scorer
        self._context = context
        self._remaining = RemainingBudget(team.budget)
        self._has_marked = False

    def run(self, refresh: Callable[[], object]) -> BaseException | None:
        def tick() -> None:
            refresh()
            self._remaining.check_time()

        while self.judged < len(self.tasks):
            is_short = self._remaining.is_limited or not self.judged
            width = _SHORT_ROUND if is_short else max(self.contenders[0].job.team.max_concurrency, _SHORT_ROUND)
            end = min(self.judged + width, len(self.tasks))
            for number in range(3):
                if number == len(self.contenders):
                    self.contenders.append(self._voters())
                if stop := self._play(number, range(self.judged, end), tick):
                    return stop
            self.judged = end
        return None

    def _voters(self) -> _Contender:
        team, single = self.contenders
        samples = samples_to_match(team.usual_steps, single.usual_steps)
        voter, vote = single_agent(team.job.team, sampled=True), majority_of(samples, self._scorer.key)
        contender = _Contender(f"Vote of {samples}", RowJob.of(voter, self._context, team.job.schema, vote))
        contender.row_cost.amounts = {name: samples * amount for name, amount in single.row_cost.amounts.items()}
        return contender

    def _play(self, number: int, positions: range, tick: Callable[[], None]) -> BaseException | None:
        contender, first = self.contenders[number], number * len(self.tasks)
        tasks = [(first + position, self.tasks[position]) for position in positions]
        began = time.perf_counter()
        if stop := run_here(contender.job, tasks, self._remaining, contender.row_cost, self.results.record, tick):
            return stop
        contender.seconds += [(time.perf_counter() - began) / len(tasks)] * len(tasks)
        broken = None
        for position in positions:
            outcome = self.results.outcomes[first + position]
            assert outcome is not None
            mark, error = False, outcome.error
            if error is None:
                try:
                    mark, self._has_marked = self._scorer.is_right(position, outcome.answer), True
                except Exception as problem:
                    broken, error = problem, f"The scoring function raised {problem!r}."
            contender.outcomes.append(outcome)
            contender.marks.append(mark)
            contender.errors.append(error)
        if broken is not None and not self._has_marked:
            broken.add_note("The scoring function failed on each of the first answers, so the comparison stopped.")
            return broken
        return None


def _without_the_answers(team: TeamConfig, rows: Rows, scorer: Scorer, schema: Any) -> tuple[LoadedContext, list[str]]:
    secrets = {name.casefold() for name in scorer.secrets}
    words = set(re.findall(r"\w+", " ".join([*rows.columns, *secrets]).casefold()))

    def holds_answers(item: str | Table) -> bool:
        if isinstance(item, Table):
            return any(column.casefold() in secrets for column in item.columns)
        text = item.casefold()
        is_a_key = any(f"{json.dumps(name, ensure_ascii=False)}:" in text for name in secrets)
        return is_a_key or any(map(is_a_header, text.splitlines()))

    def is_a_header(line: str) -> bool:
        """Of a table that was pasted as text."""
        cells = set(re.findall(r"\w+", line))
        return len(cells) > 1 and cells <= words and any(name in line for name in secrets)

    context = load(team.context or {})
    withheld = [name for name, item in context.items() if holds_answers(item)]
    kept = without_samples(context, rows, schema)
    notes = [
        f"{name!r} may hold the right answers, so no agent got it. The boss saw it, or a profile of it, in the design."
        for name in withheld
    ]
    return {name: item for name, item in kept.items() if name not in withheld}, notes


def _score(contender: _Contender, team: _Contender, rows: int) -> Score:
    outcomes, marks = contender.outcomes[:rows], contender.marks[:rows]
    replayed = sum((outcome.replayed for outcome in outcomes), Usage())
    usage = sum((outcome.usage for outcome in outcomes), replayed)
    return Score(
        name=contender.name,
        correct=sum(marks),
        rows=rows,
        failed=sum(error is not None for error in contender.errors[:rows]),
        interval=wilson_interval(sum(marks), rows),
        p_value=None if contender is team else mcnemar_p(team.marks[:rows], marks),
        calls=usage.calls,
        tokens=usage.tokens,
        cost=usage.cost,
        seconds=None if replayed.calls else sum(contender.seconds[:rows]),
        replayed=replayed.calls,
    )


def _frame(evaluation: _Evaluation, rows: Rows, scorer: Scorer) -> tuple[pd.DataFrame, list[bool]]:
    """The table of rows, and on which of them the contenders differ."""
    import pandas as pd

    count = evaluation.judged
    columns: dict[str, Any] = {"task": evaluation.tasks[:count]}
    if scorer.labels is not None:
        columns["expected"] = scorer.labels[:count]
    stances = []
    for name, contender in zip(("team", "single", "vote"), evaluation.contenders, strict=True):
        outcomes = contender.outcomes[:count]
        columns[name] = column_of([None if o.error else scorer.shown(o.answer) for o in outcomes])
        columns[f"{name}_correct"] = contender.marks[:count]
        columns[f"{name}_error"] = pd.array(contender.errors[:count], dtype="string")
        keys = [None if outcome.error else scorer.key(outcome.answer) for outcome in outcomes]
        stances.append(zip(keys, contender.marks, strict=False))
    return pd.DataFrame(columns, index=rows.index[:count]), [len(set(row)) > 1 for row in zip(*stances, strict=True)]


def _verdict(scores: Sequence[Score]) -> str:
    team, single, vote = scores
    rivals = {f"a single agent ({single.accuracy:.0%})": single, f"a {vote.name.lower()} ({vote.accuracy:.0%})": vote}
    by_result: dict[str, list[str]] = {}
    for name, rival in rivals.items():
        is_clear = rival.p_value is not None and rival.p_value < _SIGNIFICANT
        result = "beats" if team.correct > rival.correct else "loses to"
        by_result.setdefault(result if is_clear else "shows no clear difference from", []).append(name)
    findings = ", and ".join(f"{result} {' and '.join(names)}" for result, names in by_result.items())
    return f"On {team.rows:,} {'row' if team.rows == 1 else 'rows'}, the team ({team.accuracy:.0%}) {findings}."


def _caveats(team: TeamConfig, scores: Sequence[Score]) -> list[str]:
    notes = []
    if failures := [f"{score.name} {score.failed:,}" for score in scores if score.failed]:
        notes.append(f"Rows that failed count as wrong: {', '.join(failures)}.")
    if any(score.replayed for score in scores):
        notes.append("Calls replayed from the cache are counted too, with estimates of their tokens and cost.")
    if len({agent.model_name for agent in team.agents}) > 1:
        notes.append(f"The team mixes models. The single agent uses the first, {team.agents[0].model_name}.")
    return notes
