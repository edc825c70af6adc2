"""A team's settings, and what follows from them."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from ..base.errors import DesignError
from ..base.limits import MAX_PACK, check_count
from ..base.remedies import Advice, Remedy
from ..models import connection
from ..models.profile import Profile, tightest
from ..models.protocol import Route
from ..models.wrappers.cache import Cache
from ..tools.given import GivenTool, stand_ins
from .agent import AgentConfig, route_of
from .budget import Budget
from .flow import left_out

Context = Mapping[str, Any] | None

BY_WORDS = "words"
DEFAULT_MIN_CONFIDENCE = 0.75
"""The confidence below which a task is escalated. Two votes in three are not enough, and four in five are."""


class _DefaultPack(int):
    """Tells a `pack` that was left out from a 1 that the user chose."""


TEAMS_OWN_PACK: int = _DefaultPack(1)


class TeamConfig:
    agent_type: ClassVar[type[AgentConfig]] = AgentConfig
    """The class of the agents that are made for this kind of team: by the boss, from a file, or as helpers."""
    data_names: tuple[str, ...] = ()
    """The names in `context` when the team was saved. A file keeps the names, and not the data."""
    matched_by: str | None = None
    """How the nearest examples are found: "words", or an embedding model. By default their language chooses a model."""
    shows_examples: bool = True
    """If not, the agents never see the examples, which only weigh the confidence of their answer."""
    pack: int = 1
    """The most rows in one request, where `map` is not told otherwise. `tune` sets it on a winner that packs."""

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
        examples: Sequence[Mapping[str, Any]] | None = None,
        escalate: TeamConfig | None = None,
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
        self.examples = examples
        """Labelled rows, each a `task` and its `answer`. A run is shown the few that are nearest to its own task."""
        self.escalate = escalate
        """The team that gets the tasks on which this one's confidence is below `min_confidence`."""
        self.min_confidence = DEFAULT_MIN_CONFIDENCE
        self.context: Context = None
        """The data that the team was designed with."""
        self.design_run: Any = None
        self.__post_init__()

    def __post_init__(self) -> None:
        """A hook for a subclass to check the team, which needs the architectures of a higher layer."""

    def __repr__(self) -> str:
        names = ", ".join(agent.agent_name for agent in self.agents)
        work = f"{self.architecture} of {names}" if names else "no model"
        examples = f", {len(self.examples):,} examples" if isinstance(self.examples, list | tuple) else ""
        packed = f", packed by {self.pack}" if self.pack != 1 else ""
        then = f", then {self.escalate.name!r}" if isinstance(self.escalate, TeamConfig) else ""
        return f"<Team {self.name!r}: {work}{examples}{packed}{then}>"


AnyTeam = TypeVar("AnyTeam", bound=TeamConfig)


def stages(team: TeamConfig) -> list[TeamConfig]:
    """The team, and each that it escalates to in turn."""
    found = [team]
    while (later := found[-1].escalate) is not None:
        if not isinstance(later, TeamConfig):
            raise TypeError(f"escalate must be a Team, such as Team([Agent(...)]), not a {type(later).__name__}.")
        if later in found:
            raise DesignError(f"{later.name} escalates to itself in the end, so an unsure task would never stop.")
        found.append(later)
    return found


def stage_names(team: TeamConfig) -> list[str]:
    names = [stage.name for stage in stages(team)]
    return [name if names.count(name) == 1 else f"{name} (stage {number})" for number, name in enumerate(names, 1)]


def every_agent(team: TeamConfig) -> list[AgentConfig]:
    return [agent for stage in stages(team) for agent in stage.agents]


def every_tool(team: TeamConfig) -> list[GivenTool]:
    return [tool for agent in every_agent(team) for tool in agent.tools or ()]


def pack_of(team: TeamConfig) -> int:
    """The most rows in a request of the last stage. Earlier ones never pack, since a row's confidence needs a reply."""
    every = stages(team)
    return max(int(stage.pack) for stage in every) if every[-1].agents else 1


def with_pack(team: AnyTeam, pack: int) -> AnyTeam:
    """A copy that packs by that many, or the team itself for `TEAMS_OWN_PACK`."""
    if pack is TEAMS_OWN_PACK:
        return team
    check_count("pack", pack, most=MAX_PACK)
    copied = snapshot(team)
    for stage in stages(copied):
        stage.pack = 1 if stage.escalate else pack
    return copied


def reports_confidence(team: TeamConfig) -> bool:
    return bool(team.examples) or team.escalate is not None


def whole_context(team: TeamConfig) -> Context:
    """The data of all the stages together, which each of them gets."""
    if team.escalate is None:
        return team.context
    return {name: value for stage in reversed(stages(team)) for name, value in (stage.context or {}).items()}


def snapshot(team: AnyTeam) -> AnyTeam:
    """A copy, of the same class, that later edits to the team or its parts do not reach."""
    copied = copy.copy(team)
    copied.agents = [copy.copy(agent) for agent in team.agents]
    copied.examples = team.examples and [dict(example) for example in team.examples]
    copied.escalate = team.escalate and snapshot(team.escalate)
    return copied


def portable(team: AnyTeam) -> AnyTeam:
    """A snapshot without the user's data or the record of its design, to be sent to another process."""
    copied = snapshot(team)
    for stage in stages(copied):
        stage.context = stage.design_run = None
    return copied


def redacted(team: AnyTeam) -> AnyTeam:
    """A `portable` copy that holds no keys."""
    copied = portable(team)
    for agent in every_agent(copied):
        agent.llm_args = connection.redacted(agent.llm_args or {})
        agent.tools = stand_ins(agent.tools)
    return copied


def shared_profile(team: TeamConfig) -> Profile:
    return tightest(route.traits.profile for route in _routes(team))


def shared_window(team: TeamConfig) -> int | None:
    """The smallest context window that is known."""
    return min(filter(None, (route.traits.context_window for route in _routes(team))), default=None)


def _routes(team: TeamConfig) -> list[Route]:
    """The routes of the team's agents. Agents with the same model and arguments are looked up once."""
    distinct = {(agent.model_name, id(agent) if agent.llm_args else 0): agent for agent in every_agent(team)}
    return [route_of(agent) for agent in distinct.values()]


def idle_agents(team: TeamConfig) -> list[str]:
    names = [agent.agent_name for agent in team.agents]
    return left_out(team.flow, names) if team.architecture == "AgentRearrange" else []


def missing_data(team: TeamConfig, context: Context = None) -> str | None:
    """What to say before a loaded team runs with less data than it was designed with."""
    given = (team.context if context is None else context) or {}
    if len(given) >= len(team.data_names):  # under other names, the agents still see it
        return None
    absent = [name for name in team.data_names if name not in given]
    cause = f"{team.name} was designed with data that it does not have now: {', '.join(absent)}. "
    return Advice(cause, Remedy.GIVE_DATA, ".", name=absent[0])


def check_unique(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if (key := name.strip().casefold()) in seen:
            raise DesignError(Advice("Duplicate ", Remedy.AGENT_NAME, f" {name!r}. Give each agent a name of its own."))
        seen.add(key)
