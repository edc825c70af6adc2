"""The small context that an architecture is written against: `ask`, `decide` and `gather`."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..base.prompts import prompt_text
from ..base.structured import OutputSchema, as_text, output_schema_of
from ..config.agent import AgentConfig, needs_a_prompt, profile_of, route_of
from ..config.roster import helper_name
from ..config.team import TeamConfig
from ..record import events as ev
from . import branches
from .agent_runner import AgentRunner
from .conversation import history_for, written_prompts
from .prompt import Example, Prompt, Turn, fitted, followed_up, system_prompt
from .session import Session
from .source import Source

T = TypeVar("T")


class Coordinator:
    """One team at work on one task."""

    def __init__(
        self,
        session: Session,
        team: TeamConfig,
        source: Source,
        answer_schema: OutputSchema | None,
        *,
        examples: Sequence[Example] = (),
        weighed: bool = False,
    ) -> None:
        self.team = team
        self.task = session.log.task
        self.agents = team.agents
        self.max_loops = team.max_loops
        self.answer_schema = answer_schema
        self.has_tables = session.log.has_tables
        self._session = session
        self._source = source
        self._examples = examples
        self._weighed = weighed
        self._written_prompts: dict[str, str] = {}
        self._runners = {agent: self._member(agent) for agent in team.agents}

    async def ask(
        self, agent: AgentConfig, instruction: str = "", *, sees: Iterable[Turn] = (), final: bool = False
    ) -> Turn:
        """Give an agent the task, the turns it `sees` and an instruction. A `final` reply takes the run's schema."""
        runner = replace(self._runner(agent), weighed=True) if final and self._weighed else self._runner(agent)
        return await self._answer(runner, self._prompt(agent, instruction, sees), self.answer_schema if final else None)

    async def ask_apart(self, agent: AgentConfig, attempt: int, *, in_words: bool) -> Turn:
        """Ask for a final answer of the agent's own. Each attempt reads the data described in another way."""
        source = self._source.view(attempt)
        prompt = replace(self._prompt(agent, "", ()), data=source.text)
        runner = replace(self._runner(agent), source=source, wants_words=in_words)
        return await self._answer(runner, prompt, self.answer_schema)

    def record(self, event: ev.Compared) -> None:
        self._session.log.emit(event)

    async def assign(self, agent: AgentConfig, part: str, *, sees: Iterable[Turn] = ()) -> Turn:
        """Ask an agent for one part of the task. Whoever sees its turn also sees what it was asked."""
        return replace(await self.ask(agent, part and f"Do only this part: {part}", sees=sees), asked=part)

    async def decide(
        self,
        agent: AgentConfig,
        instruction: str,
        schema: Any,
        *,
        sees: Iterable[Turn] = (),
        check: Callable[[Any], object] | None = None,
    ) -> Turn:
        """Get an instance of `schema` as the turn's `value`. A ValueError from `check` goes back to the model."""
        output = output_schema_of(schema) if check is None else output_schema_of(schema).checked_by(check)
        return self._spoken(agent, await self._runner(agent).decide(self._prompt(agent, instruction, sees), output))

    async def gather(self, work: Iterable[Coroutine[Any, Any, T]], *, tolerant: bool = False) -> list[T]:
        """Do the work at once; results keep its order. With `tolerant`, failed parts are left out unless all fail."""
        return await branches.gather(work, tolerant=tolerant)

    def helper(self, name: str, system_prompt: str) -> AgentConfig:
        """An added agent, on the first agent's model and connection."""
        first = self.agents[0]
        return self.team.agent_type(
            helper_name(self.team, name),
            system_prompt=system_prompt,
            model_name=first.model_name,
            max_tokens=first.max_tokens if profile_of(first).reply_tokens else None,
            temperature=first.temperature,
            llm_args=first.llm_args,
        )

    def tally(self, unit: str, counts: Mapping[str, float]) -> dict[str, float]:
        """Record a count made in code as `run.tally`, and return it highest first."""
        ranked = dict(sorted(counts.items(), key=lambda item: -item[1]))
        self._session.log.emit(ev.Tallied(unit, ranked))
        return ranked

    def combined(self, turns: Sequence[Turn], *, always_label: bool = False) -> Turn:
        """Several replies as one answer, each under its speaker's name."""
        if len(turns) == 1 and not always_label:
            return turns[0]
        text = "\n\n".join(f"### {turn.speaker}\n\n{turn.text}" for turn in turns)
        return Turn(self.team.name, text, calls=tuple(call for turn in turns for call in turn.calls))

    async def perform(self, architecture: Procedure) -> Turn:
        """Do the team's whole work and return its answer. The engine calls this; architectures do not."""
        self._source.warm_up()
        self._written_prompts = written = written_prompts(self._session.log, phase=branches.coming_place()[0])
        if unprompted := [agent for agent in self.agents if needs_a_prompt(agent) and agent.name not in written]:
            await self.gather(map(self._write_prompt, unprompted))
        answer = await architecture(self)
        if not isinstance(answer, Turn):
            raise TypeError(f"{self.team.architecture} must return a turn from `ask`, not {type(answer).__name__}.")
        if self.answer_schema and not answer.typed:
            scribe = self.helper("Scribe", "You put a team's conclusion into the form that was asked for.")
            answer = await self.ask(scribe, prompt_text("engine/typed"), sees=[answer], final=True)
        return answer

    def has_tools(self, agent: AgentConfig) -> bool:
        return bool(self._runner(agent).tools)

    async def ask_again(self, agent: AgentConfig, instruction: str, sees: Sequence[Turn]) -> Turn:
        """Ask an agent to check the finished answer, with only those of its tools that have no effects."""
        runner = self._runner(agent)
        harmless = replace(runner, tools={name: tool for name, tool in runner.tools.items() if not tool.effects})
        return await self._answer(harmless, self._prompt(agent, instruction, sees), self.answer_schema, "verification")

    async def _answer(
        self, runner: AgentRunner, prompt: Prompt, output: OutputSchema | None, purpose: ev.Purpose = "reply"
    ) -> Turn:
        agent = runner.agent
        loops = agent.max_loops if purpose == "reply" else 1
        # Providers differ on tools together with a schema, so an agent with tools writes its draft first.
        drafts = loops if output is None or runner.tools else loops - 1
        draft, calls = await runner.reply(prompt, purpose) if drafts else (None, ())
        for _ in range(drafts - 1):
            assert draft is not None
            revision = followed_up(prompt, draft.text, prompt_text("engine/revise"))
            draft, _none = await replace(runner, tools={}).reply(revision, "revision")
        # The user's own tools are given to one agent each, and so are their results.
        on_data = tuple(call for call in calls if call.name in runner.tools and runner.tools[call.name].is_built_in)
        if draft is not None:
            text = runner.source.finished(draft.text, on_data, runner.profile)
            if output is None:
                return self._spoken(agent, text, truncated=draft.finish == "length", calls=on_data)
            prompt = followed_up(prompt, text, prompt_text("engine/typed"))
        assert output is not None
        prompt = _with_schema_spelt_out(prompt, output, runner)
        return self._spoken(agent, await runner.decide(prompt, output, purpose), typed=True, calls=on_data)

    async def _write_prompt(self, agent: AgentConfig) -> None:
        facts = {"Name": agent.name, "Description": agent.description, "Role": agent.role, "Goal": agent.goal}
        about = "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
        prompt = Prompt(prompt_text("engine/write_prompt"), "", self.task, instruction=about)
        written, _ = await replace(self._runner(agent), tools={}).reply(prompt, "prompt")
        self._written_prompts[agent.name] = written.text

    def _member(self, agent: AgentConfig) -> AgentRunner:
        route = route_of(agent)
        self._session.check_price(route)
        self._source.admit(route, log := self._session.log)
        return AgentRunner(self._session, agent, route, self._source, self._source.tools_for(agent, self.team, log))

    def _runner(self, agent: AgentConfig) -> AgentRunner:
        return self._runners.get(agent) or AgentRunner(self._session, agent, route_of(agent), self._source, helper=True)

    def _prompt(self, agent: AgentConfig, instruction: str, sees: Iterable[Turn]) -> Prompt:
        system = system_prompt(
            agent, self.team.rules, self._written_prompts.get(agent.name) if needs_a_prompt(agent) else None
        )
        earlier = [_as_seen_by(agent, turn) for turn in sees]
        if earlier and not instruction:
            instruction = f"You are {agent.agent_name}. Do your part of the task, building on the work so far."
        traits = self._runner(agent).route.traits
        history = history_for(self._session.log, traits)
        prompt = Prompt(
            system, self._source.text, self.task, earlier, instruction, examples=self._examples, history=history
        )
        if traits.sees_images is not False and self._source.images:
            prompt = replace(prompt, images=self._source.images)
        return fitted(prompt, traits.profile, agent.max_tokens, typed=self.answer_schema is not None)

    def _spoken(self, agent: AgentConfig, value: Any, **facts: Any) -> Turn:
        turn = Turn(agent.agent_name, as_text(value), value, **facts)
        self._session.log.emit(ev.Spoke(branches.next_place(), turn.speaker, turn.text))
        return turn


Procedure = Callable[[Coordinator], Coroutine[Any, Any, Turn]]


def _as_seen_by(agent: AgentConfig, turn: Turn) -> Turn:
    if turn.asked:
        turn = replace(turn, text=f"(Asked: {turn.asked})\n{turn.text}")
    return replace(turn, speaker=f"{turn.speaker} (you)") if turn.speaker == agent.agent_name else turn


def _with_schema_spelt_out(prompt: Prompt, output: OutputSchema, runner: AgentRunner) -> Prompt:
    if runner.route.traits.shows_schema:
        return prompt
    # Ahead of the task: a small model that reads the schema last ignores the task and picks the first option.
    request = prompt_text("engine/fit_schema").format(schema=json.dumps(output.schema, ensure_ascii=False))
    return replace(prompt, system=f"{prompt.system}\n\n{request}")
