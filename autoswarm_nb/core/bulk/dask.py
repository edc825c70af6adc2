"""A map's rows in partitions on Dask workers.

The client tracks spending. Each partition takes a share of the concurrency and a lease on the budget, and gives back
what it did not spend. A partition that dies forfeits its lease, since nobody knows what it spent.
"""

from __future__ import annotations

import math
import os
import pickle
import queue
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Any

from ..architectures import registry
from ..base.errors import ModelError
from ..base.loop import WAKE_SECONDS
from ..config.team import stages
from ..models import routes
from .budget import Amounts, RemainingBudget, RowCost, less
from .job import RowJob, RowOutcome
from .row_scheduler import Record, RowScheduler, Task

# Enough that the slots left idle at a partition's end count for little, and no more, as a lost one is paid for again.
_ROWS_PER_SLOT = 16
_MOST_LOSSES = 3
_SECONDS_TO_HAND_IN = 5.0


@dataclass(frozen=True)
class _Partition:
    name: str
    tasks: list[Task]
    lease: Amounts
    slots: int
    row_cost: RowCost
    has_all_budget: bool
    worker: str | None


@dataclass(frozen=True)
class _Result:
    outcomes: list[tuple[int, RowOutcome]]
    spent: Amounts
    out_of_budget: bool
    fault: str | None


class DaskScheduler:
    def __init__(self, client: Any, job: RowJob, remaining: RemainingBudget, row_cost: RowCost, record: Record) -> None:
        _check(client)
        self._client = client
        self._pickled = _pickled(job)
        self._pack = job.pack
        self._remaining = remaining
        self._row_cost = row_cost
        self._record = record
        slots = job.team.max_concurrency
        self._lanes = min(max(len(client.nthreads()), 1), slots)
        self._idle = [(slots + lane) // self._lanes for lane in range(self._lanes)]
        self._name = f"autoswarm-{os.urandom(8).hex()}"
        self._started = 0
        self._running: dict[Any, _Partition] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._again: deque[Task] = deque()
        self._losses: Counter[int] = Counter()
        self._leases_were_short = False
        self._stop: BaseException | None = None

    def run(self, tasks: Iterator[Task], total: int, tick: Callable[[], object]) -> BaseException | None:
        """Run the rows, and return what stopped them early, if anything did."""
        try:
            with warnings.catch_warnings():
                # Scattered data dies with its worker, whereas the scheduler can send a task's argument again.
                warnings.filterwarnings("ignore", "Sending large graph")
                job = self._client.submit(bytes, self._pickled, key=f"{self._name}-job")
            self._remaining.check_time()
            even_share = math.ceil(total / self._lanes / self._pack) * self._pack
            while self._stop is None:
                while self._idle and self._start(job, tasks, even_share):
                    pass
                if not self._running:
                    break
                self._collect()
                tick()
        except (KeyboardInterrupt, Exception) as stop:
            self._stop = stop
        # A second interrupt, or a cluster that has gone, must not cost the rows already in.
        with suppress(KeyboardInterrupt, Exception):
            self._stop_partitions()
        return self._stop

    def _start(self, job: Any, tasks: Iterator[Task], even_share: int) -> bool:
        # Half is held back, to do a lost partition again.
        lease = {name: left / (2 * self._lanes) for name, left in self._remaining.left.items()}
        count = int(min(self._row_cost.rows_in(lease), self._idle[-1] * _ROWS_PER_SLOT * self._pack, even_share))
        has_all_budget = count < 1 and (self._row_cost.is_known or self._leases_were_short)
        if count < 1 and self._running:
            return False
        chosen = [self._again.popleft() for _ in range(min(max(count, 1), len(self._again)))]
        chosen += islice(tasks, max(count, 1) - len(chosen))
        if not chosen:
            return False
        if has_all_budget:
            lease = self._remaining.left
        elif self._row_cost.is_known:
            lease = {name: min(most, self._most_needed(name, len(chosen))) for name, most in lease.items()}
        self._remaining.spend(lease)
        self._started += 1
        name = f"{self._name}-{self._started}"
        partition = _Partition(
            name, chosen, lease, self._idle.pop(), self._row_cost, has_all_budget, self._least_busy_worker()
        )
        # Left to itself, Dask queues every partition on the worker that already holds the job.
        preference = {"workers": [partition.worker], "allow_other_workers": True} if partition.worker else {}
        future = self._client.submit(_run_partition, job, partition, self._name, key=name, **preference)
        self._running[future] = partition
        future.add_done_callback(self._ended.put)
        return True

    def _least_busy_worker(self) -> str | None:
        busy = Counter(partition.worker for partition in self._running.values())
        return min(self._client.nthreads(), key=lambda worker: busy[worker], default=None)

    def _most_needed(self, limit: str, rows: int) -> float:
        """The most that so many rows need of a limit. Only calls have a cap: the rest are reserved at their worst."""
        return 2 * rows * self._row_cost.amounts[limit] if limit == "calls" else math.inf

    def _collect(self) -> None:
        from distributed import KilledWorker

        try:
            future = self._ended.get(timeout=WAKE_SECONDS)
        except queue.Empty:
            return
        partition = self._running.pop(future)
        self._idle.append(partition.slots)
        try:
            result = future.result()
        except (KilledWorker, CancelledError):
            result = None
        finally:
            future.release()
        if result is None:
            self._lose(partition)
        else:
            self._take(partition, result)

    def _take(self, partition: _Partition, result: _Result) -> None:
        self._remaining.spend({name: -amount for name, amount in less(partition.lease, result.spent).items()})
        for position, outcome in result.outcomes:
            self._record(position, outcome)
            if outcome.finished and outcome.error is None and outcome.is_paid_for:
                self._row_cost.learn(outcome.worth)
        finished = {position for position, outcome in result.outcomes if outcome.finished}
        self._again.extend(task for task in partition.tasks if task[0] not in finished)
        if result.fault is not None:
            self._stop = self._stop or ModelError(result.fault)
        elif result.out_of_budget and partition.has_all_budget:
            self._stop = self._stop or self._remaining.exceeded(self._row_cost)
        elif result.out_of_budget:
            self._leases_were_short = True
            self._row_cost.amounts = {name: 2 * amount for name, amount in self._row_cost.amounts.items()}

    def _lose(self, partition: _Partition) -> None:
        for position, task in partition.tasks:
            self._losses[position] += 1
            if self._losses[position] < _MOST_LOSSES:
                self._again.append((position, task))
            else:
                self._record(position, RowOutcome(error=f"{_MOST_LOSSES} workers died while they held this row."))

    def _stop_partitions(self) -> None:
        """Ask the running partitions to hand in the rows that they have finished."""
        if self._client.status != "running":
            return
        if self._running:
            _flag(self._name, self._client).set()
            deadline = monotonic() + _SECONDS_TO_HAND_IN
            while self._running and monotonic() < deadline:
                self._collect()
        if self._running:
            self._client.cancel(list(self._running))
            return
        for name in (self._name, *(f"{self._name}-{number + 1}" for number in range(self._started))):
            _flag(name, self._client).clear()


def _run_partition(pickled: bytes, partition: _Partition, stop_name: str) -> _Result | None:
    """Run a partition on a worker. Returns None when Dask runs it again, since that would spend its lease twice."""
    claim, stop = _flag(partition.name), _flag(stop_name)
    if claim.is_set():
        return None
    claim.set()
    job, architectures = pickle.loads(pickled)
    registry.architectures.update({architecture.name.lower(): architecture for architecture in architectures})

    def tick() -> None:
        if stop.is_set():
            raise KeyboardInterrupt

    outcomes: list[tuple[int, RowOutcome]] = []
    slots = partition.slots
    # With more rows open than slots, the slots stay full up to a partition's last calls, not just its last rows.
    scheduler = RowScheduler(
        job, partition.lease, slots, partition.row_cost, lambda *row: outcomes.append(row), spare_rows=slots
    )
    if not stop.is_set():
        scheduler.run(partition.tasks, tick)
    fault = str(scheduler.stop) if isinstance(scheduler.stop, ModelError) else None
    return _Result(outcomes, scheduler.spent, scheduler.out_of_budget, fault)


def _flag(name: str, client: Any = None) -> Any:
    """A named event, which Dask's scheduler keeps, so that it outlives any worker."""
    from distributed import Event

    return Event(name, client)  # type: ignore[no-untyped-call]


def _check(client: Any) -> None:
    if not hasattr(client, "nthreads") or getattr(client, "asynchronous", False):
        raise TypeError(f"client must be a blocking dask.distributed.Client, not {type(client).__name__}.")
    if routes.override_in_force() is not None:
        raise ValueError("A FakeModel does not reach Dask workers, which would call the real model. Leave out client.")


def _pickled(job: RowJob) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps((job, [registry.find(stage.architecture) for stage in stages(job.team)])))
    except Exception as error:
        raise TypeError(
            f"The team cannot be sent to the workers ({error}). A tool must open its own files and connections, "
            "and a schema must be defined outside any function."
        ) from None
