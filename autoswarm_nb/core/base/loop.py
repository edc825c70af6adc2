"""The one background event loop. Scripts, kernels and async programs all hand their work to it."""

from __future__ import annotations

import asyncio
import atexit
import concurrent.futures
import contextvars
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar

from . import caller, clock

T = TypeVar("T")

# Waiting in slices lets an interrupt through on Windows and under a notebook's top-level await.
WAKE_SECONDS = 0.1
_UNWIND_SECONDS = 0.8
_THREAD_NAME = "autoswarm-loop"

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_clean_ups: list[Callable[[], Awaitable[object]]] = []


class Job(Generic[T]):
    """A coroutine on the background loop. It sees the context variables of the code that submitted it."""

    def __init__(self, work: Coroutine[Any, Any, T], *, background: bool) -> None:
        self.outcome: concurrent.futures.Future[T] = caller.pending()
        self.caller = caller.Caller(background=background)
        self._loop = _running_loop()
        with (clock.Clock() if background else clock.current()).in_force():
            self._loop.call_soon_threadsafe(self._begin, work)

    def _begin(self, work: Coroutine[Any, Any, T]) -> None:
        caller.current.set(self.caller)
        self._task = self._loop.create_task(work)
        self._task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[T]) -> None:
        try:
            self.outcome.set_result(task.result())
        except BaseException as error:
            self.outcome.set_exception(error)
        self.caller.wake()

    def cancel(self) -> None:
        """Stop the work, and give it a moment to close its requests."""
        # The second hop lets a task that has not begun enter its `try` blocks first.
        self._loop.call_soon_threadsafe(self._loop.call_soon, lambda: self._task.cancel())
        if not _on_the_loop():
            concurrent.futures.wait([self.outcome], _UNWIND_SECONDS)


def submit(work: Coroutine[Any, Any, T], *, background: bool = False) -> Job[T]:
    """Start a job. Unless it is for the `background`, wait for it at once: its tools may need the caller's thread."""
    return Job(work, background=background)


def wait(job: Job[T], tick: Callable[[], object] = lambda: None) -> T:
    """Block until the job ends, calling `tick` now and then. An interrupt, or an error from `tick`, cancels it."""
    try:
        if _on_the_loop():
            raise RuntimeError("A blocking call inside an async tool would wait for itself. Use `await x.arun(...)`.")
        job.caller.arrive(None)
        ticked = time.monotonic()
        while not job.outcome.done():
            job.caller.serve(WAKE_SECONDS)
            if not job.outcome.done() and (now := time.monotonic()) - ticked >= WAKE_SECONDS:
                ticked = now
                tick()
    except BaseException:
        job.cancel()
        raise
    return job.outcome.result()


async def await_job(job: Job[T], tick: Callable[[], object] = lambda: None) -> T:
    """Await the job from any loop. Cancelling the caller cancels it."""
    outcome = asyncio.wrap_future(job.outcome)
    job.caller.arrive(asyncio.get_running_loop())
    try:
        while not outcome.done():
            if (await asyncio.wait([outcome], timeout=WAKE_SECONDS))[1]:
                tick()
    except BaseException:
        outcome.cancel()
        job.cancel()
        raise
    return outcome.result()


async def in_thread(function: Callable[[], T]) -> T:
    """Run blocking code on a thread of its own, which neither queues behind a pool nor holds up the exit."""
    outcome: concurrent.futures.Future[T] = caller.pending()
    threading.Thread(
        target=contextvars.copy_context().run, args=(caller.settle, outcome, function), daemon=True
    ).start()
    return await asyncio.wrap_future(outcome)


def on_exit(clean_up: Callable[[], Awaitable[object]]) -> None:
    _clean_ups.append(clean_up)


def _on_the_loop() -> bool:
    return threading.current_thread().name == _THREAD_NAME


def _running_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _lock:
        if _loop is None:
            if sys.platform == "win32":  # Jupyter's default there starts no process, and fails at 512 sockets
                _loop = asyncio.ProactorEventLoop()
            else:
                _loop = asyncio.new_event_loop()
            threading.Thread(target=_run_forever, args=(_loop,), name=_THREAD_NAME, daemon=True).start()
        return _loop


def _run_forever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # the task that raised one still hands it to whoever waits
            loop.run_forever()


async def _clean_up() -> None:
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        task.cancel()
    await asyncio.gather(*(clean_up() for clean_up in _clean_ups), return_exceptions=True)


@atexit.register
def _shut_down() -> None:
    if _loop is not None:
        concurrent.futures.wait([submit(_clean_up()).outcome], _UNWIND_SECONDS)


def _forget_the_parents_loop() -> None:
    global _loop, _lock
    _loop, _lock = None, threading.Lock()
    _clean_ups.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_loop)
