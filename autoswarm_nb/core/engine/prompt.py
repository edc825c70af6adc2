"""What an agent is sent: one system message and one user message, fitted to its model's context window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..api.agent import DEFAULT_ROLE, Agent
from ..models import tokens
from ..models.protocol import Message

_SHORTEST_USEFUL_EXCERPT = 200


@dataclass(frozen=True, slots=True)
class Turn:
    """What someone said. `value` is the typed form of a decision or answer, and otherwise the text."""

    speaker: str
    text: str
    value: Any = None
    typed: bool = False
    """`value` is an instance of the run's schema."""
    truncated: bool = False
    asked: str = ""
    """The order or question that this answers. Without it, a reply such as "No." would mean nothing to others."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """Parts are in order of how seldom they change, so that prefix caches hit."""

    system: str
    data: str
    task: str
    earlier: Sequence[Turn] = ()
    instruction: str = ""
    follow_ups: Sequence[Message] = ()
    label: str = "[{}]"
    """How a speaker's name heads their turn."""

    def messages(self, room: int | None = None) -> tuple[list[Message], str | None]:
        """The messages, and a note if earlier work had to be cut to fit in `room` tokens."""
        earlier = [f"{self.label.format(turn.speaker)}\n{turn.text}" for turn in self.earlier]
        note = None
        if room is not None and earlier:
            kept = _newest_that_fit(self.earlier, earlier, room - self.size(with_earlier=False))
            if lost := sum(map(len, earlier)) - sum(map(len, kept)):
                note = f"The oldest {lost:,} characters of earlier work were left out to fit the context window."
            earlier = kept
        labelled = self.data or earlier or self.instruction
        parts = [
            self.data,
            f"Task: {self.task}" if labelled else self.task,
            *(["Work so far:", *earlier] if earlier else []),
            self.instruction,
        ]
        user = {"role": "user", "content": "\n\n".join(filter(None, parts))}
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, user, *self.follow_ups], note

    def size(self, *, with_earlier: bool = True) -> int:
        texts = [self.system, self.data, self.task, self.instruction, *(m["content"] for m in self.follow_ups)]
        return sum(map(tokens.likely, texts + [turn.text for turn in self.earlier if with_earlier]))


def system_prompt(agent: Agent, rules: str | None, written: str | None = None) -> str:
    own = written or (agent.system_prompt or "").strip()
    parts = [
        own or f"You are {agent.agent_name}. {agent.agent_description or ''}".strip(),
        agent.role and agent.role != DEFAULT_ROLE and f"Your role: {agent.role}",
        agent.goal and f"Your goal: {agent.goal}",
        rules and f"Team rules: {rules}",
    ]
    return "\n\n".join(part for part in parts if part)


def roster(agents: Sequence[Agent]) -> str:
    """Who is who, for whoever hands out work."""
    return "\n".join(
        f"- {agent.agent_name}: {agent.agent_description or agent.goal or (agent.system_prompt or '')[:200]}"
        for agent in agents
    )


def _newest_that_fit(turns: Sequence[Turn], blocks: list[str], room: int) -> list[str]:
    kept: list[str] = []
    for turn, block in zip(reversed(turns), reversed(blocks), strict=True):
        size = tokens.likely(block)
        if size > room:
            label = f"{block.removesuffix(turn.text)}..."
            if (chars := len(block) * room // size - len(label)) >= _SHORTEST_USEFUL_EXCERPT:
                kept.append(label + turn.text[-chars:])
            break
        kept.append(block)
        room -= size
    return kept[::-1]
