"""Where each step lies along a run, as a start and a length between 0 and 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from ...core import events as ev
from ...core.run import Run
from ...core.steps import Step

Stretch = tuple[float, float]


def by_clock(steps: Sequence[Step], seconds: float) -> list[Stretch]:
    lengths = [seconds - step.started if step.status == "running" else step.seconds for step in steps]
    whole = seconds or 1.0
    return [(step.started / whole, length / whole) for step, length in zip(steps, lengths, strict=True)]


def by_plan(run: Run) -> list[Stretch]:
    """For a replay, whose times are noise: steps are of one length, and parallel ones stand under each other."""
    slots = list(_slots(sorted(event.place for event in run._all(ev.StepStarted)), 0))
    whole = max(slots, default=0) + 1
    return [(slot / whole, 1 / whole) for slot in slots]


def _slots(places: Sequence[ev.Place], free: int) -> Iterator[int]:
    """A place alternates between a position in a sequence and the number of a parallel branch."""
    for _, together in groupby(places, itemgetter(0)):
        taken: list[int] = []
        for _, branch in groupby(together, lambda place: place[1:2]):
            inner = [place[2:] for place in branch]
            taken += _slots(inner, free) if inner[0] else [free]
        yield from taken
        free = max(taken) + 1
