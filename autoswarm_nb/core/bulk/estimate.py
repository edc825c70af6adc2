"""`Team.estimate` for real rows."""

from __future__ import annotations

import json
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from ..base.errors import ModelError
from ..base.structured import answer_schema_of
from ..config.team import TeamConfig, every_tool
from ..teams.estimate import Estimate, TaskSize, estimate
from ..teams.side_effects import refuse_effects
from .budget import RowCost
from .job import RowJob
from .map import job_for, models_of
from .progress import Reporter
from .projection import project, spread_sample
from .rows import Rows
from .workload import Workload


def estimate_rows(team: TeamConfig, rows: Rows, schema: Any, sample: int, reporter: Reporter) -> Estimate:
    job = job_for(team, rows, schema)
    lengths = list(map(job.length_of, rows.tasks())) if sample else []
    if not any(lengths):
        return _bounds(job, rows)
    refuse_effects(every_tool(team), "a sample really runs its rows")
    if team.escalate is not None and not team.agents:
        for position in _settled_for_free(job, rows):
            lengths[position] = 0
    chosen = spread_sample(lengths, sample, job.pack)
    if not chosen:
        return Estimate(0, 0, (0, 0), (0.0, 0.0))
    with Workload(team.budget, len(chosen)).shown(reporter, f"A sample for {team.name}", models_of(team)) as work:
        work.run(job, zip(chosen, rows.only(chosen).tasks(), strict=True), RowCost(job))
    outcomes = {position: work.outcomes[position] for position in chosen}
    if all(outcome.error for outcome in outcomes.values()):
        cause = outcomes[chosen[0]].error
        raise ModelError(f"Every row of the sample failed, so it says nothing of the cost. {cause}")
    return project(outcomes, lengths, job)


def _settled_for_free(job: RowJob, rows: Rows) -> list[int]:
    """The rows that a cascade's first stage, which has no model, keeps. A sample could only guess how many."""
    work = Workload(job.team.budget, len(rows))
    work.run_free_rows(job, enumerate(rows.tasks()))
    return [position for position, outcome in work.outcomes.items() if not outcome.steps]


def _bounds(job: RowJob, rows: Rows) -> Estimate:
    in_images: list[int] = []

    def texts() -> Iterator[str]:
        for text, documents in map(job.as_sent, filter(None, rows.tasks())):
            in_images.append(job.context.documents.image_tokens + documents.image_tokens)
            yield text

    answer_schema = answer_schema_of(job.schema)
    size = TaskSize.of(texts(), job.context.text, json.dumps(answer_schema.schema) if answer_schema else "")
    return estimate(job.team, size.plus(fmean(in_images or [0])), len(in_images))
