"""A run: a list of events, what derives from them, and the handle to wait for it or stop it."""

from __future__ import annotations

import asyncio
import time
import warnings
from collections.abc import Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from loguru import logger

from ..base import loop
from ..base.errors import SwarmError
from ..base.usage import Usage
from ..record import events as ev
from ..record.steps import Step, steps_of, usage_of

if TYPE_CHECKING:
    import pandas as pd

    from .team import Team

E = TypeVar("E", bound=ev.Event)
Listener = Callable[[ev.Event], None]


class Run:
    """One task's journey through a team. It can be read at any time, also while it runs and after it fails."""

    def __init__(self, task: str, team: Team | None = None, context: str = "") -> None:
        self.task = task
        self.team = team
        """The team as it was when the run began; None until the boss has designed it."""
        self.context = context
        """The description of the data, exactly as the agents received it."""
        self._events: list[ev.Event] = []
        self._listeners: list[Listener] = []
        self._began = time.perf_counter()
        self._job: loop.Job[None] | None = None
        self._result: Any = None

    @property
    def status(self) -> ev.Status:
        return end.status if (end := self._end) else "running"

    @property
    def answer(self) -> Any:
        """Text, or an instance of the run's schema. None unless the team finished."""
        return answered.value if (answered := self._last(ev.Answered)) else None

    @property
    def error(self) -> BaseException | None:
        return end.error if (end := self._end) else None

    @property
    def steps(self) -> list[Step]:
        """In the order of the plan, which does not depend on which call came back first."""
        return steps_of(self._events[:])

    @property
    def usage(self) -> Usage:
        return usage_of(self._events[:])

    @property
    def seconds(self) -> float:
        return end.at if (end := self._end) else self._now()

    @property
    def tally(self) -> Mapping[str, float] | None:
        """The last count of votes, scores or ranking points, highest first."""
        return tallied.counts if (tallied := self._last(ev.Tallied)) else None

    @property
    def transcript(self) -> list[dict[str, str]]:
        """The task, each contribution, and last the answer, as rows of `role` and `content`."""
        spoken = sorted(self._all(ev.Spoke), key=lambda event: event.place)
        rows = [("User", self.task), *((event.speaker, event.text) for event in spoken)]
        if (answered := self._last(ev.Answered)) and rows[-1] != (answered.speaker, answered.text):
            rows.append((answered.speaker, answered.text))
        return [{"role": role, "content": content} for role, content in rows]

    def to_frame(self) -> pd.DataFrame:
        """A row for each step."""
        import pandas as pd

        of_step = [
            "agent",
            "purpose",
            "model",
            "status",
            "output",
            "error",
            "cached",
            "truncated",
            "started",
            "seconds",
        ]
        of_usage = ["calls", "input_tokens", "output_tokens", "cost"]
        rows = [
            [*(getattr(step, name) for name in of_step), *(getattr(step.usage, name) for name in of_usage)]
            for step in self.steps
        ]
        return pd.DataFrame(rows, columns=[*of_step, *of_usage]).astype({"cost": float}).rename_axis("step")

    def wait(self) -> Self:
        """Block until the run ends, and raise its error if it failed. An interrupt cancels it."""
        if self._job is not None:
            try:
                loop.wait(self._job)
            except asyncio.CancelledError:
                pass
            except KeyboardInterrupt as interrupt:
                interrupt.run = self  # type: ignore[attr-defined]
                raise
        if self.error is not None:
            raise self.error
        return self

    def cancel(self) -> None:
        """Close the open requests and start no more. The finished steps stay."""
        if self._job is not None:
            self._job.cancel()

    def __repr__(self) -> str:
        return f"<Run {self.status}: {len(self._all(ev.StepStarted))} steps, {self.usage.calls} calls>"

    def __getstate__(self) -> dict[str, Any]:
        """The record alone: a run, or an error that carries it, is passed around and must hold no key."""
        team = self.team and self.team._without_secrets()
        events = [ev.Designed(team) if team and type(event) is ev.Designed else event for event in self._events]
        return {**vars(self), "team": team, "_events": events, "_listeners": [], "_job": None, "_result": None}

    def _subscribe(self, listener: Listener) -> None:
        """Hear each event, on the loop's thread. Replies stream only while somebody listens."""
        self._listeners.append(listener)

    def _launch(self, performance: Coroutine[Any, Any, None]) -> Self:
        self._job = loop.submit(performance)
        return self

    def _finished(self) -> Self:
        """Like `wait`, for callers that need a result: a run that was stopped has none."""
        return self.wait()._unless_stopped()

    async def _afinished(self) -> Self:
        assert self._job is not None
        try:
            await loop.await_job(self._job)
        except asyncio.CancelledError as cancellation:
            if (caller := asyncio.current_task()) and caller.cancelling():
                cancellation.run = self  # type: ignore[attr-defined]
                raise
        return self._unless_stopped()

    def _unless_stopped(self) -> Self:
        if self.status == "cancelled":
            stopped = SwarmError("The run was stopped. Its finished steps are in this error's `run`.")
            stopped.run = self
            raise stopped
        if self.error is not None:
            raise self.error
        return self

    def _warn_if_incomplete(self) -> Self:
        """For callers that get only text, and so cannot see the steps."""
        for step in {step.agent: step for step in self.steps}.values():
            if step.truncated or step.error:
                warnings.warn(step.error or f"The reply of {step.agent} was cut off by max_tokens.", stacklevel=3)
        return self

    def _emit(self, event: ev.Event) -> None:
        if type(event) is ev.Designed:
            self.team = event.team
        self._events.append(event)
        for listener in self._listeners:
            try:
                listener(event)
            except Exception as error:  # a broken view must not cost a paid run
                logger.warning("A listener failed: {!r}", error)

    def _now(self) -> float:
        return time.perf_counter() - self._began

    @property
    def _end(self) -> ev.RunEnded | None:
        return last if self._events and isinstance(last := self._events[-1], ev.RunEnded) else None

    def _all(self, kind: type[E]) -> list[E]:
        return [event for event in self._events[:] if type(event) is kind]

    def _last(self, kind: type[E]) -> E | None:
        return found[-1] if (found := self._all(kind)) else None
