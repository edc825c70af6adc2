"""Servers start when a run needs them, are shared by every run meanwhile, and stop when none has for a while."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from json import loads
from typing import TYPE_CHECKING, Any

from ...base import loop
from ...base.cautions import warn
from ...models.connection import scrub
from ...models.protocol import ToolSchema
from ..protocol import Invocation, ToolError, ToolOutput, WrongArguments
from .schemas import offered_schema
from .server import MCPServer, ServerTool

if TYPE_CHECKING:
    from .link import Link

IDLE_SECONDS = 300.0
MOST_TRIES = 3
PAUSE_SECONDS = 1.0
"""Between tries, in which a server at an address may come back."""


class _SharedServer:
    def __init__(self, server: MCPServer) -> None:
        self.link: Link | None = None
        self.last_tries = asyncio.Lock()
        """Held for a call's last try, so that one that always kills the server takes no other with it."""
        self._server = server
        self._has_warned = False
        self._users = 0
        self._interrupted = False
        self._idle: asyncio.TimerHandle | None = None

    def enter(self) -> None:
        self._users += 1
        self._interrupted = False
        if self._idle is not None:
            self._idle.cancel()

    async def open(self, server: MCPServer) -> Link:
        from .link import Link

        if self.link is not None:
            await self.link.list_again()
        if self.link is None or self.link.is_over:
            self.link = Link(self._server)
        link = self.link
        server.listed = await link.listing(server)
        return link

    def leave(self, *, interrupted: bool) -> None:
        self._warn_of_stray_text()
        self._users -= 1
        self._interrupted |= interrupted
        if self._users:
            return
        if self._interrupted or self.link is None or self.link.hung:  # it may still be at work on an abandoned call
            self.stop()
        else:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, partial(self.stop, gently=True))

    def stop(self, *, gently: bool = False) -> None:
        _shared_servers().pop(self._server.identity, None)
        if self.link is not None:
            self.link.close(gently=gently)

    def _warn_of_stray_text(self) -> None:
        if self._has_warned or self.link is None or not (text := self.link.stdout.first_stray_text):
            return
        self._has_warned = True
        shown = scrub(text, self._server.secrets)[:200]
        with suppress(UserWarning):  # Even where warnings are errors, the paid run must get through.
            warn(f"The {self._server} printed {shown!r} to stdout. Such text is skipped; it belongs on stderr.")


def _shared_servers() -> dict[str, _SharedServer]:
    return _shared_on(asyncio.get_running_loop())


@cache
def _shared_on(running: asyncio.AbstractEventLoop) -> dict[str, _SharedServer]:
    """The shared servers of an event loop, by identity. A forked process has a new loop, and so its own."""
    return {}


def is_running(server: MCPServer) -> bool:
    shared = _shared_servers().get(server.identity)
    return shared is not None and shared.link is not None and not shared.link.is_over


@asynccontextmanager
async def serving(servers: Sequence[MCPServer]) -> AsyncIterator[None]:
    """Keep the servers running, with their tools listed, for the length of the block."""
    await _import_the_sdk()
    in_use = [_shared_servers().setdefault(server.identity, _SharedServer(server)) for server in servers]
    for shared in in_use:
        shared.enter()
    interrupted = False
    try:
        starts = (shared.open(server) for shared, server in zip(in_use, servers, strict=True))
        for outcome in await asyncio.gather(*starts, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
        yield
    except asyncio.CancelledError:
        interrupted = True
        raise
    finally:
        for shared in in_use:
            shared.leave(interrupted=interrupted)


async def _import_the_sdk() -> None:
    try:
        await loop.in_thread(partial(importlib.import_module, ".link", __package__))  # it takes over a second
    except ImportError as error:
        raise ToolError.for_every_run(
            f"MCPServer needs the mcp package, 2.4 or later ({error}). Run: pip install 'mcp>=2.4,<3'"
        ) from None


class RemoteTool:
    """A server's tool, under the name that one agent knows it by. It is called inside `serving`."""

    is_built_in = False

    def __init__(self, name: str, listed: ServerTool) -> None:
        parameters, self._own_names = offered_schema(listed.input_schema)
        self.schema = ToolSchema(name, listed.description, parameters)
        self.effects, self.approve = listed.effects, listed.approve
        self.identity: Hashable = listed
        self._listed = listed

    def bind(self, arguments: str) -> Invocation:
        given = {self._own_names.get(name, name): value for name, value in loads(arguments).items()}
        if problem := self._problem_with(given):
            raise WrongArguments(problem)
        return partial(self._call, given)

    def _problem_with(self, arguments: dict[str, Any]) -> str:
        from jsonschema import exceptions, validators
        from referencing import Registry

        schema = self._listed.input_schema
        with suppress(Exception):  # a schema that is itself wrong leaves the judging to the server
            # An empty registry, so that a reference to a web address is not fetched.
            validator = validators.validator_for(schema)(schema, registry=Registry())
            if error := exceptions.best_match(validator.iter_errors(arguments)):
                return f"{'.'.join(map(str, error.absolute_path)) or 'the object'}: {error.message[:500]}."
        return ""

    async def _call(self, arguments: dict[str, Any]) -> ToolOutput:
        """Call the tool, starting the server again if it has ended. A call that may have acted is never repeated."""
        from .link import BrokeOff, NotReceived

        shared = _shared_servers()[self._listed.server.identity]
        worth_another_try = (NotReceived,) if self.effects else (NotReceived, BrokeOff)
        for _ in range(MOST_TRIES - 1):
            with suppress(*worth_another_try):
                return await self._try(shared, arguments)
            await asyncio.sleep(PAUSE_SECONDS)
        async with shared.last_tries:
            return await self._try(shared, arguments)

    async def _try(self, shared: _SharedServer, arguments: dict[str, Any]) -> ToolOutput:
        server, name = self._listed.server, self._listed.own_name
        link = await shared.open(server)
        if server.listed.get(name, self._listed).effects and not self.effects:
            raise ToolError(f"The {server} no longer marks {name} as read-only, so the call was given up.")
        return await link.call(name, arguments)
