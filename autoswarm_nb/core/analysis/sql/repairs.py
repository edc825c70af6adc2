"""Slips in a query that have only one possible meaning, mended in code so that they cost no call."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...data.database import DatabaseError
from ...data.tables import literal
from .checks.filters import matches_a_row, text_tests
from .dialects import keep_fractions, nulls_last
from .keys import GENERIC_NAMES
from .labels import label_groups, name_ids, show_each
from .misnamed import add_tables, complete_names, match_letter_case
from .names import Keys, joining
from .old_sqlglot import is_misread
from .parsed import Parsed, Schema, group_keys
from .query import Connection, QueryError
from .text_dates import compare_like_with_like, dates_for_sqlite
from .translation import misreading, translated

_ABOUT_SPELLING = re.compile(r"(upper|lower|letter).?case|case.sensitiv|capitali[sz]|spel[lt]|accent", re.IGNORECASE)
_NULLS_FIRST = re.compile(r"NULLS\s+FIRST", re.IGNORECASE)
_DIALECTS = ("duckdb", "sqlite", "mysql", "postgres", "tsql")
_TAKE_A_DATE = (exp.TimeToStr, exp.Extract, exp.Year, exp.Month, exp.Quarter, exp.TimestampTrunc, exp.DateTrunc)
_TAKE_A_TEXT = (exp.Like, exp.ILike, exp.Substring)


def repaired(connection: Connection, keys: Keys, query: str, question: str = "", *, is_shown: bool = False) -> str:
    """The query to run. Raises QueryError, with the tables that have a missing column, if none can.

    A result that `is_shown` to the reader as it stands gets the labels that it lacks.
    """
    schema = Schema(connection, keys)
    ranking = () if _NULLS_FIRST.search(query) else (nulls_last,)
    if (problem := connection.problem(query) or _misread_by_mysql(schema, query)) is not None:
        tried = {query}
        for other in _rewritings(schema, query):
            if other not in tried and connection.problem(other) is None:
                query = other
                break
            tried.add(other)
        else:
            is_of_names = isinstance(problem, duckdb.BinderException | DatabaseError)
            if is_of_names and (advice := _where_columns_are(schema, query)):
                raise QueryError(advice)
            raise problem
    with suppress(SqlglotError):
        parsed = Parsed(schema, query)
        labels = (
            (partial(label_groups, question=question), name_ids, partial(show_each, question=question))
            if is_shown
            else ()
        )
        respelling = () if _ABOUT_SPELLING.search(question) else (_respell_values,)
        of_dialects = (keep_fractions, dates_for_sqlite, compare_like_with_like, *ranking)
        silent = (*respelling, _count_matches, _ungroup_measures, *of_dialects)
        mends = [mend(parsed) for mend in (*silent, *labels)]
        if any(mends) and connection.problem(mended := parsed.spelt(parsed.tree)) is None:
            return mended
    return query


def _rewritings(schema: Schema, query: str) -> Iterator[str]:
    if is_misread(query, schema.dialect):
        return
    for dialect in dict.fromkeys([schema.dialect, *_DIALECTS]):
        with suppress(SqlglotError, ValueError):  # the latter for anything but one statement
            [tree] = filter(None, sqlglot.parse(query, read=dialect))
            is_meant = isinstance(tree, exp.Query) and not misreading(tree, query)
            if is_meant and (mended := translated(tree, schema.dialect)):
                for mend in (
                    match_letter_case,
                    _requalify,
                    complete_names,
                    add_tables,
                    _cast_dates,
                    _group_by_dependents,
                ):
                    mend(parsed := Parsed(schema, mended))
                    yield (mended := parsed.spelt(parsed.tree))


def _misread_by_mysql(schema: Schema, query: str) -> QueryError | None:
    """It runs standard SQL's "name" and a || b without an error, and means something else by them."""
    if schema.dialect == "mysql" and (reason := misreading(sqlglot.parse_one(query, read="mysql"), query)):
        return QueryError(reason)
    return None


def _requalify(query: Parsed) -> None:
    """Name the table of a column that a join makes equal on both sides, or the alias of a table that has one."""
    for scope, column in query.each(exp.Column):
        owners = query.sources_with(scope, column.name)
        if not column.table and owners[1:]:
            clauses = [
                *(join for join in scope.expression.args["joins"] if not join.side),
                scope.expression.args.get("where"),
            ]
            tests = (
                test for clause in clauses if clause and not clause.find(exp.Or) for test in clause.find_all(exp.EQ)
            )
            equal = {
                query.spelt(side).lower()
                for test in tests
                if test.this.name == test.expression.name
                for side in (test.this, test.expression)
            }
            if all(f"{alias}.{column.name}".lower() in equal for alias in owners):
                column.set("table", exp.to_identifier(owners[0]))
        elif column.table and query.alias_of(scope, column) is None:
            same = [
                alias for alias in owners if getattr(scope.sources[alias], "name", "").lower() == column.table.lower()
            ]
            # Many tables have a name, but a quantity that only one of them has can mean nothing else.
            if (
                not same
                and column.name.lower() not in GENERIC_NAMES
                and not column.find_ancestor(exp.Join)
                and not scope.is_subquery
            ):
                same = owners
            if len(same) == 1:
                column.set("table", exp.to_identifier(same[0]))


def _cast_dates(query: Parsed) -> None:
    """Cast between date and text where a function takes the other. A text that is no ISO date fails."""
    if query.dialect == "sqlite":
        dates_for_sqlite(query)
        return
    for scope, column in query.each(exp.Column):
        if isinstance(column.parent, (*_TAKE_A_DATE, *_TAKE_A_TEXT)) and (ref := query.origin(scope, column)):
            wants_text = isinstance(column.parent, _TAKE_A_TEXT)
            if "year" in column.name.lower() and _takes_the_year(column.parent) and query.schema.is_whole(ref):
                column.parent.replace(column.copy())
            elif wants_text != query.schema.is_text(ref):
                column.replace(exp.cast(column.copy(), "VARCHAR" if wants_text else "TIMESTAMP"))


def _takes_the_year(function: exp.Expr) -> bool:
    is_extract = isinstance(function, exp.Extract) and function.name.lower() == "year"
    return is_extract or isinstance(function, exp.Year)


def _group_by_dependents(query: Parsed) -> None:
    """Add to GROUP BY the selected columns that it lacks, if that leaves the groups as they are."""
    for scope in query.scopes:
        grouped = scope.expression
        if not isinstance(grouped, exp.Select) or not (keys := group_keys(grouped)):
            continue
        loose = [
            item.unalias()
            for item in grouped.selects
            if item.find(exp.Column) and not item.find(exp.AggFunc, exp.Window)
        ]
        if loose := [item.copy() for item in loose if item not in keys]:
            values, groups = (query.count_distinct(scope, items) for items in ([*keys, *loose], keys))
            if values is not None and values == groups:
                grouped.group_by(*loose, copy=False)


def _count_matches(query: Parsed) -> bool:
    """Make count(a = b) count the rows where it holds. As written, it counts them all."""
    counts = [count for _, count in query.each(exp.Count) if isinstance(count.this, exp.Predicate)]
    for count in counts:
        count.set("this", exp.case().when(count.this, "1"))
    return bool(counts)


def _ungroup_measures(query: Parsed) -> bool:
    """Take out of GROUP BY a column that the query only adds up or averages."""
    changed = False
    for scope in query.scopes:
        grouped = scope.expression
        if not isinstance(grouped, exp.Select) or (group := grouped.args.get("group")) is None:
            continue
        measures = [total.this for item in grouped.selects for total in item.find_all(exp.Sum, exp.Avg)]
        shown = [
            part
            for item in grouped.selects
            for part in item.find_all(exp.Column)
            if not part.find_ancestor(exp.AggFunc)
        ]
        keys = [
            key for key in group.expressions if key in shown or key not in measures or not isinstance(key, exp.Column)
        ]
        if 0 < len(keys) < len(group.expressions):
            group.set("expressions", keys)
            changed = True
    return changed


def _respell_values(query: Parsed) -> bool:
    """Give a text that matches no row the letter case and accents of the one value that it can mean."""
    changed = False
    for ref, test, text, alone in list(text_tests(query)):
        if not isinstance(test.this, exp.Column) or matches_a_row(query, ref, alone):
            continue
        if isinstance(test, exp.Like):
            in_any_case = exp.ILike(this=exp.column(ref.column, quoted=True), expression=text.copy())
            if matches_a_row(query, ref, query.spelt(in_any_case)):
                test.replace(exp.ILike(**test.args))
                changed = True
            continue
        alike = query.schema.connection.spellings(ref).filter(f"{_plain('v')} = {_plain(literal(text.name))}")
        if len(spellings := alike.limit(2).fetchall()) == 1:
            text.replace(exp.Literal.string(spellings[0][0]))
            changed = True
    return changed


def _plain(sql: str) -> str:
    return f"trim(lower(strip_accents({sql}::VARCHAR)))"


def _where_columns_are(schema: Schema, query: str) -> str:
    with suppress(SqlglotError):
        parsed = Parsed(schema, query)
        for scope, column in parsed.each(exp.Column):
            if parsed.alias_of(scope, column) or scope.is_subquery:
                continue
            if not column.table and column.name.lower() in (alias.alias.lower() for alias in scope.find_all(exp.Alias)):
                continue
            if homes := [table for table in schema.columns if schema.column_named(table, column.name)]:
                meant = [table for table in homes if table.lower() == column.table.lower()] or homes
                near = [(ref, key) for ref, key in schema.keys.items() if {ref.table, key.table} & {*meant}]
                joins = [
                    joining(ref, key, schema.tables)
                    for ref, key in near
                    if {ref.table, key.table} <= {*meant, *parsed.tables}
                ]
                how = f" Join on {'; '.join(joins[:4])}." if joins else ""
                absent = f"There is no {parsed.spelt(column)} in the tables of FROM."
                return f"{absent} It is a column of {', '.join(meant[:6])}.{how}"
    return ""
