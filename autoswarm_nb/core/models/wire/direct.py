"""The direct route: one HTTP request to a server that speaks OpenAI's protocol."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..connection import NO_KEY, secrets_in, without_credentials
from ..llm_args import headers_in, wire_args
from ..protocol import ModelFault, OnText, Price, Reply, Request
from . import faults, pool
from .idle_timeout import IdleTimeout
from .openai_chat import ReplyBuilder, parameters, refusable

if TYPE_CHECKING:
    import aiohttp


class DirectModel:
    """`args` are LLM arguments: ours, such as `timeout`, take effect here, and the others go to the server."""

    def __init__(
        self,
        *,
        model: str,
        api_base: str,
        api_key: str | None = None,
        args: Mapping[str, Any] | None = None,
        price: Price | None = None,
        use_proxy: bool = True,
        keep_bounds: bool = False,
    ) -> None:
        args = args or {}
        base, mark, query = api_base.partition("?")
        self._url = f"{base}/chat/completions{mark}{query}"
        self._endpoint = without_credentials(api_base)
        self._model = model
        self._args = {**wire_args(args), **(args.get("extra_body") or {})}
        self._args.pop("extra_body", None)
        self._headers = {"content-type": "application/json"}
        if api_key and api_key != NO_KEY:
            self._headers["authorization"] = f"Bearer {api_key.strip()}"
        self._headers.update({name.lower(): value for name, value in headers_in(args).items()})
        self._secrets = secrets_in({**args, "api_key": api_key, "api_base": api_base})
        self._timeout = args.get("timeout") or faults.DEFAULT_TIMEOUT
        self._price = price
        self._use_proxy = use_proxy
        self._keep_bounds = keep_bounds

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        import aiohttp

        body = parameters(request, self._args, stream=on_text is not None, keep_bounds=self._keep_bounds)
        body["model"] = self._model
        builder = ReplyBuilder(self._endpoint, self._model, request, on_text, self._secrets)
        try:
            await self._exchange(body, builder)
            return builder.reply(self._price)
        except (aiohttp.ClientError, TimeoutError) as error:
            fault = pool.explain(error, self._endpoint, self._timeout)
        except ModelFault as error:
            fault = error
        fault.midway = builder.accepted
        # Raised out here so that it has no context: aiohttp's errors hold the request's headers.
        raise fault

    async def _exchange(self, body: dict[str, Any], builder: ReplyBuilder) -> None:
        idle = IdleTimeout(self._timeout)
        post = pool.session().post(
            self._url,
            data=json.dumps(body).encode(),
            headers=self._headers,
            allow_redirects=False,
            proxy=pool.proxy_for(self._url) if self._use_proxy else None,
            ssl=pool.tls_for(self._url),
        )
        async with idle.deadline, post as response:
            builder.accepted = response.status == 200
            if builder.accepted and response.content_type == "text/event-stream":
                await _read_events(response, builder, idle)
                return
            content = await _read_whole(response, idle)
        if response.status != 200:
            raise self._refusal(response, content.decode(errors="replace"), body)
        if response.content_type == "text/html":
            raise ModelFault(f"{self._endpoint} sent a web page, not a reply. Check the api_base.", systemic=True)
        builder.add(_parse(content))

    def _refusal(self, response: aiohttp.ClientResponse, text: str, body: Mapping[str, Any]) -> ModelFault:
        if response.status == 401 and not self._secrets:
            return faults.key_not_sent(self._endpoint)
        retry_after = response.headers.get("Retry-After")
        return faults.from_response(
            response.status, text, sent=refusable(body), secrets=self._secrets, retry_after=retry_after
        )


async def _read_whole(response: aiohttp.ClientResponse, idle: IdleTimeout) -> bytearray:
    content = bytearray()
    async for data in response.content.iter_any():
        content += data
        if len(content) > faults.MAX_REPLY_BYTES:
            raise faults.too_large()
        if not response.content.at_eof():
            idle.heard(progress=not data.isspace())
    return content


async def _read_events(response: aiohttp.ClientResponse, builder: ReplyBuilder, idle: IdleTimeout) -> None:
    unfinished = b""
    async for data in response.content.iter_any():
        *lines, unfinished = (unfinished + data).split(b"\n")
        if len(unfinished) > faults.MAX_REPLY_BYTES:
            raise faults.too_large()
        advances = [_take_event(line, builder) for line in lines]
        idle.heard(progress=any(advances))
    _take_event(unfinished, builder)


def _take_event(line: bytes, builder: ReplyBuilder) -> bool:
    payload = line[5:].strip() if line.startswith(b"data:") else b""
    return payload not in (b"", b"[DONE]") and builder.add(_parse(payload))


def _parse(content: bytes | bytearray) -> Any:
    try:
        return json.loads(content.decode(errors="replace"))
    except (ValueError, RecursionError):
        pass
    raise faults.ended_early()
