"""A large CSV file as a scanned table, if it is so clean that DuckDB reads it just as our own reader would."""

from __future__ import annotations

import csv
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..file_notes import stamp_of
from ..frames import FrameTable
from ..readers.delimited import read_delimited
from ..readers.input_file import InputFile, UnreadableFile
from ..readers.records import connected, in_sql
from ..scratch import ScratchFile
from ..tables import literal, quoted, sealed
from .table import ScannedTable

_END_BYTES = 500_000
_A_TOTAL = re.compile(rb"(?i)\b(total|sum)")
_WHOLE = r"-?(0|[1-9]\d{0,14})"
_SPELLINGS = {
    "BIGINT": r"-?(0|[1-9]\d{0,17})",
    "DOUBLE": rf"{_WHOLE}(\.\d+)?([eE][-+]?\d+)?",
    "DATE": r"\d{4}-\d\d-\d\d",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?",
    "BOOLEAN": "(?i)true|false",
}
_WIDER = {"BIGINT": "DOUBLE", "DATE": "TIMESTAMP"}


def delimited_table(name: str, path: Path) -> ScannedTable:
    """Raises UnreadableFile, with the cause, for a file that is not clean."""
    return _checked(name, path.absolute(), stamp_of(path))


@lru_cache(maxsize=32)
def _checked(name: str, path: Path, stamp: object) -> ScannedTable:
    """The check takes one pass over the file, so it is made once for each state of it."""
    ends = _both_ends(path)
    sample, *others = read_delimited(InputFile(name, ends)).values()
    header = ends.decode("utf-8-sig", errors="replace").splitlines()[0]
    separator = next((mark for mark in ",;\t|" if next(csv.reader([header], delimiter=mark)) == sample.columns), None)
    told = sample.reading
    if separator is None or others or told.warnings or told.captions or told.hints:
        raise UnreadableFile(told.warning or "its first line is not a plain header, or its cells have units.")
    if _A_TOTAL.search(ends.rstrip().rpartition(b"\n")[2]):
        raise UnreadableFile("its last line may be a total.")
    kinds = _kinds_of(sample)
    (copy := ScratchFile(".csv")).path.write_bytes(ends)
    _fitting(copy.path, separator, kinds)
    if _table(copy.path, separator, kinds, sample.length).fingerprint != sample.fingerprint:
        raise UnreadableFile("its cells are not written in the plain form.")
    table = _table(path, separator, *_fitting(path, separator, kinds))
    told.note("scanned in place")
    return replace(table, reading=told)


def _both_ends(path: Path) -> bytes:
    """The first and the last rows. A line break after an odd number of quotes lies within a cell."""
    with path.open("rb") as file:
        first = file.read(_END_BYTES).splitlines(keepends=True)[:-1]
        file.seek(max(path.stat().st_size - _END_BYTES, sum(map(len, first)) - 1, 0))
        last = file.read().splitlines(keepends=True)[1:]
    while b"".join(first).count(b'"') % 2:
        first.pop()
    while b"".join(last).count(b'"') % 2:
        del last[0]
    return b"".join(first + last)


def _kinds_of(sample: FrameTable) -> dict[str, str]:
    with sealed({"sample": sample}) as connection:
        found = [kind.id.upper().partition("_")[0] for kind in connection.table("sample").types]
    return {name: kind if kind in _SPELLINGS else "VARCHAR" for name, kind in zip(sample.columns, found, strict=True)}


def _fitting(path: Path, separator: str, kinds: dict[str, str]) -> tuple[dict[str, str], int]:
    """The types that hold every cell of the file, and its count of rows."""
    tried = [(name, own) for name, kind in kinds.items() for own in (kind, _WIDER.get(kind)) if own in _SPELLINGS]
    misfits = (f"min({quoted(name)}) FILTER (NOT {_fits(quoted(name), str(kind))})" for name, kind in tried)
    filled = f"count(coalesce({', '.join(map(quoted, kinds))}))"
    texts = _source(path, separator, dict.fromkeys(kinds, "VARCHAR"))
    with connected() as connection:
        [(count, filled, *cells)] = connection.sql(
            f"SELECT count(*), {filled}, {', '.join(misfits)} FROM {texts}"
        ).fetchall()
    if filled != count:
        raise UnreadableFile("it has empty rows.")
    odd, fitting = dict(zip(tried, cells, strict=True)), dict(kinds)
    for name, kind in kinds.items():
        if odd.get((name, kind)) is not None:
            if (cell := odd.get((name, _WIDER.get(kind, kind)), odd[name, kind])) is not None:
                raise UnreadableFile(f"the column {name!r} holds {cell[:40]!r} among its other values.")
            fitting[name] = _WIDER[kind]
    return fitting, count


def _fits(cell: str, kind: str) -> str:
    is_spelt = f"regexp_full_match({cell}, '{_SPELLINGS[kind]}')"
    return f"({is_spelt} AND TRY_CAST({cell} AS {kind}) IS NOT NULL)" if kind in ("DATE", "TIMESTAMP") else is_spelt


def _table(path: Path, separator: str, kinds: dict[str, str], count: int) -> ScannedTable:
    return ScannedTable(tuple(kinds), count, f"SELECT * FROM {_source(path, separator, kinds)}", (path,))


def _source(path: Path, separator: str, kinds: dict[str, str]) -> str:
    columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in kinds.items())
    options = f"""delim = '{separator}', quote = '"', escape = '"', header = true, columns = {{{columns}}}"""
    return f"read_csv({in_sql(path)}, auto_detect = false, hive_partitioning = false, {options})"
