"""A further question to the team of an earlier run, as a plan."""

from __future__ import annotations

from typing import Any

from ..analysis.sql.rows import QueryRows
from ..base.limits import checked_task
from ..config.team import Context, TeamConfig
from ..data.databases.table import looked_at_anew
from ..data.load import load
from ..engine.plan import Plan
from ..record import events as ev
from ..record.log import RunLog
from .freshness import changed_on_disk, changed_since
from .plan import plan_team


def plan_follow_up(
    earlier: RunLog, task: str, context: Context = None, schema: Any = None, team: TeamConfig | None = None
) -> Plan[None]:
    """Plan a further turn. `context` joins the earlier data, replacing by name. `team` stands in for the run's own."""
    if earlier.status == "running":
        raise ValueError("That run is still going. Wait for its answer first, with run.wait().")
    if (team := team or earlier.team) is None:
        raise ValueError("That run has no team to ask, because its design did not finish or gave only agents.")
    data = {**earlier.data, **earlier.data_for_follow_ups, **load({} if context is None else context)}
    present, changed = {name: item for name, item in data.items() if item is not None}, changed_since(earlier, data)
    read = [name for ran in earlier.tool_runs if (rows := ran.call.attachment(QueryRows)) for name in rows.reads]
    plan = plan_team(team, checked_task(task), looked_at_anew(present), schema, changed=changed, read_earlier=read)
    if changed:
        plan.log.emit(ev.DataChanged(tuple(changed), is_used=True))
    if stale := changed_on_disk(present):
        plan.log.emit(ev.DataChanged(tuple(stale), is_used=False))
    plan.log.previous, plan.log.verify, plan.log.data = earlier, earlier.verify, data
    return plan
