"""One agent's fields in the team editor."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ..core import Agent
from ..core.config.agent import check_agent, route_of
from ..core.models.connection import args_for, secrets_in
from .output import styled


class AgentCard:
    """The fields hold whatever is typed. `agent` makes an agent of them, and never changes the one it began with."""

    def __init__(
        self,
        original: Agent,
        changed: Callable[[AgentCard], None],
        move: Callable[[AgentCard, int], None],
        remove: Callable[[AgentCard], None],
    ) -> None:
        self._original = original
        self._as_it_was = copy.copy(original)
        heat = "" if original.temperature is None else str(original.temperature)
        self.name = field(w.Text, "Name", original.agent_name, "aswx-name")
        self.model = field(w.Text, "Model", original.model_name, "aswx-model")
        self.temperature = field(w.Text, "Temperature", heat, "aswx-number", placeholder="default")
        self.prompt = text_area("Prompt", original.system_prompt or "", "What this agent does, and how")
        for widget in (self.name, self.model, self.temperature, self.prompt):
            widget.observe(lambda _: changed(self), "value")
        self.up = button("Move up", lambda: move(self, -1), "aswx-icon", icon="arrow-up")
        self.down = button("Move down", lambda: move(self, 1), "aswx-icon", icon="arrow-down")
        self.remove = button("Remove", lambda: remove(self), "aswx-icon", icon="times")
        controls = styled(w.HBox([self.up, self.down, self.remove]), "aswx-controls")
        self.slot = slot()
        settings = row(self.name, self.model, self.temperature, controls)
        self.box = styled(w.VBox([settings, self.prompt, self.slot]), "aswx-card")

    def agent(self) -> Agent:
        before, agent = self._as_it_was, copy.copy(self._as_it_was)
        agent.agent_name, agent.model_name = self.name.value.strip(), self.model.value.strip()
        agent.temperature = self._temperature()
        if self.prompt.value != (before.system_prompt or ""):
            agent.system_prompt = self.prompt.value
        check_agent(agent)
        # Always from the first model, so that typing one's way to another provider and back restores the key.
        agent.llm_args = args_for(agent.model_name, given_for=before.model_name, llm_args=before.llm_args or {})
        route_of(agent)
        return self._original if vars(agent) == vars(self._original) else agent

    def loses_its_key(self) -> bool:
        return bool(secrets_in(self._as_it_was.llm_args or {})) and not secrets_in(self.agent().llm_args or {})

    def _temperature(self) -> float | None:
        typed = self.temperature.value.strip()
        try:
            return float(typed.replace(",", ".")) if typed else None
        except ValueError:
            raise ValueError(f"temperature of {self.name.value} must be a number from 0 to 2, not {typed!r}.") from None


def field(kind: Any, label: str, value: Any, *classes: str, **settings: Any) -> Any:
    return styled(kind(value=value, description=label, **settings), "aswx-field", *classes)


def text_area(label: str, value: str, placeholder: str) -> Any:
    lines = sum(1 + len(line) // 110 for line in value.splitlines())
    return field(w.Textarea, label, value, "aswx-wide", placeholder=placeholder, rows=min(max(lines, 2), 8))


def button(label: str, action: Callable[[], object], *classes: str, icon: str = "") -> Any:
    widget = w.Button(description=label, tooltip=label, icon=icon)
    widget.on_click(lambda _: action())
    return styled(widget, *classes)


def slot() -> Any:
    """A place where the editor's message can stand."""
    return styled(w.VBox(), "aswx-slot")


def row(*children: Any) -> Any:
    return styled(w.HBox(children), "aswx-row")
