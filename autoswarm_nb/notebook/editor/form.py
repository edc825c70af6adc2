"""The editor's fields. They show one stage of a draft, and report what is typed and clicked."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import ipywidgets as w

from ...core.architectures import registry
from ...core.base.figures import counted
from ...core.base.limits import MAX_LOOPS
from ...core.render import markup
from ..widgets.controls import Clicks, field, reveal, row, rows_for, slot, text_area
from ..widgets.pane import close, styled
from .draft import AgentDraft, Draft, StageDraft


class Edits(Protocol):
    """What the form reports. `place` is an agent's position, or None for a field of the team."""

    def typed(self, place: int | None, name: str, value: Any) -> None: ...

    def choose_stage(self, level: int) -> None: ...

    def add_agent(self) -> None: ...

    def move(self, place: int, by: int) -> None: ...

    def remove(self, place: int) -> None: ...


class Card:
    """The fields of whichever agent is at one place. Cards never move, since the page would lose the focus."""

    def __init__(self, place: int, edits: Edits, clicks: Clicks) -> None:
        self.name = field(w.Text, "Name", "aswx-name")
        self.model = field(w.Text, "Model", "aswx-model")
        self.temperature = field(w.Text, "Temperature", "aswx-number", placeholder="default")
        self.prompt = text_area("Prompt", "What this agent does, and how")
        self.up = clicks.button("Move up", lambda: edits.move(place, -1), "aswx-icon", icon="arrow-up")
        self.down = clicks.button("Move down", lambda: edits.move(place, 1), "aswx-icon", icon="arrow-down")
        self.remove = clicks.button("Remove", lambda: edits.remove(place), "aswx-icon", icon="times")
        controls = styled(w.HBox([self.up, self.down, self.remove]), "aswx-controls")
        self.slot = slot()
        settings = row(self.name, self.model, self.temperature, controls)
        self.box = styled(w.VBox([settings, self.prompt, self.slot]), "aswx-card")


class Form:
    _OF_AN_AGENT = ("name", "model", "temperature", "prompt")
    _OF_A_STAGE = ("name", "architecture", "loops", "flow", "confidence")

    def __init__(self, edits: Edits, clicks: Clicks) -> None:
        self._edits, self._clicks = edits, clicks
        self._is_drawing = False
        self.cards: list[Card] = []
        self.stage = field(w.Dropdown, "Stage of the cascade", "aswx-wide")
        self.name = field(w.Text, "Team", "aswx-name")
        self.architecture = field(w.Dropdown, "Architecture", "aswx-architecture")
        self.loops = field(w.BoundedIntText, "Rounds", "aswx-number", value=1, min=1, max=MAX_LOOPS)
        self.confidence = field(w.Text, "Escalate below", "aswx-confidence", tooltip="A confidence from 0 to 1")
        self.flow = field(w.Text, "Flow", "aswx-wide", "aswx-flow", placeholder="A -> B, C -> D")
        self.slot = slot()
        self.outline = w.HTML()
        self.examples = styled(w.HTML(), "aswx-note")
        self._roster = styled(w.VBox(), "aswx-roster")
        self.add = clicks.button("Add an agent", edits.add_agent, "aswx-add", icon="plus")
        self.task = text_area("Task", "What the team should do when you press Run")
        header = row(self.name, self.architecture, self.loops, self.confidence)
        self.parts = [
            *(self.stage, header, self.flow, self.slot, self.outline),
            *(self.examples, self._roster, self.add, self.task),
        ]
        self._report(self, None, (*self._OF_A_STAGE, "task"))
        self._observe(self.stage, edits.choose_stage)

    def draw(self, draft: Draft, level: int) -> None:
        self._is_drawing = True
        try:
            self._draw_stage(draft, level)
            self._draw_roster(draft.stages[level])
        finally:
            self._is_drawing = False

    def _draw_stage(self, draft: Draft, level: int) -> None:
        stage = draft.stages[level]
        self.stage.options = [(f"{index + 1}. {each.name}", index) for index, each in enumerate(draft.stages)]
        self.architecture.options = [(f"{it.title} ({it.name})", it.name) for it in registry.architectures.values()]
        self.stage.value, self.task.value, self.task.rows = level, draft.task, rows_for(draft.task)
        _fill(self, stage, self._OF_A_STAGE)
        examples = counted(len(stage.original.examples or ()), "example")
        use = "are shown to the agents" if stage.agents else "give the answer, with no model"
        use = use if stage.original.shows_examples or not stage.agents else "weigh the answer's confidence"
        self.examples.value = markup.escape(f"{examples}, kept through every edit. Those nearest to the task {use}.")
        reveal(self.examples, shown=bool(stage.original.examples))
        reveal(self.stage, shown=len(draft.stages) > 1)
        reveal(self.confidence, shown=level < len(draft.stages) - 1)
        reveal(self.flow, shown=stage.has_a_flow)
        for widget in (self.architecture, self.loops, self._roster):
            reveal(widget, shown=bool(stage.agents))

    def _draw_roster(self, stage: StageDraft) -> None:
        wanted = len(stage.agents)
        while len(self.cards) < wanted:
            self.cards.append(card := Card(len(self.cards), self._edits, self._clicks))
            self._report(card, len(self.cards) - 1, self._OF_AN_AGENT)
        self.cards, spare = self.cards[:wanted], self.cards[wanted:]
        for card, agent in zip(self.cards, stage.agents, strict=True):
            _fill(card, agent, self._OF_AN_AGENT)
            card.prompt.rows = rows_for(agent.prompt)
            card.up.disabled, card.down.disabled = card is self.cards[0], card is self.cards[-1]
            card.remove.disabled = wanted == 1 and not stage.original.examples
        self._roster.children = [card.box for card in self.cards]
        for card in spare:
            card.slot.children = ()  # the message lives on
            close(card.box)

    def _report(self, owner: object, place: int | None, names: tuple[str, ...]) -> None:
        for name in names:
            self._observe(getattr(owner, name), partial(self._edits.typed, place, name))

    def _observe(self, widget: Any, report: Callable[[Any], None]) -> None:
        widget.observe(lambda change: None if self._is_drawing else report(change.new), "value")


def _fill(owner: object, draft: StageDraft | AgentDraft, names: tuple[str, ...]) -> None:
    for name in names:
        getattr(owner, name).value = getattr(draft, name)
