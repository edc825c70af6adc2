"""The team editor. The team takes a draft only when all of it is valid."""

from __future__ import annotations

import html
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as w

from ... import advice
from ...core import Run, Team, views
from ...core.api.team import team_job
from ...core.config.team import idle_agents, stages
from ...core.teams.validate import validate
from ..host import kernel
from ..host.failures import how_to_resume, retold
from ..host.history import history, how_to_get
from ..host.output import Bundle, Output
from ..widgets.controls import Clicks, focus, reveal, row, slot
from ..widgets.live import NOTHING, LiveView
from ..widgets.pane import Pane, close, styled
from .draft import ChangeDetector, Draft, StageDraft
from .file_bar import FileBar
from .form import Form

_open: dict[Team, Editor] = {}


def edit(team: Team) -> None:
    """Show the team's editor. It has only one, so that running the cell again loses no draft, Undo or run."""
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
        self._changes = ChangeDetector(team)
        self._run: Run | None = None
        self._live: LiveView | None = None

        clicks = Clicks()
        self.form = Form(self, clicks)
        self.run = clicks.button("Run", self._start, "aswx-primary", icon="play")
        self.undo = clicks.button("Undo", self._undo, icon="undo")
        self.file = FileBar(team, clicks, self._is_ready, self._say)
        self.done = clicks.button("Close", self._close)
        self.message = styled(w.HTML(), "aswx-message")
        # Below the buttons, which must not move when there is something to say.
        self._slot = self._bottom = slot()
        buttons = row(self.run, self.undo, self.file.path, self.file.save, self.done)
        footer = styled(w.VBox([buttons, self._bottom, self.file.question]), "aswx-footer")
        self.box = styled(w.VBox([*self.form.parts, footer]), "aswx-editor")
        self._pane, self._run_pane = Pane(self.box), Pane(standby=NOTHING)
        self._draw(_problem_of(team), self.form.slot)

    def show(self) -> None:
        self._pane.show(views.bundle(self.team, notices=["The team as it was when its editor opened."]))
        if not self._run_pane.is_in_this_output():
            self._run_pane.show()

    def follow(self) -> bool:
        """Take over what was changed elsewhere, and tell whether anything was."""
        if not self._changes.has_changed():
            return False
        try:
            draft = Draft.of(self.team, self._applied)
        except (ValueError, TypeError, AttributeError) as problem:
            self._changes.mark_changed()
            self._draw(
                f"The team was changed in a cell, and cannot be edited as it is. {_problem_of(self.team) or problem}",
                self.form.slot,
            )
            return True
        if draft != self._draft:
            self._remember(None)
        self._draft = self._applied = self._fallback = draft
        self._changes, self._typing_in = ChangeDetector(self.team), None
        news = "The team was changed in a cell, and the editor has followed. Undo takes that back."
        self._draw(_problem_of(self.team), self.form.slot, news)
        return True

    def typed_task(self, task: str) -> None:
        if not self.follow():
            self._remember("task")
            self._take(replace(self._draft, task=task), self._bottom)

    def typed_for_stage(self, level: int, name: str, value: Any) -> None:
        if not self.follow() and level < len(self._draft.stages):
            self._level = level
            self._remember((level, name))
            self._take_stage(self._stage.with_field(name, value), self.form.slot)

    def typed_for_agent(self, key: object, name: str, value: Any) -> None:
        if (place := self._turn_to(key)) is not None:
            self._remember((key, name))
            self._take_stage(self._stage.with_agent_field(place, name, value), self.form.card_of(key).slot)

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

    def move(self, key: object, by: int) -> None:
        if (place := self._turn_to(key)) is None or not 0 <= place + by < len(self._stage.agents):
            return
        self._remember(None)
        self._take_stage(self._stage.with_swapped(place, place + by), self._bottom)
        card = self.form.card_of(key)
        focus(card.up if card.down.disabled or (by < 0 and not card.up.disabled) else card.down)

    def remove(self, key: object) -> None:
        if (place := self._turn_to(key)) is None or not self._stage.can_lose_an_agent:
            return
        name = self._stage.agents[place].name
        self._remember(None)
        self._take_stage(self._stage.without(place), self._bottom, f"Removed {name}.")
        following = [card.remove for card in self.form.cards[place:] if not card.remove.disabled]
        focus(following[0] if following else self.form.add)

    def _turn_to(self, key: object) -> int | None:
        """Go to an agent's stage, and give its place there. None if the event that named it is out of date."""
        if self.follow():
            return None
        if (found := self._draft.find(key)) is None:
            self._say("That agent is no longer in the team, so nothing was changed.")
            return None
        self._level, place = found
        return place

    @property
    def _stage(self) -> StageDraft:
        return self._draft.stages[self._level]

    def _remember(self, typing_in: object) -> None:
        """Add a step of Undo, unless the user is still typing in the same field."""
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
        """Apply a draft. If it is invalid, also take back what was applied on the way to it, such as the 2 of 2.5."""
        self._draft, problem = draft, _problem_of(self.team, draft.apply_to)
        if problem is None:
            self._applied = draft
        elif self._applied is not self._fallback and _problem_of(self.team, self._fallback.apply_to) is None:
            self._applied = self._fallback
        self._changes = ChangeDetector(self.team)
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

    def _is_ready(self) -> bool:
        """Whether the team is what the fields showed when the button was pressed."""
        return not self.follow() and self._is_valid

    def _is_running(self) -> bool:
        return self._run is not None and self._run.status == "running"

    def _enable_buttons(self) -> None:
        self.run.disabled = not self._is_valid or self._is_running()
        self.file.save.disabled = not self._is_valid
        self.undo.disabled = not self._earlier
        self.done.description = "Close" if self._is_valid else "Discard and close"

    def _say(self, text: str, style: str = "", near: Any = None) -> None:
        """Show a message `near` where the user is working, because the rest of a long roster is out of sight."""
        if self._slot is not (near := near or self._bottom):
            self._slot.children, self._slot = (), near
        near.children = (self.message,) if text else ()
        self.message.value = f'<p role="status" class="{style}">{html.escape(text)}</p>' if text else ""
        reveal(self.file.question, shown=False)

    def _start(self) -> None:
        if not self._is_ready() or self._is_running():
            return
        try:
            job = team_job(self.team)
        except (ValueError, TypeError, OSError) as problem:
            self._say(advice.in_the_editor(str(problem)), "aswx-bad")
            return
        run = self._run = job.run

        def result() -> Bundle:
            self._enable_buttons()
            notices = [f"To get this run as a value: {how_to_get('run')}"]
            if run.status == "cancelled":
                notices.insert(0, advice.in_the_editor(how_to_resume(job.plan.store, "Press Run again")))
            return views.bundle(retold(run, advice.in_the_editor), notices=notices)

        if self._live is not None:
            self._live.finish()
        self._enable_buttons()
        history.add(run)
        self._live = LiveView(run, result, background=True, pane=self._run_pane)
        job.start(background=True)

    def _close(self) -> None:
        """Replace the editor with the team's view. A run that is still going stays, with its Stop."""
        if _open.get(self.team) is self:
            del _open[self.team]
        self._pane.settle(views.bundle(self.team))
        self.form.close_hidden()
        close(self.message)
        if self._live is None:
            self._run_pane.settle(NOTHING)
        else:
            self._live.give_up_the_pane()


def _problem_of(team: Team, action: Callable[[Team], object] = validate) -> str | None:
    """Do the action to the team, and return why it was refused, if it was."""
    try:
        action(team)
    except (ValueError, TypeError) as problem:
        return advice.in_the_editor(str(problem))
    return None
