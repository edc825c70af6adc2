"""A tool or an MCP server: what it offers, and whether anyone is asked first."""

from typing import Any

from ..render import markup
from ..tools.declared import Declared
from ..tools.mcp.server import MCPServer, ServerTool
from ..tools.python import Python

_MOST_TOOLS = 60
_WHO_IS_ASKED = {
    "writes": "You are asked before each tool that the server does not mark read-only.",
    "True": "You are asked before every tool.",
    "False": "Its tools run without asking.",
}


def tool_html(tool: Declared[..., Any]) -> str:
    replay = "A replay answers from the record." if tool.effects else "It runs again in a replay."
    body = markup.block("body", markup.paragraph(tool.description), markup.notices([replay]))
    return markup.heading(tool.name, "Tool", *_standing(tool)) + body


def python_html(python: Python) -> str:
    what = "Runs an agent’s code on the tables, in a process with no network and none of your files."
    if python.approve is None:
        who = "You are asked before each piece of code only where the system cannot confine it."
    else:
        who = (
            f"{'Your function decides on' if callable(python.approve) else 'You are asked before'} each piece of code."
        )
    return markup.heading("Python", "Tool") + markup.block("body", markup.paragraph(what), markup.notices([who]))


def server_html(server: MCPServer) -> str:
    """A server's tools. It starts nothing, and leaves out how the server is reached, which may be secret."""
    offered = list(server.listed.values())
    rows = [
        [f"<code>{markup.line(tool.name)}</code>", markup.line(tool.description), markup.mark(*_standing(tool))]
        for tool in offered[:_MOST_TOOLS]
    ]
    table = markup.grid([], rows) + markup.more(len(offered) - len(rows), "tools")
    notes = [
        "Your function decides on every call." if callable(server.approve) else _WHO_IS_ASKED[str(server.approve)],
        *([f"Only these are offered: {', '.join(server.only)}."] if server.only is not None else []),
    ]
    lead = table if offered else markup.paragraph("It starts on first use, and its tools are listed here after that.")
    head = markup.heading(server, "over HTTP" if server.url else "over stdio")
    return head + markup.block("body", lead, markup.block("summary", markup.notices(notes)))


def _standing(tool: Declared[..., Any] | ServerTool) -> tuple[str, str]:
    if tool.approve:
        return "a function decides" if callable(tool.approve) else "asks first", "warn"
    return ("has effects", "busy") if tool.effects else ("no effects", "plain")
