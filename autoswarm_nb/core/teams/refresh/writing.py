"""An answer written anew from results that have moved, in one call and with no tools."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel

from ...analysis.charts.periods import without_periods
from ...analysis.charts.words import in_words
from ...analysis.prepared import PreparedContext
from ...base.prompts import prompt_text
from ...base.structured import answer_schema_of, as_text
from ...config.agent import route_of
from ...config.team import every_agent
from ...engine.agent_runner import AgentRunner
from ...engine.conversation import history_for
from ...engine.history import calls_text
from ...engine.prompt import Prompt, Turn, fitted, system_prompt
from ...engine.session import Session
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall


async def written(
    session: Session,
    source: PreparedContext,
    turn: RunLog,
    calls: Sequence[ToolCall],
    before: ev.Answered | None,
    own_names: Mapping[str, str],
) -> ev.Answered:
    """The old answer is not shown to the model, which would repeat its figures and its conclusions."""
    assert turn.team is not None
    agents = every_agent(turn.team)
    agent = next((agent for agent in agents if before and agent.agent_name == before.speaker), agents[-1])
    session.check_price(route := route_of(agent))
    runner = AgentRunner(session, agent, route, source)
    instruction = prompt_text("teams/refresh")
    if runner.profile.queries_as_code:  # code copies out the rows for such a model
        instruction = prompt_text("models/word_the_result")
    results, history = Turn("Tools", calls_text(calls)), history_for(turn, route.traits)
    prompt = Prompt(system_prompt(agent, turn.team.rules, None), turn.context, turn.task, [results], instruction)
    prompt = fitted(replace(prompt, history=history), runner.profile, agent.max_tokens)
    if before and isinstance(before.value, BaseModel) and (schema := answer_schema_of(type(before.value))):
        value = await runner.decide(prompt, schema, "reply")
        return ev.Answered(agent.agent_name, as_text(value), value)
    reply, _ = await runner.reply(prompt)
    text = source.finished(_with_new_names(reply.text, own_names), calls, runner.profile)
    return ev.Answered(agent.agent_name, text, text)


def is_dated_name(name: str) -> bool:
    return without_periods(in_words(name)) != in_words(name)


def _with_new_names(text: str, own_names: Mapping[str, str]) -> str:
    """The queries still read `sales_2023`, and a model would put this year's figures down to that table."""
    for old, new in own_names.items():
        if is_dated_name(old) and not old.isalpha():  # "march" alone is also a word of the answer
            text = re.sub(rf"(?i)\b{re.escape(old)}\b", new, text)
    return text
