"""What the wrapper needs to know about the shell that it runs in, if any. It never imports IPython itself."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any


def shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def in_cell() -> bool:
    """Whether this is a notebook cell's own code: not a script, a terminal, a widget's callback or a thread."""
    return _request().get("msg_type") == "execute_request" and threading.current_thread() is threading.main_thread()


def attended() -> bool:
    """Whether somebody is looking. nbconvert, papermill and nbval say that nobody is there to answer `input()`."""
    return bool(request := _request()) and request["content"].get("allow_stdin") is not False


def after_cell(action: Callable[[], object]) -> None:
    _with_the_cells_result(lambda _: action())


def stop_run_all() -> None:
    """Let this cell run to its end, so that its variables are set, and then have it count as interrupted."""

    def fail(result: Any) -> None:
        result.error_in_exec = result.error_in_exec or KeyboardInterrupt()

    _with_the_cells_result(fail)


def instead_of_showing(value: object, action: Callable[[], object]) -> None:
    """For the rest of this cell, do `action` whenever this very object would be displayed."""
    printers = shell().display_formatter.ipython_display_formatter.singleton_printers
    printers[id(value)] = lambda _: action()
    after_cell(lambda: printers.pop(id(value), None))


def _with_the_cells_result(action: Callable[[Any], object]) -> None:
    events = shell().events

    def once(result: object) -> None:
        events.unregister("post_run_cell", once)
        action(result)

    events.register("post_run_cell", once)


def _request() -> dict[str, Any]:
    """The front end's message that the kernel is answering."""
    return shell().get_parent() if hasattr(shell(), "get_parent") else {}
