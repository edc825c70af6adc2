"""What a run will take, worked out without calling a model."""

from __future__ import annotations

from dataclasses import dataclass

from ..config.agent import DEFAULT_MAX_TOKENS, reply_cap, route_of
from ..config.team import TeamConfig
from ..engine.prompt import system_prompt
from ..models import tokens
from . import registry

_INSTRUCTION_TOKENS = 400


@dataclass(frozen=True)
class Estimate:
    """Ranges run from the shortest possible replies to every reply filling its `max_tokens`.

    Retries, repairs and tool rounds come on top.
    """

    calls: int
    """The most calls; `min_calls` is lower for an architecture that can stop early."""
    min_calls: int
    tokens: tuple[int, int]
    usd: tuple[float, float] | None
    """None when a price is unknown."""


def estimate(team: TeamConfig, task: str, rows: int) -> Estimate:
    architecture = registry.find(team.architecture)
    least, most = architecture.call_range(team)
    routes = [route_of(agent) for agent in team.agents]
    prompts = [tokens.likely(system_prompt(agent, team.rules)) for agent in team.agents]
    caps = [reply_cap(agent, route) for agent, route in zip(team.agents, routes, strict=True)]
    if any(node["kind"] == "helper" for node in architecture.graph(team).nodes.values()):
        prompts.append(0)
        caps.append(caps[0] if routes[0].traits.profile.reply_tokens else DEFAULT_MAX_TOKENS)
    window = max(route.traits.context_window or float("inf") for route in routes)
    opening = tokens.likely(task) + max(prompts) + _INSTRUCTION_TOKENS
    # At worst each call reads every reply before it.
    high_in = sum(int(min(opening + call * max(caps), max(window, opening))) for call in range(most))
    low, high = (least * (tokens.likely(task) + min(prompts)) // 2, least), (high_in, most * max(caps))
    prices = [route.traits.price for route in routes if route.traits.price is not None]
    usd = rows * min((p.of(*low) for p in prices), default=0), rows * max((p.of(*high) for p in prices), default=0)
    return Estimate(
        rows * most, rows * least, (rows * sum(low), rows * sum(high)), usd if len(prices) == len(routes) else None
    )
