"""From rows of text, as a CSV file or a sheet has them, to a table."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from ...base.figures import counted
from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import JOINT, Merged, Row, filled
from .columns import CellRules, typed_table
from .header import HEAD_ROWS, as_lines, find_header
from .input_file import UnreadableFile, check_width
from .remarks import footnotes, last_rows, quoted, summaries
from .totals import is_total_label, note_unnamed_totals, totals_in, totals_note

_BATCH_CELLS = 100_000


def table_from(
    rows: Iterable[Row],
    rules: CellRules,
    notes: FileNotes,
    *,
    as_typed: bool = False,
    merged: Merged = (),
) -> FrameTable | None:
    """The table in the rows, or None if they hold nothing. `as_typed` also keeps each cell's text."""
    rest = iter(rows)
    if not (head := first_rows(rest)):
        return None
    header = find_header(head, notes, merged, is_printed=rules.is_printed)
    if as_typed and notes.captions:  # a map shows no captions
        notes.warn(f"{counted(len(notes.captions), 'row')} above the table left out ({quoted(zip(notes.captions))})")
    width = max(len(header.names), *(map(len, head) if not rules.separator else [0]))
    body = _Body(header.names + [""] * (width - len(header.names)), header.first)
    body.add(chain(head[header.first :], rest))
    columns, length = _without_footnotes(body, notes)
    if short := [number for position, number in body.short if position < length]:
        notes.warn(f"{counted(len(short), 'row')} with too few cells filled up at the end (row {short[0]:,})")
    if totals := totals_in(columns, length, rules, notes):
        columns = {name: _without(column, totals) for name, column in columns.items()}
        length -= len(totals)
        notes.warn(totals_note(list(totals.values())))
    if body.repeats:
        notes.warn(f"the header, repeated {counted(body.repeats, 'time')} below, left out")
    _note_groups(columns, notes)
    note_unnamed_totals(table := typed_table(columns, length, rules, notes))
    return replace(table, typed=columns) if as_typed else table


def distinct_names(names: Row, has_values: Callable[[int], bool]) -> dict[int, str]:
    """By position, names that SQL can tell apart. A column with neither a name nor a value is left out."""
    kept, taken = {}, set()
    digits = len(str(len(names) - 1))
    for position, name in enumerate(names):
        if name or has_values(position):
            free, repeat = name or f"column{position:0{digits}}", 0
            while free.lower() in taken:
                free = f"{name or 'column'}_{(repeat := repeat + 1)}"
            taken.add(free.lower())
            kept[position] = free
    return kept


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to find the header among, or none if all are blank."""
    head = []
    for row in rows:
        check_width(len(row))
        head.append(row)
        if filled(row):
            return head + list(islice(rows, HEAD_ROWS))
    return []


class _Body:
    """Gathers the rows of data into columns, a batch at a time."""

    def __init__(self, names: Row, above: int) -> None:
        self.length = 0
        self.repeats = 0
        self.short: list[tuple[int, int]] = []
        """The position in the table, and the number in the file, of each row that ended early."""
        self.apart: deque[int] = deque(maxlen=HEAD_ROWS)
        """The positions in the table of the last rows that follow a blank one."""
        self._names = names
        self._named = max(filled(names), default=0) + 1
        self._above = above
        self._pieces: list[list[str]] = [[] for _ in names]

    def add(self, rows: Iterable[Row]) -> None:
        names, width = self._names, len(self._names)
        batch: list[str] = []
        most = max(_BATCH_CELLS, 100 * width)
        for number, row in enumerate(rows, self._above + 1):
            if len(row) != width or not row[0].strip() or row == names:
                if not "".join(row).strip():
                    self.apart.append(self.length + len(batch) // width)
                    continue
                if row == names and width > 1:
                    self.repeats += 1
                    continue
                row = self._fitted(row, number, self.length + len(batch) // width)
            batch += row
            if len(batch) >= most:
                self._keep(batch)
        self._keep(batch)

    def columns(self) -> dict[str, str]:
        columns = []
        for pieces in self._pieces:
            columns.append(JOINT.join(pieces))
            pieces.clear()
        kept = distinct_names(self._names, lambda position: bool(columns[position].strip(f"{JOINT} ")))
        return {name: columns[position] for position, name in kept.items()}

    def _fitted(self, row: Row, number: int, position: int) -> Row:
        width = len(self._names)
        if any(cell.strip() for cell in row[width:]):
            raise UnreadableFile(
                f"row {number:,}, which starts {row[0][:40]!r}, has {len(row):,} cells and the header has {width:,}. "
                "Put quotes round any cell that holds the separator, and leave a blank row between tables."
            )
        if len(row) < self._named:
            self.short.append((position, number))
        return row[:width] + [""] * (width - len(row))

    def _keep(self, batch: list[str]) -> None:
        width = len(self._names)
        for index, pieces in enumerate(self._pieces if batch else ()):
            pieces.append(JOINT.join(batch[index::width]))
        self.length += len(batch) // width
        batch.clear()


def _without_footnotes(body: _Body, notes: FileNotes) -> tuple[dict[str, str], int]:
    columns = body.columns()
    rows = last_rows(columns.values(), body.length) if body.length else []
    apart = {position - body.length + len(rows) for position in body.apart}
    if below := footnotes(rows, apart):
        columns = {name: column.rsplit(JOINT, len(below))[0] for name, column in columns.items()}
        notes.captions += as_lines(below)
        notes.warn(f"{counted(len(below), 'note')} below the table left out ({quoted(below)})")
    rest = [row for row in summaries(rows[: len(rows) - len(below)], apart) if not is_total_label(row[0])]
    if rest:
        labels = quoted(row[:1] for row in rest)
        notes.warn(f"{counted(len(rest), 'row')} at the end may sum up the others, and were kept as data ({labels})")
        notes.cautions.append(f"The last rows, such as {labels}, seem to sum up the others.")
    return columns, body.length - len(below)


def _note_groups(columns: Mapping[str, str], notes: FileNotes) -> None:
    """Tell of a first column, such as the year, that is written only where the labels in the second begin again."""
    if len(columns) < 2:
        return
    name = next(iter(columns))
    groups, members = (column.split(JOINT, HEAD_ROWS)[:HEAD_ROWS] for column in islice(columns.values(), 2))
    openings = [member for group, member in zip(groups, members, strict=True) if group and member]
    if len(openings) > 1 and all(groups[:1]) and not any(groups[1:2]) and openings[0] == openings[1]:
        notes.warn(f"{name!r} is filled only in the first row of each group")
        notes.cautions.append(f"{name} is filled only in the first row of each group, and holds for the rows below it.")


def _without(column: str, rows: Container[int]) -> str:
    return JOINT.join(cell for row, cell in enumerate(column.split(JOINT)) if row not in rows)
