"""The litellm route, for the providers, arguments and callbacks that the direct route does not serve."""

from __future__ import annotations

import asyncio
import copy
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ...base import loop
from ...base.remedies import Advice, Remedy
from ...base.waits import waiting
from ..connection import (
    KEY_VARIABLES,
    NO_KEY,
    environment_base,
    environment_keys,
    scrub,
    secrets_in,
    without_credentials,
)
from ..endpoints import states
from ..llm_args import headers_in, wire_args
from ..protocol import ModelFault, OnText, Price, Reply, Request
from . import anthropic_messages, certificates, faults, limit_headers, ollama, openai_chat, pool, provider_state
from .anthropic_messages import MessagesReader
from .copying_stream import CopyingStream
from .dialect import Dialect, OpenAIDialect
from .direct import arguments_for, noting_left_out, refusable
from .idle_timeout import IdleTimeout
from .litellm_setup import quiet, start_import, trust_the_system, without_openais_headers
from .openai_chat import ChatReader
from .openai_responses import CODEC as RESPONSES_CODEC
from .reply import Origin

if TYPE_CHECKING:
    import aiohttp

_IGNORE_SHARED_SESSION = ("anthropic", "gemini")
_WANT_PLAIN_REASONING = ("deepseek", "moonshot", "zai", "dashscope", "fireworks_ai", "openai", "litellm_proxy")
"""The providers that take reasoning back under DeepSeek's name, which litellm gives to all. Groq refuses it."""
_CODECS = (openai_chat.CODEC, RESPONSES_CODEC, anthropic_messages.CODEC)
_KEPT = ("response_format", "max_tokens", "max_completion_tokens")
_NO_CREDENTIALS = re.compile(r"missing.{0,40}(key|credential)|(key|credential).{0,60}(be set|not set|required)", re.I)
_LITELLM_PREFIX = re.compile(r"(litellm\.)?\w+(Error|Exception)(:| -) ")


@dataclass(slots=True)
class _Call:
    """Lets `_guard` report what the server really sent, where litellm makes something up."""

    builder: ChatReader
    raw: CopyingStream | None = None


_call: ContextVar[_Call] = ContextVar("call_through_litellm")


class LitellmModel:
    """A model called through litellm. It takes the arguments of `DirectModel`, and litellm's name for the provider."""

    def __init__(
        self,
        *,
        model: str,
        provider: str = "openai",
        api_base: str = "",
        api_key: str | None = None,
        args: Mapping[str, Any] | None = None,
        price: Price | None = None,
        use_proxy: bool = True,
        keep_bounds: bool = False,
    ) -> None:
        args = args or {}
        self._model = model
        self._provider = provider
        self._args = wire_args(args)
        given = {"api_base": api_base, "api_key": api_key and api_key.strip(), "extra_headers": headers_in(args)}
        self._connection: dict[str, Any] = {name: value for name, value in given.items() if value}
        self._chosen_provider = args.get("custom_llm_provider")
        self._endpoint = without_credentials(api_base or environment_base(provider)) or provider
        self._secrets = (*secrets_in({**args, **given}), *environment_keys(provider))
        self._timeout = args.get("timeout") or faults.DEFAULT_TIMEOUT
        wants_plain = provider in _WANT_PLAIN_REASONING
        self._origin = Origin(self._endpoint, model, provider, self._secrets, price, wants_plain)
        self._window = args.get("context_window")
        address, name = api_base or environment_base(provider), model.removeprefix("openai/")
        self._dialect = OpenAIDialect(name, address) if provider == "openai" else Dialect()
        self._use_proxy = use_proxy
        self._keep_bounds = keep_bounds
        self._unsupported: defaultdict[object, set[str]] = defaultdict(set)
        self._noted: set[str] = set()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        if self._provider in KEY_VARIABLES and not self._has_key():
            raise faults.missing_key(KEY_VARIABLES[self._provider][0])
        importing = start_import()
        with waiting("litellm to load"):
            litellm = importing.result() if importing.done() else await asyncio.wrap_future(importing)
        unsupported = self._unsupported[request.temperature, bool(request.tools)]
        while True:
            body = self._body(replace(request, refused=request.refused | unsupported), stream=on_text is not None)
            call = _Call(ChatReader(self._origin, request, on_text))
            token = _call.set(call)
            try:
                with quiet(litellm):
                    await self._exchange(litellm, self._name_for(request), body, call.builder)
                self._correct(call, request)
                return noting_left_out(call.builder.reply(), self._model, unsupported, self._noted)
            except Exception as error:
                fault = self._explain(error, refusable(request, body))
                fault.midway = call.builder.accepted
                # When litellm itself refuses, nothing was sent, so trying again is still this call's one request.
                can_go = fault.refused not in (None, *_KEPT, *unsupported)
                if can_go and isinstance(error, litellm.UnsupportedParamsError):
                    unsupported.add(str(fault.refused))
                    continue
            finally:
                _call.reset(token)
            # Raised out here so that it has no context: litellm's errors hold the request and its key.
            raise fault

    def _name_for(self, request: Request) -> str:
        if not request.is_sent_to_responses:
            return self._model
        return f"{self._provider}/responses/{self._model.removeprefix(f'{self._provider}/')}"

    def _body(self, request: Request, *, stream: bool) -> dict[str, Any]:
        args = arguments_for(request, self._args)
        body = openai_chat.encode(request, args, stream, keep_bounds=self._keep_bounds)
        body["messages"] = [part for whole in body["messages"] for part in provider_state.one_for_each_block(whole)]
        for message in body["messages"]:
            # Anthropic wants the mark on a tool's result itself, and litellm puts it there only from the message.
            if message["role"] == "tool" and isinstance(parts := message["content"], list):
                message.update(content=parts[0]["text"], cache_control=parts[0]["cache_control"])
        if self._dialect.needs_responses(request, args):
            body.setdefault("store", False)
        if self._provider in ollama.PROVIDERS and "num_ctx" not in body:
            window = self._window or ollama.window_for(request, states[self._endpoint].models[self._model])
            body.update({"num_ctx": window} if window else {})
        return body

    def _correct(self, call: _Call, request: Request) -> None:
        """Read the server's own bytes once more, if they are in a protocol that we know."""
        if call.raw is None:
            return
        kind = next(codec.reader for codec in _CODECS if call.raw.path.endswith(codec.path))
        raw_reader = kind(self._origin, request, None)
        try:
            for event in call.raw.events():
                raw_reader.add(event)
        except ModelFault:
            return  # a dialect that only litellm reads
        call.builder.ending = raw_reader.ending or call.builder.ending
        call.builder.raw_reader = raw_reader
        if isinstance(raw_reader, MessagesReader) and call.builder.carried:
            call.builder.carried.from_wire = raw_reader.blocks_to_return()

    def _has_key(self) -> bool:
        return bool(self._connection or environment_keys(self._provider) or environment_base(self._provider))

    async def _exchange(self, litellm: Any, model: str, body: dict[str, Any], builder: ChatReader) -> None:
        trust_the_system()
        _guard_responses_too(litellm)
        connection = without_openais_headers(litellm, self._provider, self._connection)
        idle = IdleTimeout(self._timeout)
        async with idle.deadline:
            response = await litellm.acompletion(
                model=model,
                custom_llm_provider=self._chosen_provider,
                timeout=2 * self._timeout,
                max_retries=0,
                num_retries=0,
                # litellm edits what it is given, and these messages are also the run's record.
                **{**self._transport(litellm), **connection, **body, "messages": copy.deepcopy(body["messages"])},
            )
            if not body.get("stream"):
                builder.add(response.model_dump(warnings=False))
                return
            try:
                async for chunk in response:
                    idle.heard(progress=builder.add(chunk.model_dump(warnings=False)))
            finally:
                await response.aclose()
        # For most providers litellm makes up a finish reason when the stream ends without one.
        if not (response.received_finish_reason or response.intermittent_finish_reason):
            builder.ending = None

    def _transport(self, litellm: Any) -> dict[str, Any]:
        if not self._use_proxy:
            return {"client": _unproxied_client(self._connection["api_base"], self._connection["api_key"])}
        session = pool.session(_guard)
        if self._provider in _IGNORE_SHARED_SESSION:
            return {"client": _handler(litellm, session, pool.network_settings())}
        return {"shared_session": session}

    def _explain(self, error: Exception, sent: list[str]) -> ModelFault:
        import aiohttp

        causes = list(certificates.causes(error))
        for cause in causes:
            if isinstance(cause, ModelFault):
                return copy.copy(cause)
            if isinstance(cause, aiohttp.ClientError | TimeoutError):
                url = self._endpoint if "://" in self._endpoint else f"https://{self._endpoint}"
                proxy = pool.proxy_for(url, pool.network_settings()) if self._use_proxy else None
                return pool.fault_of_proxy(proxy) or pool.explain(cause, self._endpoint, self._timeout)
        if answer := next(filter(None, map(_http_error, reversed(causes))), None):
            status, text, retry_after = answer
            if status == 401 and self._provider == "openai" and self._connection.get("api_key") == NO_KEY:
                return faults.key_not_sent(self._endpoint, "openai")
            return faults.from_response(status, text, sent=sent, secrets=self._secrets, retry_after=retry_after)
        if any(isinstance(cause, json.JSONDecodeError) for cause in causes):
            return faults.ended_early()
        return self._litellms_own(error, sent, needs_package=any(isinstance(cause, ImportError) for cause in causes))

    def _litellms_own(self, error: Exception, sent: list[str], *, needs_package: bool) -> ModelFault:
        """The fault for an error that came with no HTTP response."""
        text = _LITELLM_PREFIX.sub("", scrub(str(error), self._secrets)).partition("Traceback (most")[0]
        if "LLM Provider NOT provided" in text:
            advice = Advice('Write it as "provider/name", or as "openai/name" with your own ', Remedy.API_BASE, ".")
            return ModelFault(Advice("litellm does not know which provider serves this model. ", advice), systemic=True)
        if needs_package or _NO_CREDENTIALS.search(text):
            advice = Advice(faults.gist(text), ". Supply it, or ", faults.USE_EMBEDDED_MODEL)
            return ModelFault(advice, systemic=True)
        status = getattr(error, "status_code", None)
        if isinstance(status, int) and 400 <= status < 500:
            retry_after = limit_headers.retry_after(getattr(error, "litellm_response_headers", None) or {})
            return faults.from_response(status, text, sent=sent, secrets=(), retry_after=retry_after)
        return ModelFault(f"the call failed in litellm ({faults.gist(text)}). Run again later.", transient=True)


async def _guard(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Middleware that stops litellm from following a redirect with the key, or resending a request unmetered."""
    import aiohttp

    try:
        response = await send(request)
    except aiohttp.ClientError as error:
        raise _Stopped from error
    if call := _call.get(None):
        call.builder.accepted = response.status == 200
        call.builder.headroom = limit_headers.headroom(response.headers)
        if call.builder.accepted and request.url.path.endswith(tuple(codec.path for codec in _CODECS)):
            response.content = call.raw = CopyingStream(response.content, request.url.path)  # type: ignore[assignment]
    if 300 <= response.status < 400:
        response.close()
        raise faults.from_response(response.status, "", sent=(), secrets=())
    if (response.content_length or 0) > faults.MAX_REPLY_BYTES:
        response.close()
        raise faults.too_large()
    return response


class _Stopped(Exception):
    """A connection failed. litellm does not know this error, and so does not retry it."""


@cache
def _guard_responses_too(litellm: Any) -> None:
    """Give our calls our client when litellm turns them into Responses, where it would use one of its own.

    Only the server's bytes tell how such a reply ended: 1.83 reports a cut one as whole, and drops any `client`.
    """

    def with_our_client(*args: Any, **kwargs: Any) -> Any:
        request = transform(*args, **kwargs)
        if _call.get(None):
            request["client"] = _handler(litellm, pool.session(_guard), pool.network_settings())
        return request

    with suppress(ImportError, AttributeError):  # a later release may move it
        bridge = import_module("litellm.completion_extras").responses_api_bridge.transformation_handler
        transform, bridge.transform_request = bridge.transform_request, with_our_client


@cache
def _handler(litellm: Any, session: aiohttp.ClientSession, _settings: object) -> Any:
    return litellm.AsyncHTTPHandler(shared_session=session)


@cache
def _unproxied_client(api_base: str, api_key: str) -> Any:
    import openai

    http_client = openai.DefaultAsyncHttpxClient(trust_env=False, follow_redirects=False)
    loop.on_exit(http_client.aclose)
    return openai.AsyncOpenAI(base_url=api_base, api_key=api_key, max_retries=0, http_client=http_client)


def _http_error(error: BaseException) -> tuple[int, str, float | None] | None:
    """The status, body and Retry-After that the server sent. litellm's own errors carry a made-up, empty response."""
    response: Any = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    if (
        isinstance(status, int)
        and status >= 400
        and getattr(response, "is_stream_consumed", False)
        and response.content
    ):
        return status, response.text, limit_headers.retry_after(response.headers)
    return None
