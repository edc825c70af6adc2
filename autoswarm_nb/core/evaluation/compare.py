"""`Team.compare`: the team and its rivals on the same rows. By default those are one agent and that agent's vote."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any

from ..base.figures import counted, listed
from ..bulk.map import models_of
from ..bulk.progress import Reporter, hand_over, why
from ..bulk.rows import Rows
from ..bulk.workload import Workload
from ..config.team import TeamConfig, every_agent, every_tool, portable
from ..teams.side_effects import refuse_effects
from ..teams.validate import validate
from . import verdicts
from .baselines import majority_of, samples_to_match, single_agent
from .comparison import Comparison, Score
from .evaluate import Contender, Evaluation
from .leaks import without_the_answers
from .scoring import Expected, Scorer


def compare(
    team: TeamConfig,
    rows: Rows,
    expected: Expected,
    schema: Any,
    against: Mapping[str, TeamConfig] | None,
    reporter: Reporter,
) -> Comparison:
    if not len(rows):
        raise ValueError("There are no rows to compare on.")
    scorer = Scorer(rows, expected, schema)
    scorer.check_labelled()
    _check_rivals(team, against)
    tools = [tool for contender in (team, *(against or {}).values()) for tool in every_tool(contender)]
    refuse_effects(tools, "compare runs each row several times")
    work = Workload(team.budget, len(rows) * (1 + (len(against) if against else 2)))
    contest = _Contest(Evaluation(rows, scorer, schema, work), team, rows, against)
    if scorer.unmatched:
        reporter.caution(scorer.unmatched)
    stop: BaseException | None = None
    label = f"{team.name} against {listed(against) if against else 'one agent'}"
    with work.shown(reporter, label, models_of(team, *(against or {}).values())):
        try:
            contest.run()
        except (KeyboardInterrupt, Exception) as error:
            if not contest.judged:
                raise
            stop = error
    if len(contest.judged) < len(rows):
        reason = why(stop, team) if stop else "They all failed, so no more were paid for."
        contest.notes.append(f"Only the first {len(contest.judged):,} of {len(rows):,} rows were compared. {reason}")
    result = contest.result()
    return hand_over(result, stop, f"The comparison of the first {len(contest.judged):,} rows", team, reporter)


class _Contest:
    def __init__(
        self, evaluation: Evaluation, team: TeamConfig, rows: Rows, against: Mapping[str, TeamConfig] | None
    ) -> None:
        self.judged: list[int] = []
        self._evaluation = evaluation
        self._team = team
        self._has_baselines = not against
        secrets = evaluation.scorer.secrets
        self._context, self.notes = without_the_answers(team, rows, secrets, evaluation.schema)
        self._contenders = {"team": evaluation.contender("Team", team, self._context)}
        """The contenders, by the names of their columns in the result."""
        for name, rival in (against or {}).items():
            context, notes = without_the_answers(rival, rows, secrets, evaluation.schema)
            self.notes += [note for note in notes if note not in self.notes]
            rival = portable(rival)
            rival.budget, rival.cache = team.budget, rival.cache or team.cache
            self._contenders[name] = evaluation.contender(name, rival, context)
        if self._has_baselines:
            self._contenders["single"] = evaluation.contender("Single agent", single_agent(team), self._context)

    def run(self) -> None:
        evaluation = self._evaluation
        for positions in evaluation.rounds(range(len(evaluation.tasks)), list(self._contenders.values())):
            for contender in self._contenders.values():
                evaluation.run(contender, positions)
            if self._has_baselines and not self.judged:
                self._contenders["vote"] = self._voters()
                evaluation.run(self._contenders["vote"], positions)
            self.judged += positions
            done = [row for contender in self._contenders.values() for row in contender.rows.values()]
            if all(row.error for row in done) and evaluation.work.usage.calls:
                return

    def result(self) -> Comparison:
        evaluation, contenders, judged = self._evaluation, list(self._contenders.values()), self.judged
        scores = tuple(evaluation.score(contender, judged, contenders[0]) for contender in contenders)
        frame = evaluation.frame(self._contenders, judged)
        refusal, cause = verdicts.no_verdict(evaluation, contenders, judged)
        verdict = refusal or self._verdict(scores)
        notes = [*self.notes, evaluation.scorer.unmatched, cause, *self._caveats(scores)]
        differ = [len({self._marked_key(contender, position) for contender in contenders}) > 1 for position in judged]
        return Comparison(scores, verdict, frame, frame[differ], tuple(filter(None, notes)))

    def _voters(self) -> Contender:
        """One agent that votes as many times as the team takes steps, which only the team's first rows can tell."""
        team, single = (
            mean([row.outcome.steps for row in contender.rows.values() if row.outcome.error is None] or [1])
            for contender in self._contenders.values()
        )
        samples = samples_to_match(team, single)
        voter, vote = single_agent(self._team, sampled=True), majority_of(samples, self._evaluation.scorer.key)
        return self._evaluation.contender(f"Vote of {samples}", voter, self._context, samples, procedure=vote)

    def _marked_key(self, contender: Contender, position: int) -> tuple[str | None, bool]:
        row = contender.rows[position]
        return None if row.outcome.error else self._evaluation.scorer.key(row.outcome.answer), row.is_right

    def _verdict(self, scores: Sequence[Score]) -> str:
        (team, *rivals), (first, *others) = scores, self._contenders.values()
        by_result: dict[str, list[str]] = {}
        unclear, by_name = [], {}
        for rival, contender in zip(rivals, others, strict=True):
            result = "beats" if team.correct > rival.correct else "loses to"
            if not verdicts.is_clear(rival):
                result = "shows no clear difference from"
                unclear.append(contender)
            name = f"a {rival.name.lower()}" if self._has_baselines else rival.name
            by_name[name] = rival
            by_result.setdefault(result, []).append(f"{name} ({rival.accuracy:.0%})")
        findings = ", and ".join(f"{result} {listed(names)}" for result, names in by_result.items())
        sentences = [
            f"On {counted(team.rows, 'row')}, the team ({team.accuracy:.0%}) {findings}.",
            verdicts.too_few_rows(first, unclear, self.judged),
            verdicts.costs(team, by_name),
        ]
        return " ".join(filter(None, sentences))

    def _caveats(self, scores: Sequence[Score]) -> list[str]:
        notes, models = [], models_of(self._team)
        if failures := [f"{score.name} {score.failed:,}" for score in scores if score.failed]:
            notes.append(f"Rows that failed count as wrong: {', '.join(failures)}.")
        if any(score.replayed for score in scores):
            notes.append("Calls replayed from the cache are counted too, at what they cost the first time.")
        if self._has_baselines and len(set(models)) > 1:
            notes.append(f"The team mixes models. The single agent uses the first, {models[0]}.")
        return notes


def _check_rivals(team: TeamConfig, against: object) -> None:
    if against is None:
        if not every_agent(team):
            raise ValueError('This team has no model to make baselines from. Name rivals: against={"other": team}.')
        return
    if not isinstance(against, Mapping) or not against:
        raise TypeError('against must give each rival a name, as in against={"cheaper": other_team}.')
    for name, rival in against.items():
        if not isinstance(name, str) or not isinstance(rival, TeamConfig):
            raise TypeError(f"against must map names to teams, not {name!r} to a {type(rival).__name__}.")
        if name.casefold() in ("task", "expected", "team") or name.endswith(("_correct", "_error")):
            raise ValueError(f"{name!r} is the name of one of the result's own columns. Give that rival another.")
        validate(rival)
