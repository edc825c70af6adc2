"""A team and a task, as a plan that the engine can carry out."""

from __future__ import annotations

from typing import Any

from ..base.limits import checked_task
from ..base.structured import OutputSchema, answer_schema_of
from ..config.team import Context, TeamConfig, shared_profile, snapshot
from ..context.load import prepare
from ..context.prepared import PreparedContext
from ..engine.coordinator import Coordinator, Procedure
from ..engine.plan import Plan
from ..engine.session import Session
from ..models.wrappers.cache import open_store
from ..record.log import RunLog
from . import registry
from .validate import validate


def plan_team(team: TeamConfig, task: str | None = None, context: Context = None, schema: Any = None) -> Plan[None]:
    """Check everything that can be checked for free. The task and the context default to the team's own."""
    task = checked_task(team.task if task is None else task)
    validate(team)
    team, answer_schema = snapshot(team), answer_schema_of(schema)
    prepared = prepare(team.context if context is None else context, shared_profile(team))
    return Plan(
        RunLog(task, team, prepared.text),
        lambda session: run_team(session, team, prepared, answer_schema),
        team.budget,
        open_store(team.cache),
        team.max_concurrency,
    )


async def run_team(
    session: Session,
    team: TeamConfig,
    context: PreparedContext,
    answer_schema: OutputSchema | None,
    procedure: Procedure | None = None,
) -> None:
    """Work on the session's task. A `procedure` stands in for the team's architecture."""
    attributes = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": team.name,
        "autoswarm.architecture": team.architecture,
    }
    with session.span("SwarmRouter.run", attributes):
        coordinator = Coordinator(session, team, context, answer_schema)
        await coordinator.perform(procedure or registry.find(team.architecture).run)
