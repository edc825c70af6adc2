"""How 0423f8d gave a file: a PDF's tables as bare lines, no document's table to SQL, and no table by its title."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from ..analysis.prepared import PreparedContext
from ..data.documents import Paged
from ..data.frames import FrameTable
from ..data.load import tables_in
from ..data.tables import Table
from ..engine.edition import StepInput
from ..tools.toolbox import toolbox

_FOR_TABLES = ("sql", "chart", "find_tables")
_TRUTHS = {"true": True, "yes": True, "t": True, "false": False, "no": False, "f": False}
_OF_A_GRID = ("header in row", "no header row")
_with_booleans: WeakKeyDictionary[Table, Table | None] = WeakKeyDictionary()


def with_old_documents(step: StepInput) -> StepInput:
    step = _with_old_names(step)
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


def _with_old_names(step: StepInput) -> StepInput:
    """The tables below one another on a sheet were numbered, and not named by their titles."""
    if not isinstance(source := step.source, PreparedContext):
        return step
    names = {}
    for name, table in tables_in(source.data).items():
        if table.reading.numbered_name is not None:
            sheet = name.removesuffix(re.sub(r"\W+", "_", table.reading.title).strip("_"))
            names[name] = (sheet + table.reading.numbered_name.strip("()")).rstrip("_")
    if not names:
        return step
    data = {names.get(name, name): item for name, item in source.data.items()}
    parts = {names.get(name, name): text for name, text in source.parts.items()}
    return replace(step, source=replace(source, data=data, parts=parts))


def with_old_truths(table: Table) -> Table:
    """A column of Yes and No in a CSV file or a sheet was read as booleans."""
    if not isinstance(table, FrameTable) or not any(note.startswith(_OF_A_GRID) for note in table.reading.notes):
        return table
    if table not in _with_booleans:
        texts = {name: column for name, column in table.frame.items() if column.dtype == object}
        truths = {name: found for name, column in texts.items() if (found := _as_booleans(column)) is not None}
        _with_booleans[table] = replace(table, frame=table.frame.assign(**truths)) if truths else None
    return _with_booleans[table] or table


def _as_booleans(column: Any) -> Any:
    meanings = {cell: _TRUTHS.get(str(cell).strip().lower()) for cell in column.dropna().unique()}
    is_a_code = len(set(meanings.values())) == 1 and not meanings.keys().isdisjoint({"NO", "F", "f", "T", "t"})
    return None if not meanings or None in meanings.values() or is_a_code else column.map(meanings).astype("boolean")


def _bare(text: str, pages: Mapping[str, str]) -> str:
    for laid_out in sorted(pages, key=len, reverse=True):  # one page's text may be part of another's
        text = text.replace(laid_out, pages[laid_out])
    return text


def _bare_document(document: Paged, pages: Mapping[str, str]) -> Paged:
    bare = Paged(_bare(document, pages))
    vars(bare).update(vars(document))
    return bare
