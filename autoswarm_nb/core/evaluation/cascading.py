"""Joins two contenders into a cascade. Both have answered the same rows, so fitting its threshold takes no call."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ..config.team import TeamConfig, snapshot
from .evaluate import Contender, MarkedRow
from .merit import Merit

_ROUNDING = 1e-9


def thresholds(
    cheap: Contender, strong: Contender, positions: Sequence[int], merit: Merit, enough: float | None
) -> list[float]:
    """The confidence from which the cheap stage should keep a row, and a lower one if its merit is still `enough`.

    The first is where the cascade is at its best.
    """
    weights = dict(zip(positions, merit.weights(positions), strict=True))
    sureness = {at: sure for at in positions if (sure := cheap.rows[at].outcome.confidence) is not None}
    reached = best = merit.of(strong, positions)
    at_its_best = good_enough = None
    for confidence, kept in groupby(sorted(sureness, key=sureness.__getitem__, reverse=True), sureness.__getitem__):
        reached += sum(weights[at] * (cheap.rows[at].is_right - strong.rows[at].is_right) for at in kept)
        if reached >= best - _ROUNDING:
            best, at_its_best = reached, confidence
        if enough is not None and reached >= enough - _ROUNDING:
            good_enough = confidence
    # At the lowest confidence that it has shown, the cheap stage keeps everything and is no cascade.
    lowest = min(sureness.values(), default=None) if len(sureness) == len(positions) else None
    return [found for found in dict.fromkeys([at_its_best, good_enough]) if found and found != lowest]


def joined(cheap: Contender, strong: Contender, threshold: float) -> TeamConfig:
    cascade = snapshot(cheap.team)
    cascade.escalate, cascade.min_confidence = snapshot(strong.team), threshold
    if strong.team.escalate is None:
        cascade.escalate.name = strong.name
    return cascade


def as_cascade(first: MarkedRow, second: MarkedRow, threshold: float) -> MarkedRow:
    """What the cascade would have made of a row."""
    before, after = first.outcome, second.outcome
    if before.confidence is not None and before.confidence >= threshold:
        return first
    spent = {name: getattr(before, name) + getattr(after, name) for name in ("usage", "replayed", "steps", "effort")}
    return replace(second, outcome=replace(after, **spent), seconds=first.seconds + second.seconds)
