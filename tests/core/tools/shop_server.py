"""A server written with the SDK's high-level API. Given a listening socket, it speaks HTTP and wants a token."""

import io
import os
import signal
import socket
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

shop = MCPServer("shop", log_level="CRITICAL")
READS = ToolAnnotations(read_only_hint=True)
orders = []


class Item(BaseModel):
    name: str
    count: int


@shop.tool(annotations=READS)
def pid() -> int:
    return os.getpid()


@shop.tool(annotations=READS)
def environment() -> str:
    return " ".join(f"{name}={value}" for name, value in os.environ.items())


@shop.tool(annotations=READS)
def search(name: str) -> Item:
    """Find an item."""
    if name != "tea":
        raise ToolError(f"We sell no {name}.")
    return Item(name=name, count=3)


@shop.tool(annotations=READS)
def photo() -> Image:
    from PIL.Image import new

    new("RGB", (8, 4), "red").save(file := io.BytesIO(), "PNG")
    return Image(data=file.getvalue(), format="png")


@shop.tool()
def order(item: Item) -> str:
    orders.append(item)
    return f"order {len(orders)}"


@shop.tool()
def crash() -> str:
    print("out of tea, with the token", os.environ.get("SHOP_TOKEN"), file=sys.stderr, flush=True)
    os._exit(1)


@shop.tool(annotations=READS)
async def hang(flag: str = "") -> str:
    """Deaf to its stdin, and to a polite signal."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("waiting for the lock", file=sys.stderr, flush=True)
    if flag:
        os.mkdir(flag)  # noqa: PTH102
    time.sleep(600)


def serve_http(socket_number):
    import uvicorn

    app = shop.sse_app() if os.environ.get("OLDER_TRANSPORT") else shop.streamable_http_app()

    async def with_a_token(scope, receive, send):
        if scope["type"] == "http" and (b"authorization", b"Bearer open-sesame") not in scope["headers"]:
            await send({"type": "http.response.start", "status": 401, "headers": []})
            return await send({"type": "http.response.body"})
        return await app(scope, receive, send)

    uvicorn.Server(uvicorn.Config(with_a_token, log_level="critical")).run([socket.socket(fileno=socket_number)])


if __name__ == "__main__":
    serve_http(int(sys.argv[1])) if sys.argv[1:] else shop.run()
