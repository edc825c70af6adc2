"""Writing a file so that it is either whole or as it was."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write a draft and rename it, which is atomic on NFS too: a full disk spoils nothing, and readers need no lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def check_writable(path: Path) -> None:
    """Raise OSError now if the file could not be written later. It leaves nothing behind."""
    folder = next(parent for parent in path.parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
        if path.exists():
            path.open("ab").close()  # it may be read-only or, on Windows, open in Excel
    except OSError as error:
        raise OSError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None
