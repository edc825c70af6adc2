"""The AutoSwarmBuilder: a task goes in, and a design or its result comes out."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, get_args

from ..base.limits import MAX_LOOPS, check_count, checked_task, suggestion
from ..base.structured import answer_schema_of
from ..config.budget import Budget, Ledger, check_budget, split_for_many
from ..context.prepared import PreparedContext, prepare
from ..design.boss import Boss, Design
from ..design.request import BOSS_SYSTEM_PROMPT, DesignRequest
from ..engine.session import Session, SharedLimits
from ..formats.specs import ReturnMode, agents_from, joined_rules
from ..models import profile as small
from ..models.wrappers.cache import open_store
from ..record import events as ev
from ..tools.function import Function, Tool, by_name
from .agent import DEFAULT_MODEL, Agent
from .batch import run_batch
from .run import Run
from .team import Cache, Context, Team, check_unique

Work = Callable[[Session], Awaitable[Any]]
ResultKind = Literal["specs", "config", "agents", "execution", "batch"]


class AutoSwarmBuilder:
    """A boss model designs a team for each task. `swarm_type` chooses what `run` returns when it does not execute."""

    _team_type: ClassVar[type[Team]] = Team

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
        self.reliability_check()

    def run(self, task: str, execute: bool | None = None, *args: Any, **kwargs: Any) -> Any:
        """Design a team. Return it as `swarm_type` says or, with `execute`, run it. Further arguments are ignored."""
        return self._start(task, self._run_work(execute))._finished()._result

    async def arun(self, task: str, execute: bool | None = None) -> Any:
        return (await self._start(task, self._run_work(execute))._afinished())._result

    def batch_run(self, tasks: Iterable[str], *, concurrency: int = 1) -> list[Any]:
        """What `run` gives for each task, in order. If any fail, the error's `results` holds the rest."""
        if isinstance(tasks, str):
            raise TypeError("batch_run takes a list of tasks. For one task, call run.")
        check_count("concurrency", concurrency)
        work, store = self._run_work(None), open_store(self.cache)
        runs = [self._team_type._run_type(checked_task(task)) for task in tasks]
        whole, each = split_for_many(self.budget)
        pool = SharedLimits(Ledger(whole), asyncio.Semaphore(self.max_concurrency))

        def perform(run: Run) -> Awaitable[None]:
            self._watch(run)
            session = Session(run, each, store, self.max_concurrency, pool)
            return session.perform(lambda: work(session))

        results: list[Any] = self._present("batch", run_batch(runs, perform, pool, concurrency), runs)
        return results

    def design(
        self,
        task: str,
        *,
        architecture: str | None = None,
        context: Context = None,
        tools: Sequence[Function] | None = None,
    ) -> Team:
        """A team to inspect, edit, save and run. It keeps the task and the context, and applies the boss's rules."""
        run, launch = self._prepare_team(task, architecture=architecture, context=context, tools=tools)
        self._watch(run)
        team: Team = launch()._finished()._result
        return team

    def create_agents(self, task: str) -> dict[str, Any]:
        return self._dict(task, partial(self._specs, self._boss(roster_only=True)))

    def create_router_config(self, task: str) -> dict[str, Any]:
        return self._dict(task, partial(self._config, self._boss()))

    def build_and_run_swarm(self, task: str) -> dict[str, Any]:
        """Design a team and run that same team. `output` is the transcript."""
        return self._dict(task, partial(self._execution, self._boss()))

    def initialize_swarm_router(self, agents: Sequence[Agent], task: str) -> list[dict[str, str]]:
        """Run agents that you already have, under an architecture that the boss picks. Returns the transcript."""
        boss = self._boss(existing=Team(agents).agents)
        return self._start(task, self._traced(partial(self._execution, boss)))._finished().transcript

    def create_agents_from_specs(self, agents_dictionary: Any) -> list[Agent]:
        """Agents from a dict or Pydantic model that has `agents`. A spec that names no model gets the builder's."""
        agents = agents_from(agents_dictionary, self._team_type._agent_type, self.model_name, self.additional_llm_args)
        check_unique(agent.agent_name for agent in agents)
        presented: list[Agent] = self._present("agents", agents, [])
        return presented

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

    def _watch(self, run: Run) -> None:
        """A subclass's chance to follow a run, just before it starts. In a batch, that is on the loop's thread."""

    def _present(self, kind: ResultKind, result: Any, runs: Sequence[Run]) -> Any:
        """A subclass's chance to return a richer dict or list. It may be called on the loop's thread."""
        return result

    def _prepare_team(
        self,
        task: str,
        *,
        architecture: str | None = None,
        context: Context = None,
        tools: Sequence[Function] | None = None,
        schema: Any = None,
        execute: bool = False,
    ) -> tuple[Run, Callable[[], Run]]:
        """One run that designs a team and, with `execute`, runs it; and the function that sets it going."""
        functions, form = by_name(tools), answer_schema_of(schema)
        for function in functions.values():
            Tool(function)  # a function that cannot be a tool must not cost a design
        boss = self._boss(architecture=architecture, tools=functions)
        material = prepare(context, small=boss.request.small)

        async def work(session: Session) -> Team:
            design = await boss.design(session)
            team = design.team
            team.rules, team._context = joined_rules(design.rules, design.collab_prompt), context
            if idle := [
                name for name, tool in functions.items() if not any(tool in (a.tools or ()) for a in team.agents)
            ]:
                place = session.run._all(ev.StepStarted)[-1].place
                session.run._emit(ev.Noted(place, f"The boss gave these tools to no agent: {', '.join(idle)}."))
            snapshot = _announce(session, design)
            if execute:
                await snapshot._work(session, material, form)
            else:
                team.design_run = session.run
            return team

        return self._prepare(task, self._traced(work), material.text)

    def _prepare(self, task: str, work: Work, context: str = "") -> tuple[Run, Callable[[], Run]]:
        run = self._team_type._run_type(checked_task(task), None, context)
        session = Session(run, self.budget, open_store(self.cache), self.max_concurrency)
        return run, lambda: run._launch(session.perform(lambda: work(session)))

    def _start(self, task: str, work: Work) -> Run:
        run, launch = self._prepare(task, work)
        self._watch(run)
        return launch()

    def _dict(self, task: str, work: Work) -> dict[str, Any]:
        result: dict[str, Any] = self._start(task, self._traced(work))._finished()._result
        return result

    def _run_work(self, execute: bool | None) -> Work:
        if self.auto_execute if execute is None else execute:
            return self._traced(partial(self._execution, self._boss()))
        modes = dict(zip(self.list_types(), (self._specs, self._config, self._agents), strict=True))
        if self.swarm_type not in modes:
            raise ValueError(
                f"Invalid swarm_type {self.swarm_type!r}: on the builder it is what run() returns. "
                f"{suggestion(str(self.swarm_type), modes)} For an architecture, use design(task, architecture=...)."
            )
        boss = self._boss(roster_only=self.swarm_type != "return-swarm-router-config")
        return self._traced(partial(modes[self.swarm_type], boss))

    def _traced(self, work: Work) -> Work:
        async def traced(session: Session) -> Any:
            with session.span("AutoSwarmBuilder.run", {"autoswarm.builder.name": self.name}):
                return await work(session)

        return traced

    async def _specs(self, boss: Boss, session: Session) -> Any:
        return self._present("specs", {"agents": (await boss.design(session)).specs()}, [session.run])

    async def _agents(self, boss: Boss, session: Session) -> Any:
        return self._present("agents", (await boss.design(session)).team.agents, [session.run])

    async def _config(self, boss: Boss, session: Session) -> Any:
        _announce(session, design := await boss.design(session))
        return self._present("config", design.config(), [session.run])

    async def _execution(self, boss: Boss, session: Session) -> Any:
        team = _announce(session, await boss.design(session))
        await team._work(session, PreparedContext(), None)
        result = {
            "name": team.name,
            "description": team.description,
            "agents": [agent.agent_name for agent in team.agents],
            "swarm_type": team.architecture,
            "task": team.task,
            "output": session.run.transcript,
        }
        return self._present("execution", result, [session.run])

    def _boss(self, **limits: Any) -> Boss:
        self.reliability_check()
        agent = Agent(
            "Boss",
            system_prompt=self.system_prompt,
            model_name=self.model_name,
            max_tokens=self.max_tokens,
            temperature=None,
            llm_args=self.additional_llm_args,
        )
        if is_small := agent._route().traits.small:
            agent.max_tokens, agent.temperature = min(self.max_tokens, small.DESIGN_TOKENS), small.TEMPERATURE
        request = DesignRequest(max_agents=self.max_agents, models=tuple(self.models or ()), small=is_small, **limits)
        settings = {name: getattr(self, name) for name in ("max_loops", "budget", "cache", "max_concurrency")}
        return Boss(agent, request, self.max_json_repair_attempts, self._team_type, settings)


def _announce(session: Session, design: Design) -> Team:
    """Show the design in the run, as a copy that later edits to the team cannot change."""
    session.run._emit(ev.Designed(snapshot := design.team._snapshot()))
    return snapshot
