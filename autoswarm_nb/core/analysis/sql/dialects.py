"""Repairs of what means one thing in DuckDB, and another or nothing in the user's database."""

from __future__ import annotations

from sqlglot import Dialect, exp
from sqlglot.optimizer.scope import Scope

from .old_sqlglot import WITH
from .parsed import Parsed, meant_by

_KEEP_WHOLE = (exp.Paren, exp.Neg, exp.Abs, exp.Sum, exp.Min, exp.Max, exp.Filter, exp.Window, exp.Alias, exp.Nullif)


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


def nulls_last(query: Parsed) -> bool:
    """PostgreSQL ranks a missing value above all others, and SQLite and MySQL below. DuckDB always puts it last."""
    changed = False
    for scope, order in query.each(exp.Order):
        select, first = scope.expression, order.expressions[0]
        is_ranking = isinstance(order.parent, exp.Window) or (order.parent is select and select.args.get("limit"))
        if not (is_ranking and first.args.get("nulls_first") and isinstance(select, exp.Select)):
            continue
        key = meant_by(select, first.this) if order.parent is select else first.this.copy()
        top = (
            select.select(key.copy()).order_by(exp.Ordered(**{**first.args, "this": key.copy()}), append=False).limit(1)
        )
        top.set("offset", None)
        top.set(WITH, query.probe(scope, "1").args.get(WITH))
        if any(row[-1] is None for row in query.schema.ask(top, in_part=True)):
            first.set("this", key)
            first.set("nulls_first", False)
            changed = True
    return changed
