"""`--match`, for the magic and the command. No team is designed, since choosing a candidate is one agent's work."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..base.paths import expanded
from ..bulk.rows import Rows
from ..matching.match import match_rows
from ..matching.result import Matching
from ..matching.sides import Sides
from .frontend import installed
from .table_saving import Saved, save_rows
from .team import Team

_COLUMN = re.compile(r"\{([^{}]+)\}")


class MatchJob:
    """Making one reads both tables, and checks their columns."""

    def __init__(self, team: Team, left: Any, right: Any, body: str) -> None:
        """The body says what counts as the same, and any `{column}` in it is one to compare."""
        if isinstance(left, Path) and isinstance(right, Path) and expanded(left).resolve() == expanded(right).resolve():
            right = None
        self._sides = Sides(left, right, [name.strip() for name in _COLUMN.findall(body)] or None)
        says_more = any(map(str.isalnum, _COLUMN.sub("", body)))
        team.task = _COLUMN.sub(r"\1", body) if says_more else team.task
        self.team = team

    def run(self) -> Matching:
        return match_rows(self.team, self._sides, installed())


def save_matches(matching: Matching, path: str) -> Saved:
    frame = matching.with_both_sides(Path(path).suffix.lower())
    return save_rows(frame, Rows.whole(frame), Path(path))
