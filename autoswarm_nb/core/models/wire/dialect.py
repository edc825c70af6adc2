"""How one model is asked on the direct route: in which protocol, and with which of the arguments."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from .. import prices
from ..protocol import Request
from ..providers import OWN_SERVER, PROVIDERS
from . import openai_chat, provider_state
from .codec import Codec
from .gemini_tools import for_gemini

_GPT = re.compile(r"(?:ft:)?gpt-(\d+)(?:\.(\d+))?")
_NOT_FOR_REASONERS = ("presence_penalty", "frequency_penalty", "logit_bias")
_THINKING_BUDGETS = {"minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_LEAST_THINKING_BUDGET = 1024

Args = dict[str, Any]


class Dialect:
    """Chat Completions with every argument, as the user's own server gets them."""

    def __init__(self, name: str = "", *, keep_bounds: bool = False) -> None:
        self.name = name
        self.provider = PROVIDERS.get(name, OWN_SERVER)
        self._chat = openai_chat.CODEC
        if keep_bounds:
            self._chat = self._chat._replace(encode=partial(openai_chat.encode, keep_bounds=True))

    def address(self, api_base: str) -> str:
        """What a protocol's path is added to."""
        return f"{api_base.removesuffix('/v1')}/v1" if self.name == "mistral" else api_base

    def headers(self, api_key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {api_key}"} if api_key else {}

    def codec(self, request: Request, args: Args) -> Codec:
        if not self.needs_responses(request, args):
            return self._chat
        from . import openai_responses

        return openai_responses.CODEC

    def needs_responses(self, request: Request, args: Args) -> bool:
        return request.is_sent_to_responses

    def unsupported(self, request: Request, args: Args) -> Collection[str]:
        """The arguments that the model is known to refuse in this request."""
        return self.provider.lacks & args.keys() if self.provider.lacks else ()

    def spelled(self, request: Request, args: Args) -> tuple[Request, Args]:
        """The request and the arguments, as this provider wants them."""
        if self.provider is OWN_SERVER:
            return request, args
        if not self.provider.asks_for_stream_usage:
            request = replace(request, refused=request.refused | {"stream_options"})
        if self.name == "deepseek" and (effort := args.get("reasoning_effort")):
            args = {"thinking": {"type": "disabled" if effort == "none" else "enabled"}, **args}
            args = {name: value for name, value in args.items() if (name, value) != ("reasoning_effort", "none")}
        if self.name == "gemini":
            messages = list(map(provider_state.with_signatures_apart, request.messages))
            request = replace(request, messages=messages, tools=list(map(for_gemini, request.tools)))
        return request, {self.provider.renames.get(name, name): value for name, value in args.items()}


class OpenAIDialect(Dialect):
    def __init__(self, model: str, address: str) -> None:
        super().__init__("openai")
        gpt = _GPT.match(model)
        self._version = (int(gpt[1]), int(gpt[2] or 0)) if gpt else (0, 0)
        self._listing = listing = prices.listing(model, "openai")
        self._has_only_responses = listing.get("mode") == "responses" or model.startswith("responses/")
        self._is_at_openai = not address or (urlsplit(address).hostname or "").endswith("api.openai.com")
        is_new = bool(self._version >= (5, 0) or re.match(r"(ft:)?o\d", model) or listing.get("supports_reasoning"))
        self._can_reason = is_new and not model.startswith("gpt-5-chat")
        self._reasons_by_default = self._can_reason and self._reasons({})
        if is_new:
            self._chat = self._chat._replace(encode=partial(openai_chat.encode, cap="max_completion_tokens"))

    def unsupported(self, request: Request, args: Args) -> Collection[str]:
        if args.keys() <= {"temperature"} and not self._reasons_by_default:
            return ()
        names = [] if request.tools else ["parallel_tool_calls"]
        if self._can_reason:
            names += [*_NOT_FOR_REASONERS, "stop"] if self._version >= (5, 0) else _NOT_FOR_REASONERS
            if self._reasons(args):
                names += [name for name in ("temperature", "top_p") if args.get(name) != 1]
        elif self._listing:
            names.append("reasoning_effort")
        if self.needs_responses(request, args):
            names += [*_NOT_FOR_REASONERS, "stop", "seed"]
        return args.keys() & names

    def spelled(self, request: Request, args: Args) -> tuple[Request, Args]:
        return request, args

    def _reasons(self, args: Args) -> bool:
        return not prices.reasoning_is_off(self._listing, args)

    def needs_responses(self, request: Request, args: Args) -> bool:
        """Whether to use Responses: Chat Completions refuses tools with reasoning (asked for, 5.4; always, 5.6)."""
        if self._has_only_responses or request.is_sent_to_responses:
            return True
        if not (request.tools and self._reasons(args)):
            return False
        return self._version >= (5, 4) if "reasoning_effort" in args else self._is_at_openai and self._version >= (5, 6)


class AnthropicDialect(Dialect):
    def __init__(self, model: str, *, key_is_a_token: bool) -> None:
        from . import anthropic_messages

        super().__init__("anthropic")
        self._messages = anthropic_messages.CODEC
        self._version = anthropic_messages.VERSION
        self._listing = prices.listing(model, "anthropic")
        self._key_is_a_token = key_is_a_token

    def address(self, api_base: str) -> str:
        return api_base.removesuffix("/messages").removesuffix("/v1")

    def headers(self, api_key: str | None) -> dict[str, str]:
        key = super().headers(api_key) if self._key_is_a_token or not api_key else {"x-api-key": api_key}
        return {"anthropic-version": self._version, **key}

    def codec(self, request: Request, args: Args) -> Codec:
        return self._messages

    def unsupported(self, request: Request, args: Args) -> Collection[str]:
        names = [*self.provider.lacks]
        thinking = self._thinking(request, args)
        if self._listing.get("supports_sampling_params") is False:
            names += ["temperature", "top_p", "top_k"]
        elif thinking and thinking.get("type") != "disabled":
            names += ["top_k", *(["temperature"] if args.get("temperature") != 1 else [])]
        if not thinking and (args.get("reasoning_effort") != "none" or self._listing.get("thinking_always_on")):
            names.append("reasoning_effort")
        return args.keys() & names

    def spelled(self, request: Request, args: Args) -> tuple[Request, Args]:
        if (thinking := self._thinking(request, args)) is None:
            return request, {name: value for name, value in args.items() if name != "reasoning_effort"}
        args = {**args, "thinking": thinking}
        if (effort := args.pop("reasoning_effort", "none")) != "none" and thinking.get("type") == "adaptive":
            args["reasoning_effort"] = "low" if effort == "minimal" else effort
        return request, args

    def _thinking(self, request: Request, args: Args) -> Mapping[str, Any] | None:
        listing, effort = self._listing, args.get("reasoning_effort")
        if "thinking" in args or effort is None:
            return args.get("thinking")
        if effort == "none":
            return {"type": "disabled"} if listing.get("thinking_on_by_default") else None
        if listing.get("supports_adaptive_thinking") or not listing:  # what is not listed yet is newer
            return {"type": "adaptive", "display": "summarized"}
        budget = min(_THINKING_BUDGETS.get(effort, 0), request.max_tokens - 1)
        return {"type": "enabled", "budget_tokens": budget} if budget >= _LEAST_THINKING_BUDGET else None


def dialect_of(provider: str, model: str, address: str, *, has_own_key: bool) -> Dialect:
    """The dialect for a model. `address` is empty for the provider's own."""
    if provider == "openai":
        return OpenAIDialect(model, address)
    if provider == "anthropic":
        has_a_key = has_own_key or bool(os.environ.get("ANTHROPIC_API_KEY", "").strip())
        return AnthropicDialect(model, key_is_a_token=not has_a_key)
    return Dialect(provider)
