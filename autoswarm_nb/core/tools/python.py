"""`Python()`, by which a user lets an agent run code. The tool itself is made for each run, by `analysis/python`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from ..base.display import Displayed
from .protocol import ToolError

NAME = "python"


@dataclass(frozen=True, kw_only=True)
class Python(Displayed):
    """Runs Python on the tables, for statistical tests, models and figures that SQL cannot give.

    Give it as `Agent(tools=[Python()])`. The code has a process of its own, with no network and none of your files.
    Where the system cannot confine it, you are asked before each piece. `approve=True` always asks, and a function
    `(call) -> bool` decides on every piece in your place.
    """

    approve: Literal[True] | Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if not (self.approve is None or self.approve is True or callable(self.approve)):
            raise TypeError(
                f"approve must be None, True or a function that takes the call, not {self.approve!r}. "
                "With None, you are asked only where the code cannot be confined."
            )
        vars(self)["__name__"] = NAME

    def __call__(self, code: str) -> NoReturn:
        raise ToolError("Python() cannot be called, wrapped or renamed. Give it as it is: Agent(tools=[Python()]).")

    def __repr__(self) -> str:
        return "Python()" if self.approve is None else f"Python(approve={self.approve!r})"
