"""Chooses when and how work in progress is shown."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..host import kernel
from ..host.output import Output
from .plain import Frame, PlainAnimation

if TYPE_CHECKING:
    from .animation import Animation

UNATTENDED_DELAY_SECONDS = 3.0
"""With nobody looking, only slow work shows its progress: in papermill's saved copy, or in a marimo app."""


class Animator:
    """Starts the animation that suits the page. It is made in the cell, where the kernel knows that page."""

    def __init__(self, draw: Callable[[], Frame], output: Output | None = None) -> None:
        self._draw, self._output = draw, output or Output()
        self._due_at = time.monotonic() + (0 if kernel.attended() else UNATTENDED_DELAY_SECONDS)
        self.uses_widgets = kernel.can_use_widgets()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def start(self) -> Animation | PlainAnimation:
        if not self.uses_widgets:
            return PlainAnimation(self._draw, self._output)
        from .animation import Animation

        return Animation(self._draw)
