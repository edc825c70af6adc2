"""Rows worked through in this process, as many at a time as the budget is likely to finish."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

from ..base import loop
from ..base.errors import BudgetExceeded, SwarmError
from ..engine.plan import Plan, SharedLimits
from .budget import Amounts, RowCost, amounts_of, ledger_for, less
from .job import RowJob, RowOutcome
from .scheduler import Scheduler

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
        self._row_cost = row_cost
        self._record = record
        self._shared = SharedLimits(ledger_for(budget), asyncio.Semaphore(slots))
        # Rows begun together would share the last of a budget, and none of them would finish.
        self._scheduler = Scheduler(slots + spare_rows, lambda count: row_cost.rows_in(self._left) >= count + 1)

    @property
    def spent(self) -> Amounts:
        return amounts_of(self._shared.ledger)

    def run(self, tasks: Iterable[Task], tick: Callable[[], object]) -> None:
        """Block until the end, calling `tick` now and then. It may raise an interrupt or BudgetExceeded to stop."""
        try:
            loop.wait(loop.submit(self._scheduler.work_through(partial(self._row, *task) for task in tasks)), tick)
        except (KeyboardInterrupt, BudgetExceeded) as stop:
            self.stop = stop

    async def _row(self, position: int, task: str) -> None:
        plan = self._job.plan(task)
        try:
            await plan.execute(self._shared)
        finally:
            starved = _hit_the_shared_budget(plan)
            outcome = self._job.outcome(plan.log, finished=plan.log.status != "cancelled" and not starved)
            self._record(position, outcome)
        self._left = less(self._left, amounts_of(outcome.usage))
        if starved:
            self.out_of_budget = True
            self._scheduler.close()
        if (error := plan.log.error) is None and outcome.usage.calls:
            self._row_cost.learn(outcome.usage + outcome.replayed)
        elif isinstance(error, SwarmError) and error.systemic and self.stop is None:
            self.stop, error.run = error, plan.log
            self._scheduler.abort()


def _hit_the_shared_budget(plan: Plan[None]) -> bool:
    own = plan.ledger
    used_its_own = own.budget.calls is not None and own.calls >= own.budget.calls
    return isinstance(plan.log.error, BudgetExceeded) and not used_its_own
