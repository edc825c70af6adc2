"""A box that takes one typed line after another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from .pane import styled


class CommandLine:
    """It is a text area, where Enter is part of the text. A text box's Enter can overtake the letters before it."""

    def __init__(self, label: str, on_typing: Callable[[str], object], on_line: Callable[[str], object]) -> None:
        self.widget = styled(w.Textarea(description=label, rows=1), "aswx-field", "aswx-line")
        self.widget.observe(self._changed, "value")
        self._on_typing, self._on_line = on_typing, on_line
        self._taken = ""
        self._is_clearing = False

    def _changed(self, change: Any) -> None:
        if self._is_clearing:
            return
        text: str = change.new
        # A fast typist goes on before the page has cleared the box, so it sends the lines that were taken again.
        taken = self._taken if len(text) > len(self._taken) and text.startswith(self._taken) else ""
        *lines, unfinished = text.removeprefix(taken).split("\n")
        self._taken = text.removesuffix(unfinished) if unfinished else text
        if self._taken:
            self._is_clearing = True
            self.widget.value = unfinished
            self._is_clearing = False
        for line in lines:
            self._on_line(line.strip())
        self._on_typing(unfinished.strip())
