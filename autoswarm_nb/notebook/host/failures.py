"""How a failure appears in a cell: once, and in the words of the place where it is shown."""

from __future__ import annotations

import asyncio
import copy
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ...advice import in_a_cell
from ...core import Run, SwarmError
from ...core.base.remedies import Advice, Remedy
from ...core.models.wrappers.cache import Store
from ...core.record import events as ev
from ...core.views.maps import caution_bundle
from . import kernel
from .output import Output

INTERRUPTS = (KeyboardInterrupt, asyncio.CancelledError)  # the second is how a cell that awaits hears of one


def retold(run: Run, spell: Callable[[str], str] = str, *, is_raised: bool = False) -> Run:
    """A copy to display, with its remedies spelled. If its error `is_raised`, the view only points to that."""
    message = None if run.error is None else str(run.error)

    def spelled(event: ev.Event) -> ev.Event:
        match event:
            case ev.Noted(note=note):
                return replace(event, note=spell(note))
            case ev.StepEnded(error=str(error)):
                return replace(event, error=None if error == message else spell(error))
            case ev.RunEnded(error=SwarmError() as error):
                told = copy.copy(error)
                told.args = ("The cause stands below this view." if is_raised else spell(str(error)),)
                return replace(event, error=told)
        return event

    shown = copy.copy(run)
    shown.log = run.log.with_events([spelled(event) for event in run.log.events])
    return shown


def has_anything_to_show(run: Run) -> bool:
    return any(step.status == "done" or step.output or step.tool_calls for step in run.steps)


def show_briefly(error: BaseException, *lines: str, spell: Callable[[str], str] = str) -> None:
    """If the error ends this cell, show its message and these lines in place of a traceback through our code."""
    told = [Advice(f"{type(error).__name__}: ", error), *getattr(error, "__notes__", ()), *lines]
    vars(error)["_render_traceback_"] = partial(list, [spell(line) for line in told])
    kernel.after_cell(lambda: vars(error).pop("_render_traceback_", None))


def show_as_stopped(*lines: str) -> None:
    """If an interrupt ends this cell, show these lines in amber in place of a red error. Run All still stops."""
    if (shell := kernel.shell()) is None:
        return
    if shell.custom_exceptions is not INTERRUPTS:
        usual = {"custom_exceptions": shell.custom_exceptions, "CustomTB": shell.CustomTB}
        kernel.after_cell(lambda: vars(shell).update(usual))
    stopped = caution_bundle(" ".join(["Stopped.", *lines]))
    shell.set_custom_exc(INTERRUPTS, lambda *_, **__: Output().show(stopped))


def how_to_resume(store: Store | None, again: str = "Run the cell again") -> str:
    if store is None:
        return Advice("With no cache, a second run pays for it all again. To resume next time, ", Remedy.SET_CACHE, ".")
    return f"{again}{' without --fresh' if store.fresh else ''} to resume: the finished steps replay for free."


def lines_of_the_user() -> list[str]:
    """The lines of the notebook's own code that led to this call."""
    variables = getattr(kernel.shell(), "user_ns", None)
    frames = [(frame, line) for frame, line in traceback.walk_stack(None) if frame.f_globals is variables]
    return [f"  at line {at.lineno}: {at.line}" for at in traceback.StackSummary.extract(reversed(frames))]


def print_warning(message: object, *_: Any, **__: Any) -> None:
    """Print a warning as a plain line, without the place in our code that gave it. It can be `showwarning`."""
    print(f"Warning: {in_a_cell(message)}", file=sys.stderr, flush=True)


@contextmanager
def plain_warnings() -> Iterator[None]:
    usual, warnings.showwarning = warnings.showwarning, print_warning
    try:
        yield
    finally:
        warnings.showwarning = usual
