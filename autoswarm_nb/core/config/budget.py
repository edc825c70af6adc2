"""Spending limits."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, replace
from typing import Any

from ..base.display import Displayed
from ..base.limits import check_count


class _DefaultCalls(int):
    """Tells the default call limit, which applies to each row of a map, from one that the user chose."""


_DEFAULT_CALLS = _DefaultCalls(500)


@dataclass(frozen=True)
class Budget(Displayed):
    """The most that a run may spend, counting the boss, repairs, helpers and retries. None means no limit."""

    calls: int | None = _DEFAULT_CALLS
    tokens: int | None = None
    usd: float | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name in ("calls", "tokens"):
            if (count := getattr(self, name)) is not None:
                check_count(f"Budget {name}", count, least=0)
        for name in ("usd", "seconds"):
            amount = getattr(self, name)
            if amount is not None and not (isinstance(amount, numbers.Real) and float(amount) >= 0):
                raise ValueError(f"Budget {name} must be a number of at least 0, not {amount!r}.")


class BudgetPart(Budget):
    """What one phase of a job may spend. Messages name the `whole`, which is what the user typed and can raise."""

    whole: Budget | None = None


def part_of(whole: Budget, **limits: Any) -> Budget:
    part = BudgetPart(**limits)
    part.whole = as_typed(whole)
    return part


def as_typed(budget: Budget) -> Budget:
    return (budget.whole if isinstance(budget, BudgetPart) else None) or budget


def check_budget(budget: object) -> None:
    if budget is not None and not isinstance(budget, Budget):
        raise TypeError(f"budget must be a Budget, such as Budget(usd=0.5), not {budget!r}.")


def split_for_many(budget: Budget | None) -> tuple[Budget, Budget]:
    """The budget for a whole map or batch, and the one for each of its runs."""
    budget = budget or Budget()
    if isinstance(budget.calls, _DefaultCalls):
        return replace(budget, calls=None), Budget()
    return budget, Budget(calls=None)
