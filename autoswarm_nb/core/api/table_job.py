"""A whole job on a table, for the magic and the command: design a team, tune it on the labelled rows, and map it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..base.errors import SwarmError
from ..base.prompts import prompt_text
from ..base.structured import answer_schema_of
from ..base.usage import Usage
from ..bulk.budget import amounts_of
from ..bulk.map import column_of, fields_of, free_name, map_rows
from ..bulk.marks import describe
from ..bulk.rows import Rows
from ..bulk.verify import what_is_left_out
from ..config.budget import Budget, split_for_many
from ..config.team import every_tool, snapshot
from ..data.json_values import is_missing
from ..evaluation.label_schema import schema_for
from ..evaluation.scoring import Scorer
from ..evaluation.splitting import split_rows
from ..evaluation.tune import TRIES_EACH_ROW, tune
from ..evaluation.tuning import Tuning
from ..teams.side_effects import refuse_effects
from ..teams.validate import validate
from .builder import AutoSwarmBuilder, design_job
from .frontend import installed
from .team import Team, faults_with_runs

if TYPE_CHECKING:
    import pandas as pd

GIVEN = "given"
"""The `answered_by` of a row that came with its label."""

_TUNING_SHARE = 0.5


class TableJob:
    """One budget covers the design, the tuning and the map. Making one checks all that can be checked for free."""

    def __init__(
        self,
        start: Team | AutoSwarmBuilder,
        rows: Rows,
        expected: str | None,
        schema: Any,
        design: Mapping[str, Any],
        *,
        verify: bool = False,
    ) -> None:
        """`design` holds further arguments for a builder's design."""
        self._rows = rows
        self._expected = expected
        self._schema = schema_for(self._rows.values(expected)) if expected and schema is None else schema
        answer_schema_of(self._schema)
        self._verify = verify
        if verify:
            what_is_left_out(self._schema)  # as map would, but before a design is paid for
        self._unlabelled = list(range(len(self._rows)))
        if expected:
            scorer = Scorer(self._rows, expected, self._schema)
            scorer.check_matched()
            split_rows(list(self._rows.tasks()), scorer, 0)
            self._unlabelled = [position for position in self._unlabelled if not scorer.is_labelled(position)]
            tools = every_tool(start) if isinstance(start, Team) else design["tools"]
            refuse_effects(tools, TRIES_EACH_ROW)  # as tune would, but before a design is paid for
        self._budget, _ = split_for_many(start.budget)
        self._spent = Usage()
        self.tuning: Tuning[Team] | None = None
        self.unanswered = 0
        self._start = start
        if isinstance(start, Team):
            validate(start)
        else:
            task = prompt_text("design/design_for_rows").format(template=rows.template)
            self._design = design_job(start, task, **design)

    def run(self, on_tuned: Callable[[Tuning], object]) -> pd.DataFrame:
        """The table, with the answers beside it or, for `expected`, in that column's gaps."""
        self._began = time.monotonic()
        team = self._team()
        if self._expected:
            team = self._tuned(team, self._expected, on_tuned)
        team.budget = self._budget_left()
        rest = self._rows.only(self._unlabelled)
        try:
            with faults_with_runs():
                answers = map_rows(team, rest, self._schema, None, installed(), project_first=True, verify=self._verify)
        except SwarmError as error:
            if error.results is not None:
                error.results = self._joined_to_table(error.results, team.name)
            raise
        self.unanswered = int(answers["error"].notna().sum())
        return self._joined_to_table(answers, team.name)

    def _team(self) -> Team:
        if isinstance(self._start, Team):
            return snapshot(self._start)
        frontend = installed()
        if self._expected:  # the design is only the tuning's starting point, and its view would bury the result
            frontend.tell("Designing a team to start from.")
        team = frontend.start(self._design, "hidden" if self._expected else "foreground").result()
        self._spent += self._design.run.usage
        return snapshot(team)

    def _tuned(self, team: Team, expected: str, on_tuned: Callable[[Tuning], object]) -> Team:
        budget = self._budget_left(_TUNING_SHARE if self._unlabelled else 1)
        with faults_with_runs():
            self.tuning = tuning = tune(team, self._rows, expected, self._schema, budget=budget, reporter=installed())
        self._spent += tuning.usage
        on_tuned(tuning)
        if tuning.was_interrupted:
            raise KeyboardInterrupt("Interrupted while tuning, so no rows were filled in.")
        if not (tuning.scores and tuning.scores[0].correct):
            raise SwarmError("The best team got no labelled row right, so no rows were filled in.")
        return snapshot(tuning.team)

    def _budget_left(self, share: float = 1) -> Budget:
        used = amounts_of(self._spent) | {"seconds": time.monotonic() - self._began}
        left: dict[str, Any] = {
            name: (int if name in ("calls", "tokens") else float)(share * max(limit - amount, 0))
            for name, amount in used.items()
            if (limit := getattr(self._budget, name)) is not None
        }
        return Budget(**left)

    def _joined_to_table(self, answers: pd.DataFrame, team_name: str) -> pd.DataFrame:
        table = self._rows.frame.copy()
        answers = answers.set_axis(self._unlabelled).reindex(range(len(table)))
        if self._expected:
            is_given = ~answers.index.isin(self._unlabelled)
            fields = fields_of(self._schema)
            filled = answers.pop(answers.columns[fields.index(self._expected) if self._expected in fields else 0])
            pairs = zip(self._rows.values(self._expected), filled.astype(object), is_given, strict=True)
            table[self._rows.column(self._expected)] = column_of(
                [_native(old if given else new) for old, new, given in pairs]
            )
            if "answered_by" in answers:
                answers.loc[is_given, "answered_by"] = GIVEN
            else:
                answers.insert(0, "answered_by", [GIVEN if given else team_name for given in is_given])
            answers = answers.fillna({"calls": 0, "tokens": 0}).astype({"calls": int, "tokens": int})
        for name in answers.columns:
            table[free_name(name, table.columns)] = answers[name].array
        added = zip(table.columns[self._rows.frame.shape[1] :], fields_of(self._schema) or ["answer"], strict=False)
        answered = {self._rows.column(self._expected): self._expected} if self._expected else dict(added)
        describe(table, self._rows, answered, self._schema, holds_rows=True)
        return table


def _native(value: Any) -> Any:
    """Python's own numbers, and None for a gap, so that given labels and answers make one type of column."""
    return None if is_missing(value) else value.item() if type(value).__module__ == "numpy" else value
