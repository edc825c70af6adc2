"""Shows one run: live while it pays or waits and somebody is looking, and then as its static view."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...core import Run, views
from ...core.base.caller import interrupts_held
from ...core.base.figures import counted
from ...core.record import events as ev
from ..host import kernel
from ..host.output import Bundle, Output
from .animator import Animator
from .approval import views_with_buttons
from .plain import Frame, PlainAnimation

if TYPE_CHECKING:
    from .animation import Animation
    from .pane import Pane

NOTHING: Bundle = {"text/plain": ""}
_BUSY = "A cell is running, and a click on Stop takes effect when that cell ends or is interrupted."
_NO_BUTTONS = "To stop the run, call its cancel(). To answer if it waits for approval, call its wait()."


class LiveView:
    """The output of one run. In the background, it draws and ends by itself.

    Otherwise the cell's own thread calls `draw` and `finish`, since Colab drops what other threads send meanwhile.
    """

    def __init__(
        self,
        run: Run,
        result: Callable[[], Bundle],
        *,
        background: bool,
        notices: Sequence[str] = (),
        pane: Pane | None = None,
    ) -> None:
        self._run, self._result, self._notices = run, result, notices
        self._background = background
        self._keeps_its_pane = pane is not None
        self._output = Output()
        self._animator = Animator(self._frame, self._output)
        self._animation: Animation | PlainAnimation | None = None
        self._shown: Bundle | None = None
        self._finishing = threading.RLock()
        self._is_paying = False
        self._over = threading.Event()
        self._hints: list[str] = []
        run.log.subscribe(self._hear, wants_text=kernel.attended() or background)
        if background:
            self._open_in_the_background(pane)

    def draw(self) -> None:
        with self._finishing:
            if self._shown is not None:
                return
            if self._animation is not None:
                self._animation.draw()
            elif self._animator.is_due and (self._is_paying or self._run.log.waits.in_words()):
                with interrupts_held():  # or the view could be on the page with nobody to take it off
                    self._animation = self._animator.start()

    def finish(self) -> Bundle:
        with self._finishing:
            if self._shown is None:
                if views_with_buttons.get(self._run.log) is self._animation:
                    views_with_buttons.pop(self._run.log, None)
                self._shown = self._result()
                self.show(self._shown)
            return self._shown

    def show(self, bundle: Bundle) -> None:
        """Put a static view in the place of the live one. The result of a run that failed can be replaced again."""
        if self._animation is not None:
            self._animation.replace_with(bundle, for_good=not self._keeps_its_pane)
        elif self._background or bundle is not NOTHING:
            (self._output.show if self._run.error is None else self._output.hold)(bundle)

    def give_up_the_pane(self) -> None:
        """No other run will be shown in it, so the result becomes static, now or when it comes."""
        with self._finishing:
            self._keeps_its_pane = False
            if self._shown is not None:
                self.show(self._shown)

    def _open_in_the_background(self, pane: Pane | None) -> None:
        """Make the output now, since it must exist before the cell ends, and start the thread that draws it."""
        run = self._run
        if self._animator.uses_widgets or pane:
            from .animation import Animation

            self._animation = Animation(self._frame, stop=run.cancel, pane=pane)
            views_with_buttons.setdefault(run.log, self._animation)
            self._animation.pane.keep_in_sight(lambda: run.status == "running")
        else:
            self._hints = [_NO_BUTTONS] if kernel.attended() else []
            self._output.hold(views.bundle(run, notices=self._notices))
        kernel.start_thread(self._play, "autoswarm-view")

    def _play(self) -> None:
        while self._run.status == "running" and not self._over.wait(0.05):
            self.draw()
        self.finish()

    def _frame(self) -> Frame:
        run = self._run
        is_busy = self._background and self._animator.uses_widgets and kernel.is_busy()
        html = views.live(run, [*self._notices, *([_BUSY] if is_busy else self._hints)])
        done = counted(sum(step.status == "done" for step in run.steps), "step")
        return Frame(html, " ".join([f"Running: {done} done · {views.spend(run.usage)}.", *run.log.waits.in_words()]))

    def _hear(self, event: ev.Event) -> None:
        if type(event) is ev.RequestSent:
            self._is_paying = True
        elif type(event) is ev.RunEnded:
            self._over.set()
