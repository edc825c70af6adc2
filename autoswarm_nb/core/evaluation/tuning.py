"""What `Team.tune` found, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

from typing_extensions import TypeVar

from ..base.display import Displayed
from ..base.figures import calls_a_row, first_few
from ..base.usage import Usage
from ..config.team import TeamConfig
from .comparison import Score, aligned, scores_frame

if TYPE_CHECKING:
    import pandas as pd

Tuned = TypeVar("Tuned", bound=TeamConfig, default=TeamConfig, covariant=True)

_MOST_LABELS = 12


@dataclass(frozen=True, eq=False)
class Tuning(Displayed, Generic[Tuned]):
    team: Tuned
    """The winner, as an ordinary `Team`."""
    verdict: str
    scores: tuple[Score, ...]
    """Each candidate's score, the winner first: on the test rows for finalists, and otherwise on the search's."""
    rows: pd.DataFrame
    """The test rows, on the index of the input: `task`, `expected` unless a function scored, and for each of `tuned`,
    `team`, `single` and any `lookup` and `classifier` its answer, then `<that>_correct` and `<that>_error`."""
    notes: tuple[str, ...]
    usage: Usage
    """What the tuning paid for."""
    changes: tuple[str, ...] = ()
    """How the winner differs from the starting team."""
    was_interrupted: bool = False
    objection: str = ""
    """Why the winner should not be put to work, such as a test that was too small; or empty."""
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """Those of `notes` that only say how it went, and are no reason for doubt."""
    filled: tuple[str, ...] = field(default=(), repr=False)
    """After `--expected`: what was filled in, and what to check."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate."""
        return scores_frame(self.scores, "rows", "held_out")

    def __repr__(self) -> str:
        table = [["", "accuracy", "95% interval", "rows", "calls a row", "tokens a row"]]
        table += [
            [
                score.name,
                f"{score.accuracy:.0%}",
                "{:.0%} to {:.0%}".format(*score.interval),
                f"{score.rows:,} {'test' if score.held_out else 'search'}",
                calls_a_row(score.calls, score.rows),
                f"{score.tokens / score.rows:,.0f}",
            ]
            for score in self.scores
        ]
        recall = [f"{label} {found}/{total}" for label, (found, total) in recall_of_the_winner(self).items()]
        found = [f"Found of each label: {first_few(recall, _MOST_LABELS)}."] if recall else []
        lead = [*self.filled[:1], self.verdict, *filter(None, [self.objection]), *self.filled[1:]]
        return "\n".join([*lead, "", *aligned(table), "", *found, *self.changes, *self.notes]).rstrip()


def recall_of_the_winner(tuning: Tuning) -> dict[str, tuple[int, int]]:
    """On the test rows, the worst first."""
    recall = tuning.scores[0].recall if tuning.scores and tuning.scores[0].held_out else {}
    return dict(sorted(recall.items(), key=lambda item: item[1][0] / item[1][1]))
