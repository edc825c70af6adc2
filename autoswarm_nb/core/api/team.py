"""A team: agents, and the architecture by which they work together."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..architectures import registry
from ..architectures.estimate import Estimate, estimate
from ..architectures.team_plan import plan_team
from ..architectures.validate import validate
from ..base.errors import SwarmError
from ..base.limits import check_count
from ..bulk.progress import ShowProgress
from ..config.budget import Budget, check_budget
from ..config.team import Context, TeamConfig, idle_agents, shared_profile
from ..context.load import prepare
from ..formats import team_file
from ..models.wrappers.cache import Cache
from ..record.log import RunLog
from ..tools.function import Function
from .agent import Agent
from .frontend import Frontend
from .job import RunJob
from .run import Run, run_over

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from ..evaluation.comparison import Comparison


class Team(TeamConfig):
    """Its attributes can be changed between runs. A run works on a copy, so one team can serve many at once."""

    agent_type: ClassVar[type[Agent]] = Agent
    frontend: ClassVar[Frontend] = Frontend()

    agents: list[Agent]
    design_run: Run | None
    """The boss's steps and their cost, for a team that came from `design`."""

    def __post_init__(self) -> None:
        self.architecture = registry.find(self.architecture).name
        validate(self)
        if idle := idle_agents(self):
            warnings.warn(f"The flow leaves out {', '.join(idle)}, who will never be called.", stacklevel=3)
        self.frontend.created(self, lambda: [(agent.model_name, agent.llm_args) for agent in self.agents])

    def run(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        """Run to the end. The task and the context default to those that the team was designed for."""
        return self.frontend.start(team_job(self, task, context, schema)).result()

    def start(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        """Like `run`, but returns at once."""
        return self.frontend.start(team_job(self, task, context, schema), "background").run

    async def arun(self, task: str | None = None, *, context: Context = None, schema: Any = None) -> Run:
        return await self.frontend.start(team_job(self, task, context, schema)).aresult()

    def estimate(self, task: str | None = None, *, rows: int = 1) -> Estimate:
        validate(self)
        check_count("rows", rows, least=0)
        return estimate(self, (task or self.task or "") + prepare(self.context, shared_profile(self)).text, rows)

    def graph(self) -> nx.DiGraph[str]:
        """Who hands work to whom, from the task to the answer."""
        validate(self)
        return registry.find(self.architecture).graph(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the design as JSON, with no keys, endpoints or code."""
        validate(self)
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

        with self._on_many_rows() as show:
            return map_rows(self, rows, template, schema=schema, client=client, show=show)

    def compare(
        self, rows: Any, template: str, *, expected: str | Callable[..., Any], schema: Any = None
    ) -> Comparison:
        """Score the team against one agent, and against that agent's majority vote, on the same rows."""
        from ..evaluation.compare import compare

        with self._on_many_rows() as show:
            return self.frontend.displayable(compare(self, rows, template, expected=expected, schema=schema, show=show))

    @contextmanager
    def _on_many_rows(self) -> Iterator[ShowProgress]:
        """Rows have logs but no runs, so the fault that stops them gets its `Run` here."""
        validate(self)
        models = " + ".join(dict.fromkeys(agent.model_name for agent in self.agents))
        try:
            yield partial(self.frontend.progress, models=models)
        except SwarmError as error:
            if isinstance(error.run, RunLog):
                error.run = run_over(error.run, self.frontend.run_type)
            raise


def team_job(team: Team, task: str | None = None, context: Context = None, schema: Any = None) -> RunJob[Run]:
    """The team's run, checked and not yet started."""
    return RunJob(plan_team(team, task, context, schema), team.frontend.run_type)
