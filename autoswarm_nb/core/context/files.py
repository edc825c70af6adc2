"""Files as text or as tables. DuckDB reads the tables."""

from __future__ import annotations

import glob
import re
from pathlib import Path

from ..base.limits import MAX_TASK_CHARS
from .csv_checks import UnreadableFile, checked_csv
from .tables import Table, table_of

_READERS = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".jsonl": "json", ".ndjson": "json"}
_NOT_UTF8 = "it is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8), or load it yourself and pass the result."


def read(path: Path) -> str | Table:
    path = path.expanduser()
    if not path.is_file():
        cause = "is a directory. Name a file in it" if path.is_dir() else f"does not exist (looked from {Path.cwd()})"
        raise FileNotFoundError(f"{path} {cause}.")
    try:
        if not path.stat().st_size:
            raise UnreadableFile("it is empty.")
        return _table(path) if _reader(path) else _text(path)
    except UnreadableFile as fault:
        raise ValueError(f"Cannot use {path.name}: {fault}") from None


def _reader(path: Path) -> str | None:
    return _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _text(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UnreadableFile("it is a workbook. Load a sheet with pandas.read_excel, and pass the frame.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TASK_CHARS + 1)
    except UnicodeDecodeError:
        raise UnreadableFile(_NOT_UTF8) from None
    if "\0" in text:
        raise UnreadableFile(_NOT_UTF8)
    return text


def _table(path: Path) -> Table:
    import duckdb

    # An absolute path is never taken for a URL, and an escaped one never for a pattern.
    source = "'" + glob.escape(str(path.absolute())).replace("'", "''") + "'"
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            if (reader := _reader(path)) == "csv":
                rows = checked_csv(connection, source)
            else:
                options = ", sample_size = -1, dateformat = 'iso', timestampformat = 'iso'" if reader == "json" else ""
                rows = connection.sql(f"FROM read_{reader}({source}, hive_partitioning = false{options})")
            table = table_of(rows.df())
            kinds = zip(table.columns, map(str, rows.types), strict=True)
            return Table(
                table.frame,
                {name: kind for name, kind in kinds if kind.startswith(("DATE", "DECIMAL")) and "[" not in kind},
            )
    except duckdb.Error as error:
        raise UnreadableFile(_cause(str(error))) from None


def _cause(message: str) -> str:
    if re.search("Invalid unicode|not utf-8 encoded|UTF-16 BOM", message):
        return _NOT_UTF8
    if "Error when sniffing" in message:
        return "its line ends, quotes or numbers of cells vary from row to row. Save it again as CSV UTF-8."
    return " ".join(re.split(r"\n\s*\n|Possible", message)[0].split())[:500]
