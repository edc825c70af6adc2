"""Excel and OpenDocument workbooks: a table for each sheet that has data. No formula or macro is run."""

from __future__ import annotations

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from itertools import chain
from typing import Any, cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...base import limits
from ...base.figures import counted
from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import JOINT, Merged, Row, is_number
from .columns import CellRules
from .input_file import LOCKED, InputFile, UnreadableFile
from .number_formats import Formatted, column_number, formatted_cells
from .sections import tables_from

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_NO_SAVED_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_EMPTY_TEXT = re.compile(rb't="str"[^>]*><f[^>]*>[^<]*</f><v(?: ?/>|></v>)')
_CHUNK_BYTES = 1 << 22


def read_workbook(source: InputFile, *, as_typed: bool = False) -> dict[str, FrameTable]:
    """The workbook's tables, by the names of their sheets."""
    file = source.package()
    unsaved = sum(map(_unsaved_formulas, _sheets_as_xml(file)))
    formats = _formats(file) if source.suffix != ".xlsb" else None
    book = _opened(file)
    tables: dict[str, FrameTable] = {}
    hidden = []
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            hidden.append(about.name)
        elif about.typ == SheetTypeEnum.WorkSheet:
            found = _tables(_sheet(book, about.name), (formats or {}).get(about.name, []), source.name, as_typed)
            tables |= {f"{about.name} {own}" if own else about.name: table for own, table in found.items()}
    # A cover sheet with one line on it is no table, unless it is all that there is.
    with_rows = {name: table for name, table in tables.items() if len(table.frame)} or dict(list(tables.items())[:1])
    if not with_rows:
        raise UnreadableFile("its sheets are empty" + (", or hidden." if hidden else "."))
    notes = next(iter(with_rows.values())).reading
    if left_out := [*hidden, *(name for name in tables if name not in with_rows)]:
        notes.warn(f"hidden or without rows, and left out: {', '.join(map(repr, left_out))}")
    if unsaved:
        notes.warn(f"{counted(unsaved, 'formula')} with no saved value, read as empty (open the file and save it)")
    if formats is None:
        notes.warn("number formats not read, so 7.5% is 0.075 (save it as .xlsx)")
    return with_rows


def _formats(file: io.BytesIO) -> dict[str, list[Formatted]] | None:
    """By sheet, or None if they cannot be read, which need not mean that the values cannot."""
    formats = defaultdict(list)
    try:
        for formatted in formatted_cells(file):
            formats[formatted[0]].append(formatted)
    except (UnreadableFile, ImportError):
        raise
    except Exception:  # each library has its own errors
        return None
    return formats


def _opened(file: io.BytesIO) -> CalamineWorkbook:
    file.seek(0)
    try:
        return CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise UnreadableFile(LOCKED) from None
    except CalamineError:
        if not zipfile.is_zipfile(file):
            raise
    # The library refuses a zip file whose two headers of a part differ, as Excel does not, so it is packed again.
    with zipfile.ZipFile(file) as archive, zipfile.ZipFile(again := io.BytesIO(), "w") as packed:
        for name in archive.namelist():
            packed.writestr(name, archive.read(name))
    again.seek(0)
    return CalamineWorkbook.from_filelike(again)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in an OpenDocument file
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> Merged:
    try:
        return sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        return []


def _tables(sheet: CalamineSheet, formats: list[Formatted], file: str, as_typed: bool) -> dict[str, FrameTable]:
    if sheet.start is None:
        return {}
    merged = _merged(sheet)
    cells = sheet.to_python(skip_empty_area=False)
    rows = [[cell.replace(JOINT, "") if type(cell) is str else _spelt(cell) for cell in row] for row in cells]
    for _, row, column, number_format in formats:
        if row < len(cells) and column < len(cells[row]) and type(value := cells[row][column]) in (int, float):
            rows[row][column] = number_format.shown(cast(float, value))
    _fill_down(rows, merged)

    @cache
    def numbers() -> set[str]:
        pairs = zip(chain.from_iterable(cells), chain.from_iterable(rows), strict=True)
        return {re.sub(r"[^-\d.]", "", text) for cell, text in pairs if type(cell) is float}

    rules = CellRules(refuses_doubt=False, is_stored=lambda cell: cell in numbers())
    notes = FileNotes(file, [f"sheet {sheet.name!r}"])
    return tables_from(lambda: rows, rules, notes, as_typed=as_typed, merged=merged)


def _fill_down(rows: list[Row], merged: Merged) -> None:
    """Copy a label that is merged down several rows into each. An amount is not, or it would be counted twice."""
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]) and not (left and is_number(rows[top][left])):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _spelt(value: Any) -> str:
    if type(value) is float:
        return f"{value:.15g}" if abs(value) < 1e15 else repr(value)  # the digits that a spreadsheet shows
    if type(value) is bool:
        return "TRUE" if value else "FALSE"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _sheets_as_xml(file: io.BytesIO) -> Iterator[Iterator[bytes]]:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    yield iter(lambda: sheet.read(_CHUNK_BYTES), b"")


def _unsaved_formulas(chunks: Iterator[bytes]) -> int:
    """Counts the formulas that have no saved value, and refuses a sheet that would not fit in memory.

    The library holds every cell up to the last filled one, so a stray cell far away would end the process.
    """
    unsaved, columns, rows, is_small = 0, 0, 0, None
    for chunk in chunks:
        if is_small is None:
            stated = _DIMENSION.search(chunk)
            is_small = bool(stated and column_number(stated[1]) * int(stated[2]) <= limits.MAX_SHEET_CELLS)
        if b"</f>" in chunk:
            unsaved += len(_NO_SAVED_VALUE.findall(chunk)) - len(_EMPTY_TEXT.findall(chunk))
        if not is_small and (found := _FILLED_CELL.findall(chunk)):
            columns = max(columns, *map(column_number, {letters for letters, _ in found}))
            rows = max(rows, int(found[-1][1]))
            if columns * rows > limits.MAX_SHEET_CELLS:
                raise UnreadableFile(
                    f"a sheet reaches row {rows:,} and column {columns:,}, and the limit is "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
                )
    return unsaved
