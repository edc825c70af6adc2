"""AgentRearrange: steps in series and in parallel, as a flow says."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..agent import Agent
from ..briefing import Turn
from ..flow import parse_flow
from .graphs import layered, looping, members
from .registry import Manual, register_architecture
from .roster import ANSWER_NOW, named, replies

if TYPE_CHECKING:
    from ..stage import Stage
    from ..team import Team


def _steps(team: Team) -> list[list[Agent]]:
    agents = named(team.agents)
    return [[agents[name] for name in step] for step in parse_flow(team.flow, agents)]


@register_architecture(
    "AgentRearrange",
    title="A custom flow",
    when="a mix of serial and parallel steps, set by rearrange_flow",
    check=_steps,
    calls=lambda team: team.max_loops * sum(map(replies, _steps(team))),
    graph=lambda team: layered(*map(members, _steps(team)), repeat=looping(team, -1, 0, "passes")),
    _manual=Manual(loops="passes over the flow", calls="L × names in the flow", path="L × steps"),
)
async def rearrange(stage: Stage) -> Turn:
    """Each step of the flow sees all the steps before it. The last step's replies are the answer."""
    *earlier, last = _steps(stage.team) * stage.max_loops
    turns: list[Turn] = []
    for step in earlier:
        turns += await stage.gather(stage.ask(agent, sees=turns) for agent in step)
    if len(last) == 1:
        return await stage.ask(last[0], ANSWER_NOW if turns else "", sees=turns, final=True)
    return stage.combined(await stage.gather(stage.ask(agent, sees=turns) for agent in last))
