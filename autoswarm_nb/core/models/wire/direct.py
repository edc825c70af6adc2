"""The direct route: one HTTP request, in any of the three protocols."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...base.remedies import Advice, Remedy
from ..connection import NO_KEY, environment_keys, secrets_in, without_credentials
from ..llm_args import headers_in, wire_args
from ..protocol import CHAT, IMAGES, RESPONSES, ModelFault, OnText, Price, Reply, Request, images_in
from . import events, faults, limit_headers, pool
from .dialect import Dialect
from .idle_timeout import IdleTimeout
from .reply import Origin, ReplyBuilder

if TYPE_CHECKING:
    import aiohttp

_NATIVE_NAMES = {"text", "reasoning", "thinking", "output_config", "max_output_tokens", "stop_sequences", "random_seed"}
"""A protocol's own names for our arguments. A refusal of one is put down to the argument that it came from."""


class DirectModel:
    """A model called over HTTP. Of the LLM `args`, ours (such as `timeout`) apply here, and the rest are sent."""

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
        dialect: Dialect | None = None,
    ) -> None:
        args = args or {}
        self._dialect = dialect = dialect or Dialect(keep_bounds=keep_bounds)
        base, mark, query = api_base.partition("?")
        self._base, self._query = dialect.address(base), mark + query
        self._args = {**wire_args(args), **(args.get("extra_body") or {})}
        self._args.pop("extra_body", None)
        self._args.pop("base_model", None)
        variables = dialect.provider.header_variables
        self._headers = {
            "content-type": "application/json",
            **dialect.headers(api_key.strip() if api_key and api_key != NO_KEY else None),
            **{header: value for name, header in variables.items() if (value := os.environ.get(name))},
            **{name.lower(): value for name, value in headers_in(args).items()},
        }
        secrets = secrets_in({**args, "api_key": api_key, "api_base": api_base})
        self._has_credentials = bool(secrets)
        secrets += environment_keys(dialect.name) if dialect.name else ()
        wants_plain = dialect.provider.wants_plain_reasoning
        self._origin = Origin(without_credentials(api_base), model, dialect.name, secrets, price, wants_plain)
        self._timeout = args.get("timeout") or faults.DEFAULT_TIMEOUT
        self._use_proxy = use_proxy
        self._noted: set[str] = set()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        import aiohttp

        dialect, args = self._dialect, arguments_for(request, self._args)
        codec = dialect.codec(request, args)
        if left_out := dialect.unsupported(request, args):
            args = {name: value for name, value in args.items() if name not in left_out}
        stream = on_text is not None and (request.schema is None or dialect.provider.streams_schemas)
        body = codec.encode(*dialect.spelled(request, args), stream)
        body["model"] = self._origin.model
        builder = codec.reader(self._origin, request, on_text)
        try:
            if refusal := await self._exchange(f"{self._base}{codec.path}{self._query}", body, builder):
                raise self._explain(*refusal, refusable(request, [*args, *body.keys() - _NATIVE_NAMES]))
            return noting_left_out(builder.reply(), self._origin.model, left_out, self._noted)
        except (aiohttp.ClientError, TimeoutError) as error:
            fault = pool.explain(error, self._origin.endpoint, self._timeout)
        except ModelFault as error:
            fault = error
        fault.midway = builder.accepted
        # Raised out here so that it has no context: aiohttp's errors hold the request's headers.
        raise fault

    async def _exchange(
        self, url: str, body: dict[str, Any], builder: ReplyBuilder
    ) -> tuple[aiohttp.ClientResponse, str] | None:
        """Fills the builder, or returns the server's refusal with its text."""
        idle = IdleTimeout(self._timeout)
        post = pool.post(url, json.dumps(body).encode(), self._headers, use_proxy=self._use_proxy)
        async with idle.deadline, post as response:
            builder.accepted = response.status == 200
            builder.headroom = limit_headers.headroom(response.headers)
            kind = response.headers.get("content-type", "").lower()
            if builder.accepted and kind.startswith("text/event-stream"):
                await _read_events(response, builder, idle)
                return None
            content = await _read_whole(response, idle)
        if not builder.accepted:
            return response, content.decode(errors="replace")
        if kind.startswith("text/html"):
            message = Advice(f"{self._origin.endpoint} sent a web page, not a reply. Check the ", Remedy.API_BASE, ".")
            raise ModelFault(message, systemic=True)
        builder.add(events.parse(content))
        return None

    def _explain(self, response: aiohttp.ClientResponse, text: str, sent: Collection[str]) -> ModelFault:
        if response.status == 401 and not self._has_credentials:
            return faults.key_not_sent(self._origin.endpoint, self._dialect.name or "openai")
        retry_after = limit_headers.retry_after(response.headers)
        return faults.from_response(
            response.status, text, sent=sent, secrets=self._origin.secrets, retry_after=retry_after
        )


class Keyless:
    """Stands in for a provider whose key is not set. A run that is wholly replayed never notices."""

    def __init__(self, variable: str, model_name: str) -> None:
        self._variable, self._model_name = variable, model_name

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        raise faults.missing_key(self._variable, self._model_name)


def arguments_for(request: Request, llm_args: Mapping[str, Any]) -> dict[str, Any]:
    args = dict(llm_args) if request.temperature is None else {"temperature": request.temperature, **llm_args}
    return {name: value for name, value in args.items() if name not in request.refused} if request.refused else args


def refusable(request: Request, parameters: Collection[str]) -> list[str]:
    """The names in a request to which a server might object."""
    names = list(parameters)
    if request.schema is not None and request.schema_form != "prompt":
        names.append("response_format")
    if request.cache_marks:
        names.append(request.cache_marks.mark)
    if any("reasoning_content" in message for message in request.messages):
        names.append("reasoning_content")
    if images_in(request.messages):
        names.append(IMAGES)
    if request.is_sent_to_responses:
        names.append(RESPONSES)
    elif CHAT not in request.refused and "messages" in names:
        names.append(CHAT)
    return names


def noting_left_out(reply: Reply, model: str, names: Collection[str], noted: set[str]) -> Reply:
    """The reply with a note on each argument that was left out, unless it is `noted` already."""
    if noted.issuperset(names):
        return reply
    notes = [f"{model} does not take {name} here, so it is left out." for name in sorted({*names} - noted)]
    noted.update(names)
    return replace(reply, notes=(*notes, *reply.notes))


async def _read_whole(response: aiohttp.ClientResponse, idle: IdleTimeout) -> bytearray:
    content = bytearray()
    while data := await response.content.readany():
        content += data
        if len(content) > faults.MAX_REPLY_BYTES:
            raise faults.too_large()
        if not response.content.at_eof():
            idle.heard(progress=not data.isspace())
    return content


async def _read_events(response: aiohttp.ClientResponse, builder: ReplyBuilder, idle: IdleTimeout) -> None:
    unfinished = b""
    while data := await response.content.readany():
        *lines, unfinished = (unfinished + data).split(b"\n")
        if len(unfinished) > faults.MAX_REPLY_BYTES:
            raise faults.too_large()
        idle.heard(progress=any([builder.add(event) for event in events.in_lines(lines)]))  # noqa: C419 - all are added
    for event in events.in_lines([unfinished]):
        builder.add(event)
