"""From a `%%autoswarm` cell to the call that it stands for. Everything here happens before any model is asked."""

from __future__ import annotations

import builtins
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import core
from ..advice import in_a_cell
from ..core.api.builder import design_job
from ..core.api.job import RunJob, data_warning, follow_up_job
from ..core.api.team import team_job
from ..core.architectures.validate import validate
from ..core.config.agent import AgentConfig
from ..core.config.team import every_agent, every_tool, snapshot, whole_context
from ..core.context.folders import are_paths
from ..core.context.load import add_named
from ..core.context.tables import is_frame
from ..core.models import connection, routes
from ..core.models.wrappers.cache import Cache, open_store
from ..core.tools.given import source_of
from .history import history
from .interpolation import interpolate, is_path, look_up, nearest
from .options import NO_KEYS, Options
from .wrapper import AutoSwarmBuilder, Run, Team

if TYPE_CHECKING:
    from ..core.api.table_job import TableJob

_SHOWN_FIELDS = 12
_SHOWN_CHARS = 40


@dataclass(frozen=True)
class Defaults:
    """What `%config` says."""

    options: Options
    cache: Cache


class Cell:
    def __init__(self, options: Options, defaults: Defaults, variables: Mapping[str, Any]) -> None:
        self.notices: list[str] = []
        self.warnings: list[str] = []
        self.cache = defaults.cache
        self._options = options
        self._defaults = defaults.options
        self._variables = variables
        self._context: dict[str, Any] = {}

    def prepare(self, body: str) -> RunJob[Any]:
        """The cell's run, checked and not yet started."""
        options = self._options
        if options.expected:
            raise ValueError("--expected names a column of the rows that --map runs on. Add --map VARIABLE.")
        tools, schema = self._inputs()
        task = body.strip("\r\n") if options.raw else self._interpolated(body.strip("\r\n"))
        self._refuse_to_overwrite(self._context.values())
        prepare = self._follow_up if options.earlier else self._existing if options.team else self._designed
        job = prepare(task, tools, schema)
        job.run.log.verify |= options.verify
        self._check_saving()
        if warning := data_warning(job.run):
            self.notices.append(in_a_cell(warning))
        return job

    def prepare_map(self, body: str) -> TableJob:
        """The same for a cell with `--map`."""
        from ..core.api.table_job import TableJob
        from ..core.bulk.rows import Rows
        from ..core.formats.frame_file import checked_frame_path

        options = self._options
        if options.no_execute or options.background or options.earlier or options.verify:
            raise ValueError(
                "--map runs all its rows and waits, so it takes no -N, --background, --continue or --verify."
            )
        tools, schema = self._inputs()
        table = self._variable_or_file("--map", options.rows or "")
        rows = Rows(table, body.strip("\r\n"), self._field_of_a_template)
        self._refuse_to_overwrite([table, *self._context.values()])
        options.save = options.save and str(checked_frame_path(options.save))
        if not options.team:
            design = {"architecture": self._setting("architecture"), "context": self._context or None, "tools": tools}
            return TableJob(self._builder(), rows, expected=options.expected, schema=schema, design=design)
        team = self._copy_of_team(tools)
        team.context = {**(team.context or {}), **self._context}
        return TableJob(team, rows, expected=options.expected, schema=schema)

    def _inputs(self) -> tuple[list[Any], Any]:
        """The tools and the schema. The data goes into the context."""
        options = self._options
        tools = [self._function(name) for name in options.tools]
        schema = self._variable("--schema", options.schema) if options.schema else None
        for name in options.data:
            value = self._variable_or_file("--with", name)
            add_named(self._context, value.stem if isinstance(value, Path) else name, value)
        return tools, schema

    def _field_of_a_template(self, field: str) -> str | None:
        is_a_variable = re.split(r"[.\[:]", field[1:-1])[0] in self._variables
        return self._interpolated(field) if is_a_variable and not self._options.raw else None

    def _check_saving(self) -> None:
        options = self._options
        if options.no_execute and (options.save or options.verify):
            raise ValueError(
                "-N gives no answer to save or verify. To keep the team, add -o team, then team.save(path)."
            )
        if options.save:
            from ..core.api.saving import checked_path

            options.save = str(checked_path(options.save))  # a background run may end in another directory

    def _follow_up(self, task: str, tools: list[Any], schema: Any) -> RunJob[Any]:
        options = self._options
        if options.team or options.no_execute or options.max_agents:
            raise ValueError("--continue keeps the run's team, so it takes no --team, -N or --max-agents.")
        earlier, from_file = self._earlier_run(tools)
        if earlier.previous is not None and earlier.task == task and not from_file:
            # With `-c run -o run` or `-c last`, a cell that is run twice would follow itself, and pay again.
            earlier = earlier.previous
            self.notices.append("This was already the last question, so it was asked again in its place.")
        team = earlier.team and self._adjusted(snapshot(earlier.team), tools, from_file=from_file)
        return follow_up_job(earlier, task, None if from_file else self._context, schema, team)

    def _earlier_run(self, tools: list[Any]) -> tuple[core.Run, bool]:
        """The run, and whether it came from a file."""
        name = self._options.earlier or ""
        found = (
            history.last
            if name == "last" and name not in self._variables
            else self._variable_or_file("--continue", name)
        )
        if isinstance(found, str | Path):
            return Run.load(found, context=self._context, tools=tools), True
        if found is None and name == "last":
            raise ValueError("--continue last: nothing has run in this kernel yet.")
        if not isinstance(found, core.Run):
            hint = f"Use --team {name}." if isinstance(found, core.Team) else "Keep one with -o run."
            raise ValueError(f"--continue needs a Run, and {name} is of type {type(found).__name__}. {hint}")
        return found, False

    def _designed(self, task: str, tools: list[Any], schema: Any) -> RunJob[Any]:
        if self._options.no_execute and schema is not None:
            raise ValueError("--schema shapes the answer, and -N gives none. Pass it later: team.run(schema=...).")
        return design_job(
            self._builder(),
            task,
            architecture=self._setting("architecture"),
            context=self._context or None,
            tools=tools,
            schema=schema,
            execute=not self._options.no_execute,
        )

    def _builder(self) -> core.AutoSwarmBuilder:
        model = self._choose_model()
        return AutoSwarmBuilder(
            model_name=model,
            additional_llm_args=self._connection(model) | dict(self._options.llm_args),
            max_agents=self._setting("max_agents"),
            max_loops=self._setting("max_loops") or 1,
            budget=self._budget(None),
            cache=open_store(self.cache, fresh=True) if self._options.fresh else self.cache,
        )

    def _existing(self, task: str, tools: list[Any], schema: Any) -> RunJob[Any]:
        options = self._options
        if options.no_execute or options.max_agents:
            flag = "-N" if options.no_execute else "--max-agents"
            raise ValueError(f"{flag} is about designing a team, and --team runs one that exists. Drop one of them.")
        team = self._copy_of_team(tools)
        context = {**(whole_context(team) or {}), **self._context} if self._context else None
        return team_job(team, task if task.strip() else None, context, schema)

    def _copy_of_team(self, tools: list[Any]) -> core.Team:
        options = self._options
        found = self._variable_or_file("--team", options.team or "")
        if from_file := isinstance(found, str | Path):
            team: core.Team = Team.load(found, tools=tools)
        elif isinstance(found, core.Team):
            self._refuse_to_overwrite([found])
            validate(found)
            team = snapshot(found)
        else:
            hint = "Design one with -N -o team."
            if isinstance(found, core.Run) and found.team is not None:
                hint = f"Use --team {options.team}.team."
            elif isinstance(found, core.Run) and found.status == "running":
                hint = f"Its design is not finished. Wait for it with {options.team}.wait()."
            raise ValueError(f"--team needs a Team, and {options.team} is of type {type(found).__name__}. {hint}")
        return self._adjusted(team, tools, from_file=from_file)

    def _adjusted(self, team: core.Team, tools: list[Any], *, from_file: bool) -> core.Team:
        """The cell's own copy of a team, with what the line says about it."""
        options = self._options
        team.architecture = options.architecture or team.architecture
        team.max_loops = options.max_loops or team.max_loops
        team.budget = self._budget(team.budget)
        self.cache = self.cache if team.cache is None else team.cache
        team.cache = open_store(self.cache, fresh=options.fresh)
        used = {id(source_of(tool)) for tool in every_tool(team)}
        for agent in every_agent(team):
            agent.tools = [*(agent.tools or ()), *(tool for tool in tools if id(tool) not in used)]
            if options.model or from_file or options.api_base or options.api_key_name:
                self._reconnect(agent)
            elif options.llm_args:
                agent.llm_args = {**(agent.llm_args or {}), **dict(options.llm_args)}
        return team

    def _reconnect(self, agent: AgentConfig) -> None:
        model = self._options.model or agent.model_name
        own = connection.args_for(model, given_for=agent.model_name, llm_args=agent.llm_args or {})
        given = self._connection(model, configured=not connection.api_base_in(own) and "api_key" not in own)
        if "api_base" in given:  # the agent's own key was meant for another server
            own = connection.args_for("", given_for=model, llm_args=own)
        agent.model_name, agent.llm_args = model, own | given | dict(self._options.llm_args)
        if given and not self._options.model:  # a team's file must not choose where the key goes
            agent.llm_args = connection.args_for_loaded(model, agent.llm_args)

    def _choose_model(self) -> str:
        """Every view names its model. When the cell does not, a notice says why that one was taken."""
        if self._options.model:
            return self._options.model
        if model := self._defaults.model:
            reason = "from %config"
        elif (model := routes.default_model()) == os.environ.get("AUTOSWARM_MODEL", "").strip():
            reason = "from AUTOSWARM_MODEL"
        elif self._setting("api_base") or self._setting("api_key_name"):
            raise ValueError("Name the model that this connection is for, as in %%autoswarm openai/NAME.")
        elif connection.provider_of(model) == "local":
            reason = "the small embedded one, because no OpenAI or Anthropic key is set"
            self.notices.insert(0, routes.own_server_advice("%%autoswarm"))
        else:
            reason = f"because {connection.KEY_VARIABLES[connection.provider_of(model)][0]} is set"
        self.notices.insert(0, f"Model: {model}, {reason}.")
        return model

    def _connection(self, model: str, *, configured: bool = True) -> dict[str, Any]:
        """The cell's connection, over the configured one where that was meant for this provider and server."""
        options, defaults = self._options, self._defaults
        provider = connection.provider_of(model)
        if provider == "local":
            if options.api_base or options.api_key_name:
                raise ValueError(
                    f"{model} runs on this machine and needs no connection. For a server, use openai/NAME."
                )
            return {}
        same_server = options.api_base in (None, defaults.api_base)
        same_provider = not defaults.model or provider == connection.provider_of(defaults.model)
        fallback = defaults if configured and same_server and same_provider else Options()
        args = {}
        if api_base := options.api_base or fallback.api_base:
            args["api_base"] = api_base
        if key_name := options.api_key_name or fallback.api_key_name:
            args["api_key"] = _key_in(key_name)
        if "api_key" in args and not options.api_key_name and not defaults.model:
            try:
                return connection.args_for_loaded(model, args)
            except ValueError:
                raise ValueError(
                    f"Nothing says that the configured key is meant for {model}. "
                    "Set %config AutoSwarmMagics.model to the model that it is for, or give --api-key-name."
                ) from None
        return args

    def _budget(self, own: core.Budget | None) -> core.Budget | None:
        """The cell's limits come first, then a team's own, and then the configured ones."""
        for options in (self._options,) if own else (self._defaults, self._options):
            if options.max_calls is not None:
                own = replace(own or core.Budget(), calls=options.max_calls)
            if options.max_usd is not None:
                own = replace(own or core.Budget(), usd=options.max_usd)
        return own

    def _setting(self, name: str) -> Any:
        return getattr(self._options, name) or getattr(self._defaults, name)

    def _interpolated(self, body: str) -> str:
        tables: dict[str, str] = {}

        def table_by_name(path: str, value: Any) -> str | None:
            """The context carries a table's profile and lets agents query it, so the task only has to name it."""
            if not (is_frame(value) or _names_files(value)):
                return None
            reference = f"`{add_named(self._context, path, value)}`"
            tables[reference] = "a table to query" if is_frame(value) else "its contents"
            return reference

        filled = interpolate(body, self._variables, table_by_name)
        fields = [
            f"{field} as {tables[text]}" if text in tables else f"{field} = {_shortened(text)}"
            for field, text in filled.values.items()
        ]
        if fields:
            self.notices.append(f"Filled in: {_listed(fields)}.")
        self._warn_of_a_clash(filled.values)
        if filled.unknown:
            self.notices.append(f"No such variable, so left as typed: {_listed([*dict.fromkeys(filled.unknown)])}.")
        if filled.code:
            code = _listed([*dict.fromkeys(filled.code)])
            self.notices.append(f"No code is run, so left as typed: {code}. Put the result in a variable first.")
        return filled.text

    def _warn_of_a_clash(self, fields: Iterable[str]) -> None:
        out = self._options.out
        if field := next((field for field in fields if re.split(r"[.\[:}]", field[1:])[0] == out), None):
            self.warnings.append(
                f"-o {out} replaces the {out} that {field} reads, so a second run of this cell will not ask the same. "
                f"To keep both, use -o {out}_result."
            )

    def _refuse_to_overwrite(self, inputs: Iterable[Any]) -> None:
        out = self._options.out
        if out and out in self._variables and any(self._variables[out] is value for value in inputs):
            raise ValueError(f"-o {out} would replace the {out} that this cell reads. Choose another name.")

    def _variable(self, flag: str, name: str) -> Any:
        root = re.split(r"[.\[]", name)[0]
        if not is_path(name) or (root not in self._variables and hasattr(builtins, root)):
            raise ValueError(f"{flag} takes one of your variables, and runs no code. Assign {name} to one first.")
        return look_up(name, self._variables)

    def _variable_or_file(self, flag: str, name: str) -> Any:
        path = Path(name).expanduser()
        # In `orders.csv` the variable `orders` often exists too, so a file with that very name comes first.
        if name not in self._variables and (path.is_file() or (flag in ("--map", "--with") and path.is_dir())):
            return path
        if is_path(name) and re.split(r"[.\[]", name)[0] in self._variables:
            try:
                return look_up(name, self._variables)
            except ValueError as error:
                raise ValueError(f"{flag}: {name!r} is no file, and {error}") from None
        if (start := re.match(r"(\w+)\W.*[])]$", name)) and start[1] in self._variables:
            return self._variable(flag, name)
        files = [str(file) for file in path.parent.glob("*")]
        raise ValueError(f"{flag}: there is no variable or file {name!r}. {nearest(name, [*self._variables, *files])}")

    def _function(self, name: str) -> Any:
        if not (callable(function := self._variable("--tool", name)) or isinstance(function, core.MCPServer)):
            raise ValueError(
                f"--tool needs a function or an MCPServer, and {name} is of type {type(function).__name__}."
            )
        return function


def _names_files(value: Any) -> bool:
    """A path at which there is nothing yet can only be meant as a name."""
    paths = value if are_paths(value) else [value]
    return all(isinstance(path, Path) and path.expanduser().exists() for path in paths)


def _key_in(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Z]{1,12}", variable):
        raise ValueError(f"The environment variable {variable} is not set. {nearest(variable, os.environ)}")
    raise ValueError(f"--api-key-name names no environment variable. {NO_KEYS}")  # it may be the key itself


def _shortened(text: str) -> str:
    short = " ".join(text[: 4 * _SHOWN_CHARS].split())
    return f"“{short}”" if len(text) <= _SHOWN_CHARS else f"“{short[:_SHOWN_CHARS]}…” ({len(text):,} characters)"


def _listed(items: list[str]) -> str:
    more = len(items) - _SHOWN_FIELDS
    return ", ".join(items[:_SHOWN_FIELDS]) + (f" and {more} more" if more > 0 else "")
