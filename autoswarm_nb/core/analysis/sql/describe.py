"""Tables as a model reads them, whatever their size: a definition with keys, nulls, ranges and values for each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ...base.figures import counted, first_few
from ...base.prompts import prompt_text
from ...data.database import Database
from ...data.databases.table import DatabaseTable
from ...data.tables import GLANCE_ROWS, Table, literal
from ...models.profile import TableDetail
from ..excerpt import csv_line, cut
from .facts import ColumnFacts, column_facts, first_rows
from .keys import foreign_keys, primary_key
from .names import ColumnRef, Keys, dialect_of, in_sql, joining, table_in_sql

_MOST_NAMES = 30
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{5,}")
_NO_AMOUNT = re.compile(r"phone|fax|mobile|zip|post|code|(?:^|[\W_])id$", re.IGNORECASE)


def measure(tables: Mapping[str, Table], bounds: TableDetail) -> None:
    """Measure each table before anything else reads it, so that one that cannot be read is named."""
    for name, table in tables.items():
        with reading(name):
            column_facts(table, bounds)


def as_definition(name: str, tables: Mapping[str, Table], bounds: TableDetail, keys: Keys) -> str:
    """CREATE TABLE, which is the form that models have read most."""
    table = tables[name]
    dialect, primary = dialect_of(table), primary_key(table)

    def listed(columns: Iterable[str]) -> str:
        return ", ".join(in_sql(column, dialect) for column in columns)

    def referring(other: str, columns: Iterable[str]) -> str:
        spelt = ", ".join(in_sql(column, dialect_of(tables[other])) for column in columns)
        return f" REFERENCES {table_in_sql(tables[other], other)}({spelt})"

    def line(column: ColumnFacts) -> str:
        ref = ColumnRef(name, column.name)
        key = referring(keys[ref].table, [keys[ref].column]) if ref in keys else ""
        is_primary = primary == (column.name,) if primary else ref in keys.values()
        key = key or (" PRIMARY KEY" if is_primary else "")
        remarks = _remarks(column, table, bounds, is_key=bool(key))
        return f"  {cut(in_sql(column.name, dialect), 200)} {column.kind}{key},{remarks and f' -- {remarks}'}"

    lines = lines_that_fit(map(line, column_facts(table, bounds)), bounds.part_chars)
    shown, rest = table.columns[: len(lines)], table.columns[len(lines) :]
    if rest:
        lines.append(cut(f"  -- and {len(rest):,} more: {listed(rest)}", bounds.part_chars // 4))
    if primary[1:]:
        lines.append(f"  PRIMARY KEY ({listed(primary)}),")
    for columns, other, refers_to in foreign_keys(name, tables):
        if columns[1:]:
            lines.append(f"  FOREIGN KEY ({listed(columns)}){referring(other, refers_to)},")
    head = f"CREATE TABLE {table_in_sql(table, name)} ( -- {_size(table)}"
    return "\n".join([head, *lines, ");", *_notes(table, bounds), *sample(table, shown, bounds)])


def as_outline(name: str, tables: Mapping[str, Table], bounds: TableDetail, keys: Keys) -> str:
    """The same facts in another form, for a second analyst, who is then less likely to make the first one's slips."""
    table = tables[name]
    dialect = dialect_of(table)

    def line(column: ColumnFacts) -> str:
        is_key = (ref := ColumnRef(name, column.name)) in keys or ref in keys.values()
        remarks = _remarks(column, table, bounds, is_key=is_key)
        return f"- {cut(in_sql(column.name, dialect), 200)} ({column.kind.lower()}){remarks and f': {remarks}'}"

    lines = lines_that_fit(map(line, column_facts(table, bounds)), bounds.part_chars)
    if rest := table.columns[len(lines) :]:
        lines.append(cut(f"- and {', '.join(in_sql(column, dialect) for column in rest)}", bounds.part_chars // 4))
    joins = [joining(ref, key, tables) for ref, key in keys.items() if ref.table == name]
    head = f"SELECT ... FROM {table_in_sql(table, name)} gives {_size(table)}, with these columns:"
    return "\n".join([head, *lines, *(f"Join on {join}" for join in joins), *_notes(table, bounds)])


def in_one_line(table: Table, name: str, bounds: TableDetail) -> str:
    columns = ", ".join(in_sql(column, dialect_of(table)) for column in table.columns)
    return cut(f"{table_in_sql(table, name)}({columns})", bounds.part_chars)


def sample(table: Table, columns: list[str], bounds: TableDetail) -> list[str]:
    """The rows that a description shows, which are all of a short table."""
    if not (bounds.rows and table.samples) or (seen := table.glance.rows) is None:
        return []
    if not (columns := [name for name in columns if name in seen.columns]):
        return []
    rows = first_rows(seen, columns, seen.length if seen.length <= bounds.whole_rows else bounds.rows, bounds)
    lines = lines_that_fit([csv_line(columns), *map(csv_line, rows)], bounds.part_chars)
    if not (count := len(lines) - 1):
        return []
    return ["All rows:" if count == seen.length else f"The first {counted(count, 'row')}:", *lines]


def where_queries_run(tables: Mapping[str, Table]) -> str:
    """Which dialect to write. It is empty for frames and files alone."""
    homes: dict[Database | None, list[str]] = {}
    for name, table in tables.items():
        homes.setdefault(table.database, []).append(name)
    databases = [database for database in homes if database]
    if len(homes) == 1:
        return "".join(f"These tables are in {own.product}, so write its dialect of SQL." for own in databases)
    places = (f"The {own.product} database {own.name} has {first_few(homes[own], _MOST_NAMES)}." for own in databases)
    return f"{' '.join(places)} {prompt_text('analysis/several_sources')}"


def _size(table: Table) -> str:
    if not isinstance(table, DatabaseTable):
        return counted(table.length, "row")
    rows, is_whole = table.glance
    if rows and is_whole:
        return counted(rows.length, "row")
    if table.length > GLANCE_ROWS:  # rounded, so that a table's daily growth does not change every request
        return f"roughly {float(f'{table.length:.2g}'):,.0f} rows, by an estimate"
    return f"over {GLANCE_ROWS:,} rows" if rows else "an unknown number of rows"


def lines_that_fit(lines: Iterable[str], room: int) -> list[str]:
    """The first line, and as many more as fit."""
    first, *others = lines
    kept = [cut(first, room)]
    room -= len(kept[0])
    for line in others:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def _remarks(column: ColumnFacts, table: Table, bounds: TableDetail, *, is_key: bool) -> str:
    facts = [cut(" ".join(column.comment.split()), 2 * bounds.cell_chars)] if column.comment.strip() else []
    if column.nulls:
        facts.append(f"{column.nulls:,} null")
    if column.ends and not is_key:
        facts.append(" to ".join(map(_shortened, column.ends)))
    if column.looks_numeric and not _NO_AMOUNT.search(column.name):
        facts.append("numbers or dates held as text, so convert before comparing")
    values = [literal(" ".join(value.splitlines())) for value in column.values]
    length = seen.length if (seen := table.glance.rows) else 0
    if column.has_few and column.is_partial:
        facts.append(f"its first rows have {', '.join(values)}")
    # Where room is short, a list of values that never repeat is not worth it.
    elif column.has_few and (bounds.rows or len(values) < length - column.nulls):
        facts.append(f"one of {', '.join(values)}")
    elif values:
        facts.append(f"e.g. {', '.join(values[: bounds.examples])}")
    return "; ".join(facts)


def _shortened(end: str) -> str:
    if _LONG_DECIMAL.fullmatch(end):
        return str(round(number, 4)) if abs(number := float(end)) >= 1 else f"{number:.4g}"
    return end.removesuffix(" 00:00:00")


def _notes(table: Table, bounds: TableDetail) -> list[str]:
    """What the file said that the cells do not, such as a title with the unit."""
    notes = [*(f"The file says: {caption}" for caption in table.reading.captions), *table.reading.hints]
    notes = [*table.reading.cautions, *notes]
    if isinstance(table, DatabaseTable) and table.entry.comment.strip():
        notes.append(table.entry.comment)
    return (
        [
            f"-- {cut(' '.join(note.split()), bounds.part_chars // 4)}"
            for note in lines_that_fit(notes, bounds.part_chars // 2)
        ]
        if notes
        else []
    )


@contextmanager
def reading(name: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise ValueError(f"DuckDB cannot read {name}. {str(error).splitlines()[0]}") from None
