"""A function-backed model for testing programs that use teams, with no key, network or cost.

with FakeModel(lambda request: "Paris") as model:
    assert Agent().run("What is the capital of France?") == "Paris"
assert len(model.requests) == 1
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from .core.base.structured import as_text
from .core.base.usage import Usage
from .core.models import routes, tokens
from .core.models.protocol import OnText, Price, Reply, Request, Route, ToolRequest, Traits

__all__ = ["CallTool", "FakeModel"]


@dataclass(frozen=True)
class CallTool:
    """A reply that asks for a tool. Its result is the last message of the next request."""

    name: str
    arguments: dict[str, Any]


class FakeModel:
    """Inside its `with` block, every model name leads to `reply`.

    `reply` is plain or async, and gets a request with `messages`, `schema` (None unless JSON is wanted) and `tools`.
    It returns text, a `CallTool`, or anything else to send as JSON.
    """

    def __init__(self, reply: Callable[[Request], Any]) -> None:
        self.requests: list[Request] = []
        self._reply = reply

    def __enter__(self) -> Self:
        self._token = routes.override.set(self._route)
        routes.overrides_for_threads.append(self._route)
        return self

    def __exit__(self, *exception: object) -> None:
        routes.overrides_for_threads.remove(self._route)
        routes.override.reset(self._token)

    def _route(self, name: str) -> Route:
        return Route(name, self, Traits(price=Price(0, 0), shows_schema=True), "fake", "fake")

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        self.requests.append(request)
        said = self._reply(request)
        if inspect.isawaitable(said):
            said = await said
        text = as_text(said)
        usage = Usage(1, tokens.in_messages(request.messages), tokens.likely(text))
        if isinstance(said, CallTool):
            tool_request = ToolRequest(f"call_{len(request.messages)}", said.name, json.dumps(said.arguments))
            return Reply("", tool_calls=(tool_request,), usage=usage)
        if on_text is not None:
            on_text(text)
        return Reply(text, usage=usage)
