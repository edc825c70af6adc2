"""Repairs of a query that names a column wrongly, or forgets to select from its table."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from .keys import letters, table_stems
from .names import dotted, in_sql
from .parsed import Parsed


def complete_names(query: Parsed) -> None:
    """Take `journal.name` for `journal.journal_name`, and the reverse."""
    for scope, column in query.each(exp.Column):
        if (
            query.sources_with(scope, column.name)
            or _is_an_alias(scope, column)
            or _is_from_outside(query, scope, column)
        ):
            continue
        tables = _tables_of(query, scope)
        wanted = letters(column.name)
        meant = [
            (alias, own)
            for alias, table in tables.items()
            if column.table.lower() in ("", alias.lower())
            for own in query.schema.columns[table]
            if any(
                letters(own) in (wanted, stem + wanted) or stem + letters(own) == wanted for stem in table_stems(table)
            )
        ]
        if len(meant) == 1:
            [(alias, own)] = meant
            column.replace(exp.column(own, alias, quoted=True))


def match_letter_case(query: Parsed) -> None:
    """Take `albumid` for "AlbumId", where the database tells them apart."""
    for scope, column in query.each(exp.Column) if query.dialect != "duckdb" else ():
        ref = query.origin(scope, column)
        if ref and ref.column.lower() == column.name.lower():
            column.set("this", exp.parse_identifier(in_sql(ref.column, query.dialect), query.dialect))
    for scope, join in query.each(exp.Join) if query.dialect != "duckdb" else ():
        for name in join.args.get("using") or ():
            if ref := query.origin(scope, exp.column(name.name)):
                name.replace(exp.parse_identifier(in_sql(ref.column, query.dialect), query.dialect))


def add_tables(query: Parsed) -> None:
    """Select from the one table that has the columns, or look up the row that a key refers to."""
    schema = query.schema
    for scope in query.scopes:
        select, tables = scope.expression, _tables_of(query, scope)
        lost = [
            column
            for column in scope.find_all(exp.Column)
            if not (
                query.alias_of(scope, column) or _is_an_alias(scope, column) or _is_from_outside(query, scope, column)
            )
        ]
        homes = [
            table
            for table in schema.columns
            if table not in tables.values()
            and all(schema.column_named(table, own.name) and own.table.lower() in ("", table.lower()) for own in lost)
        ]
        if not lost or len(homes) != 1 or not isinstance(select, exp.Select):
            continue
        home = exp.to_table(schema.table_in_sql(homes[0]), dialect=query.dialect)
        if not scope.selected_sources:
            select.from_(home, copy=False)
            continue
        ways = [
            exp.column(ref.column, alias, quoted=True).eq(
                exp.condition(dotted(key, schema.tables), dialect=query.dialect)
            )
            for alias, table in tables.items()
            for ref, key in schema.keys.items()
            if (ref.table, key.table) == (table, homes[0])
        ]
        # Such a join repeats no row and drops none. Only a column that names its table is sure to mean it.
        if len(ways) == 1 and all(column.table for column in lost):
            select.join(home, on=ways[0], join_type="left", copy=False)


def _tables_of(query: Parsed, scope: Scope) -> dict[str, str]:
    """The tables that the scope selects from, by their aliases."""
    sources = {alias: source for alias, (_, source) in scope.selected_sources.items() if isinstance(source, exp.Table)}
    return {alias: table for alias, source in sources.items() if (table := query.schema.table_named(source))}


def _is_an_alias(scope: Scope, column: exp.Column) -> bool:
    aliases = (alias for alias in scope.find_all(exp.Alias) if alias is not column.find_ancestor(exp.Alias))
    return not column.table and any(alias.alias.lower() == column.name.lower() for alias in aliases)


def _is_from_outside(query: Parsed, scope: Scope, column: exp.Column) -> bool:
    outer = scope.parent if scope.is_subquery else None
    return outer is not None and (bool(query.alias_of(outer, column)) or _is_from_outside(query, outer, column))
