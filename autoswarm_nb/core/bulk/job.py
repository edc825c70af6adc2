"""One team, ready to run on any number of rows, and the little that is kept of each run."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from ..analysis.documents.access import DocumentAccess
from ..analysis.prepared import PreparedContext, prepare
from ..base import loop
from ..base.errors import SwarmError
from ..base.limits import checked_task
from ..base.structured import answer_schema_of
from ..base.usage import Usage
from ..config.agent import route_of
from ..config.budget import Budget, split_for_many
from ..config.team import TeamConfig, every_agent, pack_of, portable, shared_profile, shared_window
from ..data.load import LoadedContext
from ..editions import EARLIER
from ..engine.ledger import Ledger
from ..engine.metering import Meter
from ..engine.plan import Plan, SharedLimits
from ..engine.session import Session
from ..models.wrappers.cache import Store, open_store
from ..record import events as ev
from ..record.log import RunLog
from ..teams.cascade import ReadyTeam
from ..tools.protocol import ToolCall
from .file_task import FileTask, RowTask
from .packing import ASKED_AGAIN, Packer, refuse_packing, why_not_packed
from .scheduler import Scheduler

_NOTHING = Usage()
_CALL_ENDINGS = {
    "ran": "done",
    "replayed": "done in an earlier run",
    "refused": "not done, refused",
    "invalid": "not done, wrong arguments",
    "unknown": "cut short, may have acted",
}


@dataclass(frozen=True, slots=True)
class RowOutcome:
    answer: Any = None
    error: str | None = None
    finished: bool = True
    """False when the row was cut short from outside, through no fault of its own."""
    usage: Usage = _NOTHING
    replayed: Usage = _NOTHING
    """The usage that the cache saved."""
    steps: int = 0
    effort: float = 0.0
    """Its tokens, paid or replayed, each weighed by its model's size where that is known. It ranks free models."""
    answered_by: str | None = None
    confidence: float | None = None
    checked: ev.ValuesChecked | None = None
    uncounted: int = 0
    """Requests that ended with no bill, which the provider may still charge for."""
    actions: tuple[str, ...] = ()
    """What came of each call of a tool that has effects or needs approval."""
    was_asked_again: bool = False
    """Its pack gave it no sure answer."""

    @property
    def is_paid_for(self) -> bool:
        """A packed row may have a share of the tokens and none of the call."""
        return bool(self.usage.calls or self.usage.tokens)

    @property
    def worth(self) -> Usage:
        """What the row costs with no cache."""
        return self.usage + self.replayed


@dataclass(frozen=True)
class RowJob:
    team: TeamConfig
    context: PreparedContext
    schema: Any
    store: Store | None
    options: Mapping[str, Any]
    """Further arguments of the `ReadyTeam`."""
    verifies: bool = False

    @classmethod
    def of(cls, team: TeamConfig, context: LoadedContext, schema: Any, **options: Any) -> RowJob:
        prepared = prepare(context, shared_profile(team), shared_window(team))
        job = cls(portable(team), prepared, schema, open_store(team.cache), options)
        if job.pack > 1:
            refuse_packing(why_not_packed(team, prepared))
        # Raise any fault in the prices or tools once, before a row is paid for.
        job._ready.check(Session(Meter(RunLog(""), None, [Ledger(team.budget or Budget())], asyncio.Semaphore())))
        return job

    @property
    def pack(self) -> int:
        return pack_of(self.team)

    def packer(self, shared: SharedLimits, scheduler: Scheduler | None) -> Packer | None:
        if self.pack == 1:
            return None
        ready = self._ready
        return Packer(self.team, self.context, ready.answer_schema, self.store, shared, scheduler, scored=ready.scored)

    def plan(self, task: str, packer: Packer | None = None) -> Plan[None]:
        _, for_each = split_for_many(self.team.budget)
        log = RunLog(task, self.team, self.context.text)
        return Plan(log, partial(self._work, packer), for_each, self.store, self.team.max_concurrency, EARLIER)

    @property
    def has_examples(self) -> bool:
        return self._ready.has_examples

    async def read_ahead(self, tasks: Iterable[str]) -> None:
        await self._ready.read_ahead([task for task in tasks if task and not isinstance(task, FileTask)], self.store)

    def as_sent(self, task: str) -> tuple[str, DocumentAccess]:
        """A row's text, fitted to the team's models, and the images and long documents that go with it."""
        if isinstance(task, FileTask):
            return task.fitted(shared_profile(self.team), shared_window(self.team))
        return task, DocumentAccess()

    def length_of(self, task: str) -> int:
        """The row's length in characters, counting its images as text that would cost the same."""
        text, documents = self.as_sent(task) if isinstance(task, FileTask) else (task, None)
        return len(text) + (4 * documents.image_tokens if documents else 0)

    def outcome(self, log: RunLog, *, finished: bool) -> RowOutcome:
        error, replays = log.error, log.all(ev.Replayed)
        models = {step.place: step.model for step in log.all(ev.StepStarted)}
        charges: list[ev.Charged | ev.Replayed] = [*log.all(ev.Charged), *replays]
        assessed = log.last(ev.Assessed) if log.status == "done" else None
        return RowOutcome(
            answer=log.answer,
            error=None if error is None else str(error) if isinstance(error, SwarmError) else repr(error),
            finished=finished,
            usage=log.usage,
            replayed=sum((replay.usage for replay in replays), _NOTHING),
            steps=sum(step.status == "done" for step in log.all(ev.StepEnded)),
            effort=math.fsum(charge.usage.tokens * self._sizes.get(models[charge.place], 1) for charge in charges),
            answered_by=assessed.stage if assessed else None,
            confidence=assessed.confidence if assessed else None,
            checked=log.last(ev.ValuesChecked),
            uncounted=sum(charge.uncounted for charge in log.all(ev.Charged)),
            actions=tuple(_in_words(run.call) for run in log.tool_runs if run.call.effects or run.call.decision),
            was_asked_again=any(noted.note == ASKED_AGAIN for noted in log.all(ev.Noted)),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    async def _work(self, packer: Packer | None, session: Session) -> None:
        task, ready = session.log.task, self._ready
        if not task:
            raise SwarmError(getattr(task, "problem", None) or "The row has no value in the template's columns.")
        if isinstance(task, FileTask):
            session.log.task, documents = self.as_sent(task)
            if documents != DocumentAccess():
                ready = ready.with_context(await self._with_documents(documents))
        checked_task(session.log.task)
        if packer is None or isinstance(task, FileTask):
            await ready.run(session)
        else:
            await ready.run(session, partial(packer.answer, is_doubted=partial(self._may_be_another_rows, task)))
        if self.verifies and isinstance(task, RowTask):
            from .verify import verify_row

            await verify_row(session, ready, self.schema, task.cells)

    async def _may_be_another_rows(self, task: str, answer: Any) -> bool:
        """If a packed answer has a value that its row lacks, its labels and blanks are no safer than that value."""
        if not (self.verifies and isinstance(task, RowTask)):
            return False
        from .verify import has_unverified

        return await has_unverified(answer, self.schema, task.cells)

    async def _with_documents(self, documents: DocumentAccess) -> PreparedContext:
        prepared = replace(self.context, documents=self.context.documents + documents)
        try:
            await loop.in_thread(lambda: prepared.images)
        except ValueError as error:
            raise SwarmError(str(error)) from None
        return prepared

    @cached_property
    def _ready(self) -> ReadyTeam:
        return ReadyTeam(self.team, self.context, answer_schema_of(self.schema), **self.options)

    @cached_property
    def _sizes(self) -> dict[str, float]:
        return {route.name: route.traits.billions or 1 for route in map(route_of, every_agent(self.team))}


def _in_words(call: ToolCall) -> str:
    ending = "failed" if call.error and call.status in ("ran", "replayed") else _CALL_ENDINGS[call.status]
    reason = f" ({call.decision.reason})" if call.decision and call.decision.reason else ""
    return f"{call.name}: {ending}{reason}"
