"""The saved team: a router config with a format version. It holds no keys, endpoints or code."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from ..architectures import registry
from ..base.atomic import write_atomically
from ..base.errors import DesignError
from ..base.limits import MAX_TEAM_FILE_BYTES, suggestion
from ..base.structured import describe
from ..config.agent import DEFAULT_MODEL, AgentConfig
from ..config.team import AnyTeam, TeamConfig
from ..models.connection import args_for_loaded
from ..tools.function import Function, by_name
from .json_file import check_version, read_json
from .specs import ToolAgentSpec, agent_from, joined_rules, spec_of

VERSION = 1

_DESIGNED_WITH = "Designed with the data: "


class _SavedAgent(ToolAgentSpec, extra="forbid"):
    pass


class _SavedTeam(BaseModel, extra="forbid", defer_build=True):
    autoswarm_team: int = VERSION
    name: str = "Team"
    description: str = ""
    task: str | None = None
    swarm_type: str
    rearrange_flow: str | None = None
    max_loops: int = 1
    rules: str | None = None
    multi_agent_collab_prompt: str | None = None
    agents: list[_SavedAgent]


def as_json(team: TeamConfig) -> str:
    saved = {
        "autoswarm_team": VERSION,
        "name": team.name,
        "description": _with_data_names(team),
        "task": team.task,
        "swarm_type": team.architecture,
        "rearrange_flow": team.flow,
        "max_loops": team.max_loops,
        "rules": team.rules,
        "agents": [spec_of(agent) for agent in team.agents],
    }
    return _SavedTeam.model_validate(saved).model_dump_json(indent=2, exclude_unset=True)


def save(team: TeamConfig, path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path).expanduser().resolve(), f"{as_json(team)}\n".encode())


def load(
    kind: type[AnyTeam], path: str | os.PathLike[str], llm_args: Mapping[str, Any], tools: Sequence[Function] | None
) -> AnyTeam:
    functions = by_name(tools)
    try:
        return from_data(kind, read_json(Path(path).expanduser(), "team", MAX_TEAM_FILE_BYTES), llm_args, functions)
    except ValueError as error:
        raise DesignError(f"Cannot load {path}: {describe(error)}") from None


def from_data(
    kind: type[AnyTeam], data: Any, llm_args: Mapping[str, Any], functions: Mapping[str, Function]
) -> AnyTeam:
    """The team that parsed JSON describes, or a ValueError."""
    saved = _checked(data)
    description, data_names = _without_data_names(saved.description)
    team = kind(
        [_agent(spec, number, kind, llm_args, functions) for number, spec in enumerate(saved.agents, 1)],
        saved.swarm_type,
        flow=saved.rearrange_flow,
        name=saved.name,
        description=description,
        rules=joined_rules(saved.rules, saved.multi_agent_collab_prompt),
        task=saved.task,
        max_loops=saved.max_loops,
    )
    team.data_names = data_names
    return team


def _checked(data: Any) -> _SavedTeam:
    if not isinstance(data, dict):
        raise ValueError("it must hold one JSON object, with the fields swarm_type and agents.")
    if "autoswarm_run" in data:
        raise ValueError("it holds a run, not a team. Use Run.load(path).team, or --continue.")
    check_version(data, "autoswarm_team", VERSION)
    saved = _SavedTeam.model_validate(data)
    try:
        registry.find(saved.swarm_type)
    except DesignError as error:
        raise ValueError(f"swarm_type: {error}") from None
    return saved


def _with_data_names(team: TeamConfig) -> str:
    """They end the description, which no model reads, because a reader of version 1 refuses any new field."""
    names = json.dumps(list(team.context or team.data_names), ensure_ascii=False)
    return team.description if names == "[]" else f"{team.description}\n\n{_DESIGNED_WITH}{names}"


def _without_data_names(description: str) -> tuple[str, tuple[str, ...]]:
    own, found, names = description.rpartition(f"\n\n{_DESIGNED_WITH}")
    try:
        return (own, TypeAdapter(tuple[str, ...]).validate_json(names)) if found else (description, ())
    except ValueError:
        return description, ()


def _agent(
    spec: ToolAgentSpec,
    number: int,
    kind: type[TeamConfig],
    llm_args: Mapping[str, Any],
    functions: Mapping[str, Function],
) -> AgentConfig:
    for name in spec.tools or ():
        if name not in functions:
            hint = suggestion(name, functions) if functions else f"Pass the function as tools=[{name}]."
            raise ValueError(f"{spec.agent_name} uses the tool {name!r}, which was not given. {hint}")
    model_name = spec.model_name or DEFAULT_MODEL
    return agent_from(
        spec,
        kind.agent_type,
        number=number,
        model_name=model_name,
        llm_args=args_for_loaded(model_name, llm_args),
        tools=[functions[name] for name in spec.tools or ()],
    )
