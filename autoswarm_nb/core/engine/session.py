"""What the steps of one run share: its budget, concurrency, deadline and cache."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from loguru import logger

from ..api.run import Run
from ..base import tracing
from ..base.errors import SwarmError
from ..config.budget import Budget, Ledger
from ..models.protocol import Message, ModelFault, Route
from ..models.wrappers.cache import Store
from ..record import events as ev
from ..record.steps import usage_of
from . import branches
from .metering import MeteredStep


@dataclass(frozen=True)
class SharedLimits:
    """What the runs of one map or batch have in common."""

    ledger: Ledger
    gate: asyncio.Semaphore


class Session:
    def __init__(
        self,
        run: Run,
        budget: Budget | None,
        store: Store | None,
        max_concurrency: int,
        pool: SharedLimits | None = None,
    ) -> None:
        self.run = run
        self.store = store
        self.pool = pool
        self.ledgers = [Ledger(budget or Budget()), *([pool.ledger] if pool else [])]
        self.gate = pool.gate if pool else asyncio.Semaphore(max_concurrency)
        self.dead_ends: dict[object, ModelFault] = {}

    async def perform(self, work: Callable[[], Awaitable[object]]) -> None:
        """Do the run's work within its deadline, and record how it ended. Only a cancellation is raised."""
        run = self.run
        run._began = time.perf_counter()
        branches.begin(branches.DESIGN)
        try:
            async with self.ledgers[0].deadline():
                run._result = await work()
        except asyncio.CancelledError:
            run._emit(ev.RunEnded(run._now(), "cancelled", None))
            raise
        except Exception as error:
            with suppress(AttributeError):  # also on an error from the user's own validator or architecture
                error.run = run  # type: ignore[attr-defined]
            logger.warning("The run failed with {}", type(error).__name__)
            run._emit(ev.RunEnded(run._now(), "failed", error))
        else:
            run._emit(ev.RunEnded(run._now(), "done", None))

    @contextmanager
    def span(self, name: str, attributes: Mapping[str, str]) -> Iterator[None]:
        """A span over many steps, with the usage of them all."""
        first = len(self.run._events)
        with tracing.span(name, attributes) as span:
            try:
                yield
            finally:
                span.usage(usage_of(self.run._events[first:]))

    def check_price(self, route: Route) -> None:
        for ledger in self.ledgers:
            ledger.check_price(route)

    @contextmanager
    def step(
        self,
        agent: str,
        route: Route,
        purpose: ev.Purpose,
        messages: Sequence[Message],
        *,
        tools: tuple[str, ...] = (),
        helper: bool = False,
    ) -> Iterator[MeteredStep]:
        branches.check_still_needed()
        run, step = self.run, MeteredStep(self, branches.next_place(), agent, route)
        run._emit(ev.StepStarted(step.place, run._now(), agent, route.name, purpose, messages, tools, helper))
        logger.debug("{} starts a {} on {}", agent, purpose, route.name)
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "autoswarm.purpose": purpose}
        status: ev.Status = "cancelled"
        problem = None
        try:
            with tracing.span(f"invoke_agent {agent}", attributes) as span:
                try:
                    yield step
                finally:
                    span.usage(step.usage)
                    span.set("autoswarm.cached", step.cached)
            status = "done"
        except branches.BranchAbandoned:
            raise
        except Exception as error:
            status, problem = "failed", str(error)
            raise
        finally:
            output, truncated = (step.reply.text, step.reply.finish == "length") if step.reply else (None, False)
            run._emit(ev.StepEnded(step.place, run._now(), status, output, problem, step.cached, truncated))
            logger.info("{}: {}, {} calls, {} tokens", agent, status, step.usage.calls, step.usage.tokens)


def is_systemic(error: BaseException) -> bool:
    """Whether the other runs of a map or batch would meet the same end."""
    return isinstance(error, SwarmError) and error._systemic
