"""The reasons not to trust an answer. `run.doubts`, the views, the report and the command all give these."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.figures import first_few
from ..record import events as ev
from ..record.log import RunLog
from ..record.steps import step_warnings, steps_of
from .doubt import Doubt

_SHORTEST_ECHO_WORDS = 3


def is_analysis(log: RunLog) -> bool:
    """Whether a run has evidence to show. Any other loads none of the code or styles for that."""
    return log.has_evidence or log.verify or log.previous is not None


def doubts_of(log: RunLog) -> list[Doubt]:
    return list({doubt.text: doubt for doubt in _doubts(log)}.values()) if log.has_a_finding else []


def doubts_of_a_run(log: RunLog) -> list[Doubt]:
    """Those of its answer or, since a refresh renews the whole conversation, of all its answers."""
    if not (log.is_refreshed and log.previous):
        return doubts_of(log)
    turns = enumerate(log.conversation, 1)
    return [Doubt(f"Question {number}: {doubt}", doubt.call) for number, turn in turns for doubt in doubts_of(turn)]


def agreement_words(log: RunLog) -> str:
    """What a CrossCheck found. Models repeat their own mistakes, so it never says "checked" or "confirmed"."""
    if (compared := log.last(ev.Compared)) is None or not compared.agreed:
        return ""
    return f"Worked out {len(compared.results)} times, with the same result. That can still be the same mistake."


def _doubts(log: RunLog) -> Iterator[Doubt]:
    if _is_an_echo(log):
        yield Doubt("The model only repeated the task, so this is no answer. Use a stronger model.")
    if (compared := log.last(ev.Compared)) and compared.results and not compared.agreed:
        yield Doubt(_disagreement(compared.results))
    yield from (Doubt(text) for refreshed in log.all(ev.Refreshed) for text in refreshed.doubts)
    if is_analysis(log):
        from .evidence.cautions import doubts_from_evidence
        from .referents import ignored_referents

        yield from map(Doubt, ignored_referents(log))
        yield from doubts_from_evidence(log)
    yield from map(Doubt, step_warnings(steps_of(log.events), log.status))


def _disagreement(results: tuple[str, ...]) -> str:
    if len(results) == 1:
        return "Only one attempt gave a usable result, so nothing confirms it."
    distinct = list(dict.fromkeys(results))
    which = f": {first_few(distinct, 4, ', against ')}" if distinct[1:] else ""
    return f"Worked out {len(results)} times, the results differed{which}. Compare the queries."


def _is_an_echo(log: RunLog) -> bool:
    task, answer = (re.findall(r"\w+", text.casefold()) for text in (log.task, log.answer_text or ""))
    # A text to be corrected or translated may rightly come back as it was, but then it follows an instruction.
    return isinstance(log.answer, str) and len(task) >= _SHORTEST_ECHO_WORDS and answer in (task, ["task", *task])
