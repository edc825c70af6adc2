"""Anthropic's Messages API."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..prices import Counts
from ..protocol import Message, OnText, Request, ToolRequest
from .codec import Codec
from .content import chat_messages, typed_parts
from .provider_state import BLOCKS_IN_ORDER, THINKING_BLOCKS
from .reply import CallInParts, Origin, ReplyBuilder, count_in
from .strict_schema import wire_schema

VERSION = "2023-06-01"

_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "billing_error": 402,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
_THINKING = ("thinking", "redacted_thinking")
_USUAL_ORDER = {**dict.fromkeys(_THINKING, 0), "text": 1, "tool_use": 2}


def encode(request: Request, args: Mapping[str, Any], stream: bool) -> dict[str, Any]:
    system: list[dict[str, Any]] = []
    turns: list[dict[str, Any]] = []
    for message in chat_messages(request):
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] == "system":
            system += _blocks(message)
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        elif blocks := list(_blocks(message)):
            turns.append({"role": role, "content": blocks})
    body = {"messages": turns, **({"system": system} if system else {}), **args, "max_tokens": request.max_tokens}
    if stop := body.pop("stop", None):
        body["stop_sequences"] = [stop] if isinstance(stop, str) else list(stop)
    if user := body.pop("user", None):
        body["metadata"] = {"user_id": user}
    output = {"effort": body.pop("reasoning_effort")} if "reasoning_effort" in body else {}
    if request.schema is not None and request.schema_form == "schema":
        output["format"] = {"type": "json_schema", "schema": wire_schema(request.schema)}
    if output:
        body["output_config"] = output
    if request.tools:
        body["tools"] = [
            {"type": "custom", "name": t.name, "description": t.description, "input_schema": t.parameters}
            for t in request.tools
        ]
        if request.must_answer:
            body["tool_choice"] = {"type": "none"}
    if stream:
        body["stream"] = True
    return body


def _blocks(message: Message) -> Iterator[dict[str, Any]]:
    parts = [part for part in typed_parts(message) if part["type"] != "text" or part["text"].strip()]
    if message["role"] == "tool":
        mark = {name: value for part in parts for name, value in part.items() if name == "cache_control"}
        text = "".join(part["text"] for part in parts)
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text, **mark}
        return
    calls = {
        call["id"]: {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": json.loads(call["function"]["arguments"]),
        }
        for call in message.get("tool_calls") or ()
    }
    for block in message.get(BLOCKS_IN_ORDER) or (*message.get(THINKING_BLOCKS, ()), *map(_part, parts)):
        yield {**calls.pop(block.get("id"), {}), **block}
    yield from calls.values()


def _part(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        return part
    kind, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    mark = {name: value for name, value in part.items() if name == "cache_control"}
    return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}, **mark}


class MessagesReader(ReplyBuilder):
    def __init__(self, origin: Origin, request: Request, on_text: OnText | None) -> None:
        super().__init__(origin, request, on_text)
        self._blocks: dict[int, dict[str, Any]] = {}
        self._reported: dict[str, Any] = {}

    def _take(self, event: Any) -> None:
        match event["type"]:
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "content_block_start":
                self._begin(event["index"], event["content_block"])
            case "message_start":
                self._report(event["message"])
            case "message_delta":
                self._report(event)
                self._end(event["delta"])
            case "message":
                for index, block in enumerate(event["content"]):
                    self._begin(index, block)
                self._report(event)
                self._end(event)
            case "error":
                raise self._fail(_STATUS_OF_ERROR.get(event["error"].get("type"), 500), event)

    def _begin(self, index: int, block: Any) -> None:
        self._blocks[index] = dict(block)
        if block["type"] == "tool_use":
            arguments = json.dumps(block["input"]) if block["input"] else ""
            self._calls[index] = CallInParts(str(block["id"]), str(block["name"]), arguments)
        self._think(block.get("thinking", ""))
        self._say(block.get("text", ""))

    def _extend(self, index: int, delta: Any) -> None:
        if "partial_json" in delta:
            self._grow(len(delta["partial_json"]))
            if index in self._calls:
                self._calls[index].arguments += delta["partial_json"]
            return
        block = self._blocks[index]
        for name in ("text", "thinking", "signature") if self._request.tools else ():
            if name in delta:
                block[name] = block.get(name, "") + delta[name]
        self._think(delta.get("thinking", ""))
        self._say(delta.get("text", ""))

    def _report(self, event: Any) -> None:
        self._reported.update({name: value for name, value in (event.get("usage") or {}).items() if value is not None})

    def _end(self, fields: Any) -> None:
        self.ending = fields.get("stop_reason") or self.ending
        if self.ending == "refusal":  # by Anthropic's classifiers, and not in the model's words
            self.ending = "content_filter"

    def blocks_to_return(self) -> Mapping[str, Any]:
        """The blocks to send back with tool results. Their signatures hold only while they stay in order."""
        blocks: list[dict[str, Any]] = []
        for index, block in self._blocks.items():
            if block["type"] in _THINKING and (block.get("signature") or block.get("data")):
                blocks.append(block)
            elif block["type"] == "tool_use":
                blocks.append({"type": "tool_use", "id": block["id"]})
                with suppress(ValueError):  # max_tokens may have cut it
                    blocks[-1]["input"] = json.loads(self._calls[index].arguments)
            elif block["type"] == "text" and block["text"].strip():
                blocks.append({"type": "text", "text": block["text"]})
        thinking = [block for block in blocks if block["type"] in _THINKING]
        if blocks != sorted(blocks, key=lambda block: _USUAL_ORDER[block["type"]]):
            return {BLOCKS_IN_ORDER: blocks}
        return {THINKING_BLOCKS: thinking} if thinking else {}

    def _provider_state(self, calls: Sequence[ToolRequest]) -> Mapping[str, Any]:
        return self.blocks_to_return()

    def counts(self) -> Counts | None:
        usage = self._reported
        cached, stored = count_in(usage, "cache_read_input_tokens"), count_in(usage, "cache_creation_input_tokens")
        if not (read := count_in(usage, "input_tokens") + cached + stored):
            return None
        return Counts(
            read,
            count_in(usage, "output_tokens"),
            cache_read=cached,
            cache_written=stored,
            reasoning=count_in(usage, "output_tokens_details", "thinking_tokens"),
            surcharges=tuple(str(usage[name]) for name in ("inference_geo", "speed") if name in usage),
        )


CODEC = Codec("/v1/messages", encode, MessagesReader)
