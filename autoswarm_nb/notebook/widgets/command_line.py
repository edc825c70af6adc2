"""A box that takes one typed line after another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from .pane import styled


class CommandLine:
    """A text area one line high, from which each finished line scrolls away.

    A text box's Enter can overtake the letters before it, and clearing a box from the kernel would wipe what a fast
    typist has typed since. Here Enter is part of the text, and only the page ever writes it.
    """

    def __init__(self, label: str, on_typing: Callable[[str], object], on_line: Callable[[str], object]) -> None:
        self.widget = styled(w.Textarea(description=label, rows=1), "aswx-field", "aswx-line")
        self.widget.observe(self._changed, "value")
        self._on_typing, self._on_line = on_typing, on_line

    def _changed(self, change: Any) -> None:
        *earlier, _ = change.old.split("\n")
        *finished, unfinished = change.new.split("\n")
        if finished[: len(earlier)] == earlier:  # an edit further up answers nothing
            for line in finished[len(earlier) :]:
                self._on_line(line.strip())
        self._on_typing(unfinished.strip())
