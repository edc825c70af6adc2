"""What `Team.compare` found, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..base.display import Displayed

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score(Displayed):
    """How one contender did on the rows."""

    name: str
    """The contender, such as "Team", "Single agent" or "Vote of N", where N is the number of samples."""
    correct: int
    rows: int
    failed: int
    """Rows that ended in an error. They count as wrong."""
    interval: tuple[float, float]
    """Wilson's 95% interval for the accuracy."""
    p_value: float | None
    """The p of McNemar's exact test against the team; None for the team itself."""
    calls: int
    tokens: int
    cost: float | None
    """US dollars, or None when a price is unknown."""
    seconds: float | None
    """The time taken, or None when replies were replayed from the cache, so that it says nothing."""
    replayed: int = 0
    """How many of `calls` the cache answered. They count at their first cost, to keep the contest fair."""
    fields: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The accuracy for each column, when several were expected. A row is correct only if they all are."""
    held_out: bool = True
    """Whether the rows were test rows. Those of `tune`'s search flatter whatever was chosen on them."""
    effort: float = field(default=0.0, repr=False)
    """The tokens, each weighed by its model's billions of parameters where those are known."""
    recall: Mapping[str, tuple[int, int]] = field(default_factory=dict, hash=False, repr=False)
    """For each label or tag, how many of the rows that have it were given it, and how many have it."""

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows


@dataclass(frozen=True, eq=False)
class Comparison(Displayed):
    scores: tuple[Score, ...]
    """The team, and then its rivals."""
    verdict: str
    rows: pd.DataFrame
    """On the index of the input: `task`, `expected` unless a function scored, and for `team` and each rival
    (by default `single` and `vote`) its answer, then `<that>_correct` and `<that>_error`."""
    disagreements: pd.DataFrame
    """Those of `rows` on which the contenders' answers differ."""
    notes: tuple[str, ...] = ()
    """What a reader should know before trusting the verdict."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each contender."""
        return scores_frame(self.scores)

    def __repr__(self) -> str:
        table = [
            ["", "accuracy", "95% interval", "p", "failed", "calls", "tokens", "cost", "time", *self.scores[0].fields]
        ]
        table += [_cells(score) for score in self.scores]
        differ = f"They disagree on {len(self.disagreements):,} of {len(self.rows):,} rows: see .disagreements."
        return "\n".join([self.verdict, "", *aligned(table), "", differ, *self.notes])


def scores_frame(scores: Sequence[Score], *more: str) -> pd.DataFrame:
    import pandas as pd

    names = ["p_value", "failed", "calls", "tokens", "cost", "seconds", *more]
    fields = scores[0].fields if scores else ()
    columns = ["accuracy", "low", "high", *names, *(f"{name}_accuracy" for name in fields)]
    rows = [[s.accuracy, *s.interval, *(getattr(s, name) for name in names), *s.fields.values()] for s in scores]
    frame = pd.DataFrame(rows, index=[score.name for score in scores], columns=columns)
    return frame.astype(dict.fromkeys(("p_value", "cost", "seconds"), float))


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]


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
        *(f"{accuracy:.0%}" for accuracy in score.fields.values()),
    ]
