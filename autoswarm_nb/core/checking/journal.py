"""A person's answers on disk, a line each, so that they outlast the frame and the kernel. It holds no row's text."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..models.wrappers.cache import user_cache_dir

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    question: str
    columns: list[str]
    """The columns whose cells make the row's key."""
    row: str
    reviewed_as: str
    answer: dict[str, Any] | None
    """None for a row of the random sample that was skipped."""
    adds_a_label: bool = False


class Journal:
    def __init__(self, answer_columns: Sequence[str]) -> None:
        name = sha256(json.dumps(sorted(answer_columns)).encode()).hexdigest()[:16]
        self.path = _folder() / f"{name}.jsonl"

    def read(self) -> list[Entry]:
        """The entries, oldest first. A line that was cut short, or is of another format, is passed over."""
        try:
            lines = self.path.read_bytes().splitlines()
        except (FileNotFoundError, NotADirectoryError):
            return []
        entries = []
        for line in lines:
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                stored = json.loads(line)
                if stored.pop("format") == FORMAT:
                    entries.append(Entry(**stored))
        return entries

    def add(self, entry: Entry) -> None:
        """Raises OSError when the disk will not take it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            # The line break comes first, so that a line which a crash cut short cannot spoil this one.
            file.write(b"\n" + json.dumps({"format": FORMAT, **asdict(entry)}).encode())
            file.flush()
            os.fsync(file.fileno())


def _folder() -> Path:
    """Among the user's data, since people clear their caches. A chosen cache folder is taken to be kept."""
    if os.environ.get("AUTOSWARM_CACHE_DIR"):
        return user_cache_dir() / "reviews"
    from platformdirs import user_data_path

    return user_data_path("autoswarm", appauthor=False) / "reviews"
