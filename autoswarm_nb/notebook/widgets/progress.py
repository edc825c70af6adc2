"""The progress bar of work on many rows, in a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from ...core import views
from ...core.base.caller import interrupts_held
from ...core.base.usage import Usage
from ...core.base.waits import Waits
from ...core.bulk.progress import Progress, Report
from ..host.history import history
from . import remarks
from .animator import Animator
from .plain import Frame, PlainAnimation

if TYPE_CHECKING:
    from .animation import Animation


@contextmanager
def charged(bar: AbstractContextManager[Report], models: str) -> Iterator[Report]:
    """The same bar, which adds what was spent to the kernel's total, however the work ends."""
    spent = Usage()

    def report(progress: Progress) -> None:
        nonlocal spent
        spent = progress.usage
        show(progress)

    try:
        with bar as show:
            yield report
    finally:
        history.charge(models, spent)
        if gathering := remarks.current.get():
            gathering.spent += spent


@contextmanager
def progress_bar(label: str) -> Iterator[Report]:
    """Appears with the first paid request, and leaves one line that says what was spent. A replay shows nothing."""
    latest: Progress | None = None
    animation: Animation | PlainAnimation | None = None
    waits = Waits()

    def frame() -> Frame:
        assert latest is not None
        return Frame(_bar(label, latest, waits.in_words()), f"{label}: {' · '.join(_facts(latest))}")

    animator = Animator(frame)

    def report(progress: Progress) -> None:
        nonlocal latest, animation
        latest = progress
        if animation is not None:
            animation.draw()
        elif animator.is_due and (progress.is_paying or waits.in_words()):
            with interrupts_held():  # or the bar could be on the page with nobody to take it off
                animation = animator.start()

    try:
        with waits.collecting():
            yield report
    finally:
        if animation and latest:
            facts = [*_facts(latest), _duration(latest.seconds)]
            animation.replace_with({} if remarks.current.get() else {"text/plain": f"{label}: {' · '.join(facts)}"})


def _bar(label: str, progress: Progress, waits: list[str]) -> str:
    left = [] if progress.seconds_left is None else [f"about {_duration(progress.seconds_left)} left"]
    waiting = f'<p class="aswx-wait">{html.escape(" ".join(waits))}</p>' if waits else ""
    return (
        '<div class="aswx-progress tex2jax_ignore mathjax_ignore">'
        f"<p><b>{html.escape(label)}</b><span>{html.escape(' · '.join([*_facts(progress), *left]))}</span></p>"
        f'<progress max="{progress.total}" value="{progress.done}" aria-label="{html.escape(label)}"></progress>'
        f"{waiting}</div>"
    )


def _facts(progress: Progress) -> list[str]:
    failed = [f"{progress.failed:,} failed"] if progress.failed else []
    return [f"{progress.done:,} of {progress.total:,}", *failed, views.spend(progress.usage)]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
