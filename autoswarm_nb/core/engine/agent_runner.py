"""One agent in one run: its replies, with their tool rounds, and the only structured-output and repair loop."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..base.errors import ModelError, SwarmError
from ..base.prompts import prompt_text
from ..base.structured import JsonSchema, OutputSchema, UnusableReply, bounded
from ..config.agent import AgentConfig, reply_cap
from ..models.profile import Profile
from ..models.protocol import ContextOverflow, Reply, Request, Route
from ..record import events as ev
from ..tools.protocol import ToolCall
from .edition import LATEST, StepInput
from .metering import MeteredStep
from .prompt import Prompt, followed_up
from .session import Session
from .source import Source, Tools

T = TypeVar("T")

_REPAIRS = 2
_MOST_SHRINKS = 4
_LONGEST_ECHO_CHARS = 20_000


@dataclass(slots=True)
class AgentRunner:
    session: Session
    agent: AgentConfig
    route: Route
    source: Source
    tools: Tools = field(default_factory=dict)
    helper: bool = False
    weighed: bool = False
    """Whether to ask how probable each reply was, where the server can tell."""
    wants_words: bool = True

    @property
    def profile(self) -> Profile:
        return self.route.traits.profile

    async def reply(self, prompt: Prompt, purpose: ev.Purpose = "reply") -> tuple[Reply, Sequence[ToolCall]]:
        """The agent's last reply, and the tool calls that led to it."""
        return await self._step(prompt, purpose, None, self._converse)

    async def decide(
        self,
        prompt: Prompt,
        output: OutputSchema,
        purpose: ev.Purpose = "decision",
        *,
        repairs: int = _REPAIRS,
        failure: type[SwarmError] = ModelError,
    ) -> Any:
        """Ask for JSON, and send back whatever is wrong with it until it is right or the repairs run out."""
        schema = bounded(output.schema) if self.profile.bound_schemas else output.schema
        rejected: list[tuple[MeteredStep, Request]] = []

        async def read(step: MeteredStep, request: Request, _: StepInput) -> Any:
            reply = await step.call(request)
            try:
                return output.read(reply.text, cut=reply.finish == "length")
            except UnusableReply as problem:
                rejected.append((step, request))
                if reply.finish != "length":
                    raise
                raise UnusableReply(
                    f"It was cut off by max_tokens ({request.max_tokens}), so it must be shorter or max_tokens higher."
                ) from problem

        attempt = prompt
        for _ in range(repairs + 1):
            try:
                return await self._step(attempt, "repair" if rejected else purpose, schema, read)
            except UnusableReply as error:
                problem = str(error)
                attempt = self._for_repair(prompt, schema, rejected[-1][0].reply, problem)
        for step, request in rejected:
            await step.forget(request)
        raise failure(
            f"{self.agent.agent_name} ({self.route.name}) gave no usable {purpose} in {len(rejected)} "
            f"{'try' if len(rejected) == 1 else 'tries'}. {problem} Run it again, or use a stronger model."
        )

    def _for_repair(self, prompt: Prompt, schema: JsonSchema, bad: Reply | None, problem: str) -> Prompt:
        if bad is None or not self.profile.echo_bad_reply:
            return replace(prompt, instruction=f"{prompt.instruction}\n{problem}".strip())
        # Some servers accept a schema and never show it to the model.
        correction = prompt_text("engine/repair").format(problem=problem, schema=json.dumps(schema, ensure_ascii=False))
        return followed_up(prompt, bad.text[:_LONGEST_ECHO_CHARS], correction)

    async def _step(
        self,
        prompt: Prompt,
        purpose: ev.Purpose,
        schema: JsonSchema | None,
        work: Callable[[MeteredStep, Request, StepInput], Awaitable[T]],
    ) -> T:
        """Do one step. If the server finds it too long, do it again with less of the earlier work."""
        latest, room, shrinks = StepInput(prompt, schema, self.tools, self.source, self.route), None, 0
        while True:
            given, request, note = self._in_its_edition(latest, room)
            prompt, room = given.prompt, room or self._sizes(given)[1]
            messages = request.messages
            names = tuple(tool.name for tool in request.tools)
            if trimmed := prompt.earlier_turns(room)[1]:
                self.session.log.emit(trimmed)
            try:
                with self.session.step(
                    self.agent.agent_name, self.route, purpose, messages, tools=names, helper=self.helper
                ) as step:
                    if note:
                        step.note(note)
                    return await work(step, request, given)
            except ModelError as error:
                # After a reply, tools have run, and starting again would run them twice.
                overflowed = isinstance(error.__cause__, ContextOverflow) and not step.usage.output_tokens
                acted = any(ran.place == step.place and ran.call.effects for ran in self.session.log.tool_runs)
                needed, sent = prompt.size(with_earlier=False), min(room or prompt.size(), prompt.size())
                if not overflowed or acted or sent <= needed or shrinks == _MOST_SHRINKS:
                    raise
                room, shrinks = needed + (sent - needed) // 2, shrinks + 1

    def _in_its_edition(self, latest: StepInput, room: int | None) -> tuple[StepInput, Request, str | None]:
        """The step in the edition under which its first request is recorded, and otherwise in the latest."""
        session = self.session
        request, note = self._request(latest, LATEST, room)
        if session.can_replay and not session.is_recorded(self.route, request):
            for edition in session.editions:
                if edition.is_costly(latest) and not (session.store and session.store.has_edition(edition.number)):
                    continue
                for earlier in edition.rewind(latest):
                    recorded, its_note = self._request(earlier, edition.number, room)
                    if session.is_recorded(self.route, recorded):
                        session.log.context = earlier.prompt.data or session.log.context
                        return earlier, recorded, its_note
        return latest, request, note

    def _request(self, given: StepInput, edition: int, room: int | None) -> tuple[Request, str | None]:
        """The step's first request, and a note if earlier work was cut to fit."""
        offered = [] if given.schema else [tool.schema for tool in given.tools.values()]
        max_tokens, whole_room = self._sizes(given)
        messages, note = given.prompt.messages(room or whole_room)
        # llama.cpp refuses log-probabilities together with tools.
        weighed = self.weighed and given.route.traits.gives_logprobs and not offered
        heat = self.agent.temperature
        return Request(
            messages,
            max_tokens,
            heat,
            given.schema,
            offered,
            weighed=weighed,
            wants_words=self.wants_words,
            edition=edition,
        ), note

    def _sizes(self, given: StepInput) -> tuple[int, int | None]:
        """The cap on the reply, and the room for the prompt."""
        max_tokens = reply_cap(self.agent, self.route)
        if given.schema and (least := self.profile.design_tokens):
            max_tokens = max(max_tokens, least)  # the schema bounds it, and half an object is no use
        if (window := self.route.traits.context_window) is None:
            return max_tokens, None
        spare = 0 if given.tools and not given.schema else window - given.prompt.size()  # tool results will need it
        max_tokens = min(max_tokens, max(spare, window // 4))
        return max_tokens, window - max_tokens

    async def _converse(
        self, step: MeteredStep, request: Request, given: StepInput
    ) -> tuple[Reply, Sequence[ToolCall]]:
        reply = await step.call(request)
        if not (request.tools or reply.tool_calls):
            return reply, ()
        from .tool_rounds import ToolRounds

        return await ToolRounds(self.session, step, given).after(request, reply)
