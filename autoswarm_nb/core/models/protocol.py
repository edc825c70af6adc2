"""A model is one method: a request in, deltas and then a reply out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..base.structured import JsonSchema
from ..base.usage import Usage
from .profile import CAPABLE, Profile

Message = dict[str, Any]
"""A chat message in OpenAI's form. With images, a user message's content is a list of texts and `Attachment`s."""
OnText = Callable[[str], None]
SchemaForm = Literal["schema", "json", "prompt"]


@dataclass(frozen=True, slots=True)
class Attachment:
    """An image for a model to look at: a PNG or JPEG that is already small enough for every provider."""

    name: str
    media_type: str
    data: bytes = field(repr=False)
    width: int
    height: int
    digest: str
    """The hash of what it was made from. Another version of an encoder would change that of `data`."""


def parts_of(message: Message) -> list[str | Attachment]:
    content = message.get("content") or ""
    return [content] if isinstance(content, str) else list(content)


def images_in(messages: Iterable[Message]) -> list[Attachment]:
    return [part for message in messages for part in parts_of(message) if isinstance(part, Attachment)]


def text_of(message: Message) -> str:
    """With a mark in the place of each image."""
    return "\n\n".join(part if isinstance(part, str) else f"[image: {part.name}]" for part in parts_of(message))


def in_words(messages: Sequence[Message]) -> list[Message]:
    """For the record of a run, which holds no pixels."""
    return [{**m, "content": text_of(m)} if isinstance(m.get("content"), list) else m for m in messages]


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: JsonSchema


@dataclass(frozen=True, slots=True)
class ToolRequest:
    """A model's wish to call a tool. `arguments` is JSON text, not yet checked."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None = None
    schema: JsonSchema | None = None
    """The JSON that the reply must be, with all its bounds. A route sends as much of it as its server takes."""
    tools: Sequence[ToolSchema] = ()
    """Never given together with `schema`."""
    must_answer: bool = False
    """The tool rounds are used up, so the model may call no more."""
    place: str = ""
    """Where in its run the call stands. It keeps identical requests apart in the cache."""
    schema_form: SchemaForm = "schema"
    """How `schema` reaches the server. In the weaker forms the messages already spell it out."""
    refused: frozenset[str] = frozenset()
    """Parameters that this model is known to refuse."""
    weighed: bool = False
    """Ask for log-probabilities, to learn how probable the answer was."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The answer, without any reasoning that came before it."""
    reasoning: str = ""
    tool_calls: tuple[ToolRequest, ...] = ()
    finish: Literal["stop", "length", "filtered", "refused"] = "stop"
    usage: Usage = field(default_factory=lambda: Usage(calls=1))
    cached: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know about this call, such as a parameter that had to be dropped."""
    provider_state: Mapping[str, Any] = field(default_factory=dict)
    """Fields that the provider wants back on this assistant message in the next tool round, such as its reasoning."""
    probability: float | None = None
    """Of the answer, for a `weighed` request."""
    paid_tokens: tuple[int, int] | None = None
    """For a cached reply: the tokens read and written when it was paid for."""


class Model(Protocol):
    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        """Answer the request. `on_text` is None when nobody is watching, and then nothing need stream."""


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars a token."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * self.input + output_tokens * self.output


@dataclass(frozen=True, slots=True)
class Traits:
    """What is known of a model without calling it. None means unknown."""

    context_window: int | None = None
    max_output_tokens: int | None = None
    price: Price | None = None
    profile: Profile = CAPABLE
    keeps_bounds: bool = False
    """The server's grammars can express a whole JSON Schema, with its bounds."""
    gives_logprobs: bool = False
    billions: float | None = None
    """Of parameters. Between free models, the larger costs more time."""
    shows_schema: bool = False
    """The server shows the model the schema. llama.cpp, vLLM and Ollama only enforce it, and the model must guess."""
    sees_images: bool | None = None


@dataclass(frozen=True, slots=True)
class Route:
    """A model name resolved: `model` sends exactly one request for each call."""

    name: str
    model: Model = field(repr=False)
    traits: Traits
    provider: str
    endpoint: str = ""
    """Where requests go, without credentials. Calls to one endpoint slow down together."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The LLM arguments that can change a reply, without credentials."""
    secrets: tuple[str, ...] = field(default=(), repr=False)


class ModelFault(Exception):
    """One request failed. The message gives the cause and the next step, and holds no secret."""

    midway = False
    """The server had accepted the request, so it may be billed whatever the status says."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        transient: bool = False,
        systemic: bool = False,
        retry_after: float | None = None,
        refused: str | None = None,
        reply_limit: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient
        """The same request may succeed later."""
        self.systemic = systemic
        """Every request to this model would fail alike: a bad key, no quota, an unknown model, no server."""
        self.retry_after = retry_after
        self.refused = refused
        """The parameter that the server objected to."""
        self.reply_limit = reply_limit
        """The largest `max_tokens` that the server says it would have taken."""


class ContextOverflow(ModelFault):
    """The request is longer than the model's context window."""
