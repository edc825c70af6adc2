"""`Agent`, `Team` and `Run`. They share a file because each makes the next: an agent a run, and a run its team."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

from ..architectures import registry
from ..base.cautions import warn
from ..base.display import Displayed
from ..base.errors import SwarmError
from ..config.budget import Budget, check_budget
from ..config.team import (
    Context,
    TeamConfig,
    every_agent,
    idle_agents,
)
from ..engine.plan import Plan
from ..formats import team_file
from ..models.wrappers.cache import Cache
from ..record import events as ev
from ..teams.cascade import graph_of
from ..teams.follow_up import plan_follow_up
from ..teams.plan import plan_team
from ..teams.validate import validate
from ..themes.tags import as_schema
from ..tools.given import GivenTool
from .frontend import installed
from .job import Job
from .run import BaseRun
from .swarms.agent import SwarmsAgent
from .table_methods import TableMethods

if TYPE_CHECKING:
    import networkx as nx


T = TypeVar("T")


class Agent(Displayed, SwarmsAgent):
    """A prompt, a model and some settings. It holds no history, so it can serve many runs at once.

    `role` and `goal` reach the prompt. `max_loops` is the number of drafts: each after the first is a revision.
    With `auto_generate_prompt`, the model writes a missing `system_prompt` at the start of each run.
    """

    def _job_of(self, plan: Plan[Any]) -> RunJob[Run]:
        return RunJob(plan)


class Team(Displayed, TableMethods):
    """Agents, and the architecture by which they work together.

    Its attributes can be changed between runs. A run works on a copy, so one team can serve many at once.
    """

    agent_type: ClassVar[type[Agent]] = Agent

    agents: list[Agent]
    escalate: Team | None
    design_run: Run | None
    """The boss's steps and their cost, for a team that came from `design`."""

    def __post_init__(self) -> None:
        self.architecture = registry.find(self.architecture).name
        if not self._is_bare:
            validate(self)
        if idle := idle_agents(self):
            warn(f"The flow leaves out {', '.join(idle)}, who will never be called.", stacklevel=3)
        installed().expect(lambda: (self.cache, [(agent.model_name, agent.llm_args) for agent in every_agent(self)]))

    def run(self, task: str | None = None, *, context: Context = None, schema: Any = None, verify: bool = False) -> Run:
        """Run to the end. The task and the context default to those that the team was designed for.

        With `verify`, numbers of the answer that have no source go back to the agent once.
        """
        return installed().start(team_job(self, task, context, schema, verify)).result()

    def start(
        self, task: str | None = None, *, context: Context = None, schema: Any = None, verify: bool = False
    ) -> Run:
        """Like `run`, but returns at once."""
        installed().start(job := team_job(self, task, context, schema, verify), "background")
        return job.run

    async def arun(
        self, task: str | None = None, *, context: Context = None, schema: Any = None, verify: bool = False
    ) -> Run:
        return await installed().start(team_job(self, task, context, schema, verify)).aresult()

    def graph(self) -> nx.DiGraph[str]:
        """Who hands work to whom, from the task to the answer. In a cascade, those are its stages."""
        validate(self)
        return graph_of(self)

    def edit(self) -> None:
        """Show an editor in a notebook's cell. Each valid change goes straight into this team."""
        installed().edit(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the design as JSON, with no keys, endpoints or code. Any examples are part of it."""
        validate(self)
        if notice := team_file.save(self, path):
            installed().tell(notice)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        llm_args: Mapping[str, Any] | None = None,
        tools: Sequence[GivenTool] | None = None,
        budget: Budget | None = None,
        cache: Cache = None,
    ) -> Self:
        """Read a saved team, or a router config saved as JSON."""
        check_budget(budget)
        team = team_file.load(cls, path, llm_args or {}, tools)
        team.budget, team.cache = budget, cache
        return team

    def _faults_with_runs(self) -> AbstractContextManager[None]:
        return faults_with_runs()


class Run(BaseRun):
    """A team's work on one task. It can be read at any time, also while it runs and after it fails."""

    @property
    def team(self) -> Team | None:
        """The team as it was when the run began; None until the boss has designed it."""
        return cast("Team | None", self.log.team)

    def ask(self, task: str, *, context: Context = None, schema: Any = None) -> Run:
        """A follow-up by the same team, on the same data and any more in `context`. This run stays as it is."""
        return installed().start(follow_up_job(self, task, context, schema)).result()

    async def aask(self, task: str, *, context: Context = None, schema: Any = None) -> Run:
        return await installed().start(follow_up_job(self, task, context, schema)).aresult()

    def refresh(self, context: Any, *, write: bool = True) -> Run:
        """The whole conversation's queries, charts and code again, on new data. No model writes a query.

        An answer whose results moved is written again in one call or, with `write=False`, is None.
        """
        return installed().start(refresh_job(self, context, write=write)).result()

    async def arefresh(self, context: Any, *, write: bool = True) -> Run:
        return await installed().start(refresh_job(self, context, write=write)).aresult()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        context: Context = None,
        llm_args: Mapping[str, Any] | None = None,
        tools: Sequence[GivenTool] | None = None,
        budget: Budget | None = None,
        cache: Cache = None,
    ) -> Self:
        """Read a run saved as .json. The other arguments serve follow-ups, since a file holds no tables or keys."""
        from .saving import load, notice_of_other_data

        check_budget(budget)
        run = None
        for log in load(path, Team, context, llm_args or {}, team_file.named_for_a_file(tools)):
            if log.team is not None:
                log.team.budget, log.team.cache = budget, cache
            run = cls.over(log, previous=run)
        if notice := notice_of_other_data(log):
            installed().tell(notice)
        return cast("Self", run)


class RunJob(Job[Run, T]):
    """A job whose run is a `Run`. Without `finish`, that is also its result. A follow-up has a `previous` run."""

    def __init__(
        self,
        plan: Plan[Any],
        finish: Callable[[Any, Run], T] = lambda _, run: cast("T", run),
        previous: Run | None = None,
    ) -> None:
        super().__init__(plan, (previous or Run).over(plan.log, previous), finish, installed())


@contextmanager
def faults_with_runs() -> Iterator[None]:
    """Give the fault that stops work on many rows its `run`. The rows themselves have only logs."""
    try:
        yield
    except SwarmError as error:
        if log := vars(error).pop("row_log", None):
            error.run = Run.over(log)
        raise


def follow_up_job(
    earlier: Run, task: str, context: Context = None, schema: Any = None, team: TeamConfig | None = None
) -> RunJob[Run]:
    """A further question, checked and not yet started."""
    return RunJob(plan_follow_up(earlier.log, task, context, schema, team), previous=earlier)


def refresh_job(earlier: Run, context: Any, *, write: bool, team: TeamConfig | None = None) -> RunJob[Run]:
    """A refresh whose new data has been checked, and which is not yet started."""
    from ..teams.refresh.plan import plan_refresh

    plan, previous = plan_refresh(earlier.log, context, write=write, team=team), None
    for log in plan.log.conversation[:-1]:
        previous = earlier.over(log, previous)
    return RunJob(plan, previous=previous)


def team_job(
    team: Team, task: str | None = None, context: Context = None, schema: Any = None, verify: bool = False
) -> RunJob[Run]:
    """The team's run, checked and not yet started."""
    plan = plan_team(team, task, context, as_schema(schema))
    plan.log.verify = bool(verify)
    if team.design_run is not None and team.design_run.usage.calls:
        plan.log.emit(ev.DesignedBefore(team.design_run.usage))
    return RunJob(plan)
