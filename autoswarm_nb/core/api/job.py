"""A plan on its way to the background loop, and the ways to wait for what it gives."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Self, TypeVar, cast

from ..base import loop
from ..base.cautions import warn
from ..base.errors import SwarmError
from ..base.remedies import Advice, Remedy
from ..bulk.progress import Reporter
from ..config.team import missing_data
from ..engine.plan import Plan
from ..tools.approval import asking
from .run import BaseRun, carrying

R = TypeVar("R", bound=BaseRun)
T = TypeVar("T")


class Job(Generic[R, T]):
    """Performs a plan as the run `R`, and gives a `T`. To follow `run`, subscribe to its log before `start`.

    `finish` turns the plan's result into the caller's, on the loop's thread.
    """

    def __init__(self, plan: Plan[Any], run: R, finish: Callable[[Any, R], T], reporter: Reporter) -> None:
        self.run, run.control = run, self
        self._approve = partial(reporter.approve, log=run.log)
        self.plan = plan.then(lambda result: finish(result, self.run))
        self.after_wait: Callable[[], object] | None = None
        """Called once, on the thread of whoever first stops waiting."""
        self.while_waiting: Callable[[], object] = lambda: None
        """Called several times a second, on the thread of whoever waits."""
        self._task: loop.Job[None] | None = None

    def start(self, *, background: bool = False) -> Self:
        """Hand the plan to the loop. Unless it is for the `background`, the caller must then wait for it."""
        with asking(self._approve, background=background):
            self._task = loop.submit(self.plan.execute(), background=background)
        return self

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def wait(self) -> None:
        try:
            if self._task is not None:
                loop.wait(self._task, self.while_waiting)
        except asyncio.CancelledError:
            pass
        except KeyboardInterrupt as interrupt:
            carrying(self.run, interrupt)
            raise
        finally:
            self._waited()

    def result(self) -> T:
        """Block until the end. A run that failed or was stopped has no result, and raises."""
        self.wait()
        return self._outcome()

    async def aresult(self) -> T:
        assert self._task is not None
        try:
            await loop.await_job(self._task, self.while_waiting)
        except asyncio.CancelledError as cancellation:
            if (caller := asyncio.current_task()) and caller.cancelling():
                carrying(self.run, cancellation)
                raise
        finally:
            self._waited()
        return self._outcome()

    def _waited(self) -> None:
        action, self.after_wait = self.after_wait, None
        if action is not None:
            action()

    def _outcome(self) -> T:
        if self.run.status == "cancelled":
            raise carrying(
                self.run, SwarmError(Advice("The run was stopped. Its finished steps ", Remedy.FIND_STEPS, "."))
            )
        if (error := self.run.error) is not None:
            raise error
        return cast("T", self.plan.result)


def data_warning(run: BaseRun) -> str | None:
    """What to say before a loaded team or run goes on without data that it had."""
    log = run.log
    if log.previous is None:
        return missing_data(log.team, log.data) if log.team else None
    if absent := [name for name, item in log.data.items() if item is None]:
        cause = "A saved run holds no tables, so the agents see the earlier results but cannot query"
        return Advice(f"{cause} {', '.join(absent)}. ", Remedy.GIVE_DATA, ".", name=absent[0])
    return None


def warn_if_incomplete(run: R, stacklevel: int = 3) -> R:
    """Warn of each agent that failed or was cut off, for callers that get only text and cannot see the steps."""
    for step in {step.agent: step for step in run.steps}.values():
        if step.truncated or step.error:
            warn(step.error or f"The reply of {step.agent} was cut off by max_tokens.", stacklevel=stacklevel)
    return run
