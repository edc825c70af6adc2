"""Uses a provider's prompt cache: says which part of a request to keep, and lets one row go ahead to put it there."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import replace

from ...base.waits import waiting
from ..endpoints import states
from ..prefixes import Opening
from ..protocol import CacheMarks, Model, OnText, PromptCache, Reply, Request, Route, parts_of, text_of
from ..wire.provider_state import CUT

_CHARS_PER_TOKEN = 3
"""A low estimate, since a mark on a prompt that is too short costs nothing."""
_LONGEST_WAIT = 30.0


class Warming:
    """Marks shared openings for the cache. Writing can cost extra, so a lone run marks one only on its third use."""

    def __init__(self, model: Model, route: Route, cache: PromptCache, *, among_many: bool) -> None:
        self._model = model
        self._route = route
        self._cache = cache
        self._among_many = among_many

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        least = self._cache.least_tokens * _CHARS_PER_TOKEN
        tools = repr(request.tools) if request.tools else ""
        if len(tools) + sum(map(len, map(text_of, request.messages))) < least:
            return await self._model.complete(request, on_text)
        if first_round := next((message for message in request.messages if "tool_calls" in message), None):
            # Claude refuses its own thinking if the blocks before it change, so the cut stays where it was.
            return await self._model.complete(self._marked(request, first_round.get(CUT)), on_text)
        system = "".join(text_of(message) for message in request.messages if message["role"] == "system")
        first = next((parts_of(message)[0] for message in request.messages if message["role"] == "user"), "")
        head = hash((tools, repr(request.schema), system))
        prompt = Opening(head, first if isinstance(first, str) else "", asyncio.get_running_loop().time())
        prefixes = states[self._route.endpoint].models[self._route.name].prefixes
        prefixes.add(prompt)
        if self._among_many:
            await asyncio.sleep(0)  # the rows that began with this one add their prompts meanwhile
        shared, is_first = prefixes.shared_by(
            prompt, others=1 if self._among_many else 2, least=least, head_size=len(tools) + len(system)
        )
        if shared and not is_first and not shared.cached.is_set():
            if self._among_many:
                with suppress(TimeoutError), waiting("the first call to fill the provider's prompt cache"):
                    await asyncio.wait_for(shared.cached.wait(), _LONGEST_WAIT)
                shared.cached.set()
            else:
                shared = None  # it would be written a second time
        cut = len(shared.text) if shared else None
        try:
            reply = await self._model.complete(self._marked(request, cut), on_text)
        finally:
            if shared:
                shared.cached.set()
        if cut is not None and self._cache.mark and reply.tool_calls:
            return replace(reply, provider_state={**reply.provider_state, CUT: cut})
        return reply

    def _marked(self, request: Request, cut: int | None) -> Request:
        if self._cache.mark is None:
            return request
        continues = bool(request.tools) and not request.must_answer
        return replace(request, cache_marks=CacheMarks(self._cache.mark, cut, continues))
