"""Repairs of what means one thing in DuckDB, and another or nothing in the user's database."""

from __future__ import annotations

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope

from .parsed import Parsed

_HAVE_FILTER = ("duckdb", "sqlite", "postgres", "trino", "athena", "databricks", "clickhouse")
_KEEP_WHOLE = (exp.Paren, exp.Neg, exp.Abs, exp.Sum, exp.Min, exp.Max, exp.Filter, exp.Window, exp.Alias, exp.Nullif)
_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "dow": "%w"}
_STARTS = {"year": "%Y-01-01", "month": "%Y-%m-01", "day": "%Y-%m-%d"}


def keep_fractions(query: Parsed) -> bool:
    """In SQLite and PostgreSQL, 1 / 2 is 0, and so is nearly every share of two counts."""
    if not Dialect.get_or_raise(query.dialect).TYPED_DIVISION:
        return False
    cut = [
        ratio
        for scope, ratio in query.each(exp.Div)
        if _is_whole(query, scope, ratio.this) and _is_whole(query, scope, ratio.expression) and not _makes_bins(ratio)
    ]
    for ratio in cut:
        ratio.set("this", exp.Mul(this=exp.Literal.number("1.0"), expression=ratio.this))
    return bool(cut)


def _makes_bins(ratio: exp.Expr) -> bool:
    """Whether the fraction is meant to go: in year / 10 * 10, before a cast or a remainder, or in a group's key."""
    outer = ratio.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    if isinstance(outer, exp.Cast | exp.Floor | exp.Mod | exp.Limit | exp.Offset):
        return True
    if ratio.find(exp.AggFunc):
        return False
    if isinstance(outer, exp.Mul) and ratio.expression in (outer.this, outer.expression):
        return True
    # What is then compared or added to, as in (month - 1) / 3 + 1, is more likely a bin than an amount.
    is_a_label = isinstance(outer, exp.Add | exp.Sub | exp.EQ | exp.In) or ratio.root().find(exp.Group) is not None
    return is_a_label and not ratio.find_ancestor(exp.AggFunc)


def _is_whole(query: Parsed, scope: Scope, node: exp.Expr) -> bool:
    if isinstance(node, exp.Count | exp.Null | exp.Predicate) or node.is_int:
        return True
    if isinstance(node, _KEEP_WHOLE):
        return _is_whole(query, scope, node.this)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Coalesce):
        return all(_is_whole(query, scope, part) for part in node.iter_expressions())
    if isinstance(node, exp.Case):
        outcomes = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
        return all(_is_whole(query, scope, outcome) for outcome in outcomes if outcome)
    if isinstance(node, exp.Subquery):
        inner = next((own for own in query.scopes if own.expression is node.unnest()), None)
        return inner is not None and _is_whole(query, inner, inner.expression.expressions[0])
    if not isinstance(node, exp.Column) or (alias := query.alias_of(scope, node)) is None:
        return False
    if ref := query.origin(scope, node):
        return query.schema.is_whole(ref)
    source = scope.sources[alias]
    items = source.expression.expressions if isinstance(source, Scope) else []
    meant = [item for item in items if item.alias_or_name.lower() == node.name.lower()]
    return isinstance(source, Scope) and bool(meant) and _is_whole(query, source, meant[0])


def dates_for_sqlite(query: Parsed) -> bool:
    """SQLite has no dates: it casts '2024-03-01' to the number 2024, and takes parts of one only with strftime."""
    kinds = (exp.Cast, exp.Extract, exp.Year, exp.Month, exp.Day, exp.DateTrunc, exp.TimestampTrunc)
    changed = False
    for node in reversed(list(query.tree.find_all(*kinds))) if query.dialect == "sqlite" else ():
        if (mended := _with_text_dates(node)) is not None:
            node.replace(mended)
            changed = True
    return changed


def _with_text_dates(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Cast):
        function = "date" if node.is_type("date") else "datetime" if node.is_type("timestamp", "datetime") else ""
        return exp.Anonymous(this=function, expressions=[node.this]) if function else None
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        start = _STARTS.get(node.text("unit").lower())
        return _strftime(start, node.this) if start else None
    name, value = (node.name.lower(), node.expression) if isinstance(node, exp.Extract) else (node.key, node.this)
    return exp.cast(_strftime(_PARTS[name], value), "INTEGER") if name in _PARTS else None


def _strftime(form: str, value: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this="strftime", expressions=[exp.Literal.string(form), value])


def spell_out_filters(tree: exp.Expr, dialect: str) -> exp.Expr:
    """Write sum(x) FILTER (WHERE c) with CASE, for a dialect that lacks it."""
    for node in [] if dialect in _HAVE_FILTER else list(tree.find_all(exp.Filter)):
        total = node.this
        if not isinstance(total, exp.Count | exp.Sum | exp.Avg | exp.Min | exp.Max):
            continue
        value = total.this.expressions[0] if isinstance(total.this, exp.Distinct) else total.this
        kept = exp.Literal.number(1) if value is None or isinstance(value, exp.Star) else value
        chosen = exp.case().when(node.expression.this, kept)
        if isinstance(total.this, exp.Distinct):
            value.replace(chosen)
        else:
            total.set("this", chosen)
        node.replace(total)
    return tree
