"""What the two views of themes show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..base.usage import Usage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FoundThemes:
    frame: pd.DataFrame
    rows: int
    """Of the table that have any text."""
    blank: int
    usage: Usage
    stop: BaseException | None
    """What ended the search early."""


@dataclass(frozen=True)
class TagCounts:
    definitions: Mapping[str, str]
    tagged: Mapping[str, int]
    """The rows with each theme, commonest first."""
    untagged: int
    """The rows that the model says fit no theme."""
    answered: int
    unanswered: int
