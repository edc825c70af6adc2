"""The cost of many rows, projected from a few that were really run."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, linear_regression

from ..base.figures import between, money
from ..base.usage import Usage
from ..base.wilson import wilson_interval
from ..teams.estimate import Estimate, TaskSize, estimate
from .job import RowJob, RowOutcome

_LEAST_MARGIN = 0.05
"""The smallest margin, as a share of the estimate, since a few rows can cost the same by chance."""


def spread_sample(lengths: Sequence[int], count: int, pack: int = 1) -> list[int]:
    """The positions of that many rows, in whole packs, from short to long. A blank row, of length 0, is not taken."""
    by_length = sorted((position for position, length in enumerate(lengths) if length), key=lengths.__getitem__)
    count = min(math.ceil(count / pack) * pack, len(by_length))
    return [by_length[(2 * step + 1) * len(by_length) // (2 * count)] for step in range(count)]


def project(sample: Mapping[int, RowOutcome], lengths: Sequence[int], job: RowJob) -> Estimate:
    """About 95% ranges for all the rows, with no cache. `sample` is by position."""
    seen, every = [lengths[position] for position in sample], list(filter(None, lengths))
    costs = [outcome.worth for outcome in sample.values()]
    each_rows_calls: list[float] = [cost.calls for cost in costs]
    if job.pack > 1:  # a pack's call stands in its first row, and belongs to them all
        each_rows_calls = [fmean(each_rows_calls)] * len(costs)
    calls = _total(each_rows_calls, seen, every, least_margin=0)
    tokens = _total([cost.tokens for cost in costs], seen, every)
    is_priced = all(cost.cost is not None for cost in costs)
    usd = _total([cost.cost or 0 for cost in costs], seen, every) if is_priced else None
    projected = Estimate(round(calls[1]), round(calls[0]), (round(tokens[0]), round(tokens[1])), usd)
    if job.team.escalate is None or len(seen) == len(every):
        return projected
    one_row = estimate(job.team, TaskSize.of(["word " * round(fmean(every) / 5)], job.context.text), 1)
    return _allowing_for_escalation(projected, list(sample.values()), one_row, len(every))


def _allowing_for_escalation(
    projected: Estimate, sample: Sequence[RowOutcome], one_row: Estimate, rows: int
) -> Estimate:
    """Raise the high ends, since a few rows may all stop at a cascade's cheap stage where many others will not."""
    cheap = [outcome.worth for outcome in sample if outcome.steps <= one_row.min_calls]
    dear = [outcome.worth for outcome in sample if outcome.steps > one_row.min_calls]
    _, passed_on = wilson_interval(len(dear), len(sample))

    def high(amount: Callable[[Usage], float], at_worst: float) -> float:
        of_cheap = fmean(map(amount, cheap)) if cheap else 0
        of_dear = fmean(map(amount, dear)) if dear else at_worst
        return rows * ((1 - passed_on) * of_cheap + passed_on * of_dear)

    calls = max(projected.calls, round(high(lambda cost: cost.calls, one_row.calls)))
    tokens = max(projected.tokens[1], round(high(lambda cost: cost.tokens, one_row.tokens[1])))
    usd = projected.usd
    if usd and one_row.usd:
        usd = usd[0], max(usd[1], high(lambda cost: cost.cost or 0, one_row.usd[1]))
    return Estimate(calls, projected.min_calls, (projected.tokens[0], tokens), usd)


def in_words(projected: Estimate) -> str:
    calls = between(f"{projected.min_calls:,}", f"{projected.calls:,}")
    calls += " call" if projected.calls == 1 else " calls"
    if projected.usd and projected.usd[1]:
        return f"{between(*map(money, projected.usd))}, in {calls}"
    return f"{calls} and {between(*(f'{count:,}' for count in projected.tokens))} tokens"


def _total(
    costs: Sequence[float], seen: Sequence[int], every: Sequence[int], least_margin: float = _LEAST_MARGIN
) -> tuple[float, float]:
    """The range of the total cost, from a line fitted to the tasks' lengths: a few long rows can hold much of it."""
    if len(seen) == len(every):
        return math.fsum(costs), math.fsum(costs)
    slope = max(linear_regression(seen, costs).slope, 0) if len(seen) > 2 and len(set(seen)) > 1 else 0
    mean_cost, mean_length = fmean(costs), fmean(seen)
    each = max(mean_cost + slope * (fmean(every) - mean_length), min(costs))
    misses = [cost - mean_cost - slope * (length - mean_length) for cost, length in zip(costs, seen, strict=True)]
    spread = math.hypot(*misses) / math.sqrt(max(len(seen) - 2, 1)) if len(seen) > 1 else each / 4
    margin = max(2 * spread / math.sqrt(len(seen)), least_margin * each)
    return len(every) * max(each - margin, 0), len(every) * (each + margin)
