"""The agents' tools for documents that are too long to be shown whole."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...base import loop
from ...base.limits import suggestion
from ...data.documents import Paged, PageRef, marked, pages_in
from ...data.files import image_of
from ...models.profile import Profile
from ...models.protocol import ImagePart
from ...models.wrappers.cache import Store
from ...tools.protocol import Function, ToolOutput

if TYPE_CHECKING:
    from ...data.search import PageIndex

SEARCH, READ = "search_documents", "read_pages"
NO_HITS = "No page has any of those words. Try others."

_WORDS_ONLY = "(Only the words were matched, and not their meaning. Try other words too.)"
_ROOM_FOR_A_NOTE = 200
_MOST_HITS = 8
_PASSAGE_CHARS = range(350, 1_200)
_MOST_IMAGES = 4


class Library:
    """The searched documents' pages, split and indexed once for all agents, and only when one of them asks."""

    def __init__(self, documents: Sequence[Paged]) -> None:
        self._documents = documents
        self.pictures = {ref: picture for document in documents for ref, picture in document.pictures.items()}

    @cached_property
    def pages(self) -> dict[PageRef, str]:
        return {ref: text for document in self._documents for ref, text in pages_in(document).items()}

    @cached_property
    def index(self) -> PageIndex:
        from ...data.search import PageIndex

        return PageIndex(self.pages)


def hits_that_fit(profile: Profile) -> tuple[int, int]:
    """How many passages a search gives, and how long each may be."""
    room = profile.tool_result_chars - _ROOM_FOR_A_NOTE
    count = min(_MOST_HITS, room // (_PASSAGE_CHARS.start + 60))
    return count, min(room // count - 60, _PASSAGE_CHARS.stop)


def document_tools(library: Library, profile: Profile, store: Store | None) -> tuple[Function, ...]:
    room, pictures = profile.tool_result_chars - _ROOM_FOR_A_NOTE, library.pictures

    def passages(query: str) -> ToolOutput:
        hits, lacks_meaning = library.index.search(query, *hits_that_fit(profile), store)
        blocks = [marked(*hit) for hit in hits]
        return ToolOutput("\n\n".join([_WORDS_ONLY, *blocks] if hits and lacks_meaning else blocks) or NO_HITS)

    def excerpt(file: str, first: int, last: int, skip: int) -> ToolOutput:
        refs = _chosen(library.pages, file, first, last)
        blocks: list[str] = []
        images: list[ImagePart] = []
        left = room
        for ref in refs:
            text = library.pages[ref][max(skip, 0) :] if ref == refs[0] else library.pages[ref]
            if blocks and (len(text) > left or (ref in pictures and len(images) == _MOST_IMAGES)):
                blocks.append(f"(No room for more. Go on with first={ref.number}.)")
                break
            left -= len(str(ref)) + 3
            blocks.append(marked(ref, text[:left] or "(Nothing here.)"))
            images += [image_of(ref, pictures[ref])] if ref in pictures else []
            if len(text) > left:
                blocks.append(f"(It goes on. For the rest, use first={ref.number} and skip={max(skip, 0) + left}.)")
                break
            left -= len(text)
        return ToolOutput("\n\n".join(blocks), images=tuple(images))

    async def search_documents(query: str) -> ToolOutput:
        """Find the passages of the documents that best match some words or a question, each under its page."""
        return await loop.in_thread(lambda: passages(query))

    async def read_pages(file: str, first: int, last: int | None = None, skip: int = 0) -> ToolOutput:
        """Read the pages, slides or parts of a file from `first` to `last`, less the first `skip` characters."""
        return await loop.in_thread(lambda: excerpt(file, first, last or first, skip))

    return search_documents, read_pages


def _chosen(pages: dict[PageRef, str], file: str, first: int, last: int) -> list[PageRef]:
    names = list(dict.fromkeys(ref.file for ref in pages))
    alike = [name for name in names if file.casefold() in (name.casefold(), name.casefold().rpartition("/")[2])]
    if file not in names and len(alike) != 1 and len(names) > 1:
        raise ValueError(f"There is no file {file!r} to read. {suggestion(file, names)[:500]}")
    name = file if file in names else (alike or names)[0]
    refs = [ref for ref in pages if ref.file == name]
    if not 1 <= first <= min(last, len(refs)):
        raise ValueError(f"{name} runs from 1 to {len(refs)}, and `last` may not come before `first`.")
    return refs[first - 1 : last]
