"""What the editor's fields hold, valid or not. A draft never changes, so each earlier one is a step of Undo."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field, replace
from itertools import chain, count, repeat
from typing import Any

from ...core import Agent, Team
from ...core.architectures import registry
from ...core.config.agent import check_agent, route_of
from ...core.config.team import stages
from ...core.models.connection import args_for
from ...core.teams.validate import validate

_EDITED = ("name", "architecture", "flow", "max_loops", "min_confidence", "agents", "escalate", "task")
_TEXTS = {"prompt": "system_prompt", "description": "agent_description", "role": "role", "goal": "goal"}
_FLOW_SEPARATOR = re.compile(r"(\s*(?:->|→|,)\s*)")


@dataclass(frozen=True)
class AgentDraft:
    original: Agent
    """The agent that this is a draft of. It is never changed, since other teams may share it."""
    name: str
    model: str
    temperature: str
    prompt: str
    description: str
    role: str
    goal: str
    key: object = field(compare=False)
    """What the page calls this agent, wherever it moves and whatever it is renamed to."""

    @classmethod
    def of(cls, agent: Agent, key: object = None) -> AgentDraft:
        heat = "" if agent.temperature is None else str(agent.temperature)
        texts = {name: str(getattr(agent, attribute) or "") for name, attribute in _TEXTS.items()}
        return cls(agent, str(agent.agent_name), str(agent.model_name), heat, key=key or object(), **texts)

    def built(self) -> Agent:
        original, agent = self.original, copy.copy(self.original)
        agent.agent_name, agent.model_name = self.name.strip(), self.model.strip()
        agent.temperature = _number(self.temperature, f"The temperature of {self.name}", "from 0 to 2")
        for name, attribute in _TEXTS.items():
            if (text := getattr(self, name)) != (getattr(original, attribute) or ""):
                setattr(agent, attribute, text)
        for label, value in (("An agent's name", agent.agent_name), (f"The model of {self.name}", agent.model_name)):
            if not value:
                raise ValueError(f"{label} is blank.")
        check_agent(agent)
        agent.llm_args = self._llm_args()
        route_of(agent)
        return original if vars(agent) == vars(original) else agent

    def left_behind(self) -> list[str]:
        """The LLM arguments that were meant for its first model, and do not go with the one that is typed."""
        return [name for name in self.original.llm_args or {} if name not in self._llm_args()]

    def _llm_args(self) -> dict[str, Any]:
        # Always from the first model, so that typing one's way to another provider and back restores the key.
        original = self.original
        return args_for(self.model.strip(), given_for=original.model_name, llm_args=original.llm_args or {})


@dataclass(frozen=True)
class StageDraft:
    """A team, without those that it escalates to."""

    original: Team
    name: str
    architecture: str
    loops: int
    confidence: str
    agents: tuple[AgentDraft, ...]
    pieces: tuple[Agent | str, ...] = field(default=())
    """The flow in pieces, with each name replaced by its agent, so that it follows a renaming or a removal."""
    flow: str = ""

    @classmethod
    def of(cls, team: Team, earlier: StageDraft | None) -> StageDraft:
        keys = {agent.name.strip(): agent.key for agent in earlier.agents} if earlier else {}
        agents = tuple(AgentDraft.of(agent, keys.pop(agent.agent_name, None)) for agent in team.agents)
        architecture = registry.find(team.architecture).name
        stage = cls(team, str(team.name), architecture, int(team.max_loops), str(team.min_confidence), agents)
        return stage.with_field("flow", team.flow or "")

    @property
    def has_a_flow(self) -> bool:
        return self.architecture == "AgentRearrange" and bool(self.agents)

    @property
    def can_lose_an_agent(self) -> bool:
        return len(self.agents) > 1 or bool(self.original.examples)

    def with_field(self, name: str, value: Any) -> StageDraft:
        stage = replace(self, **{name: value})
        if name == "flow":
            known = {agent.name.strip().casefold(): agent.original for agent in self.agents}
            parts = _FLOW_SEPARATOR.split(value) if value.strip() else ()
            return replace(stage, pieces=tuple(known.get(part.strip().casefold(), part) for part in parts))
        if name == "architecture" and stage.has_a_flow and not self.pieces:
            in_a_row: list[Agent | str] = [part for agent in self.agents for part in (" -> ", agent.original)]
            return stage.with_roster(list(self.agents), in_a_row[1:])
        return stage

    def with_agent_field(self, place: int, name: str, value: Any) -> StageDraft:
        agents = list(self.agents)
        agents[place] = replace(agents[place], **{name: value})
        return self.with_roster(agents, list(self.pieces)) if name == "name" else replace(self, agents=tuple(agents))

    def with_an_agent(self, like: AgentDraft | None) -> StageDraft:
        taken = {agent.name.strip().casefold() for agent in self.agents}
        name = next(f"Agent {n}" for n in count(len(self.agents) + 1) if f"agent {n}" not in taken)
        settings = ("model_name", "llm_args", "max_tokens", "temperature")
        agent = Agent(name, **{key: getattr(like.original, key) for key in settings if like})
        added = AgentDraft.of(agent)
        added = replace(added, model=like.model, temperature=like.temperature) if like else added
        first: list[Agent | str] = [agent] if self.architecture == "AgentRearrange" else []
        return self.with_roster([*self.agents, added], [*self.pieces, " -> ", agent] if self.pieces else first)

    def with_swapped(self, one: int, other: int) -> StageDraft:
        agents = list(self.agents)
        agents[one], agents[other] = agents[other], agents[one]
        first, second = agents[one].original, agents[other].original
        swap: dict[object, Agent] = {first: second, second: first} if {first, second} <= {*self.pieces} else {}
        return self.with_roster(agents, [swap.get(piece, piece) for piece in self.pieces])

    def without(self, place: int) -> StageDraft:
        agents, pieces = list(self.agents), list(self.pieces)
        gone = agents.pop(place).original
        while gone in pieces:
            at = pieces.index(gone)
            # A comma goes with it if there is one, so that the others in its step keep that step.
            beside = [index for index in (at + 1, at - 1) if 0 <= index < len(pieces)]
            separator = next((index for index in beside if "," in str(pieces[index])), beside[0] if beside else at)
            del pieces[min(at, separator) : max(at, separator) + 1]
        return self.with_roster(agents, pieces)

    def with_roster(self, agents: list[AgentDraft], pieces: list[Agent | str]) -> StageDraft:
        names = {agent.original: agent.name.strip() for agent in agents}
        flow = "".join(piece if isinstance(piece, str) else names[piece] for piece in pieces)
        return replace(self, agents=tuple(agents), pieces=tuple(pieces), flow=flow)

    def built(self, escalate: Team | None) -> Team:
        """The edited team, as a copy that keeps the examples and all else that has no field."""
        team = copy.copy(self.original)
        team.name, team.architecture, team.max_loops = self.name, self.architecture, self.loops
        team.agents, team.escalate = [agent.built() for agent in self.agents], escalate
        team.flow = self.flow if self.has_a_flow else None
        confidence = _number(self.confidence, "The confidence", "from 0 to 1")
        if confidence is None or not 0 <= confidence <= 1:
            raise ValueError(f"The confidence must be a number from 0 to 1, not {self.confidence!r}.")
        team.min_confidence = confidence
        return team


@dataclass(frozen=True)
class Draft:
    stages: tuple[StageDraft, ...]
    task: str

    @classmethod
    def of(cls, team: Team, earlier: Draft | None = None) -> Draft:
        """An agent that has the same name as in the `earlier` draft keeps its key."""
        found: Any = stages(team)
        before = chain(earlier.stages if earlier else (), repeat(None))
        return cls(tuple(map(StageDraft.of, found, before)), str(team.task or ""))

    def find(self, key: object) -> tuple[int, int] | None:
        """An agent's stage and its place there, unless it has been removed."""
        for level, stage in enumerate(self.stages):
            for place, agent in enumerate(stage.agents):
                if agent.key is key:
                    return level, place
        return None

    def with_stage(self, level: int, stage: StageDraft) -> Draft:
        return replace(self, stages=(*self.stages[:level], stage, *self.stages[level + 1 :]))

    def apply_to(self, team: Team) -> None:
        """Change the team, or raise and change nothing. An edited agent or later stage is replaced by a copy."""
        later: Team | None = None
        for stage in reversed(self.stages[1:]):
            later = stage.built(later)
            if all(getattr(later, name) == getattr(stage.original, name) for name in _EDITED):
                later = stage.original
        first = self.stages[0].built(later)
        first.task = self.task or None
        validate(first)
        for name in _EDITED:
            setattr(team, name, getattr(first, name))


class ChangeDetector:
    """Tells whether a team was changed after this was made."""

    def __init__(self, team: Team) -> None:
        self._team, self._parts = team, _parts(team)

    def mark_changed(self) -> None:
        self._parts = []

    def has_changed(self) -> bool:
        now = _parts(self._team)
        return len(now) != len(self._parts) or any(new is not old for new, old in zip(now, self._parts, strict=True))


def _parts(team: Team) -> list[object]:
    """The team's values, to be compared by identity, since a context may hold frames."""
    parts: list[object] = [getattr(team, name) for name in (*_EDITED, "examples")]
    found = [team]
    while isinstance(later := found[-1].escalate, Team) and later not in found:
        found.append(later)
        parts += vars(later).values()
    for agent in (agent for stage in found for agent in stage.agents or ()):
        parts += [agent, *getattr(agent, "__dict__", {}).values(), *(getattr(agent, "llm_args", None) or {}).values()]
    return parts


def _number(typed: str, what: str, bounds: str) -> float | None:
    try:
        return float(typed.replace(",", ".")) if typed.strip() else None
    except ValueError:
        raise ValueError(f"{what} must be a number {bounds}, not {typed.strip()!r}.") from None
