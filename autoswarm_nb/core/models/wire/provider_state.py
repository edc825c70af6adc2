"""The reasoning that a provider wants back with its tool calls, in the next round."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any

from ..protocol import Message

PLAIN = "reasoning_content"
"""DeepSeek's field."""
THINKING_BLOCKS = "thinking_blocks"
"""Anthropic's signed blocks, as litellm names them. They go before the text and the calls."""
BLOCKS_IN_ORDER = "content_blocks"
"""All of Anthropic's blocks, when thinking stood between the others. A call is there by its id and unmended input."""
OUTPUT_ITEMS = "output_items"
"""All the output items of OpenAI's Responses API. A call is there by its id."""
CUT = "cut"
"""Where the first message was cut in two for the prompt cache. It is kept with the reply for a resumed run."""
_ITEMS = "reasoning_items"
"""The reasoning items of the Responses API alone, as litellm names them."""
_DETAILS = "reasoning_details"
"""OpenRouter's blocks."""
_BY_CALL = "extra_content_by_call"
"""Gemini's signatures in OpenAI's protocol, which go back on the calls. In its own, litellm keeps them in the ids."""
_SIGNATURE_IN_ID = "__thought__"
_TEXT_FIELDS = {"thinking": "thinking", "reasoning.text": "text", "reasoning.summary": "summary"}


class ProviderState:
    def __init__(self, *, plain: bool) -> None:
        self._wants_plain = plain
        self._plain: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._details: list[dict[str, Any]] = []
        self._items: dict[str, Any] = {}
        self._phase: str | None = None
        self.from_wire: Mapping[str, Any] | None = None
        """Claude's blocks, if they were read from the wire and not through litellm."""

    def take(self, part: Mapping[str, Any]) -> None:
        """Collect the reasoning in a whole message, or in a delta of one."""
        if self._wants_plain and isinstance(part.get(PLAIN), str):
            self._plain.append(part[PLAIN])
        for piece in part.get(THINKING_BLOCKS) or ():
            _extend(self._blocks, {name: value for name, value in piece.items() if name != "index"})
        for piece in part.get(_DETAILS) or (part.get("provider_specific_fields") or {}).get(_DETAILS) or ():
            _extend(self._details, piece)
        self._items |= {item["id"]: item for item in part.get(_ITEMS) or () if item.get("encrypted_content")}
        self._phase = part.get("phase") or (part.get("provider_specific_fields") or {}).get("phase") or self._phase

    def fields(self, extras_by_call: Mapping[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {_BY_CALL: dict(extras_by_call)} if extras_by_call else {}
        if self._phase:
            fields["phase"] = self._phase
        if self.from_wire is not None:
            fields.update(self.from_wire)
        elif self._items:
            fields[_ITEMS] = list(self._items.values())
        elif self._details:
            fields[_DETAILS] = self._details
        elif signed := [block for block in self._blocks if block.get("signature") or block.get("data")]:
            fields[THINKING_BLOCKS] = signed
        elif self._plain:
            fields[PLAIN] = "".join(self._plain)
        return fields


def on_the_wire(message: Message, refused: Collection[str]) -> Message:
    if "tool_calls" not in message:
        return message
    sent = {name: value for name, value in message.items() if name not in (*refused, OUTPUT_ITEMS, CUT)}
    if extras := sent.pop(_BY_CALL, None):
        sent["tool_calls"] = [
            {**call, "extra_content": extras[call["id"]]} if call["id"] in extras else call
            for call in sent["tool_calls"]
        ]
    return sent


def without_thinking(message: Message) -> Message:
    return {name: value for name, value in message.items() if name not in (THINKING_BLOCKS, BLOCKS_IN_ORDER, _DETAILS)}


def with_signatures_apart(message: Message) -> Message:
    """The message with Gemini's signatures moved out of the call ids, where litellm (and so a replay) has them."""
    if message["role"] == "tool":
        return {**message, "tool_call_id": message["tool_call_id"].partition(_SIGNATURE_IN_ID)[0]}
    calls = []
    for call in message.get("tool_calls") or ():
        plain, _, signature = call["id"].partition(_SIGNATURE_IN_ID)
        calls.append(
            {**call, "id": plain, "extra_content": {"google": {"thought_signature": signature}}} if signature else call
        )
    return {**message, "tool_calls": calls} if calls else message


def one_for_each_block(message: Message) -> list[Message]:
    """A message for each of Claude's blocks, to keep their order: litellm puts a message's thinking first."""
    if BLOCKS_IN_ORDER not in message:
        return [message]
    calls = {call["id"]: call for call in message["tool_calls"]}
    messages: list[Message] = []
    for block in message[BLOCKS_IN_ORDER]:
        messages.append({"role": "assistant", "content": block.get("text")})
        if block["type"] == "tool_use":
            call = calls[block["id"]]
            if "input" in block:
                call = {**call, "function": {**call["function"], "arguments": json.dumps(block["input"])}}
            messages[-1]["tool_calls"] = [call]
        elif block["type"] != "text":
            messages[-1][THINKING_BLOCKS] = [block]
    return messages


def _extend(blocks: list[dict[str, Any]], piece: Mapping[str, Any]) -> None:
    """Add a streamed piece to the last block, or begin a new one. A block's signature comes last."""
    last = blocks[-1] if blocks else {}
    field = _TEXT_FIELDS.get(piece.get("type", ""))
    if field and not last.get("signature") and all(last.get(name) == piece.get(name) for name in ("type", "index")):
        text = (last.get(field) or "") + (piece.get(field) or "")
        last.update({name: value for name, value in piece.items() if value}, **{field: text})
    else:
        blocks.append(dict(piece))
