"""Warnings, which a front end may show in its own way: Python's begin with a path and end with a line of source."""

import warnings
from collections.abc import Callable

show: Callable[[str], bool] | None = None
"""Shows a warning and returns True, or leaves it to Python. `api.frontend.install` sets it."""


def warn(text: str, category: type[Warning] = UserWarning, *, stacklevel: int = 1) -> None:
    if not (show and show(text)):
        warnings.warn(text, category, stacklevel=stacklevel + 1)
