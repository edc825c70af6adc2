"""Files as text or as tables. DuckDB does the reading; what it could have misread is refused, with the cause."""

from __future__ import annotations

import glob
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..limits import MAX_TASK_CHARS
from .tables import Table, quoted, table_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_READERS = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".jsonl": "json", ".ndjson": "json"}
_CSV_OPTIONS = "header = true, comment = '', sample_size = -1"
_NUMBER_WITH_A_COMMA = r"[-+]?\d[\d.' \x{a0}\x{202f}]*(,\d+)+(\.\d+)?"
_NUMBER = r"[-+]?\d[\d.,' \x{a0}\x{202f}]*"
_NOT_UTF8 = "it is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8), or load it yourself and pass the result."


class _Doubt(Exception):
    """Why a file cannot be trusted to mean what was read, and what to do about it."""


def holds_a_table(path: Path) -> bool:
    return _reader(path) is not None


def read(path: Path) -> str | Table:
    path = path.expanduser()
    if not path.is_file():
        cause = "is a directory. Name a file in it" if path.is_dir() else f"does not exist (looked from {Path.cwd()})"
        raise FileNotFoundError(f"{path} {cause}.")
    try:
        return _table(path) if holds_a_table(path) else _text(path)
    except _Doubt as doubt:
        raise ValueError(f"Cannot use {path.name}: {doubt}") from None


def _reader(path: Path) -> str | None:
    return _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _text(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise _Doubt("it is a workbook. Load a sheet with pandas.read_excel, and pass the frame.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TASK_CHARS + 1)
    except UnicodeDecodeError:
        raise _Doubt(_NOT_UTF8) from None
    if "\0" in text:
        raise _Doubt(_NOT_UTF8)
    return text


def _table(path: Path) -> Table:
    import duckdb

    if not path.stat().st_size:
        raise _Doubt("it is empty.")
    # An absolute path is never taken for a URL, and an escaped one never for a pattern.
    source = "'" + glob.escape(str(path.absolute())).replace("'", "''") + "'"
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            if (reader := _reader(path)) == "csv":
                rows = _csv(connection, source)
            else:
                sampling = ", sample_size = -1" if reader == "json" else ""
                rows = connection.sql(f"FROM read_{reader}({source}, hive_partitioning = false{sampling})")
            table = table_of(rows.df())
            kinds = zip(table.columns, map(str, rows.types), strict=True)
            return Table(
                table.frame,
                {name: kind for name, kind in kinds if kind.startswith(("DATE", "DECIMAL")) and "[" not in kind},
            )
    except duckdb.Error as error:
        if re.search("unicode|utf-8|utf-16", str(error), re.IGNORECASE):
            raise _Doubt(_NOT_UTF8) from None
        raise _Doubt(" ".join(re.split(r"\n\s*\n|Possible|The search space", str(error))[0].split())[:500]) from None


def _csv(connection: DuckDBPyConnection, source: str) -> DuckDBPyRelation:
    sniffed = f"SELECT DateFormat, TimestampFormat FROM sniff_csv({source}, {_CSV_OPTIONS})"
    [(date_format, time_format)] = connection.sql(sniffed).fetchall()
    connection.execute(f"CREATE TABLE csv AS FROM read_csv({source}, {_CSV_OPTIONS}, hive_partitioning = false)")
    rows = connection.table("csv")
    rows = rows.filter(" OR ".join(f"{quoted(name)} IS NOT NULL" for name in rows.columns))
    rows = _without_blank_columns(rows)
    _check_header(rows.columns)
    for name, kind in zip(rows.columns, map(str, rows.types), strict=True):
        values = rows.project(f"{quoted(name)} AS v").filter("v IS NOT NULL")
        if kind == "VARCHAR":
            _check_numbers(name, values)
        elif kind.startswith(("DATE", "TIMESTAMP")):
            _check_dates(name, values, (date_format if kind == "DATE" else time_format) or "%Y")
    return rows


def _without_blank_columns(rows: DuckDBPyRelation) -> DuckDBPyRelation:
    counts = zip(rows.columns, _one_row(rows, "count(COLUMNS(*))"), strict=True)
    kept = [name for name, count in counts if count or not _is_unnamed(name)]
    if not kept:
        raise _Doubt("it is empty.")
    return rows.project(", ".join(map(quoted, kept)))


def _check_header(names: list[str]) -> None:
    if len(names) == 1 and re.search(r"[,;\t|]", names[0]):
        raise _Doubt(
            f"it reads as one column, {names[0][:80]!r}, because its rows do not all have the same number of cells. "
            "Remove titles, notes and totals, and put quotes round any cell that holds the separator."
        )
    if any(map(_is_unnamed, names[1:])):
        raise _Doubt(
            f"its first row ({names[0][:80]!r}, ...) does not name every column. "
            "Remove any title above the header, and give each column a name."
        )


def _check_numbers(name: str, values: DuckDBPyRelation) -> None:
    all_numbers, example = _one_row(
        values,
        f"bool_and(regexp_full_match(trim(v), $${_NUMBER}$$)), "
        f"min(v) FILTER (regexp_full_match(trim(v), $${_NUMBER_WITH_A_COMMA}$$))",
    )
    if all_numbers and example:
        raise _Doubt(
            f"the numbers in {name!r} have a comma, as in {example!r}, which may mark decimals or thousands. "
            "Say which with pandas.read_csv(path, sep=..., decimal=..., thousands=...), and pass the frame."
        )


def _check_dates(name: str, values: DuckDBPyRelation, spelling: str) -> None:
    if spelling.startswith("%Y"):
        return
    settled, example = _one_row(values, f"bool_or(day(v) > 12), strftime(first(v), '{spelling}')")
    if example and (not settled or "%y" in spelling):
        raise _Doubt(
            f"the dates in {name!r}, such as {example!r}, do not show which part is the day. Write them as 2024-12-31, "
            "or say so with pandas.read_csv(path, parse_dates=..., date_format=...), and pass the frame."
        )


def _is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column\d+", name) is not None


def _one_row(rows: DuckDBPyRelation, aggregates: str) -> tuple[Any, ...]:
    return rows.aggregate(aggregates).fetchall()[0]
