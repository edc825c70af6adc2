"""What a `Team` can do with a whole table."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

from ..analysis.prepared import prepare
from ..base.cautions import warn
from ..base.limits import check_count
from ..config.budget import Budget
from ..config.team import (
    TEAMS_OWN_PACK,
    TeamConfig,
    missing_data,
    shared_profile,
    shared_window,
    whole_context,
    with_pack,
)
from ..teams.estimate import Estimate, TaskSize, estimate
from ..teams.validate import validate
from ..themes.tags import as_schema, count_tags
from .frontend import installed

if TYPE_CHECKING:
    import pandas as pd

    from ..bulk.rows import Rows
    from ..evaluation.comparison import Comparison
    from ..evaluation.scoring import Expected
    from ..evaluation.tuning import Tuning


class TableMethods(TeamConfig):
    """The part of `Team` that needs no `Run`."""

    def estimate(
        self,
        task: str | None = None,
        *,
        rows: Any = 1,
        template: str | None = None,
        schema: Any = None,
        sample: int = 0,
    ) -> Estimate:
        """What a run will take, or a map of `rows`: their number, or the table itself with its `template`.

        It makes no call unless `sample` is given. Then that many rows are really run, and the cost is projected.
        """
        validate(self)
        check_count("sample", sample, least=0)
        if not isinstance(rows, numbers.Number | str):
            from ..bulk.estimate import estimate_rows
            from ..themes.hints import with_hints

            if template is None and task is None:
                raise TypeError('A table of rows needs its template, as in template="Label this: {text}".')
            with self._on(rows, template or task or "") as table:
                schema = as_schema(schema)
                return estimate_rows(self, with_hints(table, schema, self), schema, sample, installed())
        check_count("rows", count := cast("int", rows), least=0)
        if sample:
            raise ValueError("sample runs real rows. Pass the table as rows, with its template.")
        prepared = prepare(whole_context(self), shared_profile(self), shared_window(self))
        text, context = template or task or self.task or "", prepared.text
        # A map's rows are not the task of the design, and it leaves out a table that was only a sample of them.
        if count == 1:
            size = TaskSize.of([], text + context)
        else:
            size = TaskSize.of([], task or "", context if task else text + context)
        return estimate(self, size.plus(prepared.documents.image_tokens), count)

    def map(
        self,
        rows: Any,
        template: str,
        *,
        schema: Any = None,
        client: Any = None,
        pack: int = TEAMS_OWN_PACK,
        verify: bool = False,
    ) -> pd.DataFrame:
        """Run once for each row, with the template's `{column}` names filled in.

        `pack` is the most rows in one request. Left out, it is the team's own `pack`, which is 1 unless `tune` set it.
        With `verify`, each value is looked for in its row's text, which adds the columns `unverified` and `evidence`.
        """
        from ..bulk.map import map_rows
        from ..themes.hints import with_hints

        with self._on(rows, template) as table:
            schema = as_schema(schema)
            team, hinted = with_pack(self, pack), with_hints(table, schema, self)
            answers = map_rows(team, hinted, schema, client, installed(), verify=verify)
        if counts := count_tags(answers, schema):
            installed().show(counts)
        return answers

    def themes(self, rows: Any, template: str, *, count: int | None = None) -> pd.DataFrame:
        """What the rows are about: a frame of `theme`, `definition`, `rows` and `examples`, to edit and give to `map`.

        `rows` counts the rows nearest to each theme, which are not yet tagged. With `count`, it aims at that many.
        """
        from ..bulk.progress import hand_over
        from ..themes.find import find_themes

        with self._on(rows, template) as table:
            if table.warning:
                installed().tell(table.warning)
            found = find_themes(self, table, count, installed())
            hand_over(found.frame, found.stop, "The search stopped. The frame of the themes so far", self, installed())
        installed().show(found)
        return found.frame

    def match(self, left: Any, right: Any = None, *, on: Any = None) -> pd.DataFrame:
        """For each left row, the right row that is the same thing. Without `right`, the first row that it duplicates.

        The frame has `left` and `right` (index labels), `confidence`, `answered_by`, `reason` and `error`. `on` names
        the columns to compare, or maps left names to right ones. The team's `task` says what counts as the same.
        Only unclear rows cost a call, and `Team([])` guesses those.
        """
        from ..matching.match import frame_of, match_rows
        from ..matching.sides import Sides

        if not self._is_bare:
            validate(self)
        matching = match_rows(self, Sides(left, right, on), frontend := installed())
        for caution in matching.cautions:
            frontend.caution(caution)
        frontend.show(replace(matching, cautions=()))
        with self._faults_with_runs():
            return frame_of(matching, frontend)

    def compare(
        self,
        rows: Any,
        template: str,
        *,
        expected: Expected,
        schema: Any = None,
        against: Mapping[str, Self] | None = None,
    ) -> Comparison:
        """Score the team and its rivals on the same rows. By default those are one agent and its majority vote."""
        from ..evaluation.compare import compare
        from ..themes.hints import with_hints

        with self._on(rows, template) as table:
            schema = as_schema(schema)
            return compare(self, with_hints(table, schema, self), expected, schema, against, installed())

    def tune(
        self,
        rows: Any,
        template: str,
        *,
        expected: Expected,
        schema: Any = None,
        models: Sequence[str] | None = None,
        target: float | None = None,
        budget: Budget | None = None,
        seed: int = 0,
    ) -> Tuning[Self]:
        """Search for a better or cheaper design on some of the labelled rows, and test it on the others.

        `models` are those that it may use besides the team's own. With a `target` accuracy, the cheapest design that
        reaches it wins. This team is not changed.
        """
        from ..evaluation.tune import tune

        with self._on(rows, template) as table:
            return tune(
                self,
                table,
                expected,
                as_schema(schema),
                models=models,
                target=target,
                budget=budget,
                seed=seed,
                reporter=installed(),
            )

    @contextmanager
    def _on(self, rows: Any, template: str) -> Iterator[Rows]:
        from ..bulk.rows import Rows

        validate(self)
        if warning := missing_data(self):
            warn(warning, stacklevel=4)
        with self._faults_with_runs():
            yield Rows(rows, template)

    @property
    def _is_bare(self) -> bool:
        """Whether it is `Team([])`, which can match rows and do nothing else."""
        is_empty = not self.agents and self.examples is None and self.escalate is None
        return is_empty and self.architecture == "SequentialWorkflow"

    def _faults_with_runs(self) -> AbstractContextManager[None]:
        """Gives a fault its `run`. `Team` supplies it, since only its file knows that class."""
        raise NotImplementedError
