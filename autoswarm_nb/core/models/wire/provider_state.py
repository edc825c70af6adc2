"""The reasoning that a provider wants back with its tool calls, in the next round."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..protocol import Message

PLAIN = "reasoning_content"
"""DeepSeek's field."""
_BLOCKS = "thinking_blocks"
"""Anthropic's signed blocks, as litellm names them."""
_DETAILS = "reasoning_details"
"""OpenRouter's blocks."""
_BY_CALL = "extra_content_by_call"
"""Gemini's signatures in OpenAI's protocol, which go back on the calls. In its own, litellm keeps them in the ids."""
_TEXT_FIELDS = {"thinking": "thinking", "reasoning.text": "text", "reasoning.summary": "summary"}


class ProviderState:
    def __init__(self, *, plain: bool) -> None:
        self._wants_plain = plain
        self._plain: list[str] = []
        self._blocks: list[dict[str, Any]] = []
        self._details: list[dict[str, Any]] = []

    def take(self, part: Mapping[str, Any]) -> None:
        """`part` is a whole message, or a delta of one."""
        if self._wants_plain and isinstance(part.get(PLAIN), str):
            self._plain.append(part[PLAIN])
        for piece in part.get(_BLOCKS) or ():
            _extend(self._blocks, {name: value for name, value in piece.items() if name != "index"})
        for piece in part.get(_DETAILS) or (part.get("provider_specific_fields") or {}).get(_DETAILS) or ():
            _extend(self._details, piece)

    def fields(self, extras_by_call: Mapping[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {_BY_CALL: dict(extras_by_call)} if extras_by_call else {}
        if self._details:
            fields[_DETAILS] = self._details
        elif signed := [block for block in self._blocks if block.get("signature") or block.get("data")]:
            fields[_BLOCKS] = signed
        elif self._plain:
            fields[PLAIN] = "".join(self._plain)
        return fields


def on_the_wire(message: Message, refused: Collection[str]) -> Message:
    if "tool_calls" not in message:
        return message
    sent = {name: value for name, value in message.items() if name not in refused}
    if extras := sent.pop(_BY_CALL, None):
        sent["tool_calls"] = [
            {**call, "extra_content": extras[call["id"]]} if call["id"] in extras else call
            for call in sent["tool_calls"]
        ]
    return sent


def _extend(blocks: list[dict[str, Any]], piece: Mapping[str, Any]) -> None:
    """A stream sends a block's text in pieces, and its signature last."""
    last = blocks[-1] if blocks else {}
    field = _TEXT_FIELDS.get(piece.get("type", ""))
    if field and not last.get("signature") and all(last.get(name) == piece.get(name) for name in ("type", "index")):
        text = (last.get(field) or "") + (piece.get(field) or "")
        last.update({name: value for name, value in piece.items() if value}, **{field: text})
    else:
        blocks.append(dict(piece))
