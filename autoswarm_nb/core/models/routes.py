"""From a model's name and LLM arguments to the route that serves it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from . import connection, prices, providers
from .llm_args import check, check_sendable, headers_in, settings_in, wire_args, with_environment_headers
from .protocol import Model, Price, Route, Traits
from .providers import PROVIDERS
from .wire.litellm_setup import start_import

if TYPE_CHECKING:
    from .local.server import Address

_SHOW_SCHEMAS = ("openai", "azure", "anthropic", "gemini")
_ONLY_ENFORCE_SCHEMAS = ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "host.docker.internal")

override: ContextVar[Callable[[str], Route] | None] = ContextVar("route_override", default=None)
"""When set, gives the route for every model name, for as long as the runs that were started under it last."""
overrides_for_threads: list[Callable[[str], Route]] = []
"""The overrides for other threads, which do not inherit context variables."""

_MAX_REMEMBERED = 256
_spell = json.JSONEncoder(default=id, skipkeys=True).encode
_remembered: dict[tuple[object, ...], Route] = {}


def override_in_force() -> Callable[[str], Route] | None:
    return override.get() or next(reversed(overrides_for_threads), None)


def resolve(model_name: str, llm_args: Mapping[str, Any]) -> Route:
    """The route for a model. It contacts nothing and needs no key, since a replayed run never calls the model."""
    if serve := override_in_force():
        return serve(model_name)
    if not isinstance(model_name, str) or not model_name.strip():
        raise ValueError(f'model_name must name a model, such as "gpt-5.4" or "local", not {model_name!r}.')
    provider = _provider(model_name, llm_args)
    if provider == "local":
        return _local(model_name, llm_args)
    # A remembered route holds on to its arguments, so the id of an object among them stays its own.
    spelled = _spell(dict(llm_args)) if llm_args else ""
    environment = connection.environment_keys(provider), connection.environment_base(provider)
    headers = tuple(connection.environment_headers(provider).items())
    key = (model_name, spelled, environment, headers, providers.litellm_is_configured())
    if (route := _remembered.get(key)) is None:
        if len(_remembered) >= _MAX_REMEMBERED:
            _remembered.clear()
        route = _remembered[key] = _build(model_name, provider, dict(llm_args))
    return route


def preload(model_name: str, llm_args: Mapping[str, Any]) -> None:
    """Start litellm's slow import in the background, if this model will need it."""
    if override_in_force() is None and _needs_litellm(model_name, llm_args):
        start_import()


def stand_in_for(route: Route) -> Route | None:
    """The smaller embedded model that takes unrecorded calls, on a machine that cannot hold the recorded one."""
    name = os.environ.get("AUTOSWARM_LOCAL_STAND_IN") if route.provider == "llama.cpp" else None
    other = resolve(name, route.settings) if name else route
    return other if other.name != route.name else None


def default_model() -> str:
    if chosen := os.environ.get("AUTOSWARM_MODEL", "").strip():
        return chosen
    if connection.environment_keys("openai"):
        return "gpt-5.4"
    if connection.environment_keys("anthropic"):
        return "claude-sonnet-4-6"
    from .local.default import default_embedded_model

    return default_embedded_model()


def _provider(model_name: str, llm_args: Mapping[str, Any]) -> str:
    if model_name.partition("/")[0].lower() == "local":
        return "local"
    return llm_args.get("custom_llm_provider") or connection.provider_of(model_name)


def _needs_litellm(model_name: str, llm_args: Mapping[str, Any]) -> bool:
    if llm_args.get("transport") == "litellm":
        return True
    provider = _provider(model_name, llm_args)
    if provider == "local" or _is_own_server(model_name, provider, llm_args):
        return False
    if provider not in PROVIDERS or providers.litellm_is_configured() or providers.environment_configures_litellm():
        return True
    known, args = PROVIDERS[provider], wire_args(llm_args)
    if args.keys() - known.takes - known.lacks or not isinstance(args.get("reasoning_effort", ""), str):
        return True
    name = model_name.removeprefix(f"{provider}/")
    if provider == "openai":
        return name.startswith("responses/")
    if provider == "anthropic":  # litellm knows the headers that go with an OAuth token
        keys = (llm_args.get("api_key") or "", *connection.environment_keys(provider))
        has_token = any(str(key).startswith("sk-ant-oat") for key in keys)
        return has_token or not isinstance(args.get("thinking", {}), Mapping)
    if provider == "gemini":  # any other address is that of a server with Google's own protocol
        address = connection.api_base_in(llm_args) or known.address_in_environment() or known.address
        if not (name.startswith("gemini-") and address.rstrip("/").endswith("/openai")):
            return True
    is_named_in_full = name != model_name or "custom_llm_provider" in llm_args
    return not is_named_in_full or prices.listing(model_name, provider).get("mode") == "responses"


def _is_own_server(model_name: str, provider: str, llm_args: Mapping[str, Any]) -> bool:
    """Whether the user serves the model. With a bare name such as "gpt-5.4", an api_base is a gateway to OpenAI."""
    is_compatible = provider == "openai" and (model_name.startswith("openai/") or "custom_llm_provider" in llm_args)
    return is_compatible and bool(connection.api_base_in(llm_args))


def _shows_schema(provider: str, endpoint: str, price: Price | None, *, is_own_server: bool) -> bool:
    """Whether the model reads a request's schema. In doubt it does not, since a second copy costs only tokens."""
    if is_own_server or provider in _ONLY_ENFORCE_SCHEMAS:
        return False
    if endpoint == provider:
        return True
    # A gateway to a listed model, unless it is on this machine, where a small model may go by a famous name.
    is_listed = price is not None and not price.is_given
    return provider in _SHOW_SCHEMAS and is_listed and urlsplit(endpoint).hostname not in _THIS_MACHINE


def _local(model_name: str, llm_args: Mapping[str, Any]) -> Route:
    from .local import local_route

    check(llm_args)
    if not _needs_litellm(model_name, llm_args):
        return local_route(model_name, llm_args)
    from .wire.litellm import LitellmModel

    def through_litellm(address: Address, args: dict[str, Any]) -> Model:
        return LitellmModel(
            model="openai/local",
            api_base=address.api_base,
            api_key=address.api_key,
            args=args,
            price=Price(0, 0),
            use_proxy=False,
            keep_bounds=True,
        )

    return local_route(model_name, llm_args, through_litellm)


def _build(model_name: str, provider: str, args: dict[str, Any]) -> Route:
    check(args)
    traits = _traits(model_name, provider, args)
    api_base = connection.api_base_in(args)
    api_key = args.get("api_key")
    if provider == "openai" and api_base and not api_key:
        api_key = _openai_key_for(api_base)
    is_own_server = _is_own_server(model_name, provider, args)
    is_direct = not _needs_litellm(model_name, args)
    build = _direct if is_direct else _through_litellm
    endpoint = connection.without_credentials(api_base or connection.environment_base(provider)) or provider
    # The environment's headers are no setting, so a reply replays without them, as it does without a key.
    sent = with_environment_headers(args, provider) if _is_at_home(provider, api_base) else args
    secrets = (*connection.secrets_in(sent), *connection.environment_keys(provider))
    traits = replace(
        traits,
        shows_schema=_shows_schema(provider, endpoint, traits.price, is_own_server=is_own_server),
        gives_logprobs=traits.gives_logprobs or (is_own_server and is_direct),
    )
    model = build(model_name, provider, api_base, api_key, sent, traits.price)
    is_hosted = not is_own_server and traits.price != Price(0, 0)
    prompt_cache = None if is_own_server else prices.prompt_cache(model_name, provider)
    return Route(model_name, model, traits, provider, endpoint, settings_in(args), secrets, prompt_cache, is_hosted)


def _direct(
    model_name: str, provider: str, api_base: str, api_key: str | None, args: dict[str, Any], price: Price | None
) -> Model:
    from .wire.dialect import dialect_of
    from .wire.direct import DirectModel, Keyless

    check_sendable(wire_args(args))
    name = model_name.removeprefix(f"{provider}/")
    if _is_own_server(model_name, provider, args):
        return DirectModel(model=name, api_base=api_base, api_key=api_key, args=args, price=price)
    known = PROVIDERS[provider]
    address = api_base or connection.api_base_in({"api_base": known.address_in_environment()})
    key = api_key or next(iter(connection.environment_keys(provider)), None)
    if not (address or key or headers_in(args)):
        return Keyless(connection.KEY_VARIABLES[provider][0], model_name)
    if provider == "openrouter" and "/" not in name:  # its own models, such as "openrouter/auto"
        name = model_name
    dialect = dialect_of(provider, name, address, has_own_key=bool(api_key))
    return DirectModel(
        model=name, api_base=address or known.address, api_key=key, args=args, price=price, dialect=dialect
    )


def _through_litellm(
    model_name: str, provider: str, api_base: str, api_key: str | None, args: dict[str, Any], price: Price | None
) -> Model:
    from .wire.litellm import LitellmModel

    return LitellmModel(model=model_name, provider=provider, api_base=api_base, api_key=api_key, args=args, price=price)


def _openai_key_for(api_base: str) -> str:
    """OPENAI_API_KEY if the address is OpenAI's or that in OPENAI_BASE_URL. Other servers get no key."""
    keys = connection.environment_keys("openai")
    return keys[0] if keys and _is_at_home("openai", api_base) else connection.NO_KEY


def _is_at_home(provider: str, api_base: str) -> bool:
    """Whether requests go to the provider's own address, or to the one that the environment gives for it."""
    if provider not in PROVIDERS:
        return False
    home = PROVIDERS[provider].address_in_environment() or PROVIDERS[provider].address
    return not api_base or urlsplit(api_base)[:2] == urlsplit(home)[:2]


def _traits(model_name: str, provider: str, args: Mapping[str, Any]) -> Traits:
    traits = prices.traits(model_name, provider, args)
    if base := args.get("base_model"):  # the model behind a deployment's own name
        listed = prices.traits(base, provider).price or prices.traits(base, connection.provider_of(base)).price
        traits = replace(traits, price=listed or traits.price)
    if args.get("input_cost_per_token") is not None:
        price = prices.as_given(traits.price, args["input_cost_per_token"], args["output_cost_per_token"])
        traits = replace(traits, price=price)
    elif traits.price and traits.price.sheet and (tier := args.get("service_tier")):
        traits = replace(traits, price=prices.at_tier(traits.price, str(tier)))
    if args.get("supports_vision") is not None:
        traits = replace(traits, sees_images=args["supports_vision"])
    return replace(traits, context_window=args.get("context_window") or traits.context_window)
