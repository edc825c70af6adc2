"""Work begun in order, a bounded amount at a time."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Container, Coroutine, Iterator
from typing import Any


class Scheduler:
    """Runs up to `most_open` pieces at once. `admits` gets the number open, and may hold the next one back."""

    def __init__(self, most_open: int, admits: Callable[[int], bool] = lambda _: True) -> None:
        self._most_open = most_open
        self._admits = admits
        self._open: set[asyncio.Task[None]] = set()
        self._one_ended = asyncio.Event()
        self._closed = False
        self._is_opening = False

    async def work_through(self, pieces: Iterator[Callable[[], Coroutine[Any, Any, None]]]) -> bool:
        """Run the pieces. Returns False if it was closed meanwhile; those not begun are then still in the iterator."""
        self._closed, self._is_opening = False, True
        async with asyncio.TaskGroup() as group:
            while True:
                while (count := len(self._open)) and not (count < self._most_open and self._admits(count)):
                    self._one_ended.clear()
                    await self._one_ended.wait()
                if self._closed or (piece := next(pieces, None)) is None:
                    self._is_opening = False
                    break
                self._open.add(task := group.create_task(piece()))
                task.add_done_callback(self._end)
        return not self._closed

    def may_bring_more(self, waiting: int, arrived: Container[asyncio.Task[None]]) -> bool:
        """Whether another piece may yet reach a point that those in `arrived` have reached, and where some wait."""
        if self._is_opening:  # it opens another when one ends, which those that wait never will
            return len(self._open) > waiting or self._one_ended.is_set()
        return any(task not in arrived for task in self._open)

    def close(self) -> None:
        """Begin nothing more."""
        self._closed = True

    def abort(self) -> None:
        """Begin nothing more, and cancel every open piece but the one that calls this."""
        self.close()
        for task in self._open - {asyncio.current_task()}:
            task.cancel()

    def _end(self, task: asyncio.Task[None]) -> None:
        self._open.discard(task)
        self._one_ended.set()
