"""An output that holds widgets for a while, and that neither a reload of the page nor a rerun of its cell can lose.

A reloaded page finds its widgets again, but has forgotten which output a display id means. So all that changes
stands inside one root widget, which is closed only when the page reports that it has taken it off.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ...core.render import markup
from ..host import kernel
from ..host.output import Bundle, Output
from .plain import styles

_MOST_UNCONFIRMED = 20
_RELOADED = (
    "The page was reloaded or this cell was moved, so this is not saved with the notebook. %autoswarm last keeps it."
)

_unconfirmed: deque[Any] = deque()
_at_work: dict[Pane, Callable[[], bool]] = {}


class Pane:
    def __init__(self, *contents: Any, standby: Bundle | None = None) -> None:
        """`standby` is a second output, hidden while the widgets live.

        Once their kernel is gone, a trusted notebook shows only an error in their place, whatever their fallback.
        """
        # They stand beside the contents, so that a redraw need not send them again.
        self._styles = styled(w.HTML(styles()), "aswx-styles")
        self._root = styled(w.VBox([self._styles, *contents], _view_count=0), "aswx")
        self._root.observe(self._counted, "_view_count")
        self._root.comm.on_close(lambda _: kernel.note_widgets(are_drawn=False))  # how a page without them answers
        self._standby_class = f"asw-standby-{self._root.model_id}"
        self._styles.value += f"<style>.{self._standby_class}{{display:none}}</style>" if standby else ""
        self._output, self._standby_output = Output(), Output()
        self._standby = standby and self._as_standby(standby)
        self._fallback: Bundle = {"text/plain": ""}
        self._sender = kernel.Sender()
        self._views = 0
        self._was_taken_off = self._has_settled = False
        self._settling = threading.Lock()
        """The page may report that it has taken the root off before a background view's thread has done settling."""

    @property
    def contents(self) -> tuple[Any, ...]:
        return tuple(self._root.children[1:])

    def fill(self, *contents: Any) -> None:
        """Replace the contents, and close the widgets that are no longer among them."""
        before, self._root.children = self.contents, (self._styles, *contents)
        for widget in before:
            if widget not in contents:
                close(widget)

    def show(self, fallback: Bundle | None = None) -> None:
        """Show it in the current cell. `fallback` is what a saved notebook shows without widgets."""
        self._fallback = fallback or self._fallback
        self._sender, self._was_taken_off = kernel.sender(), False
        self._output.hold_again(self._with_view(self._fallback))
        if self._standby:
            self._standby_output.hold_again(self._standby)

    def stand_by_with(self, bundle: Bundle) -> None:
        self._standby = self._as_standby(bundle)
        self._standby_output.show(self._standby)

    def save_as(self, fallback: Bundle) -> None:
        self._fallback = fallback
        self._output.show(self._with_view(fallback))

    def keep_in_sight(self, is_paying: Callable[[], bool]) -> None:
        """While `is_paying`, show the pane again in the next cell whenever it has gone from the page."""
        _at_work[self] = is_paying
        kernel.before_each_cell(_bring_back)

    def settle(self, bundle: Bundle) -> None:
        """Put a static view in its place."""
        _at_work.pop(self, None)
        with self._settling:
            self._output.show(bundle)
            if self._has_settled:
                return
            self._has_settled = True
            if self._standby:
                self._standby_output.show({})
            html = bundle.get("text/html") or markup.escape(bundle.get("text/plain", ""))
            self.fill(w.HTML(html and html + markup.frame(markup.notices([_RELOADED]), bordered=False)))
            _unconfirmed.append(self._root)
            self._close_if_taken_off()
            if len(_unconfirmed) > _MOST_UNCONFIRMED:
                close(_unconfirmed.popleft())

    @property
    def may_be_unseen(self) -> bool:
        """Whether the page may be showing the fallback in its place."""
        return kernel.may_lack_widgets(self._sender)

    def is_in_this_output(self) -> bool:
        return kernel.sender().request == self._sender.request

    def is_out_of_sight(self) -> bool:
        """Whether it is gone from the page as a cell begins. A reloaded page still counts its old view."""
        now = kernel.sender()
        is_lost_in_a_reload = now.page != self._sender.page and self._views < 2
        return self._was_taken_off or now.is_the_cell_of(self._sender) or is_lost_in_a_reload

    def _with_view(self, fallback: Bundle) -> Bundle:
        """Spelt out, since ipywidgets 7 has no method that gives it."""
        view = {"version_major": 2, "version_minor": 0, "model_id": self._root.model_id}
        return {"application/vnd.jupyter.widget-view+json": view, "text/plain": "", **fallback}

    def _as_standby(self, bundle: Bundle) -> Bundle:
        html = bundle.get("text/html") or markup.escape(bundle["text/plain"])
        return {**bundle, "text/html": f'<div class="{self._standby_class}">{html}</div>'}

    def _counted(self, change: Any) -> None:
        kernel.note_widgets(are_drawn=True)
        with self._settling:
            self._views, self._was_taken_off = change.new, not change.new
            self._close_if_taken_off()

    def _close_if_taken_off(self) -> None:
        if self._was_taken_off and self._root in _unconfirmed:
            _unconfirmed.remove(self._root)
            close(self._root)


def _bring_back() -> None:
    for pane, is_paying in list(_at_work.items()):
        if not is_paying():
            _at_work.pop(pane, None)
        elif kernel.attended() and pane.is_out_of_sight():
            print("This run from earlier was still going, and no longer in view:", flush=True)
            pane.show()


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(name)
    return widget


def close(widget: Any) -> None:
    """Close a widget with its children, layout and style, all of which ipywidgets would leave open."""
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None:
            close(part)
    widget.close()
