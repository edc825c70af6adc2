"""How sure a team's answer is, from evidence that code can count. No model is asked what it thinks of itself."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from ..engine.prompt import Turn
from ..record import events as ev
from .lookup import Opinion


def evidence_for(
    answer: Turn, events: Sequence[ev.Event], opinion: Opinion | None, *, examples_are_labels: bool
) -> dict[str, float]:
    """Each kind of evidence that the stage's `events` offer, from 0 to 1."""
    evidence = {}
    tallies = [event.counts for event in events if type(event) is ev.Tallied and event.unit == "votes"]
    ends = sorted((event for event in events if type(event) is ev.StepEnded), key=lambda event: event.place)
    if tallies and (cast := sum(tallies[-1].values())) > 1:
        evidence["votes"] = max(tallies[-1].values()) / cast
    elif ends and ends[-1].probability is not None:
        evidence["probability"] = ends[-1].probability
    if opinion and opinion.nearest and (examples_are_labels or not evidence):
        evidence["examples"] = opinion.support(answer.text if answer.value is None else answer.value)
    return {kind: round(share, 3) for kind, share in evidence.items()}


def confidence_from(evidence: dict[str, float]) -> float | None:
    return round(fmean(evidence.values()), 3) if evidence else None
