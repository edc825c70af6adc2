"""Many runs under one budget, of which none sinks the others."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from ..base import loop
from ..base.errors import BudgetExceeded
from ..engine.session import SharedLimits, is_systemic
from .run import Run


def run_batch(
    runs: Sequence[Run], perform: Callable[[Run], Awaitable[None]], pool: SharedLimits, concurrency: int
) -> list[Any]:
    """Each run's result, in order. An error or interrupt carries the finished ones as `results`."""
    waiting = iter(runs)
    stopped = False

    async def worker() -> None:
        nonlocal stopped
        while not stopped and (run := next(waiting, None)):
            await perform(run)
            stopped = stopped or (run.error is not None and is_systemic(run.error))

    async def work() -> None:
        async with pool.ledger.deadline():
            await asyncio.gather(*(worker() for _ in range(min(concurrency, len(runs)))), return_exceptions=True)

    try:
        loop.wait(loop.submit(work()))
        _raise_first_failure(runs)
    except (Exception, KeyboardInterrupt) as error:
        error.results = [run._result for run in runs]  # type: ignore[union-attr]
        if isinstance(error, BudgetExceeded | KeyboardInterrupt) and getattr(error, "run", None) is None:
            error.run = next((run for run in runs if run.status == "cancelled"), None)  # type: ignore[union-attr]
        raise
    return [run._result for run in runs]


def _raise_first_failure(runs: Sequence[Run]) -> None:
    failed = [(number, run.error) for number, run in enumerate(runs, 1) if run.error is not None]
    if failed:
        finished = sum(run.status == "done" for run in runs)
        error = failed[0][1]
        error.add_note(
            f"Failed: task {', '.join(str(number) for number, _ in failed)} of {len(runs)}. "
            f"The {finished} that finished are in this error's `results`."
        )
        raise error
