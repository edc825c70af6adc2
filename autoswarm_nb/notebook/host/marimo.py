"""marimo, which has no IPython shell and draws no ipywidgets. It never imports marimo first.

marimo's public functions can only replace a cell's whole output. To change one part of it, two private ones are used.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

_was_seen = False


def is_running() -> bool:
    """Whether this process is marimo's kernel. Only a cell's thread can tell, so the answer is kept for the others."""
    global _was_seen
    if not _was_seen and (marimo := sys.modules.get("marimo")):
        _was_seen = marimo.running_in_notebook()
    return _was_seen


def execution() -> Any:
    """This one execution of a cell, with its `cell_id` and its `output` so far. None outside a cell."""
    if not is_running():
        return None
    from marimo._runtime.context import safe_get_context

    return getattr(safe_get_context(), "execution_context", None)


def takes_input() -> bool:
    """A notebook that is served as an app shows no box for `input()`."""
    return execution() is not None and sys.modules["marimo"].app_meta().mode == "edit"


def thread(target: Callable[[], object], name: str) -> threading.Thread:
    made: threading.Thread = sys.modules["marimo"].Thread(target=target, name=name, daemon=True)
    return made


class Handle:
    """One part of the current cell's output. It stands in for IPython's `DisplayHandle`."""

    display_id = None

    def __init__(self, bundle: dict[str, Any]) -> None:
        self._cell = execution()
        self._index = len(self._cell.output)
        self.update(bundle)

    def update(self, bundle: dict[str, Any], **_: object) -> None:
        from marimo._runtime.output._output import write_internal

        if getattr(threading.current_thread(), "should_exit", False):  # the cell has run again, and has a new output
            return
        marimo, parts = sys.modules["marimo"], self._cell.output
        html, text = bundle.get("text/html", ""), bundle.get("text/plain", "")
        shown = marimo.plain_text(text) if text and not html else marimo.Html(html)
        parts.replace_at_index(shown, min(self._index, len(parts)))  # the cell may have cleared its output
        write_internal(self._cell.cell_id, parts.stack())
