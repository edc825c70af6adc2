"""A query as a tree in which each column knows its table, for the checks and repairs to work on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from ...base.figures import counted
from ...data.databases.table import is_text
from ...data.tables import GLANCE_ROWS, quoted
from .keys import primary_key
from .names import ColumnRef, Keys, table_in_sql
from .old_sqlglot import FROM, WITH, is_misread
from .query import Connection
from .references import ctes_seen_from, name_among, references

DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE = re.compile(r"(?:u?(?:tiny|small|medium|big|huge)?int(?:eger|\d)?)(?:\(\d+\))?(?: unsigned)?")


class Schema:
    """The tables of a connection, as the checks and repairs may look into them: never by scanning a large one."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self.connection, self.tables, self.dialect = connection, connection.tables, connection.dialect
        self.columns = {name: table.columns for name, table in self.tables.items()}
        self.keys = {ref: key for ref, key in keys.items() if ref.table in self.tables and key.table in self.tables}

    def table_named(self, node: exp.Expr) -> str | None:
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            return None
        return name_among(node, self.columns)

    def column_named(self, table: str, name: str) -> ColumnRef | None:
        return next((ColumnRef(table, own) for own in self.columns[table] if own.lower() == name.lower()), None)

    def table_in_sql(self, name: str) -> str:
        return table_in_sql(self.tables[name], name)

    def quoted(self, name: str) -> str:
        return quoted(name, self.dialect)

    def is_text(self, ref: ColumnRef) -> bool:
        return is_text(self.connection.type_of(ref))

    def is_whole(self, ref: ColumnRef) -> bool:
        return _WHOLE.fullmatch(self.connection.type_of(ref)) is not None

    def is_date(self, ref: ColumnRef) -> bool:
        if self.dialect == "sqlite":
            return bool(self.date_as_text(ref))
        return self.connection.type_of(ref).startswith(("date", "timestamp"))

    def date_as_text(self, ref: ColumnRef) -> str:
        """The column's first value, if that is a text that begins with an ISO date."""
        column = self.quoted(ref.column)
        first = self.ask(
            f"SELECT {column} FROM {self.table_in_sql(ref.table)} WHERE {column} <> '' LIMIT 1", in_part=True
        )
        return next((value for (value,) in first if isinstance(value, str) and DAY.match(value)), "")

    def is_unique(self, ref: ColumnRef) -> bool:
        if primary_key(self.tables[ref.table]) == (ref.column,):
            return True
        repeats = f"SELECT count(*) - count(DISTINCT {self.quoted(ref.column)}) FROM {self.table_in_sql(ref.table)}"
        return self.ask(repeats, in_part=True) == [(0,)]

    def is_first_and_unique(self, ref: ColumnRef) -> bool:
        return self.columns[ref.table][0] == ref.column and self.is_unique(ref)

    def ask(self, probe: str | exp.Expr, *, in_part: bool = False) -> list[tuple[Any, ...]]:
        """The rows of a probe. It has none if it cannot run alone, as part of a correlated subquery cannot.

        Nor has it any if it reads a large table, unless it may be asked `in_part`, of the first rows alone.
        """
        text = probe if isinstance(probe, str) else probe.sql(self.dialect, comments=False)
        if not any(table.is_large for table in self.tables.values()):
            return self.connection.rows(text)
        try:
            tree = sqlglot.parse_one(text, read=self.dialect)
        except SqlglotError:
            return []
        for node in references(tree, self.dialect):
            if (name := self.table_named(node)) is None or not self.tables[name].is_large:
                continue
            if not (in_part and self.tables[name].glance.rows):
                return []
            first = exp.select("*").from_(self.table_in_sql(name), dialect=self.dialect).limit(GLANCE_ROWS)
            node.replace(exp.Subquery(this=first, alias=node.args.get("alias") or exp.TableAlias(this=node.this)))
        return self.connection.rows(tree.sql(self.dialect, comments=False))


class Parsed:
    def __init__(self, schema: Schema, query: str) -> None:
        """Raises sqlglot's error for a query that it cannot parse."""
        self.schema, self.dialect = schema, schema.dialect
        if is_misread(query, self.dialect):
            raise ParseError("This release of sqlglot would change the query's meaning.")
        self.tree = sqlglot.parse_one(query, read=self.dialect)
        self.scopes = [scope for scope in traverse_scope(self.tree) if isinstance(scope.expression, exp.Select)]

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.schema.table_named, self.tree.find_all(exp.Table)))))

    @property
    def reads_a_large_table(self) -> bool:
        return any(self.schema.tables[name].is_large for name in self.tables)

    def spelt(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, comments=False)

    def rows_in_words(self, count: int) -> str:
        """A count from a probe that may have been asked in part."""
        return f"{'at least ' if self.reads_a_large_table else ''}{counted(count, 'row')}"

    def sources_with(self, scope: Scope, name: str) -> list[str]:
        """The aliases, among those that the scope selects from, that have a column of this name."""
        return [
            alias for alias in scope.selected_sources if name.lower() in map(str.lower, self.columns_of(scope, alias))
        ]

    def columns_of(self, scope: Scope, alias: str) -> list[str]:
        source = scope.sources[alias]
        if isinstance(source, exp.Table):
            return self.schema.columns.get(self.schema.table_named(source) or "", [])
        names = list(getattr(source.expression, "named_selects", ()))
        if "*" in names:
            names += [name for inner in source.selected_sources for name in self.columns_of(source, inner)]
        return names

    def alias_of(self, scope: Scope, column: exp.Column) -> str | None:
        """Which of the scope's own sources a column comes from."""
        aliases = self.sources_with(scope, column.name)
        return next((alias for alias in aliases if column.table.lower() in ("", alias.lower())), None)

    def origin(self, scope: Scope, column: exp.Expr) -> ColumnRef | None:
        """The table's column that this is, also through subqueries that pass it on unchanged."""
        if not isinstance(column, exp.Column) or (alias := self.alias_of(scope, column)) is None:
            return None
        source = scope.sources[alias]
        if isinstance(source, exp.Table):
            return self.schema.column_named(self.schema.table_named(source) or "", column.name)
        if not isinstance(source.expression, exp.Select):
            return None
        items = (item for item in source.expression.selects if item.alias_or_name.lower() == column.name.lower())
        return self.origin(source, next(items, exp.column(column.name)).unalias())

    def is_date(self, scope: Scope, node: exp.Expr) -> bool:
        ref = self.origin(scope, node)
        return ref is not None and self.schema.is_date(ref)

    def each(self, *kinds: type[exp.Expr]) -> Iterator[tuple[Scope, Any]]:
        """Every node of these kinds, with the SELECT that it belongs to."""
        for scope in self.scopes:
            yield from ((scope, node) for node in list(scope.find_all(*kinds)))

    def probe(self, scope: Scope, *items: exp.Expr | str, keep: tuple[str, ...] = ("where",)) -> exp.Select:
        """A SELECT of these items from the scope's tables and joins, with only the clauses to `keep`."""
        clauses = {
            name: value for name, value in scope.expression.copy().args.items() if name in (FROM, "joins", *keep)
        }
        probe = exp.Select(**clauses).select(*items, dialect=self.dialect)
        seen = {cte.alias.lower(): cte.copy() for cte in reversed([*ctes_seen_from(scope.expression, self.dialect)])}
        seen |= {cte.alias.lower(): cte.copy() for cte in getattr(scope.expression, "ctes", ())}
        probe.set(WITH, exp.With(expressions=[*seen.values()]) if seen else None)
        return probe

    def count_distinct(self, scope: Scope, items: Sequence[exp.Expr]) -> int | None:
        """How many combinations of these values the scope's rows have, if that can be found out."""
        named = (exp.alias_(item.copy(), f"v{number}") for number, item in enumerate(items))
        kinds = self.probe(scope, *named).distinct()
        found = self.schema.ask(exp.select("count(*)").from_(kinds.subquery("kinds")))
        return found[0][0] if found else None


def meant_by(select: exp.Select, item: exp.Expr) -> exp.Expr:
    """What an item of GROUP BY or ORDER BY stands for, which may be a position or an alias."""
    if isinstance(item, exp.Literal) and item.is_int and 0 < int(item.name) <= len(select.selects):
        return select.selects[int(item.name) - 1].unalias().copy()
    if isinstance(item, exp.Column) and not item.table:
        aliased = (own for own in select.selects if own.alias.lower() == item.name.lower())
        return next(aliased, item).unalias().copy()
    return item.copy()


def group_keys(select: exp.Expr) -> list[exp.Expr]:
    if not isinstance(select, exp.Select) or (group := select.args.get("group")) is None:
        return []
    if group.args.get("all"):
        return [item.unalias().copy() for item in select.selects if not item.find(exp.AggFunc)]
    return [meant_by(select, item) for item in group.expressions]


def bare(node: exp.Expr) -> exp.Expr:
    """An expression without the brackets, casts and changes of letter case around it."""
    while isinstance(node, exp.Paren | exp.Cast | exp.Lower | exp.Upper | exp.Trim | exp.Nullif):
        node = node.this
    return node
