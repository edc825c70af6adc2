"""The boss: asks for a design, and accepts it only when nothing in it would stop the team from working."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel

from ..api.agent import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, Agent
from ..api.team import Team, check_unique
from ..architectures import registry
from ..base.errors import DesignError
from ..base.limits import suggestion
from ..base.structured import OutputSchema
from ..config.flow import left_out
from ..engine.agent_runner import AgentRunner
from ..engine.prompt import Prompt
from ..engine.session import Session
from ..formats.specs import ToolAgentSpec, agent_from, spec_of
from ..models import profile as small
from ..models.connection import args_for
from .request import DesignRequest

N = TypeVar("N", int, float)

# A model's numbers are held to ranges that every provider takes and that cannot multiply the bill.
_MAX_TOKENS = (64, 32_768)
_TEMPERATURE = (0.0, 1.0)
_MAX_LOOPS = (1, 3)


class _Proposal(BaseModel, defer_build=True):
    name: str | None = None
    description: str | None = None
    agents: list[ToolAgentSpec] = []
    swarm_type: str | None = None
    rearrange_flow: str | None = None
    rules: str | None = None
    multi_agent_collab_prompt: str | None = None


@dataclass(frozen=True)
class Design:
    """A team that can run, and the boss's rules for it, which are not yet applied."""

    team: Team
    rules: str | None
    collab_prompt: str | None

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
class Boss:
    agent: Agent
    request: DesignRequest
    repairs: int
    team_type: type[Team]
    team_settings: Mapping[str, Any]

    async def design(self, session: Session) -> Design:
        run, route = session.run, self.agent._route()
        for model_name in self.request.models:
            session.check_price(replace(self.agent, model_name=model_name, llm_args=self._args(model_name))._route())
        system = self.request.system_prompt(self.agent.system_prompt or "")
        form = OutputSchema(self.request.schema(), lambda data: self._accept(data, run.task))
        prompt = Prompt(system, run.context, run.task, instruction=self.request.question)
        design: Design = await AgentRunner(session, self.agent, route, helper=True).decide(
            prompt, form, "design", repairs=self.repairs, failure=DesignError
        )
        return design

    def _accept(self, data: Any, task: str) -> Design:
        """Build the team, or raise with everything that is wrong, so that one repair can mend it all."""
        request = self.request
        proposal = _Proposal.model_validate(data | {"agents": []} if request.existing else data)
        architecture = "SequentialWorkflow" if request.roster_only else request.architecture or proposal.swarm_type
        problems: list[str] = []
        agents = list(request.existing)
        if request.small:
            named = [spec for spec in proposal.agents if spec.agent_name]
            for spec, name in zip(named, small.told_apart(str(spec.agent_name) for spec in named), strict=True):
                spec.agent_name = name
        for number, spec in enumerate(proposal.agents, 1):
            problems += self._problems_of(spec, number)
            agents.append(self._built(spec, number))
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
        if request.small and not request.architecture and len(agents) == 2:
            architecture = "SequentialWorkflow"  # a merge of one proposal is a chain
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
        return Design(team, proposal.rules or None, proposal.multi_agent_collab_prompt or None)

    def _problems_of(self, spec: ToolAgentSpec, number: int) -> Iterator[str]:
        if not (spec.agent_name or "").strip():
            yield f"Agent {number} has no agent_name."
        tools = self.request.tools
        for name in spec.tools or () if tools else ():
            if name not in tools:
                yield f"There is no tool {name!r}. {suggestion(name, tools)}"

    def _built(self, spec: ToolAgentSpec, number: int) -> Agent:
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
            self.team_type._agent_type,
            number=number,
            model_name=model_name,
            llm_args=self._args(model_name),
            tools=[tool for name, tool in request.tools.items() if name in (spec.tools or ())],
        )
        if agent._route().traits.small:
            agent.max_tokens, agent.temperature = small.REPLY_TOKENS, small.TEMPERATURE
        return agent

    @property
    def _default_model(self) -> str:
        models = self.request.models
        return self.agent.model_name if not models or self.agent.model_name in models else models[0]

    def _args(self, model_name: str) -> dict[str, Any]:
        return args_for(model_name, given_for=self.agent.model_name, llm_args=self.agent.llm_args or {})


@contextmanager
def _noting(problems: list[str], field: str = "") -> Iterator[None]:
    try:
        yield
    except DesignError as error:
        problems.append(f"{field}{error}")


def _within(value: N | None, default: N, bounds: tuple[N, N]) -> N:
    return default if value is None or value != value else min(max(value, bounds[0]), bounds[1])
