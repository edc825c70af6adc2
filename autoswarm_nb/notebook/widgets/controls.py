"""Buttons and fields, in the one style of the widgets."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ..host import kernel
from .pane import styled

_DOUBLE_CLICK_SECONDS = 0.5
"""The default of Windows and macOS."""


class Clicks:
    """Makes buttons that take a double click as one click."""

    def __init__(self) -> None:
        self._latest: dict[str, float] = {}

    def button(self, label: str, action: Callable[[], object], *classes: str, icon: str = "", group: str = "") -> Any:
        """Buttons of one `group`, by default their label, count as one: a click may move another into place."""

        def clicked(_: object) -> None:
            # By the page's clock, since a busy kernel gets clicks late, and many at once.
            if (now := kernel.time_of_click()) is not None:
                before, self._latest[group or label] = self._latest.get(group or label, -math.inf), now
                if abs(now - before) < _DOUBLE_CLICK_SECONDS:
                    return
            action()

        widget = w.Button(description=label, tooltip=label, icon=icon)
        widget.on_click(clicked)
        return styled(widget, *classes)


def field(kind: Any, label: str, *classes: str, **settings: Any) -> Any:
    return styled(kind(description=label, **settings), "aswx-field", *classes)


def text_area(label: str, placeholder: str) -> Any:
    return field(w.Textarea, label, "aswx-wide", placeholder=placeholder, rows=2)


def rows_for(text: str) -> int:
    """The height of a text area, for browsers that cannot fit it to its text."""
    return min(max(sum(1 + len(line) // 110 for line in text.splitlines()), 2), 8)


def slot() -> Any:
    """A place where a message can stand."""
    return styled(w.VBox(), "aswx-slot")


def row(*children: Any) -> Any:
    return styled(w.HBox(children), "aswx-row")


def focus(widget: Any) -> None:
    """What `focus()` sends in ipywidgets 8. Version 7 has no such method, and its page ignores the message."""
    widget.send({"do": "focus"})


def reveal(widget: Any, *, shown: bool) -> None:
    widget.layout.display = None if shown else "none"
