"""Where a cache keeps its entries: a file each while they are few, and then lines of a fixed set of files.

Single files suit version control, but each takes a block of the disk, and a million are slow to list, copy or delete.
Lines are only ever appended, so that readers and writers need no lock, which a database would on a shared drive.
"""

from __future__ import annotations

import json
import os
import zlib
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ...base.atomic import write_atomically

PACKED = "packed-1"
"""The folder of the packed files. Its number is the version of their layout."""
MOST_SINGLE_FILES = 2_000

_PACKED_FILES = 1_024
_WRITES_BETWEEN_COUNTS = 200

_writes: Counter[Path] = Counter()


def read(directory: Path, key: str) -> bytes:
    """The latest entry, which is empty if it was discarded. Raises OSError if there is none."""
    with suppress(FileNotFoundError):
        lines, opening = _packed_file(directory, key).read_bytes(), _opening(key)
        if (start := lines.rfind(opening)) >= 0:
            end = lines.find(b"\n", start + 1)
            return lines[start + len(opening) : end if end >= 0 else None]
    return (directory / f"{key}.json").read_bytes()


def write(directory: Path, key: str, entry: dict[str, Any]) -> None:
    if _is_crowded(directory):
        _append(directory, key, _encoded(entry, separators=(",", ":")))
    else:
        write_atomically(directory / f"{key}.json", _encoded(entry, indent=1) + b"\n")


def discard(directory: Path, key: str) -> None:
    if (directory / PACKED).is_dir():
        _append(directory, key, b"")
    (directory / f"{key}.json").unlink()


def _is_crowded(directory: Path) -> bool:
    if (directory / PACKED).is_dir():
        return True
    _writes[directory] += 1
    if _writes[directory] % _WRITES_BETWEEN_COUNTS or not directory.is_dir():
        return False
    with os.scandir(directory) as files:
        if len(list(islice(files, MOST_SINGLE_FILES))) < MOST_SINGLE_FILES:
            return False
    (directory / PACKED).mkdir(exist_ok=True)
    return True


def _append(directory: Path, key: str, entry: bytes) -> None:
    with _packed_file(directory, key).open("ab") as file:
        file.write(_opening(key) + entry)


def _opening(key: str) -> bytes:
    """The line break comes first, so that a line which a crash cut short cannot spoil the next."""
    return f"\n{key} ".encode()


def _packed_file(directory: Path, key: str) -> Path:
    return directory / f"{PACKED}/{zlib.crc32(key.encode()) % _PACKED_FILES:03x}.txt"


def _encoded(entry: dict[str, Any], **layout: Any) -> bytes:
    return json.dumps(entry, ensure_ascii=False, **layout).encode(errors="backslashreplace")
