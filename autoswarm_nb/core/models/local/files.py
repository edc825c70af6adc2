"""Get a model's file onto this machine, once."""

from __future__ import annotations

import codecs
import sys
from pathlib import Path

from ..protocol import ModelFault
from .catalog import OwnFile, Source, find
from .child import Child, watch


def fetch(model_name: str = "local") -> Path:
    """The model's GGUF file, downloaded and converted first if need be."""
    source = find(model_name)
    if not source.path.is_file():
        _show_download(_start_download(source), source)
    return source.path


async def afetch(source: Source) -> Path:
    if not source.path.is_file():
        await watch(_start_download(source), lambda child: _show_download(child, source))
    return source.path


def _start_download(source: Source) -> Child:
    if isinstance(source, OwnFile):
        raise ModelFault(f"There is no model file at {source.path}. Check the path after 'local/'.", systemic=True)
    # Xet would draw two bars at once, which a notebook cannot show, and keep a chunk cache of its own.
    return Child("download", {"name": source.name}, {"HF_HUB_DISABLE_XET": "1"})


def _show_download(child: Child, source: Source) -> None:
    try:
        for text in codecs.iterdecode(iter(lambda: child.output.read(4096), b""), "utf-8"):
            print(text, end="", file=sys.stderr, flush=True)
        if status := child.wait():
            # A killed child gave no reason: whatever it last wrote is about something else.
            cause = (status > 0 and child.last_words()) or "the download was stopped. Try again."
            raise ModelFault(f"Could not fetch the model {source.name!r}: {cause}", systemic=True)
    finally:
        child.stop()
