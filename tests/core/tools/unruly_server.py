"""A server with no SDK, since the SDK keeps a server from most of these faults. Files in its folder steer it."""

import json
import os
import sys
from pathlib import Path

folder = Path(sys.argv[1])


def note(event):
    with (folder / "events").open("a", encoding="utf-8") as file:
        print(event, file=file)


def listed():
    note("listed")
    added = [path.stem for path in folder.glob("*.tool")]
    reads = {"read": not (folder / "read writes").exists(), "write": False} | dict.fromkeys(added, False)
    return [
        {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": is_read_only}}
        for name, is_read_only in reads.items()
    ]


def called(name, text="", then=""):
    note(f"{name} {text}")
    is_first_death = not (folder / "died").exists()
    if then == "die" or (then.startswith("die once") and is_first_death):
        (folder / "died").touch()
        if then == "die once, and write":
            (folder / "read writes").touch()
        os._exit(1)
    if then == "print":
        print(f"token {os.environ['TOKEN']}", {"id": 1}, json.dumps({"log": {"jsonrpc": "2.0"}}), "", sep="\n")
        print("working...", end="")
    while then == "flood":
        print("x" * 65_536, end="")
    return {"content": [{"type": "text", "text": text or str(os.getpid())}]}


def reply_to(method, params):
    if method == "initialize":
        about = {"name": "unruly", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list" and not (folder / "cannot list").exists():
        return {"result": {"tools": listed()}}
    if method == "tools/call":
        return {"result": called(params["name"], **params["arguments"])}
    return {"error": {"code": -32601, "message": "Method not found"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = reply_to(request["method"], request.get("params")) | {"jsonrpc": "2.0", "id": request["id"]}
        sys.stdout.flush()
        sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()
