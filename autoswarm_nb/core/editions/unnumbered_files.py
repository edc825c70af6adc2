"""How 0423f8d gave a document: a PDF's tables as bare lines of text, and no table of a document to SQL."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..analysis.prepared import PreparedContext
from ..data.documents import Paged
from ..data.load import tables_in
from ..engine.edition import StepInput
from ..tools.toolbox import toolbox

_FOR_TABLES = ("sql", "chart")


def with_old_documents(step: StepInput) -> StepInput:
    if not isinstance(source := step.source, PreparedContext):
        return step
    pages = source.documents.bare_pages
    printed = {name for name, table in tables_in(source.data).items() if table.reading.is_in_a_document}
    if not (pages or printed):
        return step
    searched = tuple(_bare_document(document, pages) for document in source.documents.searched)
    source = replace(
        source,
        data={name: item for name, item in source.data.items() if name not in printed},
        parts={name: _bare(text, pages) for name, text in source.parts.items() if name not in printed},
        documents=replace(source.documents, searched=searched),
    )
    gone = () if tables_in(source.data) else _FOR_TABLES
    tools = {name: tool for name, tool in step.tools.items() if not (tool.is_built_in and name in gone)}
    readers = toolbox((), source.documents.tools(source.profile))
    tools |= {name: tool for name, tool in readers.items() if name in tools and tools[name].is_built_in}
    return replace(step, prompt=replace(step.prompt, task=_bare(step.prompt.task, pages)), tools=tools, source=source)


def _bare(text: str, pages: Mapping[str, str]) -> str:
    for laid_out in sorted(pages, key=len, reverse=True):  # one page's text may be part of another's
        text = text.replace(laid_out, pages[laid_out])
    return text


def _bare_document(document: Paged, pages: Mapping[str, str]) -> Paged:
    bare = Paged(_bare(document, pages))
    vars(bare).update(vars(document))
    return bare
