"""`Team.map`: one run for each row, and a frame of what came of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, RootModel

from ..errors import BudgetExceeded
from .allowance import Allowance, RowSize
from .context import Loaded, load
from .job import Job, Outcome
from .material import Material
from .rows import Rows
from .sheet import Sheet, warn
from .shift import Record, Shift, Task
from .tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from ..team import Team

_BOOKKEEPING = ("error", "calls", "tokens", "cost")


def map_rows(team: Team, rows: Any, template: str, *, schema: Any = None, client: Any = None) -> pd.DataFrame:
    table = Rows(rows, template)
    job = Job.of(team, without_samples(context_of(team), table, schema), schema)
    allowance, size, sheet = Allowance(team.budget), RowSize(job), Sheet(len(table))
    with sheet.shown(team._progress(team.name, len(table))) as refresh:

        def tick() -> None:
            refresh()
            allowance.check_time()

        tasks = enumerate(table.tasks())
        if client is None:
            stop = run_here(job, tasks, allowance, size, sheet.record, tick)
        else:
            from .cluster import Dispatcher

            stop = Dispatcher(client, job, allowance, size, sheet.record).run(tasks, len(table), tick)
    frame = _frame(table, sheet, schema, stop)
    good = f"{frame['error'].isna().sum():,} of {len(table):,} rows"
    if isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        if sheet.done < len(table):
            warn(f"The map stopped with {good} answered; the others have an `error`. {why(stop)}")
    elif stop is not None:
        stop.results = frame  # type: ignore[attr-defined]
        stop.add_note(f"The map stopped. The frame so far, with {good} answered, is this error's `results`.")
        raise stop
    return frame


def run_here(
    job: Job, tasks: Iterable[Task], allowance: Allowance, size: RowSize, record: Record, tick: Callable[[], object]
) -> BaseException | None:
    """Returns what stopped the rows early, if anything did."""
    try:
        allowance.check_time()
    except BudgetExceeded as late:
        return late
    shift = Shift(job, allowance.left, job.team.max_concurrency, size, record)
    shift.run(tasks, tick)
    allowance.spend(shift.spent)
    return shift.stop or (allowance.exceeded(size) if shift.out_of_budget else None)


def context_of(team: Team) -> Loaded:
    assert not isinstance(team._context, Material)
    return load(team._context or {})


def without_samples(context: Loaded, rows: Rows, schema: Any) -> Loaded:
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


def _frame(rows: Rows, sheet: Sheet, schema: Any, stop: BaseException | None) -> pd.DataFrame:
    import pandas as pd

    cause = (
        "interrupted"
        if isinstance(stop, KeyboardInterrupt)
        else "the budget ran out"
        if isinstance(stop, BudgetExceeded)
        else "a fault stopped the map"
    )
    not_run, cut_short = Outcome(error=f"Not run: {cause}."), f"Not finished: {cause}."
    outcomes = [outcome or not_run for outcome in sheet.outcomes]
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
