"""What a map over real rows will take: its bounds, or a projection from a few rows that are really run."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from statistics import fmean, linear_regression
from typing import Any

from ..architectures.estimate import Estimate, TaskSize, estimate
from ..base.errors import ModelError
from ..base.structured import answer_schema_of
from ..config.team import TeamConfig
from .budget import RowCost
from .map import job_for, models_of
from .progress import Audience
from .rows import Rows
from .workload import Workload

_LEAST_MARGIN = 0.05
"""A few rows can cost the same by chance."""


def project(team: TeamConfig, rows: Rows, schema: Any, sample: int, audience: Audience) -> Estimate:
    job, answer_schema = job_for(team, rows, schema), answer_schema_of(schema)
    tasks = [task for task in rows.tasks() if task]
    size = TaskSize.of(tasks, job.context, json.dumps(answer_schema.schema) if answer_schema else "")
    bounds = estimate(team, size, len(tasks))
    if not (sample and tasks):
        return bounds

    chosen = _spread(sorted(tasks, key=len), sample)
    with Workload(team.budget, len(chosen)).shown(audience, f"A sample for {team.name}", models_of(team)) as work:
        work.run(job, enumerate(chosen), RowCost(job))
    outcomes = [work.outcomes[number] for number in range(len(chosen))]
    if all(outcome.error for outcome in outcomes):
        raise ModelError(f"Every row of the sample failed, so it says nothing of the cost. {outcomes[0].error}")
    seen, every = list(map(len, chosen)), list(map(len, tasks))
    calls = _total([outcome.worth.calls for outcome in outcomes], seen, every, least_margin=0)
    tokens = _total([outcome.worth.tokens for outcome in outcomes], seen, every)
    usd = bounds.usd and _total([outcome.worth.cost or 0 for outcome in outcomes], seen, every)
    return Estimate(round(calls[1]), round(calls[0]), (round(tokens[0]), round(tokens[1])), usd)


def _spread(by_length: Sequence[str], count: int) -> list[str]:
    count = min(count, len(by_length))
    return [by_length[(2 * step + 1) * len(by_length) // (2 * count)] for step in range(count)]


def _total(
    costs: Sequence[float], seen: Sequence[int], every: Sequence[int], least_margin: float = _LEAST_MARGIN
) -> tuple[float, float]:
    """About a 95% range for the cost of `every` row. Cost follows a task's length, of which a few may be extreme."""
    if len(seen) == len(every):
        return sum(costs), sum(costs)
    slope = max(linear_regression(seen, costs).slope, 0) if len(seen) > 2 and len(set(seen)) > 1 else 0
    mean_cost, mean_length = fmean(costs), fmean(seen)
    each = max(mean_cost + slope * (fmean(every) - mean_length), min(costs))
    misses = [cost - mean_cost - slope * (length - mean_length) for cost, length in zip(costs, seen, strict=True)]
    spread = math.hypot(*misses) / math.sqrt(max(len(seen) - 2, 1)) if len(seen) > 1 else each / 4
    margin = max(2 * spread / math.sqrt(len(seen)), least_margin * each)
    return len(every) * max(each - margin, 0), len(every) * (each + margin)
