"""A tool is a schema and one method. Whatever goes wrong in a call becomes an error that the model can correct."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..base.limits import suggestion
from ..models.connection import scrub
from ..models.protocol import ToolRequest, ToolSchema


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that an agent really made. It has a result or an error."""

    name: str
    arguments: Mapping[str, Any]
    result: str | None = None
    error: str | None = None


class WrongArguments(Exception):
    """The tool did not run, because the arguments do not fit its schema."""


class Tool(Protocol):
    @property
    def schema(self) -> ToolSchema: ...

    async def call(self, arguments: str) -> str:
        """`arguments` is a JSON object, not yet checked against the schema."""


async def use(tools: Mapping[str, Tool], request: ToolRequest, most_chars: int, secrets: Sequence[str]) -> ToolCall:
    """Run what a model asked for."""
    text = request.arguments.strip() or "{}"
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return ToolCall(request.name, {}, error="The arguments must be one JSON object.")
    if request.name not in tools:
        return ToolCall(request.name, arguments, error=f"There is no such tool. {suggestion(request.name, tools)}")
    try:
        result = await tools[request.name].call(text)
        return ToolCall(request.name, arguments, result=_capped(scrub(result, secrets), most_chars))
    except WrongArguments as problem:
        return ToolCall(request.name, arguments, error=f"Wrong arguments. {problem}")
    except (Exception, SystemExit) as error:
        failure = scrub(f"{type(error).__name__}: {error}", secrets)
        return ToolCall(request.name, arguments, error=_capped(failure, most_chars))


def _capped(text: str, most_chars: int) -> str:
    if len(text) <= most_chars:
        return text
    return f"{text[:most_chars]}\n[{len(text) - most_chars:,} more characters were left out]"
