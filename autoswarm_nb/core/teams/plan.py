"""A team and a task, as a plan that the engine can carry out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..analysis.prepared import prepare
from ..base.limits import checked_task
from ..base.prompts import prompt_text
from ..base.structured import answer_schema_of
from ..config.team import Context, TeamConfig, shared_profile, shared_window, snapshot, whole_context
from ..editions import EARLIER
from ..engine.coordinator import Procedure
from ..engine.plan import Plan
from ..models.wrappers.cache import open_store
from .cascade import ReadyTeam
from .validate import validate


def plan_team(
    team: TeamConfig,
    task: str | None = None,
    context: Context = None,
    schema: Any = None,
    *,
    procedure: Procedure | None = None,
    changed: Sequence[str] = (),
    read_earlier: Sequence[str] = (),
) -> Plan[None]:
    """Plan a run, checking all that is free to check. The task and the context default to the team's own.

    `changed` names the data that is not what the conversation's earlier turns had, and `read_earlier` the tables
    that the last of them read.
    """
    task = checked_task(team.task if task is None else task)
    validate(team)
    team, answer_schema = snapshot(team), answer_schema_of(schema)
    context = whole_context(team) if context is None else context
    prepared = prepare(context, shared_profile(team), shared_window(team), task, read_earlier)
    if changed:
        note = prompt_text("analysis/changed").format(names=", ".join(changed))
        prepared = replace(prepared, pointers=(*prepared.pointers, note))
    work = ReadyTeam(team, prepared, answer_schema, procedure).run
    return Plan(prepared.new_log(task, team), work, team.budget, open_store(team.cache), team.max_concurrency, EARLIER)
