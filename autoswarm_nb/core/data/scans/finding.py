"""Which of some files are scanned in place: large ones, and those that are the parts of one table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

from ...base import limits
from ..database import LARGE_ROWS
from ..files import named_faults
from ..readers.input_file import UnreadableFile
from .table import ScannedTable

LARGE_BYTES = 100_000_000

_Files = Sequence[tuple[str, Path]]
_A_PARTITION = re.compile(r"[^=]+=.*")
_A_PART = re.compile(r"(?:part|data|chunk)[-_.]\d+(?:[-_.].*)?\.parquet", re.IGNORECASE)
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata", "_committed_", "_started_")
_LOGS_OF_VERSIONS = ("_delta_log", ".metadata.json")


def scans_among(files: _Files) -> tuple[dict[str, ScannedTable], list[tuple[str, Path]]]:
    """The scanned tables by their own names, and the other files."""
    parts: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    for name, path in files:
        if (folder := _table_folder(name)) is not None:
            parts[folder].append((name, path))
    parts = {folder: own for folder, own in parts.items() if own[1:] or "=" in own[0][0]}
    if parts and any(mark in name for name, _ in files for mark in _LOGS_OF_VERSIONS):
        raise ValueError(
            "The folder holds a Delta or Iceberg table, whose Parquet files include rows that were deleted. "
            "Pass polars.scan_delta(folder) or polars.scan_iceberg(folder)."
        )
    tables = {folder: _of_parts(folder, own) for folder, own in parts.items()}
    taken, others = {name for own in parts.values() for name, _ in own}, []
    for name, path in files:
        if name in taken or (parts and path.name.startswith(_MARKERS)):
            continue
        if table := scan_of(name, path):
            stem = PurePosixPath(name).stem
            tables[name if stem in tables else stem] = table
        else:
            others.append((name, path))
    return tables, others


def scan_of(name: str, path: Path) -> ScannedTable | None:
    """The file as a scanned table, or None if it is better read whole."""
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".csv", ".tsv") or not path.is_file():
        return None
    is_large = path.stat().st_size > LARGE_BYTES
    if suffix == ".parquet":
        from .parquet import parquet_table

        try:
            table = parquet_table(name, [path])
        except UnreadableFile:  # the ordinary reader says what is wrong with it
            return None
        return table if is_large or table.length > LARGE_ROWS else None
    if not is_large:
        return None
    from .delimited import delimited_table

    with named_faults(name):
        try:
            return delimited_table(name, path)
        except UnreadableFile as cause:
            if path.stat().st_size <= limits.MAX_FILE_BYTES:
                return None
            raise UnreadableFile(
                f"it is too large to read into memory, and not clean enough to scan in place: {cause} "
                "Mend that, or save it as Parquet."
            ) from None


def _table_folder(name: str) -> str | None:
    """The folder of the table that a file is a part of, such as "sales" for sales/month=1/0.parquet."""
    *folders, file = PurePosixPath(name).parts
    above = list(takewhile(lambda folder: not _A_PARTITION.fullmatch(folder), folders))
    is_a_part = file.lower().endswith(".parquet") if above != folders else _A_PART.fullmatch(file)
    return "/".join(above) if is_a_part else None


def _of_parts(folder: str, parts: _Files) -> ScannedTable:
    from .parquet import parquet_table

    first, path = parts[0]
    name = folder or path.absolute().parents[first.count("/")].name
    with named_faults(name):
        return parquet_table(name, [path for _, path in parts], is_partitioned="=" in first)
