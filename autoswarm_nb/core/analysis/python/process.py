"""One piece of code in a process of its own, watched from outside. Only text and JSON come back from it."""

from __future__ import annotations

import asyncio
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile
from typing import IO, TYPE_CHECKING

import psutil
from pydantic import BaseModel, ValidationError

from ...base import loop
from . import confinement
from .code_run import Picture

if TYPE_CHECKING:
    import pandas as pd

SECONDS = 120.0
MEMORY_BYTES = 2_500_000_000
"""How much memory the code may take, beyond room for its tables."""
SCRATCH_BYTES = 200_000_000

_MOST_AT_ONCE = 4
_WATCH_SECONDS = 0.02
_MOST_PRINTED_BYTES = 200_000
_MOST_REPORT_BYTES = 20_000_000
_BYTES_PER_FILE = 100_000
"""The least that a file of the scratch folder counts for, which limits their number too."""
_TRY_THE_GUARDS = """
import socket
for attempt in (lambda: open({path!r}).close(), lambda: socket.socket().bind(("127.0.0.1", 0))):
    try:
        attempt()
    except PermissionError:
        print("refused")
"""


class Outcome(BaseModel):
    printed: str = ""
    error: str = ""
    warnings: list[str] = []
    figures: list[Picture] = []
    was_stopped: bool = False
    """The process gave no report, so another try might end otherwise."""


@dataclass
class _Machine:
    gate: asyncio.Semaphore
    asking: asyncio.Lock
    why_unconfined: str | None = None


@cache
def _machine(running: asyncio.AbstractEventLoop) -> _Machine:
    return _Machine(asyncio.Semaphore(_MOST_AT_ONCE), asyncio.Lock())


async def why_unconfined() -> str:
    """Why code cannot be confined here, or nothing if it can. That is found once, by trying the guards."""
    machine = _machine(asyncio.get_running_loop())
    async with machine.asking:
        if machine.why_unconfined is None:
            machine.why_unconfined = await _try_the_guards()
        return machine.why_unconfined


async def _try_the_guards() -> str:
    if sys.platform not in ("linux", "darwin"):
        return "only Linux and macOS can"
    with NamedTemporaryFile() as outside:
        outcome = await run("", _TRY_THE_GUARDS.format(path=outside.name), {}, confined=True)
    return "" if outcome.printed.split() == ["refused", "refused"] else outcome.error or "its guards did not hold"


async def run(imports: str, code: str, frames: Mapping[str, pd.DataFrame], *, confined: bool) -> Outcome:
    async with _machine(asyncio.get_running_loop()).gate:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="autoswarm-", ignore_cleanup_errors=True)))
            # These have no names, so the code cannot put a link to another file in the place of one.
            given, printed, report = (stack.enter_context(TemporaryFile()) for _ in range(3))
            size = await loop.in_thread(partial(_write_input, given, (imports, code, dict(frames)), confined))
            process = subprocess.Popen(
                confinement.command(scratch, confined=confined),
                stdin=given,
                stdout=printed,
                stderr=report,
                cwd=scratch,
                env=confinement.environment(scratch),
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            try:
                overrun = await _watch(process, scratch, MEMORY_BYTES + 3 * size)
            finally:
                _stop(process)
            outcome = Outcome(error=overrun, was_stopped=True) if overrun else _reported(report, process.returncode)
            outcome.printed = _text_of(printed, _MOST_PRINTED_BYTES)
            return outcome


def _write_input(file: IO[bytes], work: object, confined: bool) -> int:
    limits = {"seconds": int(SECONDS) + 5, "file_bytes": SCRATCH_BYTES}
    pickle.dump({"confine": confined, "readable": confinement.readable(), **limits}, file)
    pickle.dump(work, file, pickle.HIGHEST_PROTOCOL)
    size = file.tell()
    file.seek(0)
    return size


async def _watch(process: subprocess.Popen[bytes], scratch: Path, most_bytes: int) -> str:
    """Wait for the process to end. If it goes over a limit first, say which."""
    deadline = time.monotonic() + SECONDS
    while process.poll() is None:
        if time.monotonic() > deadline:
            return f"The code was stopped after {SECONDS:g} s. Write cheaper code."
        if _memory_of(process) > most_bytes:
            return "The code needs too much memory. Write cheaper code."
        if _is_too_full(scratch):
            return "The code wrote too much to its folder. Print the results instead."
        await asyncio.sleep(_WATCH_SECONDS)
    return ""


def _family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """The process with its children, which only unconfined code can have."""
    own = psutil.Process(process.pid)
    return [*own.children(recursive=True), own]


def _memory_of(process: subprocess.Popen[bytes]) -> int:
    with suppress(psutil.Error):
        # On Windows, what was started may be only a launcher.
        members = _family(process) if sys.platform == "win32" else [psutil.Process(process.pid)]
        return sum(member.memory_info().rss for member in members)
    return 0


def _is_too_full(scratch: Path) -> bool:
    total = 0
    for folder, folders, files in os.walk(scratch):
        for name in (*folders, *files):
            with suppress(OSError):
                total += max(Path(folder, name).lstat().st_size, _BYTES_PER_FILE)
            if total > SCRATCH_BYTES:
                return True
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(psutil.Error):
        for member in _family(process) if process.poll() is None else ():
            member.kill()
    process.kill()
    process.wait()


def _reported(report: IO[bytes], exit_code: int) -> Outcome:
    last_line = _text_of(report, _MOST_REPORT_BYTES).rpartition("\n")[2]  # a library may have written before it
    try:
        return Outcome.model_validate_json(last_line)
    except ValidationError:
        return Outcome(error=f"Python ended early (exit {exit_code}). {last_line[:200]}".strip(), was_stopped=True)


def _text_of(file: IO[bytes], most_bytes: int) -> str:
    file.seek(0)
    return file.read(most_bytes).decode(errors="replace").replace("\r\n", "\n").rstrip()
