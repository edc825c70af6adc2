"""Reporting on work on many rows: how far it has come, and what was finished when it stops early."""

from __future__ import annotations

import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ..base.errors import BudgetExceeded
from ..base.remedies import Advice, Remedy
from ..base.usage import Usage
from ..config.team import TeamConfig
from ..record.log import RunLog
from ..tools.approval import Question
from ..tools.protocol import Decision

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    """Rows that have ended, the failed ones included."""
    failed: int
    total: int
    usage: Usage
    seconds: float
    seconds_left: float | None
    is_paying: bool
    """Whether a request has been sent, which a replay never does."""


Report = Callable[[Progress], None]


class Reporter:
    """Shows progress and messages, and asks for approval. This one does so in a terminal."""

    def progress(self, label: str, total: int, models: str) -> AbstractContextManager[Report]:
        """Open a progress display, and yield the function that updates it on the caller's thread."""
        return _terminal_bar(label, total)

    async def approve(self, question: Question, log: RunLog | None = None) -> Decision | None:
        """The person's answer, or None if there is nobody to ask. It is called on the loop, for one call at a time.

        `log` is that of the run, unless it is one of many.
        """
        from ..tools.terminal import ask_in_terminal

        return await ask_in_terminal(question)

    def tell(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def mention(self, text: str, *, keep: bool = True) -> None:
        """Say what matters only while the work goes on. With `keep`, it is worth a place among the result's details."""
        self.tell(text)

    def caution(self, text: str) -> None:
        """Say what is wrong with the result."""
        _warn(text)

    def keep(self, result: object) -> str:
        """Hold on to what was finished before an error, and say where it is."""
        return Advice(Remedy.FIND_RESULTS)

    def interrupted(self) -> None:
        """Called when interrupted work is about to return what it had finished."""


def hand_over(result: T, stop: BaseException | None, kept: str, team: TeamConfig, reporter: Reporter) -> T:
    """Return what was finished, unless a fault stopped the work: then raise that, with the result as `results`."""
    if isinstance(stop, KeyboardInterrupt):
        reporter.interrupted()
    if stop is None or isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        return result
    stop.results = result  # type: ignore[attr-defined]
    stop.add_note(Advice(f"{kept} is ", reporter.keep(result), ". ", second_run(team)))
    raise stop


def why(stop: BaseException, team: TeamConfig) -> str:
    return Advice("It was interrupted. ", second_run(team)) if isinstance(stop, KeyboardInterrupt) else str(stop)


def second_run(team: TeamConfig) -> str:
    if team.cache:
        return "A second run replays what was paid for, and goes on from there."
    cause = "The team has no cache, so a second run pays for it all again."
    return Advice(cause, " To resume next time, ", Remedy.SET_CACHE, ".")


def _warn(message: str) -> None:
    """Warn at the user's own line, and every time: Python would show the same words from one line only once."""
    package = __name__.partition(".")[0]
    frames = traceback.walk_stack(inspect.currentframe())
    frame, line = next(at for at in frames if not at[0].f_globals.get("__name__", "").startswith(f"{package}."))
    module = frame.f_globals.get("__name__", "")
    try:
        warnings.warn_explicit(message, RuntimeWarning, frame.f_code.co_filename, line, module)
    except RuntimeWarning:  # Even where warnings are errors, the paid rows must get through.
        print(message, file=sys.stderr)


@contextmanager
def _terminal_bar(label: str, total: int) -> Iterator[Report]:
    """Silent unless stderr is a terminal, and gone when the work ends."""
    from tqdm import tqdm

    layout = "{desc} {bar} {n:,}/{total:,}{postfix}"
    with tqdm(desc=label, total=total, disable=None, leave=False, bar_format=layout) as bar:

        def report(progress: Progress) -> None:
            usage, left = progress.usage, progress.seconds_left
            parts = [
                left is not None and f"{tqdm.format_interval(left)} left",
                f"{usage.calls:,} calls",
                f"${usage.cost:,.2f}" if usage.cost else f"{usage.tokens:,} tokens",
                progress.failed and f"{progress.failed:,} failed",
            ]
            bar.n, bar.total = progress.done, progress.total
            bar.set_postfix_str(", ".join(str(part) for part in parts if part))

        yield report
