"""A copy of the bytes that litellm reads. It hides how some replies end, and the order of Claude's blocks."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from . import events, faults


class Overheard:
    """Stands in for the `content` of an aiohttp response."""

    def __init__(self, content: Any, path: str) -> None:
        self.path = path
        self._content = content
        self._heard = bytearray()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        async for data in self._content.iter_chunked(size):
            if len(self._heard) < faults.MAX_REPLY_BYTES:
                self._heard += data
            yield data

    def events(self) -> Iterator[Any]:
        heard = bytes(self._heard).strip()
        return iter([events.parse(heard)]) if heard.startswith(b"{") else events.in_lines(heard.split(b"\n"))
