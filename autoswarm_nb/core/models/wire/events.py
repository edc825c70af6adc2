"""The JSON in a response: its whole body, or the events of a stream."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from . import faults


def parse(content: bytes | bytearray) -> Any:
    try:
        return json.loads(content.decode(errors="replace"))
    except (ValueError, RecursionError):
        pass
    raise faults.ended_early()


def in_lines(lines: Iterable[bytes]) -> Iterator[Any]:
    for line in lines:
        if line.startswith(b"data:") and (payload := line[5:].strip()) not in (b"", b"[DONE]"):
            yield parse(payload)
