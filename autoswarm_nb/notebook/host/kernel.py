"""The kernel that this code runs in, if any. It never imports IPython itself.

marimo has no events around a cell, so there the actions that wait for one are never done.
"""

from __future__ import annotations

import contextvars
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import marimo

_BUSY_AFTER_SECONDS = 0.5
_cell_began: list[float] = []
_standing_actions: set[tuple[int, str, object]] = set()
_runs_of_this_cell: list[Any] = []
_draws_widgets: dict[str, bool] = {}
"""For each page that has shown whether it does."""


@dataclass(frozen=True)
class Sender:
    """The page and cell that a request came from. A front end that does not name its cells leaves `cell` empty."""

    request: str = ""
    page: str = ""
    cell: str = ""
    code: str = ""

    def is_the_cell_of(self, other: Sender) -> bool:
        return self.cell == other.cell if self.cell else bool(self.code) and self.code == other.code


def shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def exists() -> bool:
    return marimo.is_running() or shell() is not None


def is_a_notebook() -> bool:
    """IPython in a terminal is a terminal."""
    return marimo.is_running() or hasattr(shell(), "kernel")


def is_older_than(*version: int) -> bool:
    """Whether the shell is of an IPython before that one."""
    return shell() is not None and sys.modules["IPython"].version_info < version


def keeps_outputs() -> bool:
    """Whether a cell's earlier outputs stay beside the value of its last line. In marimo only what is printed does."""
    return not marimo.is_running()


def in_cell() -> bool:
    """Whether this is a notebook cell's own code: not a script, a terminal, a widget's callback or a thread."""
    if marimo.is_running():
        return marimo.execution() is not None
    return _request().get("msg_type") == "execute_request" and threading.current_thread() is threading.main_thread()


def attended() -> bool:
    """Whether somebody is looking. nbconvert, papermill and nbval say that nobody is there to answer `input()`."""
    if marimo.is_running():
        return marimo.takes_input()
    return bool(request := _request()) and request["content"].get("allow_stdin") is not False


def refuses_widgets() -> bool:
    """Whether the page is known to draw no ipywidgets."""
    return marimo.is_running() or _draws_widgets.get(sender().page) is False


def can_use_widgets() -> bool:
    return attended() and not refuses_widgets()


def may_lack_widgets(asker: Sender) -> bool:
    """A page can tell only once the cell has ended. Until then, one that names its cells is taken to draw them."""
    return not _draws_widgets.get(asker.page, bool(asker.cell))


def note_widgets(*, are_drawn: bool) -> None:
    """Remember it of the page whose message is being handled."""
    _draws_widgets[sender().page] = are_drawn


def sender() -> Sender:
    request = _request()
    header, metadata, content = (request.get(part) or {} for part in ("header", "metadata", "content"))
    cell = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id", "")
    return Sender(header.get("msg_id", ""), header.get("session", ""), cell, content.get("code", ""))


def runs_of_this_cell() -> list[Any]:
    """A list that lasts as long as this execution of the cell, for the caller to add to."""
    if (execution := marimo.execution()) is not None:
        runs: list[Any] = vars(execution).setdefault("autoswarm_runs", [])
        return runs
    after_each_cell(_runs_of_this_cell.clear)
    return _runs_of_this_cell


def start_thread(target: Callable[[], object], name: str) -> None:
    """Start a thread that may update this cell's outputs."""
    if marimo.is_running():
        marimo.thread(target, name).start()
    else:  # ipykernel finds the cell that an output belongs to in the context variables
        threading.Thread(target=contextvars.copy_context().run, args=(target,), name=name, daemon=True).start()


def time_of_click() -> float | None:
    """When the page sent the message that is being handled, by its own clock. None if code pressed the button."""
    request = _request()
    sent = request["header"].get("date") if request.get("msg_type") == "comm_msg" else None
    return sent.timestamp() if isinstance(sent, datetime) else None


def is_busy() -> bool:
    """Whether a cell has kept the kernel from hearing clicks for a while. It knows of those since `time_cells`."""
    return any(time.monotonic() - began > _BUSY_AFTER_SECONDS for began in _cell_began[:])


def time_cells() -> None:
    if in_cell() and not _cell_began:
        _note_the_start()
    before_each_cell(_note_the_start)
    after_each_cell(_cell_began.clear)


def before_each_cell(action: Callable[[], object]) -> None:
    _on_each("pre_run_cell", action)


def after_each_cell(action: Callable[[], object]) -> None:
    _on_each("post_run_cell", action)


def after_cell(action: Callable[[], object]) -> None:
    _with_the_cells_result(lambda _: action())


def if_it_ends_the_cell(error: BaseException, action: Callable[[], object]) -> None:
    _with_the_cells_result(lambda result: getattr(result, "error_in_exec", None) is error and action())


def show_notes_of_an_error() -> None:
    """If an error ends this cell, see that its notes are shown. Colab's IPython leaves them out of a traceback."""

    def show(result: Any) -> None:
        error = result.error_in_exec
        if hasattr(error, "__notes__") and not hasattr(error, "_render_traceback_"):
            print(*error.__notes__, sep="\n", file=sys.stderr, flush=True)

    if is_older_than(8, 14):
        _with_the_cells_result(show)


def stop_run_all() -> None:
    """Let this cell run to its end, so that its variables are set, and then have it count as interrupted."""

    def fail(result: Any) -> None:
        result.error_in_exec = result.error_in_exec or KeyboardInterrupt()

    _with_the_cells_result(fail)


def instead_of_showing(value: object, action: Callable[[], object]) -> None:
    """For the rest of this cell, do `action` whenever this very object would be displayed."""
    if shell() is None:
        return
    printers = shell().display_formatter.ipython_display_formatter.singleton_printers
    printers[id(value)] = lambda _: action()
    after_cell(lambda: printers.pop(id(value), None))


def _note_the_start() -> None:
    _cell_began.append(time.monotonic())


def _on_each(event: str, action: Callable[[], object]) -> None:
    """Register an action for an event of the shell, unless it is registered already."""
    if shell() is not None and (key := (id(shell()), event, action)) not in _standing_actions:
        _standing_actions.add(key)
        shell().events.register(event, lambda _: action())


def _with_the_cells_result(action: Callable[[Any], object]) -> None:
    if shell() is None:
        return
    events = shell().events

    def once(result: object) -> None:
        events.unregister("post_run_cell", once)
        action(result)

    events.register("post_run_cell", once)


def _request() -> dict[str, Any]:
    """The front end's message that the kernel is answering."""
    return shell().get_parent() if hasattr(shell(), "get_parent") else {}
