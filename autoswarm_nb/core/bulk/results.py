"""The outcomes of a map as they come in, and the progress that they add up to."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace

from ..base.usage import Usage
from .job import RowOutcome
from .progress import Progress, Report


class RowResults:
    def __init__(self, length: int) -> None:
        self.outcomes: list[RowOutcome | None] = [None] * length
        self.done = 0
        self._failed = 0
        self._usage = Usage()
        self._began = self._paying_since = time.perf_counter()
        self._paid = 0

    def record(self, position: int, outcome: RowOutcome) -> None:
        self._usage += outcome.usage
        if (earlier := self.outcomes[position]) is not None:
            outcome = replace(outcome, usage=earlier.usage + outcome.usage)
        self.outcomes[position] = outcome
        if outcome.finished:
            self.done += 1
            self._failed += outcome.error is not None
            self._paid += outcome.usage.calls > 0
            if not self._usage.calls:  # rows replayed after a restart say nothing about the pace of the rest
                self._paying_since = time.perf_counter()

    def progress(self) -> Progress:
        now, total = time.perf_counter(), len(self.outcomes)
        left = (now - self._paying_since) / self._paid * (total - self.done) if self._paid else None
        return Progress(self.done, self._failed, total, self._usage, now - self._began, left)

    @contextmanager
    def shown(self, display: AbstractContextManager[Report]) -> Iterator[Callable[[], None]]:
        """Yields the function that refreshes the display, which also gets the final figures however the work ends."""
        with display as report:
            try:
                yield lambda: report(self.progress())
            finally:
                report(self.progress())


def warn(message: str) -> None:
    with suppress(RuntimeWarning):  # Even where warnings are errors, the paid rows must get through.
        warnings.warn(message, RuntimeWarning, stacklevel=4)
