"""Joins two contenders into a cascade. Both have answered the same rows, so fitting its threshold takes no call."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ..config.team import TeamConfig, snapshot
from .evaluate import Contender, MarkedRow
from .merit import Merit

_ROUNDING = 1e-9


def thresholds(
    cheap: Contender, strong: Contender, positions: Sequence[int], merit: Merit, may_lose: float | None, caution: float
) -> list[float]:
    """The confidence from which the cheap stage should keep a row, and a lower one that loses at most `may_lose`.

    The first is where it gains most over the strong stage alone. The best of many thresholds is partly luck, so each
    gain is taken less `caution` times its standard error.
    """
    weights = dict(zip(positions, merit.weights(positions), strict=True))
    sureness = {at: sure for at in positions if (sure := cheap.rows[at].outcome.confidence) is not None}
    gain = variance = best = 0.0
    at_its_best = good_enough = None
    for confidence, kept in groupby(sorted(sureness, key=sureness.__getitem__, reverse=True), sureness.__getitem__):
        changes = [weights[at] * (cheap.rows[at].is_right - strong.rows[at].is_right) for at in kept]
        gain, variance = gain + sum(changes), variance + sum(change**2 for change in changes)
        safe_gain = gain - caution * math.sqrt(variance)
        if safe_gain >= best - _ROUNDING:
            best, at_its_best = safe_gain, confidence
        if may_lose is not None and safe_gain >= -may_lose - _ROUNDING:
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
