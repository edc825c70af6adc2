"""Which documents a model gets whole, and which it gets as an outline, with tools to search and read them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from ...base.limits import MAX_TASK_CHARS
from ...base.prompts import prompt_text
from ...base.remedies import Advice, Remedy
from ...data.documents import PAGE, Document, Paged, PageRef, Picture, in_parts, refs_in
from ...data.file_notes import FileNotes
from ...data.files import image_of
from ...models import tokens
from ...models.profile import CAPABLE, Profile
from ...models.protocol import ImagePart, Route
from ...models.wrappers.cache import Store
from ...tools.protocol import Function
from .tools import Library, document_tools

_MOST_TOKENS_WHOLE = 100_000
_WINDOW_IF_UNKNOWN = 32_000
_MOST_IMAGES_WHOLE = 20
_FEW_PICTURES = 0.1


@dataclass(frozen=True)
class DocumentAccess:
    """What agents have of the documents, besides the text in their prompts."""

    shown: Mapping[PageRef, Picture] = field(default_factory=dict)
    searched: tuple[Paged, ...] = ()
    to_be_seen: tuple[str, ...] = ()
    """The files that mean little to a model that cannot see."""
    bare_pages: Mapping[str, str] = field(default_factory=dict)
    """As in `FileNotes`, for the earlier editions."""

    def __add__(self, other: DocumentAccess) -> DocumentAccess:
        return DocumentAccess(
            {**self.shown, **other.shown},
            self.searched + other.searched,
            self.to_be_seen + other.to_be_seen,
            {**self.bare_pages, **other.bare_pages},
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("images", "library")}

    @cached_property
    def images(self) -> tuple[ImagePart, ...]:
        images = (image_of(ref, picture) for ref, picture in self.shown.items())
        return tuple(replace(image, is_optional=not self.to_be_seen) for image in images)

    @property
    def image_tokens(self) -> int:
        return tokens.in_images(self.shown.values())

    @property
    def picture_count(self) -> int:
        return len(self.shown) + sum(len(document.pictures) for document in self.searched)

    @cached_property
    def library(self) -> Library:
        return Library(self.searched)

    def tools(self, profile: Profile, store: Store | None = None) -> tuple[Function, ...]:
        """`store` keeps the pages' embeddings."""
        return document_tools(self.library, profile, store) if self.searched else ()

    def problem_for(self, route: Route) -> str | None:
        if not self.to_be_seen or route.traits.sees_images is not False:
            return None
        others = f" and {len(self.to_be_seen) - 1:,} more" if len(self.to_be_seen) > 1 else ""
        advice = Advice(" If this one can, ", Remedy.SET_LLM_ARG, ".", name="supports_vision", value=True)
        return Advice(
            f"{route.name} cannot see images, and {self.to_be_seen[0]}{others} can only be read by looking. "
            "Use a model that can, such as gpt-5.4 or claude-sonnet-4-6, or add text to the file with OCR.",
            "" if route.provider == "llama.cpp" else advice,
        )


def arrange(
    documents: Mapping[str, Document], profile: Profile, window: int | None
) -> tuple[dict[str, str], DocumentAccess]:
    """Outlines of the documents that do not fit, and the agents' access to all. The smallest go whole first."""
    room = min((window or _WINDOW_IF_UNKNOWN) // 2, _MOST_TOKENS_WHOLE)
    # Plain text goes whole wherever the model could take it, since replies to it may be in people's caches.
    plain_room = room if profile is not CAPABLE else (window * 4 // 3 if window else MAX_TASK_CHARS)
    shown: dict[PageRef, Picture] = {}
    searched: dict[str, Paged] = {}
    for name, document in sorted(documents.items(), key=lambda item: len(item[1])):
        pictures = document.pictures if isinstance(document, Paged) else {}
        size = tokens.likely(document) + tokens.in_images(pictures.values())
        fits = size <= (room if isinstance(document, Paged) else plain_room) and len(document) <= MAX_TASK_CHARS
        if fits and len(shown) + len(pictures) <= _MOST_IMAGES_WHOLE:
            room, plain_room = room - size, plain_room - size
            shown |= pictures
        else:
            searched[name] = _paged(name, document)
    each = profile.tool_result_chars // 2 // max(len(searched), 1)
    outlines = {name: _outline(name, document, each) for name, document in searched.items()}
    to_be_seen = [file for item in documents.values() if isinstance(item, Paged) for file in _mostly_pictures(item)]
    readings = [reading for document in documents.values() for reading in document.readings]
    bare_pages = {page: bare for reading in readings for page, bare in reading.bare_pages.items()}
    return outlines, DocumentAccess(shown, tuple(searched.values()), tuple(to_be_seen), bare_pages)


def fenced(name: str, text: str) -> str:
    """The text under its name, in a code fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{name}:\n{fence}\n{text.strip(chr(10))}\n{fence}"


def _paged(name: str, document: Document) -> Paged:
    if isinstance(document, Paged):
        return document
    return Paged.of([in_parts(document.readings[0].file if document.readings else name, document, FileNotes())])


def _mostly_pictures(document: Paged) -> list[str]:
    """The files with too many picture pages to be read without seeing. A photograph on a cover is not enough."""
    if not document.pictures:
        return []
    pages = Counter(ref.file for ref in refs_in(document))
    pictures = Counter(ref.file for ref in document.pictures)
    return [file for file, count in pictures.items() if count > _FEW_PICTURES * pages[file]]


def _outline(name: str, document: Paged, room: int) -> str:
    pictures = Counter(ref.file for ref in document.pictures)
    lasts = [list(refs)[-1] for _, refs in groupby(refs_in(document), lambda ref: ref.file)]
    lines = []
    for last in lasts:
        unit = "page" if last.unit == PAGE else last.unit
        seen = f", {pictures[last.file]:,} of them images, which search cannot find" if pictures[last.file] else ""
        lines.append(f"- {last.file}: {last.number:,} {unit}{'s' if last.number > 1 else ''}{seen}")
    spare = (room - sum(map(len, lines))) // len(lines)
    for index, last in enumerate(lasts):
        headings = document.headings.get(last.file, ())
        titles = [f"  {last.unit} {number}: {' '.join(title.split())[:80]}" for number, title in headings]
        step = sum(map(len, titles)) // max(spare, 1) + 1  # spread over the whole file
        lines[index] = "\n".join([lines[index], *_that_fit(titles[::step], spare)])
    kept = _that_fit(lines, room + 200)
    kept += [f"- and {len(lines) - len(kept):,} more files"] if len(kept) < len(lines) else []
    return fenced(f"{name} (an outline)", "\n".join(kept)) + f"\n{prompt_text('analysis/outline').format(name=name)}"


def _that_fit(lines: Iterable[str], room: int) -> list[str]:
    return [line for line in lines if (room := room - len(line) - 1) >= 0]
