"""What stands above the frame of a match: who answered how many rows, and some pairs side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..base.figures import counted, spend_parts
from ..bulk.map import models_of
from ..bulk.marks import SURE
from ..matching.result import Matching
from ..matching.sides import Side
from ..matching.verdicts import GUESS, WORDS
from ..render import markup
from . import plain

_PAIRS_SHOWN = 5
_WHO = {WORDS: "Clear, with no call", GUESS: "Guessed, with no model", None: "Undecided"}
_TONES = {WORDS: "good", GUESS: "warn", None: "bad"}


def matching_bundle(matching: Matching, saved: str = "") -> markup.Bundle:
    verdicts = matching.verdicts
    spent = spend_parts(matching.usage) if matching.usage.calls else ["no new calls"]
    cost = markup.DOT.join([*dict.fromkeys(models_of(matching.team)), *spent])
    rated = sorted((verdict.confidence, at) for at, verdict in enumerate(verdicts) if verdict.confidence is not None)
    doubtful = [at for confidence, at in rated if confidence < SURE]
    doubtful.sort(key=lambda at: not verdicts[at].is_match)
    sure = [at for confidence, at in reversed(rated) if confidence >= SURE and verdicts[at].is_match]
    cautions = "".join(markup.callout("caution", "", text) for text in matching.cautions)
    to_check = f"{counted(len(doubtful), 'row')}{markup.DOT}check them with review()"
    html = (
        markup.heading(matching.headline, markup.line(saved), "Incomplete" if matching.undecided else "", "warn")
        + markup.block("body", cautions, _counts(matching), markup.notices(matching.notes[:1]))
        + markup.section("Doubtful", to_check, _pairs(matching, doubtful[:_PAIRS_SHOWN]), opened=True)
        + markup.section(
            "Likely matches", counted(len(sure), "row"), _pairs(matching, _spread(sure)), opened=not doubtful
        )
        + markup.details(markup.line(cost), markup.block("body", markup.notices(matching.notes[1:])))
    )
    return markup.bundled(
        html, plain.lines(f"{matching.headline}. {saved}".strip(), *matching.cautions, summary(matching), cost)
    )


def summary(matching: Matching) -> str:
    counts = Counter(verdict.answered_by for verdict in matching.verdicts)
    return " ".join([*(f"{_who(who)}: {count:,}." for who, count in counts.most_common()), matching.notes[0]])


def _who(answered_by: str | None) -> str:
    return _WHO.get(answered_by, f"Answered by {answered_by}")


def _counts(matching: Matching) -> str:
    counts = Counter((verdict.answered_by, verdict.is_match) for verdict in matching.verdicts)
    rows = []
    for who in sorted(dict.fromkeys(who for who, _ in counts), key=lambda who: (who != WORDS, who is None)):
        matched, others = counts[who, True], counts[who, False]
        bar = markup.bar(0, (matched + others) / counts.total(), _TONES.get(who, "busy"))
        figures = [f"{matched:,}", f"{others:,}"] if who else ["", ""]
        rows.append([markup.line(_who(who), 60), bar, f"{matched + others:,}", *figures])
    kinds = ["Duplicate", "First of its kind"] if matching.sides.is_one_table else ["Match", "No match"]
    return markup.grid(["", "", "Rows", *kinds], rows, numeric=(2, 3, 4)) if rows else ""


def _spread(positions: Sequence[int]) -> Sequence[int]:
    """From the surest to the least sure, so that the few shown do not flatter the rest."""
    return positions[:: -(-len(positions) // _PAIRS_SHOWN) or 1]


def _pairs(matching: Matching, positions: Sequence[int]) -> str:
    sides, rows = matching.sides, []
    for position in positions:
        verdict = matching.verdicts[position]
        mark = markup.mark("same", "good") if verdict.is_match else markup.mark("not the same")
        why = f"{mark} {verdict.confidence:.0%}<br>{markup.quiet(markup.line(verdict.reason))}"
        rows.append(
            [_row(sides.left, position), "" if verdict.other is None else _row(sides.right, verdict.other), why]
        )
    header = ["Row", "Earlier row", "Verdict"] if sides.is_one_table else ["Left", "Right", "Verdict"]
    return markup.grid(header, rows) if rows else ""


def _row(side: Side, position: int) -> str:
    main, details = side.parts(position)
    text = markup.DOT.join((main or details).values())
    return f"<bdi>{markup.line(text)}</bdi><br>{markup.quiet(f'row {markup.line(side.name_of(position), 40)}')}"
