"""What the boss is asked: its prompt, with the menu and the limits, and the schema of its reply."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..api.agent import Agent
from ..architectures import registry
from ..architectures.registry import Architecture
from ..base.errors import DesignError
from ..base.limits import MAX_AGENTS
from ..base.prompts import prompt_text
from ..engine.prompt import roster
from ..models import profile as small
from ..models.protocol import JsonSchema
from ..tools.function import Function

BOSS_SYSTEM_PROMPT = prompt_text("boss")

_TEXT: JsonSchema = {"type": "string"}


@dataclass(frozen=True)
class DesignRequest:
    """The limits within which the boss designs."""

    roster_only: bool = False
    """Only agents are wanted, and no architecture."""
    existing: Sequence[Agent] = ()
    """Only an architecture is wanted, for these agents."""
    architecture: str | None = None
    max_agents: int | None = None
    models: Sequence[str] = ()
    tools: Mapping[str, Function] = field(default_factory=dict)
    small: bool = False

    def __post_init__(self) -> None:
        if (first := self.menu[0]).min_agents > self.most_agents:
            raise DesignError(f"{first.name} needs {first.min_agents} agents, but max_agents is {self.most_agents}.")

    @cached_property
    def most_agents(self) -> int:
        return len(self.existing) or min(self.max_agents or MAX_AGENTS, MAX_AGENTS)

    @cached_property
    def menu(self) -> list[Architecture]:
        if self.architecture is None:
            offered = map(registry.find, small.ARCHITECTURES if self.small else registry.names())
            return [option for option in offered if option.min_agents <= self.most_agents]
        return [registry.find(self.architecture)]

    @property
    def may_have_flow(self) -> bool:
        return not self.roster_only and any(option.name == "AgentRearrange" for option in self.menu)

    def system_prompt(self, base: str) -> str:
        parts = [prompt_text("small_boss") if self.small and base == BOSS_SYSTEM_PROMPT else base]
        if not self.roster_only:
            parts.append("\n".join(["swarm_type is one of:", *map(_menu_line, self.menu)]))
        if self.may_have_flow:
            parts.append(prompt_text("boss_flow"))
        if self.existing:
            parts.append(f"{prompt_text('boss_arrange')}\n{roster(self.existing)}")
        elif self.max_agents:
            parts.append(f"Use at most {self.max_agents} agents.")
        if self.models:
            parts.append(f"Give each agent the cheapest model_name that can do its part: {', '.join(self.models)}.")
        if self.tools:
            lines = (f"- {name}: {_first_line(function)}" for name, function in self.tools.items())
            parts.append("\n".join(["Give each agent the tools that it needs, by name:", *lines]))
        return "\n\n".join(part for part in parts if part)

    @property
    def question(self) -> str:
        """What follows the task. A small model does whatever it read last, which would otherwise be the task."""
        return prompt_text("small_question") if self.small and not self.existing else ""

    def schema(self) -> JsonSchema:
        """Flat and free of nulls, which every provider takes. Fields that it leaves out get their defaults."""
        agents = {"type": "array", "items": self._agent_schema(), **self._roster_bounds()}
        if self.roster_only:
            return _object("Roster", agents=agents)
        # A small model goes by what it has just written, so it starts with the agents and names the team last.
        fields = {"agents": agents} if self.small and not self.existing else {}
        if not self.small:
            fields |= {"name": _TEXT, "description": _TEXT}
        fields["swarm_type"] = _choice([option.name for option in self.menu])
        if not self.existing:
            fields["agents"] = agents
        if self.may_have_flow:
            fields["rearrange_flow"] = _TEXT
        if self.small:
            fields["name"] = small.TEAM_NAME
        elif not self.existing:
            fields["rules"] = _TEXT | {"description": "what every agent must keep to, or empty"}
        return _object("Design", **fields)

    def _agent_schema(self) -> JsonSchema:
        names = ("agent_name", "description", "role", "system_prompt")
        fields = dict(small.AGENT_FIELDS) if self.small else dict.fromkeys(names, _TEXT)
        if self.models:
            fields["model_name"] = _choice(self.models)
        if self.tools:
            bounds = {"minItems": 1, "maxItems": len(self.tools)} if self.small else {}
            fields["tools"] = {"type": "array", "items": _choice(list(self.tools)), **bounds}
        return _object("Agent", **fields)

    def _roster_bounds(self) -> JsonSchema:
        if not self.small:
            return {}
        needed = max(option.min_agents for option in self.menu)
        most = min(self.most_agents, max(small.MOST_AGENTS, needed))
        return {"minItems": min(most, max(small.LEAST_AGENTS, needed)), "maxItems": most}


def _menu_line(option: Architecture) -> str:
    needs = f" ({option.min_agents}+ agents)" if option.min_agents > 1 else ""
    return f"- {option.name}: {option.when}{needs}"


def _first_line(function: Function) -> str:
    return (inspect.getdoc(getattr(function, "func", function)) or "").partition("\n")[0]


def _choice(options: Sequence[str]) -> JsonSchema:
    return {"type": "string", "enum": list(options)}


def _object(title: str, /, **fields: JsonSchema) -> JsonSchema:
    return {"title": title, "type": "object", "properties": fields, "required": list(fields)}
