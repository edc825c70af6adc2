"""CSV and TSV: finds the separator and the quoting, and reads the rows into a table."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from typing import Any

from ...base import limits
from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import Row, filled, is_label
from .columns import CellRules
from .header import HEAD_ROWS, heads
from .input_file import InputFile, UnreadableFile, check_width, note_encoding
from .regular import regular_table
from .remarks import is_remark
from .sections import tables_from

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
"""The separators and their names. Of two that fit alike the earlier wins, since a comma may be in a number."""
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;]*(?=[\r\n])')
_FENCE = re.compile(r"```\w*(?=[\r\n])")
_SAMPLE_CHARS = 30_000
_LARGE_BYTES = 100_000
_NO_QUOTING = {"quoting": csv.QUOTE_NONE}


def read_delimited(source: InputFile, *, as_typed: bool = False) -> dict[str, FrameTable]:
    text, encoding = source.text()
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TASK_CHARS))
    if fence := _FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if declared := _SEP_LINE.match(text):
        text = text[declared.end() :]
    if not re.search(r'[^\s,;|"]', text):
        raise UnreadableFile("it is empty.")
    sample = _first_lines(text)
    separator = declared[1] if declared else _separator(sample)
    data, problem = text.encode(), None
    del text
    rules = CellRules(separator, not as_typed)
    for dialect in _dialects(data, sample, separator):
        notes = FileNotes(source.name, [_SEPARATORS.get(separator, "one column")])
        note_encoding(encoding, notes)
        if separator == _NO_SEPARATOR and any(mark in sample for mark in "\t;|"):
            notes.warn("each line is one cell, since the first has no separator")
        if dialect is _NO_QUOTING:
            notes.note("quotes taken as text")
        is_usual = not as_typed and dialect == {"skipinitialspace": False} and separator in _SEPARATORS
        if is_usual and len(data) > _LARGE_BYTES and (table := regular_table(data, rules, deepcopy(notes))):
            return {"": table}
        try:
            tables = tables_from(partial(_rows, data, separator, dialect), rules, notes, as_typed=as_typed)
        except csv.Error:
            problem = problem or _stray_quote(data, separator, dialect)
            continue
        if not tables:
            raise UnreadableFile("it is empty.")
        return tables
    raise UnreadableFile(problem)


def _rows(data: bytes, separator: str, dialect: dict[str, Any]) -> Any:
    return csv.reader(_lines(data), delimiter=separator, strict=True, **dialect)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _first_lines(text: str) -> str:
    """The first lines: at least a few, however long they are."""
    ends = [found.end() for found in islice(re.finditer(r"\r\n?|\n", text), HEAD_ROWS)]
    check_width(max(text.count(mark, 0, ends[0] if ends else len(text)) for mark in _SEPARATORS) + 1)
    if len(ends) < HEAD_ROWS and len(text) < 20 * _SAMPLE_CHARS:
        return text
    return text[: next((end for end in ends[4:] if end > _SAMPLE_CHARS), ends[-1] if ends else len(text))]


def _separator(sample: str) -> str:
    fits = {mark: _fit(sample, mark) for mark in _SEPARATORS if mark in sample}
    best = max(fits, key=fits.__getitem__, default=_NO_SEPARATOR)
    return best if fits.get(best) else _NO_SEPARATOR


def _fit(sample: str, separator: str) -> float:
    """The share of the rows that it splits like the header. It is 0 where the file is better read as one column."""
    rows: list[Row] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True))
    written = [row for row in rows if any(map(str.strip, row))]
    widths = Counter(len(row) for row in written if len(row) > 1)
    if not widths:
        return 0
    [(width, count)] = widths.most_common(1)
    if len(written[0]) == 1:
        at = next(at for at, row in enumerate(rows) if len(row) == width and filled(row))
        is_apart = not all(map(filled, rows[:at])) and count > len(written) / 2
        table = [row for row in rows[at:] if filled(row) and not is_remark(row[0])]
        is_even = count > 1 and all(len(row) == width for row in table)
        # "Smith, John" under "Name" is one column, and so is "a;b" under "tags".
        is_titled = (width > 2 and count > 2) or len(written[0][0].split()) > 1
        is_spaced = f"{separator} " in next((line for line in sample.splitlines() if separator in line), "")
        are_names = all(is_label(cell) and len(cell.split()) < 5 for cell in rows[at] if cell)
        if not (is_apart or heads(rows[at], rows[at + 1 :]) or (is_even and is_titled and are_names and not is_spaced)):
            return 0
    return count / len(written)


def _dialects(data: bytes, sample: str, separator: str) -> Iterator[dict[str, Any]]:
    """The ways in which the quotes may be meant, the likeliest first."""
    # Programs that write tabs seldom quote, and two stray quotes would swallow the rows between them.
    if separator == "\t" and _has_stray_quotes(data):
        yield _NO_QUOTING
    line = next((line for line in sample.splitlines() if separator in line), "")
    yield {"skipinitialspace": separator != "\t" and 0 < line.count(separator) == line.count(f"{separator} ")}
    if b'\\"' in data:
        yield {"escapechar": "\\"}
    if _is_even(data, separator):
        yield _NO_QUOTING


def _has_stray_quotes(data: bytes) -> bool:
    return b'"' in data and _is_even(data, "\t") and any(line.count('"') % 2 for line in _lines(data))


def _is_even(data: bytes, separator: str) -> bool:
    """Whether each line would be a whole row, if quotes meant nothing."""
    return len({line.count(separator) for line in _lines(data) if line.strip()}) == 1


def _stray_quote(data: bytes, separator: str, dialect: dict[str, Any]) -> str:
    rows, line = _rows(data, separator, dialect), 1
    with suppress(csv.Error):
        for _ in rows:
            line = rows.line_num + 1
    return f'a quote in line {line:,} does not close at the end of a cell. Inside a quoted cell, write a quote as "".'
