"""The one retry layer. The HTTP clients under it never retry."""

from __future__ import annotations

import asyncio
import random
import time
from dataclasses import replace

from ..endpoints import states
from ..protocol import Model, ModelFault, OnText, Reply, Request, Route
from ..wire.faults import ReplyTimeout

BACKOFF_SECONDS = 0.5
"""The first pause. Each later one is twice as long."""
DEFAULT_RETRIES = 4
LONGEST_PAUSE = 60.0
_ROOM_TO_THINK = 4096

_jitter = random.Random()
"""Our own generator, so that retries do not disturb a notebook's seeded one."""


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
                reply = await self._attempt(request, on_text)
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
                pause = _pause_after(fault, attempt)
                if fault.status == 429 and fault.transient:
                    states[endpoint].paused_until = max(states[endpoint].paused_until, time.monotonic() + pause)
                if not fault.transient or attempt >= retries:
                    if attempt and fault.transient:
                        fault.args = (f"{fault} It was tried {attempt + 1} times.",)
                    raise
            attempt += 1
            await asyncio.sleep(pause)

    async def _attempt(self, request: Request, on_text: OnText | None) -> Reply:
        if on_text:
            return await self._model.complete(request, on_text)
        state = states[self._route.endpoint].models[self._route.name]
        try:
            return await self._model.complete(request, (lambda _: None) if state.is_slow else None)
        except ReplyTimeout:
            state.is_slow = True
            raise
        except ModelFault as fault:
            if fault.status and not fault.transient:
                state.is_slow = False  # It may be the stream that was refused.
            raise

    def _larger_cap(self, request: Request) -> int:
        cap = max(2 * request.max_tokens, _ROOM_TO_THINK)
        return min(cap, self._route.traits.max_output_tokens or cap)


async def wait_turn(endpoint: str) -> None:
    """Wait out a rate limit that any call to this endpoint has met. The callers then go at different moments."""
    while (pause := states[endpoint].paused_until - time.monotonic()) > 0:
        await asyncio.sleep(pause + BACKOFF_SECONDS * _jitter.random())


def _pause_after(fault: ModelFault, attempt: int) -> float:
    doublings, least_share = min(attempt, 16), 0.5
    if fault.status == 429 and not fault.retry_after:
        # Limits are mostly by the minute, so four pauses must outlast one: up to 1, 4, 16 and 60 s.
        doublings, least_share = 2 * doublings + 1, 0.75
    backoff = min(BACKOFF_SECONDS * 2.0**doublings, LONGEST_PAUSE)
    return max(fault.retry_after or 0, backoff * _jitter.uniform(least_share, 1))


def _is_empty(reply: Reply) -> bool:
    return not reply.text.strip() and not reply.tool_calls
