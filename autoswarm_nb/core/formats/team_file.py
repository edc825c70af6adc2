"""The saved team: a router config with a format version. It holds no keys, endpoints or code."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..architectures import registry
from ..base.atomic import write_atomically
from ..base.errors import DesignError
from ..base.limits import MAX_TEAM_FILE_BYTES, suggestion
from ..base.structured import describe
from ..config.agent import DEFAULT_MODEL, AgentConfig
from ..config.team import AnyTeam, TeamConfig
from ..models.connection import args_for_loaded
from ..tools.function import Function, by_name
from .specs import ToolAgentSpec, agent_from, joined_rules, spec_of

VERSION = 1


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
        "description": team.description,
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
        saved = _read(Path(path).expanduser())
        return kind(
            [_agent(spec, number, kind, llm_args, functions) for number, spec in enumerate(saved.agents, 1)],
            saved.swarm_type,
            flow=saved.rearrange_flow,
            name=saved.name,
            description=saved.description,
            rules=joined_rules(saved.rules, saved.multi_agent_collab_prompt),
            task=saved.task,
            max_loops=saved.max_loops,
        )
    except ValueError as error:
        raise DesignError(f"Cannot load {path}: {describe(error)}") from None


def _read(path: Path) -> _SavedTeam:
    with path.open("rb") as file:
        content = file.read(MAX_TEAM_FILE_BYTES + 1)
    if len(content) > MAX_TEAM_FILE_BYTES:
        raise ValueError(f"a team file may have at most {MAX_TEAM_FILE_BYTES:,} bytes.")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON in UTF-8. {error}.") from None
    if not isinstance(data, dict):
        raise ValueError("it must hold one JSON object, with the fields swarm_type and agents.")
    if isinstance(version := data.get("autoswarm_team"), int) and version > VERSION:
        raise ValueError(f"autoswarm_team is {version}, and this release reads up to {VERSION}. Upgrade autoswarm_nb.")
    saved = _SavedTeam.model_validate(data)
    try:
        registry.find(saved.swarm_type)
    except DesignError as error:
        raise ValueError(f"swarm_type: {error}") from None
    return saved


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
