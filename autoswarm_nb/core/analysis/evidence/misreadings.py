"""Sentences that the results do not bear out, though each of their numbers may be there."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...record.log import RunLog
from ..excerpt import NUMBER_TYPES, Excerpt
from .exhibits import result_of
from .sentences import sentences_of

_CLAUSE_END = re.compile(r"[,;]\s|\b(?:and|while|whereas|but)\b")
_DESCRIBED_NAME = re.compile(r"(?:one of|e\.g\.|',) '([A-Z][^']{3,}(?='))")
_EXTREME = re.compile(r"\bthe (?:(?P<high>highest|largest|biggest)|lowest|smallest|fewest)\b", re.IGNORECASE)
_QUALIFIED = re.compile(r"\b(?:not|among|one of|after|behind|than|within|except|growth|change|drop|fall|rise)\b|n't")


def misreadings(log: RunLog) -> Iterator[str]:
    calls = [event.call for turn in log.conversation for event in turn.tool_runs]
    if not (results := list(filter(None, map(result_of, calls)))):
        return
    sentences = [sentence.text for sentence in sentences_of(log.answer_text or "") if not sentence.cells]
    known = " ".join(
        [*(turn.task for turn in log.conversation), *(f"{call.arguments} {call.result}" for call in calls)]
    ).casefold()
    unseen = [name for name in dict.fromkeys(_DESCRIBED_NAME.findall(log.context)) if name.casefold() not in known]
    for name in unseen:
        if any(_names(sentence, name) for sentence in sentences if re.search(r"\d", sentence)):
            yield f"The answer gives a figure beside {name}, which is in no result."
    for clause in (
        clause for sentence in sentences if not _QUALIFIED.search(sentence) for clause in _CLAUSE_END.split(sentence)
    ):
        if found := _EXTREME.search(clause):
            verdicts = [
                verdict for result in results for verdict in _is_extreme(result, clause, is_high=bool(found["high"]))
            ]
            if verdicts and not any(verdicts):
                yield f"The results do not bear out “{clause.strip()[:120]}”."


def _names(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _is_extreme(result: Excerpt, clause: str, *, is_high: bool) -> Iterator[bool]:
    """For each column of amounts, whether the one row that the clause names has its extreme."""
    labels = [index for index, kind in enumerate(result.types) if kind not in NUMBER_TYPES]
    if len(labels) != 1:
        return
    named = [row for row in result.rows if (label := row[labels[0]]) and _names(clause, label)]
    for column in filter(result.holds_amounts, range(len(result.columns)) if len(named) == 1 else ()):
        values = [float(cell) for row in result.rows if row[labels[0]] and (cell := row[column])]
        if own := named[0][column]:
            yield float(own) == (max if is_high else min)(values)
