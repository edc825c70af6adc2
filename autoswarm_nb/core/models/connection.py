"""Which provider a model belongs to, and which credentials may go there."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ..base.remedies import Advice, Remedy
from . import prices

HIDDEN = "[hidden]"
NO_KEY = "no-key"
"""Stands in for a key, so that litellm does not fetch one from the environment."""

KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
    "together_ai": ("TOGETHER_API_KEY", "TOGETHER_AI_API_KEY", "TOGETHERAI_API_KEY", "TOGETHER_AI_TOKEN"),
    "xai": ("XAI_API_KEY",),
}

HEADER_VARIABLES = {"openai": "OPENAI_CUSTOM_HEADERS", "anthropic": "ANTHROPIC_CUSTOM_HEADERS"}

_PROVIDER_BY_NAME = {"gpt-": "openai", "chatgpt-": "openai", "ft:gpt-": "openai", "claude-": "anthropic"}
_PROVIDER_BY_KEY = {
    "sk-ant-": "anthropic",
    "sk-or-": "openrouter",
    "sk-proj-": "openai",
    "sk-svcacct-": "openai",
    "AIza": "gemini",
    "gsk_": "groq",
    "xai-": "xai",
}
_KEEP_TO_API_BASE = {"openai", "anthropic", "gemini", "azure", "ollama", "ollama_chat", "hosted_vllm", "litellm_proxy"}
PORTABLE_ARGS = {
    *("temperature", "top_p", "top_k", "max_tokens", "stop", "seed", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "timeout", "max_retries", "transport"),
}
_SECRET_NAME = re.compile(
    r"(?<![a-z])(?<!cache_)(api)?key(_id)?$|secret|(?<!per_)token$|passw|credential|auth(?!or$)|cookie", re.I
)
_LIKE_A_KEY = re.compile(r"(?=.*\d)[\w.+=-]{16,}")
_ADDRESS_NAME = re.compile(r"(base|url|endpoint)$")
_DUMMY_KEYS = {NO_KEY, "ollama", "not-needed", "lm-studio", "unused", "anything"}
_PLAIN_MODEL_NAME = re.compile(r"[\w.:@+-]+(/[\w.:@+-]+)*", re.ASCII)


@lru_cache(maxsize=256)
def provider_of(model_name: str) -> str:
    """The provider as litellm names it, "local" for the embedded model, or "" when the name does not tell."""
    prefix, slash, _ = model_name.partition("/")
    if prefix.lower() == "local":
        return "local"
    if slash:
        return prefix
    return _by_prefix(model_name, _PROVIDER_BY_NAME) or prices.provider(model_name)


def api_base_in(llm_args: Mapping[str, Any]) -> str:
    given = str(llm_args.get("api_base") or llm_args.get("base_url") or "")
    base, mark, query = given.strip().partition("?")
    return base.rstrip("/").removesuffix("/chat/completions") + mark + query


def args_for(model_name: str, *, given_for: str, llm_args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that were given for one model, as they apply to another."""
    if model_name == given_for:
        return dict(llm_args)
    provider = provider_of(model_name)
    if provider and provider == (llm_args.get("custom_llm_provider") or provider_of(given_for)):
        of_one_model = ("context_window", "input_cost_per_token", "output_cost_per_token", "base_model")
        return {name: value for name, value in llm_args.items() if name not in of_one_model}
    return {name: value for name, value in llm_args.items() if name in PORTABLE_ARGS}


def args_for_loaded(model_name: str, llm_args: Mapping[str, Any]) -> dict[str, Any]:
    """The user's arguments for a model that someone else's file names, checked so that no key goes astray."""
    provider = provider_of(model_name)
    if provider == "local":
        return {name: llm_args[name] for name in llm_args if name in PORTABLE_ARGS or name == "context_window"}
    if not _PLAIN_MODEL_NAME.fullmatch(model_name) or ".." in model_name or "@" in _unversioned(model_name):
        raise ValueError(f"The team's model name {model_name[:80]!r} looks like an address. Change it to a plain name.")
    args = dict(llm_args)
    meant_for = args.get("custom_llm_provider")
    if api_base_in(args):
        if meant_for:
            return args
        if provider not in _KEEP_TO_API_BASE:
            doubt: str = Advice(f"The team asks for {model_name!r}, which might not go to your ", Remedy.API_BASE)
            raise ValueError(Advice(doubt, ". Name your server's protocol: for OpenAI's, ", _naming("openai"), "."))
        # Without a key of its own, the file's choice of provider would pick one from the environment.
        return {**args, "api_key": args.get("api_key") or NO_KEY}
    if not meant_for and not secrets_in(args) and not any(map(args.get, ("api_key", "headers", "extra_headers"))):
        return args
    meant_for = meant_for or _by_prefix(str(args.get("api_key")), _PROVIDER_BY_KEY)
    if not meant_for:
        doubt = f"The team asks for {model_name!r}, and nothing says that your key is meant for that provider."
        raise ValueError(Advice(doubt, " If it is, ", _naming(provider), "; or give an ", Remedy.API_BASE, "."))
    if meant_for != provider:
        advice = "Pass a key for that model's provider, or leave the key out so that each provider's variable is used."
        raise ValueError(
            Advice(f"The team asks for {model_name!r}, but your ", Remedy.KEY_IS, f" for {meant_for}. {advice}")
        )
    return args


def _naming(provider: str) -> Advice:
    return Advice(Remedy.SET_LLM_ARG, name="custom_llm_provider", value=provider or "openai")


def environment_keys(provider: str) -> tuple[str, ...]:
    names = KEY_VARIABLES.get(provider) or (f"{provider.upper()}_API_KEY",)
    return tuple([key for name in names if (key := os.environ.get(name, "").strip())])


def environment_base(provider: str) -> str:
    """The address to which the environment points a provider, if it does."""
    prefix = provider.upper()
    return os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE") or ""


def environment_headers(provider: str) -> dict[str, str]:
    """The headers that the provider's own SDK would add: a `Name: value` on each line of its variable."""
    text = os.environ.get(HEADER_VARIABLES[provider], "") if provider in HEADER_VARIABLES else ""
    lines = (line.partition(":") for line in text.split("\n"))
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def secrets_in(llm_args: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(secret for secret in _secrets(llm_args) if secret not in ("", NO_KEY)))


def scrub(text: str, secrets: Iterable[str]) -> str:
    """The text without the secrets, whether they stand plainly, in a URL or in JSON."""
    for spelling in _spellings(tuple(secrets)):
        text = text.replace(spelling, HIDDEN)
    return text


@lru_cache(maxsize=64)
def _spellings(secrets: tuple[str, ...]) -> tuple[str, ...]:
    spellings: list[str] = []
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6 and secret not in _DUMMY_KEYS:
            escaped = json.dumps(secret)[1:-1]
            spellings += (secret, quote(secret, safe=""), escaped, escaped.replace("/", "\\/"))
    return tuple(dict.fromkeys(spellings))


def redacted(llm_args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as they may be shown."""
    return {name: _redacted(str(name), value) for name, value in llm_args.items()}


def without_credentials(url: str) -> str:
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", url.partition("?")[0]).rstrip("/")


def is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def _redacted(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict.fromkeys(value, HIDDEN) if name.endswith("headers") or is_secret(name) else redacted(value)
    if is_secret(name):
        return HIDDEN
    return without_credentials(value) if isinstance(value, str) and _ADDRESS_NAME.search(name) else value


def _secrets(args: Mapping[str, Any], *, in_request: bool = False) -> Iterator[str]:
    """The credentials in the arguments. They are struck from answers too, so a header such as a title is not one."""
    for name, value in args.items():
        if isinstance(value, Mapping):
            yield from _secrets(value, in_request=str(name).endswith("headers"))
        elif not isinstance(value, str):
            continue
        elif is_secret(str(name)) or (in_request and _LIKE_A_KEY.fullmatch(value.strip())):
            yield re.sub(r"^(Bearer|Basic|Token) ", "", value.strip())
        elif _ADDRESS_NAME.search(str(name)):
            parts = urlsplit(value)
            yield unquote(parts.password or parts.username or "")
            query = {field: given for field, given in parse_qsl(parts.query) if "version" not in field}
            yield from _secrets(query, in_request=True)


def _by_prefix(text: str, providers: Mapping[str, str]) -> str:
    return next((provider for prefix, provider in providers.items() if text.startswith(prefix)), "")


def _unversioned(model_name: str) -> str:
    """The name without Vertex's version (`name@20250514`) or the `@` that Cloudflare starts names with."""
    return re.sub(r"@(\d+|latest|default)$|(?<=/)@(?=\w+/)", "", model_name)
