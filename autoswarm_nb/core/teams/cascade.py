"""A team at work on a task: its first stage and, for as long as a stage is unsure, the one that it escalates to."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ..analysis.prepared import PreparedContext
from ..architectures import registry
from ..architectures.graphs import Layer, layered
from ..base.errors import ModelError
from ..base.structured import OutputSchema, as_text
from ..config.team import BY_WORDS, TeamConfig, every_agent, every_tool, reports_confidence, stage_names, stages
from ..editions import EARLIER
from ..editions.unnumbered_examples import was_recorded
from ..engine import branches
from ..engine.coordinator import Coordinator, Procedure
from ..engine.prompt import Turn
from ..engine.session import Session
from ..models.wrappers.cache import Store
from ..record import events as ev
from ..record.log import RunLog
from ..tools.toolbox import servers_running
from .confidence import confidence_from, evidence_for
from .examples import Neighbour, encoder_needed_by
from .lookup import in_schema
from .lookups import Lookups
from .side_effects import check_effects

if TYPE_CHECKING:
    import networkx as nx

_MOST_PROBED = 50

Shortcut = Callable[[Session, Sequence[Neighbour]], Awaitable[Turn | None]]
"""Gives the last stage's answer in another way, from the task's nearest examples. With None the stage works."""


@dataclass(frozen=True)
class ReadyTeam:
    """A team with its data prepared, which can take any number of tasks through its stages."""

    team: TeamConfig
    context: PreparedContext
    answer_schema: OutputSchema | None
    procedure: Procedure | None = None
    """Stands in for the team's architecture."""
    scored: bool = False
    """The task is a labelled row, so an example that is that very row is not shown."""
    assessed: bool = False
    """Record a confidence, also for a team that has no use for one."""

    def with_context(self, context: PreparedContext) -> ReadyTeam:
        """A copy for a row that brings images or documents of its own. The examples are not indexed again."""
        other = replace(self, context=context)
        vars(other)["_lookups"] = self._lookups
        return other

    def check(self, session: Session) -> None:
        """Raise any fault in a stage's prices or tools now, so that it cannot waste the calls of an earlier stage."""
        check_effects(self.team)
        for stage in stages(self.team):
            Coordinator(session, stage, self.context, self.answer_schema)

    @property
    def has_examples(self) -> bool:
        return any(stage.examples for stage in stages(self.team))

    async def read_ahead(self, tasks: Sequence[str], store: Store | None) -> None:
        """Find what the examples say about many tasks at once. A task that was left out is looked up in its turn."""
        if not tasks:
            return
        if not self._lookups.by_level:
            await self._make_lookups([RunLog(task, self.team) for task in tasks], store)
        await self._lookups.read_ahead(tasks)

    async def run(self, session: Session, shortcut: Shortcut | None = None) -> None:
        if self.has_examples and not self._lookups.by_level:
            await self._make_lookups([session.log], session.store)
        async with servers_running(every_tool(self.team)):
            await self._run(session, shortcut)

    async def _make_lookups(self, logs: Sequence[RunLog], store: Store | None) -> None:
        """By meaning, unless the cache shows that an earlier release ran these tasks, which matched by words."""
        was_by_words = None
        is_open = any(stage.examples and stage.matched_by is None for stage in stages(self.team))
        if is_open and store is not None and not store.fresh and every_agent(self.team):
            by_words = replace(self)
            await by_words._lookups.make(store, BY_WORDS)  # noqa: SLF001 - of the same class
            for log in logs[:_MOST_PROBED]:
                if (was_by_words := await was_recorded(by_words.run, log, store, EARLIER)) is not None:
                    break
        default = BY_WORDS if was_by_words else encoder_needed_by([log.task for log in logs])
        await self._lookups.make(store, default)

    async def _run(self, session: Session, shortcut: Shortcut | None) -> None:
        attributes = {
            "gen_ai.operation.name": "invoke_workflow",
            "gen_ai.workflow.name": self.team.name,
            "autoswarm.architecture": self.team.architecture,
        }
        if self.team.escalate is not None:
            self.check(session)
        else:
            check_effects(self.team)
        with session.span("SwarmRouter.run", attributes):
            for level, stage in enumerate(stages(self.team)):
                if answer := await self._attempt(session, stage, level, None if stage.escalate else shortcut):
                    value = answer.value if answer.typed else answer.text
                    session.log.emit(ev.Answered(answer.speaker, answer.text, value))
                    return

    async def _attempt(self, session: Session, stage: TeamConfig, level: int, shortcut: Shortcut | None) -> Turn | None:
        """The stage's answer, or None if the task goes on to the next."""
        log, lookup = session.log, self._lookups.by_level[level] if stage.examples else None
        branches.begin(branches.WORK + level)
        if not (self.assessed or reports_confidence(self.team)):
            return await self._answer(session, stage, (), shortcut, weighed=False)
        name, first = stage_names(self.team)[level], len(log.events)
        opinion = await self._lookups.opinion(lookup, log.task) if lookup else None
        nearest = opinion.nearest if opinion and stage.shows_examples else []
        if nearest:
            log.emit(ev.ExamplesShown(level, tuple((n.position, n.likeness) for n in nearest)))
        if lookup and opinion and not stage.agents:
            answer = lookup.turn(name, opinion, self.answer_schema)
        else:
            try:
                answer = await self._answer(session, stage, nearest, shortcut, weighed=True)
            except ModelError as error:
                if error.systemic or stage.escalate is None:
                    raise
                log.emit(ev.Assessed(level, name, None, None, {}, passed_on=True))
                return None
        labels = lookup is not None and lookup.has_labels
        evidence = evidence_for(answer, log.events[first:], opinion, examples_are_labels=labels)
        confidence = confidence_from(evidence)
        passed_on = stage.escalate is not None and (confidence is None or confidence < stage.min_confidence)
        log.emit(ev.Assessed(level, name, answer.text, confidence, evidence, passed_on))
        return None if passed_on else answer

    async def _answer(
        self,
        session: Session,
        stage: TeamConfig,
        nearest: Sequence[Neighbour],
        shortcut: Shortcut | None,
        *,
        weighed: bool,
    ) -> Turn:
        if shortcut and (turn := await shortcut(session, nearest)):
            return turn
        # The most alike comes last, nearest to the task.
        examples = [(n.text, as_text(in_schema(n.answer, self.answer_schema))) for n in reversed(nearest)]
        coordinator = Coordinator(session, stage, self.context, self.answer_schema, examples=examples, weighed=weighed)
        answer = await coordinator.perform(self.procedure or registry.find(stage.architecture).run)
        if not session.log.verify:
            return answer
        from .verification import verified

        return await verified(answer, session.log, coordinator)

    @cached_property
    def _lookups(self) -> Lookups:
        return Lookups(self.team, scored=self.scored)


def graph_of(team: TeamConfig) -> nx.DiGraph[str]:
    """The graph of the team's architecture or, for a cascade or a lookup, of its stages."""
    if team.agents and team.escalate is None:
        return registry.find(team.architecture).graph(team)
    return layered(
        *(
            Layer([name], "agent", _when(level, stage))
            for level, (stage, name) in enumerate(zip(stages(team), stage_names(team), strict=True))
        )
    )


def _when(level: int, stage: TeamConfig) -> str:
    if stage.escalate is not None:
        return f"answers from {stage.min_confidence:.2f}"
    return "answers the rest" if level else "no model"
