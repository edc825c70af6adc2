"""Rows worked through in this process: as many at a time as the budget can finish, and none during an outage."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from ..base import loop, waits
from ..base.errors import BudgetExceeded, ModelError, SwarmError
from ..base.remedies import Advice
from ..config.budget import Budget
from ..engine.ledger import Ledger
from ..engine.plan import Plan, SharedLimits
from ..models.protocol import ContextOverflow, ModelFault
from ..models.wrappers import retry
from .budget import Amounts, RowCost, amounts_of, ledger_for, less
from .job import RowJob, RowOutcome
from .scheduler import Scheduler

Task = tuple[int, str]
"""A row's number, and its text."""
Record = Callable[[int, RowOutcome], None]

_OUTAGE_ROWS = 5
"""How many consecutive rows must get no reply, for all their retries, before the server is taken to be down."""
_OUTAGE_PAUSE = 30
"""The pause after an outage, as a multiple of a retry's first pause: 15 s."""
_REFUSED_ROWS = 8
"""How many rows the server must refuse, with none answered, before the request itself is taken to be wrong."""


class RowScheduler:
    def __init__(
        self, job: RowJob, budget: Amounts, slots: int, row_cost: RowCost, record: Record, spare_rows: int = 0
    ) -> None:
        self.stop: BaseException | None = None
        """Why the rows were not all run: an interrupt, BudgetExceeded, or a fault that every row would meet."""
        self.out_of_budget = False
        self.stops_if_refused = False
        """Holds until a row is answered. After that, a refusal is about its own row."""
        self._refused: list[Plan[None]] = []
        self._job = job
        self._left = budget
        self._row_cost = row_cost
        self._record = record
        self._shared = SharedLimits(ledger_for(budget), asyncio.Semaphore(slots))
        self._scheduler = Scheduler((slots + spare_rows) * job.pack, self._admits_another)
        self._packer = job.packer(self._shared, self._scheduler)
        self._unanswered: list[tuple[Task, Plan[None]]] = []
        """The rows that the server has failed since it last gave a reply."""

    @property
    def spent(self) -> Amounts:
        return amounts_of(self._shared.ledger)

    def run(self, tasks: Iterable[Task], tick: Callable[[], object]) -> None:
        """Block until the end, calling `tick` now and then. It may raise an interrupt or BudgetExceeded to stop."""
        try:
            loop.wait(loop.submit(self._work(iter(tasks))), tick)
        except (KeyboardInterrupt, BudgetExceeded) as stop:
            self.stop = stop

    def _admits_another(self, open_rows: int) -> bool:
        packs = open_rows // self._job.pack + 1
        return packs == 1 or self._row_cost.is_safe(packs, self._left)

    async def _work(self, waiting: Iterator[Task]) -> None:
        given_another_try: set[Task] = set()
        while not await self._scheduler.work_through(partial(self._row, task) for task in waiting):
            if self.stop or self.out_of_budget:
                return
            # Only now that the open rows have ended, since a refusal comes back sooner than an answer.
            if self.stops_if_refused and len(self._refused) >= _REFUSED_ROWS:
                log = self._refused[0].log
                cause = f"The server refused the first {len(self._refused):,} rows, and answered none. "
                refusal = ModelError(Advice(cause, log.error))
                self.stop, refusal.row_log = refusal, log
                return
            if len(self._unanswered) >= _OUTAGE_ROWS:
                again = [
                    task for task, plan in self._unanswered if not (task in given_another_try or _had_effects(plan))
                ]
                given_another_try.update(again)
                waiting = chain(waiting, again)  # a fresh row is the better probe, if there is one
                if (probe := next(waiting, None)) is None or not await self._server_is_back(probe):
                    return

    async def _server_is_back(self, probe: Task) -> bool:
        with waits.waiting("the server to come back", pause := _OUTAGE_PAUSE * retry.BACKOFF_SECONDS):
            await asyncio.sleep(pause)
        count, self._unanswered = len(self._unanswered), []
        await self._row(probe)
        if self._unanswered:
            log = self._unanswered[0][1].log
            cause = f"{count:,} rows running got no reply, and after a pause nor did another. "
            outage = ModelError(Advice(cause, log.error))
            self.stop, outage.row_log = outage, log
        return not (self.stop or self.out_of_budget)

    async def _row(self, task: Task) -> None:
        plan, shared = self._job.plan(task[1], self._packer), self._shared
        if not self._row_cost.is_affordable(self._left):  # it can still be replayed, but must not be half paid for
            shared = SharedLimits(Ledger(Budget(calls=0)), shared.gate)
        try:
            await plan.execute(shared)
        finally:
            ran_out = _hit_the_shared_budget(plan)
            outcome = self._job.outcome(plan.log, finished=plan.log.status != "cancelled" and not ran_out)
            if outcome.is_paid_for or not ran_out:
                self._record(task[0], outcome)
        self._left = less(self._left, amounts_of(outcome.usage))
        self._row_cost.learn_reservations(self._shared.ledger)
        error = plan.log.error
        self.stops_if_refused &= error is not None
        if self.stops_if_refused and _was_refused(error):
            self._refused.append(plan)
            if len(self._refused) >= _REFUSED_ROWS:
                self._scheduler.close()
        if ran_out:
            self.out_of_budget = True
            self._scheduler.close()
        elif isinstance(error, SwarmError) and error.systemic:
            if self.stop is None:
                self.stop, error.row_log = error, plan.log
                self._scheduler.abort()
        elif error is not None and isinstance(error.__cause__, ModelFault) and error.__cause__.transient:
            self._unanswered.append((task, plan))
            if len(self._unanswered) >= _OUTAGE_ROWS:
                self._scheduler.close()
        elif outcome.is_paid_for:
            self._unanswered.clear()
            if error is None:
                self._row_cost.learn(outcome.worth)


def _was_refused(error: BaseException | None) -> bool:
    """A row that is too long says nothing of the others."""
    fault = error and error.__cause__
    return (
        isinstance(fault, ModelFault)
        and bool(fault.status)
        and not (fault.transient or isinstance(fault, ContextOverflow))
    )


def _had_effects(plan: Plan[None]) -> bool:
    return any(event.call.effects for event in plan.log.tool_runs)


def _hit_the_shared_budget(plan: Plan[None]) -> bool:
    own = plan.ledger
    used_its_own = own.budget.calls is not None and own.calls >= own.budget.calls
    return isinstance(plan.log.error, BudgetExceeded) and not used_its_own
