"""The saved run: each turn of its conversation, as events. It holds no keys, endpoints, code or whole tables."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..analysis.outlines import outlines_of
from ..architectures import registry
from ..base.limits import MAX_RUN_FILE_BYTES
from ..base.paths import expanded
from ..base.remedies import Advice, Remedy
from ..base.structured import describe
from ..config.team import TeamConfig
from ..data.documents import restored
from ..data.load import tables_in
from ..record import events as ev
from ..record.log import RunLog, TableOutline
from ..record.steps import steps_of
from ..tools.given import GivenTool, MissingTool
from . import event_forms, team_file
from .json_file import check_version, read_json

VERSION = 2
"""Version 2 holds a document once, and added dates, outlines, fingerprints, faults and some events."""


class _SavedTurn(BaseModel, extra="forbid", defer_build=True):
    task: str
    team: dict[str, Any] | None
    context: str
    data: dict[str, str | Literal[True] | None]
    """The text of each document, or true if it is that of the turn before. Null for each table."""
    day: date | None = None
    outlines: dict[str, TableOutline] = {}
    fingerprints: dict[str, str] = {}
    verify: bool
    events: list[dict[str, Any]] = Field(min_length=1)


class _SavedRun(BaseModel, extra="forbid", defer_build=True):
    autoswarm_run: Literal[1, 2]
    turns: list[_SavedTurn] = Field(min_length=1)


@dataclass(frozen=True)
class TeamParts:
    """What a file cannot hold of a team."""

    kind: type[TeamConfig]
    llm_args: Mapping[str, Any]
    functions: Mapping[str, GivenTool]


def as_json(log: RunLog) -> str:
    saved = {"autoswarm_run": VERSION, "turns": [_turn_as_data(turn) for turn in log.conversation]}
    return json.dumps(saved, indent=1, ensure_ascii=False) + "\n"


def load(path: str | os.PathLike[str], parts: TeamParts) -> RunLog:
    """Read a saved run and return its latest turn, which links to the earlier ones."""
    try:
        data = read_json(expanded(path), "run", MAX_RUN_FILE_BYTES)
        if not isinstance(data, dict) or "autoswarm_run" not in data:
            if isinstance(data, dict) and "swarm_type" in data:
                raise ValueError(Advice("it holds a team. ", Remedy.LOAD_AS_TEAM, "."))
            raise ValueError('it was not written by run.save("*.json").')
        check_version(data, "autoswarm_run", VERSION)
        log = None
        for number, turn in enumerate(_SavedRun.model_validate(data).turns, 1):
            try:
                log = _turn(turn, log, parts)
            except ValueError as error:
                raise ValueError(Advice(f"in turn {number}, ", describe(error))) from None
        assert log is not None
        return log
    except ValueError as error:
        raise ValueError(Advice(f"Cannot load {path}: ", describe(error))) from None


def _turn_as_data(log: RunLog) -> dict[str, Any]:
    finished = {event.place for event in log.all(ev.StepEnded) if event.output is not None}
    events = [event for event in log.events if not (type(event) is ev.TextArrived and event.place in finished)]
    return {
        "task": log.task,
        "team": log.team and json.loads(team_file.as_json(log.team)),
        "context": log.context,
        "data": {name: _document(log, name) for name in log.data},
        "day": log.day and log.day.isoformat(),
        "outlines": {name: vars(outline) for name, outline in outlines_of(log).items()},
        "fingerprints": {
            **log.fingerprints,
            **{name: table.fingerprint for name, table in tables_in(log.data).items()},
        },
        "verify": log.verify,
        "events": [event_forms.as_data(event) for event in events],
    }


def _document(log: RunLog, name: str) -> str | Literal[True] | None:
    if not isinstance(text := log.data[name], str):
        return None
    return True if log.previous and log.previous.data.get(name) == text else text


def _restored_data(saved: _SavedTurn, previous: RunLog | None) -> dict[str, object]:
    data: dict[str, object] = {}
    for name, text in saved.data.items():
        if text is not True:
            data[name] = None if text is None else restored(name, text, saved.context)
        elif previous and isinstance(previous.data.get(name), str):
            data[name] = previous.data[name]
        else:
            raise ValueError(f"the text of {name} is missing.")
    return data


def _turn(saved: _SavedTurn, previous: RunLog | None, parts: TeamParts) -> RunLog:
    team = None if saved.team is None else _team(saved.team, parts)
    log = RunLog(saved.task, team, saved.context)
    log.previous, log.verify, log.fingerprints = previous, saved.verify, saved.fingerprints
    log.data, log.day, log.outlines = _restored_data(saved, previous), saved.day, saved.outlines
    for number, data in enumerate(saved.events, 1):
        try:
            log.emit(event_forms.from_data(data, team))
        except ValueError as error:
            raise ValueError(f"event {number} is damaged: {describe(error)}") from None
    _check_order(log.events)
    return log


def _team(data: dict[str, Any], parts: TeamParts) -> TeamConfig:
    """The saved team, even without the user's functions and architecture, which only a follow-up needs."""
    architecture = data.get("swarm_type")
    is_unknown = isinstance(architecture, str) and architecture.strip().lower() not in registry.architectures
    known = {**data, "swarm_type": "SequentialWorkflow"} if is_unknown else data
    team = team_file.from_data(parts.kind, known, parts.llm_args, _OrMissing(parts.functions))
    if is_unknown:
        team.architecture = str(architecture)
    return team


class _OrMissing(dict[str, GivenTool]):
    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> GivenTool:
        return self.setdefault(name, MissingTool(name))


def _check_order(events: Sequence[ev.Event]) -> None:
    ends = [event for event in events if isinstance(event, ev.RunEnded)]
    if ends != [events[-1]] or ends[0].status == "running":
        raise ValueError("the events do not close with the run's end.")
    try:
        steps_of(events)
    except KeyError:
        raise ValueError("an event belongs to a step that never started.") from None
