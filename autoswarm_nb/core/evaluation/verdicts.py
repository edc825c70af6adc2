"""The sentences that say what scores mean."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ..base.figures import counted, first_few, listed, money
from ..base.structured import as_text
from .comparison import Score
from .evaluate import Contender, Evaluation
from .significance import largest_hidden_gap, rows_for_margin

_SIGNIFICANT = 0.05
_MOST_NAMED = 4
_GAP_WORTH_KNOWING = 0.10


def is_clear(score: Score) -> bool:
    return score.p_value is not None and score.p_value < _SIGNIFICANT


def costs(first: Score, others: Mapping[str, Score], *, is_rough: bool = False) -> str:
    """A sentence such as "1,000 rows cost $1.20, against $0.40 for one agent." For free models, calls and tokens.

    `others` are by their names in it. A cascade's cost `is_rough`, since few rows show how many it passes on.
    """
    scores, about = [first, *others.values()], "roughly " if is_rough else ""
    if any(score.cost for score in scores) and all(score.cost is not None for score in scores):
        own, *rest = (money(1000 * (score.cost or 0) / score.rows) if score.cost else "nothing" for score in scores)
        opening = f"1,000 rows cost {about}{own}"
    else:
        own, *rest = (f"{_rounded(1000 * score.tokens / score.rows):,} tokens" for score in scores)
        count = round(1000 * first.calls / first.rows)
        opening = f"1,000 rows take {about}{counted(_rounded(count) if is_rough else count, 'call')} and {own}"
    names_by_cost: dict[str, list[str]] = {}
    for name, cost in zip(others, rest, strict=True):
        names_by_cost.setdefault(cost, []).append(name)
    against = listed(f"{cost} for {' or '.join(names)}" for cost, names in names_by_cost.items())
    return f"{opening}, against {against}." if others else f"{opening}."


def too_few_rows(first: Contender, rivals: Iterable[Contender], positions: Sequence[int]) -> str:
    """A warning if the rows are too few to say that rivals which did not clearly differ are alike."""
    gap = max((largest_hidden_gap(first.marks(positions), rival.marks(positions)) for rival in rivals), default=0)
    if gap <= _GAP_WORTH_KNOWING:
        return ""
    return f"That is too few rows to tell: a gap of {100 * gap:.0f} points could hide in them."


def rows_needed(score: Score, share: float) -> str:
    """A note on how many labelled rows a firm figure takes, if `score`, which rests on `share` of them, is rough."""
    needed = rows_for_margin(score.accuracy, _GAP_WORTH_KNOWING)
    if score.rows >= needed:
        return ""
    rows = 10 * math.ceil(needed / share / 10)  # up, or it could name as many as there are
    return f"With so few rows the figure is rough. About {rows:,} labelled rows would fix it to within 10 points."


def missed_classes(score: Score) -> str:
    """A note on the labels of which it finds fewer than half, the commonest first."""
    missed = [(total, label, found) for label, (found, total) in score.recall.items() if 2 * found < total]
    named = [f"{found:,} of {total:,} “{label}”" for total, label, found in sorted(missed, key=lambda m: -m[0])]
    return f"It misses most of some labels. In the test it found {first_few(named, _MOST_NAMED)}." if named else ""


def no_verdict(evaluation: Evaluation, contenders: Iterable[Contender], positions: Sequence[int]) -> tuple[str, str]:
    """If no answer at all was right, the scores say nothing of the contenders: what to say instead, and a note."""
    rows = [(at, contender.rows[at]) for contender in contenders for at in positions if at in contender.rows]
    if not rows or any(any(row.marks) for _, row in rows):
        return "", ""
    if not (answered := [(position, row) for position, row in rows if row.error is None]):
        _, failed = max(rows, key=lambda pair: pair[1].outcome.worth.calls > 0)  # a blank row's error is not the cause
        return f"No verdict, because every row failed. {failed.error}", ""
    position, row = answered[0]
    reply = _quoted(evaluation.shown(row))
    if not evaluation.scorer.columns:
        note = f"One reply was {reply}. Check that the scoring function gets what it expects."
        return "No verdict, because the scoring function accepted no reply.", note
    advice = "Give a schema that allows just the labels" if evaluation.schema is None else "Check the labels' form"
    label = _quoted(evaluation.scorer.label(position))
    note = f"One reply was {reply}, where the label is {label}. {advice}, or score with a function."
    return "No verdict, because no reply matched its label.", note


def _quoted(value: object) -> str:
    text = " ".join(as_text(value).split())
    return repr(text if len(text) <= 120 else f"{text[:119]}…")


def _rounded(number: float) -> int:
    return int(float(f"{number:.2g}"))
