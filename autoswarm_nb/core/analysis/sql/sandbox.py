"""Queries run in child processes, so that one which eats memory, never ends or crashes takes nothing else with it.

DuckDB's own memory limit leaves out single values, such as one huge string, so the process is watched from outside.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any, TypeVar, cast
from weakref import WeakValueDictionary

import psutil

from ...base import loop
from ...data.tables import Table
from .mapped import ArrayFiles
from .query import Connection, QueryError, out_of_time

T = TypeVar("T")

QUERY_BYTES = 2_500_000_000
"""How far a query may grow its process. It is above DuckDB's own limit, at which the process lives on."""

_MOST_AT_ONCE = 4
_WATCH_SECONDS = 0.02
_QUEUE_SECONDS = 3.0
"""How long a query waits for a busy process, since a new one costs a start and a copy of the tables."""
_IDLE_SECONDS = 300.0
_TOO_MUCH_MEMORY = "The query needs too much memory. Write a cheaper one."


async def in_sandbox(tables: Mapping[str, Table], job: Callable[[Connection], T], seconds: float) -> T:
    """What `job` gives on a sealed connection to the tables. It and its result must be picklable."""
    return cast("T", await _pool_of(asyncio.get_running_loop()).run(tables, job, seconds))


def warm_up() -> None:
    """Start a process now, so that it is ready when the model has written its first query."""
    _pool_of(asyncio.get_running_loop()).warm_up()


def warm_up_soon() -> None:
    """The same from any thread, so that the process starts while the tables are being described."""

    async def start() -> None:
        warm_up()

    loop.submit(start(), background=True)


class _Pool:
    def __init__(self) -> None:
        self._gate = asyncio.Semaphore(_MOST_AT_ONCE)
        self._idle: asyncio.LifoQueue[_Worker | None] = asyncio.LifoQueue()
        self._idle.put_nowait(None)  # a place that has no process yet
        loop.on_exit(self._close)

    def warm_up(self) -> None:
        if not self._idle.empty():
            self._idle.put_nowait(_alive(self._idle.get_nowait()))

    async def run(self, tables: Mapping[str, Table], job: object, seconds: float) -> Any:
        async with self._gate:
            worker = None
            with suppress(TimeoutError):
                async with asyncio.timeout(_QUEUE_SECONDS):
                    worker = await self._idle.get()
            try:
                worker = _alive(worker)
                return await worker.run(tables, job, seconds)
            finally:
                self._idle.put_nowait(worker)

    async def _close(self) -> None:
        while not self._idle.empty():
            if worker := self._idle.get_nowait():
                worker.stop()


@cache
def _pool_of(running: asyncio.AbstractEventLoop) -> _Pool:
    """The loop's own pool. A forked process has a new loop, and must not share its parent's workers."""
    return _Pool()


def _alive(worker: _Worker | None) -> _Worker:
    if worker is not None and not worker.is_alive:
        worker.stop()
    return worker if worker is not None and worker.is_alive else _Worker()


class _Worker:
    """One process. It keeps the tables that it was last asked about."""

    def __init__(self) -> None:
        self._arrays = ArrayFiles()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.sandbox_child", self._arrays.prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # An interrupt goes to a whole process group, and is for the run to act on.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._holds: Mapping[str, Table] = {}
        self._retire_later()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def run(self, tables: Mapping[str, Table], job: object, seconds: float) -> Any:
        self._retirement.cancel()
        try:
            if dict(self._holds) != tables:
                self._holds = WeakValueDictionary(tables)
                self._arrays.sizes.clear()
                pid = await loop.in_thread(partial(self._exchange, dict(tables)))
                self._watched = psutil.Process(pid)  # on Windows, what was started may be only a launcher
            outcome = await self._within_limits(job, seconds)
        except BaseException:
            self.stop()
            raise
        self._retire_later()
        if isinstance(outcome, MemoryError):
            self.stop()  # it may never give that memory back
            raise QueryError(_TOO_MUCH_MEMORY)
        if isinstance(outcome, QueryError):
            raise outcome
        return outcome

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                cast("IO[bytes]", pipe).close()

    def _retire_later(self) -> None:
        self._retirement = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.stop)

    async def _within_limits(self, job: object, seconds: float) -> Any:
        most_bytes = self._bytes() + sum(self._arrays.sizes) + QUERY_BYTES  # a mapped page counts once it is read
        deadline = time.monotonic() + seconds
        reply = asyncio.ensure_future(loop.in_thread(partial(self._exchange, job)))
        try:
            while not (await asyncio.wait([reply], timeout=_WATCH_SECONDS))[0]:
                if self._bytes() > most_bytes:
                    raise QueryError(_TOO_MUCH_MEMORY)
                if time.monotonic() > deadline:
                    raise out_of_time(seconds)
            return reply.result()
        finally:
            reply.cancel()

    def _bytes(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return int(self._watched.memory_info().rss)
        return 0

    def _exchange(self, message: object) -> Any:
        requests, replies = cast("IO[bytes]", self._process.stdin), cast("IO[bytes]", self._process.stdout)
        try:
            _Pickler(requests, pickle.HIGHEST_PROTOCOL, buffer_callback=self._arrays).dump(message)
            requests.flush()
            return pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = self._process.wait()
            raise QueryError(
                f"The database crashed or ran out of memory (exit {code}). Write a simpler query."
            ) from None


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """Pickle a subclass of str, such as a user's enum, as plain text, since the child could not import it."""
        return (str, (str.__str__(value),)) if isinstance(value, str) else NotImplemented
