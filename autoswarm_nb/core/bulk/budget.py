"""What is left of a map's budget, and how many more rows it is likely to pay for."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping

from ..architectures.estimate import estimate
from ..base.errors import BudgetExceeded
from ..base.usage import Usage
from ..config.budget import Budget, split_for_many
from ..engine.ledger import Ledger
from .job import RowJob

Amounts = dict[str, float]
"""Of calls, tokens and usd: only those that the budget limits."""

_LIMITS = ("calls", "tokens", "usd")


class RemainingBudget:
    def __init__(self, budget: Budget | None) -> None:
        self._budget, _ = split_for_many(budget)
        self.left: Amounts = {name: most for name in _LIMITS if (most := getattr(self._budget, name)) is not None}
        self._ends = time.monotonic() + (math.inf if self._budget.seconds is None else self._budget.seconds)

    @property
    def is_limited(self) -> bool:
        return bool(self.left) or self._budget.seconds is not None

    def spend(self, amounts: Mapping[str, float]) -> None:
        self.left = less(self.left, amounts)

    def check_time(self) -> None:
        if time.monotonic() >= self._ends:
            raise Ledger(self._budget).exceeded("seconds")

    def exceeded(self, row_cost: RowCost) -> BudgetExceeded:
        tightest = min(self.left, key=lambda name: self.left[name] / (row_cost.amounts[name] or math.ulp(0)))
        return Ledger(self._budget).exceeded(tightest)


class RowCost:
    """The most that a row has cost. Until one has been paid for, the most that one could."""

    def __init__(self, job: RowJob) -> None:
        worst = estimate(job.team, job.context, 1)
        self.amounts: Amounts = {"calls": worst.calls, "tokens": worst.tokens[1], "usd": (worst.usd or (0, 0))[1]}
        self.is_known = False

    def learn(self, usage: Usage) -> None:
        seen = amounts_of(usage)
        self.amounts = {name: max(seen[name], self.amounts[name]) for name in seen} if self.is_known else seen
        self.is_known = True

    def rows_in(self, amounts: Mapping[str, float]) -> float:
        return min((amounts[name] / self.amounts[name] for name in amounts if self.amounts[name]), default=math.inf)


def amounts_of(spent: Usage | Ledger) -> Amounts:
    usd = spent.usd if isinstance(spent, Ledger) else spent.cost or 0.0
    return {"calls": spent.calls, "tokens": spent.tokens, "usd": usd}


def less(amounts: Mapping[str, float], spent: Mapping[str, float]) -> Amounts:
    return {name: amount - spent[name] for name, amount in amounts.items()}


def ledger_for(amounts: Mapping[str, float]) -> Ledger:
    left = {name: max(amount, 0) for name, amount in amounts.items()}
    calls, tokens = (int(left[name]) if name in left else None for name in ("calls", "tokens"))
    return Ledger(Budget(calls=calls, tokens=tokens, usd=left.get("usd")))
