"""A team's settings, and what follows from them."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from ..base.errors import DesignError
from ..models import connection
from ..models.profile import Profile, tightest
from ..models.wrappers.cache import Cache
from .agent import AgentConfig, profile_of
from .budget import Budget
from .flow import left_out

Context = Mapping[str, Any] | None


class TeamConfig:
    agent_type: ClassVar[type[AgentConfig]] = AgentConfig
    """The class of the agents that are made for this kind of team: by the boss, from a file, or as helpers."""
    data_names: tuple[str, ...] = ()
    """What `context` held when the team was saved. A file keeps the names, and not the data."""

    def __init__(
        self,
        agents: Iterable[AgentConfig],
        architecture: str = "SequentialWorkflow",
        *,
        flow: str | None = None,
        name: str = "Team",
        description: str = "",
        rules: str | None = None,
        task: str | None = None,
        max_loops: int = 1,
        budget: Budget | None = None,
        cache: Cache = None,
        max_concurrency: int = 64,
    ) -> None:
        self.agents: Sequence[AgentConfig] = [agents] if isinstance(agents, AgentConfig) else list(agents)
        self.architecture = architecture
        self.flow = flow
        self.name = name
        self.description = description
        self.rules = rules
        self.task = task
        self.max_loops = max_loops
        self.budget = budget
        self.cache = cache
        self.max_concurrency = max_concurrency
        self.context: Context = None
        """The data that the team was designed with."""
        self.design_run: Any = None
        self.__post_init__()

    def __post_init__(self) -> None:
        """Checking a team takes the architectures, which only a subclass can know."""

    def __repr__(self) -> str:
        return f"<Team {self.name!r}: {self.architecture} of {', '.join(agent.agent_name for agent in self.agents)}>"


AnyTeam = TypeVar("AnyTeam", bound=TeamConfig)


def snapshot(team: AnyTeam) -> AnyTeam:
    """A copy, of the same class, that later edits to the team or its agents do not reach."""
    copied = copy.copy(team)
    copied.agents = [copy.copy(agent) for agent in team.agents]
    return copied


def portable(team: AnyTeam) -> AnyTeam:
    """A snapshot without the user's data or the record of its design, to be sent to another process."""
    copied = snapshot(team)
    copied.context = copied.design_run = None
    return copied


def redacted(team: AnyTeam) -> AnyTeam:
    """The same, with no keys."""
    copied = portable(team)
    copied.agents = [
        dataclasses.replace(agent, llm_args=connection.redacted(agent.llm_args or {})) for agent in team.agents
    ]
    return copied


def shared_profile(team: TeamConfig) -> Profile:
    return tightest(map(profile_of, team.agents))


def idle_agents(team: TeamConfig) -> list[str]:
    names = [agent.agent_name for agent in team.agents]
    return left_out(team.flow, names) if team.architecture == "AgentRearrange" else []


def missing_data(team: TeamConfig, context: Context = None) -> str | None:
    """What to say before a loaded team runs with less data than it was designed with."""
    given = (team.context if context is None else context) or {}
    if len(given) >= len(team.data_names):  # under other names, the agents still see it
        return None
    absent = [name for name in team.data_names if name not in given]
    return (
        f"{team.name} was designed with data that it does not have now: {', '.join(absent)}. "
        f"Pass it as context={{{absent[0]!r}: ...}}."
    )


def check_unique(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if (key := name.strip().casefold()) in seen:
            raise DesignError(f"Duplicate agent_name {name!r}. Give each agent a name of its own.")
        seen.add(key)
