"""Documents as text in which a line such as `[lease.pdf, p. 3]` begins each page.

A model cites a page by copying that line. The same line shows which pages an agent was given, also in a saved run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..models.tokens import Sized
from .file_notes import FileNotes

if TYPE_CHECKING:
    from ..models.protocol import ImagePart

PAGE, SLIDE, PART = "p.", "slide", "part"
AN_IMAGE = "(This page is an image.)"

_LOST_IMAGE = "(This page is an image, which you cannot see.)"
_PART_CHARS = 3_000
_MARK = re.compile(r"^\[([^\n]+), (p\.|slide|part) (\d{1,7})\]$", re.MULTILINE)


class PageRef(NamedTuple):
    file: str
    unit: str
    number: int

    def __str__(self) -> str:
        return f"[{self.file}, {self.unit} {self.number}]"


class Picture(Sized, Protocol):
    """An image that is made only when a model is to see it."""

    @property
    def digest(self) -> str: ...
    def attachment(self, name: str) -> ImagePart: ...


@dataclass(frozen=True)
class Page:
    text: str
    picture: Picture | None = None


@dataclass(frozen=True)
class File:
    name: str
    unit: str
    pages: Sequence[Page]
    reading: FileNotes = field(default_factory=FileNotes)
    headings: Sequence[tuple[int, str]] = ()
    """The page number and title of each heading."""


class Document(str):
    """Text that is known not to be meant as a file's name."""

    readings: Sequence[FileNotes] = ()

    @property
    def is_from_a_file(self) -> bool:
        """Whether it was read from a file, and so is searched if it is too long to be sent."""
        return bool(self.readings)


class Paged(Document):
    """One or more files, with their pages marked."""

    pictures: Mapping[PageRef, Picture] = {}
    headings: Mapping[str, Sequence[tuple[int, str]]] = {}

    @classmethod
    def of(cls, files: Sequence[File], readings: Sequence[FileNotes] | None = None) -> Paged:
        pages = {
            PageRef(" ".join(file.name.split()), file.unit, number): page
            for file in files
            for number, page in enumerate(file.pages, 1)
        }
        paged = cls("\n\n".join(marked(ref, _with_its_image(page)) for ref, page in pages.items()))
        paged.pictures = {ref: page.picture for ref, page in pages.items() if page.picture}
        paged.headings = {file.name: file.headings for file in files if file.headings}
        paged.readings = [file.reading for file in files] if readings is None else readings
        return paged


def restored(name: str, text: str, context: str) -> Document:
    """A document rebuilt from a saved run's text, without pictures. `context` is what its agents were sent."""
    document = Paged(text.replace(AN_IMAGE, _LOST_IMAGE)) if _MARK.match(text) else Document(text)
    if isinstance(document, Paged) or text.strip("\n") not in context:
        document.readings = [FileNotes(name)]
    if isinstance(document, Paged) and AN_IMAGE in text:
        document.readings[0].warn("a saved run holds no images, so pass the file again")
    return document


def is_an_image(page: str) -> bool:
    return page.startswith((AN_IMAGE, _LOST_IMAGE))


def marked(ref: PageRef, text: str) -> str:
    """The page's text under its mark. Lines that look like marks are indented, so that none can fake a page."""
    return f"{ref}\n" + _MARK.sub(r" \g<0>", text)


def pages_in(text: str) -> dict[PageRef, str]:
    _, *parts = _MARK.split(text)
    found = zip(parts[0::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    return {PageRef(file, unit, int(number)): page.strip("\n") for file, unit, number, page in found}


def refs_in(text: str) -> list[PageRef]:
    return [PageRef(file, unit, int(number)) for file, unit, number in _MARK.findall(text)]


def in_parts(name: str, text: str, reading: FileNotes) -> File:
    """Text without pages as a file of parts, each ending with a paragraph, or else a line or a word."""
    parts, start = [], 0
    while len(text) - start > _PART_CHARS:
        ends = (text.rfind(gap, start + _PART_CHARS // 2, start + _PART_CHARS) for gap in ("\n#", "\n\n", "\n", " "))
        end = next((end for end in ends if end > 0), start + _PART_CHARS)
        parts.append(text[start:end].strip("\n"))
        start = end
    parts.append(text[start:].strip("\n"))
    return File(name, PART, list(map(Page, parts)), reading, list(_headings(parts)))


def _headings(parts: Sequence[str]) -> Iterable[tuple[int, str]]:
    for number, part in enumerate(parts, 1):
        yield from ((number, title) for title in re.findall(r"^#{1,2} (.+)", part, re.MULTILINE))


def _with_its_image(page: Page) -> str:
    return f"{AN_IMAGE}\n{page.text}".rstrip() if page.picture else page.text
