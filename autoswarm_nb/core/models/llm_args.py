"""Sorts LLM arguments into ours, the connection's and the model's, and refuses those that cannot work."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from ..base.remedies import Advice, Remedy
from .connection import HEADER_VARIABLES, api_base_in, environment_headers, is_secret, redacted, without_credentials

_OURS = {
    *("transport", "timeout", "context_window", "max_retries", "custom_llm_provider", "supports_vision"),
    *("input_cost_per_token", "output_cost_per_token"),
}
_CONNECTION = {"api_key", "api_base", "base_url", "headers", "extra_headers"}
_SET_BY_US = {"max_tokens", "drop_params"}
"""Arguments that are not passed on: the cap comes with each request, and refused parameters are always dropped."""

_ONE_REPLY = "each call takes one reply. Use several agents for several"
_COUNTED = "its requests would escape the budget"
_REFUSED = {
    "model": "give model_name instead",
    "messages": "they are written from the task and the agent's prompt",
    "n": _ONE_REPLY,
    "best_of": _ONE_REPLY,
    "stream": "replies stream by themselves whenever someone is watching",
    "stream_options": "replies stream by themselves whenever someone is watching",
    "response_format": "give schema= to the run instead",
    "tools": "give tools= to the agent instead",
    "functions": "give tools= to the agent instead",
    "tool_choice": "the agent decides when to use its tools",
    "max_completion_tokens": "give max_tokens, which is renamed for the models that need it",
    "num_retries": "give max_retries instead",
    "retry_policy": "give max_retries instead",
    "fallbacks": _COUNTED,
    "context_window_fallback_dict": _COUNTED,
    "model_list": _COUNTED,
}
_LEAST = {
    "timeout": 0.001,
    "context_window": 1,
    "max_tokens": 1,
    "max_retries": 0,
    "input_cost_per_token": 0,
    "output_cost_per_token": 0,
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_WHOLE = ("context_window", "max_tokens", "max_retries")


def check(llm_args: Mapping[str, Any]) -> None:
    for name in ("extra_body", "extra_headers", "headers"):
        if not isinstance(llm_args.get(name) or {}, Mapping):
            raise ValueError(f"The LLM argument {name!r} must be a dict.")
    extra_body = llm_args.get("extra_body") or {}
    for name, value in (*llm_args.items(), *extra_body.items()):
        if name in _REFUSED and value is not None and (name, value) != ("n", 1):
            raise ValueError(f"{name!r} cannot be an LLM argument: {_REFUSED[name]}.")
    if "max_tokens" in extra_body:
        raise ValueError("Give max_tokens as an LLM argument of its own, not in extra_body.")
    for name, least in _LEAST.items():
        value = llm_args.get(name)
        kinds, kind = (int, "whole number") if name in _WHOLE else (int | float, "number")
        if value is not None and not (isinstance(value, kinds) and least <= value < math.inf):
            raise ValueError(f"The LLM argument {name!r} must be a {kind} of at least {least}, not {value!r}.")
    if (llm_args.get("input_cost_per_token") is None) != (llm_args.get("output_cost_per_token") is None):
        raise ValueError("Give input_cost_per_token and output_cost_per_token together.")
    if llm_args.get("transport") not in (None, "litellm"):
        raise ValueError(f'The LLM argument "transport" can only be "litellm", not {llm_args["transport"]!r}.')
    if not isinstance(llm_args.get("supports_vision"), bool | None):
        raise ValueError('The LLM argument "supports_vision" must be True or False.')
    if not isinstance(llm_args.get("base_model"), str | None):
        raise ValueError('The LLM argument "base_model" must name a model, such as "gpt-5.4".')
    _check_connection(llm_args)


def check_sendable(args: Mapping[str, Any]) -> None:
    for name, value in args.items():
        try:
            json.dumps(value)
        except TypeError:
            advice = Advice("If it is an option of litellm, ", Remedy.SET_LLM_ARG, name="transport", value="litellm")
            raise ValueError(Advice(f"The LLM argument {name!r} cannot be sent as JSON. ", advice, ".")) from None


def wire_args(llm_args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that are passed on as they are."""
    kept_back = _OURS | _CONNECTION | _SET_BY_US
    return {name: value for name, value in llm_args.items() if name not in kept_back and value is not None}


def headers_in(llm_args: Mapping[str, Any]) -> dict[str, str]:
    return {**(llm_args.get("headers") or {}), **(llm_args.get("extra_headers") or {})}


def with_environment_headers(llm_args: Mapping[str, Any], provider: str) -> dict[str, Any]:
    """The arguments with the headers of the provider's variable. One of the same name among the arguments wins."""
    given = headers_in(llm_args)
    added = {}
    for name, value in environment_headers(provider).items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise ValueError(f"Each line of {HEADER_VARIABLES[provider]} must be `Name: value`, in ASCII.")
        if name.lower() not in map(str.lower, given):
            added[name] = value
    return {**llm_args, "headers": {**added, **given}} if added else dict(llm_args)


def settings_in(llm_args: Mapping[str, Any]) -> dict[str, Any]:
    """For `Route.settings`: what can change a reply, and `max_retries`, which the cache leaves out of its key."""
    settings = redacted({name: value for name, value in wire_args(llm_args).items() if not is_secret(name)})
    # Gateways choose models and features by header.
    if headers := {name: value for name, value in headers_in(llm_args).items() if not is_secret(name)}:
        settings["headers"] = _digest(headers)
    if llm_args.get("max_retries") is not None:
        settings["max_retries"] = llm_args["max_retries"]
    return settings


def _digest(headers: Mapping[str, str]) -> str:
    """A hash of the headers, since one with an innocent name may still hold a credential."""
    return sha256(repr(sorted(headers.items())).encode()).hexdigest()[:16]


def _check_connection(llm_args: Mapping[str, Any]) -> None:
    if api_base := api_base_in(llm_args):
        parts = urlsplit(api_base)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            rule = f" must be an address such as http://localhost:8000/v1, not {without_credentials(api_base)!r}."
            raise ValueError(Advice(Remedy.API_BASE, rule))
        if parts.username and llm_args.get("api_key"):
            raise ValueError(Advice("Give either a key or a user and password in ", Remedy.API_BASE, ", not both."))
    for name, value in {"api_key": llm_args.get("api_key") or "", **headers_in(llm_args)}.items():
        if not (isinstance(value, str) and value.strip().isascii() and value.strip().isprintable()):
            raise ValueError(f"The value of {name!r} must be one line of ASCII text. Check how it was pasted.")
