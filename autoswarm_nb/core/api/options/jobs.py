"""From options to the job that they stand for. Everything here happens before any model is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...config.team import every_agent, every_tool, snapshot, whole_context
from ...models.wrappers.cache import open_store
from ...teams.validate import validate
from ...tools.given import source_of
from ...tools.python import Python
from ..builder import AutoSwarmBuilder, design_job
from ..job import data_warning
from ..team import Agent, Run, RunJob, Team, follow_up_job, refresh_job, team_job
from .settings import Settings
from .table import OptionError, Options

if TYPE_CHECKING:
    from ..match_job import MatchJob
    from ..table_job import TableJob


@dataclass
class Inputs:
    """The task, and the files and values that the options name, as a front end found them."""

    task: str | None
    context: dict[str, Any]
    team: Team | Path | None
    earlier: Run | Path | None
    rows: Any
    tools: tuple[Any, ...] = ()
    schema: Any = None
    fill_field: Callable[[str], str | None] = lambda field: None
    """Gives the text for a template's `{field}` that names no column."""
    match: Any = None


class JobFactory:
    """Its jobs are checked and not yet started. `notices` collects what the user should know of them."""

    def __init__(self, options: Options, inputs: Inputs, defaults: Options, notices: list[str]) -> None:
        if options.python and not _has_python(inputs.tools):
            inputs = replace(inputs, tools=(*inputs.tools, Python()))
        self._options, self._inputs, self.notices = options, inputs, notices
        self._settings = Settings(options, defaults, notices)
        self.cache = self._settings.value("cache")
        """For later runs of the job's team, which `--fresh` was not meant for."""

    def job(self) -> RunJob[Any] | TableJob | MatchJob:
        if self._options.match:
            return self.match_job()
        return self.table_job() if self._options.rows else self.run_job()

    def run_job(self) -> RunJob[Any]:
        options, inputs = self._options, self._inputs
        if inputs.earlier is not None:
            job: RunJob[Any] = (self._refresh if options.refresh else self._follow_up)(inputs.earlier)
        elif inputs.team is None:
            task, execute = inputs.task or "", not options.no_execute
            job = design_job(self._builder(), task, schema=inputs.schema, execute=execute, **self._design())
        elif options.no_execute:
            raise OptionError("-N is about designing a team, and --team runs one that exists. Drop one.")
        else:
            team = self.team(inputs.team)
            context = {**(whole_context(team) or {}), **inputs.context} if inputs.context else None
            job = team_job(team, inputs.task, context, inputs.schema)
        job.run.log.verify |= options.verify
        if options.save:
            from ..saving import checked_path

            options.save = str(checked_path(options.save))  # a background run may end in another directory
        if warning := data_warning(job.run):
            self.notices.append(warning)
        return job

    def table_job(self) -> TableJob:
        from ...bulk.rows import Rows
        from ..table_job import TableJob
        from ..table_saving import checked_target

        options, inputs = self._options, self._inputs
        options.save = options.save and str(checked_target(options.save, [inputs.rows, *inputs.context.values()]))
        rows = Rows(inputs.rows, inputs.task or "", inputs.fill_field)
        settings: dict[str, Any] = {"verify": options.verify, "target": options.target, "themes": options.themes}
        settings["pack"] = options.pack
        if inputs.team is None:
            return TableJob(self._builder(), rows, options.expected, inputs.schema, self._design(), **settings)
        team = self.team(inputs.team)
        team.context = {**(team.context or {}), **inputs.context}
        return TableJob(team, rows, options.expected, inputs.schema, design={}, **settings)

    def match_job(self) -> MatchJob:
        from ..match_job import MatchJob
        from ..table_saving import checked_target

        options, inputs = self._options, self._inputs
        options.save = options.save and str(checked_target(options.save, [inputs.rows, inputs.match]))
        if inputs.team is not None:
            is_free = isinstance(inputs.team, Team) and not every_agent(inputs.team)
            team = Team([]) if is_free else self.team(inputs.team)
        elif options.max_calls == 0:
            team = Team([])
        else:
            model = self._settings.choose_model()
            matcher = Agent(agent_name="Matcher", system_prompt="You match records.", model_name=model, temperature=0)
            matcher.llm_args = self._settings.connection_for(model)
            team = self.team(Team([matcher], name="Matcher"))
        team.context = {**(team.context or {}), **inputs.context}
        return MatchJob(team, inputs.rows, inputs.match, inputs.task or "")

    def team(self, given: Team | Path) -> Team:
        """A copy of the team, with the options applied."""
        if isinstance(given, Path):
            return self._adjusted(Team.load(given, tools=self._inputs.tools), from_file=True)
        validate(given)
        return self._adjusted(snapshot(given), from_file=False)

    def _follow_up(self, given: Run | Path) -> RunJob[Run]:
        inputs, from_file = self._inputs, isinstance(given, Path)
        earlier = Run.load(given, context=inputs.context, tools=inputs.tools) if isinstance(given, Path) else given
        team = earlier.team and self._adjusted(snapshot(earlier.team), from_file=from_file)
        return follow_up_job(earlier, inputs.task or "", None if from_file else inputs.context, inputs.schema, team)

    def _refresh(self, given: Run | Path) -> RunJob[Run]:
        inputs = self._inputs
        if inputs.task:
            raise OptionError("--refresh asks the run's own questions again, so it takes no task.")
        earlier = Run.load(given, tools=inputs.tools) if isinstance(given, Path) else given
        team = earlier.team and self._adjusted(snapshot(earlier.team), from_file=isinstance(given, Path))
        return refresh_job(earlier, inputs.context, write=self._options.max_calls != 0, team=team)

    def _design(self) -> dict[str, Any]:
        architecture = self._settings.value("architecture")
        return {"architecture": architecture, "context": self._inputs.context or None, "tools": self._inputs.tools}

    def _builder(self) -> AutoSwarmBuilder:
        model = self._settings.choose_model()
        self._settings.refuse_unused_connection([model])
        return AutoSwarmBuilder(
            model_name=model,
            additional_llm_args=self._settings.connection_for(model) | dict(self._options.llm_args),
            max_agents=self._settings.value("max_agents"),
            max_loops=self._settings.value("max_loops") or 1,
            budget=self._settings.budget(None),
            cache=open_store(self.cache, fresh=True) if self._options.fresh else self.cache,
        )

    def _adjusted(self, team: Team, *, from_file: bool) -> Team:
        options = self._options
        team.architecture = options.architecture or team.architecture
        team.max_loops = options.max_loops or team.max_loops
        team.budget = self._settings.budget(team.budget)
        self.cache = self.cache if team.cache is None else team.cache
        team.cache = open_store(self.cache, fresh=options.fresh)
        used = {id(source_of(tool)) for tool in every_tool(team)}
        self._settings.refuse_unused_connection([options.model or agent.model_name for agent in every_agent(team)])
        for agent in every_agent(team):
            agent.tools = _with_given(agent.tools or (), self._inputs.tools, used)
            if options.model or from_file or options.api_base or options.api_key_name:
                self._settings.reconnect(agent)
            elif options.llm_args:
                agent.llm_args = {**(agent.llm_args or {}), **dict(options.llm_args)}
        return team


def _has_python(tools: Sequence[Any]) -> bool:
    return any(isinstance(tool, Python) for tool in tools)


def _with_given(own: Sequence[Any], given: Sequence[Any], used: set[int]) -> list[Any]:
    """An agent's tools, with those given that no agent has. Its own `Python` stays, since that may ask for approval."""
    unused = (tool for tool in given if id(tool) not in used)
    return [*own, *(tool for tool in unused if not (isinstance(tool, Python) and _has_python(own)))]
