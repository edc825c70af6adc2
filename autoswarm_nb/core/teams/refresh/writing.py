"""An answer written anew from results that have moved, in one call and with no tools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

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
    session: Session, source: PreparedContext, turn: RunLog, calls: Sequence[ToolCall], before: ev.Answered | None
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
    text = source.finished(reply.text, calls, runner.profile)
    return ev.Answered(agent.agent_name, text, text)
