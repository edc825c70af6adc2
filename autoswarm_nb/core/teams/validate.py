"""Whether a team can run. It costs nothing to ask."""

from __future__ import annotations

from ..architectures import registry
from ..base.errors import DesignError
from ..base.limits import MAX_AGENTS, MAX_LOOPS, MAX_PACK, check_count
from ..config.agent import AgentConfig, check_agent
from ..config.budget import check_budget
from ..config.team import TeamConfig, check_unique, stages
from .examples import check_examples, check_matching


def validate(team: TeamConfig) -> None:
    for stage in stages(team):
        _validate_stage(stage)


def _validate_stage(team: TeamConfig) -> None:
    for agent in team.agents:
        if not isinstance(agent, AgentConfig):
            raise TypeError(
                f"A team is made of Agent objects, not {type(agent).__name__}. "
                "Turn specs into agents with builder.create_agents_from_specs."
            )
        check_agent(agent)
    check_count("max_loops", team.max_loops, most=MAX_LOOPS)
    check_count("max_concurrency", team.max_concurrency)
    check_count("pack", team.pack, most=MAX_PACK)
    check_budget(team.budget)
    if team.examples is not None:
        check_examples(team.examples)
    check_matching(team.matched_by)
    if not (isinstance(team.min_confidence, int | float) and 0 <= team.min_confidence <= 1):
        raise ValueError(f"min_confidence must be from 0 to 1, not {team.min_confidence!r}.")
    architecture = registry.find(team.architecture)
    if team.examples and not team.agents:  # the examples answer by themselves
        return
    if not architecture.min_agents <= len(team.agents) <= MAX_AGENTS:
        raise DesignError(
            f"{architecture.name} needs from {architecture.min_agents} to {MAX_AGENTS:,} agents, "
            f"and the team has {len(team.agents):,}." + ("" if team.agents else " With none, it can only match rows.")
        )
    check_unique(agent.agent_name for agent in team.agents)
    if architecture.check is not None:
        architecture.check(team)
