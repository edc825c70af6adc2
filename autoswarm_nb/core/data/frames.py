"""A pandas or polars frame as a table, in the shape that DuckDB can scan."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..base import limits
from ..base.characters import whole_characters
from .file_notes import FileNotes
from .json_values import text_of
from .tables import Table, quoted

if TYPE_CHECKING:
    import pandas as pd
    from duckdb import DuckDBPyConnection


_SCANNED_AS_THEY_ARE = {"string", "bytes", "boolean", "date", "datetime", "time", "timedelta", "floating", "empty"}
_BATCH = 10_000
_MICROS_A_DAY = 86_400_000_000
_YEARS = range(1900, 2101)


@dataclass(frozen=True, eq=False)
class FrameTable(Table):
    frame: Any
    casts: Mapping[str, str] = field(default_factory=dict)
    """The SQL types of columns that pandas has no type for, such as DATE."""
    zones: frozenset[str] = frozenset()
    reading: FileNotes = field(default_factory=FileNotes)
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For a template: the cells of a file's columns as they were typed, each column joined by NUL."""
    samples: bool = True

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def length(self) -> int:
        return len(self.frame)

    def attach(self, connection: DuckDBPyConnection, name: str) -> None:
        if is_polars(self.frame):
            connection.register(name, _ArrowStream(self.frame))
            return
        cells = {column: f"{quoted(column)}::{kind}" for column, kind in self.casts.items()}
        cells |= {column: _in_days(column) for column, kind in self.frame.dtypes.items() if kind.kind == "m"}
        if cells:
            replaced = ", ".join(f"{cell} AS {quoted(column)}" for column, cell in cells.items())
            connection.from_df(self.frame).project(f"* REPLACE ({replaced})").create_view(name)
        else:
            connection.register(name, self.frame)

    def as_typed(self, column: str) -> list[str]:
        return self.typed[column].split("\0") if len(self.frame) else []

    def as_csv(self) -> str:
        text: str = self.frame.assign(**{name: self.as_typed(name) for name in self.typed}).to_csv(index=False)
        return text.replace("\r\n", "\n")

    def only(self, columns: list[str]) -> FrameTable:
        casts = {name: kind for name, kind in self.casts.items() if name in columns}
        return FrameTable(self.frame[columns], casts, self.zones)


def _in_days(column: str) -> str:
    """A duration in days and hours. DuckDB reads 30 days as a month, and would then count 360 as a year of 365.25."""
    micros = f"epoch_us({quoted(column)})"
    return f"to_days(({micros} // {_MICROS_A_DAY})::INTEGER) + to_microseconds({micros} % {_MICROS_A_DAY})"


def is_frame(value: object) -> bool:
    """Whether it is a pandas or polars frame or series. Neither library is imported to find out."""
    libraries = filter(None, map(sys.modules.get, ("pandas", "polars")))
    return any(isinstance(value, library.DataFrame | library.Series) for library in libraries)


def is_polars(value: object) -> bool:
    return is_frame(value) and hasattr(value, "rechunk")


def table_of(value: Any) -> FrameTable:
    """A frame or series as a table. It shares the frame's memory wherever it can, and never changes it."""
    frame = value.to_frame() if hasattr(value, "to_frame") and not hasattr(type(value), "columns") else value
    if len(frame.columns) > limits.MAX_COLUMNS:
        raise ValueError(f"It has {len(frame.columns):,} columns, and the limit is {limits.MAX_COLUMNS:,}. Pass some.")
    table = _from_polars(frame) if is_polars(frame) else _from_pandas(frame)
    if not table.columns:
        raise ValueError("The table has no columns.")
    zones = (getattr(kind, "tz", None) or getattr(kind, "time_zone", None) for kind in table.frame.dtypes)
    return replace(table, zones=frozenset(str(zone) for zone in zones if zone))


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A shallow copy whose columns have text names and include the index, unless that only numbers the rows."""
    index = frame.index
    result = frame.reset_index(drop=True)
    result.columns = [label_of(column) for column in frame.columns]
    if not _only_numbers_the_rows(index):
        for level, name in reversed(list(enumerate(index.names))):
            label = label_of(name) if name is not None else "index" if index.nlevels == 1 else f"level_{level}"
            values = index.get_level_values(level)
            # After groupby("year")["year"].count(), the column of that name holds something else.
            while label in result.columns and not result[[label]].iloc[:, 0].equals(values.to_series(result.index)):
                label = f"{label}_index"
            if label not in result.columns:
                result.insert(0, label, values)
    return result


def _only_numbers_the_rows(index: pd.Index[Any]) -> bool:
    from pandas.api.types import is_integer_dtype

    if index.names != [None] or not is_integer_dtype(index):
        return False
    return index.empty or not index.isin(_YEARS).all()


@dataclass(frozen=True)
class _ArrowStream:
    """A polars frame as a bare Arrow stream, which DuckDB can scan without pyarrow."""

    frame: Any

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _from_polars(frame: Any) -> FrameTable:
    polars = sys.modules["polars"]
    frame = frame.rename(dict(zip(frame.columns, _distinct(frame.columns), strict=True)))
    if objects := [name for name, kind in frame.schema.items() if kind == polars.Object]:
        raise ValueError(f"The column {objects[0]!r} holds Python objects. Convert it to text, or drop it.")
    # As in pandas, NaN counts as missing. In SQL it would be the largest number, and spoil every sum.
    floats = polars.col(polars.Float32, polars.Float64)
    return FrameTable(frame.with_columns(floats.fill_nan(None), polars.col(polars.Null).cast(polars.String)))


def _from_pandas(original: pd.DataFrame) -> FrameTable:
    import numpy as np
    import pandas as pd

    # Without the user's subclass and `attrs`, which the sandbox might be unable to import.
    frame, casts = pd.DataFrame(with_named_index(original)), {}
    frame.columns = _distinct(list(frame.columns))
    for name in frame.columns:
        column = frame[name]
        if isinstance(column.dtype, pd.SparseDtype):
            frame[name] = column = pd.Series(column.to_numpy())
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "m":
            with suppress(pd.errors.OutOfBoundsTimedelta):  # DuckDB 1.3 knows no other unit
                frame[name] = column = column.dt.as_unit("ns")
        values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
        holds = pd.api.types.infer_dtype(values)
        if holds == "string" and _has_half_a_character(values):
            frame[name] = column.astype(object).map(whole_characters, na_action="ignore")
        if holds in ("period", "interval", "complex"):
            frame[name] = column.astype(object).map(str, na_action="ignore")
        elif values.dtype != object or holds in _SCANNED_AS_THEY_ARE:
            continue
        # DuckDB would guess the type of these from a sample, and then fail on, or round, the rows outside it.
        elif holds in ("integer", "integer-na", "mixed-integer-float"):
            frame[name] = column.astype(object).convert_dtypes()
        else:
            frame[name] = column.astype(object).map(lambda cell: whole_characters(text_of(cell)), na_action="ignore")
            if holds == "decimal":
                places = max(
                    (-number.as_tuple().exponent for number in column.dropna() if number.is_finite()), default=0
                )
                casts[name] = f"DECIMAL(38, {max(places, 0)})" if places <= 18 else "DOUBLE"
    return FrameTable(frame, casts)


def _has_half_a_character(texts: Any) -> bool:
    if getattr(texts.dtype, "storage", "python") != "python" or texts.dtype.kind != "O":
        return False  # Arrow cannot hold one
    cells = texts.to_numpy()
    joined = ("".join(map(str, cells[start : start + _BATCH])) for start in range(0, len(cells), _BATCH))
    return any(whole_characters(text) != text for text in joined)


def label_of(column: object) -> str:
    return "_".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)


def _distinct(names: list[str]) -> list[str]:
    """The names made fit for SQL: none blank, and no two that differ only in letter case."""
    taken: dict[str, str] = {}
    for position, name in enumerate(names):
        name = whole_characters(name) or f"column{position}"
        while name.lower() in taken:
            name = f"{name}_{position}"
        taken[name.lower()] = name
    return list(taken.values())
