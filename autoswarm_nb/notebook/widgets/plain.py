"""Work in progress as an ordinary output that is replaced now and then, for where no widget is drawn."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import NamedTuple

from ...core import views
from ..host.output import Bundle, Output

PLAIN_FRAME_SECONDS = 0.5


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


@cache
def styles() -> str:
    """The stylesheets of a frame or a widget."""
    own = resources.files(__package__).joinpath("widgets.css").read_text("utf-8")
    return f"{views.stylesheet()}<style>{own}</style>"
