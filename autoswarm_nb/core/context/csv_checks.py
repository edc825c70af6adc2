"""CSV as DuckDB reads it. Where that may not be what the file means, the file is refused, with the cause."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from .tables import quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Left to guess, DuckDB takes # for a comment and an apostrophe for a quote, and types a column by its first rows.
_OPTIONS = """header = true, comment = '', quote = '"', sample_size = -1, hive_partitioning = false"""
_AS_LINES = "auto_detect = false, header = false, quote = '', delim = e'\\x1f', columns = {line: 'VARCHAR'}"
_NUMBER = r"[-+]?\d[\d.,' \x{a0}\x{202f}]*"
_NUMBER_WITH_A_COMMA = r"[-+]?\d[\d.' \x{a0}\x{202f}]*(,\d+)+(\.\d+)?"
_MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\W*", re.IGNORECASE)
_SAY_WHICH = "Say which with pandas.read_csv(path, sep=..., decimal=..., thousands=...), and pass the frame."


class UnreadableFile(Exception):
    """Why a file cannot be trusted to mean what was read, and what to do about it."""


def checked_csv(connection: DuckDBPyConnection, source: str) -> DuckDBPyRelation:
    sniffed = f"SELECT Delimiter, SkipRows, DateFormat, TimestampFormat FROM sniff_csv({source}, {_OPTIONS})"
    [(delimiter, skipped, date_format, time_format)] = connection.sql(sniffed).fetchall()
    connection.execute(f"CREATE TABLE csv AS FROM read_csv({source}, {_OPTIONS})")
    rows = _without_blanks(connection.table("csv"))
    _check_header(rows)
    if skipped:
        _check_skipped(connection.sql(f"FROM read_csv({source}, {_AS_LINES}) LIMIT {skipped}"), rows, delimiter)
    _check_for_units(rows)
    _check_for_a_total(rows)
    for name, kind in zip(rows.columns, map(str, rows.types), strict=True):
        values = rows.project(f"{quoted(name)} AS v").filter("v IS NOT NULL")
        if kind == "VARCHAR":
            _check_commas(name, values)
        elif kind.startswith(("DATE", "TIMESTAMP")):
            _check_dates(name, values, (date_format if kind == "DATE" else time_format) or "%Y")
        elif kind in ("HUGEINT", "BIGNUM") or (kind == "DOUBLE" and _may_be_misread(values, delimiter)):
            as_typed = f"SELECT trim({quoted(name)}) AS v FROM read_csv({source}, {_OPTIONS}, all_varchar = true)"
            _check_floats(name, connection.sql(as_typed))
    return rows


def _without_blanks(rows: DuckDBPyRelation) -> DuckDBPyRelation:
    counts = zip(rows.columns, _one_row(rows, "count(COLUMNS(*))"), strict=True)
    kept = [quoted(name) for name, count in counts if count or not _is_unnamed(name)]
    if not kept:
        raise UnreadableFile("it is empty.")
    return rows.filter(" OR ".join(f"{name} IS NOT NULL" for name in kept)).project(", ".join(kept))


def _check_header(rows: DuckDBPyRelation) -> None:
    first, *others = rows.columns
    if not others and (re.search(r"[,;\t|]|^```", first) or _mostly_separated(rows)):
        raise UnreadableFile(
            f"it reads as one column, {first[:80]!r}, because its lines do not all have the same number of cells. "
            "Remove titles, notes, totals and lines of spaces, and put quotes round any cell that holds the separator."
        )
    if any(map(_is_unnamed, others)):
        raise UnreadableFile(
            f"its first row ({first[:80]!r}, ...) does not name every column. "
            "Remove any title above the header, and give each column a name."
        )


def _check_skipped(lines: DuckDBPyRelation, rows: DuckDBPyRelation, delimiter: str) -> None:
    """DuckDB takes all that comes before a run of wider lines for a title, even if that is most of the table."""
    widths = [line.count(delimiter) + 1 for (line,) in lines.fetchall() if line and delimiter in line.strip(delimiter)]
    if widths and (max(widths) >= len(rows.columns) - 1 or len(widths) > _one_row(rows, "count(*)")[0]):
        raise UnreadableFile(
            f"the line that starts {rows.columns[0][:80]!r} has more cells than those above it. "
            "Put quotes round any cell that holds the separator, and keep one table in a file."
        )


def _mostly_separated(rows: DuckDBPyRelation) -> bool:
    return bool(_one_row(rows, r"count(*) > 2 AND avg(regexp_matches(#1::VARCHAR, '\S[,;\t]\S')::INTEGER) > 0.5")[0])


def _check_for_units(rows: DuckDBPyRelation) -> None:
    """Units under the header turn every column of numbers into text."""
    [(length,)], first = rows.aggregate("count(*)").fetchall(), _row_at(rows, 0)
    if length < 3 or any(_is_number(cell) for cell in first):
        return
    others = _one_row(rows.limit(length, offset=1), "bool_and(TRY_CAST(COLUMNS(*)::VARCHAR AS DOUBLE) IS NOT NULL)")
    units = [cell for cell, numeric in zip(first, others, strict=True) if cell and numeric]
    if len(units) > 1 or any(re.fullmatch(r"[(\[].*[)\]]", unit) for unit in units):
        raise UnreadableFile(
            f"the row under its header holds text, such as {units[0][:40]!r}, above numbers. Remove that row."
        )


def _check_for_a_total(rows: DuckDBPyRelation) -> None:
    """A row of totals would double every sum."""
    [(length,)] = rows.aggregate("count(*)").fetchall()
    if length < 3:
        return
    last = _row_at(rows, length - 1)
    above = _one_row(rows.limit(length - 1), "sum(TRY_CAST(COLUMNS(*)::VARCHAR AS DOUBLE))")
    is_named = any(cell and _TOTAL.fullmatch(cell.strip()) for cell in last)
    sums = sum(
        bool(total) and _is_number(cell) and math.isclose(float(cell), total)
        for cell, total in zip(last, above, strict=True)
    )
    if (is_named and (sums or None in last)) or (sums > 1 and None in last):
        raise UnreadableFile("its last row looks like a total, which would be counted twice. Remove that row.")


def _check_commas(name: str, values: DuckDBPyRelation) -> None:
    all_numbers, example = _one_row(
        values,
        f"bool_and(regexp_full_match(trim(v), $${_NUMBER}$$)), "
        f"min(v) FILTER (regexp_full_match(trim(v), $${_NUMBER_WITH_A_COMMA}$$))",
    )
    if all_numbers and example:
        raise UnreadableFile(
            f"the comma in {example!r}, in column {name!r}, may mark decimals or thousands. {_SAY_WHICH}"
        )


def _may_be_misread(floats: DuckDBPyRelation, delimiter: str) -> bool:
    return delimiter == ";" or bool(_one_row(floats, "max(abs(v)) > 2 ** 53")[0])


def _check_floats(name: str, as_typed: DuckDBPyRelation) -> None:
    all_whole, only_thousands, example = _one_row(
        as_typed,
        r"bool_and(regexp_full_match(v, '\d+')), "
        f"bool_and(regexp_full_match(v, '{_MAYBE_THOUSANDS}')) FILTER ('.' IN v), min(v) FILTER ('.' IN v)",
    )
    if all_whole:
        raise UnreadableFile(
            f"the numbers in column {name!r} are too long to keep every digit. "
            f"Use pandas.read_csv(path, dtype={{{name!r}: str}}), and pass the frame."
        )
    if only_thousands:
        raise UnreadableFile(
            f"the point in {example!r}, in column {name!r}, may mark decimals or thousands. {_SAY_WHICH}"
        )


def _check_dates(name: str, values: DuckDBPyRelation, spelling: str) -> None:
    if spelling.startswith("%Y"):
        return
    settled, example = _one_row(values, f"bool_or(day(v) > 12), strftime(min(v), '{spelling}')")
    if example and (not settled or "%y" in spelling):
        raise UnreadableFile(
            f"the dates in column {name!r}, such as {example!r}, do not show which part is the day. Write them as "
            "2024-12-31, or use pandas.read_csv(path, parse_dates=..., date_format=...), and pass the frame."
        )


def _is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column\d+", name) is not None


def _is_number(cell: str | None) -> bool:
    return re.fullmatch(r"[-+]?\d+(\.\d+)?", cell or "") is not None


def _row_at(rows: DuckDBPyRelation, position: int) -> tuple[Any, ...]:
    return next(iter(rows.limit(1, offset=position).project("COLUMNS(*)::VARCHAR").fetchall()), ())


def _one_row(rows: DuckDBPyRelation, aggregates: str) -> tuple[Any, ...]:
    return rows.aggregate(aggregates).fetchall()[0]
