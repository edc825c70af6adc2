"""The one retry layer. The HTTP clients under it never retry."""

from __future__ import annotations

import asyncio
import random
import time
from dataclasses import replace

from .protocol import Model, ModelFault, OnText, Reply, Request, Route

BACKOFF_SECONDS = 0.5
"""The first pause. Each later one is twice as long."""
DEFAULT_RETRIES = 4
LONGEST_PAUSE = 60.0
_ROOM_TO_THINK = 4096

_jitter = random.Random()
"""Our own generator, so that retries do not disturb a notebook's seeded one."""
_paused_until: dict[str, float] = {}


class Retrying:
    def __init__(self, model: Model, route: Route) -> None:
        self._model = model
        self._route = route

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        reply = await self._persist(request, on_text)
        if _is_empty(reply) and reply.finish == "length" and (cap := self._larger_cap(request)) > request.max_tokens:
            note = f"max_tokens={request.max_tokens} ran out before the answer began, so the call got {cap}."
            notes = (*reply.notes, note)
            request = replace(request, max_tokens=cap)
            reply = await self._persist(request, on_text)
            reply = replace(reply, notes=(*notes, *reply.notes))
        if reply.finish == "filtered":
            raise ModelFault("the provider's content filter stopped the reply. Reword the task, or change the model.")
        if reply.finish == "refused":
            raise ModelFault(f"the model declined ({reply.text[:200]!r}). Reword the task, or change the model.")
        if _is_empty(reply):
            raise ModelFault(f"max_tokens={request.max_tokens} ran out before the answer began. Raise max_tokens.")
        return reply

    async def _persist(self, request: Request, on_text: OnText | None) -> Reply:
        endpoint = self._route.endpoint
        retries = self._route.settings.get("max_retries", DEFAULT_RETRIES)
        attempt = 0
        had_empty_reply = False
        while True:
            await wait_turn(endpoint)
            try:
                reply = await self._model.complete(request, on_text)
                if _is_empty(reply) and reply.finish == "stop":
                    # Unlike a failed request, an empty reply is paid for, so it gets only one more try.
                    transient, had_empty_reply = not had_empty_reply, True
                    raise ModelFault("the reply was empty. Reword the task, or change the model.", transient=transient)
                return reply
            except ModelFault as fault:
                asked = fault.retry_after or 0
                if asked > LONGEST_PAUSE:
                    fault.args = (f"{fault} The server asks for a pause of {asked:.0f} s.",)
                    raise
                backoff = min(BACKOFF_SECONDS * 2 ** min(attempt, 16), LONGEST_PAUSE)
                pause = max(asked, backoff * _jitter.uniform(0.5, 1))
                if fault.status == 429 and fault.transient:
                    _paused_until[endpoint] = max(_paused_until.get(endpoint, 0), time.monotonic() + pause)
                if not fault.transient or attempt >= retries:
                    if attempt and fault.transient:
                        fault.args = (f"{fault} It was tried {attempt + 1} times.",)
                    raise
            attempt += 1
            await asyncio.sleep(pause)

    def _larger_cap(self, request: Request) -> int:
        cap = max(2 * request.max_tokens, _ROOM_TO_THINK)
        return min(cap, self._route.traits.max_output_tokens or cap)


async def wait_turn(endpoint: str) -> None:
    """Wait out a rate limit that any call to this endpoint has met. The callers then go at different moments."""
    while (pause := _paused_until.get(endpoint, 0) - time.monotonic()) > 0:
        await asyncio.sleep(pause + BACKOFF_SECONDS * _jitter.random())


def _is_empty(reply: Reply) -> bool:
    return not reply.text.strip() and not reply.tool_calls
