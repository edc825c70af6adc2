"""A real HTTP server on loopback that speaks OpenAI's chat protocol and refuses what OpenAI refuses.

    with MockServer(lambda request: f"You said: {request.prompt}") as server:
        Agent(agent_name="Echo", model_name="openai/mock", llm_args=server.args).run("hello")
    server.requests, server.usage, server.peak

The function may be async. A plain one runs on the server's loop, so it must not block: use `Say(delay=...)`.
"""

import asyncio
import inspect
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from .conversation import change_in

KEY = "sk-mock-7f3a9c1e5b2d4f60"


@dataclass
class Say:
    """A reply under full control."""

    text: Any = ""
    """A str, None, or a dict or list to send as JSON text. With an error status, the error's message."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    finish_reason: str | None = None
    reasoning: str = ""
    refusal: str = ""
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and its arguments, as a dict or as JSON text."""
    logprobs: list = field(default_factory=list)
    """Pairs of a token and its log-probability, sent with a whole reply if they were asked for."""
    usage: tuple | bool = True
    """Input and output tokens; True to count four characters as a token; False to send none."""
    details: dict = field(default_factory=dict)
    """Further fields of the usage, as the protocol names them."""
    tier: str | None = None
    chunk_size: int = 16
    pause: float = 0
    """Seconds between the chunks of a stream."""
    cut: bool | str = False
    """Stop halfway: True drops the connection, and "clean" ends the response as if it were whole."""
    hang: bool | str = False
    """Go silent until the client leaves: True at once, and "midway" after half of the reply."""
    body: str | bytes | None = None
    """Send exactly this."""

    @property
    def content(self):
        return self.text if self.text is None or isinstance(self.text, str) else json.dumps(self.text)

    @property
    def calls(self):
        return [(name, given if isinstance(given, str) else json.dumps(given)) for name, given in self.tool_calls]

    def pieces(self, text):
        return [text[start : start + self.chunk_size] for start in range(0, len(text or ""), self.chunk_size)]


@dataclass
class Received:
    """A request as the server saw it."""

    body: dict
    headers: Any
    path: str
    number: int
    """How many requests came before it."""
    time: float

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return "\n".join(text_of(m["content"]) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def prompt(self):
        return next((text_of(m["content"]) for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def schema_name(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")

    @property
    def tools(self):
        """Each tool's name, description and parameters."""
        return [tool["function"] for tool in self.body.get("tools", [])]

    @property
    def stream(self):
        return bool(self.body.get("stream"))


@dataclass
class Totals:
    """Every request, and the tokens of the replies that were sent whole."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self):
        return self.input_tokens + self.output_tokens


class MockServer:
    """`strict=False` takes any schema, as llama.cpp does. `record=False` keeps `requests` empty, for long runs."""

    model = "openai/mock"
    received = Received
    base_path = "/v1"
    paths = r"/v1/chat/completions"
    is_official = False
    """It takes nothing that its SDK lacks."""
    sdk = None
    """`tests.support.sdk`, where a test can afford its import. It then inspects every request and reply."""

    def __init__(self, reply=lambda request: "ok", *, strict=True, record=True, tls=None):
        self.reply = reply
        self.requests = []
        self.usage = Totals()
        self.open = 0
        self.peak = 0
        self._strict = strict
        self._record = record
        self._tls = tls
        self._errors = []
        self._asked = {}

    @property
    def args(self):
        return {"api_base": self.url, "api_key": KEY}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="mock-server", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._errors:
            raise self._errors[0]

    def wait_until(self, condition, seconds=60):
        """Block until `condition()` holds. The limit only guards against a hang."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"still waiting, with {self.open} of {self.usage.calls} requests open"
            time.sleep(0.005)

    async def _start(self):
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}{self.base_path}"

    async def _stop(self):
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_default_executor()

    async def _handle(self, http):
        if not re.fullmatch(self.paths, http.path):
            return web.json_response(self.error(404, f"Unknown path {http.path}"), status=404)
        body = json.loads(await http.content.read())
        request = self.received(body, http.headers, http.raw_path, self.usage.calls, time.monotonic())
        if self._record:
            self.requests.append(request)
        self.open += 1
        self.usage.calls += 1
        self.peak = max(self.peak, self.open)
        try:
            say = await self._decide(request)
            if say.tool_calls and self._record:
                self._asked[request.number] = request
            if say.delay:
                await asyncio.sleep(say.delay)
            if say.hang is True:
                await asyncio.Event().wait()
            return await self._send(http, request, say)
        except ConnectionError:
            return web.Response()
        finally:
            self.open -= 1

    async def _decide(self, request):
        if self._strict and (objection := self.objection(request)):
            return Say(objection, status=400)
        try:
            if self._strict and (change := change_in(request, self._asked)):
                raise AssertionError(f"Within one step, {change}.")
            if self.sdk:
                self.sdk.inspect_request(request, closed=self.is_official)
            said = self.reply(request)
            said = await said if inspect.isawaitable(said) else said
        except Exception as error:
            self._errors.append(error)
            return Say(f"The test's reply function raised {error!r}", status=418)
        return said if isinstance(said, Say) else Say(said)

    async def _send(self, http, request, say):
        headers = {"Content-Type": "application/json", **say.headers}
        if say.body is not None or say.status != 200:
            body = json.dumps(self.error(say.status, say.content)) if say.body is None else say.body
            return web.Response(body=body, status=say.status, headers=headers)
        usage = say.usage
        if usage is True:
            written = (say.content or "") + say.reasoning + "".join(given for _, given in say.calls)
            usage = (len(json.dumps(request.messages)) // 4 + 1, len(written) // 4 + 1)
        if request.stream:
            headers["Content-Type"] = "text/event-stream"
            parts = list(self.events(request, say, usage))
            half = parts[: max(1, (len(parts) - 2) // 2)]
        else:
            parts = [json.dumps(self.whole(request, say, usage))]
            half = [parts[0][: len(parts[0]) // 2]]
        if self.sdk and say.finish_reason in (None, "length", "content_filter"):
            try:
                self.sdk.inspect_reply(request, parts)
            except ValueError as error:
                self._errors.append(error)
        broken = say.cut or say.hang
        if usage and not broken:
            self.usage.input_tokens += usage[0]
            self.usage.output_tokens += usage[1]
        if not request.stream and not broken:
            return web.Response(body=parts[0].encode(), headers=headers)
        response = web.StreamResponse(headers=headers)
        await response.prepare(http)
        for part in half if broken else parts:
            await response.write(part.encode())
            if say.pause:
                await asyncio.sleep(say.pause)
        if say.hang:
            await asyncio.Event().wait()
        if say.cut is True:
            http.transport.close()
        return response

    def dialect(self, part):
        """A message or a delta, as this provider writes it."""
        return part

    # The protocol. The mocks of other providers replace these four.

    def objection(self, request):
        wanted = request.body.get("response_format", {})
        if wanted.get("type") == "json_object" and "json" not in json.dumps(request.messages).lower():
            return "'messages' must contain the word 'json' to use 'response_format' of type 'json_object'."
        if "stream_options" in request.body and not request.stream:
            return "'stream_options' is only allowed when 'stream' is enabled."
        if "tool_choice" in request.body and not request.tools:
            return "'tool_choice' is only allowed when 'tools' are specified."
        asked = {call["id"] for message in request.messages for call in message.get("tool_calls") or ()}
        if asked != {message["tool_call_id"] for message in request.messages if message["role"] == "tool"}:
            return "Each of the 'tool_calls' must be answered by one message with role 'tool'."
        names = [tool["name"] for tool in request.tools] + ([request.schema_name] if request.schema else [])
        if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name or "") for name in names):
            return "Invalid name: it does not match the pattern '^[a-zA-Z0-9_-]{1,64}$'."
        if request.schema and wanted["json_schema"].get("strict") and (flaw := strict_flaw(request.schema)):
            return f"Invalid schema for response_format '{request.schema_name}': {flaw}."
        return _objection_of_the_model(request)

    def error(self, status, message):
        return {"error": {"message": message or f"Mock error {status}", "type": "error", "param": None, "code": None}}

    def whole(self, request, say, usage):
        message = {"role": "assistant", "content": say.content, "refusal": say.refusal or None}
        if say.reasoning:
            message["reasoning_content"] = say.reasoning
        if say.calls:
            message["tool_calls"] = [_tool_call(request, index, *call) for index, call in enumerate(say.calls)]
        choice = {"index": 0, "message": self.dialect(message), "finish_reason": _finish(say)}
        if say.logprobs and request.body.get("logprobs"):
            weights = [{"token": token, "logprob": odds, "top_logprobs": []} for token, odds in say.logprobs]
            choice["logprobs"] = {"content": weights}
        return {**_envelope(request, "chat.completion"), "choices": [choice], **_usage(say, usage)}

    def events(self, request, say, usage):
        def event(**fields):
            return f"data: {json.dumps({**_envelope(request, 'chat.completion.chunk'), **fields})}\n\n"

        def delta(finish_reason=None, **fields):
            return event(choices=[{"index": 0, "delta": self.dialect(fields), "finish_reason": finish_reason}])

        yield delta(role="assistant", content="")
        yield from (delta(reasoning_content=piece) for piece in say.pieces(say.reasoning))
        yield from (delta(refusal=piece) for piece in say.pieces(say.refusal))
        yield from (delta(content=piece) for piece in say.pieces(say.content))
        for index, (name, given) in enumerate(say.calls):
            yield delta(tool_calls=[{"index": index, **_tool_call(request, index, name, "")}])
            for piece in say.pieces(given):
                yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield delta(_finish(say))
        if usage and request.body.get("stream_options", {}).get("include_usage"):
            yield event(choices=[], **_usage(say, usage))
        yield "data: [DONE]\n\n"


def _objection_of_the_model(request):
    """What a model refuses in Chat Completions, whoever serves it."""
    model, effort = request.body["model"], request.body.get("reasoning_effort")
    reasons = effort != "none" if effort else bool(re.match(r"gpt-(5\.[5-9]|6|5$|5-mini)|o\d", model))
    if request.tools and reasons and re.match(r"gpt-(5\.[4-9]|6)" if effort else r"gpt-(5\.[6-9]|6)", model):
        return (
            f"Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        )
    if request.body.get("logprobs") and reasons:
        return "Unsupported parameter: 'logprobs' is not supported with this model."
    if re.search("mistral|pixtral", model):
        for before, message in itertools.pairwise(request.messages):
            if (before["role"], message["role"]) == ("tool", "user"):
                return "Unexpected role 'user' after role 'tool'"
            if message["role"] == "assistant" and not (message.get("content") or message.get("tool_calls")):
                return "Assistant message must have either content or tool_calls, but not none."
    return None


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def subschemas(schema):
    """The schema and every schema in it."""
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    listed = [child for key in ("anyOf", "oneOf", "allOf", "prefixItems") for child in schema.get(key, ())]
    for child in (*named, *listed, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(child, dict):
            yield from subschemas(child)


def strict_flaw(schema):
    if schema.get("type") != "object":
        return "the root must be of type 'object'"
    for node in subschemas(schema):
        if banned := node.keys() & {"default", "oneOf", "allOf", "not", "prefixItems", "uniqueItems"}:
            return f"'{min(banned)}' is not permitted"
        if not node.keys() & {"type", "anyOf", "$ref", "enum"}:
            return "a schema must have a 'type' key"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            return "'additionalProperties' is required to be supplied and to be false"
        if set(node.get("required", ())) != set(node.get("properties", ())):
            return "'required' must include every key in properties"
    return None


def _envelope(request, kind):
    return {"id": f"chatcmpl-{request.number}", "object": kind, "created": 1, "model": request.body["model"]}


def _finish(say):
    return say.finish_reason or ("tool_calls" if say.calls else "stop")


def _tool_call(request, index, name, arguments):
    return {
        "id": f"call_{request.number}_{index}",
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }


def _usage(say, usage):
    if not usage:
        return {}
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage), **say.details}
    return {"usage": counts, **({"service_tier": say.tier} if say.tier else {})}
