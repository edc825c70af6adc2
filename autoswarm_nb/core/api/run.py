"""What a run has done so far, read from its log, and the means to wait for the rest or stop it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, Self

from ..analysis.doubt import Doubt
from ..analysis.doubts import doubts_of_a_run
from ..base.display import Displayed
from ..base.usage import Usage
from ..config.team import TeamConfig
from ..record import events as ev
from ..record.log import RunLog
from ..record.steps import Step, steps_of

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.charts.chart import Chart
    from ..analysis.evidence.numbers import Number
    from ..analysis.queries import Query

_STEP_COLUMNS = (
    *("agent", "purpose", "model", "status", "output", "error"),
    *("cached", "truncated", "started", "seconds"),
)
_USAGE_COLUMNS = ("calls", "input_tokens", "output_tokens", "cost")


class RunControl(Protocol):
    def wait(self) -> None: ...

    def cancel(self) -> None: ...


class BaseRun(Displayed):
    """The part of `Run` that needs no `Team`, so that jobs and front ends can stand below both."""

    def __init__(self, task: str, team: TeamConfig | None = None, context: str = "") -> None:
        self.log = RunLog(task, team, context)
        self.control: RunControl | None = None
        self.previous: Self | None = None
        """The run that this one follows."""

    @classmethod
    def over(cls, log: RunLog, previous: Self | None = None) -> Self:
        run = cls(log.task)
        run.log, run.previous = log, previous
        return run

    @property
    def task(self) -> str:
        return self.log.task

    @property
    def context(self) -> str:
        """The description of the data, exactly as the agents received it."""
        return self.log.context

    @property
    def status(self) -> ev.Status:
        return self.log.status

    @property
    def answer(self) -> Any:
        """Text, or an instance of the run's schema. None unless the team finished."""
        return self.log.answer

    @property
    def error(self) -> BaseException | None:
        return None if (error := self.log.error) is None else carrying(self, error)

    @property
    def steps(self) -> list[Step]:
        """The steps in the order of the plan, which does not depend on which call came back first."""
        return steps_of(self.log.events)

    @property
    def usage(self) -> Usage:
        return self.log.usage

    @property
    def seconds(self) -> float:
        return end.at if (end := self.log.end) else self.log.now()

    @property
    def tally(self) -> Mapping[str, float] | None:
        """The last count of votes, scores or ranking points, highest first."""
        return tallied.counts if (tallied := self.log.last(ev.Tallied)) else None

    @property
    def doubts(self) -> list[Doubt]:
        """The reasons that code found not to trust the answer. That there are none does not make it right."""
        return doubts_of_a_run(self.log)

    @property
    def agreed(self) -> bool | None:
        """Whether the analysts of a CrossCheck got the same result. None under any other architecture."""
        return compared.agreed if (compared := self.log.last(ev.Compared)) else None

    @property
    def transcript(self) -> list[dict[str, str]]:
        """The task, each contribution, and last the answer, as rows of `role` and `content`."""
        spoken = sorted(self.log.all(ev.Spoke), key=lambda event: event.place)
        rows = [("User", self.task), *((event.speaker, event.text) for event in spoken)]
        if (answered := self.log.last(ev.Answered)) and rows[-1] != (answered.speaker, answered.text):
            rows.append((answered.speaker, answered.text))
        return [{"role": role, "content": content} for role, content in rows]

    @property
    def numbers(self) -> list[Number]:
        """Each number in the answer, and where it appears. Empty for a run that had no data and no tools."""
        if not self.log.has_evidence:
            return []
        from ..analysis.evidence.exhibits import numbers_of

        return numbers_of(self.log)

    @property
    def charts(self) -> list[Chart]:
        """The charts drawn for this question, in the order of the plan."""
        if not self.log.has_tables:
            return []
        from ..analysis.evidence.exhibits import charts_of

        return charts_of(self.log)

    @property
    def queries(self) -> list[Query]:
        """This question's queries that ran, in order, each with its `sql` and `to_frame()`."""
        from ..analysis.queries import queries_of

        return queries_of(self.log)

    @property
    def table(self) -> pd.DataFrame | None:
        """Every row of the result that the answer rests on. None if it rests on no query."""
        from ..analysis.basis import main_result

        return rows.to_frame() if (rows := main_result(self.log)) else None

    @property
    def changes(self) -> pd.DataFrame | None:
        """After a refresh, each value that moved in any of the conversation's results, old beside new."""
        from ..render.changes import changes_frame

        return changes_frame(self.log) if self.log.is_refreshed else None

    def save(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the conversation so far: as a report (.html), a notebook (.ipynb), or the whole record (.json)."""
        from .saving import save

        save(self.log, path, title)

    def to_frame(self) -> pd.DataFrame:
        """A row for each step."""
        import pandas as pd

        rows = [
            [*(getattr(step, name) for name in _STEP_COLUMNS), *(getattr(step.usage, name) for name in _USAGE_COLUMNS)]
            for step in self.steps
        ]
        return pd.DataFrame(rows, columns=[*_STEP_COLUMNS, *_USAGE_COLUMNS]).astype({"cost": float}).rename_axis("step")

    def wait(self) -> Self:
        """Block until the run ends, and raise its error if it failed. An interrupt cancels it."""
        if self.control is not None:
            self.control.wait()
        if (error := self.error) is not None:
            raise error
        return self

    def cancel(self) -> None:
        """Close the open requests and start no more. The finished steps stay."""
        if self.control is not None:
            self.control.cancel()

    def __repr__(self) -> str:
        return f"<Run {self.status}: {len(self.log.all(ev.StepStarted))} steps, {self.usage.calls} calls>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "control": None}


def carrying(run: BaseRun, error: BaseException) -> BaseException:
    """Set the error's `run`, if it allows that: it may come from the user's own validator or architecture."""
    with suppress(AttributeError):
        error.run = run  # type: ignore[attr-defined]
    return error
