"""Parquet files as one scanned table. Only their footers are read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...base.figures import counted
from ..file_notes import FileNotes
from ..readers.input_file import check_width
from ..readers.records import connected, in_sql, zones_of
from ..tables import literal, quoted
from .table import ScannedTable


def parquet_table(name: str, files: Sequence[Path], *, is_partitioned: bool = False) -> ScannedTable:
    """It has the values that a small file gets as a frame. `name` is for the notes."""
    paths = f"[{', '.join(map(in_sql, files))}]"
    # A file's statistics leave out NaN, and DuckDB would conclude from them that there is none.
    options = f"hive_partitioning = {is_partitioned}, union_by_name = {len(files) > 1}, can_have_nan = true"
    source = f"read_parquet({paths}, {options})"
    notes = FileNotes(name, [f"{counted(len(files), 'Parquet file')} as one table" if files[1:] else "Parquet"])
    with connected() as connection:
        rows = connection.sql(f"FROM {source}")
        kinds = {column: kind.id for column, kind in zip(rows.columns, rows.types, strict=True)}
        check_width(len(kinds))
        [(count,)] = connection.sql(f"SELECT sum(num_rows) FROM parquet_file_metadata({paths})").fetchall()
        zoned = [column for column, kind in kinds.items() if kind == "timestamp with time zone"]
        zones = zones_of(connection, in_sql(files[0])) if zoned else {}
    changed = {column: without_nan(column) for column, kind in kinds.items() if kind in ("float", "double")}
    for column in zones.keys() & zoned:
        changed[column] = _on_its_own_clock(column, zones[column])
        notes.note(f"{column!r} in the time of {zones[column]}")
        notes.hints.append(f"{column} is local time in {zones[column]}.")
    notes.note("scanned in place")
    scan = f"SELECT {all_columns(changed)} FROM {source}"
    return ScannedTable(tuple(kinds), count, scan, tuple(file.absolute() for file in files), reading=notes)


def without_nan(column: str) -> str:
    """As in pandas, NaN counts as missing. In SQL it would be the largest number, and spoil every sum."""
    return f"nullif({quoted(column)}, 'NaN')"


def all_columns(changed: dict[str, str]) -> str:
    """The select list for every column, with these in place of their own."""
    replaced = ", ".join(f"{value} AS {quoted(column)}" for column, value in changed.items())
    return f"* REPLACE ({replaced})" if changed else "*"


def _on_its_own_clock(column: str, zone: str) -> str:
    if zone.startswith(("+", "-")):
        return f"timezone('UTC', {quoted(column)}) + {literal(zone.removeprefix('+'))}::INTERVAL"
    return f"timezone({literal(zone)}, {quoted(column)})"
