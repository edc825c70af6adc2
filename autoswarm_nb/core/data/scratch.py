"""A temporary file that lasts as long as anything refers to it."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from pathlib import Path


class ScratchFile:
    """A copy of it in another process gives the path, and deletes nothing."""

    def __init__(self, suffix: str) -> None:
        folder = tempfile.mkdtemp(prefix="autoswarm-")
        self.path = Path(folder, f"data{suffix}")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
