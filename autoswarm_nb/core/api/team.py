"""A team: agents, and the architecture by which they work together."""

from __future__ import annotations

import copy
import dataclasses
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..architectures import registry
from ..architectures.estimate import Estimate, estimate
from ..base.errors import DesignError
from ..base.limits import MAX_AGENTS, MAX_LOOPS, check_count, checked_task
from ..base.structured import OutputSchema, answer_schema_of
from ..bulk.progress import Report, terminal_bar
from ..config.budget import Budget, check_budget
from ..config.flow import left_out
from ..config.roster import named
from ..context.prepared import PreparedContext, prepare
from ..engine.coordinator import Coordinator
from ..engine.session import Session
from ..formats import team_file
from ..models.connection import redacted
from ..models.wrappers.cache import Store, open_store
from ..tools.function import Function
from .agent import Agent
from .run import Run

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from ..evaluation.compare import Comparison

Cache = bool | str | os.PathLike[str] | Store | None
Context = Mapping[str, Any] | PreparedContext | None


class Team:
    """Its attributes can be changed between runs. A run works on a copy, so one team can serve many at once."""

    _agent_type: ClassVar[type[Agent]] = Agent
    _run_type: ClassVar[type[Run]] = Run

    def __init__(
        self,
        agents: Iterable[Agent],
        architecture: str = "SequentialWorkflow",
        *,
        flow: str | None = None,
        name: str = "Team",
        description: str = "",
        rules: str | None = None,
        task: str | None = None,
        max_loops: int = 1,
        budget: Budget | None = None,
        cache: Cache = None,
        max_concurrency: int = 64,
    ) -> None:
        self.agents = [agents] if isinstance(agents, Agent) else list(agents)
        self.architecture = registry.find(architecture).name
        self.flow = flow
        self.name = name
        self.description = description
        self.rules = rules
        self.task = task
        self.max_loops = max_loops
        self.budget = budget
        self.cache = cache
        self.max_concurrency = max_concurrency
        self.design_run: Run | None = None
        """The boss's steps and their cost, for a team that came from `design`."""
        self._context: Context = None
        self._check()
        if idle := self._idle_agents():
            warnings.warn(f"The flow leaves out {', '.join(idle)}, who will never be called.", stacklevel=2)

    def run(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        """Run to the end. The task and the context default to those that the team was designed for."""
        return self._start(task, context, schema, background=False)._finished()

    def start(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        """Like `run`, but returns at once."""
        return self._start(task, context, schema, background=True)

    async def arun(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        return await self._start(task, context, schema, background=False)._afinished()

    def estimate(self, task: str | None = None, *, rows: int = 1) -> Estimate:
        self._check()
        check_count("rows", rows, least=0)
        return estimate(self, (task or self.task or "") + prepare(self._context, small=self._small).text, rows)

    def graph(self) -> nx.DiGraph[str]:
        """Who hands work to whom, from the task to the answer."""
        self._check()
        return registry.find(self.architecture).graph(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the design as JSON, with no keys, endpoints or code."""
        self._check()
        team_file.save(self, path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        llm_args: Mapping[str, Any] | None = None,
        tools: Sequence[Function] | None = None,
        budget: Budget | None = None,
        cache: Cache = None,
    ) -> Self:
        """Read a saved team, or a router config saved as JSON."""
        check_budget(budget)
        team = team_file.load(cls, path, llm_args or {}, tools)
        team.budget, team.cache = budget, cache
        return team

    def map(self, rows: Any, template: str, *, schema: Any = None, client: Any = None) -> pd.DataFrame:
        """Run once for each row, with the template's `{column}` names filled in."""
        from ..bulk.map import map_rows

        return map_rows(self, rows, template, schema=schema, client=client)

    def compare(
        self, rows: Any, template: str, *, expected: str | Callable[..., Any], schema: Any = None
    ) -> Comparison:
        """Score the team against one agent, and against that agent's majority vote, on the same rows."""
        from ..evaluation.compare import compare

        return compare(self, rows, template, expected=expected, schema=schema)

    def __repr__(self) -> str:
        return f"<Team {self.name!r}: {self.architecture} of {', '.join(named(self.agents))}>"

    def _start(self, task: str | None, context: Context, schema: Any, *, background: bool) -> Run:
        run, launch = self._prepare(task, context, schema)
        self._watch(run, background=background)
        return launch()

    def _prepare(self, task: str | None, context: Context, schema: Any) -> tuple[Run, Callable[[], Run]]:
        """Check everything that can be checked for free. Returns the run, and the function that sets it going."""
        task = checked_task(self.task if task is None else task)
        team, form = self._snapshot(), answer_schema_of(schema)
        material = prepare(self._context if context is None else context, small=self._small)
        run = self._run_type(task, team, material.text)
        session = Session(run, team.budget, open_store(team.cache), team.max_concurrency)
        return run, lambda: run._launch(session.perform(lambda: team._work(session, material, form)))

    def _watch(self, run: Run, *, background: bool) -> None:
        """A subclass's chance to follow a run, just before it starts."""

    def _progress(self, label: str, total: int) -> AbstractContextManager[Report]:
        """Shows how far a map or comparison has come. The function it yields is called on the caller's thread."""
        return terminal_bar(label, total)

    async def _work(self, session: Session, material: PreparedContext, form: OutputSchema | None) -> None:
        attributes = {
            "gen_ai.operation.name": "invoke_workflow",
            "gen_ai.workflow.name": self.name,
            "autoswarm.architecture": self.architecture,
        }
        with session.span("SwarmRouter.run", attributes):
            stage = Coordinator(session, self, session.run.task, material, form)
            await stage._perform(registry.find(self.architecture).run)

    def _snapshot(self) -> Self:
        self._check()
        team = copy.copy(self)
        team.agents = [copy.copy(agent) for agent in self.agents]
        return team

    def _without_secrets(self) -> Self:
        team = copy.copy(self)
        team.agents = [dataclasses.replace(agent, llm_args=redacted(agent.llm_args or {})) for agent in self.agents]
        team.design_run = team._context = None
        return team

    @property
    def _small(self) -> bool:
        return any(agent._route().traits.small for agent in self.agents)

    def _idle_agents(self) -> list[str]:
        return left_out(self.flow, named(self.agents)) if self.architecture == "AgentRearrange" else []

    def _check(self) -> None:
        for agent in self.agents:
            if not isinstance(agent, Agent):
                raise TypeError(
                    f"A team is made of Agent objects, not {type(agent).__name__}. "
                    "Turn specs into agents with builder.create_agents_from_specs."
                )
            agent._check()
        check_count("max_loops", self.max_loops, most=MAX_LOOPS)
        check_count("max_concurrency", self.max_concurrency)
        check_budget(self.budget)
        architecture = registry.find(self.architecture)
        if not architecture.min_agents <= len(self.agents) <= MAX_AGENTS:
            raise DesignError(
                f"{architecture.name} needs from {architecture.min_agents} to {MAX_AGENTS:,} agents, "
                f"and the team has {len(self.agents):,}."
            )
        check_unique(agent.agent_name for agent in self.agents)
        if architecture.check is not None:
            architecture.check(self)


def check_unique(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if (key := name.strip().casefold()) in seen:
            raise DesignError(f"Duplicate agent_name {name!r}. Give each agent a name of its own.")
        seen.add(key)
