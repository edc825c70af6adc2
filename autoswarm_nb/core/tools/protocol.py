"""A tool is a schema and one method. Whatever goes wrong in a call becomes an error that the model can correct."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from ..base.limits import suggestion
from ..models.connection import scrub
from ..models.protocol import ToolRequest, ToolSchema

if TYPE_CHECKING:
    import pandas as pd

A = TypeVar("A")


@dataclass(frozen=True, slots=True)
class ToolOutput:
    text: str
    """For the model."""
    attachments: tuple[object, ...] = ()
    """For the user, such as a query's rows or a chart."""


@dataclass(frozen=True)
class ToolCall:
    """A call that an agent really made. It has a result or an error."""

    name: str
    arguments: Mapping[str, Any]
    result: str | None = None
    error: str | None = None
    attached: InitVar[tuple[object, ...]] = ()

    def __post_init__(self, attached: tuple[object, ...]) -> None:
        # Not a field, so that `asdict` of a step stays plain JSON and never copies the user's tables.
        vars(self)["_attachments"] = attached

    @property
    def attachments(self) -> tuple[object, ...]:
        return tuple(vars(self).get("_attachments", ()))

    def attachment(self, kind: type[A]) -> A | None:
        return next((item for item in self.attachments if isinstance(item, kind)), None)

    def to_frame(self) -> pd.DataFrame:
        """Every row of the call's query, not just those that the model saw."""
        for item in self.attachments:
            if hasattr(item, "to_frame"):
                return cast("pd.DataFrame", item.to_frame())
        cause = f"it failed: {self.error}" if self.error else "it ran no query. What it returned is in `result`."
        raise ValueError(f"This call of {self.name} has no rows, because {cause}")


class WrongArguments(Exception):
    """The tool did not run, because the arguments do not fit its schema."""


class Tool(Protocol):
    @property
    def schema(self) -> ToolSchema: ...

    async def call(self, arguments: str) -> ToolOutput:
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
        output = await tools[request.name].call(text)
        result = scrub(output.text, secrets)
        attached = output.attachments if result == output.text else ()  # they would show the key that was struck
        return ToolCall(request.name, arguments, result=_capped(result, most_chars), attached=attached)
    except WrongArguments as problem:
        return ToolCall(request.name, arguments, error=f"Wrong arguments. {problem}")
    except (Exception, SystemExit) as error:
        failure = scrub(f"{type(error).__name__}: {error}", secrets)
        return ToolCall(request.name, arguments, error=_capped(failure, most_chars))


def _capped(text: str, most_chars: int) -> str:
    if len(text) <= most_chars:
        return text
    return f"{text[:most_chars]}\n[{len(text) - most_chars:,} more characters were left out]"
