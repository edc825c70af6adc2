"""Arrow data and polars LazyFrames as scanned tables."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any

from ..file_notes import FileNotes
from ..frames import is_frame
from ..scratch import ScratchFile
from .table import ScannedTable


def is_scannable(value: object) -> bool:
    """Neither polars nor pyarrow is imported to find out."""
    if is_frame(value) or isinstance(value, type):
        return False
    return _is_of(value, "polars", "LazyFrame") or _can_be_read_again(value) or hasattr(value, "__arrow_c_stream__")


def scanned(value: Any) -> ScannedTable:
    from ..readers.records import connected
    from .parquet import all_columns, parquet_table, without_nan

    if _is_of(value, "pyarrow.dataset", "InMemoryDataset"):  # it cannot be pickled, and its table can
        value = value.to_table()
    if _can_be_read_again(value):
        fields = list(value.schema)
        zones = frozenset(zone for field in fields if (zone := getattr(field.type, "tz", None)))
        changed = {field.name: without_nan(field.name) for field in fields if field.type in ("float", "double")}
        count = value.count_rows() if hasattr(value, "count_rows") else value.num_rows
        return ScannedTable(tuple(value.schema.names), count, all_columns(changed), arrow=value, zones=zones)
    # A stream can be read only once, and DuckDB would collect a LazyFrame in memory for each query.
    scratch = ScratchFile(".parquet")
    if _is_of(value, "polars", "LazyFrame"):
        value.sink_parquet(scratch.path, compression="lz4")
    else:
        with connected() as connection:
            connection.from_arrow(value.__arrow_c_stream__()).write_parquet(str(scratch.path))
    table = parquet_table("", [scratch.path])
    return replace(table, reading=FileNotes(hints=table.reading.hints), scratch=scratch)


def _can_be_read_again(value: object) -> bool:
    return _is_of(value, "pyarrow", "Table") or _is_of(value, "pyarrow.dataset", "Dataset")


def _is_of(value: object, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))
