"""A widget that is redrawn while work goes on, and then a static view in its place."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as w

from ..host import kernel
from ..host.output import Bundle
from .controls import Clicks
from .pane import Pane, close, styled
from .plain import PLAIN_FRAME_SECONDS, Frame

FRAME_SECONDS = 0.1
_SAVED_WHILE_RUNNING = {"text/plain": "This was still running when it was saved."}
_IF_LOST = {
    "text/plain": "If no result shows here, run the cell again. With a cache, which %%autoswarm has by default, "
    "what was paid for replays for free."
}


class Animation:
    def __init__(
        self, draw: Callable[[], Frame], *, stop: Callable[[], None] | None = None, pane: Pane | None = None
    ) -> None:
        """It appears at once: in the current cell, or in the `pane` that it is lent."""
        self._draw = draw
        self._drawing = threading.RLock()
        self._drawn_at = self._fallback_drawn_at = time.monotonic()
        self._is_over = False
        self.clicks = Clicks()
        self._frame = w.HTML(draw().html)
        # Above the view, whose height keeps changing: a button below it would slip from under the pointer.
        self._stop = [_stop_button(stop)] if stop else []
        self.pane = pane or Pane(standby=_IF_LOST if stop else None)
        self.pane.fill(*self._stop, self._frame)
        if pane is None:
            self.pane.show(_SAVED_WHILE_RUNNING)

    def draw(self) -> None:
        """Redraw, at most once in `FRAME_SECONDS`."""
        with self._drawing:
            if self._is_over or time.monotonic() - self._drawn_at < FRAME_SECONDS:
                return
            self._drawn_at, frame = time.monotonic(), self._draw()
            self._frame.value = frame.html
            if self.pane.may_be_unseen and self._drawn_at - self._fallback_drawn_at >= 2 * PLAIN_FRAME_SECONDS:
                self._fallback_drawn_at = self._drawn_at
                self.pane.save_as(frame.as_output())
            for box in self._stop:
                (box.add_class if kernel.is_busy() else box.remove_class)("aswx-busy")

    @contextmanager
    def above(self, widget: Any) -> Iterator[None]:
        """Show a widget meanwhile, where the view's changing height cannot move it."""
        with self._drawing:
            self.pane.fill(widget, *self.pane.contents)
        try:
            yield
        finally:
            with self._drawing:
                if not self._is_over:
                    self.pane.fill(*(part for part in self.pane.contents if part is not widget))
                close(widget)

    def replace_with(self, bundle: Bundle, *, for_good: bool = True) -> None:
        with self._drawing:
            self._is_over = True
            if for_good:
                self.pane.settle(bundle)
            else:
                self.pane.fill(w.HTML(bundle["text/html"]))
                self.pane.stand_by_with(bundle)


def _stop_button(stop: Callable[[], None]) -> Any:
    kernel.time_cells()
    button = w.Button(description="Stop", icon="stop", tooltip="Stop the run and keep its finished steps")
    button.on_click(lambda _: stop())
    return styled(w.HBox([button]), "aswx-stop")
