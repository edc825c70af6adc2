"""The events of one run. It can be read from any thread, also while the run goes on."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

from loguru import logger

from ..base.usage import Usage
from ..base.waits import Waits
from ..config.team import TeamConfig, every_agent, redacted
from . import events as ev
from .steps import usage_of

E = TypeVar("E", bound=ev.Event)
Listener = Callable[[ev.Event], None]


@dataclass(frozen=True)
class TableOutline:
    source: str
    """Its file's name or its kind of database, if it has either."""
    rows: int | None
    types: dict[str, str]
    """Of its columns."""
    is_estimated: bool = False
    spelt_out: tuple[str, ...] = ()
    """The columns whose every value the queries name, so that a new value would be left out."""


class RunLog:
    def __init__(self, task: str, team: TeamConfig | None = None, context: str = "") -> None:
        self.task = task
        self.team = team
        self.context = context
        self.data: Mapping[str, object] = {}
        """What the context describes: texts, and tables. A table is None once the run has been saved or pickled."""
        self.fingerprints: Mapping[str, str] = {}
        """Of a loaded run's tables."""
        self.outlines: Mapping[str, TableOutline] = {}
        """Of those of a loaded run's tables that it read."""
        self.day: date | None = date.today()
        self.data_for_follow_ups: Mapping[str, object] = {}
        """What a loaded run was given. Its own answer does not rest on it."""
        self.previous: RunLog | None = None
        self.verify = False
        self.waits = Waits()
        self._events: list[ev.Event] = []
        self._listeners: list[Listener] = []
        self.is_watched = False
        """Whether a listener wants the text of replies. They stream only then."""
        self.start_clock()

    def start_clock(self) -> None:
        self._began = time.perf_counter()

    def now(self) -> float:
        """Seconds since the run began."""
        return time.perf_counter() - self._began

    def emit(self, event: ev.Event) -> None:
        if type(event) is ev.Designed:
            self.team = event.team
        self._events.append(event)
        for listener in self._listeners:
            try:
                listener(event)
            except Exception as error:  # a broken view must not cost a paid run
                logger.warning("A listener failed: {!r}", error)

    def subscribe(self, listener: Listener, *, wants_text: bool = True) -> None:
        """Call `listener` with each further event, on the loop's thread."""
        self._listeners.append(listener)
        self.is_watched |= wants_text

    @property
    def events(self) -> list[ev.Event]:
        return self._events[:]

    def with_events(self, events: list[ev.Event]) -> RunLog:
        """A copy of this log that holds these events in place of its own."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _events=events, _listeners=[])
        return other

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if type(event) is kind]

    def last(self, kind: type[E]) -> E | None:
        return next((event for event in reversed(self._events) if type(event) is kind), None)

    @property
    def end(self) -> ev.RunEnded | None:
        return last if self._events and isinstance(last := self._events[-1], ev.RunEnded) else None

    @property
    def status(self) -> ev.Status:
        return end.status if (end := self.end) else "running"

    @property
    def error(self) -> BaseException | None:
        return end.error if (end := self.end) else None

    @property
    def answer(self) -> Any:
        return answered.value if (answered := self.last(ev.Answered)) else None

    @property
    def answer_text(self) -> str | None:
        return answered.text if (answered := self.last(ev.Answered)) else None

    @property
    def is_refreshed(self) -> bool:
        return self.last(ev.Refreshed) is not None

    @property
    def has_a_finding(self) -> bool:
        """Whether it was answered, or is a refresh that has new results and no answer."""
        return self.last(ev.Answered) is not None or self.is_refreshed

    @property
    def usage(self) -> Usage:
        return usage_of(self.events)

    @property
    def conversation(self) -> list[RunLog]:
        """Every turn up to this one, oldest first."""
        turns = [self]
        while (earlier := turns[-1].previous) is not None:
            turns.append(earlier)
        return turns[::-1]

    @property
    def tool_runs(self) -> list[ev.ToolRan]:
        """The tool calls that were made, in the order of the plan."""
        return sorted(self.all(ev.ToolRan), key=lambda event: event.place)

    @property
    def has_tables(self) -> bool:
        return not all(isinstance(item, str) for item in self.data.values())

    @property
    def has_evidence(self) -> bool:
        """Whether there was anything that a number could have come from: tables, documents or tools."""
        return bool(self.data or self.context) or any(
            agent.tools for agent in (every_agent(self.team) if self.team else ())
        )

    def __getstate__(self) -> dict[str, Any]:
        """The state to pickle, without keys or tables, since runs and the errors that carry them are passed around."""
        team = self.team and redacted(self.team)
        events = [ev.Designed(team) if team and type(event) is ev.Designed else event for event in self._events]
        data = {name: item if isinstance(item, str) else None for name, item in self.data.items()}
        return {
            **vars(self),
            "team": team,
            "data": data,
            "data_for_follow_ups": {},
            "_events": events,
            "waits": Waits(),
            "_listeners": [],
        }
