"""`Agent`, `Team` and `Run`. They share a file because each makes the next: an agent a run, and a run its team."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

from ..analysis.prepared import prepare
from ..architectures import registry
from ..base.cautions import warn
from ..base.display import Displayed
from ..base.errors import SwarmError
from ..base.limits import check_count
from ..config.budget import Budget, check_budget
from ..config.team import (
    TEAMS_OWN_PACK,
    Context,
    TeamConfig,
    every_agent,
    idle_agents,
    missing_data,
    shared_profile,
    shared_window,
    whole_context,
    with_pack,
)
from ..engine.plan import Plan
from ..formats import team_file
from ..models.wrappers.cache import Cache
from ..record import events as ev
from ..teams.cascade import graph_of
from ..teams.estimate import Estimate, TaskSize, estimate
from ..teams.follow_up import plan_follow_up
from ..teams.plan import plan_team
from ..teams.validate import validate
from ..themes.tags import as_schema, count_tags
from ..tools.given import GivenTool
from .frontend import installed
from .job import Job
from .run import BaseRun
from .swarms.agent import SwarmsAgent

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from ..bulk.rows import Rows
    from ..evaluation.comparison import Comparison
    from ..evaluation.scoring import Expected
    from ..evaluation.tuning import Tuning

T = TypeVar("T")


class Agent(Displayed, SwarmsAgent):
    """A prompt, a model and some settings. It holds no history, so it can serve many runs at once.

    `role` and `goal` reach the prompt. `max_loops` is the number of drafts: each after the first is a revision.
    With `auto_generate_prompt`, the model writes a missing `system_prompt` at the start of each run.
    """

    def _job_of(self, plan: Plan[Any]) -> RunJob[Run]:
        return RunJob(plan)


class Team(Displayed, TeamConfig):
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
        if not _is_bare(self):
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

    def estimate(
        self,
        task: str | None = None,
        *,
        rows: Any = 1,
        template: str | None = None,
        schema: Any = None,
        sample: int = 0,
    ) -> Estimate:
        """What a run will take, or a map of `rows`: their number, or the table itself with its `template`.

        It makes no call unless `sample` is given. Then that many rows are really run, and the cost is projected.
        """
        validate(self)
        check_count("sample", sample, least=0)
        if not isinstance(rows, numbers.Number | str):
            from ..bulk.estimate import estimate_rows
            from ..themes.hints import with_hints

            if template is None and task is None:
                raise TypeError('A table of rows needs its template, as in template="Label this: {text}".')
            with self._on(rows, template or task or "") as table:
                schema = as_schema(schema)
                return estimate_rows(self, with_hints(table, schema, self), schema, sample, installed())
        check_count("rows", count := cast("int", rows), least=0)
        if sample:
            raise ValueError("sample runs real rows. Pass the table as rows, with its template.")
        prepared = prepare(whole_context(self), shared_profile(self), shared_window(self))
        text, context = template or task or self.task or "", prepared.text
        # A map's rows are not the task of the design, and it leaves out a table that was only a sample of them.
        if count == 1:
            size = TaskSize.of([], text + context)
        else:
            size = TaskSize.of([], task or "", context if task else text + context)
        return estimate(self, size.plus(prepared.documents.image_tokens), count)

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

    def map(
        self,
        rows: Any,
        template: str,
        *,
        schema: Any = None,
        client: Any = None,
        pack: int = TEAMS_OWN_PACK,
        verify: bool = False,
    ) -> pd.DataFrame:
        """Run once for each row, with the template's `{column}` names filled in.

        `pack` is the most rows in one request. Left out, it is the team's own `pack`, which is 1 unless `tune` set it.
        With `verify`, each value is looked for in its row's text, which adds the columns `unverified` and `evidence`.
        """
        from ..bulk.map import map_rows
        from ..themes.hints import with_hints

        with self._on(rows, template) as table:
            schema = as_schema(schema)
            team, hinted = with_pack(self, pack), with_hints(table, schema, self)
            answers = map_rows(team, hinted, schema, client, installed(), verify=verify)
        if counts := count_tags(answers, schema):
            installed().show(counts)
        return answers

    def themes(self, rows: Any, template: str, *, count: int | None = None) -> pd.DataFrame:
        """What the rows are about: a frame of `theme`, `definition`, `rows` and `examples`, to edit and give to `map`.

        `rows` counts the rows nearest to each theme, which are not yet tagged. With `count`, it aims at that many.
        """
        from ..bulk.progress import hand_over
        from ..themes.find import find_themes

        with self._on(rows, template) as table:
            if table.warning:
                installed().tell(table.warning)
            found = find_themes(self, table, count, installed())
            hand_over(found.frame, found.stop, "The search stopped. The frame of the themes so far", self, installed())
        installed().show(found)
        return found.frame

    def match(self, left: Any, right: Any = None, *, on: Any = None) -> pd.DataFrame:
        """For each left row, the right row that is the same thing. Without `right`, the first row that it duplicates.

        The frame has `left` and `right` (index labels), `confidence`, `answered_by`, `reason` and `error`. `on` names
        the columns to compare, or maps left names to right ones. The team's `task` says what counts as the same.
        Only unclear rows cost a call, and `Team([])` guesses those.
        """
        from ..matching.match import frame_of, match_rows
        from ..matching.sides import Sides

        if not _is_bare(self):
            validate(self)
        matching = match_rows(self, Sides(left, right, on), frontend := installed())
        for caution in matching.cautions:
            frontend.caution(caution)
        frontend.show(replace(matching, cautions=()))
        with faults_with_runs():
            return frame_of(matching, frontend)

    def compare(
        self,
        rows: Any,
        template: str,
        *,
        expected: Expected,
        schema: Any = None,
        against: Mapping[str, Team] | None = None,
    ) -> Comparison:
        """Score the team and its rivals on the same rows. By default those are one agent and its majority vote."""
        from ..evaluation.compare import compare
        from ..themes.hints import with_hints

        with self._on(rows, template) as table:
            schema = as_schema(schema)
            return compare(self, with_hints(table, schema, self), expected, schema, against, installed())

    def tune(
        self,
        rows: Any,
        template: str,
        *,
        expected: Expected,
        schema: Any = None,
        models: Sequence[str] | None = None,
        target: float | None = None,
        budget: Budget | None = None,
        seed: int = 0,
    ) -> Tuning[Self]:
        """Search for a better or cheaper design on some of the labelled rows, and test it on the others.

        `models` are those that it may use besides the team's own. With a `target` accuracy, the cheapest design that
        reaches it wins. This team is not changed.
        """
        from ..evaluation.tune import tune

        with self._on(rows, template) as table:
            return tune(
                self,
                table,
                expected,
                as_schema(schema),
                models=models,
                target=target,
                budget=budget,
                seed=seed,
                reporter=installed(),
            )

    @contextmanager
    def _on(self, rows: Any, template: str) -> Iterator[Rows]:
        from ..bulk.rows import Rows

        validate(self)
        if warning := missing_data(self):
            warn(warning, stacklevel=4)
        with faults_with_runs():
            yield Rows(rows, template)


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


def _is_bare(team: Team) -> bool:
    """Whether it is `Team([])`, which can match rows and do nothing else."""
    is_empty = not team.agents and team.examples is None and team.escalate is None
    return is_empty and team.architecture == "SequentialWorkflow"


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
