"""Runs contenders on labelled rows, and marks what they answer. `compare` and `tune` both stand on this."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..base.usage import Usage
from ..base.wilson import wilson_interval
from ..bulk.budget import RowCost
from ..bulk.job import RowJob, RowOutcome
from ..bulk.map import column_of
from ..bulk.rows import Rows
from ..bulk.workload import Workload
from ..config.team import TeamConfig
from ..data.load import LoadedContext
from .comparison import Score
from .scoring import Scorer
from .significance import mcnemar_p

if TYPE_CHECKING:
    import pandas as pd

# Contenders take turns on a few rows at a time, so that a stop leaves rows that all of them have answered.
SHORT_ROUND = 10


@dataclass(frozen=True, slots=True)
class MarkedRow:
    outcome: RowOutcome
    marks: tuple[bool, ...]
    """One for each expected column. A row that failed has none."""
    error: str | None
    seconds: float
    """The row's share of its round's time."""

    @property
    def is_right(self) -> bool:
        return bool(self.marks) and all(self.marks)


@dataclass(eq=False)
class Contender:
    name: str
    job: RowJob
    row_cost: RowCost
    rows: dict[int, MarkedRow] = field(default_factory=dict)

    @property
    def team(self) -> TeamConfig:
        return self.job.team

    def has_done(self, positions: Iterable[int]) -> bool:
        return all(position in self.rows for position in positions)

    def marks(self, positions: Iterable[int]) -> list[bool]:
        return [self.rows[position].is_right for position in positions]


class Evaluation:
    def __init__(self, rows: Rows, scorer: Scorer, schema: Any, work: Workload) -> None:
        self.tasks = list(rows.tasks())
        self.scorer = scorer
        self.schema = schema
        self.work = work
        self._index = rows.index
        self._begun = 0
        self._has_marked = False

    def contender(
        self, name: str, team: TeamConfig, context: LoadedContext, samples: int = 1, **options: Any
    ) -> Contender:
        job = RowJob.of(team, context, self.schema, scored=True, **options)
        return Contender(name, job, RowCost(job, samples))

    def run(self, contender: Contender, positions: Iterable[int]) -> None:
        """Run and mark the rows that the contender has not done. What stops it is raised after the marking."""
        waiting = dict(enumerate((position for position in positions if position not in contender.rows), self._begun))
        self._begun += len(waiting)
        began = time.perf_counter()
        try:
            self.work.run(contender.job, ((n, self.tasks[at]) for n, at in waiting.items()), contender.row_cost)
        finally:
            ended = {at: self.work.outcomes[n] for n, at in waiting.items() if n in self.work.outcomes}
            self._mark(contender, ended, (time.perf_counter() - began) / max(len(ended), 1))

    def rounds(
        self, positions: Sequence[int], contenders: Sequence[Contender], first: int = SHORT_ROUND
    ) -> Iterator[Sequence[int]]:
        """Each round holds whole packs, since a smaller pack than a map will send would flatter its team."""
        pack = max(contender.job.pack for contender in contenders)
        width = SHORT_ROUND if self.work.remaining.is_limited else max(contenders[0].team.max_concurrency, SHORT_ROUND)
        first, width = (math.ceil(rows / pack) * pack for rows in (first, width))
        yield positions[:first]
        yield from (positions[start : start + width] for start in range(first, len(positions), width))

    def score(self, contender: Contender, positions: Sequence[int], against: Contender | None = None) -> Score:
        rows, marks = [contender.rows[position] for position in positions], contender.marks(positions)
        usage = sum((row.outcome.worth for row in rows), Usage())
        replayed = sum(row.outcome.replayed.calls for row in rows)
        is_paired = against is not None and against is not contender and against.has_done(positions)
        columns = self.scorer.columns if len(self.scorer.columns) > 1 else []
        return Score(
            name=contender.name,
            correct=sum(marks),
            rows=len(rows),
            failed=sum(row.error is not None for row in rows),
            interval=wilson_interval(sum(marks), len(rows)),
            p_value=mcnemar_p(against.marks(positions), marks) if against and is_paired else None,
            calls=usage.calls,
            tokens=usage.tokens,
            cost=usage.cost,
            seconds=None if replayed else sum(row.seconds for row in rows) if usage.calls else 0.0,
            replayed=replayed,
            fields={c.name: sum(row.marks[n] for row in rows if row.marks) / len(rows) for n, c in enumerate(columns)},
            effort=math.fsum(row.outcome.effort for row in rows),
            recall=self._recall(contender, positions),
        )

    def _recall(self, contender: Contender, positions: Sequence[int]) -> dict[str, tuple[int, int]]:
        found: dict[str, list[bool]] = {}
        for position in positions:
            row = contender.rows[position]
            for label, is_found in self.scorer.found(position, row.outcome.answer, row.marks):
                found.setdefault(label, []).append(is_found)
        return {label: (sum(found[label]), len(found[label])) for label in sorted(found)}

    def frame(self, contenders: Mapping[str, Contender], positions: Sequence[int]) -> pd.DataFrame:
        """Each row's task and label, and under each key that contender's answer, mark and error."""
        import pandas as pd

        columns: dict[str, Any] = {"task": [self.tasks[position] for position in positions]}
        if self.scorer.columns:
            columns["expected"] = [self.scorer.label(position) for position in positions]
        for name, contender in contenders.items():
            rows = [contender.rows[position] for position in positions]
            columns[name] = column_of([self.shown(row) for row in rows])
            columns[f"{name}_correct"] = pd.Series(contender.marks(positions), dtype=bool).array
            columns[f"{name}_error"] = pd.array([row.error for row in rows], dtype="string")
        return pd.DataFrame(columns, index=self._index[list(positions)])

    def shown(self, row: MarkedRow) -> Any:
        return None if row.outcome.error else self.scorer.shown(row.outcome.answer)

    def _mark(self, contender: Contender, outcomes: Mapping[int, RowOutcome], seconds: float) -> None:
        broken = None
        for position, outcome in outcomes.items():
            marks: tuple[bool, ...] = ()
            error = outcome.error
            if not outcome.finished:
                continue
            if error is None:
                try:
                    marks, self._has_marked = self.scorer.marks(position, outcome.answer), True
                except Exception as problem:
                    broken, error = problem, f"The scoring function raised {problem!r}."
            contender.rows[position] = MarkedRow(outcome, marks, error, seconds)
        if broken is not None and not self._has_marked:
            broken.add_note("The scoring function failed on each of the first answers, so no more were paid for.")
            raise broken
