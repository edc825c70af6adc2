"""`Team.estimate` for real rows."""

from __future__ import annotations

import json
from typing import Any

from ..architectures.estimate import Estimate, TaskSize, estimate
from ..architectures.side_effects import refuse_effects
from ..base.errors import ModelError
from ..base.structured import answer_schema_of
from ..config.team import TeamConfig, every_tool
from .budget import RowCost
from .map import job_for, models_of
from .progress import Audience
from .projection import project, spread_sample
from .rows import Rows
from .workload import Workload


def estimate_rows(team: TeamConfig, rows: Rows, schema: Any, sample: int, audience: Audience) -> Estimate:
    job, tasks = job_for(team, rows, schema), list(rows.tasks())
    lengths = list(map(len, tasks))
    if not (chosen := spread_sample(lengths, sample)):
        answer_schema, filled = answer_schema_of(schema), list(filter(None, tasks))
        size = TaskSize.of(filled, job.context, json.dumps(answer_schema.schema) if answer_schema else "")
        return estimate(team, size, len(filled))
    refuse_effects(every_tool(team), "a sample really runs its rows")
    with Workload(team.budget, len(chosen)).shown(audience, f"A sample for {team.name}", models_of(team)) as work:
        work.run(job, ((position, tasks[position]) for position in chosen), RowCost(job))
    outcomes = {position: work.outcomes[position] for position in chosen}
    if all(outcome.error for outcome in outcomes.values()):
        cause = outcomes[chosen[0]].error
        raise ModelError(f"Every row of the sample failed, so it says nothing of the cost. {cause}")
    return project(outcomes, lengths)
