"""Messages as lists of typed parts, which images and the marks for a prompt cache need. Every protocol starts here."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from ..protocol import CacheMark, CacheMarks, ImagePart, Message, Request, parts_of

_MARKS: dict[CacheMark, dict[str, str]] = {
    "cache_control": {"type": "ephemeral"},
    "prompt_cache_breakpoint": {"mode": "explicit"},
}


def chat_messages(request: Request) -> Sequence[Message]:
    """The request's messages in the form of Chat Completions. One that needs no parts is left as it is."""
    messages = [
        {**message, "content": typed_parts(message)} if type(message.get("content")) is list else message
        for message in request.messages
    ]
    if marks := request.cache_marks:
        # A mark that is refused in a later tool round goes, but the blocks must stay as they were.
        _mark(messages, marks, {} if marks.mark in request.refused else {marks.mark: _MARKS[marks.mark]})
    return messages


def typed_parts(message: Message) -> list[dict[str, Any]]:
    return [_typed(part) for part in parts_of(message) if part]


def _typed(part: str | ImagePart | dict[str, Any]) -> dict[str, Any]:
    if isinstance(part, ImagePart):
        address = f"data:{part.media_type};base64,{b64encode(part.data).decode()}"
        return {"type": "image_url", "image_url": {"url": address}}
    return {"type": "text", "text": part} if isinstance(part, str) else part


def _mark(messages: list[Message], marks: CacheMarks, mark: dict[str, Any]) -> None:
    def mark_end(index: int, rest: Sequence[dict[str, Any]] = ()) -> None:
        if parts := typed_parts(messages[index]):
            parts[-1] = {**parts[-1], **mark}
            messages[index] = {**messages[index], "content": [*parts, *rest]}

    first = next((index for index, message in enumerate(messages) if message["role"] == "user"), None)
    if marks.shared is not None and first is not None:
        parts = typed_parts(messages[first])
        text = parts[0].get("text", "") if parts else ""
        shared, own = text[: marks.shared], text[marks.shared :]
        if shared.strip():  # Anthropic refuses a blank block
            messages[first] = {**messages[first], "content": shared if own.strip() else text}
            mark_end(first, [*([_typed(own)] if own.strip() else []), *parts[1:]])
        elif first and mark:
            mark_end(first - 1)
    # OpenAI marks the end of a request by itself.
    if marks.continues and "cache_control" in mark:
        mark_end(-1)
