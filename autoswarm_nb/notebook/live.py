"""Shows one run: live while it pays for calls and somebody is looking, and then as its static view."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from ..core import Run
from ..core.record import events as ev
from . import kernel, views
from .approval import views_with_buttons
from .output import Animation, Bundle, Output


class LiveView:
    """Make it before the run starts. `finish` ends the view of a foreground run; a background one ends by itself."""

    def __init__(
        self,
        run: Run,
        result: Callable[[], Bundle],
        *,
        background: bool,
        notices: Sequence[str] = (),
        output: Output | None = None,
    ) -> None:
        self._log = run.log
        self._result = result
        self._shown: Bundle | None = None
        self._finishing = threading.Lock()
        output = output or Output()
        self._animation = Animation(output, lambda: views.live(run, notices), stop=run.cancel if background else None)
        self._attended = kernel.attended()
        if self._attended or background:
            run.log.subscribe(self._hear)
        if background:
            # The output is made here, because it must exist before the cell ends.
            if self._attended:
                self._animation.draw()
                self._animation.start()
                views_with_buttons[run.log] = self._animation
            else:
                output.hold(views.bundle(run, notices=notices))
            self._animation.when_over(self.finish)

    def finish(self) -> Bundle:
        with self._finishing:
            if self._shown is None:
                views_with_buttons.pop(self._log, None)
                self._animation.end()
                self._shown = self._result()
                self._animation.replace_with(self._shown)
            return self._shown

    def _hear(self, event: ev.Event) -> None:
        if type(event) is ev.RequestSent and self._attended:
            self._animation.start()
        elif type(event) is ev.RunEnded:
            self._animation.end()
