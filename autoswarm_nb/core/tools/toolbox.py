"""From the tools that were given to those that can be called. A run loads the code only for the kinds that it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from ..base import loop
from .given import GivenTool, by_name, servers_in
from .mcp.server import ServerTool
from .protocol import Function, Tool
from .time_limit import tool_seconds


def toolbox(given: Iterable[GivenTool] | None, built_in: Sequence[Function] = ()) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    if not (given or built_in):
        return tools
    for name, single in by_name([*built_in, *(given or ())]).items():
        tool_seconds()  # a wrong setting must not cost a call
        if isinstance(single, ServerTool):
            from .mcp.serving import RemoteTool

            tools[name] = RemoteTool(name, single)
        else:
            from .function import FunctionTool

            tools[name] = FunctionTool(single, built_in=single in built_in)
    return tools


def servers_running(given: Iterable[GivenTool] | None) -> AbstractAsyncContextManager[None]:
    if not (servers := servers_in(given)):
        return nullcontext()
    from .mcp.serving import serving

    return serving(servers)


def list_servers(given: Iterable[GivenTool] | None, *, start_all: bool = False) -> None:
    """Blocks until the tools of every server are known. Without `start_all`, one that has stopped keeps its list."""

    async def ask() -> None:
        from .mcp.serving import is_running

        async with servers_running([each for each in servers if start_all or not each.listed or is_running(each)]):
            pass

    if servers := servers_in(given):
        loop.wait(loop.submit(ask()))
