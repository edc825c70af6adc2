"""The messages for a model that refuses something in them. This is below the cache, so no key depends on it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..protocol import (
    EARLIER_THINKING,
    IMAGES,
    USER_AFTER_TOOL,
    ImagePart,
    Message,
    Request,
    Route,
    images_in,
    parts_of,
)
from ..wire.provider_state import without_thinking

_MADE_BY_MISTRAL = re.compile(r"mistral|mixtral|ministral|magistral|pixtral|codestral|devstral", re.I)
_UNSEEN = "[You cannot see images, so one was left out.]"
_BRIDGE = {"role": "assistant", "content": "I have the results."}
"""Mistral refuses an empty message too."""


def reshaped(request: Request, route: Route) -> Request:
    messages, refused = request.messages, request.refused
    stale = request.before_new_tool if route.traits.binds_thinking else 0
    if EARLIER_THINKING in refused:
        stale = len(messages)
    if stale:
        messages = [*map(without_thinking, messages[:stale]), *messages[stale:]]
    if IMAGES in refused and can_go_without_images(request):
        messages = [_without_images(message) for message in messages]
    if request.tools and (USER_AFTER_TOOL in refused or _MADE_BY_MISTRAL.search(route.name)):
        messages = _with_bridges(messages)
    return request if messages is request.messages else replace(request, messages=messages)


def can_go_without_images(request: Request) -> bool:
    return all(image.is_optional for image in images_in(request.messages))


def _without_images(message: Message) -> Message:
    if not isinstance(message.get("content"), list):
        return message
    parts = [_UNSEEN if isinstance(part, ImagePart) else part for part in parts_of(message)]
    return {**message, "content": "\n\n".join(parts)}


def _with_bridges(messages: Sequence[Message]) -> list[Message]:
    """Only the assistant may speak after a tool, and a tool's images come in a user's message."""
    bridged: list[Message] = []
    for message in messages:
        if message["role"] == "user" and bridged and bridged[-1]["role"] == "tool":
            bridged.append(_BRIDGE)
        bridged.append(message)
    return bridged
