"""How work that is started from Python code appears in the cell that started it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any

from ..core import Run
from ..core.models import routes
from ..core.models.wrappers.cache import open_store
from . import kernel
from .history import history

if TYPE_CHECKING:
    from .live import LiveView
    from .output import Bundle

MAX_VIEWS = 10
"""For one cell, so that a loop over a thousand tasks does not bury the notebook."""

_runs_of_this_cell: list[Run] = []


def watch(run: Run, *, background: bool, show: bool = True) -> LiveView | None:
    if kernel.shell() is None:
        return None
    history.add(run)
    if not (show and kernel.in_cell() and _has_room(run)):
        return None
    from .live import LiveView

    view = LiveView(run, lambda: _bundle(result_of(run)), background=background)
    if background:
        kernel.instead_of_showing(run, lambda: None)
    return view


def show_once(run: Run, view: LiveView) -> None:
    """Finish the view. It stands for the result in this cell, unless the cell goes on to change that result."""
    from .output import Output

    shown, result = view.finish(), result_of(run)

    def show_if_changed() -> None:
        if (now := _bundle(result)) != shown:
            Output().show(now)

    if run in _runs_of_this_cell and kernel.in_cell():
        kernel.instead_of_showing(result, show_if_changed)


def result_of(run: Run) -> Any:
    """What the caller gets: the run itself, or what the builder made of it."""
    return run if run._result is None else run._result


def preload_after_cell(owner: Any, models: Callable[[], Iterable[tuple[str, Any]]]) -> None:
    """Start litellm's slow import while the user reads or types. With a cache, the run may never need it."""

    def preload() -> None:
        with suppress(ValueError, AttributeError):  # a bad setting is for the run to report
            if not ((store := open_store(owner.cache)) and store.directory.exists()):
                for name, llm_args in models():
                    routes.preload(name, llm_args or {})

    if kernel.in_cell():
        kernel.after_cell(partial(copy_context().run, preload))  # a FakeModel in force now needs no litellm


def _bundle(result: Any) -> Bundle:
    bundle: Bundle = result._repr_mimebundle_()
    return bundle


def _has_room(run: Run) -> bool:
    if not _runs_of_this_cell:
        kernel.after_cell(_runs_of_this_cell.clear)
    _runs_of_this_cell.append(run)
    if len(_runs_of_this_cell) == MAX_VIEWS + 1:
        print(f"This cell's further runs are not shown, only its first {MAX_VIEWS}.")
    return len(_runs_of_this_cell) <= MAX_VIEWS
