"""What is left of a map's budget, and how many more rows it is likely to pay for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..base import clock
from ..base.errors import BudgetExceeded
from ..base.usage import Usage
from ..config.budget import Budget, part_of, split_for_many
from ..engine.ledger import Ledger
from ..teams.estimate import TaskSize, estimate
from .job import RowJob

Amounts = dict[str, float]
"""Amounts of calls, tokens and usd by name: only those that the budget limits."""

_LIMITS = ("calls", "tokens", "usd")


class RemainingBudget:
    def __init__(self, budget: Budget | None) -> None:
        self._budget, _ = split_for_many(budget)
        self.left: Amounts = {name: most for name in _LIMITS if (most := getattr(self._budget, name)) is not None}
        self.is_limited = bool(self.left) or self._budget.seconds is not None
        self.clock = clock.current()
        self._ends = self.clock.now() + (math.inf if self._budget.seconds is None else self._budget.seconds)

    @contextmanager
    def holding_back(self, share: float) -> Iterator[None]:
        """Keep that share of each limit from being spent inside the block."""
        held = {
            name: math.floor(share * amount) if name != "usd" else share * amount for name, amount in self.left.items()
        }
        seconds = share * (self._budget.seconds or 0)
        self.spend(held)
        self._ends -= seconds
        try:
            yield
        finally:
            self.spend({name: -amount for name, amount in held.items()})
            self._ends += seconds

    def spend(self, amounts: Mapping[str, float]) -> None:
        self.left = less(self.left, amounts)

    def ledger(self) -> Ledger:
        return ledger_for(self.left, self._budget)

    def check_time(self) -> None:
        if self.clock.now() >= self._ends:
            raise Ledger(self._budget).exceeded("seconds")

    def exceeded(self, row_cost: RowCost) -> BudgetExceeded:
        tightest = min(self.left, key=lambda name: self.left[name] / (row_cost.amounts[name] or math.ulp(0)))
        return Ledger(self._budget).exceeded(tightest)


class RowCost:
    """The most that a row has cost. Until one has been paid for, the most that one could."""

    def __init__(self, job: RowJob, samples: int = 1) -> None:
        """`samples` is how often the job's procedure runs the team's one agent, if it has a procedure."""
        worst = estimate(job.team, TaskSize.of([], job.context.text), samples)
        self.amounts: Amounts = {"calls": worst.calls, "tokens": worst.tokens[1], "usd": (worst.usd or (0, 0))[1]}
        self.is_known = False
        self._pack = job.pack
        self._fewest_calls = worst.min_calls
        self._request: Amounts = {"calls": worst.calls, "tokens": 0, "usd": 0}
        """The most that one request has had to reserve. For calls, which are not reserved, the most of a row."""
        self._prompt: Amounts = {"tokens": 0, "usd": 0}

    def is_safe(self, rows: int, left: Amounts) -> bool:
        """Whether that many rows can be open at once, even if they prove far dearer than those so far.

        Otherwise they would share the last of the budget, and none of them would finish.
        """
        margins = {"calls": 1, "tokens": 2, "usd": 2}
        return all(rows * max(margins[name] * self.amounts[name], self._request[name]) <= left[name] for name in left)

    def is_affordable(self, left: Amounts) -> bool:
        """Whether one more row is likely to finish. Its last request must still be able to reserve its prompt."""
        needs = {name: self.amounts[name] + prompt for name, prompt in self._prompt.items()} if self.is_known else {}
        return all(need <= left.get(name, need) for name, need in {**needs, "calls": self._fewest_calls}.items())

    def learn_reservations(self, ledger: Ledger) -> None:
        held = ledger.largest
        if (held.usd, held.input_tokens + held.max_tokens) > (self._request["usd"], self._request["tokens"]):
            self._request |= {"tokens": held.input_tokens + held.max_tokens, "usd": held.usd}
            self._prompt = {"tokens": held.input_tokens, "usd": held.input_usd}

    def learn(self, usage: Usage) -> None:
        seen = amounts_of(usage)
        self.amounts = {name: max(seen[name], self.amounts[name]) for name in seen} if self.is_known else seen
        self.is_known = True

    def rows_in(self, amounts: Mapping[str, float]) -> float:
        each = {**self.amounts, "calls": self.amounts["calls"] / self._pack}
        return min((amounts[name] / each[name] for name in amounts if each[name]), default=math.inf)


def amounts_of(spent: Usage | Ledger) -> Amounts:
    usd = spent.usd if isinstance(spent, Ledger) else spent.cost or 0.0
    return {"calls": spent.calls, "tokens": spent.tokens, "usd": usd}


def less(amounts: Mapping[str, float], spent: Mapping[str, float]) -> Amounts:
    return {name: amount - spent[name] for name, amount in amounts.items()}


def ledger_for(amounts: Mapping[str, float], whole: Budget | None = None) -> Ledger:
    left = {name: max(amount, 0) for name, amount in amounts.items()}
    calls, tokens = (int(left[name]) if name in left else None for name in ("calls", "tokens"))
    limits: dict[str, Any] = {"calls": calls, "tokens": tokens, "usd": left.get("usd")}
    return Ledger(part_of(whole, **limits) if whole else Budget(**limits))
