"""Teams and agents as plain data, under the field names of the `swarms` package."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from ..architectures import registry
from ..base.cautions import warn
from ..base.display import Displayed
from ..base.errors import DesignError
from ..base.structured import describe
from ..config.agent import DEFAULT_MAX_TOKENS, DEFAULT_MODEL, DEFAULT_ROLE, DEFAULT_TEMPERATURE, AgentConfig
from ..models.connection import args_for
from ..tools.given import GivenTool, labels_of

AnyAgent = TypeVar("AnyAgent", bound=AgentConfig)

SwarmType = Literal[
    "AgentRearrange",
    "MixtureOfAgents",
    "SequentialWorkflow",
    "ConcurrentWorkflow",
    "CrossCheck",
    "GroupChat",
    "MultiAgentRouter",
    "HierarchicalSwarm",
    "MajorityVoting",
    "CouncilAsAJudge",
    "HeavySwarm",
    "LLMCouncil",
    "DebateWithJudge",
    "RoundRobin",
    "PlannerWorkerSwarm",
]
"""The built-in architectures."""

ReturnMode = Literal["return-agents", "return-swarm-router-config", "return-agents-objects"]
"""What the builder's own `swarm_type` chooses."""


class AgentSpec(Displayed, BaseModel):
    model_config = ConfigDict(defer_build=True)

    agent_name: str | None = None
    description: str | None = Field(default=None, validation_alias=AliasChoices("description", "agent_description"))
    system_prompt: str | None = None
    model_name: str | None = DEFAULT_MODEL
    auto_generate_prompt: bool | None = False
    max_tokens: int | None = DEFAULT_MAX_TOKENS
    temperature: float | None = DEFAULT_TEMPERATURE
    role: str | None = DEFAULT_ROLE
    max_loops: int | None = 1
    goal: str | None = None


class SwarmRouterConfig(Displayed, BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str
    description: str
    agents: list[AgentSpec] = []
    swarm_type: SwarmType | str
    """A built-in architecture, or one that the user registered."""
    rearrange_flow: str | None = None
    rules: str | None = None
    multi_agent_collab_prompt: bool | str | None = None
    task: str

    @field_validator("swarm_type")
    @classmethod
    def _registered(cls, name: str) -> str:
        return name if name in ("auto", "BatchedGridWorkflow") else registry.find(name).name


class ToolAgentSpec(AgentSpec):
    """A spec that may name tools, which the functions themselves must then be given for."""

    tools: list[str] | None = None


def agent_from(
    spec: AgentSpec,
    kind: type[AnyAgent],
    *,
    number: int,
    model_name: str,
    llm_args: Mapping[str, Any],
    tools: Sequence[GivenTool] = (),
) -> AnyAgent:
    return kind(
        (spec.agent_name or "").strip() or f"Agent-{number}",
        agent_description=spec.description,
        system_prompt=spec.system_prompt,
        model_name=model_name,
        max_tokens=spec.max_tokens,
        temperature=spec.temperature,
        role=spec.role,
        goal=spec.goal,
        max_loops=1 if spec.max_loops is None else spec.max_loops,
        auto_generate_prompt=bool(spec.auto_generate_prompt),
        tools=tools,
        llm_args=llm_args,
    )


def agents_from(given: Any, kind: type[AnyAgent], model_name: str, llm_args: Mapping[str, Any]) -> list[AnyAgent]:
    """Agents from a user's dict or Pydantic model that has `agents`. The model and its arguments are the defaults."""
    holder = dict(given) if isinstance(given, BaseModel) else given
    entries = holder.get("agents", holder or []) if isinstance(holder, Mapping) else holder
    if not isinstance(entries, list | tuple):
        raise DesignError(f"Expected {{'agents': [...]}}, and found {type(entries).__name__} in place of the list.")
    agents = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, Mapping) and (unknown := entry.keys() - {*AgentSpec.model_fields, "agent_description"}):
            warn(f"Agent spec {number} has fields that are ignored: {unknown}", stacklevel=3)
        try:
            spec = AgentSpec.model_validate(
                entry.model_dump(exclude_unset=True) if isinstance(entry, BaseModel) else entry
            )
            name = ("model_name" in spec.model_fields_set and spec.model_name) or model_name
            args = args_for(name, given_for=model_name, llm_args=llm_args)
            agents.append(agent_from(spec, kind, number=number, model_name=name, llm_args=args))
        except ValueError as error:
            raise DesignError(f"Agent spec {number} is wrong: {describe(error)}") from None
    return agents


def spec_of(agent: AgentConfig) -> dict[str, Any]:
    """An agent as an AgentSpec's dict. It holds no connection, and only the names of tools."""
    spec = {name: getattr(agent, name) for name in AgentSpec.model_fields}
    return spec | {"tools": labels_of(agent.tools)} if agent.tools else spec


def joined_rules(*parts: str | None) -> str | None:
    return "\n\n".join(part.strip() for part in parts if part and part.strip()) or None
