"""The AutoSwarmBuilder: a task goes in, and a design or its result comes out."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

from ..base.cautions import warn
from ..base.display import Displayed
from ..base.limits import MAX_LOOPS, check_count, suggestion
from ..config.agent import DEFAULT_MODEL
from ..config.budget import Budget, check_budget, split_for_many
from ..config.team import Context, check_unique
from ..design.boss import Boss, Design, boss_and_request
from ..design.plan import plan_design
from ..design.request import BOSS_SYSTEM_PROMPT
from ..engine.ledger import Ledger
from ..engine.plan import SharedLimits
from ..formats.specs import ReturnMode, agents_from
from ..models.wrappers.cache import Cache
from ..tools.approval import asking
from ..tools.given import GivenTool, by_name, checked
from .batch import run_batch
from .frontend import Attention, installed
from .job import Job
from .results import ResultKind
from .swarms.running import RunningTotal, checked_tasks, count_into, print_replies
from .team import Agent, Run, RunJob, Team

T = TypeVar("T")

_RETURNS: dict[str, ResultKind] = {
    "return-agents": "specs",
    "return-swarm-router-config": "config",
    "return-agents-objects": "agents",
}
_FOR_A_TEAM = {"schema": "design(task).run(schema=...)", "architecture": "design(task, architecture=...)"}
_NEVER_NONE = ("max_loops", "model_name", "swarm_type", "max_json_repair_attempts", "max_concurrency")
"""For these None stands for the default, as programs for swarms expect."""


class AutoSwarmBuilder(Displayed):
    """A boss model designs a team for each task. `swarm_type` chooses what `run` returns when it does not execute."""

    def __init__(
        self,
        name: str = "auto-swarm-builder",
        description: str = "Auto Swarm Builder",
        verbose: bool = True,
        max_loops: int = 1,
        model_name: str = DEFAULT_MODEL,
        max_tokens: int = 8000,
        swarm_type: ReturnMode = "return-agents",
        system_prompt: str = BOSS_SYSTEM_PROMPT,
        additional_llm_args: Mapping[str, Any] | None = None,
        auto_execute: bool = False,
        *,
        max_agents: int | None = None,
        max_json_repair_attempts: int = 1,
        models: Sequence[str] | None = None,
        budget: Budget | None = None,
        cache: Cache = None,
        max_concurrency: int = 64,
    ) -> None:
        self.name = name
        self.description = description
        self.verbose = verbose
        self.max_loops = max_loops
        self.model_name = model_name
        self.max_tokens = max_tokens
        self.swarm_type = swarm_type
        self.system_prompt = system_prompt
        self.additional_llm_args = dict(additional_llm_args or {})
        self.auto_execute = auto_execute
        self.max_agents = max_agents
        self.max_json_repair_attempts = max_json_repair_attempts
        self.models = models
        self.budget = budget
        self.cache = cache
        self.max_concurrency = max_concurrency
        for setting in _NEVER_NONE:
            if getattr(self, setting) is None:
                setattr(self, setting, inspect.signature(AutoSwarmBuilder).parameters[setting].default)
        self._total = RunningTotal()
        self.reliability_check()
        installed().expect(lambda: (self.cache, [(self.model_name, self.additional_llm_args)]))

    @property
    def usage(self) -> dict[str, int]:
        """The tokens of its designs so far, and of the teams that it ran itself."""
        return self._total.as_dict()

    def run(
        self,
        task: str,
        execute: bool | None = None,
        *args: Any,
        context: Any = None,
        tools: Sequence[GivenTool] | None = None,
        **kwargs: Any,
    ) -> Any:
        """Design a team. Return it as `swarm_type` says or, with `execute`, run it. Further arguments are ignored."""
        for name, way in _FOR_A_TEAM.items():
            if kwargs.get(name) is not None:
                warn(f"run() ignores {name}. Use {way}.", stacklevel=2)
        return self._start(self._job(task, self._kind(execute), context, tools)).result()

    async def arun(
        self, task: str, execute: bool | None = None, *, context: Any = None, tools: Sequence[GivenTool] | None = None
    ) -> Any:
        return await self._start(self._job(task, self._kind(execute), context, tools)).aresult()

    def batch_run(self, tasks: Iterable[str], *, concurrency: int = 1) -> list[Any]:
        """What `run` gives for each task, in order. If any fail, the error's `results` holds the rest."""
        check_count("concurrency", concurrency)
        kind, frontend = self._kind(None), installed()
        whole, each = split_for_many(self.budget)
        jobs = [self._job(task, kind) for task in checked_tasks(tasks)]
        for job in jobs:
            job.plan = replace(job.plan, budget=each)
            count_into(job.run.log, self._total, {})
        shared = SharedLimits(Ledger(whole), asyncio.Semaphore(self.max_concurrency))
        with asking(frontend.approve):
            results = run_batch(jobs, shared, concurrency, lambda job: frontend.follow(job, self._attention))
        return frontend.present("batch", results, [job.run for job in jobs])

    def design(
        self,
        task: str,
        *,
        architecture: str | None = None,
        context: Context = None,
        tools: Sequence[GivenTool] | None = None,
    ) -> Team:
        """A team to inspect, edit, save and run. It keeps the task and the context, and applies the boss's rules."""
        return self._start(design_job(self, task, architecture=architecture, context=context, tools=tools)).result()

    def create_agents(self, task: str) -> dict[str, Any]:
        return self._dict(task, "specs")

    def create_router_config(self, task: str) -> dict[str, Any]:
        return self._dict(task, "config")

    def build_and_run_swarm(self, task: str) -> dict[str, Any]:
        """Design a team and run that same team. `output` is the transcript."""
        return self._dict(task, "execution")

    def initialize_swarm_router(self, agents: Sequence[Agent], task: str) -> list[dict[str, str]]:
        """Run agents that you already have, under an architecture that the boss picks. Returns the transcript."""
        job = self._job(task, "execution", existing=Team(agents).agents)
        print_replies(job.run.log, agents)
        self._start(job).result()
        return job.run.transcript

    def create_agents_from_specs(self, agents_dictionary: Any) -> list[Agent]:
        """Agents from a dict or Pydantic model that has `agents`. A spec that names no model gets the builder's."""
        agents = agents_from(agents_dictionary, Agent, self.model_name, self.additional_llm_args)
        check_unique(agent.agent_name for agent in agents)
        return installed().present("agents", agents, [])

    def dict_to_agent(self, output: Any) -> list[Agent]:
        return self.create_agents_from_specs(output) if isinstance(output, dict) else []

    def list_types(self) -> list[str]:
        return list(get_args(ReturnMode))

    def reliability_check(self) -> None:
        """Raise ValueError for a setting that cannot work."""
        check_count("max_loops", self.max_loops, most=MAX_LOOPS)
        check_count("max_json_repair_attempts", self.max_json_repair_attempts, least=0)
        check_count("max_concurrency", self.max_concurrency)
        check_budget(self.budget)
        if self.max_agents is not None:
            check_count("max_agents", self.max_agents)
        if isinstance(self.models, str):
            raise ValueError(f"models must be a list of names, such as [{self.models!r}].")

    def __repr__(self) -> str:
        return f"<AutoSwarmBuilder {self.name!r}: {self.model_name}, {self.swarm_type}>"

    @property
    def _attention(self) -> Attention:
        return "foreground" if self.verbose else "hidden"

    def _start(self, job: RunJob[T]) -> Job[Run, T]:
        count_into(job.run.log, self._total, {})
        return installed().start(job, self._attention)

    def _dict(self, task: str, kind: ResultKind) -> dict[str, Any]:
        result: dict[str, Any] = self._start(self._job(task, kind)).result()
        return result

    def _kind(self, execute: bool | None) -> ResultKind:
        if self.auto_execute if execute is None else execute:
            return "execution"
        if self.swarm_type not in _RETURNS:
            raise ValueError(
                f"Invalid swarm_type {self.swarm_type!r}: on the builder it is what run() returns. "
                f"{suggestion(str(self.swarm_type), _RETURNS)} For an architecture, use design(task, architecture=...)."
            )
        return _RETURNS[self.swarm_type]

    def _job(
        self,
        task: str,
        kind: ResultKind,
        context: Any = None,
        tools: Sequence[GivenTool] | None = None,
        existing: Sequence[Agent] = (),
    ) -> RunJob[Any]:
        """A design with this `kind` of result. As in swarms, that holds the boss's rules and does not apply them."""
        tools = checked(tools)
        boss = boss_of(self, roster_only=kind in ("specs", "agents"), existing=existing, tools=by_name(tools))
        named = context if isinstance(context, Mapping | None) else {"context": context}
        plan = plan_design(boss, task, context=named, tools=tools, apply_rules=False, execute=kind == "execution")
        return RunJob(plan, lambda design, run: installed().present(kind, _result(kind, design, run), [run]))


def boss_of(builder: AutoSwarmBuilder, **limits: Any) -> Boss[Team]:
    builder.reliability_check()
    agent, request = boss_and_request(
        builder.model_name,
        builder.additional_llm_args,
        builder.system_prompt,
        builder.max_tokens,
        max_agents=builder.max_agents,
        models=tuple(builder.models or ()),
        **limits,
    )
    settings = {name: getattr(builder, name) for name in ("max_loops", "budget", "cache", "max_concurrency")}
    return Boss(agent, request, builder.max_json_repair_attempts, Team, settings, builder.name)


def design_job(
    builder: AutoSwarmBuilder,
    task: str,
    *,
    architecture: str | None = None,
    context: Context = None,
    tools: Sequence[GivenTool] | None = None,
    schema: Any = None,
    execute: bool = False,
) -> RunJob[Team]:
    """One run, checked and not yet started, that designs a team and, with `execute`, runs it."""

    def finish(design: Design[Team], run: Run) -> Team:
        design.team.design_run = None if execute else run
        return design.team

    tools = checked(tools)
    boss = boss_of(builder, architecture=architecture, tools=by_name(tools))
    plan = plan_design(boss, task, context=context, tools=tools, schema=schema, execute=execute)
    return RunJob(plan, finish)


def _result(kind: ResultKind, design: Design[Team], run: Run) -> Any:
    team = design.team
    match kind:
        case "specs":
            return {"agents": design.specs()}
        case "agents":
            return team.agents
        case "config":
            return design.config()
    return {
        "name": team.name,
        "description": team.description,
        "agents": [agent.agent_name for agent in team.agents],
        "swarm_type": team.architecture,
        "task": team.task,
        "output": run.transcript,
    }
