"""Large arrays reach the query process as mapped files, so that it holds no copy of them in memory of its own."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from pickle import PickleBuffer

from ...data.scratch import ScratchFile

_LEAST_BYTES = 8_000_000
_MOST_FILES = 200
"""Each mapping keeps a file open."""


class ArrayFiles:
    """The sender's side, as a pickler's `buffer_callback`."""

    def __init__(self) -> None:
        self._scratch = ScratchFile("")
        self.prefix = str(self._scratch.path)
        self.sizes: list[int] = []
        """Of the files that the present tables have."""
        self._written = 0

    def __call__(self, buffer: PickleBuffer) -> bool:
        """Whether the array is to go through the pipe after all."""
        array = buffer.raw()
        if array.nbytes < _LEAST_BYTES or len(self.sizes) == _MOST_FILES:
            return True
        try:
            Path(f"{self.prefix}{self._written}").write_bytes(array)
        except OSError:  # the disk is full
            return True
        self._written += 1
        self.sizes.append(array.nbytes)
        return False


def arrays_at(prefix: str) -> Iterator[mmap.mmap]:
    """The receiver's side, as an unpickler's `buffers`."""
    for number in count():
        with (path := Path(f"{prefix}{number}")).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        with suppress(OSError):  # Windows keeps a file that is mapped, until the sender deletes its folder
            path.unlink()
        yield mapped
        del mapped
