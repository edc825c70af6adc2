"""The editor's Save, which asks before it replaces a file that holds anything but what it wrote there."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import ipywidgets as w

from ...core import Team
from ...core.base.paths import expanded
from ...core.formats import team_file
from ..widgets.controls import Clicks, field, focus, reveal, row


class FileBar:
    def __init__(
        self, team: Team, clicks: Clicks, is_ready: Callable[[], bool], say: Callable[[str, str], None]
    ) -> None:
        """`say` takes a message and its style. Any message withdraws the question."""
        self._team, self._is_ready, self._say = team, is_ready, say
        self._written: dict[Path, bytes] = {}
        name = re.sub(r"\W+", "-", str(team.name).lower()).strip("-") or "team"
        self.path = field(w.Text, "File", "aswx-path", value=f"{name}.json")
        self.path.observe(lambda _: say("", "") if self.is_asking else None, "value")
        self.save = clicks.button("Save", self._save)
        self.replace = clicks.button("Replace", lambda: self._save(may_replace=True), group="Save")
        self.keep = clicks.button("Keep it", self._keep)
        self.question = row(self.replace, self.keep)

    @property
    def is_asking(self) -> bool:
        return self.question.layout.display is None

    def _save(self, *, may_replace: bool = False) -> None:
        if not self._is_ready() or (may_replace and not self.is_asking):
            return
        typed = self.path.value.strip()
        try:
            path = expanded(typed).resolve()
            if path.is_dir():
                raise ValueError("Type the name of a file, such as team.json.")
            if path.exists() and self._written.get(path) != path.read_bytes() and not may_replace:
                self._say(f"{typed} exists already. Replace it?", "")
                reveal(self.question, shown=True)
                return
            notice = team_file.save(self._team, path)
            self._written[path] = path.read_bytes()
        except (ValueError, OSError, RuntimeError) as problem:
            self._say(f"Not saved. {problem}", "aswx-bad")
        else:
            self._say(f"Saved as {typed}. {notice}".strip(), "aswx-good")
            focus(self.save)

    def _keep(self) -> None:
        self._say("Not saved.", "")
        focus(self.path)
