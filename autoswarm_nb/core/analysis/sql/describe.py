"""Tables as a model reads them, whatever their size: a definition with keys, nulls, ranges and values for each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ...base.figures import counted
from ...data.tables import Table, sealed
from ...models.profile import TableDetail
from ..excerpt import csv_line, cut
from .facts import ColumnFacts, column_facts, first_rows, in_sql
from .keys import ColumnRef, find_keys
from .links import Keys, dotted
from .values import literal

_LONG_DECIMAL = re.compile(r"-?\d+\.\d{5,}")
_NO_AMOUNT = re.compile(r"phone|fax|mobile|zip|post|code|(?:^|[\W_])id$", re.IGNORECASE)


def measured_keys(tables: Mapping[str, Table], bounds: TableDetail) -> Keys:
    """The keys that join the tables. Each table is measured first, so that one that cannot be read is named."""
    for name, table in tables.items():
        with _reading(name):
            column_facts(table, bounds)
    if len(tables) < 2:
        return {}
    with _reading("the tables"), sealed(tables) as connection:
        return find_keys(connection, {name: table.columns for name, table in tables.items()})


def as_definition(table: Table, name: str, bounds: TableDetail, keys: Keys) -> str:
    """CREATE TABLE, which is the form that models have read most."""

    def line(column: ColumnFacts) -> str:
        ref = ColumnRef(name, column.name)
        key = f" REFERENCES {in_sql(keys[ref].table)}({in_sql(keys[ref].column)})" if ref in keys else ""
        key = key or (" PRIMARY KEY" if ref in keys.values() else "")
        remarks = _remarks(column, table.length, bounds, is_key=bool(key))
        return f"  {cut(in_sql(column.name), 200)} {column.kind}{key},{remarks and f' -- {remarks}'}"

    lines = lines_that_fit(map(line, column_facts(table, bounds)), bounds.part_chars)
    shown, rest = table.columns[: len(lines)], table.columns[len(lines) :]
    if rest:
        lines.append(cut(f"  -- and {len(rest):,} more: {', '.join(map(in_sql, rest))}", bounds.part_chars // 4))
    head = f"CREATE TABLE {in_sql(name)} ( -- {counted(table.length, 'row')}"
    return "\n".join([head, *lines, ");", *_notes(table, bounds), *sample(table, shown, bounds)])


def as_outline(table: Table, name: str, bounds: TableDetail, keys: Keys) -> str:
    """The same facts in another form, for a second analyst, who is then less likely to make the first one's slips."""

    def line(column: ColumnFacts) -> str:
        is_key = (ref := ColumnRef(name, column.name)) in keys or ref in keys.values()
        remarks = _remarks(column, table.length, bounds, is_key=is_key)
        return f"- {cut(in_sql(column.name), 200)} ({column.kind.lower()}){remarks and f': {remarks}'}"

    lines = lines_that_fit(map(line, column_facts(table, bounds)), bounds.part_chars)
    if rest := table.columns[len(lines) :]:
        lines.append(cut(f"- and {', '.join(map(in_sql, rest))}", bounds.part_chars // 4))
    joins = [f"{dotted(ref)} = {dotted(key)}" for ref, key in keys.items() if ref.table == name]
    head = f"SELECT ... FROM {in_sql(name)} gives {counted(table.length, 'row')}, with these columns:"
    return "\n".join([head, *lines, *(f"Join on {join}" for join in joins), *_notes(table, bounds)])


def in_one_line(table: Table, name: str, bounds: TableDetail) -> str:
    return cut(f"{in_sql(name)}({', '.join(map(in_sql, table.columns))})", bounds.part_chars)


def sample(table: Table, columns: list[str], bounds: TableDetail) -> list[str]:
    rows = first_rows(table, columns, bounds) if bounds.rows else []
    lines = lines_that_fit([csv_line(columns), *map(csv_line, rows)], bounds.part_chars)
    if not (count := len(lines) - 1):
        return []
    return ["All rows:" if count == table.length else f"The first {counted(count, 'row')}:", *lines]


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


def _remarks(column: ColumnFacts, length: int, bounds: TableDetail, *, is_key: bool) -> str:
    facts = [f"{column.nulls:,} null"] if column.nulls else []
    if column.ends and not is_key:
        facts.append(" to ".join(map(_shortened, column.ends)))
    if column.looks_numeric and not _NO_AMOUNT.search(column.name):
        facts.append("numbers or dates held as text, so convert before comparing")
    values = [literal(" ".join(value.splitlines())) for value in column.values]
    # Where room is short, a list of values that never repeat is not worth it.
    if column.has_few and (bounds.rows or len(values) < length - column.nulls):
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
    return (
        [
            f"-- {cut(' '.join(note.split()), bounds.part_chars // 4)}"
            for note in lines_that_fit(notes, bounds.part_chars // 2)
        ]
        if notes
        else []
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise ValueError(f"DuckDB cannot read {name}. {str(error).splitlines()[0]}") from None
