"""A map's frame as a file. What a model or a customer wrote stays text, and never becomes a spreadsheet's formula."""

from __future__ import annotations

import csv
import io
import re
import tempfile
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..base.atomic import write_atomically
from ..data.frames import table_of, with_named_index
from ..data.json_values import is_missing, text_of
from .frame_workbook import workbook_of

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".parquet", ".xlsx")

# A signed amount or a phone number starts like a formula, but can call nothing.
_FORMULA = re.compile(r"(?![-+][\d.,%$€£¥() \u00a0-]*\Z)[=+\-@\t\r]")


def save(frame: pd.DataFrame, path: Path) -> None:
    """Raises ValueError if that kind of file cannot hold the frame whole."""
    match path.suffix.lower():
        case ".xlsx":
            content = workbook_of(frame)
        case ".parquet":
            content = _parquet(frame)
        case _:  # without a byte-order mark, Excel assumes the local code page
            content = as_csv(frame).encode("utf-8-sig", "replace")
    write_atomically(path, content)


def as_csv(frame: pd.DataFrame, cleaned: Callable[[str], str] = str) -> str:
    flat, lines = with_named_index(frame), []
    for row in [tuple(flat.columns), *flat.astype(object).itertuples(index=False, name=None)]:
        # The writer quotes a cell for the characters that end its lines, so it must think that both do.
        csv.writer(line := io.StringIO(), lineterminator="\r\n").writerow(_csv_cell(cell, cleaned) for cell in row)
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def _csv_cell(cell: Any, cleaned: Callable[[str], str]) -> Any:
    if is_missing(cell):
        return ""
    if isinstance(cell, list | dict | BaseModel | Enum):
        cell = text_of(cell)
    text = cleaned(str(cell))
    return f"'{text}" if isinstance(cell, str) and _FORMULA.match(text) else text


def _parquet(frame: pd.DataFrame) -> bytes:
    """Parquet, written through DuckDB, since pandas would need pyarrow."""
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        connection.from_df(table_of(frame).frame).write_parquet(str(draft := Path(folder, "rows.parquet")))
        return draft.read_bytes()
