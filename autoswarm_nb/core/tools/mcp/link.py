"""One connection to a server, from its start to its end, through the official SDK."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from weakref import WeakSet

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from ...base import caller, clock
from ...base.limits import suggestion
from ...base.waits import waiting
from ...models.connection import scrub
from ...models.wire import certificates
from ..protocol import ToolError, ToolOutput
from ..time_limit import overdue, tool_seconds
from . import stdout
from .content import output_of
from .process import ServerProcess
from .server import MCPServer, ServerTool

START_SECONDS = 120.0
"""Enough for npx or uvx to download a server."""

_CONNECT_SECONDS = 30.0
_WATCH_SECONDS = 0.5
_BRIEF_SECONDS = 5.0
"""For a request that a run can do without."""


class NotReceived(ToolError):
    """The call did not reach the tool, so it is safe to send again."""


class BrokeOff(ToolError):
    """The server died, or the way to it failed, and the tool may have run."""


class Link:
    """A connection to a server, held by a task of its own: the SDK wants it closed by the task that opened it."""

    def __init__(self, server: MCPServer) -> None:
        self.hung = False
        self.stdout = stdout.MessageFilter(on_overflow=self.close)
        self._server = server
        self._process = ServerProcess() if server.command else None
        self._client: Client | None = None
        self._tools: list[types.Tool] = []
        self._listed_for = WeakSet([caller.current.get()])
        self._listing = asyncio.Lock()
        self._name = ""
        self._problem: BaseException | None = None
        self._status = 0
        """Of the last HTTP POST, which the SDK's errors leave out."""
        self._is_older_transport = False
        self._closed = False
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._hold(), context=contextvars.Context())

    @property
    def is_over(self) -> bool:
        return self._closed or bool(self._process and self._process.has_ended)

    async def list_again(self) -> None:
        """Ask for the tools once in each run or map. If that fails the last list stands, as a replay may call none."""
        async with self._listing:
            if self._client is None or self.is_over or caller.current.get() in self._listed_for:
                return
            self._listed_for.add(caller.current.get())
            try:
                async with asyncio.timeout(_BRIEF_SECONDS):
                    self._tools = await _every_page(self._client)
            except (MCPError, TimeoutError, ValueError) as error:
                if isinstance(error, SessionNotFoundError) or (
                    self._process and isinstance(error, ConnectionClosedError)
                ):
                    self.close()

    async def listing(self, server: MCPServer) -> dict[str, ServerTool]:
        """The server's tools by their own names, once it has started."""
        seconds = min(START_SECONDS, tool_seconds())
        try:
            async with asyncio.timeout(seconds):
                with waiting("an MCP server to start"):
                    await self._settled.wait()
        except TimeoutError:
            self.close()
            raise ToolError.for_every_run(self._message(f"did not start within {seconds:g} s")) from None
        if self._client is None:
            raise ToolError.for_every_run(self._message(self._why_not_started()))
        every = [
            ServerTool(
                server,
                tool.name,
                self._name,
                tool.description or tool.title or "",
                tool.input_schema,
                read_only=bool(tool.annotations and tool.annotations.read_only_hint),
            )
            for tool in self._tools
        ]
        if not every:
            raise ToolError.for_every_run(f"The {server} has no tools.")
        for name in server.only or ():
            if not any(name in (tool.own_name, tool.name) for tool in every):
                hint = suggestion(str(name), [tool.own_name for tool in every])
                raise ToolError.for_every_run(f"`only` names {name!r}, and the {server} has no such tool. {hint}")
        return {t.own_name: t for t in every if server.only is None or {t.own_name, t.name} & {*server.only}}

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolOutput:
        if self.is_over or self._client is None:
            raise NotReceived(self._message(f"ended before the call of {name}"))
        try:
            async with clock.current().timeout(seconds := tool_seconds()):
                return output_of(await self._client.call_tool(name, arguments), self._server.secrets)
        except TimeoutError:
            self.hung = True
            raise ToolError.for_every_run(self._message(f"was called for {name} and {overdue(seconds)}")) from None
        except SessionNotFoundError:
            self.close()
            raise NotReceived(self._message("has lost its session")) from None
        except ConnectionClosedError as error:
            if self._process is not None:
                self.close()
            cause = f" ({_described(error.__cause__)})" if error.__cause__ else ""
            raise BrokeOff(self._message(f"broke off during the call of {name}{cause}")) from None
        except MCPError as error:
            if self._refusal:  # an HTTP error, which may have come after the tool had acted
                kind = BrokeOff if self._status >= 500 else ToolError
                raise kind(self._message(f"answered the call of {name} with {self._refusal}")) from None
            return ToolOutput(scrub(str(error), self._server.secrets), failed=True)

    def close(self, *, gently: bool = False) -> None:
        """Begin to close, without waiting. `gently` first lets the server end by itself."""
        if self._process is not None and not gently:
            self._process.end()
        if not self._closed:
            self._closed = True
            self._task.get_loop().call_soon(self._task.cancel)  # by then it has entered its `try`

    @property
    def _refusal(self) -> str:
        return f"HTTP {self._status} {httpx2.codes.get_reason_phrase(self._status)}" if self._status > 400 else ""

    async def _hold(self) -> None:
        try:
            async with Client(self._stdio(self._process) if self._process else self._http(), cache=None) as client:
                self._tools = await _every_page(client)
                self._name = client.server_info.name if client.server_info else "server"
                self._client = client
                self._settled.set()
                while not self.is_over:
                    await asyncio.sleep(_WATCH_SECONDS)
        except Exception as error:
            self._problem = error
            if self._status in (400, 404, 405):  # what MCP's specification gives as the signs of it
                self._is_older_transport = await _speaks_sse(self._server)
        finally:
            self._closed = True
            self._settled.set()
            if self._process is not None:
                await self._process.close()

    @asynccontextmanager
    async def _stdio(self, process: ServerProcess) -> AsyncIterator[Any]:
        server = self._server
        program, *words = server.command
        folder = server.folder if server.folder.is_dir() else None  # a worker may have other folders
        parameters = StdioServerParameters(
            command=program, args=words, env=server.env, cwd=folder, encoding=stdout.ENCODING
        )
        stdout.current.set(self.stdout)
        async with stdio_client(parameters, process.stderr) as streams:  # type: ignore[arg-type]
            process.adopt()
            yield streams

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
        async with (
            httpx2.AsyncClient(headers=self._server.headers, timeout=timeout, event_hooks={"response": [note]}) as http,
            streamable_http_client(
                str(self._server.url),
                http_client=http,
                max_sse_event_size=stdout.LONGEST_MESSAGE,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def _why_not_started(self) -> str:
        problem = self._problem
        while isinstance(problem, BaseExceptionGroup):
            problem = problem.exceptions[0]
        if self._is_older_transport:
            return (
                "speaks the older HTTP+SSE transport, which is not supported. Give its address for streamable HTTP, "
                "if it has one, or start it as a command"
            )
        if self._refusal:
            return f"answered {self._refusal}. Check the url, which often ends in /mcp, and the headers"
        if problem and (untrusted := certificates.problem_in(problem)):
            return f"cannot be reached: {untrusted}"
        if isinstance(problem, FileNotFoundError):
            program, space, _ = self._server.command[0].partition(" ")
            advice = (
                "Give each word of the command as an argument of its own" if space else "Install it, or give its path"
            )
            shown = f"{program} …" if space else program
            return f"did not start, because the program {shown!r} was not found. {advice}"
        if isinstance(problem, ConnectionClosedError) and problem.__cause__ is None:
            return "ended as it started"
        return f"did not start ({_described(problem.__cause__ or problem)})" if problem else "was stopped as it started"

    def _message(self, what: str) -> str:
        if self.stdout.has_overflowed:
            what = f"was stopped, because it wrote over {stdout.LONGEST_MESSAGE / 1e6:g} MB with no newline"
        words = self._process.stderr_tail() if self._process else None
        stderr = "" if words is None else f" The end of its stderr:\n{words}" if words else " Its stderr is empty."
        return scrub(f"The {self._server} {what}.{stderr}", self._server.secrets)


async def _every_page(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        tools += page.tools
        if not page.next_cursor or page.next_cursor in cursors:
            return tools
        cursors.append(page.next_cursor)


async def _speaks_sse(server: MCPServer) -> bool:
    with suppress(Exception):
        async with asyncio.timeout(_BRIEF_SECONDS), sse_client(str(server.url), server.headers):
            return True
    return False


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
