"""What a team has to beat: one generalist who has all that the team has, asked once or several times."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ..base.prompts import prompt_text
from ..config.agent import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, AgentConfig, profile_of
from ..config.team import AnyTeam, TeamConfig, every_agent, every_tool, stages
from ..engine.coordinator import Coordinator, Procedure
from ..engine.prompt import Turn
from ..formats.specs import joined_rules
from ..models.connection import args_for
from ..tools.given import GivenTool, name_of


def single_agent(team: AnyTeam, *, model_name: str | None = None, sampled: bool = False) -> AnyTeam:
    """A team of one, with this team's instructions, tools and examples, by default on its first agent's model."""
    first = (agents := every_agent(team))[0]
    agent = team.agent_type(
        "Generalist",
        system_prompt="\n\n".join(filter(None, [prompt_text("evaluation/generalist"), instructions_of(team)])),
        model_name=model_name or first.model_name,
        max_tokens=max(agent.max_tokens or DEFAULT_MAX_TOKENS for agent in agents),
        # At zero, every sample would be the same.
        temperature=DEFAULT_TEMPERATURE if sampled and first.temperature == 0 else first.temperature,
        tools=tools_of(team),
        llm_args=args_for(model_name or first.model_name, given_for=first.model_name, llm_args=first.llm_args or {}),
    )
    if profile_of(agent) is not profile_of(first):
        agent.max_tokens = profile_of(agent).reply_tokens or DEFAULT_MAX_TOKENS
    alone = like(team, [agent], rules=rules_of(team))
    if taught := next((stage for stage in stages(team) if stage.examples), None):
        alone.examples, alone.matched_by, alone.shows_examples = (
            taught.examples,
            taught.matched_by,
            taught.shows_examples,
        )
    return alone


def like(
    team: AnyTeam, agents: Sequence[AgentConfig], architecture: str = "SequentialWorkflow", **design: Any
) -> AnyTeam:
    """Another design, with this team's class, task, budget, cache and concurrency."""
    settings = {name: getattr(team, name) for name in ("task", "budget", "cache", "max_concurrency")}
    return type(team)(agents, architecture, **settings | design)


def instructions_of(team: TeamConfig) -> str:
    """What the agents are told, which is often where the labels are defined."""
    told = (
        " ".join(filter(None, [(agent.system_prompt or agent.agent_description or "").strip(), agent.goal]))
        for agent in every_agent(team)
    )
    lines = [f"- {text}" for text in dict.fromkeys(told) if text and prompt_text("evaluation/generalist") != text]
    return "\n".join([prompt_text("evaluation/colleagues"), *lines]) if lines else ""


def rules_of(team: TeamConfig) -> str | None:
    distinct = list(dict.fromkeys(stage.rules for stage in stages(team)))
    return distinct[0] if len(distinct) == 1 else joined_rules(*distinct)


def tools_of(team: TeamConfig) -> list[GivenTool]:
    return list({name_of(tool) if callable(tool) else tool: tool for tool in every_tool(team)}.values())


def samples_to_match(team_steps: float, single_steps: float) -> int:
    """The number of votes that takes about as many steps as the team: odd, so that ties are rare, and at least 3."""
    return max(round(team_steps / single_steps) | 1, 3)


def majority_of(samples: int, key: Callable[[Any], str]) -> Procedure:
    """A procedure that votes. Unlike MajorityVoting it counts only what is scored, and ties go to the earliest."""

    async def vote(coordinator: Coordinator) -> Turn:
        asked = (coordinator.ask(coordinator.agents[0], final=True) for _ in range(samples))
        turns = await coordinator.gather(asked, tolerant=True)
        votes = Counter(key(turn.value) for turn in turns)
        return max(turns, key=lambda turn: votes[key(turn.value)])

    return vote
