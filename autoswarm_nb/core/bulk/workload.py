"""Rows to be run under one budget and one progress display, in as many goes as the caller likes."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar, cast

from ..base import loop
from ..base.usage import Usage
from ..config.budget import Budget
from ..config.team import every_tool
from ..engine.ledger import Ledger
from ..engine.plan import Plan, SharedLimits
from ..teams.side_effects import refuse_effects
from ..tools.approval import asking
from .budget import RemainingBudget, RowCost, amounts_of
from .job import RowJob, RowOutcome
from .progress import Progress, Report, Reporter
from .row_scheduler import RowScheduler, Task
from .scheduler import Scheduler

T = TypeVar("T")

_READ_AHEAD = 2000
"""How many rows are looked up in a team's examples at a time."""


class Workload:
    def __init__(self, budget: Budget | None, total: int, *, stops_if_refused: bool = False) -> None:
        """With `stops_if_refused`, it is a fault if the server refuses the first rows and has answered none."""
        self._stops_if_refused = stops_if_refused
        self.remaining = RemainingBudget(budget)
        self.total = total
        self.outcomes: dict[int, RowOutcome] = {}
        """Each row's outcome, by the number that came with its task."""
        self.done = 0
        self.usage = Usage()
        self._failed = 0
        self._paid = 0
        self._is_paying = False
        self._began = self._paying_since = time.perf_counter()
        self._report: Report = lambda _: None

    @contextmanager
    def shown(self, reporter: Reporter, label: str, models: Iterable[str]) -> Iterator[Self]:
        """Show progress for the length of the block. The display gets the final figures however the work ends."""
        progress = reporter.progress(label, self.total, " + ".join(dict.fromkeys(models)))
        with asking(reporter.approve), self.remaining.clock.in_force(), progress as self._report:
            try:
                yield self
            finally:
                self._report(self._progress())

    def run(self, job: RowJob, tasks: Iterable[Task], row_cost: RowCost) -> None:
        """Run the rows. Raises whatever stops them early: an interrupt, the budget's end, or a fault all would meet."""
        for some in self._looked_up(job, tasks):
            self._run(job, some, row_cost)

    def _looked_up(self, job: RowJob, tasks: Iterable[Task]) -> Iterator[Iterable[Task]]:
        """The tasks in batches, each of which has just been looked up in the team's examples."""
        if not job.has_examples:
            yield tasks
            return
        waiting = iter(tasks)
        while some := list(islice(waiting, _READ_AHEAD)):
            ahead = loop.submit(job.read_ahead(task for _, task in some))
            loop.wait(ahead, lambda: self._tick(is_paying=False))
            yield some

    def _run(self, job: RowJob, tasks: Iterable[Task], row_cost: RowCost) -> None:
        self.remaining.check_time()
        scheduler = RowScheduler(job, self.remaining.left, job.team.max_concurrency, row_cost, self._record)
        scheduler.stops_if_refused = self._stops_if_refused and self.done == self._failed
        scheduler.run(tasks, lambda: self._tick(is_paying=scheduler.spent["calls"] > 0))
        self.remaining.spend(scheduler.spent)
        if stop := scheduler.stop or (scheduler.out_of_budget and self.remaining.exceeded(row_cost)):
            raise stop

    def run_free_rows(self, job: RowJob, tasks: Iterable[Task]) -> None:
        """Finish the rows that need no request: those that replay, and those that a cascade's first stage settles."""
        shared = SharedLimits(Ledger(Budget(calls=0)), asyncio.Semaphore(job.team.max_concurrency))
        packer = job.packer(shared, None)

        async def attempt(number: int, task: str) -> None:
            await (plan := job.plan(task, packer)).execute(shared)
            if plan.log.status == "done":
                self._record(number, job.outcome(plan.log, finished=True))

        for some in self._looked_up(job, tasks):
            attempts = Scheduler(job.team.max_concurrency).work_through(partial(attempt, *task) for task in some)
            loop.wait(loop.submit(attempts), lambda: self._tick(is_paying=False))

    def run_on_dask(self, client: Any, job: RowJob, tasks: Iterator[Task]) -> None:
        from .dask import DaskScheduler

        refuse_effects(every_tool(job.team), "Dask runs a row again when its worker dies")
        scheduler = DaskScheduler(client, job, self.remaining, RowCost(job), self._record)
        if stop := scheduler.run(tasks, self.total, lambda: self._tick(is_paying=True)):
            raise stop

    def perform(self, plan: Plan[T]) -> T:
        """Carry out a single run that is no row, such as a design, under the same budget."""
        shared = SharedLimits(self.remaining.ledger(), asyncio.Semaphore(plan.max_concurrency))
        try:
            loop.wait(loop.submit(plan.execute(shared)), lambda: self._tick(is_paying=shared.ledger.calls > 0))
        finally:
            self.remaining.spend(amounts_of(shared.ledger))
            self.usage += plan.log.usage
        if plan.log.error is not None:
            raise plan.log.error
        return cast("T", plan.result)

    def _tick(self, *, is_paying: bool) -> None:
        self._is_paying |= is_paying
        self._report(self._progress())
        self.remaining.check_time()

    def _record(self, number: int, outcome: RowOutcome) -> None:
        # A request that was cut off has no bill. That must not make the cost of all the other rows unknown.
        self.usage += outcome.usage if outcome.usage.tokens else replace(outcome.usage, cost=0.0)
        if (earlier := self.outcomes.get(number)) is not None:
            self._count(earlier, -1)
            outcome = replace(outcome, usage=earlier.usage + outcome.usage)
        self.outcomes[number] = outcome
        self._count(outcome, 1)
        if not self.usage.calls:  # rows replayed after a restart say nothing about the pace of the rest
            self._paying_since = time.perf_counter()

    def _count(self, outcome: RowOutcome, sign: int) -> None:
        if outcome.finished:
            self.done += sign
            self._failed += sign if outcome.error is not None else 0
            self._paid += sign if outcome.is_paid_for else 0

    def _progress(self) -> Progress:
        now = time.perf_counter()
        left = (now - self._paying_since) / self._paid * (self.total - self.done) if self._paid else None
        is_paying = self._is_paying or self.usage.calls > 0
        return Progress(self.done, self._failed, self.total, self.usage, now - self._began, left, is_paying)
