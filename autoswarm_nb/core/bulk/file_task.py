"""The task of a row that has files in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.documents.access import DocumentAccess, arrange
from ..data import files
from ..data.documents import AN_IMAGE, Document, Paged, PageRef, pages_in
from ..models.profile import Profile


class RowTask(str):
    """A row's task, which knows what of it came from the row and not from the template."""

    cells: Sequence[str] = ()
    template: str = ""
    names: Sequence[str] = ()
    """What the template calls each of the cells."""


class FileTask(RowTask):
    """A row's task with each file's text in it, whole. It is empty if one of them cannot be read."""

    problem: str | None = None
    pieces: Sequence[str] = ()
    """The template's own text, and a `Document` for each file."""

    @classmethod
    def of(cls, parts: Sequence[str | Path]) -> FileTask:
        try:
            pieces = [files.read_as_text(part) if isinstance(part, Path) else part for part in parts]
            if not any(piece.strip() for piece in pieces if isinstance(piece, Document)):
                raise ValueError("The row's file has no text.")
        except (ValueError, OSError) as error:
            failed = cls()
            failed.problem = str(error)
            return failed
        task = cls("".join(map(_inline, pieces)))
        task.pieces = pieces
        task.cells = [piece for piece in pieces if isinstance(piece, Document)]
        return task

    def fitted(self, profile: Profile, window: int | None) -> tuple[str, DocumentAccess]:
        """The text to send, with an outline in the place of any file that is too long, and what goes with it."""
        named = {f"file {at}": piece for at, piece in enumerate(self.pieces) if isinstance(piece, Document)}
        names = dict(zip(named, ["The file"] if len(named) == 1 else named, strict=True))
        outlines, documents = arrange({names[key]: piece for key, piece in named.items()}, profile, window)
        texts = (outlines.get(names.get(f"file {at}", "")) or _inline(piece) for at, piece in enumerate(self.pieces))
        pictures = [item for piece in named.values() if isinstance(piece, Paged) for item in piece.pictures.items()]
        # A row has no place for a caution, so even one picture among many pages needs a model that can see it.
        to_be_seen = tuple(dict.fromkeys(ref.file for ref, _ in pictures))
        shown = {_tag(ref, picture.digest): picture for ref, picture in pictures if ref in documents.shown}
        return "".join(texts), replace(documents, shown=shown, to_be_seen=to_be_seen)


def _inline(piece: str) -> str:
    """A piece as task text, without the file's name: it may give the label away, and the template may add it."""
    if not isinstance(piece, Paged):
        return piece
    pages = pages_in(piece)
    first, blocks = next(iter(pages)).file, []
    for ref, text in pages.items():
        if picture := piece.pictures.get(ref):
            text = text.replace(AN_IMAGE, f"(See the image {_tag(ref, picture.digest)}.)", 1)
        attached = f"{ref.file.removeprefix(f'{first}/')}, " if ref.file != first else ""
        blocks.append(text if len(pages) == 1 else f"[{attached}{ref.unit} {ref.number}]\n{text}")
    return "\n\n".join(blocks)


def _tag(ref: PageRef, digest: str) -> PageRef:
    return ref._replace(file=digest[:8])
