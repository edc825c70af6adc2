"""The boss: asks for a design, and accepts it only when nothing in it would stop the team from working."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel

from . import small
from .agent import DEFAULT_MAX_TOKENS, DEFAULT_TEMPERATURE, Agent
from .architectures import registry
from .boss_request import Commission
from .briefing import Briefing
from .errors import DesignError
from .flow import left_out
from .forms import Form
from .limits import suggestion
from .models.connection import args_for
from .session import Session
from .speaker import Speaker
from .specs import ToolAgentSpec, agent_from, spec_of
from .team import Team, check_unique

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
    commission: Commission
    repairs: int
    team_type: type[Team]
    team_settings: Mapping[str, Any]

    async def design(self, session: Session) -> Design:
        run, route = session.run, self.agent._route()
        for model_name in self.commission.models:
            session.check_price(replace(self.agent, model_name=model_name, llm_args=self._args(model_name))._route())
        system = self.commission.system_prompt(self.agent.system_prompt or "")
        form = Form(self.commission.schema(), lambda data: self._accept(data, run.task))
        briefing = Briefing(system, run.context, run.task, instruction=self.commission.question)
        design: Design = await Speaker(session, self.agent, route, helper=True).decide(
            briefing, form, "design", repairs=self.repairs, failure=DesignError
        )
        return design

    def _accept(self, data: Any, task: str) -> Design:
        """Build the team, or raise with everything that is wrong, so that one repair can mend it all."""
        commission = self.commission
        proposal = _Proposal.model_validate(data | {"agents": []} if commission.existing else data)
        architecture = (
            "SequentialWorkflow" if commission.roster_only else commission.architecture or proposal.swarm_type
        )
        problems: list[str] = []
        agents = list(commission.existing)
        if commission.small:
            named = [spec for spec in proposal.agents if spec.agent_name]
            for spec, name in zip(named, small.told_apart(str(spec.agent_name) for spec in named), strict=True):
                spec.agent_name = name
        for number, spec in enumerate(proposal.agents, 1):
            problems += self._problems_of(spec, number)
            agents.append(self._built(spec, number))
        names = [agent.agent_name for agent in agents]
        if len(agents) > commission.most_agents:
            problems.append(f"There are {len(agents)} agents, and max_agents allows {commission.most_agents}.")
        with _noting(problems):
            check_unique(names)
        with _noting(problems, "swarm_type: "):
            chosen = registry.find(architecture or "")
            architecture = chosen.name
            if len(agents) < chosen.min_agents:
                problems.append(f"`agents` has {len(agents)} agents, and must have at least {chosen.min_agents}.")
        if commission.small and not commission.architecture and len(agents) == 2:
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
        tools = self.commission.tools
        for name in spec.tools or () if tools else ():
            if name not in tools:
                yield f"There is no tool {name!r}. {suggestion(name, tools)}"

    def _built(self, spec: ToolAgentSpec, number: int) -> Agent:
        commission = self.commission
        model_name = spec.model_name if spec.model_name in commission.models else self._default_model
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
            tools=[tool for name, tool in commission.tools.items() if name in (spec.tools or ())],
        )
        if agent._route().traits.small:
            agent.max_tokens, agent.temperature = small.REPLY_TOKENS, small.TEMPERATURE
        return agent

    @property
    def _default_model(self) -> str:
        models = self.commission.models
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
