"""A server's process: what it wrote to stderr, and a guard that ends it however this one ends."""

from __future__ import annotations

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import psutil

from ...base import loop

_STDERR_BYTES = 2_000
_STDERR = 2
# The SDK closes a server's stdin, which a busy one ignores, and can do nothing once this process has been killed.
_GUARD = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'


class ServerProcess:
    """A server's process and its guard. On Windows the SDK's job object does the guard's work."""

    def __init__(self) -> None:
        self.stderr = tempfile.NamedTemporaryFile("w+", encoding="utf-8", delete=os.name != "posix")  # noqa: SIM115 - closed in close()
        self._path = Path(self.stderr.name).resolve()
        self._process: psutil.Process | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._stderr_tail = ""

    def adopt(self) -> None:
        """Find the process, which the SDK does not name, as the one that writes to our file; then start its guard."""
        if os.name != "posix":
            return
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if any((file.fd, file.path) == (_STDERR, str(self._path)) for file in child.open_files()):
                    self._process = child
                    self._guard = subprocess.Popen(
                        ["/bin/sh", "-c", _GUARD, str(child.pid)],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        env={"PATH": os.defpath},
                        start_new_session=True,
                    )
                    break
        self._path.unlink()

    @property
    def has_ended(self) -> bool:
        return self._process is not None and not self._process.is_running()

    def stderr_tail(self) -> str:
        if not self.stderr.closed:
            file = self.stderr.fileno()
            os.lseek(file, max(os.fstat(file).st_size - _STDERR_BYTES, 0), os.SEEK_SET)
            self._stderr_tail = os.read(file, 2 * _STDERR_BYTES).decode(errors="replace").strip()
        return self._stderr_tail

    def end(self) -> None:
        """Tell the guard to end the process and any that it started, without waiting. They get one second."""
        if self._guard is not None and not (pipe := cast("IO[bytes]", self._guard.stdin)).closed:
            with suppress(BrokenPipeError), pipe:
                pipe.write(b"\n")  # closing is not enough, since a forked process may hold the pipe too

    async def close(self) -> None:
        self.end()
        self.stderr_tail()
        self.stderr.close()
        self._path.unlink(missing_ok=True)
        if self._guard is not None:
            await loop.in_thread(self._guard.wait)
