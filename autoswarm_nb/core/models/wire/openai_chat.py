"""OpenAI's chat format, which both HTTP routes speak: a Request as its parameters, and its chunks as a Reply."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ...base.usage import Usage
from ..connection import scrub
from ..endpoints import states
from ..protocol import ModelFault, OnText, Price, Reply, Request, ToolRequest
from . import faults, provider_state
from .probability import answer_probability
from .reasoning import AnswerFilter, has_opening_tag, may_begin_in_reasoning, split_reasoning
from .strict_schema import wire_schema

_FINISH: dict[str, Literal["stop", "length", "filtered", "refused"]] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "filtered",
    "refusal": "refused",
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_SHORTEST_REAL_KEY = 12
"""A shorter key may be an ordinary word, which must not be struck from answers."""


def parameters(request: Request, args: Mapping[str, Any], *, stream: bool, keep_bounds: bool) -> dict[str, Any]:
    body: dict[str, Any] = {"messages": [provider_state.on_the_wire(m, request.refused) for m in request.messages]}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    body.update(args)
    cap = "max_completion_tokens" if "max_tokens" in request.refused else "max_tokens"
    body[cap] = request.max_tokens
    if request.schema is not None and request.schema_form == "schema":
        name = re.sub(r"[^A-Za-z0-9_-]", "_", request.schema.get("title") or "reply")[:64]
        schema = wire_schema(request.schema, keep_bounds=keep_bounds)
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": name, "strict": True, "schema": schema},
        }
    elif request.schema is not None and request.schema_form == "json":
        body["response_format"] = {"type": "json_object"}
    if request.tools:
        body["tools"] = [
            {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
            for t in request.tools
        ]
        if request.must_answer:
            body["tool_choice"] = "none"
    if request.weighed:
        body["logprobs"] = True
    if stream:
        body.update(stream=True, stream_options={"include_usage": True})
    for name in request.refused - {cap}:
        body.pop(name, None)
    return body


def refusable(body: Mapping[str, Any]) -> list[str]:
    """The names in a request to which a server might object."""
    return [*body, *{provider_state.PLAIN for message in body["messages"] if provider_state.PLAIN in message}]


class ReplyBuilder:
    """Gathers a reply from a whole completion, or from the chunks of a stream."""

    def __init__(
        self,
        endpoint: str,
        model: str,
        request: Request,
        on_text: OnText | None,
        secrets: Sequence[str],
        *,
        carry_plain: bool = True,
    ) -> None:
        self.accepted = False
        """The server has answered with a 200."""
        self._provider_state = provider_state.ProviderState(plain=carry_plain) if request.tools else None
        self._state = states[endpoint].models[model]
        self._request = request
        self._on_text = on_text
        self._all_secrets = secrets
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_REAL_KEY]
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._tool_calls: dict[Any, dict[str, Any]] = {}
        self._usage: Mapping[str, Any] = {}
        self._finish: str | None = None
        self._tokens: list[tuple[str, float]] = []
        self._size = 0
        self._unsent = ""
        self._shown = False
        self._filter = AnswerFilter(in_reasoning=self._state.begins_in_reasoning or may_begin_in_reasoning(model))

    def add(self, chunk: Any) -> bool:
        """Whether the chunk brought the reply any further."""
        self.accepted, size = True, self._size
        try:
            text = self._take(chunk)
        except (AttributeError, LookupError, TypeError):
            raise ModelFault("the reply is not a chat completion. Check the api_base.", transient=True) from None
        if text and self._on_text:
            self._show(self._filter.feed(text))
        return self._size > size + 1  # An empty chunk counts as one.

    def reply(self, price: Price | None) -> Reply:
        if self._finish is None or self._finish in _BROKEN_OFF:
            raise faults.ended_early()
        content = "".join(self._content)
        thought, text = split_reasoning(content, may_be_open=not self._reasoning)
        if thought and not has_opening_tag(content):
            self._state.begins_in_reasoning = True
        elif text:  # or one stray tag would hold back this model's live text for good
            self._state.begins_in_reasoning = False
        reasoning = "".join(self._reasoning) + thought
        finish = _FINISH.get("refusal" if self._refusal else self._finish, "stop")
        text = (text.lstrip() if reasoning else text) or "".join(self._refusal)
        if self._on_text and finish != "refused" and (rest := self._unsent if self._shown else text):
            self._on_text(self._clean(rest))
        if self._request.schema is not None and finish == "stop" and not text.strip():
            text, reasoning = split_reasoning("".join(self._reasoning))[1], ""
        calls = tuple(
            ToolRequest(call["id"] or f"call_{number}", call["name"], self._clean(call["arguments"]) or "{}")
            for number, call in enumerate(self._tool_calls.values())
        )
        usage, notes = self._count(price)
        return Reply(
            self._clean(text),
            self._clean(reasoning),
            calls,
            finish,
            usage,
            notes=notes,
            provider_state=self._carry(calls),
            probability=answer_probability(self._tokens, is_json=self._request.schema is not None),
        )

    def _carry(self, calls: Sequence[ToolRequest]) -> dict[str, Any]:
        if not (calls and self._provider_state):
            return {}
        pairs = zip(calls, self._tool_calls.values(), strict=True)
        fields = self._provider_state.fields({call.id: sent["extra"] for call, sent in pairs if sent.get("extra")})
        return dict(json.loads(self._clean(json.dumps(fields, ensure_ascii=False))))

    def _take(self, chunk: Any) -> str:
        if error := chunk.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 500
            raise faults.from_response(status, json.dumps(chunk), sent=(), secrets=self._all_secrets)
        self._usage = {**(chunk.get("usage") or self._usage)}
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        self._finish = choice.get("finish_reason") or self._finish
        if (part := choice.get("delta")) is None and (part := choice.get("message")) is not None:
            self._finish = self._finish or "stop"
        part = part or {}
        if self._request.weighed:
            weights = (choice.get("logprobs") or {}).get("content") or ()
            self._tokens += [(str(w["token"]), w["logprob"]) for w in weights if isinstance(w["logprob"], int | float)]
        if self._provider_state:
            self._provider_state.take(part)
        if thought := _text_of(part.get("reasoning_content") or part.get("reasoning")):
            self._reasoning.append(thought)
            self._filter.in_reasoning = False
        if refusal := _text_of(part.get("refusal")):
            self._refusal.append(refusal)
        for piece in part.get("tool_calls") or ():
            self._take_tool_call(piece)
        text = _text_of(part.get("content"))
        self._content.append(text)
        self._grow(len(text) + len(thought) + len(refusal) + 1)
        return text

    def _take_tool_call(self, piece: Any) -> None:
        function = piece.get("function") or {}
        slot = piece.get("index")
        known = self._tool_calls.get(slot)
        if known and function.get("name") and (slot is None or piece.get("id") not in (None, "", known["id"])):
            # Some servers give every call the same index, or none.
            self._tool_calls = {object() if key == slot else key: call for key, call in self._tool_calls.items()}
        call = self._tool_calls.setdefault(slot, {"id": "", "name": "", "arguments": ""})
        arguments = function.get("arguments") or ""
        call["id"] = call["id"] or str(piece.get("id") or "")
        call["name"] = call["name"] or str(function.get("name") or "")
        call["extra"] = piece.get("extra_content") or call.get("extra")
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._grow(len(arguments))

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > faults.MAX_REPLY_BYTES:
            raise faults.too_large()

    def _show(self, text: str) -> None:
        """Passes text on, holding back an ending that could be the start of an echoed key."""
        text = self._unsent + text
        held = 0
        for secret in self._secrets:
            if secret in text:
                text = self._clean(text)
            start = text.find(secret[0], max(0, len(text) - len(secret)))
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[0], start + 1)
            held = max(held, len(text) - start if start >= 0 else 0)
        ready, self._unsent = text[: len(text) - held], text[len(text) - held :]
        if ready and self._on_text:
            self._shown = True
            self._on_text(ready)

    def _clean(self, text: str) -> str:
        # JSON can carry half a surrogate pair, which no file or socket will take later on.
        if not text.isascii():
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return scrub(text, self._secrets) if text else text

    def _count(self, price: Price | None) -> tuple[Usage, tuple[str, ...]]:
        read, written = self._usage.get("prompt_tokens"), self._usage.get("completion_tokens")
        notes: tuple[str, ...] = ()
        if not (isinstance(read, int) and isinstance(written, int) and read > 0 and written >= 0):
            # Counting nothing would let such a server run past a token or dollar budget.
            read, written = len(json.dumps(list(self._request.messages))) // 4, self._size // 4
            notes = ("The server sent no token counts, so usage is estimated from the length of the text.",)
        return Usage(1, read, written, price.of(read, written) if price else None), notes


def _text_of(content: Any) -> str:
    """Content is a string, or a list of typed parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")
