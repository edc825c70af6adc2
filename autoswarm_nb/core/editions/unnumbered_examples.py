"""Earlier releases matched examples, and split the rows of a tuning, by words alone. What they recorded goes on so."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ..base import tracing
from ..config.budget import Budget
from ..engine.edition import Edition
from ..engine.plan import Plan
from ..engine.session import Session
from ..models.protocol import Reply
from ..models.wrappers.cache import Store
from ..record.log import RunLog


@dataclass(frozen=True, slots=True)
class _WatchedStore(Store):
    """It replays nothing, and notes for each request whether an earlier release recorded it."""

    found: list[bool] = field(default_factory=list, compare=False)

    def read(self, key: str, edition: int | None = None) -> Reply | None:
        self.found.append(Store.read(self, key, 0) is not None)
        return None


async def was_recorded(
    work: Callable[[Session], Awaitable[None]], log: RunLog, store: Store, editions: Sequence[Edition]
) -> bool | None:
    """Whether an earlier release recorded the work's first request; None if it makes none. No model is called."""
    watched = _WatchedStore(store.directory)
    trial = RunLog(log.task, log.team)
    trial.previous, trial.data = log.previous, log.data
    with tracing.paused():
        await asyncio.create_task(Plan(trial, work, Budget(calls=0), watched, 1, editions).execute())
    return any(watched.found) if watched.found else None
