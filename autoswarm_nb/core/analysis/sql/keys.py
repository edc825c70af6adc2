"""Which columns join the tables. Where no keys are declared, as in frames, they are inferred from names and values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary
from weakref import ref as weak

from ...data.databases.table import DatabaseTable
from ...data.tables import Table, quoted, sealed
from .names import ColumnRef, Keys

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MANY_TABLES = 30
"""Of more tables than this, only those that a question needs are looked at."""

_SAMPLE_ROWS = 1_000
_LEAST_SHARE_FOUND = 0.8
"""Real data has orphans."""
_MOST_NAMESAKES = 12
GENERIC_NAMES = frozenset({"id", "name", "title", "description", "date", "index", "value", "code", "key"})
_KEY_ENDING = re.compile(r"(id|key|code|no|nr|number|sku)$")


_known: WeakKeyDictionary[Table, dict[object, Keys]] = WeakKeyDictionary()


def keys_of(tables: Mapping[str, Table]) -> Keys:
    """They are found once for these tables, however many queries and questions follow."""
    if not tables:
        return {}
    known = _known.setdefault(next(iter(tables.values())), {})
    if (which := tuple((name, weak(table)) for name, table in tables.items())) not in known:
        declared = dict(_declared(tables))
        known[which] = _inferred(tables, declared) | declared
    return known[which]


def primary_key(table: Table) -> tuple[str, ...]:
    """The declared one, unless a part of it is hidden."""
    keys = table.entry.keys if isinstance(table, DatabaseTable) else []
    return next((key.columns for key in keys if not key.table and {*key.columns} <= {*table.columns}), ())


def foreign_keys(name: str, tables: Mapping[str, Table]) -> Iterator[tuple[tuple[str, ...], str, tuple[str, ...]]]:
    """The table's declared ones that can be seen, each as its columns, the other table, and that table's columns."""
    table = tables[name]
    for key in table.entry.keys if isinstance(table, DatabaseTable) else []:
        for other_name, other in tables.items() if key.table else ():
            is_meant = isinstance(other, DatabaseTable) and (other.database, other.entry.name) == (
                table.database,
                key.table,
            )
            if is_meant and {*key.columns} <= {*table.columns} and {*key.refers_to} <= {*other.columns}:
                yield key.columns, other_name, key.refers_to


def _declared(tables: Mapping[str, Table]) -> Iterator[tuple[ColumnRef, ColumnRef]]:
    for name in tables:
        for columns, other, refers_to in foreign_keys(name, tables):
            if len(columns) == 1:
                yield ColumnRef(name, columns[0]), ColumnRef(other, refers_to[0])


def _inferred(tables: Mapping[str, Table], declared: Keys) -> dict[ColumnRef, ColumnRef]:
    """Within a database that declares its keys, nothing is guessed."""
    declaring = {tables[ref.table].database for ref in declared}
    sizes = Counter(table.database for table in tables.values())
    if len(tables) < 2 or (len(sizes) == 1 and declaring):
        return {}
    near = {name: own for name, own in tables.items() if own.database is None or sizes[own.database] <= MANY_TABLES}
    glances = {name: rows for name, table in near.items() if (rows := table.glance.rows)}
    with sealed(glances) as connection:
        found = _find_keys(connection, {name: rows.columns for name, rows in glances.items()})
    return {
        ref: key
        for ref, key in found.items()
        if tables[ref.table].database not in declaring or tables[ref.table].database is not tables[key.table].database
    }


def _find_keys(connection: DuckDBPyConnection, columns: Mapping[str, Sequence[str]]) -> dict[ColumnRef, ColumnRef]:
    """From each column that refers to a row of another table, to that table's key. `columns` are by table."""

    @cache
    def distinct_if_unique(key: ColumnRef) -> int:
        name = quoted(key.column)
        [(rows, kinds)] = connection.sql(f"SELECT count(*), count(DISTINCT {name}) FROM {quoted(key.table)}").fetchall()
        return int(kinds) if rows == kinds else 0

    @cache
    def is_text(ref: ColumnRef) -> bool:
        (kind,) = connection.sql(f"SELECT {quoted(ref.column)} FROM {quoted(ref.table)}").types
        return kind.id in ("varchar", "enum")

    keys = {}
    for name, (referrers, owners) in _namesakes(columns).items():
        able = [key for key in owners if (_KEY_ENDING.search(name) or is_text(key)) and distinct_if_unique(key)]
        # In small tables many columns happen to be unique, so the table's name decides first.
        key = max(able, key=lambda key: (_affinity(key, name), distinct_if_unique(key), -len(key.table)), default=None)
        for ref in referrers:
            if key is not None and ref.table != key.table and _is_found_in(connection, ref, key):
                keys[ref] = key
    return keys


def _namesakes(columns: Mapping[str, Sequence[str]]) -> dict[str, tuple[list[ColumnRef], list[ColumnRef]]]:
    """For each name, the columns that have it, and those that could be the key that it stands for."""
    named: dict[str, list[ColumnRef]] = defaultdict(list)
    meant: dict[str, list[ColumnRef]] = defaultdict(list)
    for ref in (ColumnRef(table, column) for table, names in columns.items() for column in names):
        if (name := letters(ref.column)) not in GENERIC_NAMES:
            named[name].append(ref)
        for stem in table_stems(ref.table) if name in GENERIC_NAMES else ():  # customers.id is meant by customer_id
            meant[stem + name].append(ref)
    groups = {name: (refs, list(dict.fromkeys([*meant[name], *refs]))) for name, refs in named.items()}
    return {name: (refs, owners[:_MOST_NAMESAKES]) for name, (refs, owners) in groups.items() if len(owners) > 1}


def _affinity(key: ColumnRef, name: str) -> int:
    """How far the table is named after the key: fully as in customer_id, or by its first letter as in cid."""
    stem = _KEY_ENDING.sub("", name)
    if any(name.startswith(own) for own in table_stems(key.table)):
        return 2
    return int(bool(stem) and letters(key.table).startswith(stem) and "_" not in key.table)


def table_stems(table: str) -> Iterator[str]:
    """A table's name and its last word, since a sheet's name has a prefix, each also as a singular."""
    for word in dict.fromkeys([letters(table), letters(table.rpartition("_")[2])]):
        yield from filter(
            None, dict.fromkeys([word, word.removesuffix("s"), re.sub("ies$", "y", word), re.sub("es$", "", word)])
        )


def letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def _is_found_in(connection: DuckDBPyConnection, ref: ColumnRef, key: ColumnRef) -> bool:
    import duckdb

    sample = f"SELECT {quoted(ref.column)} AS v FROM {quoted(ref.table)} WHERE v IS NOT NULL LIMIT {_SAMPLE_ROWS}"
    is_there = f"v IN (SELECT {quoted(key.column)} FROM {quoted(key.table)})"
    try:
        [(share,)] = connection.sql(f"SELECT avg(({is_there})::INTEGER) FROM ({sample})").fetchall()
    except duckdb.Error:  # their types cannot be compared
        return False
    return bool(share and share >= _LEAST_SHARE_FOUND)
