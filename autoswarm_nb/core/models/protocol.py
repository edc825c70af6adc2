"""A model is one method: a request in, deltas and then a reply out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from ..base.structured import JsonSchema
from ..base.usage import Usage
from .profile import CAPABLE, Profile

Message = dict[str, Any]
"""A chat message in OpenAI's form. With images, a user message's content is a list of texts and `ImagePart`s."""
OnText = Callable[[str], None]
SchemaForm = Literal["schema", "json", "prompt"]
CacheMark = Literal["cache_control", "prompt_cache_breakpoint"]

DEFAULT_TEMPERATURE = 0.5
TO_MEND = "Doubt:"
"""In a tool's result, it begins a fault that another call could mend."""
ASKED_FOR = "The task asks for this."
"""At the end of a tool's description, it spares a small model the choice."""
SHORTEST_USEFUL_CAP = 256
"""`max_tokens` is not lowered below this to make a request fit."""

# What a server may refuse besides a parameter. They stand beside the parameters in `Request.refused`.
CHAT = "Chat Completions"
RESPONSES = "Responses"
IMAGES = "images"
USER_AFTER_TOOL = "a user's message after a tool's"
EARLIER_THINKING = "its earlier thinking"


@dataclass(frozen=True, slots=True)
class ImagePart:
    """An image for a model to look at: a PNG or JPEG that is already small enough for every provider."""

    name: str
    media_type: str
    data: bytes = field(repr=False)
    width: int
    height: int
    digest: str
    """The hash of what it was made from. Another version of an encoder would change that of `data`."""
    is_optional: bool = False
    """The task can be done without it, so a model that refuses images is asked again in words alone."""


def parts_of(message: Message) -> list[str | ImagePart]:
    content = message.get("content") or ""
    return [content] if isinstance(content, str) else list(content)


def images_in(messages: Iterable[Message]) -> list[ImagePart]:
    return [part for message in messages for part in parts_of(message) if isinstance(part, ImagePart)]


def text_of(message: Message) -> str:
    """The message's text, with a mark in the place of each image."""
    if isinstance(content := message.get("content"), str):
        return content
    return "\n\n".join(part if isinstance(part, str) else f"[image: {part.name}]" for part in parts_of(message))


def in_words(messages: Sequence[Message]) -> list[Message]:
    """The messages with marks for their images, for the record of a run, which holds no pixels."""
    return [{**m, "content": text_of(m)} if isinstance(m.get("content"), list) else m for m in messages]


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: JsonSchema
    language: str = ""
    """Its first argument is code in this language, which a small model writes better outside JSON."""


@dataclass(frozen=True, slots=True)
class ToolRequest:
    """A model's wish to call a tool. `arguments` is JSON text, not yet checked."""

    id: str
    name: str
    arguments: str


class PromptCache(NamedTuple):
    """A provider's cache of the openings of prompts."""

    least_tokens: int
    mark: CacheMark | None = None
    """The field that says how far to cache. Without one, the provider finds that out itself."""


class CacheMarks(NamedTuple):
    mark: CacheMark
    shared: int | None
    """Other requests are the same up to this character of the first user message."""
    continues: bool
    """A further tool round is likely, and would begin with the whole of this request."""


class Headroom(NamedTuple):
    """What a server says is left of its rate limits. Infinite where it does not say."""

    requests: float
    tokens: float


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float | None = None
    schema: JsonSchema | None = None
    """The JSON that the reply must be, with all its bounds. A route sends as much of it as its server takes."""
    tools: Sequence[ToolSchema] = ()
    """The tools that the model may call. Never given together with `schema`."""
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
    cache_marks: CacheMarks | None = None
    wants_words: bool = True
    """False when only the results of its tools will be read, so that the embedded model can spare the time."""
    grammar: str = ""
    """A GBNF grammar that the reply must fit. Only the embedded server is sent one."""
    edition: int = 0
    """The edition of the prompts and tools that made it. It is stored with the reply, and is no part of its key."""
    before_new_tool: int = 0
    """How many of the messages were there when a tool was last added."""

    @property
    def is_sent_to_responses(self) -> bool:
        """Whether the server has turned it away from Chat Completions, to OpenAI's other protocol."""
        return CHAT in self.refused and RESPONSES not in self.refused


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
    """The answer's probability, for a `weighed` request."""
    paid: Usage | None = None
    """For a cached reply: what it used when it was paid for. The cost is None unless the entry holds it."""
    headroom: Headroom | None = None


class Model(Protocol):
    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        """Answer the request. `on_text` is None when nobody is watching, and then nothing need stream."""


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars a token."""

    input: float
    output: float
    sheet: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """All of the model's rates, under the names of litellm's table. `prices.bill` reads them."""
    long_prompt: int = field(default=0, compare=False, repr=False)
    """The tokens above which a request costs more, if there is such a number."""
    tier: str = field(default="", compare=False, repr=False)
    is_given: bool = field(default=False, compare=False, repr=False)
    """The user gave this price, so it overrules the provider's own figure."""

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
    """The model's size, in billions of parameters. Between free models, the larger costs more time."""
    shows_schema: bool = False
    """The server shows the model the schema. llama.cpp, vLLM and Ollama only enforce it, and the model must guess."""
    sees_images: bool | None = None
    binds_thinking: bool = False
    """The model refuses its own thinking once the system prompt, the tools or an earlier message have changed."""
    needs_current_tools: bool = False
    """Each round describes the tools anew, for a model too small to learn of a new table from a tool's result."""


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
    prompt_cache: PromptCache | None = None
    is_hosted: bool = False
    """A provider, which has rate limits, serves the model, and not a server of the user's own."""


class ModelFault(Exception):
    """One request failed. The message gives the cause and the next step, and holds no secret."""

    midway = False
    """The server had accepted the request, so it may be billed whatever the status says."""
    usage: Usage | None = None
    """What the server counted for a reply that is of no use."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        transient: bool = False,
        systemic: bool = False,
        retry_after: float | None = None,
        refused: str | None = None,
        outright: bool = False,
        reply_limit: int | None = None,
        excess: int | None = None,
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
        self.outright = outright
        """It objected to that parameter as such, and not to its value."""
        self.reply_limit = reply_limit
        """The largest `max_tokens` that the server says it would have taken."""
        self.excess = excess
        """The tokens by which the prompt and `max_tokens` together exceed the account's allowance for a minute."""


class ContextOverflow(ModelFault):
    """The request is longer than the model's context window, or than the account may send at once."""
