"""What a description says of a table, measured once: each column's type, nulls, range and values."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ...data.database import Column
from ...data.databases.table import DatabaseTable
from ...data.tables import Table, quoted, sealed
from ...models.profile import TableDetail
from ..excerpt import Row, cut
from .query import text_rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_GLANCE_ROWS = 1_000
_COMMON_VALUES = 3
_UNORDERED = ("list", "array", "struct", "map", "union", "blob", "variant")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[\dT:. +Z…-]*$")
_NUMBER_OR_DATE = r"\W{0,3}\d[\d\W]*|(\d+\W)?[A-Z][a-z]{2,8}\W(\d+\W+)?\d{4}"


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    kind: str
    nulls: int
    ends: tuple[str, str] | None = None
    """The least and the greatest value, of a column that is not text."""
    values: tuple[str, ...] = ()
    """Of text: all its values if it `has_few`, and otherwise the commonest of its first rows."""
    has_few: bool = False
    looks_numeric: bool = False
    """It is text, and most of it spells numbers or dates."""
    date_ends: tuple[str, str] | None = None
    """The least and the greatest, of texts that are all ISO dates."""
    comment: str = ""
    is_partial: bool = False
    """Only the table's first rows were seen."""


_measured: WeakKeyDictionary[Table, dict[TableDetail, list[ColumnFacts]]] = WeakKeyDictionary()


def column_facts(table: Table, bounds: TableDetail) -> list[ColumnFacts]:
    """Of as many columns as the bounds allow. A large table is known only by its first rows."""
    rows, is_whole = table.glance
    measured = {facts.name: facts for facts in measured_facts(rows, bounds)} if rows else {}
    if isinstance(table, DatabaseTable):
        every = [_as_declared(column, measured.get(column.name), table) for column in table.visible[: bounds.columns]]
    else:
        every = list(measured.values())
    if not is_whole:
        every = [replace(facts, nulls=0, ends=None, is_partial=True) for facts in every]
    return every if table.samples else [replace(facts, ends=None, values=(), has_few=False) for facts in every]


def measured_facts(table: Table, bounds: TableDetail) -> list[ColumnFacts]:
    """Of every row of a table that DuckDB can scan."""
    known = _measured.setdefault(table, {})
    if bounds not in known:
        # Each query of a frame inspects all its columns, so each column is measured as a table of its own.
        alone = {f"c{number}": table.only([name]) for number, name in enumerate(table.columns[: bounds.columns])}
        with sealed(alone) as connection:
            known[bounds] = [_column(connection.table(view), table.length, bounds) for view in alone]
    return known[bounds]


def first_rows(table: Table, columns: list[str], count: int, bounds: TableDetail) -> list[Row]:
    with sealed({"t": table.only(columns)}) as connection:
        return text_rows(connection.table("t"), count, bounds.cell_chars)


def _as_declared(column: Column, measured: ColumnFacts | None, table: DatabaseTable) -> ColumnFacts:
    facts = replace(
        measured or ColumnFacts(column.name, "", 0), kind=cut(column.kind.upper(), 80), comment=column.comment
    )
    # SQLite has no dates but these texts, and a cast would spoil them.
    if table.database.dialect == "sqlite" and facts.date_ends:
        return replace(facts, ends=facts.date_ends, values=(), has_few=False, looks_numeric=False)
    return facts


def _column(rows: DuckDBPyRelation, length: int, bounds: TableDetail) -> ColumnFacts:
    [name] = rows.columns
    values = rows.project(f"{quoted(name)} AS v").filter("v IS NOT NULL")
    kind = values.types[0]
    is_text = kind.id in ("varchar", "enum", "null")
    has_range = not is_text and kind.id not in _UNORDERED
    ends = "min(v)::VARCHAR, max(v)::VARCHAR" if has_range else "NULL, NULL"
    [(count, least, most)] = values.aggregate(f"count(*), {ends}").fetchall()
    if not (count and is_text):
        spelt = "VARCHAR" if is_text else cut(str(kind), 80)
        return ColumnFacts(name, spelt, length - count, (least, most) if count and has_range else None)
    texts, longest = values.project("v::VARCHAR AS v"), bounds.cell_chars // 2
    glance = texts.limit(_GLANCE_ROWS)
    numeric = f"avg(regexp_full_match(v, '{_NUMBER_OR_DATE}')::INTEGER)"
    [(kinds, share)] = glance.aggregate(f"count(DISTINCT v), {numeric}").fetchall()
    shown = text_rows(texts.distinct().order("v"), bounds.values + 1, longest) if kinds <= bounds.values else []
    if not (has_few := 0 < len(shown) <= bounds.values):
        shown = text_rows(glance.aggregate("v, count(*) AS n", "v").order("n DESC, v"), _COMMON_VALUES, longest)
    examples = tuple(str(row[0]) for row in shown)
    is_dated = all(_ISO_DATE.match(text) for text in examples)
    dates = texts.aggregate("min(v), max(v)").fetchall()[0] if is_dated else ()
    date_ends = dates if dates and all(map(_ISO_DATE.match, dates)) else None
    return ColumnFacts(name, "VARCHAR", length - count, None, examples, has_few, share > 0.5, date_ends)
