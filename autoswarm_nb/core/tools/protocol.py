"""A tool is a schema and a way to call it. What comes of a call is plain data."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast

from ..base.display import Displayed
from ..base.errors import SwarmError
from ..models.protocol import ImagePart, ToolSchema

if TYPE_CHECKING:
    import pandas as pd

A = TypeVar("A")

Function = Callable[..., Any]
Approve = bool | Callable[[Any], Any]
"""Whether the person is asked first, or a function that decides in their place."""
CallStatus = Literal["ran", "replayed", "refused", "invalid", "unknown"]


@dataclass(frozen=True, slots=True)
class ToolOutput:
    text: str
    """The result as the model reads it."""
    attachments: tuple[object, ...] = ()
    """What the call leaves for the user, such as a query's rows or a chart."""
    failed: bool = False
    images: tuple[bytes | ImagePart, ...] = ()
    """The images that were returned, for a model that can see them."""
    frame: Any = None
    """A result that is too large to write out, and can be queried instead."""
    status: CallStatus = "ran"
    decision: Decision | None = None
    """With `status`, for a tool without effects that asks for approval, or keeps a record, by itself."""


@dataclass(frozen=True, slots=True)
class Decision:
    allowed: bool
    by: Literal["person", "function"] = "person"
    always: bool = False
    """The yes holds for this tool until the run ends."""
    reason: str = ""


@dataclass(frozen=True)
class ToolCall(Displayed):
    """A call that an agent really made. It has a result or an error."""

    name: str
    arguments: Mapping[str, Any]
    result: str | None = None
    error: str | None = None
    attached: InitVar[tuple[object, ...]] = ()
    _: KW_ONLY
    status: CallStatus = "ran"
    """How far the call came. Only "ran" ran to its end this time; "unknown" was cut short, and may have acted."""
    effects: bool = False
    decision: Decision | None = None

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


class ToolError(SwarmError):
    """A tool failure that a model cannot correct, so it ends the run. Any other goes back to the model."""

    @classmethod
    def for_every_run(cls, message: str) -> ToolError:
        error = cls(message)
        error.systemic = True
        return error


Invocation = Callable[[], Awaitable[ToolOutput]]


class Tool(Protocol):
    @property
    def schema(self) -> ToolSchema: ...

    @property
    def effects(self) -> bool: ...

    @property
    def approve(self) -> Approve: ...

    @property
    def identity(self) -> Hashable:
        """A key that is the same for this tool in every agent and run, whatever it is called there."""

    @property
    def is_built_in(self) -> bool:
        """Whether it came with the run's data, and not from the user."""

    def bind(self, arguments: str) -> Invocation:
        """A call ready to run, from a JSON object. Raises WrongArguments, before anyone is asked to approve it."""
