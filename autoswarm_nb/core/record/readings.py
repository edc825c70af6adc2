"""How a run's files were read, as the first events of its log."""

from __future__ import annotations

from ..context.load import readings_in
from ..context.prepared import PreparedContext
from . import events as ev
from .log import RunLog


def record_context(log: RunLog, prepared: PreparedContext) -> None:
    """It also makes the images, so a damaged one is refused before anything is paid for."""
    log.data = prepared.data
    for reading in readings_in(prepared.data):
        log.emit(ev.FileRead(reading.line, reading.warning))
    for image in prepared.shelf.images:
        from ..context.readers.images import thumbnail

        log.emit(ev.ImageShown(image.name.strip("[]"), thumbnail(image)))
