"""The boss: asks for a design, and accepts it only when nothing in it would stop the team from working."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..architectures import registry
from ..base.errors import DesignError
from ..base.limits import suggestion
from ..base.structured import OutputSchema
from ..config.agent import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, AgentConfig, profile_of, route_of
from ..config.flow import left_out
from ..config.team import AnyTeam, check_unique
from ..engine.agent_runner import AgentRunner
from ..engine.prompt import Prompt, sharing_data
from ..engine.session import Session
from ..engine.source import Source
from ..formats.specs import ToolAgentSpec, agent_from, spec_of
from ..models import routes
from ..models.connection import args_for
from ..models.protocol import Route
from ..tools.python import Python
from .compact_request import CompactDesignRequest
from .request import BOSS_SYSTEM_PROMPT, DesignRequest, Proposal
from .staffing_request import StaffingRequest

N = TypeVar("N", int, float)

# A model's numbers are held to ranges that every provider takes and that cannot multiply the bill.
_MAX_TOKENS = (64, 32_768)
_TEMPERATURE = (0.0, 1.0)
_MAX_LOOPS = (1, 3)
ABOUT_THE_BOSS = "The boss "
"""The opening that marks a note to be shown with the team, and not only in its step."""


@dataclass(frozen=True)
class Design(Generic[AnyTeam]):
    """A team that can run, and the boss's rules for it, which are not yet applied."""

    team: AnyTeam
    rules: str | None
    collab_prompt: str | None
    refused_models: Mapping[str, str]
    """By agent, a model that the boss named and was not allowed."""

    def specs(self) -> list[dict[str, Any]]:
        return [spec_of(agent) for agent in self.team.agents]

    def config(self) -> dict[str, Any]:
        return {
            "name": self.team.name,
            "description": self.team.description,
            "agents": self.specs(),
            "swarm_type": self.team.architecture,
            "rearrange_flow": self.team.flow,
            "rules": self.rules,
            "multi_agent_collab_prompt": self.collab_prompt,
            "task": self.team.task,
        }


@dataclass(frozen=True)
class Boss(Generic[AnyTeam]):
    agent: AgentConfig
    request: DesignRequest
    repairs: int
    team_type: type[AnyTeam]
    team_settings: Mapping[str, Any]
    """The designed team's settings. The design itself is held to the same budget, cache and concurrency."""
    builder_name: str

    async def design(self, session: Session, source: Source) -> Design[AnyTeam]:
        log, route = session.log, route_of(self.agent)
        for model_name in self.request.models:
            session.check_price(self.route_for(model_name))
        if proposal := self.request.foregone():
            return self._accept(proposal, log.task)
        system = self.request.system_prompt(self.agent.system_prompt or "")
        output = OutputSchema(self.request.schema(), lambda data: self._accept(self.request.proposal(data), log.task))
        prompt = Prompt(system, source.text, log.task, instruction=self.request.question)
        prompt = sharing_data(prompt, route.traits.profile)
        design: Design[AnyTeam] = await AgentRunner(session, self.agent, route, source, helper=True).decide(
            prompt, output, "design", repairs=self.repairs, failure=DesignError
        )
        return design

    def _accept(self, proposal: Proposal, task: str) -> Design[AnyTeam]:
        """Build the team, or raise with everything that is wrong, so that one repair can mend it all."""
        request = self.request
        architecture = "SequentialWorkflow" if request.roster_only else request.architecture or proposal.swarm_type
        problems: list[str] = []
        agents = list(request.existing)
        for number, spec in enumerate(proposal.agents, 1):
            problems += self._problems_of(spec, number)
            agents.append(self._built(spec, number, answers=number == len(proposal.agents) and not request.roster_only))
        names = [agent.agent_name for agent in agents]
        if len(agents) > request.most_agents:
            problems.append(f"There are {len(agents)} agents, and max_agents allows {request.most_agents}.")
        with _noting(problems):
            check_unique(names)
        with _noting(problems, "swarm_type: "):
            chosen = registry.find(architecture or "")
            architecture = chosen.name
            if len(agents) < chosen.min_agents:
                problems.append(f"`agents` has {len(agents)} agents, and must have at least {chosen.min_agents}.")
        flow = proposal.rearrange_flow if architecture == "AgentRearrange" else None
        with _noting(problems, "rearrange_flow: "):
            if architecture == "AgentRearrange" and (idle := left_out(flow, names)):
                problems.append(f"rearrange_flow leaves out {', '.join(idle)}. It must name every agent.")
        if problems:
            raise DesignError(" ".join(problems))
        team = self.team_type(
            agents,
            architecture or "",
            flow=flow,
            name=(proposal.name or "").strip() or "Team",
            description=proposal.description or "",
            task=task,
            **self.team_settings,
        )
        refused = {
            agent.agent_name: spec.model_name
            for agent, spec in zip(agents[len(request.existing) :], proposal.agents, strict=True)
            if "model_name" in spec.model_fields_set and spec.model_name and spec.model_name != agent.model_name
        }
        return Design(team, proposal.rules or None, proposal.multi_agent_collab_prompt or None, refused)

    def _problems_of(self, spec: ToolAgentSpec, number: int) -> Iterator[str]:
        if not (spec.agent_name or "").strip():
            yield f"Agent {number} has no agent_name."
        tools = self.request.tools
        for name in spec.tools or () if tools else ():
            if name not in tools:
                yield f"There is no tool {name!r}. {suggestion(name, tools)}"

    def _built(self, spec: ToolAgentSpec, number: int, *, answers: bool) -> AgentConfig:
        request = self.request
        model_name = spec.model_name if spec.model_name in request.models else self._default_model
        assert model_name is not None
        sane = {
            "max_tokens": _within(spec.max_tokens, DEFAULT_MAX_TOKENS, _MAX_TOKENS),
            "temperature": _within(spec.temperature, DEFAULT_TEMPERATURE, _TEMPERATURE),
            "max_loops": _within(spec.max_loops, 1, _MAX_LOOPS),
        }
        agent = agent_from(
            spec.model_copy(update=sane),
            self.team_type.agent_type,
            number=number,
            model_name=model_name,
            llm_args=self._args(model_name),
            tools=[
                tool for name, tool in request.tools.items() if name in (spec.tools or ()) or isinstance(tool, Python)
            ],
        )
        if (profile := profile_of(agent)).reply_tokens:
            cap = (answers and profile.answer_tokens) or profile.reply_tokens
            agent.max_tokens, agent.temperature = min(agent.max_tokens or cap, cap), profile.temperature
        return agent

    @property
    def _default_model(self) -> str:
        models = self.request.models
        return self.agent.model_name if not models or self.agent.model_name in models else models[0]

    def route_for(self, model_name: str) -> Route:
        return routes.resolve(model_name, self._args(model_name))

    def _args(self, model_name: str) -> dict[str, Any]:
        return args_for(model_name, given_for=self.agent.model_name, llm_args=self.agent.llm_args or {})


def boss_and_request(
    model_name: str, llm_args: Mapping[str, Any], system_prompt: str, max_tokens: int, **limits: Any
) -> tuple[AgentConfig, DesignRequest]:
    """The boss as an agent, and what it is asked within these limits, both as its model's profile wants them."""
    agent = AgentConfig(
        "Boss", system_prompt=system_prompt, model_name=model_name, max_tokens=max_tokens, llm_args=llm_args
    )
    profile = profile_of(agent)
    agent.temperature = profile.temperature
    if profile.design_tokens:
        agent.max_tokens = min(max_tokens, profile.design_tokens)
    if profile.design_style == "full":
        return agent, DesignRequest(**limits)
    request = CompactDesignRequest(**limits)
    is_bound = request.roster_only or request.existing or request.architecture or request.models
    return agent, request if is_bound or system_prompt != BOSS_SYSTEM_PROMPT else StaffingRequest(**limits)


@contextmanager
def _noting(problems: list[str], field: str = "") -> Iterator[None]:
    try:
        yield
    except DesignError as error:
        problems.append(f"{field}{error}")


def _within(value: N | None, default: N, bounds: tuple[N, N]) -> N:
    return default if value is None or value != value else min(max(value, bounds[0]), bounds[1])
