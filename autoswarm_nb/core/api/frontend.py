"""Where runs and results are shown. This one serves scripts and terminals, and a notebook brings its own."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from ..bulk.progress import Audience
from ..config.team import Context
from .job import RunJob, data_warning, follow_up_job
from .run import Run

T = TypeVar("T")

Attention = Literal["foreground", "background", "hidden", "incidental"]
"""How a run concerns its user. An incidental one is never held, as that of a lone agent or a router."""
ResultKind = Literal["specs", "config", "agents", "execution", "batch"]
Models = Iterable[tuple[str, Mapping[str, Any] | None]]
"""Names, each with its LLM arguments."""


class Frontend(Audience):
    run_type: type[Run] = Run

    def created(self, owner: Any, models: Callable[[], Models]) -> None:
        """A team or builder now exists, and will probably call these models."""

    def follow(self, job: RunJob[Any], attention: Attention) -> None:
        """The job is about to start. In a batch, this is called on the loop's thread."""

    def present(self, kind: ResultKind, result: T, runs: Sequence[Run]) -> T:
        """A dict or list equal to the builder's result. It may be called on the loop's thread."""
        return result

    def start(self, job: RunJob[T], attention: Attention = "foreground") -> RunJob[T]:
        if warning := data_warning(job.run):
            warnings.warn(warning, stacklevel=3)
        self.follow(job, attention)
        return job.start(background=attention == "background")

    def follow_up(self, earlier: Run, task: str, context: Context, schema: Any) -> RunJob[Run]:
        return self.start(follow_up_job(earlier, task, context, schema))
