"""What a server writes to stdout, cut down to its messages before the SDK reads it.

The SDK keeps a line of any length, and logs a traceback for each that is no message. The one setting that it has
between the pipe and its buffer is the encoding, so the filter is registered as one.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Callable
from contextvars import ContextVar

ENCODING = "autoswarm_mcp"
LONGEST_MESSAGE = 100_000_000
"""In bytes. It leaves room for a result of several large images."""

_START_OF_AN_OBJECT = re.compile(r'\{\s*"')


class MessageFilter(codecs.IncrementalDecoder):
    def __init__(self, on_overflow: Callable[[], object]) -> None:
        super().__init__()
        self.has_overflowed = False
        self.first_stray_text = ""
        self._on_overflow = on_overflow
        self._unfinished = bytearray()

    def decode(self, input: bytes, final: bool = False) -> str:  # type: ignore[override]
        if self.has_overflowed:
            return ""
        self._unfinished += input
        if b"\n" in input:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            return "".join(self._message_in(line.decode(errors="replace")) for line in lines)
        if len(self._unfinished) > LONGEST_MESSAGE:
            self.has_overflowed = True
            self._unfinished.clear()
            self._on_overflow()
        return ""

    def _message_in(self, line: str) -> str:
        """The line's message, if it has one. It may follow text that was printed with no newline."""
        start = _START_OF_AN_OBJECT.search(line)
        if start and _is_a_message(line[start.start() :]):
            stray, message = line[: start.start()], f"{line[start.start() :]}\n"
        else:
            stray, message = line, ""
        self.first_stray_text = self.first_stray_text or stray.strip()
        return message


def _is_a_message(text: str) -> bool:
    try:
        return "jsonrpc" in json.loads(text)
    except (ValueError, RecursionError):
        return text.startswith('{"jsonrpc"')  # a damaged one, whose request the SDK may still be able to fail


current: ContextVar[MessageFilter] = ContextVar("stdout_filter")
"""The filter of the server that this task is about to start."""


def _codec(name: str) -> codecs.CodecInfo | None:
    if name != ENCODING:
        return None
    utf8 = codecs.lookup("utf-8")
    return codecs.CodecInfo(utf8.encode, utf8.decode, incrementaldecoder=lambda errors="": current.get(), name=name)


codecs.register(_codec)
