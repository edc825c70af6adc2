"""The tables in a PDF or a Word file, made ready for SQL by the same rules as a sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...base.figures import counted
from ..documents import File
from ..file_notes import FileNotes
from .cells import Row, has_a_number

if TYPE_CHECKING:
    from ..frames import FrameTable

MOST_TABLES = 30
_FEWEST_ROWS = 3
_FEWEST_ROWS_OF_TEXT = 4


@dataclass
class PrintedTable:
    rows: list[Row]
    title: str = ""
    pages: range = range(0)

    @property
    def is_worth_a_query(self) -> bool:
        """As against a letterhead, a box for signatures, or the labels of a chart."""
        full = [row for row in self.rows if sum(map(bool, row)) > 1]
        with_values = sum(any(map(has_a_number, row[1:])) for row in full[:50])
        is_sparse = sum(sum(map(bool, row)) for row in full) < len(full) * len(self.rows[0]) / 2
        return not is_sparse and len(full) >= (_FEWEST_ROWS if with_values > 1 else _FEWEST_ROWS_OF_TEXT)


@dataclass(frozen=True)
class FileWithTables(File):
    tables: Sequence[PrintedTable] = ()


def tables_in_files(files: Sequence[File], notes: FileNotes) -> list[tuple[str, int, FrameTable]]:
    """Each table with its file's name and its number in that file. Of too many, the largest are kept."""
    found = [
        (file.name, number, printed)
        for file in files
        if isinstance(file, FileWithTables)
        for number, printed in enumerate((table for table in file.tables if table.is_worth_a_query), 1)
    ]
    if len(found) > MOST_TABLES:
        notes.warn(
            f"only the {MOST_TABLES} longest of {counted(len(found), 'table')} can be queried; all are in the text"
        )
    longest = sorted(range(len(found)), key=lambda at: -len(found[at][2].rows))[:MOST_TABLES]
    typed = (
        (file, number, _typed(file, number, printed))
        for file, number, printed in map(found.__getitem__, sorted(longest))
    )
    return [(file, number, table) for file, number, table in typed if table and table.length]


def _typed(file: str, number: int, printed: PrintedTable) -> FrameTable | None:
    from .columns import CellRules
    from .grid import table_from

    pages = printed.pages
    where = f", pp. {pages[0]}-{pages[-1]}" if len(pages) > 1 else f", p. {pages[0]}" if pages else ""
    notes = FileNotes(file, [f"table {number}{where}"], is_in_a_document=True)
    table = table_from(printed.rows, CellRules(refuses_doubt=False, repeats_headings=True), notes)
    # The document's text has every row, and most questions never query the table, so only the model is warned.
    title = f", under “{printed.title[:200]}”" if printed.title else ""
    notes.hints.insert(0, f"From {file}{where}{title}.")
    if pages:
        notes.hints.insert(1, "Its rows and columns were inferred from the layout. Check odd results against the page.")
    notes.hints += [f"Read with: {warning}." for warning in notes.warnings]
    notes.warnings, notes.captions = [], []
    return table
