"""The design for a small model that has a free hand: it says what the task needs and who suits it, and no more.

A small model can sort a task and name a profession. The jobs that it writes for itself overlap, so that each agent
repeats the one before. Here each need has a team of a set shape, which is one agent unless more do better.
"""

from __future__ import annotations

import json
import re
from typing import Any, Literal, get_args

from pydantic import BaseModel

from ..base.prompts import prompt_text
from ..base.structured import JsonSchema
from ..formats.specs import ToolAgentSpec
from ..tools.python import Python
from .compact_request import told_apart
from .request import TEXT, DesignRequest, Proposal, choice_of, object_of

Need = Literal["advise", "write", "explain", "calculate"]

# Told the needs in words, a small model gives one of them to nearly every task. It follows examples.
_EXAMPLES: list[tuple[str, Need, str]] = [
    ("How can I sleep better on night shifts?", "advise", "Doctor"),
    ("Suggest two slogans for a gym.", "write", "Copywriter"),
    ("How do tides work?", "explain", "Science Teacher"),
    ("Al ran 5 km, Jo 7 and Mo 4. Who is nearest the average?", "calculate", "Analyst"),
    ("Our deliveries got 20% slower in May. Why, and what now?", "advise", "Logistics Manager"),
]
_TITLE = TEXT | {"pattern": "^[A-Z][A-Za-z]{1,19}([ -][A-Za-z]{2,20}){0,3}$"}
_ANGLES = {"job_diagnose": "Notes what lies behind the question", "job_propose": "Notes what to do"}
_SOLO = {"write": "Writes the text", "explain": "Explains"}
_NOTE_TOKENS = 140
"""The cap on an adviser's note, which brings a limit of 40 words. The answer's writer would copy a longer one."""


class _Staffing(BaseModel, defer_build=True):
    need: Need
    job_title: str
    colleague_job_title: str
    topic: str


class StaffingRequest(DesignRequest):
    def foregone(self) -> Proposal | None:
        if not self.has_tables or not all(isinstance(tool, Python) for tool in self.tools.values()):
            return None
        job = prompt_text("design/job_analyse")
        analyst = ToolAgentSpec(agent_name="Analyst", description="Queries the data", system_prompt=job)
        return Proposal(name="Analysis", agents=[analyst], swarm_type="CrossCheck")

    def system_prompt(self, base: str) -> str:
        shown = (f"{task}\n{json.dumps({'need': need, 'job_title': title})}" for task, need, title in _EXAMPLES)
        return "\n".join([prompt_text("design/small_staffing"), "", *shown])

    def schema(self) -> JsonSchema:
        titles = {"job_title": _TITLE, "colleague_job_title": _TITLE, "topic": _TITLE}
        return object_of("Staffing", {"need": choice_of(get_args(Need))} | titles)

    def proposal(self, reply: Any) -> Proposal:
        staffing = _Staffing.model_validate(reply)
        titles = [_tidied(staffing.job_title), _tidied(staffing.colleague_job_title)]
        if titles[0] == titles[1]:
            titles[1] = "Planner"
        if staffing.need == "calculate":
            # Given a profession or told how to work, the model shortens its working and gets more sums wrong.
            plain = prompt_text("design/job_calculate")
            agents = [ToolAgentSpec(agent_name=titles[0], description="Works it out step by step", system_prompt=plain)]
        elif staffing.need != "advise":
            agents = [_expert(titles[0], _SOLO[staffing.need], f"job_{staffing.need}")]
        elif self.tools or self.most_agents == 1:  # each adviser would call the same tools again
            agents = [_expert(titles[0], "Advises", "job_advise")]
        else:
            advisers = zip(titles, _ANGLES.items(), strict=True)
            agents = [_expert(title, part, job, max_tokens=_NOTE_TOKENS) for title, (job, part) in advisers]
            agents = [*agents[: self.most_agents - 1], _expert("Lead Adviser", "Writes the answer", "job_advise")]
        for agent, name in zip(agents, told_apart(str(agent.agent_name) for agent in agents), strict=True):
            agent.agent_name, agent.tools = name, list(self.tools)
        architecture = "MixtureOfAgents" if len(agents) > 2 else "SequentialWorkflow"
        return Proposal(name=staffing.topic, agents=agents, swarm_type=architecture)


def _expert(title: str, description: str, job: str, **settings: Any) -> ToolAgentSpec:
    system_prompt = f"You are an experienced {title}. " + prompt_text(f"design/{job}")
    return ToolAgentSpec(agent_name=title, description=description, system_prompt=system_prompt, **settings)


def _tidied(title: str) -> str:
    """The first title of a pair such as "Accountant or Analyst", whose second the pattern may have cut short."""
    return re.split(r" (?:or|and)\b", title)[0]
