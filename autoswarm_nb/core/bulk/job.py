"""One team, ready to run on any number of rows, and the little that is kept of each run."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..architectures.team_plan import run_team
from ..base.errors import SwarmError
from ..base.limits import checked_task
from ..base.structured import OutputSchema, answer_schema_of
from ..base.usage import Usage
from ..config.agent import route_of
from ..config.budget import Budget, split_for_many
from ..config.team import TeamConfig, portable, shared_profile
from ..context.load import LoadedContext, prepare, tables_in, tools_for
from ..context.prepared import PreparedContext
from ..context.tables import Table
from ..engine.coordinator import Coordinator, Procedure
from ..engine.ledger import Ledger
from ..engine.metering import Meter
from ..engine.plan import Plan
from ..engine.session import Session
from ..models import tokens
from ..models.wrappers.cache import Store, open_store
from ..record import events as ev
from ..record.log import RunLog

_NOTHING = Usage()


@dataclass(frozen=True, slots=True)
class RowOutcome:
    answer: Any = None
    error: str | None = None
    finished: bool = True
    """False when the row was cut short from outside, through no fault of its own."""
    usage: Usage = _NOTHING
    replayed: Usage = _NOTHING
    """An estimate of what the cache saved."""
    steps: int = 0


@dataclass(frozen=True)
class RowJob:
    team: TeamConfig
    context: str
    tables: Mapping[str, Table]
    schema: Any
    store: Store | None
    procedure: Procedure | None = None
    """Stands in for the team's architecture."""

    @classmethod
    def of(cls, team: TeamConfig, context: LoadedContext, schema: Any, procedure: Procedure | None = None) -> RowJob:
        text = prepare(context, shared_profile(team)).text
        job = cls(portable(team), text, tables_in(context), schema, open_store(team.cache), procedure)
        job.check()
        return job

    def check(self) -> None:
        """Setting up a coordinator checks prices and tools, so that a fault there is raised once and for free."""
        meter = Meter(RunLog(""), None, [Ledger(self.team.budget or Budget())], asyncio.Semaphore())
        Coordinator(Session(meter), self.team, self._prepared, self._answer_schema)

    def plan(self, task: str) -> Plan[None]:
        _, for_each = split_for_many(self.team.budget)
        return Plan(RunLog(task, self.team, self.context), self._work, for_each, self.store, self.team.max_concurrency)

    def outcome(self, log: RunLog, *, finished: bool) -> RowOutcome:
        error = log.error
        problem = None if error is None else str(error) if isinstance(error, SwarmError) else repr(error)
        ended = [event for event in log.all(ev.StepEnded) if event.status == "done"]
        return RowOutcome(log.answer, problem, finished, log.usage, self._replayed(log), len(ended))

    async def _work(self, session: Session) -> None:
        if not session.log.task:
            raise SwarmError("The row has no value in the template's columns.")
        checked_task(session.log.task)
        await run_team(session, self.team, self._prepared, self._answer_schema, self.procedure)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _prepared(self) -> PreparedContext:
        return PreparedContext(self.context, tools_for(self.tables, shared_profile(self.team)))

    @cached_property
    def _answer_schema(self) -> OutputSchema | None:
        return answer_schema_of(self.schema)

    @cached_property
    def _prices(self) -> dict[str, Any]:
        return {route.name: route.traits.price for route in (route_of(agent) for agent in self.team.agents)}

    def _replayed(self, log: RunLog) -> Usage:
        total = _NOTHING
        if outputs := {event.place: event.output or "" for event in log.all(ev.StepEnded) if event.cached}:
            for step in (event for event in log.all(ev.StepStarted) if event.place in outputs):
                read = sum(tokens.likely(message["content"] or "") for message in step.messages)
                written, price = tokens.likely(outputs[step.place]), self._prices.get(step.model)
                total += Usage(1, read, written, price.of(read, written) if price else None)
        return total
