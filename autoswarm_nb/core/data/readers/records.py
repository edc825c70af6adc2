"""Parquet and JSON, whose values have types of their own. DuckDB reads them."""

from __future__ import annotations

import base64
import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from ..file_notes import FileNotes
from ..frames import FrameTable, table_of
from ..tables import literal, quoted
from .input_file import InputFile, UnreadableFile, check_width, note_encoding

_JSON = "hive_partitioning = false, sample_size = -1, dateformat = 'iso', timestampformat = 'iso'"
_EACH_KEY_A_COLUMN = ", map_inference_threshold = -1, field_appearance_threshold = 0"
_UTC = ("", "UTC", "Etc/UTC", "+00:00")
_FLOAT_DIGITS = 15


def read_parquet(source: InputFile) -> FrameTable:
    with connected() as connection, _on_disk(source.held) as path:
        rows = connection.sql(f"FROM read_parquet({path}, hive_partitioning = false)")
        check_width(len(rows.columns))
        table = _table(rows, FileNotes(source.name, ["Parquet"]))
        zones = zones_of(connection, path) if table.zones else {}
    for name, zone in zones.items():
        if getattr(table.frame.dtypes.get(name), "tz", None):
            # On its own clock, so that its days stay its own beside a table from another zone.
            table.frame[name] = table.frame[name].dt.tz_convert(zone).dt.tz_localize(None)
            table.reading.note(f"{name!r} in the time of {zone}")
            table.reading.hints.append(f"{name} is local time in {zone}.")
    return table


def read_json(source: InputFile) -> FrameTable:
    text, encoding = source.text()
    with connected() as connection, _on_disk(_whole_characters(text).encode()) as path:
        rows = connection.sql(f"FROM read_json({path}, {_JSON})")
        if rows.columns == ["json"]:
            rows = connection.sql(f"FROM read_json({path}, {_JSON}{_EACH_KEY_A_COLUMN})")
        check_width(len(rows.columns))
        kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
        doubtful = [name for name, kind in kinds.items() if kind in ("DOUBLE", "JSON")]
        table = _table(rows, FileNotes(source.name, ["JSON records"]))
        note_encoding(encoding, table.reading)
        # Values of mixed types would keep their quotes, and long ids would be rounded.
        for name, cells in _as_written(connection, path, doubtful).items():
            if kinds[name] == "JSON" or cells.str.fullmatch(r"-?\d{17,}").any():
                table.frame[name] = cells
    return table


def _whole_characters(text: str) -> str:
    """JSON text with U+FFFD for each escaped lone surrogate, such as the half of an emoji that a cut leaves."""
    half = r"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w"
    return re.sub(half, lambda found: found[1] or "\ufffd", text) if "\\ud" in text or "\\uD" in text else text


def _as_written(connection: duckdb.DuckDBPyConnection, path: str, names: list[str]) -> dict[str, Any]:
    if not names:
        return {}
    columns = ", ".join(f"{quoted(name)}: 'VARCHAR'" for name in names)
    cells = connection.sql(f"FROM read_json({path}, hive_partitioning = false, columns = {{{columns}}})").df()
    return {name: cells[name] for name in names if cells[name].notna().any()}


def _table(rows: duckdb.DuckDBPyRelation, notes: FileNotes) -> FrameTable:
    kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
    casts = {name: kind for name, kind in kinds.items() if kind.startswith(("DATE", "DECIMAL")) and "[" not in kind}
    # pandas would get these as floats.
    wide = [name for name, kind in kinds.items() if _is_too_long_for_a_float(rows, name, kind)]
    held = {name: "BIGINT" for name, kind in kinds.items() if kind == "HUGEINT"} | dict.fromkeys(wide, "VARCHAR")
    if held:
        changed = ", ".join(f"{quoted(name)}::{kind} AS {quoted(name)}" for name, kind in held.items())
        rows = rows.project(f"* REPLACE ({changed})")
    casts |= {name: kinds[name] for name in wide}
    table = table_of(rows.df())
    return FrameTable(table.frame, casts, table.zones & {"UTC"}, notes)


def _is_too_long_for_a_float(rows: duckdb.DuckDBPyRelation, name: str, kind: str) -> bool:
    if not re.fullmatch(r"U?HUGEINT|DECIMAL\(.*\)", kind):
        return False
    digits = rf"length(trim(regexp_replace({quoted(name)}::VARCHAR, '\D', '', 'g'), '0'))"
    [(longest, largest)] = rows.aggregate(f"max({digits}), max(abs({quoted(name)}))").fetchall()
    return longest is not None and (longest > _FLOAT_DIGITS or largest >= 10**_FLOAT_DIGITS)


def zones_of(connection: duckdb.DuckDBPyConnection, path: str) -> dict[str, str]:
    """The time zone of each column, from the Arrow schema that pandas and polars add. Parquet itself stores UTC."""
    import nanoarrow

    stored = f"SELECT value FROM parquet_kv_metadata({path}) WHERE key = 'ARROW:schema'"
    for (encoded,) in connection.sql(stored).fetchall():
        with nanoarrow.ArrayStream.from_readable(base64.b64decode(encoded)) as stream:
            return {field.name: field.timezone for field in stream.schema.fields if (field.timezone or "") not in _UTC}
    return {}


@contextmanager
def connected() -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        cause = re.sub(r""" (in )?file ['"].*?['"]""", "", re.split(r"\n\s*\n|Possible|Try ", str(error))[0])
        raise UnreadableFile(" ".join(cause.split())[:500]) from None


@contextmanager
def _on_disk(held: Path | bytes) -> Iterator[str]:
    """A path to the data, as an SQL literal."""
    with TemporaryDirectory() as folder:
        if isinstance(held, bytes):
            (path := Path(folder, "data")).write_bytes(held)
        else:
            path = held
        yield in_sql(path)


def in_sql(path: Path) -> str:
    """The path as an SQL literal: absolute and escaped, so never taken for a URL or a pattern."""
    return literal(glob.escape(str(path.absolute())))
