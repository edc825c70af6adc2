"""The cells of the user's file, put back into a map's frame as they were typed, for saving."""

from __future__ import annotations

import re
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, Any

from ..data.json_values import is_missing, text_of
from ..formats.frame_workbook import FormattedNumber
from .map import column_of
from .rows import Rows, cell_text

if TYPE_CHECKING:
    import pandas as pd

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
_SHOWN_NUMBER = re.compile(r"-?([^\d\"-]*)-?([\d,]+)(\.\d+)?([^\d\"]*)")


def with_own_cells(frame: pd.DataFrame, rows: Rows, suffix: str) -> pd.DataFrame:
    """The frame for a file of that kind. Reading made 12 of `12%` and True of `yes`, which the user never wrote."""
    if rows.table is None or rows.file is None:
        return frame
    saved = frame.copy()
    is_between_workbooks = suffix == ".xlsx" and rows.file.suffix.lower() not in (".csv", ".tsv")
    for name in (name for name in rows.table.typed if name in frame.columns):
        read = list(zip(rows.table.frame[name].array, rows.table.as_typed(name), strict=True))
        if suffix != ".csv" and all(_is_plain(value, typed) for value, typed in read):
            continue
        spellings = {cell_text(value): typed for value, typed in read if not is_missing(value)}
        cells: list[Any] = []
        for now, (value, typed) in zip(frame[name].array, read, strict=True):
            if cell_text(now) != cell_text(value):  # an answer, spelt like the user's own labels
                cells.append(spellings.get(cell_text(now), cell_text(now)) or None)
            else:
                cells.append(_as_in_a_workbook(value, typed) if is_between_workbooks else typed or None)
        saved[name] = column_of(cells)
    return saved


def _is_plain(value: Any, typed: str) -> bool:
    """Whether the value says all that the typed cell does."""
    if is_missing(value):
        return not typed
    if isinstance(value, date | time | timedelta):
        return typed in (cell_text(value), str(value))
    return typed in (text_of(value), text_of(value).upper()) or (
        _is_number(value) and bool(_PLAIN_NUMBER.fullmatch(typed))
    )


def _is_number(value: Any) -> bool:
    return not isinstance(value, str) and bool(_PLAIN_NUMBER.fullmatch(text_of(value)))


def _as_in_a_workbook(value: Any, typed: str) -> Any:
    """A number stays one, in a format that shows it as before."""
    if _is_plain(value, typed):
        return None if is_missing(value) else value
    if not (_is_number(value) and (shown := _SHOWN_NUMBER.fullmatch(typed))):
        return typed or None
    before, whole, decimals, after = shown.groups("")
    if abs(float(whole.replace(",", "") + decimals)) != abs(value) or "(" in before:
        return typed
    digits = ("#,##0" if "," in whole else "0") + re.sub(r"\d", "0", decimals)
    if after == "%" and not before:
        return FormattedNumber(float(f"{value}e-2"), f"{digits}%")
    return FormattedNumber(float(value), f'"{before}"{digits}"{after}"'.replace('""', ""))
