"""A large CSV file that has only whole rows and perhaps a total. It gives the table that `grid` would, sooner.

pandas parses the columns that are plainly numbers. Each other column is typed by its distinct cells alone.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import JOINT, Row, filled, is_amount
from .columns import CellRules, Repeating, typed_table
from .grid import distinct_names, first_rows
from .header import find_header
from .numbers import EXACT_DIGITS, Numbers, names_a_code, with_gaps
from .survey import Irregular, survey
from .totals import is_total_label, labelled, matching_sums, may_be_bare_sums, note_unnamed_totals, totals_note

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_SURELY_DECIMAL = re.compile(r"\.(?!\d{3}$)|^-?0\.|\d{4}\.")
_LONGEST_TOTAL = 1_000_000

Column = Numbers | Repeating


def regular_table(data: bytes, rules: CellRules, notes: FileNotes) -> FrameTable | None:
    """The table in UTF-8 `data`, or None if the file has anything else in it, such as a blank row or a subtotal."""
    lines, starts = io.BytesIO(data), [0]

    def rows() -> Iterator[Row]:
        for row in csv.reader(map(bytes.decode, lines), delimiter=rules.separator, strict=True):
            starts.append(lines.tell())
            yield row

    try:
        if not (head := first_rows(rows())):
            return None
        header = find_header(head, notes)
        if any(is_amount(cell) for row in head[: header.first] for cell in row[1:2]):  # perhaps another table
            return None
        data, total = _without_a_total(data, header.names, rules.separator)
        columns, length = _columns(data, starts[header.first], header.names, head[header.first :], rules.separator)
    except (Irregular, csv.Error, pd.errors.ParserError):
        return None
    if labelled({name: column.distinct if isinstance(column, Repeating) else "" for name, column in columns.items()}):
        return None
    if total:
        numbers = [
            (cell, column) for cell, column in zip(total, columns.values(), strict=True) if _NUMBER.fullmatch(cell)
        ]
        pairs = [
            (float(cell), pd.Series(column.parsed).sum()) for cell, column in numbers if isinstance(column, Numbers)
        ]
        label = next(filter(is_total_label, total)).strip()
        stated, sums = np.array(pairs, float).reshape(-1, 2).T
        if not matching_sums(stated, sums, label):
            return None
        notes.warn(totals_note([total]))
    note_unnamed_totals(table := typed_table(columns, length, rules, notes))
    return table


def _without_a_total(data: bytes, names: Row, separator: str) -> tuple[bytes, Row]:
    """The data without a last row that calls itself a total, and that row."""
    line = data[-_LONGEST_TOTAL:].rstrip(b"\r\n").rpartition(b"\n")[2]
    row = next(csv.reader([line.decode(errors="replace")], delimiter=separator))
    label = labelled({str(at): cell for at, cell in enumerate(row)}).get(0)
    if not label or len(label.split()) > 2 or len(row) != len(names) or not all(names) or len(filled(row)) < 2:
        return data, []
    return data[: data.rindex(line)], row


def _columns(data: bytes, start: int, names: Row, sample: list[Row], separator: str) -> tuple[dict[str, Column], int]:
    has_a_gutter = any(not name and following for name, following in pairwise(names[1:]))
    if len(names) < 2 or has_a_gutter or not sample or any(len(row) != len(names) for row in sample if row):
        raise Irregular
    found = survey(data, start, separator, len(names))
    last = next(csv.reader([found.last_row], delimiter=separator))
    if may_be_bare_sums(last) or filled(last) == [0]:
        raise Irregular
    firsts = list(zip(*filter(None, sample), strict=True))
    frame = _parsed(data, start, separator)
    parsed: dict[int, np.ndarray] = {}
    for alike in map(frame.select_dtypes, (np.int64, np.float64)):
        parsed |= zip(map(int, alike.columns), alike.to_numpy().T, strict=True)
    others = [at for at in range(len(names)) if at not in parsed]
    texts = {at: _repeating(frame[at]) for at in others if infer_dtype(frame[at], skipna=True) == "string"}
    may_hold_thousands = separator == ";" or any(_has_a_decimal_comma(text.distinct) for text in texts.values())
    columns: dict[int, Column] = dict(texts)
    for at, values in parsed.items():
        if at not in found.codes and (numbers := _numbers(values, firsts[at], names[at], may_hold_thousands)):
            columns[at] = numbers
    if later := [at for at in range(len(names)) if at not in columns]:
        again = _parsed(data, start, separator, dtype=str, usecols=later)
        columns |= {at: _repeating(again[at]) for at in later}
    if _has_row(columns, [""] * len(names), found.length) or _has_row(columns, names, found.length):
        raise Irregular
    kept = distinct_names(names, lambda at: getattr(columns[at], "distinct", "0").strip(f"{JOINT} ") != "")
    return {name: columns[at] for at, name in kept.items()}, found.length


def _parsed(data: bytes, start: int, separator: str, **options: Any) -> pd.DataFrame:
    (file := io.BytesIO(data)).seek(start)
    options |= {"keep_default_na": False, "na_values": [""], "low_memory": False}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # these round a 17th digit wrongly unless told
        options["float_precision"] = "round_trip"
    frame: pd.DataFrame = pd.read_csv(file, sep=separator, header=None, **options)
    return frame


def _numbers(values: np.ndarray, firsts: Sequence[str], name: str, may_hold_thousands: bool) -> Numbers | None:
    """The parsed column, or None where its text must be seen: a long id, a version, or a point for thousands."""
    if not _NUMBER.fullmatch(next(filter(None, firsts), "")):
        return None
    if values.dtype.kind == "i":
        return Numbers("", "", parsed=values)
    if np.fmax.reduce(np.abs(values)) >= 10.0**EXACT_DIGITS:
        return None
    if any("." in cell for cell in firsts):
        is_sure = not may_hold_thousands or any(map(_SURELY_DECIMAL.search, firsts))
        return Numbers("", ".", parsed=values) if is_sure and not names_a_code(name) else None
    missing = np.isnan(values)
    if not missing.any() or (values % 1 > 0).any():
        return None
    return Numbers("", "", parsed=with_gaps(values[~missing].astype(np.int64), missing))


def _has_a_decimal_comma(column: str) -> bool:
    return "," in column and re.search(r"\d,\d", column) is not None


def _repeating(cells: pd.Series) -> Repeating:
    order, distinct = cells.factorize(use_na_sentinel=False)
    return Repeating(JOINT.join(pd.Index(distinct).fillna("").to_numpy(object).tolist()), order)


def _has_row(columns: Mapping[int, Column], cells: Row, length: int) -> bool:
    rows = np.arange(length)
    for at in sorted(columns, key=lambda at: isinstance(columns[at], Repeating)):  # the cheaper first
        if isinstance(column := columns[at], Repeating):
            is_it = np.array([cell.strip() == cells[at] for cell in column.distinct.split(JOINT)])
            rows = rows[is_it[column.order[rows]]]
        elif not cells[at]:
            rows = rows[pd.isna(column.parsed)[rows]]
        elif not _NUMBER.fullmatch(cells[at]):
            return False
        if not len(rows):
            return False
    return True
