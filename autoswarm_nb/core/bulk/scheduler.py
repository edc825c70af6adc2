"""Rows worked through in this process, a bounded number at a time."""

from __future__ import annotations

import asyncio
import concurrent.futures
from collections.abc import Callable, Iterable

from ..base import loop
from ..base.errors import BudgetExceeded
from ..engine.session import Session, SharedLimits, is_systemic
from .budget import Amounts, RowCost, amounts_of, ledger_for, less
from .job import RowJob, RowOutcome

TICK_SECONDS = 0.1

Task = tuple[int, str]
"""A row's position, and its text."""
Record = Callable[[int, RowOutcome], None]


class RowScheduler:
    def __init__(
        self, job: RowJob, budget: Amounts, slots: int, row_cost: RowCost, record: Record, spare_rows: int = 0
    ) -> None:
        self.stop: BaseException | None = None
        """Why the rows were not all run: an interrupt, BudgetExceeded, or a fault that every row would meet."""
        self.out_of_budget = False
        self._job = job
        self._left = budget
        self._most_open = slots + spare_rows
        self._row_cost = row_cost
        self._record = record
        self._pool = SharedLimits(ledger_for(budget), asyncio.Semaphore(slots))
        self._open_rows = 0
        self._row_ended = asyncio.Event()
        self._workers: set[asyncio.Task[None]] = set()

    @property
    def spent(self) -> Amounts:
        return amounts_of(self._pool.ledger)

    def run(self, tasks: Iterable[Task], tick: Callable[[], object]) -> None:
        """Block until the end, calling `tick` now and then. It may raise an interrupt or BudgetExceeded to stop."""
        work = loop.submit(self._work(tasks))
        try:
            while not loop._on_the_loop() and concurrent.futures.wait([work.outcome], TICK_SECONDS).not_done:
                tick()
            loop.wait(work)
        except (KeyboardInterrupt, BudgetExceeded) as stop:
            self.stop = stop
        finally:
            if not work.outcome.done():
                work.cancel()

    async def _work(self, tasks: Iterable[Task]) -> None:
        async with asyncio.TaskGroup() as group:
            for position, task in tasks:
                # Rows begun together would share the last of a budget, and none of them would finish.
                while self._open_rows and (self._open_rows >= self._most_open or not self._affords_another()):
                    self._row_ended.clear()
                    await self._row_ended.wait()
                if self.stop is not None or self.out_of_budget:
                    break
                self._open_rows += 1
                self._workers.add(worker := group.create_task(self._row(position, task)))
                worker.add_done_callback(self._end_row)

    def _affords_another(self) -> bool:
        return self._row_cost.rows_in(self._left) >= self._open_rows + 1

    def _end_row(self, worker: asyncio.Task[None]) -> None:
        self._workers.discard(worker)
        self._open_rows -= 1
        self._row_ended.set()

    async def _row(self, position: int, task: str) -> None:
        session = self._job.session(task, self._pool)
        try:
            await session.perform(lambda: self._job.work(session))
        finally:
            run, starved = session.run, _hit_the_shared_budget(session)
            outcome = self._job.outcome(run, finished=run.status != "cancelled" and not starved)
            self._record(position, outcome)
        self.out_of_budget |= starved
        self._left = less(self._left, amounts_of(outcome.usage))
        if run.error is None and outcome.usage.calls:
            self._row_cost.learn(outcome.usage + outcome.replayed)
        elif run.error is not None and is_systemic(run.error) and self.stop is None:
            self.stop = run.error
            for worker in self._workers - {asyncio.current_task()}:
                worker.cancel()


def _hit_the_shared_budget(session: Session) -> bool:
    own = session.ledgers[0]
    used_its_own = own.budget.calls is not None and own.calls >= own.budget.calls
    return isinstance(session.run.error, BudgetExceeded) and not used_its_own
