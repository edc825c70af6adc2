"""A map's frame as an Excel workbook, with a further sheet for each column that holds lists of items."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.characters import whole_characters
from ..data.frames import with_named_index
from ..data.json_values import is_missing, plain, text_of

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 1_048_575

_MOST_CELL_CHARS = 32_767
_FIRST_SHEET = "Sheet1"
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}

Sheet = tuple[Sequence[str], Sequence[Sequence[Any]]]
"""A header, and the rows."""


@dataclass(frozen=True, slots=True)
class FormattedNumber:
    """A cell that came from a workbook, where it showed as `12%` or `$5.00`."""

    value: float
    number_format: str


def workbook_of(frame: pd.DataFrame) -> bytes:
    """Raises ValueError for what Excel would cut short."""
    from xlsxwriter import Workbook

    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(content := io.BytesIO(), options) as book:
        style = cache(lambda number_format: book.add_format({"num_format": number_format}))
        for name, (header, rows) in _sheets(frame).items():
            if len(rows) > MOST_ROWS:
                raise ValueError(f"a sheet holds at most {MOST_ROWS:,} rows")
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate([header, *rows]):
                for column, (value, number_format) in enumerate(map(_stored, row)):
                    if isinstance(value, str):  # `write` would take {=...} for an array formula
                        sheet.write_string(number, column, value)
                    elif value is not None:
                        sheet.write(number, column, value, style(number_format) if number_format else None)
    return content.getvalue()


def sheets_of_the_user(path: Path) -> list[str]:
    """The sheets of a workbook that saving over it would lose: all but the first and those of its lists of items."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            first, *others = book.sheet_names
            if not others:
                return []
            top = book.get_sheet_by_name(first, load_merged_cells=False).to_python(nrows=1)
    except CalamineError as error:
        if not path.stat().st_size:
            return []
        raise ValueError(f"{path.name} cannot be opened to see what it holds ({error}). Choose another name.") from None
    ours = [_sheet_name(str(column), ()) for row in top for column in row] if first == _FIRST_SHEET else []
    return [name for name in others if name not in ours]


def _sheets(frame: pd.DataFrame) -> dict[str, Sheet]:
    flat = with_named_index(frame)
    header = list(flat.columns)
    rows = [list(row) for row in flat.astype(object).itertuples(index=False, name=None)]
    sheets: dict[str, Sheet] = {_FIRST_SHEET: (header, rows)}
    in_the_index = header[: len(header) - len(frame.columns)]
    for column, name in enumerate(header):
        lists: list[Any] = [plain(row[column], otherwise=str) if isinstance(row[column], list) else [] for row in rows]
        if not any(lists) or not all(isinstance(item, dict) for items in lists for item in items):
            continue
        items = [(number, dict(_flattened(item))) for number, some in enumerate(lists) for item in some]
        fields = list(dict.fromkeys(field for _, item in items for field in item))
        # `row` is the number that Excel shows beside the row in the first sheet.
        lines = [[number + 2, *rows[number][: len(in_the_index)], *map(item.get, fields)] for number, item in items]
        sheet = _sheet_name(name, sheets)
        sheets[sheet] = (["row", *in_the_index, *fields], lines)
        for row, some in zip(rows, lists, strict=True):
            if len(text_of(some)) > _MOST_CELL_CHARS:
                row[column] = f"{len(some):,} items, in the sheet {sheet}"
    return sheets


def _flattened(item: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in item.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _sheet_name(column: str, taken: Iterable[str]) -> str:
    """Excel allows 31 characters, not every sign, and no two names that differ only in case."""
    name = re.sub(r"[][:*?/\\']", "_", column)[:28] or "items"
    in_use: Collection[str] = {"history", *map(str.lower, taken)}
    return next(free for free in (name, *(f"{name} {n}" for n in range(2, 100))) if free.lower() not in in_use)


def _stored(cell: Any) -> tuple[Any, str]:
    """The cell as Excel can hold it, with its number format. Excel has no time zones, and keeps 15 digits."""
    if is_missing(cell):
        return None, ""
    if isinstance(cell, FormattedNumber):
        return cell.value, cell.number_format
    if isinstance(cell, date | time | timedelta) and not getattr(cell, "tzinfo", None):
        is_a_day = isinstance(cell, datetime) and cell.time() == time()
        return cell, next(
            form
            for kind, form in _TIME_FORMATS.items()
            if isinstance(cell, kind) and not (is_a_day and kind is datetime)
        )
    value = float(cell) if isinstance(cell, Decimal) else plain(cell, otherwise=str)
    if (isinstance(value, float) and math.isfinite(value)) or (isinstance(value, int) and abs(value) < 10**15):
        return value, ""
    text = whole_characters(text_of(value))
    if len(text) > _MOST_CELL_CHARS:
        raise ValueError(f"a cell has {len(text):,} characters, and Excel keeps only {_MOST_CELL_CHARS:,}")
    return text or None, ""
