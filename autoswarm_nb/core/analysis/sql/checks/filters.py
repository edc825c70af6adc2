"""Filters that match nothing, and rows that a NULL drops without a word."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from ....data.tables import literal
from ..names import ColumnRef
from ..old_sqlglot import WITH
from ..parsed import Parsed, bare
from ..values import nearest_values
from .fault import Fault


def text_tests(query: Parsed) -> Iterator[tuple[ColumnRef, exp.Expr, exp.Literal, str]]:
    """Each comparison of a column with a text: the column, the comparison, the text, and the test alone as SQL."""
    for scope, test in query.each(exp.EQ, exp.NEQ, exp.NullSafeNEQ, exp.In, exp.Like, exp.ILike):
        sides = test.expressions if isinstance(test, exp.In) else [test.expression]
        if (ref := query.origin(scope, bare(test.this))) is None or not query.schema.is_text(ref):
            continue
        for side in sides:
            if isinstance(text := bare(side), exp.Literal) and text.is_string:
                kind = type(test) if isinstance(test, exp.Like | exp.ILike) else exp.EQ
                alone = kind(this=test.this.copy(), expression=side.copy())
                for column in list(alone.find_all(exp.Column)):
                    column.replace(exp.column(ref.column, quoted=True))
                yield ref, test, text, query.spelt(alone)


def matches_a_row(query: Parsed, ref: ColumnRef, test: str) -> bool:
    """It is taken to, where that cannot be found out."""
    first = f"SELECT 1 AS one FROM {query.schema.table_in_sql(ref.table)} WHERE {test} LIMIT 1"
    return query.schema.ask(f"SELECT count(*) FROM ({first}) AS matches") != [(0,)]


def unknown_values(query: Parsed, question: str) -> Iterator[Fault]:
    for ref, test, text, alone in text_tests(query):
        # To leave out an empty text that is not there does no harm.
        if text.name and not isinstance(test.parent, exp.Escape) and not matches_a_row(query, ref, alone):
            value, may_offer = text.name.strip("%"), query.schema.tables[ref.table].samples
            nearest = nearest_values(query.schema.connection.spellings(ref), value) if may_offer else {}
            offer = f" The nearest values are {', '.join(map(literal, nearest))}." if nearest else ""
            is_absent = value.casefold() in question.casefold() and not any(nearest.values())
            advice = "If one of those is meant, use it. Otherwise look in another column, or say that there is none."
            missing = f"No row of {ref.table} has {literal(text.name)} as its {ref.column}.{offer}"
            yield Fault(missing, advice, value, "" if is_absent else ref.column)


def empty_filters(query: Parsed) -> Iterator[Fault]:
    """Conditions that no row meets together. An aggregate would turn that into a 0 or a NULL."""
    for scope in query.scopes:
        select = scope.expression
        if scope.is_subquery or not (select.args.get("where") or select.args.get("joins")):
            continue
        if query.schema.ask(query.probe(scope, "count(*)")) == [(0,)]:
            where = select.args.get("where")
            what = f"the filter {query.spelt(where.this)[:200]}" if where else "the query's joins"
            yield Fault(
                f"No row matches {what}.", "Check each condition and join. If they are right, say that there is none."
            )


def unchecked_filters(query: Parsed) -> Iterator[Fault]:
    """For a query that found nothing. In a large table, the checks above cannot tell whether a filter is why."""
    if query.reads_a_large_table and query.tree.find(exp.Predicate):
        yield Fault(
            "The query found nothing, and its table is too large to check the filter's values.",
            "Check their spelling and letter case. If they are right, say that there is none.",
        )


def lost_to_nulls(query: Parsed) -> Iterator[Fault]:
    for scope, test in query.each(exp.NEQ, exp.In, exp.Like, exp.ILike):
        negation = test.parent if isinstance(test.parent, exp.Not) else None
        if not (isinstance(test, exp.NEQ) or negation or test.args.get("negate")):
            continue
        if (inner := test.args.get("query")) is not None:
            # The column keeps its own name if it has one, since sqlglot 25 cannot rename it for SQLite.
            name = exp.to_identifier(inner.unnest().selects[0].output_name.strip("*") or "v", quoted=True)
            listed = exp.CTE(
                this=inner.unnest().copy(),
                alias=exp.TableAlias(this=exp.to_identifier("listed"), columns=[name]),
            )
            has_null = exp.select("count(*)").from_("listed").where(exp.column(name.copy()).is_(exp.null()))
            has_null.set(WITH, exp.With(expressions=[*query.probe(scope, "1").ctes, listed]))
            if any(count for (count,) in query.schema.ask(has_null, in_part=_is_plain(inner.unnest()))):
                yield Fault("NOT IN keeps no row, because its list holds a missing value.", "Use NOT EXISTS.")
        elif test.find_ancestor(exp.Where, exp.Select) is scope.expression.args.get("where"):
            if isinstance(test, exp.NEQ) and test.expression.is_string and not test.expression.name:
                continue
            # The rows that would be kept, if a missing value counted as different.
            whole, kept = negation or test, query.probe(scope, "count(*)")
            twin = next(node for node in kept.args["where"].find_all(type(whole)) if node == whole)
            twin.replace(exp.Coalesce(this=whole.copy(), expressions=[exp.true()]))
            ask = partial(query.schema.ask, in_part=_is_plain(scope.expression))
            counts = [*ask(kept), *ask(query.probe(scope, "count(*)"))]
            if (
                len(counts) == 2
                and (lost := counts[0][0] - counts[1][0]) > 0
                and isinstance(column := bare(test.this), exp.Column)
            ):
                names = " or ".join(part.name for part in test.find_all(exp.Column))
                yield Fault(
                    f"The filter {query.spelt(whole)[:100]} also drops {query.rows_in_words(lost)} with no {names}.",
                    f"To keep them, write ({query.spelt(whole)[:100]} OR {query.spelt(column)} IS NULL).",
                )


def loose_alternatives(query: Parsed) -> Iterator[Fault]:
    """In a = 1 OR a = 2 AND b = 3, the last condition binds only the second alternative."""
    for _, either in query.each(exp.Or):
        for alone, both in ((either.this, either.expression), (either.expression, either.this)):
            if isinstance(alone, exp.EQ) and isinstance(both, exp.And):
                tests = [test for test in both.flatten() if isinstance(test, exp.EQ)]
                if any(test.this == alone.this for test in tests):
                    text = f"Rows with {query.spelt(alone)[:100]} pass the filter whatever its other conditions say."
                    yield Fault(text, "Put brackets round the alternatives.")


def sums_with_gaps(query: Parsed) -> Iterator[Fault]:
    """In sum(a + b), a row that lacks b loses its a too."""
    for scope, total in query.each(exp.Sum, exp.Avg):
        terms = bare(total.this)
        columns = list(terms.find_all(exp.Column))
        if isinstance(terms, exp.Add | exp.Sub | exp.Mul) and columns[1:]:
            if all(query.is_date(scope, column) for column in columns):  # a span that has no end has no length
                continue
            some = " OR ".join(f"{query.spelt(column)} IS NOT NULL" for column in columns)
            probe = query.probe(scope, f"count(CASE WHEN ({query.spelt(terms)}) IS NULL AND ({some}) THEN 1 END)")
            for (lost,) in query.schema.ask(probe, in_part=_is_plain(scope.expression)):
                if lost:
                    rows = query.rows_in_words(lost)
                    text = f"{query.spelt(total)[:100]} leaves out {rows} where one of its values is missing."
                    yield Fault(text, "If a missing value means none, put coalesce(column, 0) in its place.")


def _is_plain(select: exp.Expr) -> bool:
    """Whether what holds of a row among the first ones holds among all. After an outer join it need not."""
    return (
        not select.find(exp.Subquery, exp.Exists)
        and not any(join.side for join in select.find_all(exp.Join))
        and not select.root().find(exp.With)
    )
