"""The editor's fields. They show one stage of a draft, and report what is typed and clicked."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import ipywidgets as w

from ...core.architectures import registry
from ...core.base.figures import counted
from ...core.base.limits import MAX_LOOPS
from ...core.config.agent import DEFAULT_ROLE
from ...core.render import markup
from ..widgets.controls import Clicks, field, reveal, row, rows_for, slot, text_area
from ..widgets.pane import close, styled
from .draft import AgentDraft, Draft, StageDraft


class Edits(Protocol):
    """What the form reports. A busy kernel hears it late, so each event names its stage or agent, never a position."""

    def typed_task(self, task: str) -> None: ...

    def typed_for_stage(self, level: int, name: str, value: Any) -> None: ...

    def typed_for_agent(self, key: object, name: str, value: Any) -> None: ...

    def choose_stage(self, level: int) -> None: ...

    def add_agent(self) -> None: ...

    def move(self, key: object, by: int) -> None: ...

    def remove(self, key: object) -> None: ...


class Card:
    """The fields of one agent."""

    FIELDS = ("name", "model", "temperature", "description", "role", "goal", "prompt")

    def __init__(self, key: object, edits: Edits, clicks: Clicks) -> None:
        self.name = field(w.Text, "Name", "aswx-name")
        self.model = field(w.Text, "Model", "aswx-model")
        self.temperature = field(w.Text, "Temperature", "aswx-number", placeholder="default")
        self.description = field(w.Text, "Description", "aswx-wide", placeholder="What a router or director is told")
        self.role = field(w.Text, "Role", "aswx-model")
        self.goal = field(w.Text, "Goal", "aswx-architecture")
        self.prompt = text_area("Prompt", "What this agent does, and how")
        self.up = clicks.button("Move up", lambda: edits.move(key, -1), "aswx-icon", icon="arrow-up")
        self.down = clicks.button("Move down", lambda: edits.move(key, 1), "aswx-icon", icon="arrow-down")
        self.remove = clicks.button("Remove", lambda: edits.remove(key), "aswx-icon", icon="times")
        controls = styled(w.HBox([self.up, self.down, self.remove]), "aswx-controls")
        self.slot = slot()
        self._purpose = row(self.role, self.goal)
        settings = row(self.name, self.model, self.temperature, controls)
        self.box = styled(w.VBox([settings, self.description, self._purpose, self.prompt, self.slot]), "aswx-card")

    def draw(self, agent: AgentDraft) -> None:
        _fill(self, agent)
        self.prompt.rows = rows_for(agent.prompt)
        # Both are added to the prompt, so they must not stay out of sight when it is rewritten.
        reveal(self._purpose, shown=bool(agent.original.goal) or agent.original.role not in (None, "", DEFAULT_ROLE))


class Header:
    """The fields of one stage."""

    FIELDS = ("name", "architecture", "loops", "flow", "confidence")

    def __init__(self) -> None:
        self.name = field(w.Text, "Team", "aswx-name")
        self.architecture = field(w.Dropdown, "Architecture", "aswx-architecture")
        self.loops = field(w.BoundedIntText, "Rounds", "aswx-number", value=1, min=1, max=MAX_LOOPS)
        self.confidence = field(w.Text, "Escalate below", "aswx-confidence", placeholder="0 to 1")
        self.flow = field(w.Text, "Flow", "aswx-wide", "aswx-flow", placeholder="A -> B, C -> D")
        settings = row(self.name, self.architecture, self.loops, self.confidence)
        self.box = styled(w.VBox([settings, self.flow]), "aswx-roster")

    def draw(self, stage: StageDraft, *, is_last: bool) -> None:
        self.architecture.options = [(f"{it.title} ({it.name})", it.name) for it in registry.architectures.values()]
        _fill(self, stage)
        reveal(self.confidence, shown=not is_last)
        reveal(self.flow, shown=stage.has_a_flow)
        for widget in (self.architecture, self.loops):
            reveal(widget, shown=bool(stage.agents))


class Form:
    """Fields that leave the page stay open, since what was typed in them may still be on its way."""

    def __init__(self, edits: Edits, clicks: Clicks) -> None:
        self._edits, self._clicks = edits, clicks
        self._is_drawing = False
        self._headers: dict[int, Header] = {}
        self._cards: dict[object, Card] = {}
        self.header = self._header_of(0)
        self.cards: list[Card] = []
        self.stage = field(w.Dropdown, "Stage of the cascade", "aswx-wide")
        self._top = w.VBox()
        self.slot = slot()
        self.outline = w.HTML()
        self.examples = styled(w.HTML(), "aswx-note")
        self._roster = styled(w.VBox(), "aswx-roster")
        self.add = clicks.button("Add an agent", edits.add_agent, "aswx-add", icon="plus")
        self.task = text_area("Task", "What the team should do when you press Run")
        self.parts = [self.stage, self._top, self.slot, self.outline, self.examples, self._roster, self.add, self.task]
        self._observe(self.task, edits.typed_task)
        self._observe(self.stage, edits.choose_stage)

    def draw(self, draft: Draft, level: int) -> None:
        self._is_drawing = True
        try:
            self._draw_stage(draft, level)
            self._draw_roster(draft.stages[level])
        finally:
            self._is_drawing = False

    def close_hidden(self) -> None:
        """Close the fields that are not on the page."""
        parts: list[Header | Card] = [*self._headers.values(), *self._cards.values()]
        for part in parts:
            if part is not self.header and part not in self.cards:
                close(part.box)

    def _draw_stage(self, draft: Draft, level: int) -> None:
        stage = draft.stages[level]
        self.stage.options = [(f"{index + 1}. {each.name}", index) for index, each in enumerate(draft.stages)]
        self.stage.value, self.task.value, self.task.rows = level, draft.task, rows_for(draft.task)
        self.header = self._header_of(level)
        self.header.draw(stage, is_last=level == len(draft.stages) - 1)
        self._top.children = [self.header.box]
        examples = counted(len(stage.original.examples or ()), "example")
        use = "are shown to the agents" if stage.agents else "give the answer, with no model"
        use = use if stage.original.shows_examples or not stage.agents else "weigh the answer's confidence"
        self.examples.value = markup.escape(f"{examples}, kept through every edit. Those nearest to the task {use}.")
        reveal(self.examples, shown=bool(stage.original.examples))
        reveal(self.stage, shown=len(draft.stages) > 1)
        reveal(self._roster, shown=bool(stage.agents))

    def _draw_roster(self, stage: StageDraft) -> None:
        self.cards = [self.card_of(agent.key) for agent in stage.agents]
        for card, agent in zip(self.cards, stage.agents, strict=True):
            card.draw(agent)
            card.up.disabled, card.down.disabled = card is self.cards[0], card is self.cards[-1]
            card.remove.disabled = not stage.can_lose_an_agent
        self._roster.children = [card.box for card in self.cards]

    def _header_of(self, level: int) -> Header:
        if level not in self._headers:
            self._headers[level] = Header()
            self._report(self._headers[level], partial(self._edits.typed_for_stage, level))
        return self._headers[level]

    def card_of(self, key: object) -> Card:
        if key not in self._cards:
            self._cards[key] = Card(key, self._edits, self._clicks)
            self._report(self._cards[key], partial(self._edits.typed_for_agent, key))
        return self._cards[key]

    def _report(self, part: Header | Card, typed: Callable[[str, Any], None]) -> None:
        for name in part.FIELDS:
            self._observe(getattr(part, name), partial(typed, name))

    def _observe(self, widget: Any, report: Callable[[Any], None]) -> None:
        widget.observe(lambda change: None if self._is_drawing else report(change.new), "value")


def _fill(part: Header | Card, draft: StageDraft | AgentDraft) -> None:
    for name in part.FIELDS:
        getattr(part, name).value = getattr(draft, name)
