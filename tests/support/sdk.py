"""Holds our requests and the mocks' replies to the types of the official `openai` and `anthropic` SDKs."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Required, TypeVar, Union, get_args, get_origin, get_type_hints

from anthropic.types import Message, RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParams
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses import Response, ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParams
from pydantic import TypeAdapter
from typing_extensions import is_typeddict

TYPES = {
    "/chat/completions": (CompletionCreateParams, ChatCompletion, ChatCompletionChunk),
    "/responses": (ResponseCreateParams, Response, ResponseStreamEvent),
    "/messages": (MessageCreateParams, Message, RawMessageStreamEvent),
}
_OLDER_CLAUDES_TAKE = ("temperature", "top_p", "top_k")
"""The SDK has dropped them along with the newest models."""


def inspect_request(received, *, closed):
    """`closed` allows no field that the SDK lacks, which other providers of OpenAI's protocol do add."""
    if (types := _types(received)) and "aiohttp" in received.headers["User-Agent"]:  # litellm's are its own affair
        body = received.body
        if types[0] is MessageCreateParams:
            body = {name: value for name, value in body.items() if name not in _OLDER_CLAUDES_TAKE}
        assert not (flaw := flaw_in(body, types[0], closed)), f"The SDK would not send this: {flaw}"


def inspect_reply(received, parts):
    if types := _types(received):
        for part in parts:
            text = part.rpartition("data: ")[2].strip() if received.stream else part
            if text != "[DONE]" and not json.loads(text).get("error"):
                _adapter(types[2 if received.stream else 1]).validate_json(text.replace("\\ud83d", "?"), strict=False)


def flaw_in(value, kind, closed=True, where="body"):
    """Pydantic would check the SDKs' `Iterable` fields only as they are read, and would let unknown keys pass."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object) or isinstance(kind, TypeVar):
        return None
    if origin in (Union, UnionType):
        flaws = [flaw_in(value, option, closed, where) for option in arguments]
        return max(flaws, key=len) if all(flaws) else None
    if origin is Literal:
        return None if value in arguments else f"{where} is {value!r}"
    if is_typeddict(kind) and isinstance(value, dict):
        fields, required = _fields(kind)
        if odd := (required - value.keys()) | (value.keys() - fields.keys() if closed else set()):
            return f"{where} lacks, or must not have, {sorted(odd)}"
        inner = (flaw_in(value[name], fields[name], closed, f"{where}.{name}") for name in value.keys() & fields.keys())
    elif origin and issubclass(origin, Mapping) and isinstance(value, dict):
        inner = (flaw_in(item, arguments[1], closed, f"{where}.{name}") for name, item in value.items())
    elif origin and issubclass(origin, Iterable) and len(arguments) == 1 and isinstance(value, list):
        inner = (flaw_in(item, arguments[0], closed, f"{where}[{index}]") for index, item in enumerate(value))
    else:
        is_right = type(value) is kind or (kind, type(value)) == (float, int) or (kind is NoneType and value is None)
        return None if is_right else f"{where} is {type(value).__name__}"
    return next(filter(None, inner), None)


def _types(received):
    return next((types for path, types in TYPES.items() if received.path.partition("?")[0].endswith(path)), None)


@cache
def _fields(kind):
    marked = get_type_hints(kind, include_extras=True)
    return get_type_hints(kind), {name for name, hint in marked.items() if get_origin(hint) is Required}


_adapter = cache(TypeAdapter)
