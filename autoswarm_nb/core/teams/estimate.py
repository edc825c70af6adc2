"""What a run will take, worked out without calling a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..architectures import registry
from ..base.display import Displayed
from ..base.structured import as_text
from ..config.agent import DEFAULT_MAX_TOKENS, reply_cap, route_of
from ..config.team import TeamConfig, every_agent, pack_of, stages
from ..engine.prompt import system_prompt
from ..models import tokens
from ..models.protocol import Price
from .examples import SHOWN

_INSTRUCTION_TOKENS = 400


@dataclass(frozen=True)
class Estimate(Displayed):
    """The calls, tokens and cost of a run, from the shortest replies to every reply filling its `max_tokens`.

    Retries, repairs and tool rounds come on top. After a sample, they are instead what that makes likely.
    """

    calls: int
    """The most calls; `min_calls` is lower for a team that can stop early."""
    min_calls: int
    tokens: tuple[int, int]
    usd: tuple[float, float] | None
    """None when a price is unknown."""


@dataclass(frozen=True)
class TaskSize:
    """The tokens of a task and its context: a count that it cannot fall below, and a generous one."""

    least: float
    most: float

    @classmethod
    def of(cls, tasks: Iterable[str], certain: str = "", possible: str = "") -> TaskSize:
        """The mean of the tasks, with a text that is certain to go with each and one that may."""
        sizes = [(tokens.at_least(task), tokens.likely(task)) for task in tasks] or [(0, 0)]
        least, most = (sum(column) / len(sizes) for column in zip(*sizes, strict=True))
        return cls(least + tokens.at_least(certain), most + tokens.likely(certain + possible))

    def plus(self, image_tokens: float) -> TaskSize:
        """This size with images added. The low end counts a tenth of their tokens, as some providers do."""
        return TaskSize(self.least + image_tokens / 10, self.most + image_tokens)


def call_range(team: TeamConfig) -> tuple[int, int]:
    """The fewest and the most calls: at best the first stage is sure, and at worst every stage works."""
    ranges = [_calls(stage) for stage in stages(team)]
    return ranges[0][0], sum(most for _, most in ranges)


def estimate(team: TeamConfig, size: TaskSize, rows: int) -> Estimate:
    least, most = call_range(team)
    prompts = [tokens.at_least(system_prompt(agent, team.rules)) for agent in team.agents]
    floor = _cost(team, least * int(size.least + min(prompts, default=0)), least, min)
    ceilings = [_cost(stage, *_most_tokens(stage, size), max) for stage in stages(team) if stage.agents]
    is_priced = all(route_of(agent).traits.price for agent in every_agent(team))
    high_tokens, high_usd = sum(count for count, _ in ceilings), sum(usd for _, usd in ceilings)
    # At best every pack is full, and at worst the rows are so long that each goes alone.
    fewest = math.ceil(rows / pack_of(team)) if team.escalate is None else rows
    usd = (fewest * floor[1], rows * high_usd) if is_priced else None
    return Estimate(rows * most, fewest * least, (fewest * floor[0], rows * high_tokens), usd)


def _calls(stage: TeamConfig) -> tuple[int, int]:
    return registry.find(stage.architecture).call_range(stage) if stage.agents else (0, 0)


def _cost(stage: TeamConfig, read: int, written: int, pick: Callable[[list[float]], float]) -> tuple[int, float]:
    prices = [route_of(agent).traits.price or Price(0, 0) for agent in stage.agents]
    return read + written, pick([price.of(read, written) for price in prices] or [0.0])


def _most_tokens(stage: TeamConfig, size: TaskSize) -> tuple[int, int]:
    """The most tokens that a stage reads and writes. At worst each call reads every reply before it."""
    _, most = _calls(stage)
    routes = [route_of(agent) for agent in stage.agents]
    caps = [reply_cap(agent, route) for agent, route in zip(stage.agents, routes, strict=True)]
    if any(node["kind"] == "helper" for node in registry.find(stage.architecture).graph(stage).nodes.values()):
        caps.append(caps[0] if routes[0].traits.profile.reply_tokens else DEFAULT_MAX_TOKENS)
    window = max(route.traits.context_window or float("inf") for route in routes)
    prompt = max(tokens.likely(system_prompt(agent, stage.rules)) for agent in stage.agents)
    shown = stage.examples if stage.shows_examples else None
    example = max((tokens.likely(e["task"] + as_text(e["answer"])) for e in shown or ()), default=0)
    opening = size.most + prompt + SHOWN * example + _INSTRUCTION_TOKENS
    return sum(int(min(opening + call * max(caps), max(window, opening))) for call in range(most)), most * max(caps)
