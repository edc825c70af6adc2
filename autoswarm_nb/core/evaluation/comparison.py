"""What `Team.compare` found, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """How one contender did on the rows."""

    name: str
    """One of "Team", "Single agent" and "Vote of N", where N is the number of samples."""
    correct: int
    rows: int
    failed: int
    """Rows that ended in an error. They count as wrong."""
    interval: tuple[float, float]
    """Wilson's 95% interval for the accuracy."""
    p_value: float | None
    """Of McNemar's exact test against the team; None for the team itself."""
    calls: int
    tokens: int
    cost: float | None
    """US dollars, or None when a price is unknown."""
    seconds: float | None
    """None when replies were replayed from the cache, so that the time says nothing."""
    replayed: int = 0
    """How many of `calls` the cache answered. Their tokens and cost are estimated, to keep the contest fair."""

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: tuple[Score, ...]
    """The team, the single agent, and that agent's majority vote."""
    verdict: str
    rows: pd.DataFrame
    """On the index of the input: `task`, `expected` unless a function scored, and for each of `team`, `single` and
    `vote` its answer, then `<that>_correct` and `<that>_error`."""
    disagreements: pd.DataFrame
    """Those of `rows` on which the contenders' answers differ."""
    notes: tuple[str, ...] = ()
    """What a reader should know before trusting the verdict."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each contender."""
        import pandas as pd

        columns = ["accuracy", "low", "high", "p_value", "failed", "calls", "tokens", "cost", "seconds"]
        rows = [
            [s.accuracy, *s.interval, s.p_value, s.failed, s.calls, s.tokens, s.cost, s.seconds] for s in self.scores
        ]
        frame = pd.DataFrame(rows, index=[score.name for score in self.scores], columns=columns)
        return frame.astype(dict.fromkeys(("p_value", "cost", "seconds"), float))

    def __repr__(self) -> str:
        table = [["", "accuracy", "95% interval", "p", "failed", "calls", "tokens", "cost", "time"]]
        table += [_cells(score) for score in self.scores]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
        differ = f"They disagree on {len(self.disagreements):,} of {len(self.rows):,} rows: see .disagreements."
        return "\n".join([self.verdict, "", *lines, "", differ, *self.notes])


def _cells(score: Score) -> list[str]:
    low, high = score.interval
    return [
        score.name,
        f"{score.accuracy:.0%}",
        f"{low:.0%} to {high:.0%}",
        "" if score.p_value is None else "<0.001" if score.p_value < 0.001 else f"{score.p_value:.3f}",
        f"{score.failed:,}",
        f"{score.calls:,}",
        f"{score.tokens:,}",
        "unknown" if score.cost is None else f"${score.cost:,.4f}",
        "replayed" if score.seconds is None else f"{score.seconds:,.1f} s",
    ]
