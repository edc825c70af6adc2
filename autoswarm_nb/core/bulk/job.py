"""One team, ready to run on any number of rows, and the little that is kept of each run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..api.run import Run
from ..architectures.registry import Procedure
from ..base.errors import SwarmError
from ..base.limits import checked_task
from ..base.structured import OutputSchema, answer_schema_of
from ..base.usage import Usage
from ..config.budget import split_for_many
from ..context.load import material_of
from ..context.prepared import PreparedContext
from ..context.sql import sql_tool
from ..context.tables import Table
from ..engine.coordinator import Coordinator
from ..engine.session import Session, SharedLimits
from ..models import tokens
from ..models.wrappers.cache import Store, open_store
from ..record import events as ev

if TYPE_CHECKING:
    from ..api.team import Team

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
    team: Team
    context: str
    tables: Mapping[str, Table]
    schema: Any
    store: Store | None
    procedure: Procedure | None = None
    """Stands in for the team's architecture."""

    @classmethod
    def of(
        cls, team: Team, context: Mapping[str, str | Table], schema: Any, procedure: Procedure | None = None
    ) -> RowJob:
        team = team._snapshot()
        team._context = team.design_run = None
        tables = {name: item for name, item in context.items() if isinstance(item, Table)}
        text = material_of(context, small=team._small).text
        job = cls(team, text, tables, schema, open_store(team.cache), procedure)
        # Setting a stage checks prices and tools, so that a fault there is raised once and for free.
        Coordinator(Session(Run(""), team.budget, None, 1), team, "", job._material, job._form)
        return job

    def session(self, task: str, pool: SharedLimits) -> Session:
        _, for_each = split_for_many(self.team.budget)
        return Session(Run(task, self.team, self.context), for_each, self.store, self.team.max_concurrency, pool)

    async def work(self, session: Session) -> None:
        if not session.run.task:
            raise SwarmError("The row has no value in the template's columns.")
        task = checked_task(session.run.task)
        if self.procedure is None:
            await self.team._work(session, self._material, self._form)
        else:
            await Coordinator(session, self.team, task, self._material, self._form)._perform(self.procedure)

    def outcome(self, run: Run, *, finished: bool) -> RowOutcome:
        error = run.error
        problem = None if error is None else str(error) if isinstance(error, SwarmError) else repr(error)
        ended = [event for event in run._all(ev.StepEnded) if event.status == "done"]
        return RowOutcome(run.answer, problem, finished, run.usage, self._replayed(run), len(ended))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _material(self) -> PreparedContext:
        return PreparedContext(self.context, (sql_tool(self.tables, small=self.team._small),) if self.tables else ())

    @cached_property
    def _form(self) -> OutputSchema | None:
        return answer_schema_of(self.schema)

    @cached_property
    def _prices(self) -> dict[str, Any]:
        return {route.name: route.traits.price for route in (agent._route() for agent in self.team.agents)}

    def _replayed(self, run: Run) -> Usage:
        total = _NOTHING
        if outputs := {event.place: event.output or "" for event in run._all(ev.StepEnded) if event.cached}:
            for step in (event for event in run._all(ev.StepStarted) if event.place in outputs):
                read = sum(tokens.likely(message["content"] or "") for message in step.messages)
                written, price = tokens.likely(outputs[step.place]), self._prices.get(step.model)
                total += Usage(1, read, written, price.of(read, written) if price else None)
        return total
