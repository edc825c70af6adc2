"""The saved team: a router config with a format version. It holds no keys, endpoints or code, and no data
but its examples.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..architectures import registry
from ..base.atomic import write_atomically
from ..base.errors import DesignError
from ..base.figures import counted
from ..base.limits import MAX_PACK, MAX_TEAM_FILE_BYTES, suggestion
from ..base.paths import expanded
from ..base.remedies import Advice, Remedy
from ..base.structured import describe
from ..config.agent import DEFAULT_MODEL, AgentConfig
from ..config.team import BY_WORDS, DEFAULT_MIN_CONFIDENCE, AnyTeam, TeamConfig, every_tool, reports_confidence, stages
from ..data.json_values import plain
from ..models.connection import args_for_loaded
from ..teams.examples import check_matching, matching_of
from ..tools.given import GivenTool, by_any_name, checked, how_to_give, names_of
from ..tools.toolbox import list_servers
from .json_file import check_version, read_json
from .specs import ToolAgentSpec, agent_from, joined_rules, spec_of

VERSION = 3
"""The newest format. Version 2 adds examples and cascades, and 3 packs and examples that are matched by meaning or
not shown. A team is written in the oldest that can hold it.
"""


class _SavedAgent(ToolAgentSpec, extra="forbid"):
    pass


class _SavedTeam(BaseModel, extra="forbid", defer_build=True):
    autoswarm_team: int = 1
    name: str = "Team"
    description: str = ""
    task: str | None = None
    swarm_type: str
    rearrange_flow: str | None = None
    max_loops: int = 1
    rules: str | None = None
    multi_agent_collab_prompt: str | None = None
    agents: list[_SavedAgent]
    data: list[str] = []
    """The names in the context that it was designed with."""
    min_confidence: float = Field(DEFAULT_MIN_CONFIDENCE, ge=0, le=1)
    escalate: _SavedTeam | None = None
    examples: list[dict[str, Any]] | Literal["same"] | None = None
    """The examples, or "same" for those of the stage before."""
    matched_by: str = BY_WORDS
    shows_examples: bool = True
    pack: int = Field(1, ge=1, le=MAX_PACK)


def as_json(team: TeamConfig) -> str:
    saved = {"autoswarm_team": _version_for(team), **_stage_data(team, None, every_tool(team))}
    return _SavedTeam.model_validate(saved).model_dump_json(indent=2, exclude_unset=True)


def _version_for(team: TeamConfig) -> int:
    if any(stage.examples and (stage.matched_by != BY_WORDS or not stage.shows_examples) for stage in stages(team)):
        return 3
    if any(stage.pack > 1 for stage in stages(team)):
        return 3
    return 2 if reports_confidence(team) else 1


def save(team: TeamConfig, path: str | os.PathLike[str]) -> str:
    """Write the team's file, and return what the user must know of it, if anything."""
    list_servers(every_tool(team))
    content = f"{as_json(team)}\n".encode()
    if len(content) > MAX_TEAM_FILE_BYTES:
        raise ValueError(
            f"The file would have {len(content):,} bytes, and one of over {MAX_TEAM_FILE_BYTES:,} cannot be loaded. "
            "Keep fewer or shorter examples."
        )
    write_atomically(expanded(path).resolve(), content)
    rows = len({example["task"] for stage in stages(team) for example in stage.examples or ()})
    warning = f"{path} now holds {counted(rows, 'labelled row')} of your data, as examples. Share it with care."
    return warning if rows else ""


def load(
    kind: type[AnyTeam], path: str | os.PathLike[str], llm_args: Mapping[str, Any], tools: Sequence[GivenTool] | None
) -> AnyTeam:
    functions = named_for_a_file(tools)
    try:
        return from_data(kind, read_json(expanded(path), "team", MAX_TEAM_FILE_BYTES), llm_args, functions)
    except ValueError as error:
        raise DesignError(Advice(f"Cannot load {path}: ", describe(error))) from None


def named_for_a_file(tools: Sequence[GivenTool] | None) -> Mapping[str, GivenTool]:
    """The tools by the names that a file may use. Any server is started, to list its tools."""
    list_servers(given := checked(tools))
    return by_any_name(given)


def from_data(
    kind: type[AnyTeam], data: Any, llm_args: Mapping[str, Any], functions: Mapping[str, GivenTool]
) -> AnyTeam:
    """The team that parsed JSON describes, or a ValueError."""
    return _stage(kind, _checked(data), llm_args, functions, None)


def _stage(
    kind: type[AnyTeam],
    saved: _SavedTeam,
    llm_args: Mapping[str, Any],
    functions: Mapping[str, GivenTool],
    earlier_examples: list[dict[str, Any]] | None,
) -> AnyTeam:
    examples = earlier_examples if isinstance(saved.examples, str) else saved.examples
    team = kind(
        [_agent(spec, number, kind, llm_args, functions) for number, spec in enumerate(saved.agents, 1)],
        saved.swarm_type,
        flow=saved.rearrange_flow,
        name=saved.name,
        description=saved.description,
        rules=joined_rules(saved.rules, saved.multi_agent_collab_prompt),
        task=saved.task,
        max_loops=saved.max_loops,
        examples=examples,
        escalate=_stage(kind, saved.escalate, llm_args, functions, examples) if saved.escalate else None,
    )
    team.data_names, team.min_confidence, team.pack = tuple(saved.data), saved.min_confidence, saved.pack
    if examples:
        check_matching(saved.matched_by)
        team.matched_by, team.shows_examples = saved.matched_by, saved.shows_examples
    return team


def _stage_data(team: TeamConfig, earlier_examples: object, tools: Sequence[GivenTool]) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": team.name,
        "description": team.description,
        "task": team.task,
        "swarm_type": team.architecture,
        "rearrange_flow": team.flow,
        "max_loops": team.max_loops,
        "rules": team.rules,
        "agents": [
            spec_of(agent) | ({"tools": names_of(agent.tools, tools)} if agent.tools else {}) for agent in team.agents
        ],
    }
    if names := list(team.context or team.data_names):
        data["data"] = names
    if examples := plain(team.examples, otherwise=str):
        data["examples"] = "same" if examples == earlier_examples else examples
        if team.matched_by != BY_WORDS:
            data["matched_by"] = matching_of(team)
        if not team.shows_examples:
            data["shows_examples"] = False
    if team.pack > 1:
        data["pack"] = int(team.pack)
    if team.escalate is not None:
        data |= {"min_confidence": team.min_confidence, "escalate": _stage_data(team.escalate, examples, tools)}
    return data


def _checked(data: Any) -> _SavedTeam:
    if not isinstance(data, dict):
        raise ValueError("it must hold one JSON object, with the fields swarm_type and agents.")
    if "autoswarm_run" in data:
        raise ValueError(Advice("it holds a run, not a team. ", Remedy.LOAD_AS_RUN, "."))
    check_version(data, "autoswarm_team", VERSION)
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
    functions: Mapping[str, GivenTool],
) -> AgentConfig:
    for name in spec.tools or ():
        if name not in functions:
            hint = suggestion(name, functions) if functions else how_to_give(name)
            raise ValueError(Advice(f"{spec.agent_name} uses the tool {name!r}, which was not given. ", hint))
    model_name = spec.model_name or DEFAULT_MODEL
    return agent_from(
        spec,
        kind.agent_type,
        number=number,
        model_name=model_name,
        llm_args=args_for_loaded(model_name, llm_args),
        tools=[functions[name] for name in spec.tools or ()],
    )
