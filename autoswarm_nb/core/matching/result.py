"""What came of a match, and its frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from ..base.figures import counted
from ..base.usage import Usage
from ..bulk.map import column_of
from ..bulk.marks import Origin, set_origin
from ..bulk.own_cells import with_own_cells
from ..config.team import TeamConfig
from .sides import Side, Sides
from .verdicts import Verdict

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Matching:
    team: TeamConfig
    sides: Sides
    verdicts: Sequence[Verdict]
    """One for each left row."""
    usage: Usage
    notes: Sequence[str]
    cautions: Sequence[str]
    stop: BaseException | None
    """What ended the work early."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        import pandas as pd

        left, right, verdicts = self.sides.left, self.sides.right, self.verdicts
        others: list[Any] = [None if verdict.other is None else right.labels[verdict.other] for verdict in verdicts]
        columns = {
            "left": column_of(left.labels),
            "right": column_of([other if v.is_match else None for other, v in zip(others, verdicts, strict=True)]),
            "confidence": pd.Series([verdict.confidence for verdict in verdicts], dtype=float).round(3).array,
        }
        for name in ("answered_by", "reason", "error"):
            columns[name] = pd.array([getattr(verdict, name) for verdict in verdicts], dtype="string")
        index = left.rows.index
        frame = pd.DataFrame(columns, index=index.set_names([None] * index.nlevels))
        question = sha256(f"match {self.team.task}".encode(errors="replace")).hexdigest()[:16]
        origin = Origin(question=question, match="duplicates" if self.sides.is_one_table else "two tables")
        pairs = {
            "other": others,
            "was_match": [None if verdict.error else verdict.is_match for verdict in verdicts],
            "left": [left.text(position) for position in range(len(left))],
            "right": [None if verdict.other is None else right.text(verdict.other) for verdict in verdicts],
        }
        origin.rows = pd.DataFrame(pairs, index=index.to_flat_index(), dtype=object)
        set_origin(frame, origin)
        return frame

    def with_both_sides(self, suffix: str) -> pd.DataFrame:
        """The frame for a file of that kind, with every column of both rows."""
        import pandas as pd

        def cells(side: Side, prefix: str, positions: Sequence[int | None]) -> pd.DataFrame:
            own = with_own_cells(side.rows.frame, side.rows, suffix)
            values = {name: own.iloc[:, number].tolist() for number, name in enumerate(side.rows.columns)}
            picked = {name: [None if at is None else some[at] for at in positions] for name, some in values.items()}
            return pd.DataFrame({f"{prefix}_{name}": column_of(some) for name, some in picked.items()})

        matched = [verdict.other if verdict.is_match else None for verdict in self.verdicts]
        ours, theirs = cells(self.sides.left, "left", range(len(matched))), cells(self.sides.right, "right", matched)
        return pd.concat([self.frame.reset_index(drop=True), ours, theirs], axis=1)

    @property
    def headline(self) -> str:
        matched, rows = [verdict for verdict in self.verdicts if verdict.is_match], counted(len(self.verdicts), "row")
        if not self.sides.is_one_table:
            return f"{len(matched):,} of {rows} matched"
        groups = counted(len({verdict.other for verdict in matched}), "group")
        return f"{counted(len(matched), 'duplicate')} among {rows}" + (f", in {groups}" if matched else "")

    @property
    def undecided(self) -> int:
        return sum(verdict.error is not None for verdict in self.verdicts)
