"""The team editor. The team takes a draft only when all of it is valid."""

from __future__ import annotations

import html
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as w

from .. import advice
from ..core import Run, Team
from ..core.api.team import team_job
from ..core.architectures.validate import validate
from ..core.config.team import idle_agents, stages
from ..core.formats import team_file
from . import kernel, views
from .controls import Clicks, field, reveal, row, slot
from .draft import Draft, Sighting, StageDraft
from .failures import retold
from .form import Form
from .history import history, how_to_get
from .live import LiveView
from .output import Bundle, Output
from .pane import Pane, close, styled

_open: dict[Team, Editor] = {}


def edit(team: Team) -> None:
    """A team has one editor, so that running the cell again loses no draft, no step of Undo and no run."""
    if not kernel.attended():
        Output().show(views.bundle(team, notices=["Run this cell in a notebook to edit the team."]))
        return
    editor = _open[team] = _open.get(team) or Editor(team)
    editor.show()
    kernel.after_each_cell(_follow_all)


def _follow_all() -> None:
    for editor in _open.values():
        editor.follow()


class Editor:
    def __init__(self, team: Team) -> None:
        self.team = team
        self._draft = self._applied = self._fallback = Draft.of(team)
        """As typed, as the team has it, and as the team had it before the typing in one field began."""
        self._earlier: list[tuple[Draft, Draft, int]] = []
        self._typing_in: object = None
        self._level = 0
        self._seen = Sighting(team)
        self._run: Run | None = None
        self._live: LiveView | None = None
        self._ours: dict[Path, bytes] = {}
        """The files that may be written over, as long as they hold these bytes."""

        clicks = Clicks()
        self.form = Form(self, clicks)
        self.run = clicks.button("Run", self._start, "aswx-primary", icon="play")
        self.undo = clicks.button("Undo", self._undo, icon="undo")
        file_name = re.sub(r"\W+", "-", str(team.name).lower()).strip("-") or "team"
        self.path = field(w.Text, "File", "aswx-path", value=f"{file_name}.json")
        self.path.observe(lambda _: self._say("") if self.is_asking else None, "value")
        self.save = clicks.button("Save", self._save)
        self.done = clicks.button("Close", self._close)
        self.replace = clicks.button("Replace", lambda: self._save(may_replace=True), kin="Save")
        self.keep = clicks.button("Keep it", self._keep)
        self.message = styled(w.HTML(), "aswx-message")
        # Below the buttons, which must not move when there is something to say.
        self._slot = self._bottom = slot()
        self._question = row(self.replace, self.keep)
        buttons = row(self.run, self.undo, self.path, self.save, self.done)
        footer = styled(w.VBox([buttons, self._bottom, self._question]), "aswx-footer")
        self.box = styled(w.VBox([*self.form.parts, footer]), "aswx-editor")
        self._pane, self._run_pane = Pane(self.box), Pane()
        self._draw(_problem_of(team), self.form.slot)

    @property
    def is_asking(self) -> bool:
        return self._question.layout.display is None

    def show(self) -> None:
        self._pane.show(views.bundle(self.team, notices=["The team as it was when its editor opened."]))
        if not self._run_pane.is_in_this_output():
            self._run_pane.show()

    def follow(self) -> bool:
        """Take over what was changed elsewhere, and tell whether anything was."""
        if not self._seen.is_outdated():
            return False
        try:
            draft = Draft.of(self.team)
        except (ValueError, TypeError, AttributeError) as problem:
            self._seen.forget()
            self._draw(
                f"The team was changed in a cell, and cannot be edited as it is. {_problem_of(self.team) or problem}",
                self.form.slot,
            )
            return True
        if draft != self._draft:
            self._remember(None)
        self._draft = self._applied = self._fallback = draft
        self._seen, self._typing_in = Sighting(self.team), None
        news = "The team was changed in a cell, and the editor has followed. Undo takes that back."
        self._draw(_problem_of(self.team), self.form.slot, news)
        return True

    def typed(self, place: int | None, name: str, value: Any) -> None:
        if self.follow() or (place or 0) > len(self._stage.agents) - (place is not None):
            return
        self._remember((self._level, place, name))
        if name == "task":
            self._take(replace(self._draft, task=value), self._bottom)
        elif place is None:
            self._take_stage(self._stage.with_field(name, value), self.form.slot)
        else:
            self._take_stage(self._stage.with_agent_field(place, name, value), self.form.cards[place].slot)

    def choose_stage(self, level: int) -> None:
        if not self.follow():
            self._level = level
            self._take(self._draft, self.form.slot)

    def add_agent(self) -> None:
        if not self.follow():
            everyone = (agent for stage in (self._stage, *self._draft.stages) for agent in stage.agents)
            stage = self._stage.with_an_agent(next(everyone, None))
            self._remember(None)
            self._take_stage(stage, self._bottom)

    def move(self, place: int, by: int) -> None:
        if self.follow() or min(place, place + by) < 0 or max(place, place + by) >= len(self._stage.agents):
            return
        self._remember(None)
        self._take_stage(self._stage.with_swapped(place, place + by), self._bottom)
        card = self.form.cards[place + by]
        (card.up if card.down.disabled or (by < 0 and not card.up.disabled) else card.down).focus()

    def remove(self, place: int) -> None:
        if self.follow() or place >= len(self._stage.agents):
            return
        name = self._stage.agents[place].name
        self._remember(None)
        self._take_stage(self._stage.without(place), self._bottom, f"Removed {name}.")
        if place == len(cards := self.form.cards) or cards[place].remove.disabled:
            self.form.add.focus()

    @property
    def _stage(self) -> StageDraft:
        return self._draft.stages[self._level]

    def _remember(self, typing_in: object) -> None:
        """Typing in one field is one step of Undo."""
        if typing_in is None or typing_in != self._typing_in:
            self._earlier.append((self._draft, self._applied, self._level))
            self._fallback = self._applied
        self._typing_in = typing_in

    def _undo(self) -> None:
        if not self.follow() and self._earlier:
            draft, self._fallback, self._level = self._earlier.pop()
            self._typing_in = None
            self._take(draft, self._bottom)

    def _take_stage(self, stage: StageDraft, near: Any, news: str = "") -> None:
        self._take(self._draft.with_stage(self._level, stage), near, news)

    def _take(self, draft: Draft, near: Any, news: str = "") -> None:
        """On the way to an invalid value lie valid ones that nobody meant, such as the 2 of 2.5. They do not stay."""
        self._draft, problem = draft, _applied(draft, self.team)
        if problem is None:
            self._applied = draft
        elif self._applied is not self._fallback and _applied(self._fallback, self.team) is None:
            self._applied = self._fallback
        self._seen = Sighting(self.team)
        self._draw(problem and f"{problem} Nothing is applied until this is put right.", near, news)

    def _draw(self, problem: str | None, near: Any, news: str = "") -> None:
        self._is_valid = problem is None
        self._level = min(self._level, len(self._draft.stages) - 1)
        self.form.draw(self._draft, self._level)
        if problem:
            self.form.outline.add_class("aswx-stale")
            self._say(problem, "aswx-bad", near)
        else:
            self.form.outline.value = views.outline(self.team)
            self.form.outline.remove_class("aswx-stale")
            self._say(" ".join(filter(None, [news, *self._remarks()])), "", near)
        self._enable_buttons()

    def _remarks(self) -> list[str]:
        remarks = [
            f"{agent.name} has another model now, so these are not sent: {', '.join(lost)}."
            for stage in self._draft.stages
            for agent in stage.agents
            if (lost := agent.left_behind())
        ]
        idle = [name for stage in stages(self.team) if stage.agents for name in idle_agents(stage)]
        return [*remarks, f"The flow leaves out {', '.join(idle)}." if idle else ""]

    def _is_running(self) -> bool:
        return self._run is not None and self._run.status == "running"

    def _enable_buttons(self) -> None:
        self.run.disabled = not self._is_valid or self._is_running()
        self.save.disabled = not self._is_valid
        self.undo.disabled = not self._earlier
        self.done.description = "Close" if self._is_valid else "Discard and close"

    def _say(self, text: str, style: str = "", near: Any = None, *, asks: bool = False) -> None:
        """The message stands where the user is working, because the rest of a long roster is out of sight."""
        if self._slot is not (near := near or self._bottom):
            self._slot.children, self._slot = (), near
        near.children = (self.message,) if text else ()
        self.message.value = f'<p role="status" class="{style}">{html.escape(text)}</p>' if text else ""
        reveal(self._question, shown=asks)

    def _start(self) -> None:
        if self.follow() or self._is_running() or not self._is_valid:
            return
        try:
            job = team_job(self.team)
        except (ValueError, TypeError, OSError) as problem:
            self._say(advice.in_the_editor(str(problem)), "aswx-bad")
            return
        run = self._run = job.run

        def result() -> Bundle:
            self._enable_buttons()
            notice = f"For this run as a value, run {how_to_get('run')}."
            return views.bundle(retold(run, advice.in_the_editor), notices=[notice])

        if self._live is not None:
            self._live.finish()
        self._enable_buttons()
        history.add(run)
        self._live = LiveView(run, result, background=True, pane=self._run_pane)
        job.start(background=True)

    def _save(self, *, may_replace: bool = False) -> None:
        if self.follow() or not self._is_valid or (may_replace and not self.is_asking):
            return
        typed = self.path.value.strip()
        try:
            path = Path(typed).expanduser().resolve()
            if path.is_dir():
                raise ValueError("Type the name of a file, such as team.json.")
            if path.exists() and self._ours.get(path) != path.read_bytes() and not may_replace:
                self._say(f"{typed} exists already. Replace it?", asks=True)
                return
            notice = team_file.save(self.team, path)
            self._ours[path] = path.read_bytes()
        except (ValueError, OSError, RuntimeError) as problem:
            self._say(f"Not saved. {problem}", "aswx-bad")
        else:
            self._say(f"Saved as {typed}. {notice}".strip(), "aswx-good")
            self.save.focus()

    def _keep(self) -> None:
        self._say("Not saved.")
        self.path.focus()

    def _close(self) -> None:
        """A run that is still going stays in view, with its Stop."""
        if _open.get(self.team) is self:
            del _open[self.team]
        self._pane.settle(views.bundle(self.team))
        close(self.message)
        if self._live is None:
            self._run_pane.settle({"text/plain": ""})
        else:
            self._live.give_up_the_pane()


def _applied(draft: Draft, team: Team) -> str | None:
    """None, or why it could not be."""
    try:
        draft.apply_to(team)
    except (ValueError, TypeError) as problem:
        return advice.in_the_editor(str(problem))
    return None


def _problem_of(team: Team) -> str | None:
    try:
        validate(team)
    except (ValueError, TypeError) as problem:
        return advice.in_the_editor(str(problem))
    return None
