"""Where a tool with effects may not go: wherever one task is done several times over, or only to try it."""

from __future__ import annotations

from collections.abc import Iterable

from ..base.errors import DesignError
from ..base.figures import listed
from ..config.team import TeamConfig, stages
from ..tools.given import GivenTool, has_effects, labels_of, singles
from ..tools.toolbox import list_servers

VOTES = ("MajorityVoting", "LLMCouncil", "CrossCheck")

_STAND_IN = "Use a stand-in that changes nothing or, for an MCPServer, only=[...] with its read-only tools."


def with_effects(tools: Iterable[GivenTool]) -> list[str]:
    return list(dict.fromkeys(labels_of(single for single in singles(tools) if has_effects(single))))


def refuse_effects(tools: Iterable[GivenTool], reason: str) -> None:
    """Raise DesignError if any of the tools has effects. It blocks to ask any server what its tools do."""
    list_servers(tools := list(tools), start_all=True)
    _refuse(with_effects(tools), reason, _STAND_IN)


def refuse_in_a_vote(architecture: str | None, tools: Iterable[GivenTool]) -> None:
    if architecture in VOTES:
        advice = "Let the vote decide, and give the tool to an agent that acts on the outcome."
        _refuse(with_effects(tools), f"in {architecture} every voter would act for itself", advice)


def check_effects(team: TeamConfig) -> None:
    """Raise DesignError if a vote or two stages would repeat an effect. A server's tools count once it has started."""
    earlier: set[str] = set()
    for stage in stages(team):
        tools = [tool for agent in stage.agents for tool in agent.tools or ()]
        refuse_in_a_vote(stage.architecture, tools)
        names = with_effects(tools)
        again = [name for name in names if name in earlier]
        _refuse(again, "a task that escalates would be acted on by two stages", "Leave it to one of them.")
        earlier.update(names)


def _refuse(names: list[str], reason: str, advice: str) -> None:
    if names:
        error = DesignError(f"{listed(names)} {'have' if names[1:] else 'has'} effects, and {reason}. {advice}")
        error.systemic = True
        raise error
