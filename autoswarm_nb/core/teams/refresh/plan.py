"""A refresh as a plan: every query first, so that a fault costs nothing, and then the answers whose results moved."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...analysis.basis import basis_of, cited_calls, is_on_tables
from ...analysis.evidence.citations import DOCUMENT_TOOLS
from ...analysis.prepared import PreparedContext, prepare
from ...analysis.sql import sandbox
from ...analysis.sql.query import QueryError
from ...analysis.sql.rows import QueryRows
from ...analysis.sql.tool import TableAccess
from ...base import loop
from ...base.errors import SwarmError
from ...base.figures import listed
from ...config.team import TeamConfig, shared_profile, shared_window
from ...data.load import tables_in
from ...engine import branches
from ...engine.plan import Plan
from ...engine.session import Session
from ...models.wrappers.cache import open_store
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from .changes import changes_between
from .fixed_values import KEPT_ANSWER, fixed_periods, outdated_values, unfounded_periods, unnamed_categories
from .new_data import NewData, new_data
from .rerun import is_checked, rerun
from .writing import is_dated_name, written

_PLACE = (branches.WORK, 0)
_DISAGREED = "When this was first asked, no second attempt confirmed the result of its query."
_NO_QUERY = "No query stands behind this answer, so it could not be refreshed."
_DATED_NAME = "-- {} is the name of the old data. Take no period from it."
_UNCHECKED = "The tables are large, so the queries were not checked against them again."


def plan_refresh(latest: RunLog, context: Any, *, write: bool, team: TeamConfig | None = None) -> Plan[None]:
    """`team` stands in for the run's own. A question that was never answered is left out."""
    if latest.status == "running":
        raise ValueError("That run is still going. Wait for its answer first, with run.wait().")
    turns = [turn for turn in latest.conversation if turn.has_a_finding]
    if not turns or (team := team or latest.team) is None:
        raise ValueError("That run has no answer to refresh.")
    sandbox.warm_up_soon()  # the query process starts while the new files are read
    refresh = _Refresh(turns, new_data(turns, context, latest.data_for_follow_ups), team, write)
    return Plan(refresh.turns[-1].new, refresh.work, team.budget, open_store(team.cache), team.max_concurrency, ())


@dataclass
class _Turn:
    old: RunLog
    new: RunLog
    rests_on: list[ToolCall] = field(default_factory=list)
    """As they are now, with those of earlier turns that the answer used."""
    has_moved: bool = False


class _Refresh:
    def __init__(self, turns: list[RunLog], data: NewData, team: TeamConfig, write: bool) -> None:
        self._data, self._team, self._write = data, team, write
        self._source = _without_profiles(data.items, team)
        self._pairs: dict[int, tuple[ToolCall, ToolCall]] = {}
        """Each call as it was and as it is, by the old one's id."""
        self._moved: set[int] = set()
        self.turns: list[_Turn] = []
        for old in turns:
            new = self._source.new_log(old.task, team)
            new.previous, new.verify = self.turns[-1].new if self.turns else None, old.verify
            self.turns.append(_Turn(old, new))

    async def work(self, session: Session) -> None:
        """All the paid steps are in the last turn's log, which is the session's."""
        branches.begin(branches.WORK)
        try:
            for number, turn in enumerate(self.turns, 1):
                await self._run_again(number, turn)
            for turn in self.turns:
                before = turn.old.last(ev.Answered)
                if before and not turn.has_moved:
                    turn.new.emit(before)
                elif self._write and self._team.agents:
                    names = self._data.own_names
                    turn.new.emit(await written(session, self._source, turn.new, turn.rests_on, before, names))
        finally:
            for log in (turn.new for turn in self.turns[:-1]):
                log.emit(ev.RunEnded(log.now(), "done" if log.is_refreshed else "cancelled", None))

    async def _run_again(self, number: int, turn: _Turn) -> None:
        old, log = turn.old, turn.new
        every = (event.call.attachment(QueryRows) for asked in old.conversation for event in asked.tool_runs)
        named = {rows.name: rows.query for rows in every if rows and rows.name}
        access = TableAccess(tables_in(log.data), self._source.profile, old.task, own_results=named)
        own = [event.call for event in old.tool_runs if is_on_tables(event.call)] if old.is_refreshed else basis_of(old)
        used = [call for call in cited_calls(old) if is_on_tables(call) and not _is_among(call, old)]
        # A later answer may quote a query that its own turn abandoned.
        calls = [*(call for call in used if id(call) not in self._pairs), *own]
        changes: list[ev.Change] = []
        status: ev.Status = "failed"
        log.emit(ev.StepStarted(_PLACE, log.now(), "Refresh", "", "reply", (), (), helper=True))
        try:
            for place, call in enumerate(calls, 1):
                log.emit(ev.ToolRan(_PLACE, now := await rerun(call, access, self._team)))
                self._pairs[id(call)] = call, now
                changes += (moved := changes_between(call, now, place))
                self._moved |= {id(call)} if moved else set()
            status = "done"
        except QueryError as error:
            raise SwarmError(f"Question {number} cannot be answered from the new data. {error}") from None
        finally:
            for call in _other_calls(old):
                log.emit(ev.ToolRan(_PLACE, call))
            log.emit(ev.StepEnded(_PLACE, log.now(), status, None, None, cached=False, truncated=False))
        basis = list(map(id, [*used, *own])) or list(self._pairs)
        turn.rests_on = [*(self._pairs[key][1] for key in basis), *_other_calls(old)]
        turn.has_moved = not self._moved.isdisjoint(basis)
        doubts = [*await self._doubts(turn, calls), *([] if basis else [_NO_QUERY])]
        log.emit(
            ev.Refreshed(
                tuple(changes), turn.has_moved, tuple(dict.fromkeys(doubts)), tuple(self._notes(calls, access))
            )
        )

    async def _doubts(self, turn: _Turn, calls: list[ToolCall]) -> list[str]:
        old = turn.old
        kept_answer = "" if turn.has_moved else old.answer_text or ""
        doubts = [
            *fixed_periods(calls),
            *unfounded_periods([*filter(is_on_tables, turn.rests_on)], old.task, kept_answer),
            *outdated_values(calls, old.task, list(self._pairs.values())),
            *await loop.in_thread(partial(unnamed_categories, old, tables_in(self._data.items))),
        ]
        if functions := sorted({call.name for call in _other_calls(old)} - {*DOCUMENT_TOOLS}):
            doubts.append(f"What {listed(functions)} returned is from the first run, since no tool is called again.")
        if texts := [
            name for name, text in old.data.items() if isinstance(text, str) and text != self._data.items[name]
        ]:
            doubts.append(f"The text of {listed(texts)} has changed, and a refresh runs only queries. Ask again.")
        if (compared := old.last(ev.Compared)) and not compared.agreed:
            doubts.append(_DISAGREED)
        earlier = refreshed.doubts if (refreshed := old.last(ev.Refreshed)) else ()
        return [*doubts, *(doubt for doubt in earlier if not doubt.startswith(KEPT_ANSWER))]

    def _notes(self, calls: list[ToolCall], access: TableAccess) -> list[str]:
        queries = [rows for call in calls if (rows := call.attachment(QueryRows))]
        notes = [f"Not given, and so as before: {listed(self._data.as_before)}."] if self._data.as_before else []
        return notes + ([] if all(is_checked(rows, access) for rows in queries) else [_UNCHECKED])


def _without_profiles(items: dict[str, Any], team: TeamConfig) -> PreparedContext:
    """The context with only what the files say of their tables. A profile takes a scan, and helps only to query."""
    tables = tables_in(items)
    texts = prepare(
        {name: item for name, item in items.items() if name not in tables}, shared_profile(team), shared_window(team)
    )
    said = (f"-- The file says: {caption}" for table in tables.values() for caption in table.reading.captions)
    hints = (hint for table in tables.values() for hint in table.reading.hints)
    dated = (_DATED_NAME.format(name) for name in tables if is_dated_name(name))
    notes = "\n".join(dict.fromkeys([*said, *hints, *dated]))
    return replace(texts, data=items, parts={**texts.parts, **({"tables": notes} if notes else {})})


def _is_among(call: ToolCall, turn: RunLog) -> bool:
    return any(event.call is call for event in turn.tool_runs)


def _other_calls(turn: RunLog) -> list[ToolCall]:
    """The calls of the user's functions and of the documents' tools, which are carried over as they were."""
    calls = (event.call for event in turn.tool_runs if event.call.error is None and not is_on_tables(event.call))
    return [replace(call, status="replayed") if call.effects else call for call in calls]
