"""What a `--map` cell says as it works. It is shown meanwhile, and then said once in the cell's own view."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ...core.base.usage import Usage
from ..host import kernel
from ..host.output import Output


class Remarks:
    def __init__(self) -> None:
        self.details: list[str] = []
        self.cautions: list[str] = []
        self.spent = Usage()
        self._latest: Output | None = None

    def mention(self, text: str, *, keep: bool) -> None:
        self.details += [text] if keep else []
        self.clear()
        if kernel.attended():
            self._latest = Output()
            self._latest.hold({"text/plain": text})

    def clear(self) -> None:
        if self._latest:
            self._latest.show({})
        self._latest = None


current: ContextVar[Remarks | None] = ContextVar("remarks", default=None)


@contextmanager
def gathered() -> Iterator[Remarks]:
    token = current.set(remarks := Remarks())
    try:
        yield remarks
    finally:
        current.reset(token)
        remarks.clear()
