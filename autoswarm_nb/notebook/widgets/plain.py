"""Work in progress as an ordinary output that is replaced now and then, for where no widget is drawn."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from ...core import views
from ..host import kernel
from ..host.output import Bundle, Output

if TYPE_CHECKING:
    from .animation import Animation

PLAIN_FRAME_SECONDS = 0.5
UNATTENDED_DELAY_SECONDS = 3.0
"""With nobody looking, only slow work shows its progress: in papermill's saved copy, or in a marimo app."""


class Frame(NamedTuple):
    html: str
    text: str

    def as_output(self) -> Bundle:
        return {"text/html": f'{styles()}<div class="aswx">{self.html}</div>', "text/plain": self.text}


class PlainAnimation:
    def __init__(self, draw: Callable[[], Frame], output: Output) -> None:
        self._draw, self._output = draw, output
        self._drawn_at = time.monotonic()
        output.hold(draw().as_output())

    def draw(self) -> None:
        if time.monotonic() - self._drawn_at >= PLAIN_FRAME_SECONDS:
            self._drawn_at = time.monotonic()
            self._output.show(self._draw().as_output())

    def replace_with(self, bundle: Bundle, *, for_good: bool = True) -> None:
        self._output.show(bundle)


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


@cache
def styles() -> str:
    """The stylesheets of a frame or a widget."""
    own = resources.files(__package__).joinpath("widgets.css").read_text("utf-8")
    return f"{views.stylesheet()}<style>{own}</style>"
