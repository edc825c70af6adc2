"""How work that is started from Python code appears in the cell that started it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ..core import Run
from ..core.models import routes
from ..core.models.cache import open_store
from . import kernel
from .history import history

if TYPE_CHECKING:
    from .live import LiveView
    from .output import Bundle

MAX_VIEWS = 10
"""For one cell, so that a loop over a thousand tasks does not bury the notebook."""

_views_in_this_cell: list[None] = []


def watch(run: Run, *, background: bool, show: bool = True) -> LiveView | None:
    if kernel.shell() is None:
        return None
    history.add(run)
    if not (show and kernel.in_cell() and _room_for_a_view()):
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

    if kernel.in_cell():
        kernel.instead_of_showing(result, show_if_changed)


def result_of(run: Run) -> Any:
    """What the caller gets: the run itself, or what the builder made of it."""
    return run if run._result is None else run._result


def preload_after_cell(owner: Any, models: Callable[[], Iterable[tuple[str, Any]]]) -> None:
    """Start litellm's slow import while the user reads or types. With a cache, the run may never need it."""

    def preload() -> None:
        if not owner.cache or ((store := open_store(owner.cache)) and not store.directory.exists()):
            for name, llm_args in models():
                routes.preload(name, llm_args or {})

    if kernel.in_cell():
        kernel.after_cell(preload)


def _bundle(result: Any) -> Bundle:
    bundle: Bundle = result._repr_mimebundle_()
    return bundle


def _room_for_a_view() -> bool:
    if not _views_in_this_cell:
        kernel.after_cell(_views_in_this_cell.clear)
    _views_in_this_cell.append(None)
    if len(_views_in_this_cell) == MAX_VIEWS + 1:
        print(f"This cell's further runs are not shown, only its first {MAX_VIEWS}.")
    return len(_views_in_this_cell) <= MAX_VIEWS
