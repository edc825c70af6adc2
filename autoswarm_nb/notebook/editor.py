"""The team editor. Its widgets hold the draft, and the team takes a draft only when all of it is valid."""

from __future__ import annotations

import copy
import html
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets as w

from ..core import Run, Team
from ..core.api.team import team_job
from ..core.architectures import registry
from ..core.architectures.validate import validate
from ..core.base.limits import MAX_LOOPS
from ..core.config.flow import parse_flow
from ..core.config.team import every_agent, idle_agents
from ..core.formats import team_file
from . import kernel, views
from .agent_card import AgentCard, button, field, row, slot, text_area
from .history import history
from .live import LiveView
from .output import Bundle, Output, close, panel, styled, widget_bundle

_EDITED = ("name", "architecture", "flow", "max_loops", "task", "agents")


def edit(team: Team) -> None:
    if kernel.attended():
        Editor(team).show()
    else:
        Output().show(views.bundle(team, notices=["Run this cell in a notebook to edit the team."]))


class Editor:
    def __init__(self, team: Team) -> None:
        self.team = team
        self._last_seen = _state(team)
        self._output, self._run_output = Output(), Output()
        self._run: Run | None = None
        self._valid = True
        self._ours: dict[Path, bytes] = {}
        """The files that may be written over, as long as they hold these bytes."""
        self.cards = [self._card(agent) for agent in team.agents]
        self._flow_steps: list[list[AgentCard]] | None = None

        menu = [(f"{entry.title} ({entry.name})", entry.name) for entry in registry.architectures.values()]
        chosen = registry.find(team.architecture).name
        self.name = field(w.Text, "Team", team.name, "aswx-name")
        self.architecture = field(w.Dropdown, "Architecture", chosen, "aswx-architecture", options=menu)
        self.loops = field(w.BoundedIntText, "Rounds", team.max_loops, "aswx-number", min=1, max=MAX_LOOPS)
        self.flow = field(w.Text, "Flow", team.flow or "", "aswx-wide", "aswx-flow", placeholder="A -> B, C -> D")
        self.outline = w.HTML()
        self.roster = styled(w.VBox(), "aswx-roster")
        self.add = button("Add an agent", self._add, "aswx-add", icon="plus")
        self.task = text_area("Task", team.task or "", "What the team should do when you press Run")
        self.run = button("Run", self._start, "aswx-primary", icon="play")
        self.done = button("Close", self._close)
        file_name = re.sub(r"\W+", "-", team.name.lower()).strip("-") or "team"
        self.path = field(w.Text, "File", f"{file_name}.json", "aswx-path")
        self.save = button("Save", self._save)
        self.message = styled(w.HTML(), "aswx-message")
        self._top, self._bottom = slot(), slot()
        self._slot = self._bottom
        footer = styled(w.VBox([self._bottom, row(self.run, self.path, self.save, self.done)]), "aswx-footer")
        header = row(self.name, self.architecture, self.loops)
        self.box = panel([header, self.flow, self._top, self.outline, self.roster, self.add, self.task, footer])
        styled(self.box, "aswx-editor")

        for widget in (self.name, self.loops):
            widget.observe(lambda _: self._apply(self._top), "value")
        self.task.observe(lambda _: self._apply(self._bottom), "value")
        self.architecture.observe(lambda _: self._roster_changed(self._top), "value")
        self.flow.observe(self._flow_typed, "value")
        self.path.observe(lambda _: setattr(self.save, "description", "Save"), "value")
        self._lay_out()
        self._flow_typed()

    def show(self) -> None:
        before = views.bundle(self.team, notices=["The team as it was when its editor opened."])
        self._output.hold(widget_bundle(self.box, before))
        self._run_output.hold({"text/plain": ""})

    def _card(self, agent: Any) -> AgentCard:
        return AgentCard(agent, lambda card: self._roster_changed(card.slot), self._move, self._remove)

    def _add(self) -> None:
        taken = {card.name.value.strip().casefold() for card in self.cards}
        name = next(f"Agent {n}" for n in count(len(self.cards) + 1) if f"agent {n}" not in taken)
        settings = ("model_name", "llm_args", "max_tokens", "temperature")
        like = {setting: getattr(agent, setting) for agent in every_agent(self.team)[:1] for setting in settings}
        self.cards.append(card := self._card(self.team.agent_type(name, **like)))
        if self._flow_steps is not None:
            self._flow_steps.append([card])
        self._roster_changed(card.slot)

    def _move(self, card: AgentCard, by: int) -> None:
        place = self.cards.index(card)
        self.cards.insert(max(place + by, 0), self.cards.pop(place))
        self._roster_changed(card.slot)

    def _remove(self, card: AgentCard) -> None:
        self.cards.remove(card)
        self._roster_changed(self._top)
        close(card.box)

    def _roster_changed(self, near: Any) -> None:
        """A flow follows its agents through renaming and removal, unless it is half typed."""
        self._lay_out()
        if self.architecture.value == "AgentRearrange" and not self.flow.value.strip():
            self._flow_steps = [[card] for card in self.cards]
        if self._flow_steps is not None:
            steps = [[card.name.value.strip() for card in step if card in self.cards] for step in self._flow_steps]
            self.flow.unobserve(self._flow_typed, "value")
            self.flow.value = " -> ".join(", ".join(step) for step in steps if step)
            self.flow.observe(self._flow_typed, "value")
        self._apply(near)

    def _flow_typed(self, change: object = None) -> None:
        cards = {card.name.value.strip(): card for card in self.cards}
        self._flow_steps = None
        with suppress(ValueError):
            self._flow_steps = [[cards[name] for name in step] for step in parse_flow(self.flow.value, cards)]
        self._apply(self._top)

    def _lay_out(self) -> None:
        self.roster.children = [card.box for card in self.cards]
        for card in self.cards:
            card.up.disabled, card.down.disabled = card is self.cards[0], card is self.cards[-1]
            card.remove.disabled = len(self.cards) == 1
        self.flow.layout.display = None if self.architecture.value == "AgentRearrange" else "none"

    def _apply(self, near: Any) -> None:
        try:
            draft = self._draft()
        except (ValueError, TypeError) as problem:
            self._valid = False
            self._say(f"{problem} Nothing is applied until this is put right.", "aswx-bad", near)
            self.outline.add_class("aswx-stale")
        else:
            self._valid = True
            for name in _EDITED:
                setattr(self.team, name, getattr(draft, name))
            self._last_seen = _state(self.team)
            self.outline.value = views.outline(self.team)
            self.outline.remove_class("aswx-stale")
            self._say(self._remarks(), "", near)
        self._enable_buttons()

    def _draft(self) -> Team:
        if _state(self.team) != self._last_seen:
            raise ValueError("The team was changed outside this editor. Run team.edit() again.")
        draft = copy.copy(self.team)
        draft.agents = [card.agent() for card in self.cards]
        draft.name, draft.architecture, draft.max_loops = self.name.value, self.architecture.value, self.loops.value
        draft.flow = self.flow.value if draft.architecture == "AgentRearrange" else None
        draft.task = self.task.value or None
        validate(draft)
        return draft

    def _remarks(self) -> str:
        remarks = []
        if moved := [card.name.value for card in self.cards if card.loses_its_key()]:
            remarks.append(f"The key of {', '.join(moved)} was for another provider, and is not sent to this one.")
        if idle := idle_agents(self.team):
            remarks.append(f"The flow leaves out {', '.join(idle)}.")
        return " ".join(remarks)

    def _enable_buttons(self) -> None:
        self.run.disabled = not self._valid or (self._run is not None and self._run.status == "running")
        self.save.disabled = not self._valid
        self.done.description = "Close" if self._valid else "Discard and close"

    def _say(self, text: str, style: str, near: Any = None) -> None:
        """The message stands where the user is working, because the rest of a long roster is out of sight."""
        if self._slot is not (near := near or self._bottom):
            self._slot.children, self._slot = (), near
        near.children = (self.message,) if text else ()
        self.message.value = f'<p role="status" class="{style}">{html.escape(text)}</p>' if text else ""

    def _start(self) -> None:
        if self._run is not None and self._run.status == "running":  # a double click must not pay twice
            return
        try:
            job = team_job(self.team)
        except (ValueError, TypeError, OSError) as problem:
            self._say(str(problem), "aswx-bad")
            return
        run = job.run

        def result() -> Bundle:
            self._enable_buttons()
            return views.bundle(run, notices=["For this run as a value, use run = %autoswarm last."])

        self._run = run
        self._enable_buttons()
        history.add(run)
        LiveView(run, result, background=True, output=self._run_output)
        job.start(background=True)

    def _save(self) -> None:
        typed = self.path.value.strip()
        try:
            path = Path(typed).expanduser().resolve()
            if path.is_dir():
                raise ValueError("Type the name of a file, such as team.json.")
            foreign = path.exists() and self._ours.get(path) != path.read_bytes()
            if foreign and self.save.description != "Replace":
                self.save.description = "Replace"
                self._say(f"{typed} exists already. Choose another name, or press Replace.", "aswx-bad")
                return
            notice = team_file.save(self.team, path)
            self._ours[path] = path.read_bytes()
        except (ValueError, OSError) as problem:
            self._say(f"Not saved. {problem}", "aswx-bad")
        else:
            self.save.description = "Save"
            self._say(f"Saved as {typed}. {notice}".strip(), "aswx-good")

    def _close(self) -> None:
        self._output.show(views.bundle(self.team))
        close(self.box)
        close(self.message)


def _state(team: Team) -> list[object]:
    settings = [copy.copy(getattr(team, name)) for name in _EDITED]
    return [*settings, *(dict(vars(agent)) for agent in team.agents)]
