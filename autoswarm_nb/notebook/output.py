"""One output of a cell: a widget while work goes on, and then a static view in its place."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from typing import Any

from IPython.display import DisplayHandle, display

from . import views

Bundle = dict[str, Any]

_FRAME_SECONDS = 0.1


class Output:
    def __init__(self) -> None:
        self._handle: DisplayHandle | None = None

    def hold(self, bundle: Bundle) -> None:
        """Show something that will be replaced, perhaps when the cell is long over."""
        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self.show(bundle)

    def show(self, bundle: Bundle) -> None:
        if self._handle is None:
            display(bundle, raw=True)  # type: ignore[no-untyped-call]
        else:
            self._handle.update(bundle, raw=True)  # type: ignore[no-untyped-call]


class Animation:
    """Redraws a widget from a thread of its own, at a pace that does not depend on how much is happening."""

    def __init__(self, output: Output, draw: Callable[[], str], *, stop: Callable[[], None] | None = None) -> None:
        self._output = output
        self._draw = draw
        self._stop = stop
        self._box: Any = None
        self._started = False
        self._over = threading.Event()
        self._drawing = threading.RLock()
        # The kernel finds the cell that an output belongs to in the context variables.
        self._cell = contextvars.copy_context()

    def start(self) -> None:
        """Returns at once, from any thread."""
        if not self._started:
            self._started = True
            self._in_thread(self._play)

    def when_over(self, action: Callable[[], object]) -> None:
        self._in_thread(lambda: (self._over.wait(), action()))

    def end(self) -> None:
        """Returns at once, from any thread."""
        self._over.set()

    def replace_with(self, bundle: Bundle) -> None:
        self.end()
        with self._drawing:
            self._output.show(bundle)
            if self._box is not None:
                close(self._box)

    @contextmanager
    def above(self, widget: Any) -> Iterator[None]:
        """Show a widget meanwhile, where the view's changing height cannot move it."""
        with self._drawing:
            usual = self._box.children
            self._box.children = (widget, *usual)
        try:
            yield
        finally:
            with self._drawing:
                self._box.children = usual
                close(widget)

    def draw(self) -> None:
        with self._drawing:
            if self._over.is_set():
                return
            if self._box is None:
                self._open()
            else:
                self._frame.value = self._draw()

    def _in_thread(self, work: Callable[[], object]) -> None:
        threading.Thread(target=self._cell.copy().run, args=(work,), name="autoswarm-view", daemon=True).start()

    def _play(self) -> None:
        self.draw()
        while not self._over.wait(_FRAME_SECONDS):
            self.draw()

    def _open(self) -> None:
        import ipywidgets as w

        self._frame = w.HTML(self._draw())
        parts = [self._frame]
        if stop := self._stop:
            button = w.Button(description="Stop", icon="stop", tooltip="Stop the run and keep its finished steps")
            button.on_click(lambda _: stop())
            # Above the view, whose height keeps changing: a button below it would slip from under the pointer.
            parts.insert(0, styled(w.HBox([button]), "aswx-stop"))
        self._box = panel(parts)
        self._output.hold(widget_bundle(self._box, {"text/plain": "This was still running when it was saved."}))


def panel(children: list[Any]) -> Any:
    """A box that carries the stylesheets, so that what is redrawn inside it need not."""
    import ipywidgets as w

    return styled(w.VBox([styled(w.HTML(_styles()), "aswx-styles"), *children]), "aswx")


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(name)
    return widget


def widget_bundle(widget: Any, fallback: Bundle) -> Bundle:
    return {**widget._repr_mimebundle_(), **fallback}


def close(widget: Any) -> None:
    """Layouts and styles are widgets too, and ipywidgets leaves them open, as it does a box's children."""
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None:
            close(part)
    widget.close()


@cache
def _styles() -> str:
    return f"{views.stylesheet()}<style>{resources.files(__package__).joinpath('widgets.css').read_text()}</style>"
