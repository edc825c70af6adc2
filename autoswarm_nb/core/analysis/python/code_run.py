"""The code that an agent ran and what came of it, as evidence."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import StringConstraints

from ..attachment import Attachment
from .printout import without_numbers
from .source import typed_numbers

Picture = Annotated[str, StringConstraints(pattern=r"^iVBORw0KGg[A-Za-z0-9+/]*={0,2}$")]
"""A PNG in base 64, and so nothing that could be markup."""


@dataclass(frozen=True)
class CodeRun(Attachment):
    tag = "python"

    code: str
    printed: str = ""
    """As much as the model was shown."""
    error: str = ""
    figures: tuple[Picture, ...] = field(default=(), repr=False)
    reads: tuple[str, ...] = ()
    """The names of the tables that it read."""
    faults: tuple[str, ...] = ()
    """Reasons not to trust what it printed."""

    @property
    def evidence(self) -> str:
        """What it printed, less the numbers that the model itself wrote into the code."""
        return without_numbers(self.printed, typed_numbers(self.code))

    def saved(self) -> Self:
        return self

    @classmethod
    def restored(cls, saved: Self) -> Self:
        return saved


CodeRun.form = CodeRun
