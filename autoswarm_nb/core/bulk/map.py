"""`Team.map`: one run for each row, and a frame of what came of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, RootModel

from ..base.errors import BudgetExceeded
from ..config.team import TeamConfig
from ..context.load import LoadedContext, load
from ..context.tables import Table
from .budget import RemainingBudget, RowCost
from .job import RowJob, RowOutcome
from .progress import ShowProgress
from .results import RowResults, warn
from .row_scheduler import Record, RowScheduler, Task
from .rows import Rows

if TYPE_CHECKING:
    import pandas as pd


_BOOKKEEPING = ("error", "calls", "tokens", "cost")


def map_rows(
    team: TeamConfig, rows: Any, template: str, *, schema: Any, client: Any, show: ShowProgress
) -> pd.DataFrame:
    table = Rows(rows, template)
    job = RowJob.of(team, without_samples(load(team.context or {}), table, schema), schema)
    remaining, row_cost, results = RemainingBudget(team.budget), RowCost(job), RowResults(len(table))
    with results.shown(show(team.name, len(table))) as refresh:

        def tick() -> None:
            refresh()
            remaining.check_time()

        tasks = enumerate(table.tasks())
        if client is None:
            stop = run_here(job, tasks, remaining, row_cost, results.record, tick)
        else:
            from .dask import DaskScheduler

            stop = DaskScheduler(client, job, remaining, row_cost, results.record).run(tasks, len(table), tick)
    frame = _frame(table, results, schema, stop)
    good = f"{frame['error'].isna().sum():,} of {len(table):,} rows"
    if isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        if results.done < len(table):
            warn(f"The map stopped with {good} answered; the others have an `error`. {why(stop)}")
    elif stop is not None:
        stop.results = frame  # type: ignore[attr-defined]
        stop.add_note(f"The map stopped. The frame so far, with {good} answered, is this error's `results`.")
        raise stop
    return frame


def run_here(
    job: RowJob,
    tasks: Iterable[Task],
    remaining: RemainingBudget,
    row_cost: RowCost,
    record: Record,
    tick: Callable[[], object],
) -> BaseException | None:
    """Returns what stopped the rows early, if anything did."""
    try:
        remaining.check_time()
    except BudgetExceeded as late:
        return late
    scheduler = RowScheduler(job, remaining.left, job.team.max_concurrency, row_cost, record)
    scheduler.run(tasks, tick)
    remaining.spend(scheduler.spent)
    return scheduler.stop or (remaining.exceeded(row_cost) if scheduler.out_of_budget else None)


def without_samples(context: LoadedContext, rows: Rows, schema: Any) -> LoadedContext:
    """A table with the same columns as the rows, labels aside, was there to show the boss what rows look like."""
    labels = set(fields_of(schema))
    return {
        name: item
        for name, item in context.items()
        if not (isinstance(item, Table) and set(item.columns) - labels in rows.shapes(without=labels))
    }


def fields_of(schema: Any) -> list[str]:
    is_model = isinstance(schema, type) and issubclass(schema, BaseModel) and not issubclass(schema, RootModel)
    return list(schema.model_fields) if is_model else []


def why(stop: BaseException | None) -> str:
    return "It was interrupted." if isinstance(stop, KeyboardInterrupt) else str(stop)


def column_of(values: Sequence[Any]) -> Any:
    """In a nullable type, so that a failed row turns neither whole numbers into floats nor booleans into objects."""
    import pandas as pd

    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values)):
        return pd.array(list(values))
    return pd.Series(values, dtype=None if kinds in ({str}, {float}) else object).array


def _frame(rows: Rows, results: RowResults, schema: Any, stop: BaseException | None) -> pd.DataFrame:
    import pandas as pd

    cause = (
        "interrupted"
        if isinstance(stop, KeyboardInterrupt)
        else "the budget ran out"
        if isinstance(stop, BudgetExceeded)
        else "a fault stopped the map"
    )
    not_run, cut_short = RowOutcome(error=f"Not run: {cause}."), f"Not finished: {cause}."
    outcomes = [outcome or not_run for outcome in results.outcomes]
    errors = [outcome.error if outcome.finished else cut_short for outcome in outcomes]
    answers = [outcome.answer if error is None else None for outcome, error in zip(outcomes, errors, strict=True)]
    columns = {}
    for field in (fields := fields_of(schema)):
        name = field
        while name in _BOOKKEEPING or (name != field and name in fields):
            name = f"answer_{name}"
        columns[name] = column_of([None if answer is None else getattr(answer, field) for answer in answers])
    frame = pd.DataFrame(columns or {"answer": column_of(answers)}, index=rows.index)
    frame["error"] = pd.array(errors, dtype="string")
    frame["calls"] = [outcome.usage.calls for outcome in outcomes]
    frame["tokens"] = [outcome.usage.tokens for outcome in outcomes]
    frame["cost"] = [outcome.usage.cost for outcome in outcomes]
    return frame.astype({"calls": int, "tokens": int, "cost": float})
