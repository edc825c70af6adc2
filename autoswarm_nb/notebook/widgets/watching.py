"""How work that is started from Python code appears in the cell that started it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...core import Run, SwarmError, views
from ...core.api.job import Job
from ..host import failures, kernel
from ..host.output import Bundle, Output
from .live import LiveView

MAX_VIEWS = 10
"""For one cell, so that a loop over a thousand tasks does not bury the notebook."""


def watch(job: Job[Run, Any], *, background: bool) -> None:
    """Show a job in the current cell."""
    if not _has_room(job.run):
        return

    def result() -> Bundle:
        was_stopped = background and job.run.status == "cancelled"
        return views.bundle(result_of(job), [failures.how_to_resume(job.plan.store)] if was_stopped else [])

    view = LiveView(job.run, result, background=background)
    job.after_wait = lambda: _show_once(job, view, result)
    job.while_waiting = view.draw
    if background:
        kernel.instead_of_showing(job.run, lambda: None)


def _show_once(job: Job[Run, Any], view: LiveView, draw: Callable[[], Bundle]) -> None:
    """Finish the view. It stands for the result in this cell, unless the cell goes on to change that result."""
    shown, result = view.finish(), result_of(job)

    def show_if_changed() -> None:
        if (now := draw()) != shown:
            Output().show(now)

    if kernel.in_cell() and job.run in kernel.runs_of_this_cell():
        kernel.instead_of_showing(result, show_if_changed)
        if isinstance(sys.exception(), failures.INTERRUPTS):
            failures.show_as_stopped(failures.how_to_resume(job.plan.store))
        if isinstance(error := job.run.error, SwarmError):
            failures.show_briefly(error, *failures.lines_of_the_user())
            kernel.if_it_ends_the_cell(error, lambda: view.show(views.bundle(failures.retold(job.run, is_raised=True))))


def result_of(job: Job[Run, Any]) -> Any:
    """What the caller gets: the run itself, or what the builder made of it."""
    return job.run if job.plan.result is None else job.plan.result


def _has_room(run: Run) -> bool:
    (runs := kernel.runs_of_this_cell()).append(run)
    if len(runs) == MAX_VIEWS + 1:
        print(f"This cell's further runs are not shown, only its first {MAX_VIEWS}.")
    return len(runs) <= MAX_VIEWS
