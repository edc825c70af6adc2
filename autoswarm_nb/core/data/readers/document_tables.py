"""The tables in a PDF or a Word file, made ready for SQL by the same rules as a sheet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..documents import File
from ..file_notes import FileNotes
from .cells import Row, has_a_number

if TYPE_CHECKING:
    from ..frames import FrameTable
    from ..tables import Table

MOST_TABLES = 50
_PAGES_AROUND = 10
_DECIMALS = (r"\d,\d\d?(?![\d,])", r"(?<=[\d ])\d\.\d\d?(?![\d.])")
_FEWEST_ROWS_OF_A_REGISTER = 20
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
    """Each table with its file's name and its number in that file. Of too many, the longest are kept."""
    lengths = sorted((len(table.rows) for file in files for table in _worth_a_query(file)), reverse=True)
    if len(lengths) > MOST_TABLES:
        notes.warn(f"only the {MOST_TABLES} longest of {len(lengths):,} tables can be queried; all are in the text")
    wanted, found = lengths[:MOST_TABLES], []
    for file in files:
        for number, printed in enumerate(_worth_a_query(file), 1):
            if len(printed.rows) in wanted:
                wanted.remove(len(printed.rows))
                if (table := _typed(file, number, printed)) and table.length:
                    found.append((file.name, number, table))
    return found


def is_mostly_tables(texts: Iterable[str], tables: Iterable[Table]) -> bool:
    """Whether documents are such as a statement or a register, as against a contract that has a table of fees."""
    rows = sum(table.length for table in tables)
    return rows >= max(_FEWEST_ROWS_OF_A_REGISTER, sum(text.count("\n") for text in texts) / 2)


def _worth_a_query(file: File) -> list[PrintedTable]:
    return [table for table in file.tables if table.is_worth_a_query] if isinstance(file, FileWithTables) else []


def _decimal_mark(file: File, printed: PrintedTable) -> str:
    """The mark that the pages round the table use more often. A point, if they have neither."""
    first = max(printed.pages.start - _PAGES_AROUND, 0)
    text = "\n".join(page.text for page in file.pages[first : first + 2 * _PAGES_AROUND])
    commas, points = (len(re.findall(pattern, text)) for pattern in _DECIMALS)
    return "," if commas > points else "."


def _typed(file: File, number: int, printed: PrintedTable) -> FrameTable | None:
    from .columns import CellRules
    from .grid import table_from

    pages = printed.pages
    where = f", pp. {pages[0]}-{pages[-1]}" if len(pages) > 1 else f", p. {pages[0]}" if pages else ""
    notes = FileNotes(file.name, [f"table {number}{where}"], is_in_a_document=True)
    table = table_from(
        printed.rows, CellRules(refuses_doubt=False, decimal_mark=_decimal_mark(file, printed), is_printed=True), notes
    )
    # The document's text has every row, and most questions never query the table, so only the model is warned.
    title = f", under “{printed.title[:200]}”" if printed.title else ""
    notes.hints.insert(0, f"From {file.name}{where}{title}.")
    if pages:
        notes.hints.insert(1, "Its rows and columns were inferred from the layout. Check odd results against the page.")
    notes.hints += [f"Read with: {warning}." for warning in notes.warnings]
    notes.warnings, notes.captions = [], []
    return table
