"""How far a map has come, and the bar that shows it in a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from ..base.usage import Usage


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    """Rows that have ended, the failed ones included."""
    failed: int
    total: int
    usage: Usage
    seconds: float
    seconds_left: float | None


Report = Callable[[Progress], None]
ShowProgress = Callable[[str, int], AbstractContextManager[Report]]
"""Takes a label and the number of rows."""


@contextmanager
def terminal_bar(label: str, total: int) -> Iterator[Report]:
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
            bar.n = progress.done
            bar.set_postfix_str(", ".join(str(part) for part in parts if part))

        yield report
