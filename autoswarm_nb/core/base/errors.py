"""What a run raises. A failure is never returned as an answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..api.run import Run


class SwarmError(Exception):
    """A run could not finish. `run` holds every step that did."""

    run: Run | None = None
    results: list[Any] | None = None
    """After a failed `batch_run`: each task's result, with None for those that did not finish."""
    _systemic = False


class DesignError(SwarmError, ValueError):
    """A team cannot work as described, whether the boss, a file or a program described it."""


class ModelError(SwarmError):
    """A model gave no usable reply."""


class BudgetExceeded(SwarmError):
    """The next call would not fit in the budget, or the time ran out."""
