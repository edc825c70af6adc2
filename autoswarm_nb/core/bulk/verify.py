"""`map(verify=True)`: each row's values are looked for in its own text, and those not found go back once."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..analysis.extraction.check import Check, check
from ..analysis.extraction.fields import Extracted, looked_for
from ..analysis.extraction.row_text import RowText
from ..base import loop
from ..base.errors import BudgetExceeded, ModelError
from ..base.figures import first_few
from ..base.prompts import prompt_text
from ..config.team import every_tool, stages
from ..engine.coordinator import Coordinator
from ..engine.prompt import Turn
from ..engine.session import Session
from ..record import events as ev
from ..teams.cascade import ReadyTeam
from ..tools.toolbox import servers_running

_MOST_SENT_BACK = 30
_LONGEST_VALUE_SENT = 200


def what_is_left_out(schema: Any) -> str:
    """A notice of the fields that are not looked for, or "". Refuses a schema for which no check could ever fail."""
    fields = {} if schema is None else looked_for(schema)
    left_out = first_few((name for name, is_looked_for in fields.items() if not is_looked_for), 12)
    if fields and not any(fields.values()):
        raise ValueError(
            f"There is nothing to verify: the schema has only labels, flags or summaries ({left_out}), "
            "which do not stand in a row's text. Leave verify out, and review a sample of the rows instead."
        )
    return left_out and f"Not verified, being labels, flags or summaries: {left_out}."


async def has_unverified(answer: Any, schema: Any, cells: Sequence[str]) -> bool:
    return await loop.in_thread(lambda: bool(check(answer, schema, RowText(cells)).unverified))


async def verify_row(session: Session, ready: ReadyTeam, schema: Any, cells: Sequence[str]) -> None:
    """Check the run's answer, and record the result. A second answer stands only if it is better."""
    log = session.log
    answered = log.last(ev.Answered)
    assert answered is not None
    text = await loop.in_thread(lambda: RowText(cells))
    first = await loop.in_thread(lambda: check(answered.value, schema, text))
    best = first
    # What a model read in an image is in no text, however often it is asked.
    if first.unverified and not text.has_images and (turn := await _ask_again(session, ready, answered, first)):
        value = turn.value if turn.typed else turn.text
        second = await loop.in_thread(lambda: check(value, schema, text))
        if _is_better(second, first):
            best = second
            log.emit(ev.Answered(turn.speaker, turn.text, value))
    log.emit(_as_event(best, first, text))


async def _ask_again(session: Session, ready: ReadyTeam, answered: ev.Answered, first: Check) -> Turn | None:
    """None if no agent gave the answer, or if asking fails. The paid answer then stands, with its fields named."""
    assessed = session.log.last(ev.Assessed)
    stage = list(stages(ready.team))[assessed.level if assessed else 0]
    if not stage.agents:
        return None
    agent = next((agent for agent in stage.agents if agent.agent_name == answered.speaker), stage.agents[-1])
    values = "; ".join(map(_in_words, first.unverified[:_MOST_SENT_BACK]))
    instruction = prompt_text("bulk/look_again").format(values=values)
    try:
        async with servers_running(every_tool(stage)):
            coordinator = Coordinator(session, stage, ready.context, ready.answer_schema)
            return await coordinator.ask_again(agent, instruction, [Turn(answered.speaker, answered.text)])
    except (ModelError, BudgetExceeded):
        return None


def _in_words(field: Extracted) -> str:
    value = field.value
    spelt = json.dumps(value[:_LONGEST_VALUE_SENT], ensure_ascii=False) if isinstance(value, str) else value
    return f"{field.path} = {spelt}"


def _is_better(second: Check, first: Check) -> bool:
    """Fewer values are missing, and not because found ones were dropped or swapped for others."""
    now = {(tuple(field.words), field.value) for field in second.found}
    has_kept = all((tuple(field.words), field.value) in now for field in first.found)
    return has_kept and bool(second.found) and len(second.unverified) < len(first.unverified)


def _as_event(best: Check, first: Check, text: RowText) -> ev.ValuesChecked:
    evidence = {field.path: text.evidence_at(place) for field, place in best.found.items()}
    for field in first.unverified:
        if field.path in evidence:
            evidence[field.path]["first_answer"] = str(field.value)
    return ev.ValuesChecked(tuple(field.path for field in best.unverified), evidence)
