"""Warnings, which a front end may show in its own way: Python's begin with a path and end with a line of source."""

import warnings
from collections.abc import Callable

show: Callable[[str], bool] | None = None
"""Shows a warning and returns True, or leaves it to Python. `api.frontend.install` sets it."""


def warn(text: str, category: type[Warning] = UserWarning, *, stacklevel: int = 1) -> None:
    if _is_filtered(text, category) or not (show and show(text)):
        warnings.warn(text, category, stacklevel=stacklevel + 1)


def _is_filtered(text: str, category: type[Warning]) -> bool:
    """Whether the user has told Python to drop or to raise such a warning."""
    for action, message, kind, module, _ in warnings.filters:
        if issubclass(category, kind) and module is None and (message is None or message.match(text)):
            return action in ("ignore", "error")
    return False
