"""SwarmRouter: a team, under the names and return types of swarms."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ..architectures import registry
from ..base.cautions import warn
from ..base.display import Displayed
from ..base.prompts import prompt_text
from ..config.agent import DEFAULT_MAX_TOKENS, DEFAULT_MODEL, AgentConfig
from ..config.budget import Budget
from ..config.team import Context, TeamConfig, idle_agents, snapshot
from ..design.boss import Boss, boss_and_request
from ..design.plan import plan_design
from ..design.request import BOSS_SYSTEM_PROMPT
from ..engine.coordinator import Coordinator
from ..engine.plan import Plan
from ..formats.specs import AgentSpec, agents_from, joined_rules
from ..models.connection import args_for
from ..teams.plan import plan_team
from ..teams.validate import validate
from .errors import DesignError, ModelError, SwarmError
from .frontend import installed
from .job import Job, warn_if_incomplete
from .swarms.heavy import specialists
from .swarms.keywords import OF_ROUTERS
from .swarms.outputs import output_form
from .swarms.running import (
    Image,
    RunningTotal,
    checked_tasks,
    count_into,
    images,
    in_turn,
    print_replies,
    with_their_images,
)
from .team import Agent, Run, RunJob

_AUTO, _GRID = "auto", "BatchedGridWorkflow"
_SETTINGS: dict[str, Any] = {
    "task": None,
    "chairman_model": None,
    "director_model_name": None,
    "worker_tools": None,
    "heavy_swarm_variant": "default",
    "heavy_swarm_max_loops": None,
    "heavy_swarm_loops_per_agent": None,
    "heavy_swarm_question_agent_model_name": None,
    "heavy_swarm_worker_model_name": None,
    "heavy_swarm_timeout": None,
}


class SwarmRouterConfigError(DesignError):
    """The router cannot work as it is set up."""


class SwarmRouterRunError(ModelError):
    """The architecture failed, and so did each of its `fallback_swarms`."""


class SwarmRouter(Displayed):
    def __init__(
        self,
        *,
        agents: Iterable[AgentConfig] | None = None,
        swarm_type: str | None = "SequentialWorkflow",
        rearrange_flow: str | None = None,
        name: str | None = "swarm-router",
        description: str = "",
        max_loops: int | None = 1,
        output_type: str | None = "dict",
        rules: str | None = None,
        multi_agent_collab_prompt: bool | str | None = False,
        fallback_swarms: Sequence[str] | None = None,
        **keywords: Any,
    ) -> None:
        self.agents = [_as_agent(agent) for agent in agents or ()]
        self.swarm_type = "SequentialWorkflow" if swarm_type is None else swarm_type
        self.rearrange_flow = rearrange_flow
        self.name = "swarm-router" if name is None else name
        self.description = description
        self.max_loops = 1 if max_loops is None else max_loops
        self.output_type = "dict" if output_type is None else output_type
        self.rules = rules
        self.multi_agent_collab_prompt = multi_agent_collab_prompt
        self.fallback_swarms = [fallback_swarms] if isinstance(fallback_swarms, str) else list(fallback_swarms or ())
        OF_ROUTERS.check(keywords, [*vars(self), *_SETTINGS], stacklevel=2)
        vars(self).update(_SETTINGS | keywords)
        self.id = keywords.get("id") or f"swarm-router-{os.urandom(16).hex()}"
        self._total = RunningTotal()
        for team in self.checked_teams(may_lack_agents=agents is None):
            if idle := idle_agents(team):
                warn(f"The flow leaves out {', '.join(idle)}, who will never be called.", stacklevel=2)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            return OF_ROUTERS.when_unset(name)

        def __setattr__(self, name, value):
            OF_ROUTERS.warn_of_ignored({name: value}, stacklevel=2)
            super().__setattr__(name, value)

    @property
    def usage(self) -> dict[str, int]:
        """The tokens of all its runs so far."""
        return self._total.as_dict()

    def run(
        self,
        task: str | None = None,
        img: Image | None = None,
        tasks: Sequence[str] | None = None,
        imgs: Sequence[Image] | None = None,
        **keywords: Any,
    ) -> Any:
        """The transcript, in the form that `output_type` names. BatchedGridWorkflow takes a task for each agent."""
        OF_ROUTERS.check_call(keywords)
        teams, context = self.checked_teams(), images(img, imgs)
        if self.swarm_type == _GRID:
            return self._grid(teams[0], tasks, context)
        if tasks is not None:
            raise TypeError(f"Only {_GRID} takes tasks. For one run after another, call batch_run.")
        failures = []
        for kind, team in zip(self._kinds, teams, strict=True):
            try:
                return self._output(warn_if_incomplete(self._start(kind, team, task, context).result()))
            except SwarmError as error:
                if not self.fallback_swarms:
                    raise
                failures.append(f"{kind}: {error}")
                last = error
        failed = SwarmRouterRunError("Every architecture failed.\n" + "\n".join(failures))
        failed.run = last.run
        raise failed from last

    def __call__(self, task: str | None = None, img: Image | None = None, **keywords: Any) -> Any:
        return self.run(task, img, **keywords)

    def batch_run(
        self, tasks: Iterable[str], img: Image | None = None, imgs: Sequence[Image] | None = None, **keywords: Any
    ) -> list[Any]:
        """One task after another, each with its own of `imgs`. If one fails, the error's `results` has those before."""
        pairs = with_their_images(tasks, imgs)
        return in_turn([partial(self.run, task, img, imgs=[own] if own else None, **keywords) for task, own in pairs])

    def concurrent_run(
        self, task: str | Iterable[str], img: Image | None = None, imgs: Sequence[Image] | None = None, **keywords: Any
    ) -> Any:
        """As `run`. Given a list of tasks, it runs them all at once, with no fallbacks."""
        if isinstance(task, str):
            return self.run(task, img, imgs=imgs, **keywords)
        OF_ROUTERS.check_call(keywords)
        team, context = self.checked_teams()[0], images(img, imgs)
        return list(
            map(self._output, self._together([(self.swarm_type, team, each) for each in checked_tasks(task)], context))
        )

    def __repr__(self) -> str:
        return f"<SwarmRouter {self.name!r}: {self.swarm_type} of {len(self.agents)} agents>"

    @property
    def _kinds(self) -> list[str]:
        return [self.swarm_type, *self.fallback_swarms]

    def checked_teams(self, *, may_lack_agents: bool = False) -> list[TeamConfig]:
        """A team for the architecture and for each fallback, all checked."""
        try:
            output_form(self.output_type)
            if _GRID in self._kinds and self.fallback_swarms:
                raise ValueError(f"{_GRID} takes other tasks than the rest, so it neither has nor is a fallback.")
            teams = list(map(self._team, self._kinds))
            for team in teams:
                if team.agents or not may_lack_agents:
                    validate(team)
        except ValueError as error:
            raise SwarmRouterConfigError(str(error)) from None
        return teams

    def _team(self, kind: str) -> TeamConfig:
        collaboration = self.multi_agent_collab_prompt
        extra = prompt_text("api/collaboration") if collaboration is True else collaboration or None
        architecture = "SequentialWorkflow" if kind in (_AUTO, _GRID) else registry.find(kind).name
        settings = {name: getattr(self, name) for name in ("name", "description", "max_loops")}
        team = TeamConfig(
            self.agents, architecture, flow=self.rearrange_flow, rules=joined_rules(self.rules, extra), **settings
        )
        team.task = self._setting("task")
        return self._heavy(team) if architecture == "HeavySwarm" else team

    def _heavy(self, team: TeamConfig) -> TeamConfig:
        team.agents = team.agents or specialists(self._setting("heavy_swarm_variant") or "default")
        team = snapshot(team)
        team.max_loops = self._setting("heavy_swarm_max_loops") or team.max_loops
        if seconds := self._setting("heavy_swarm_timeout"):
            team.budget = Budget(seconds=seconds)
        for agent in team.agents:
            _move(agent, self._setting("heavy_swarm_worker_model_name"))
            agent.max_loops = self._setting("heavy_swarm_loops_per_agent") or agent.max_loops
            agent.tools = [*(agent.tools or ()), *(self._setting("worker_tools") or ())]
        return team

    def _setting(self, name: str) -> Any:
        return vars(self)[name]

    def _start(self, kind: str, team: TeamConfig, task: str | None, context: Context) -> Job[Run, Run]:
        plan = self._plan(kind, team, task, context)
        ours = [agent for agent in self.agents if isinstance(agent, Agent)]
        count_into(plan.log, self._total, {agent.agent_name: agent.total for agent in ours})
        print_replies(plan.log, self.agents)
        return installed().start(RunJob(plan), "incidental")

    def _plan(self, kind: str, team: TeamConfig, task: str | None, context: Context) -> Plan[Any]:
        if kind == _AUTO:
            first = team.agents[0]
            agent, request = boss_and_request(
                first.model_name, first.llm_args or {}, BOSS_SYSTEM_PROMPT, DEFAULT_MAX_TOKENS, existing=team.agents
            )
            settings = {
                name: getattr(team, name) for name in ("rules", "max_loops", "budget", "cache", "max_concurrency")
            }
            boss = Boss(agent, request, 1, TeamConfig, settings, self.name)
            return plan_design(boss, cast("str", task or team.task), context=context, apply_rules=False, execute=True)
        models = {
            "Splitter": self._setting("heavy_swarm_question_agent_model_name"),
            "Chairman": self._setting("chairman_model"),
            "Director": self._setting("director_model_name"),
        }
        architecture = registry.find(team.architecture).run
        return plan_team(
            team,
            task,
            context,
            procedure=lambda stage: architecture(cast("Coordinator", _WithHelperModels(stage, models))),
        )

    def _together(self, work: Sequence[tuple[str, TeamConfig, str]], context: Context) -> list[Run]:
        """Run them all at once. A failure is raised once the others, which are paid for, have ended."""
        jobs = [self._start(*each, context) for each in work]
        try:
            for job in jobs:
                job.wait()
        finally:
            for job in jobs:
                job.cancel()
        try:
            return [warn_if_incomplete(job.result()) for job in jobs]
        except SwarmError as error:
            error.results = [self._output(job.run) if job.run.status == "done" else None for job in jobs]
            raise

    def _grid(self, team: TeamConfig, tasks: Sequence[str] | None, context: Context) -> list[list[str]]:
        if tasks is None or len(checked := checked_tasks(tasks)) != len(team.agents):
            raise TypeError(f"{_GRID} takes one task for each of its {len(team.agents)} agents: run(tasks=[...]).")
        alone = [TeamConfig([agent], name=self.name, rules=team.rules) for agent in team.agents]
        work = [(_GRID, solo, task) for solo, task in zip(alone, checked, strict=True)]
        return [[run.answer for run in self._together(work, context)] for _ in range(self.max_loops)]

    def _output(self, run: Run) -> Any:
        return output_form(self.output_type)(run.transcript)


class _WithHelperModels:
    """A coordinator under which some of the helpers that an architecture adds have models of their own."""

    def __init__(self, stage: Coordinator, models: Mapping[str, str | None]) -> None:
        self._stage = stage
        self._models = models

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stage, name)

    def helper(self, name: str, system_prompt: str) -> AgentConfig:
        _move(helper := self._stage.helper(name, system_prompt), self._models.get(name))
        return helper


def _move(agent: AgentConfig, model_name: str | None) -> None:
    if model_name:
        agent.llm_args = args_for(model_name, given_for=agent.model_name, llm_args=agent.llm_args or {})
        agent.model_name = model_name


def _as_agent(given: Any) -> Any:
    """Make an agent of a spec, so that a router config can be passed to a router as its keywords."""
    return agents_from([given], Agent, DEFAULT_MODEL, {})[0] if isinstance(given, Mapping | AgentSpec) else given
