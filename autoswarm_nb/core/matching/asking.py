"""The unclear rows, put to the team: one task for each, which is to choose among its candidates or refuse them all."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

from ..base.figures import counted
from ..base.prompts import prompt_text
from ..bulk.budget import RowCost
from ..bulk.job import RowJob
from ..bulk.projection import in_words
from ..bulk.workload import Workload
from ..config.team import TeamConfig, every_agent, snapshot, stages, whole_context
from ..data.load import load
from ..teams.estimate import TaskSize, estimate
from .sides import Side, Sides
from .verdicts import LETTERS, NONE, Choice

_CELL_CHARS, _DETAIL_CHARS = 1_000, 100
_SHORT_REPLY_TOKENS = 20


def with_models_only(team: TeamConfig) -> TeamConfig:
    """A copy without examples, which answer another question, or the stages that have nothing else."""
    working = [stage for stage in stages(snapshot(team)) if stage.agents] or [snapshot(team)]
    for stage, later in pairwise([*working, None]):
        assert stage is not None
        stage.examples, stage.escalate, stage.pack = None, later, 1
    first = working[0]
    first.budget, first.cache, first.task = team.budget, team.cache, team.task
    return first


class Questions:
    def __init__(self, team: TeamConfig, sides: Sides, choices: Mapping[int, Choice]) -> None:
        self._team, self._sides, self._choices = team, sides, choices
        criterion = (team.task or "").strip() or prompt_text("matching/criterion")
        self._opening = prompt_text("matching/choose").format(criterion=criterion)
        self._tasks = {position: self._task(position) for position in choices}

    def projection(self) -> str:
        brief = snapshot(self._team)
        for agent in every_agent(brief):
            agent.max_tokens = _SHORT_REPLY_TOKENS
        cost = in_words(estimate(brief, TaskSize.of(self._tasks.values()), len(self._tasks)))
        return f"Projected for {counted(len(self._tasks), 'unclear row')}: {cost}, with short replies and no cache."

    def ask(self, work: Workload) -> None:
        """Each number of candidates has its own schema, so that a reply cannot name one that was not offered."""
        context, row_cost = load(whole_context(self._team) or {}), None
        for count in sorted({len(choice.offered) for choice in self._choices.values()}):
            answers: Any = Literal[(*LETTERS[:count], NONE)]
            job = RowJob.of(self._team, context, answers, assessed=True)
            row_cost = row_cost or RowCost(job)
            tasks = [(at, task) for at, task in self._tasks.items() if len(self._choices[at].offered) == count]
            work.run(job, tasks, row_cost)

    def _task(self, position: int) -> str:
        left, right = self._sides.left, self._sides.right
        offered = zip(LETTERS, self._choices[position].offered, strict=False)
        lines = [f"{letter}: {_record(right, candidate.position)}" for letter, candidate in offered]
        return "\n".join([self._opening, "", "Candidates:", *lines, "", f"Record: {_record(left, position)}"])


def _record(side: Side, position: int) -> str:
    main, details = side.parts(position)
    has_names = len(side.columns) - len(side.details) > 1
    parts = [f"{f'{name}: ' if has_names else ''}{_cut(text, _CELL_CHARS)}" for name, text in main.items()]
    for name, text in details.items():
        # A description often opens with the title, which would take up its room.
        if rest := text.removeprefix(next(iter(main.values()), "")).lstrip(" /,.-"):
            parts.append(f"{name}: {_cut(rest, _DETAIL_CHARS)}")
    return "; ".join(parts)


def _cut(text: str, most: int) -> str:
    """At a space, since half of a number would be another number."""
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0]}…"
