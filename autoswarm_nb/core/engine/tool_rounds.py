"""One step's talk with its model: each reply's tool calls are made and sent back, until a reply has none."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..base import loop, tracing
from ..base.errors import ModelError
from ..base.limits import suggestion
from ..base.prompts import prompt_text
from ..base.waits import waiting
from ..models import tokens
from ..models.connection import scrub
from ..models.protocol import ImagePart, Message, Reply, Request, ToolRequest
from ..record import events as ev
from ..tools.approval import Question
from ..tools.arguments import read_arguments
from ..tools.protocol import Invocation, Tool, ToolCall, ToolError, ToolOutput, WrongArguments
from .edition import StepInput
from .metering import MeteredStep
from .session import Session

_SHORTEST_TOOL_RESULT = 300


class ToolRounds:
    def __init__(self, session: Session, step: MeteredStep, given: StepInput) -> None:
        self._session = session
        self._step = step
        self._route = given.route
        self._given = given
        self._source, self._tools = given.source, given.tools
        self._images: list[ImagePart] = []
        """The images that tools returned in the present round."""

    async def after(self, request: Request, reply: Reply) -> tuple[Reply, list[ToolCall]]:
        """Make the tool calls of `reply` and of each reply after it, and return the first that has none."""
        step, rounds = self._step, self._route.traits.profile.tool_rounds
        used: list[ToolCall] = []
        if not reply.tool_calls:
            step.note(f"Had tools ({', '.join(self._tools)}) and used none.")
        while reply.tool_calls:
            if request.must_answer:
                raise ModelError(
                    f"{step.agent} ({self._route.name}) still asked for tools after {rounds} rounds. "
                    "Narrow its task, or give it tools that do more in one call."
                )
            most_chars, self._images = self._room_for_each(request, reply), []
            # One after another, since a reply's calls may share a connection or depend on each other.
            used += (calls := [await self._traced(asked, most_chars) for asked in reply.tool_calls])
            messages = [*request.messages, *_tool_messages(reply, calls)]
            if spent := sum("tool_calls" in message for message in messages) >= rounds:
                messages[-1]["content"] += f"\n\n{prompt_text('engine/tools_spent')}"
            if self._images:  # providers take no image in a tool's own message
                messages.append({"role": "user", "content": ["Images that the tools returned:", *self._images]})
            request = self._with_new_tools(replace(request, messages=messages, must_answer=spent))
            reply = await step.call(request)
        if used and all(call.error and call.status != "refused" for call in used):
            step.note("Every tool call failed, so this reply rests on none of them.")
        return reply, used

    def _with_new_tools(self, request: Request) -> Request:
        """A large result may bring a tool to query it. The others stay as they were first described."""
        described = {} if self._route.traits.needs_current_tools else {tool.name: tool for tool in request.tools}
        offered = [described.get(name, tool.schema) for name, tool in self._tools.items()]
        if offered == list(request.tools):
            return request
        return replace(request, tools=offered, before_new_tool=len(request.messages))

    def _room_for_each(self, request: Request, reply: Reply) -> int:
        most_chars = self._route.traits.profile.tool_result_chars
        if window := self._route.traits.context_window:
            spent = request.max_tokens + tokens.in_messages(request.messages)
            # About half of the room that is left, so that there is always some for another round.
            return min(most_chars, max((window - spent) // len(reply.tool_calls), _SHORTEST_TOOL_RESULT))
        return most_chars

    async def _traced(self, asked: ToolRequest, most_chars: int) -> ToolCall:
        name = asked.name if asked.name in self._tools else "unknown"  # what a model made up is content
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": asked.id,
            "gen_ai.tool.type": "function",
        }
        with tracing.span(f"execute_tool {name}", attributes) as span:
            call = await self._call(asked, most_chars)
            span.set("autoswarm.tool.status", call.status)
            if call.error:
                span.set("error.type", "tool_error" if call.status in ("ran", "replayed") else call.status)
        self._session.log.emit(ev.ToolRan(self._step.place, call))
        return call

    async def _call(self, asked: ToolRequest, most_chars: int) -> ToolCall:
        tool = self._tools.get(asked.name)
        if (read := read_arguments(asked.arguments, tool.schema.parameters if tool else {})) is None:
            return ToolCall(asked.name, {}, error="The arguments must be one JSON object.", status="invalid")
        arguments, text = read
        invalid = partial(ToolCall, asked.name, arguments, status="invalid")
        if tool is None:
            return invalid(error=f"There is no such tool. {suggestion(asked.name, self._tools)}")
        try:
            attempt = partial(self._attempt, tool, tool.bind(text), most_chars)
        except WrongArguments as problem:
            return invalid(error=f"Wrong arguments. {problem}")
        except Exception as error:  # from a validator of the user's
            return invalid(error=self._fitted(_failure(error), most_chars).text)
        if tool.effects:
            return await self._with_effects(tool, Question(self._step.agent, asked.name, arguments), attempt)
        output = await attempt()
        return await self._as_call(asked.name, arguments, output, status=output.status, decision=output.decision)

    async def _with_effects(self, tool: Tool, question: Question, attempt: Invocation) -> ToolCall:
        from .effects import Effect

        name, arguments = question.name, question.arguments
        effect = Effect(self._session, tool, question, self._route.secrets, self._given)
        try:
            output = await effect.perform(attempt, self._step.note)
        except BaseException:
            problem = "It may or may not have taken effect." if effect.status == "unknown" else "It did not run."
            call = ToolCall(
                name, arguments, error=problem, status=effect.status, effects=True, decision=effect.decision
            )
            self._session.log.emit(ev.ToolRan(self._step.place, call))
            raise
        return await self._as_call(
            name, arguments, output, status=effect.status, effects=True, decision=effect.decision
        )

    async def _attempt(self, tool: Tool, invoke: Invocation, most_chars: int) -> ToolOutput:
        try:
            with waiting(f"the tool {tool.schema.name}"):
                output = await invoke()
            if output.frame is not None and not tool.effects:  # a record could not hold the table
                output = ToolOutput(await self._as_table(tool.schema.name, output.frame))
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            output = _failure(error)
        return self._fitted(output, most_chars)

    async def _as_table(self, tool_name: str, frame: object) -> str:
        """Hand a large result to the source, so that the step's later rounds can work on it."""
        take_in = partial(self._source.with_result, f"{tool_name}_result", frame, self._tools)
        self._source, self._tools, told = await loop.in_thread(partial(take_in, self._route.traits.profile))
        return told

    def _fitted(self, output: ToolOutput, most_chars: int) -> ToolOutput:
        text = scrub(output.text, self._route.secrets)
        attached = output.attachments if text == output.text else ()  # they would show the key that was struck
        if len(text) > most_chars:
            text = f"{text[:most_chars]}\n[{len(text) - most_chars:,} more characters were left out]"
        return replace(output, text=text, attachments=attached)

    async def _as_call(self, name: str, arguments: Mapping[str, Any], output: ToolOutput, **facts: Any) -> ToolCall:
        text = output.text + await self._show(name, output.images)
        result, error = (None, text) if output.failed else (text, None)
        return ToolCall(name, arguments, result, error, output.attachments, **facts)

    async def _show(self, name: str, images: Sequence[bytes | ImagePart]) -> str:
        """Queue the images for the model, and return what it must be told of any that it will not get."""
        if not images:
            return ""
        if self._route.traits.sees_images is False:
            self._step.note(f"{self._route.name} cannot see the images that {name} returned.")
            return "\n[You cannot see images, so they were left out.]"
        left_out = ""
        for image in images:
            try:
                if isinstance(image, bytes):
                    image = await loop.in_thread(partial(self._source.image_of, name, image))
                self._images.append(replace(image, is_optional=True))
            except ValueError as fault:
                self._step.note(f"An image that {name} returned was left out: {fault}")
                left_out = "\n[An image could not be read, and was left out.]"
        return left_out


def _failure(error: BaseException) -> ToolOutput:
    return ToolOutput(f"{type(error).__name__}: {error}", failed=True)


def _tool_messages(reply: Reply, calls: list[ToolCall]) -> list[Message]:
    pairs = list(zip(reply.tool_calls, calls, strict=True))
    # Providers refuse a history that holds malformed arguments, so they go back as parsed.
    tool_requests = [
        {
            "id": tool_request.id,
            "type": "function",
            "function": {"name": tool_request.name, "arguments": json.dumps(call.arguments)},
        }
        for tool_request, call in pairs
    ]
    results = [
        {
            "role": "tool",
            "tool_call_id": tool_request.id,
            "content": f"Error: {call.error}" if call.error else call.result,
        }
        for tool_request, call in pairs
    ]
    return [
        {"role": "assistant", "content": reply.text or None, "tool_calls": tool_requests, **reply.provider_state},
        *results,
    ]
