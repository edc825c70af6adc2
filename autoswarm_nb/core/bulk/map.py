"""`Team.map`: one run for each row, and a frame of what came of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, RootModel

from ..base.errors import BudgetExceeded, SwarmError
from ..base.figures import counted
from ..base.remedies import Advice, spell
from ..config.team import TeamConfig, every_agent, every_tool, pack_of, reports_confidence, stages, whole_context
from ..data.load import LoadedContext, load
from ..data.tables import Table
from ..teams.side_effects import with_effects
from .budget import RowCost
from .failures import failures_in_words
from .job import RowJob, RowOutcome
from .marks import describe
from .packing import refuse_packing
from .progress import Reporter, hand_over, why
from .projection import in_words, project, spread_sample
from .rows import Rows
from .workload import Workload

if TYPE_CHECKING:
    import pandas as pd

_LARGE_JOB_ROWS = 50
_SAMPLE_ROWS = 10
_CASCADE_SAMPLE_ROWS = 40
"""Ten rows of which none went on to the next model would leave room for 28% that do. Forty leave 9%."""
_OFTEN = 0.2
_BOOKKEEPING = ("error", "calls", "tokens", "cost")
_ASSESSMENT = ("answered_by", "confidence")
_VERIFICATION = ("unverified", "evidence")


def map_rows(
    team: TeamConfig,
    table: Rows,
    schema: Any,
    client: Any,
    reporter: Reporter,
    *,
    project_first: bool = False,
    verify: bool = False,
) -> pd.DataFrame:
    job, stop = job_for(team, table, schema), None
    if verify:
        from .verify import what_is_left_out

        job = replace(job, verifies=True)
        if left_out := what_is_left_out(schema):
            reporter.tell(left_out)
    if table.warning:
        reporter.tell(table.warning)
    work = Workload(team.budget, len(table), stops_if_refused=True)
    with work.shown(reporter, team.name, models_of(team)):
        try:
            if client is None:
                row_cost = RowCost(job)
                if project_first and len(table) >= _LARGE_JOB_ROWS and every_agent(team):
                    _run_a_sample(work, job, table, row_cost, reporter)
                done = set(work.outcomes)
                tasks = (task for task in enumerate(table.tasks()) if task[0] not in done)
                work.run(job, tasks, row_cost)
            else:
                work.run_on_dask(client, job, enumerate(table.tasks()))
        except (KeyboardInterrupt, Exception) as error:
            if not (work.outcomes or isinstance(error, KeyboardInterrupt | SwarmError)):
                raise
            stop = error
    frame = _frame(table, [work.outcomes.get(position) for position in range(len(table))], job, stop)
    if job.verifies and (doubted := unverified_in_words(frame)):
        reporter.mention(doubted, keep=False)  # a cell says it in its card
    if again := sum(outcome.was_asked_again for outcome in work.outcomes.values()):
        advice = " A smaller pack may cost less." if again > _OFTEN * len(table) else ""
        reporter.mention(
            f"Rows with no sure answer in their pack, asked again alone: {again:,} of {len(table):,}.{advice}"
        )
    good = f"{frame['error'].isna().sum():,} of {len(table):,} rows"
    if isinstance(stop, KeyboardInterrupt | BudgetExceeded) and work.done < len(table):
        stopped = f"The map stopped with {good} answered; the others have an `error`. "
        if cut_off := sum(outcome.uncounted for outcome in work.outcomes.values() if not outcome.finished):
            stopped += f"The cost leaves out {counted(cut_off, 'open request')}, which may still be billed. "
        reporter.caution(Advice(stopped, why(stop, team)))
    if isinstance(stop, KeyboardInterrupt | BudgetExceeded | None) and (
        failed := failures_in_words(table, work.outcomes)
    ):
        reporter.caution(failed)
    return hand_over(frame, stop, f"The map stopped. The frame so far, with {good} answered,", team, reporter)


def unverified_in_words(frame: pd.DataFrame) -> str:
    if not (count := sum(map(bool, frame["unverified"]))):
        return ""
    return f"Rows with values that could not be verified: {count:,} of {len(frame):,}. See `unverified`."


def _run_a_sample(work: Workload, job: RowJob, table: Rows, row_cost: RowCost, reporter: Reporter) -> None:
    """Do the rows that cost nothing and a few of the others, and say what those make likely for the rest."""
    has_replies = job.store is not None and not job.store.fresh and job.store.directory.exists()
    # A tool would run in the try that fails for want of a call, and then again.
    if (has_replies or not job.team.agents) and not any(every_tool(job.team)):
        work.run_free_rows(job, enumerate(table.tasks()))
    free = set(work.outcomes)
    lengths = [0 if position in free else job.length_of(task) for position, task in enumerate(table.tasks())]
    may_escalate = sum(bool(stage.agents) for stage in stages(job.team)) > 1
    if not (chosen := spread_sample(lengths, _CASCADE_SAMPLE_ROWS if may_escalate else _SAMPLE_ROWS, job.pack)):
        return
    work.run(job, zip(chosen, table.only(chosen).tasks(), strict=True), row_cost)
    sample = {position: work.outcomes[position] for position in chosen}
    rows = f"all {len(table):,} rows"
    if free:
        rows = f"the {len(table) - len(free):,} rows that need a call ({len(free):,} need none)"
    less = ", less what the cache holds" if any(outcome.replayed.calls for outcome in sample.values()) else ""
    reporter.mention(
        f"Projected for {rows}, from {len(chosen)}: {in_words(project(sample, lengths, job))}{less}. "
        "An interrupt keeps the finished rows."
    )


def job_for(team: TeamConfig, rows: Rows, schema: Any) -> RowJob:
    if pack_of(team) > 1 and rows.has_files:
        refuse_packing("each is a file, which may need its images or a search of its own")
    return RowJob.of(team, without_samples(load(whole_context(team) or {}), rows, schema), schema)


def models_of(*teams: TeamConfig) -> list[str]:
    return [agent.model_name for team in teams for agent in every_agent(team)]


def without_samples(context: LoadedContext, rows: Rows, schema: Any) -> LoadedContext:
    """The context without any table that has the rows' columns, labels aside: it only showed the boss some rows."""
    labels = set(fields_of(schema))
    return {
        name: item
        for name, item in context.items()
        if not (isinstance(item, Table) and set(item.columns) - labels in rows.shapes(without=labels))
    }


def fields_of(schema: Any) -> list[str]:
    is_model = isinstance(schema, type) and issubclass(schema, BaseModel) and not issubclass(schema, RootModel)
    return list(schema.model_fields) if is_model else []


def column_of(values: Sequence[Any]) -> Any:
    """The values in a nullable type, so that a failed row turns no integer into a float, or boolean into an object."""
    import pandas as pd

    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values)):
        return pd.array(list(values))
    return pd.Series(values, dtype=None if kinds in ({str}, {float}) else object).array


def free_name(name: str, taken: Collection[str], others: Collection[str] = ()) -> str:
    """The name, with as many `answer_` before it as keep it apart from those `taken` and from its own `others`."""
    free = name
    while free in taken or (free != name and free in others):
        free = f"answer_{free}"
    return free


def _frame(rows: Rows, ended: Sequence[RowOutcome | None], job: RowJob, stop: BaseException | None) -> pd.DataFrame:
    import pandas as pd

    cause = "the budget ran out" if isinstance(stop, BudgetExceeded) else "a fault stopped the map"
    if isinstance(stop, KeyboardInterrupt):
        cause = "interrupted"
    not_run, cut_short = RowOutcome(error=f"Not run: {cause}."), f"Not finished: {cause}."
    outcomes = [outcome or not_run for outcome in ended]
    errors = [outcome.error if outcome.finished else cut_short for outcome in outcomes]
    answers = [outcome.answer if error is None else None for outcome, error in zip(outcomes, errors, strict=True)]
    is_assessed, fields = reports_confidence(job.team), fields_of(job.schema)
    taken: tuple[str, ...] = _BOOKKEEPING + _ASSESSMENT if is_assessed else _BOOKKEEPING
    taken += _VERIFICATION if job.verifies else ()
    has_actions = any(outcome.actions for outcome in outcomes) or bool(with_effects(every_tool(job.team)))
    taken += ("actions",) if has_actions else ()
    columns = {
        free_name(field, taken, fields): column_of([None if a is None else getattr(a, field) for a in answers])
        for field in fields
    }
    frame = pd.DataFrame(columns or {"answer": column_of(answers)}, index=rows.index)
    if job.verifies:
        checks = [outcome.checked if error is None else None for outcome, error in zip(outcomes, errors, strict=True)]
        frame["unverified"] = column_of([check and list(check.unverified) for check in checks])
        frame["evidence"] = column_of([check and check.evidence for check in checks])
    if is_assessed:
        frame["answered_by"] = pd.array([outcome.answered_by for outcome in outcomes], dtype="string")
        frame["confidence"] = pd.Series([outcome.confidence for outcome in outcomes], dtype=float).array
    if has_actions:
        frame["actions"] = pd.array(["; ".join(outcome.actions) or "none" for outcome in outcomes], dtype="string")
    frame["error"] = pd.array([error and spell({}, error) for error in errors], dtype="string")
    frame["calls"] = [outcome.usage.calls for outcome in outcomes]
    frame["tokens"] = [outcome.usage.tokens for outcome in outcomes]
    frame["cost"] = [outcome.usage.cost for outcome in outcomes]
    frame = frame.astype({"calls": int, "tokens": int, "cost": float})
    describe(frame, rows, dict(zip(frame.columns, fields or ["answer"], strict=False)), job.schema, holds_rows=False)
    return frame
