"""Get a model's file onto this machine, once."""

from __future__ import annotations

import codecs
import sys
from pathlib import Path

from ..protocol import ModelFault
from .catalog import LocalModel, OwnFile, find
from .child import Child, watch


def fetch(model_name: str = "local") -> Path:
    """The model's GGUF file, downloaded and converted first if need be."""
    return install(find(model_name))


def install(model: LocalModel) -> Path:
    if not model.path.is_file():
        _show_download(_start_download(model), model)
    return model.path


async def afetch(model: LocalModel) -> Path:
    if not model.path.is_file():
        await watch(_start_download(model), lambda child: _show_download(child, model))
    return model.path


def _start_download(model: LocalModel) -> Child:
    if isinstance(model, OwnFile):
        raise ModelFault(f"There is no model file at {model.path}. Check the path after 'local/'.", systemic=True)
    # Xet would draw two bars at once, which a notebook cannot show, and keep a chunk cache of its own.
    return Child("download", {"name": model.name}, {"HF_HUB_DISABLE_XET": "1"})


def _show_download(child: Child, model: LocalModel) -> None:
    try:
        for text in codecs.iterdecode(iter(lambda: child.output.read(4096), b""), "utf-8"):
            print(text, end="", file=sys.stderr, flush=True)
        if status := child.wait():
            # A killed child gave no reason: whatever it last wrote is about something else.
            cause = (status > 0 and child.last_error_line()) or "the download was stopped. Try again."
            raise ModelFault(f"Could not fetch the model {model.name!r}: {cause}", systemic=True)
    finally:
        child.stop()
