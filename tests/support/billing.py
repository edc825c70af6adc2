"""Mocks that keep a prompt cache and a rate limit, as the providers' documents describe them."""

import asyncio
import json
import math
from collections import deque

from .server import Say, text_of


class ClaudesBill:
    """A reply function for `AnthropicServer`, at the prices of claude-sonnet-4-6. A token is four characters.

    The cache holds the prompt up to each marked block, from 1,024 tokens, once the request that wrote it is answered.
    """

    def __init__(self, reply=lambda request: Say("ok")):
        self.usd = self.usd_without_cache = 0.0
        self.writes = 0
        self._reply = reply
        self._cache = set()

    async def __call__(self, request):
        turns = [block for turn in request.messages for block in turn["content"]]
        prompt, read, marked = json.dumps(request.body.get("tools", "")), 0, []
        ends = []
        for block in (*request.body.get("system", ()), *turns):
            prompt += block.get("text") or json.dumps(
                {**block, "cache_control": None, "content": text_of(block.get("content"))}
            )
            ends.append(prompt)
            if "cache_control" in block and len(prompt) // 4 >= 1024:
                marked.append(prompt)
                read = max((len(end) // 4 for end in ends[-20:] if end in self._cache), default=read)
        written = len(marked[-1]) // 4 - read if marked else 0
        plain, output = len(prompt) // 4 - read - written, 20
        await asyncio.sleep(0.002)
        self._cache.update(marked)
        self.writes += written > 0
        self.usd += (3 * plain + 3.75 * written + 0.3 * read + 15 * output) / 1e6
        self.usd_without_cache += (3 * (plain + written + read) + 15 * output) / 1e6
        say = self._reply(request)
        details = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return Say(say.text, tool_calls=say.tool_calls, usage=(plain, output), details=details)


class Allowance:
    """So many requests a minute: in a bucket that refills steadily, in fixed minutes, or in any sixty seconds."""

    KINDS = ("bucket", "fixed", "sliding")
    TELLS = ("remaining", "retry-after", "nothing")

    def __init__(self, per_minute, kind, tells):
        self.per_minute, self.kind, self.tells = per_minute, kind, tells
        self.accepted, self.refused = [], 0
        self._level, self._last, self._recent = per_minute, None, deque()

    def take(self, now):
        """Whether the request may pass, and the headers of its response."""
        self._last = now if self._last is None else self._last
        began = self.accepted[0] if self.accepted else now
        if self.kind == "bucket":
            self._level = min(self._level + (now - self._last) * self.per_minute / 60, self.per_minute)
            left, wait = math.floor(self._level), (1 - self._level) * 60 / self.per_minute
        else:
            start = now - 60 if self.kind == "sliding" else now - (now - began) % 60
            while self._recent and self._recent[0] < start - 1e-9:
                self._recent.popleft()
            left = self.per_minute - len(self._recent)
            wait = (self._recent[0] if self.kind == "sliding" and self._recent else start) + 60 - now
        self._last = now
        headers = {"x-ratelimit-remaining-requests": str(max(left - 1, 0))} if self.tells == "remaining" else {}
        if left < 1:
            self.refused += 1
            return False, headers | ({"retry-after": str(max(math.ceil(wait), 1))} if self.tells != "nothing" else {})
        self._level -= 1
        self._recent.append(now)
        self.accepted.append(now)
        return True, headers

    @property
    def share_used(self):
        """Of what was allowed from the first request to the last, without what a full bucket gives at once."""
        seconds = self.accepted[-1] - self.accepted[0]
        return min(
            (len(self.accepted) - self.per_minute * (self.kind == "bucket")) / (seconds * self.per_minute / 60), 1
        )

    @property
    def share_refused(self):
        return self.refused / (self.refused + len(self.accepted))
