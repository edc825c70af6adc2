"""A whole job on a table, for the magic and the command: design a team, tune it on the labelled rows, and map it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..base.errors import SwarmError
from ..base.prompts import prompt_text
from ..base.remedies import Advice
from ..base.structured import answer_schema_of
from ..base.usage import Usage
from ..bulk.budget import amounts_of
from ..bulk.map import fields_of, free_name, job_for, map_rows, unverified_in_words
from ..bulk.marks import describe
from ..bulk.rows import Rows
from ..bulk.verify import what_is_left_out
from ..config.budget import Budget, part_of, split_for_many
from ..config.team import every_agent, every_tool, snapshot, with_pack
from ..evaluation.scoring import Scorer
from ..evaluation.splitting import distinct_rows
from ..evaluation.tune import TRIES_EACH_ROW, tune
from ..evaluation.tuning import Tuning
from ..teams.examples import encoder_needed_by
from ..teams.side_effects import refuse_effects
from ..teams.validate import validate
from ..themes.find import check_team, find_themes, whole_frame
from ..themes.hints import with_hints
from ..themes.report import TagCounts
from ..themes.tags import as_schema, count_tags
from ..themes.texts import distinct_texts
from .builder import AutoSwarmBuilder, design_job
from .frontend import installed
from .label_gaps import LabelGaps
from .team import Agent, Team, faults_with_runs

if TYPE_CHECKING:
    import pandas as pd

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
        target: float | None = None,
        themes: bool = False,
        pack: int | None = None,
    ) -> None:
        """`design` holds further arguments for a builder's design."""
        self.rows, self._expected, self._target = rows, expected, target
        schema, self._finds_themes = as_schema(schema), themes
        if themes:
            distinct_texts(rows)  # as the search would, but before a design is paid for
        self.themes: pd.DataFrame | None = None
        self.tag_counts: TagCounts | None = None
        self._gaps = LabelGaps(rows, expected, schema) if expected else None
        self._schema = self._gaps.schema if self._gaps else schema
        answer_schema_of(self._schema)
        self._verify = verify
        if verify:
            what_is_left_out(self._schema)  # as map would, but before a design is paid for
        if self._gaps and expected:
            scorer = Scorer(self._gaps.labelled, expected, self._schema)
            scorer.check_matched()
            distinct_rows(list(self._gaps.labelled.tasks()), scorer, 0)
            tools = every_tool(start) if isinstance(start, Team) else design["tools"]
            refuse_effects(tools, TRIES_EACH_ROW)  # as tune would, but before a design is paid for
        self._budget, _ = split_for_many(start.budget)
        self._spent = Usage()
        self.tuning: Tuning[Team] | None = None
        self.unanswered = 0
        self.design_usage = Usage()
        self.team: Team | None = None
        """The team that answers the rows, once it is known."""
        self.unverified = ""
        """How many rows have values that were not found, in words."""
        self._start, self._pack = start, pack
        if pack is not None and pack > 1:  # as map would, but before a design or a tuning is paid for
            job_for(
                with_pack(start if isinstance(start, Team) else _like_its_design(start, design), pack), rows, schema
            )
        if isinstance(start, Team):
            validate(start)
            if themes:
                check_team(start)
        else:
            task = prompt_text("design/design_for_rows").format(template=rows.template)
            if pack is not None and pack > 1:
                start.max_agents, start.max_loops = 1, 1
                design = {**design, "architecture": "SequentialWorkflow"}
            self._design = design_job(start, task, **design)

    @property
    def given(self) -> int:
        """How many rows came with their label."""
        return len(self._gaps.labelled) if self._gaps else 0

    def run(self, on_tuned: Callable[[Tuning], object]) -> pd.DataFrame:
        """The table, with the answers beside it or, for `expected`, in that column's gaps.

        `on_tuned` gets the tuning once its gaps are filled, or once it is clear that they will not be.
        """
        self._began = time.monotonic()
        if self._finds_themes:
            return self._tagged(self._team())
        if not (self._gaps and self._expected):
            return self._mapped(self._team(), self.rows)
        if self._gaps.notice:
            installed().tell(self._gaps.notice)
        tuning = self._tuned(self._team(), self._gaps, self._expected)
        if tuning.was_interrupted or (tuning.objection and self._gaps.to_ask):
            on_tuned(tuning)
            if tuning.was_interrupted:
                raise KeyboardInterrupt("Interrupted while tuning, so no rows were filled in.")
            raise SwarmError(Advice("No rows were filled in. ", tuning.objection))
        if self._gaps.to_ask and every_agent(tuning.team):  # so that a long fill can be interrupted in time
            best = tuning.scores[0]
            filling = f"Filling in the gaps with “{best.name}”, which scored {best.accuracy:.0%} on the test."
            installed().mention(filling, keep=False)
        table = self._mapped(tuning.team, self.rows.only(self._gaps.to_ask))
        self.tuning = replace(tuning, filled=self._gaps.summary(table))
        on_tuned(self.tuning)
        return table

    def _tagged(self, team: Team) -> pd.DataFrame:
        searching = snapshot(team)
        searching.budget = self._budget_left()
        with faults_with_runs():
            found = find_themes(searching, self.rows, None, installed())
            self.themes = whole_frame(found, team)
        self._spent += found.usage
        self._schema = as_schema(self.themes)
        return self._mapped(team, self.rows)

    def _mapped(self, team: Team, rows: Rows) -> pd.DataFrame:
        self.team, team = team, snapshot(team)
        if not self._gaps:  # those are filled as the team was tuned
            rows = with_hints(rows, self._schema, team)
        team.budget = self._budget_left()
        try:
            with faults_with_runs():
                answers = map_rows(team, rows, self._schema, None, installed(), project_first=True, verify=self._verify)
        except SwarmError as error:
            if error.results is not None:
                error.results = self._joined_to_table(error.results, team.name)
            raise
        self.tag_counts = count_tags(answers, self._schema)
        self.unverified = unverified_in_words(answers) if self._verify else ""
        self.unanswered = int(answers["error"].notna().sum())
        return self._joined_to_table(answers, team.name)

    def _team(self) -> Team:
        if isinstance(self._start, Team):
            return self._packed(snapshot(self._start))
        frontend = installed()
        frontend.mention("Designing a team.", keep=False)  # its own view would bury the result
        team = frontend.start(self._design, "hidden").result()
        self.design_usage = self._design.run.usage
        self._spent += self.design_usage
        team = snapshot(team)
        if self._pack is not None and self._pack > 1:
            team.agents[0].max_loops, team.agents[0].auto_generate_prompt = 1, False
        return self._packed(team)

    def _packed(self, team: Team) -> Team:
        return team if self._pack is None else with_pack(team, self._pack)

    def _tuned(self, team: Team, gaps: LabelGaps, expected: str) -> Tuning[Team]:
        team.matched_by = team.matched_by or encoder_needed_by(list(self.rows.tasks()))  # the gaps count too
        with faults_with_runs():
            self.tuning = tune(
                team,
                gaps.labelled,
                expected,
                self._schema,
                target=self._target,
                budget=self._budget_left(_TUNING_SHARE if gaps.to_ask else 1),
                reporter=installed(),
                picked=gaps.picked,
                pack=self._pack,
            )
        self._spent += self.tuning.usage
        return self.tuning

    def _budget_left(self, share: float = 1) -> Budget:
        used = amounts_of(self._spent) | {"seconds": time.monotonic() - self._began}
        left: dict[str, Any] = {
            name: (int if name in ("calls", "tokens") else float)(share * max(limit - amount, 0))
            for name, amount in used.items()
            if (limit := getattr(self._budget, name)) is not None
        }
        return part_of(self._budget, **left)

    def _joined_to_table(self, answers: pd.DataFrame, team_name: str) -> pd.DataFrame:
        if self._gaps and self._expected:
            table = self._gaps.filled(answers, team_name)
            answered = {self.rows.column(self._expected): self._expected}
        else:
            table = self.rows.frame.copy()
            for name in answers.columns:
                table[free_name(name, table.columns)] = answers[name].array
            added = table.columns[self.rows.frame.shape[1] :]
            answered = dict(zip(added, fields_of(self._schema) or ["answer"], strict=False))
        describe(table, self.rows, answered, self._schema, holds_rows=True)
        return table


def _like_its_design(builder: AutoSwarmBuilder, design: Mapping[str, Any]) -> Team:
    """One agent with the model, tools and data that a designed one would get."""
    team = Team([Agent(model_name=builder.model_name, llm_args=builder.additional_llm_args, tools=design["tools"])])
    team.context = design["context"]
    return team
