"""What a team has to beat: one generalist with the team's model, tools and rules, asked once or several times."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..config.agent import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, AgentConfig
from ..config.team import TeamConfig
from ..engine.coordinator import Coordinator, Procedure
from ..engine.prompt import Turn
from ..tools.function import name_of

_GENERALIST = (
    "You are a careful expert in whatever the task concerns. Do the whole task yourself, follow its instructions "
    "exactly, and answer in the form that it asks for."
)


def single_agent(team: TeamConfig, *, sampled: bool = False) -> TeamConfig:

    first = team.agents[0]
    tools = {name_of(tool): tool for agent in team.agents for tool in agent.tools or ()}
    agent = AgentConfig(
        "Generalist",
        system_prompt=_GENERALIST,
        model_name=first.model_name,
        max_tokens=max(agent.max_tokens or DEFAULT_MAX_TOKENS for agent in team.agents),
        # At zero, every sample would be the same.
        temperature=DEFAULT_TEMPERATURE if sampled and first.temperature == 0 else first.temperature,
        tools=list(tools.values()),
        llm_args=first.llm_args,
    )
    return TeamConfig(
        [agent], rules=team.rules, budget=team.budget, cache=team.cache, max_concurrency=team.max_concurrency
    )


def samples_to_match(team_steps: float, single_steps: float) -> int:
    """An odd number, so that ties are rare, and enough to be a vote."""
    return max(round(team_steps / single_steps) | 1, 3)


def majority_of(samples: int, key: Callable[[Any], str]) -> Procedure:
    """Unlike MajorityVoting, this counts only what is scored, and a tie goes to the earliest sample at no cost."""

    async def vote(stage: Coordinator) -> Turn:
        turns = await stage.gather((stage.ask(stage.agents[0], final=True) for _ in range(samples)), tolerant=True)
        votes = Counter(key(turn.value) for turn in turns)
        return max(turns, key=lambda turn: votes[key(turn.value)])

    return vote
