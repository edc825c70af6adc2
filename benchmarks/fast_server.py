"""A loopback model that takes as little of the CPU as it can. `/200/v1` answers after 200 ms.

`GET /stats` reports on the requests since the last time it was asked.
"""

import asyncio
import json
import time

from aiohttp import web

AGENTS = [
    {"agent_name": name, "description": f"The {name}", "system_prompt": f"You are the {name}.", "goal": "Help"}
    for name in ("Researcher", "Writer")
]
CONFIG = {"name": "Desk", "description": "A desk", "swarm_type": "SequentialWorkflow", "agents": AGENTS, "task": "x"}
USAGE = {"prompt_tokens": 20, "completion_tokens": 4, "total_tokens": 24}
served = []
last_body = {}


async def chat(request):
    global last_body
    began, last_body = time.perf_counter(), await request.json()
    body = last_body
    if delay := int(request.match_info["delay"]):
        await asyncio.sleep(delay / 1000)
    served.append((began, time.perf_counter()))
    message = {"role": "assistant", "content": json.dumps(CONFIG) if "response_format" in body else "A short reply."}
    reply = {"id": "c", "object": "chat.completion", "created": 1, "model": body["model"], "usage": USAGE}
    if not body.get("stream"):
        return web.json_response(reply | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
    chunk = reply | {"choices": [{"index": 0, "delta": message, "finish_reason": "stop"}]}
    return web.Response(text=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


async def stats(request):
    report = {"calls": len(served), "busy_seconds": sum(end - began for began, end in served), "last": last_body}
    served.clear()
    return web.json_response(report)


async def main():
    app = web.Application()
    app.add_routes([web.post("/{delay}/v1/chat/completions", chat), web.get("/stats", stats)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
