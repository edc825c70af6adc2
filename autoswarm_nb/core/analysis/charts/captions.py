"""What a chart must say besides its values: which rows its query kept, and their unit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import sqlglot
from sqlglot import exp

from ..currencies import currencies_in
from .plot import Plot
from .words import in_words

_RELATIONS = {
    exp.EQ: "",
    exp.NEQ: "other than ",
    exp.GT: "over ",
    exp.GTE: "from ",
    exp.LT: "under ",
    exp.LTE: "up to ",
}
_FOR_TIMES = {"over ": "after ", "under ": "before "}
_KEEP_THE_UNIT = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Round, exp.Cast, exp.Paren, exp.Alias)
_MONEY = re.compile(r"\b(revenue|sales|price|costs?|amount|profit|income|spend|turnover|budget|salary|fees?)$")
_IN_A_CURRENCY = re.compile(r"\bin ((?:(?:thousand|million|billion)s? (?:of )?)?[^\s,;.()]+)\s*(?:[,;.)]|$)")


def captioned(plot: Plot, query: str, notes: Mapping[str, Sequence[str]], dialect: str = "duckdb") -> Plot:
    """The plot with its filters and unit. `notes` are what each table's file says of itself."""
    try:
        tree = sqlglot.parse_one(query, read=dialect)
    except sqlglot.errors.SqlglotError:
        return plot
    read = {table.name.lower() for table in tree.find_all(exp.Table)}
    said = [note for name, own in notes.items() if name.lower() in read for note in own]
    measure = plot.x if plot.kind == "histogram" else plot.y
    return replace(plot, filters=tuple(dict.fromkeys(_filters(tree, plot))), unit=_unit(tree, measure, said))


def _filters(tree: exp.Expr, plot: Plot) -> list[str]:
    clauses = [clause for clause in tree.find_all(exp.Where, exp.Having) if _shapes_the_rows(clause)]
    conditions = [part.unnest() for clause in clauses for part in _conjuncts(clause.this)]
    words = [_condition_in_words(part) for part in conditions if not _is_plumbing(part)]
    if (limit := tree.args.get("limit")) and limit.expression.name == str(len({x for x, _, _ in plot.points})):
        is_falling = (first := tree.find(exp.Ordered)) is not None and first.args.get("desc") and not plot.in_sequence
        words.append(f"{'the top' if is_falling else 'only'} {limit.expression.name}")
    return words


def _shapes_the_rows(clause: exp.Expr) -> bool:
    """False for the condition of one aggregate, of one part of a UNION, or of a subquery that gives a single value."""
    if not isinstance(clause.parent, exp.Select) or clause.find_ancestor(exp.Where, exp.Having, exp.SetOperation):
        return False
    subquery = clause.find_ancestor(exp.Subquery)
    return subquery is None or isinstance(subquery.parent, exp.From | exp.Join)


def _conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]


def _is_plumbing(condition: exp.Expr) -> bool:
    is_a_join = isinstance(condition, exp.EQ) and all(
        isinstance(side, exp.Column) for side in condition.unnest_operands()
    )
    drops_gaps = isinstance(condition, exp.Not) and isinstance(condition.this, exp.Is)
    return is_a_join or drops_gaps or isinstance(condition, exp.Exists)


def _condition_in_words(condition: exp.Expr) -> str:
    if isinstance(condition, exp.Between):
        relation, values, joint = "", [condition.args["low"], condition.args["high"]], " to "
    elif isinstance(condition, exp.In):
        relation, values, joint = "", condition.expressions, " or "
    elif type(condition) in _RELATIONS:
        relation, values, joint = _RELATIONS[type(condition)], [condition.expression], ""  # type: ignore[index]
    else:
        relation, values, joint = "", [], ""
    literals = [value.this if isinstance(value, exp.Cast) else value for value in values]
    if not literals or not all(isinstance(literal, exp.Literal) for literal in literals):
        return condition.sql("duckdb", comments=False)
    if literals[0].is_string:
        relation = _FOR_TIMES.get(relation, relation)
    *others, last = (literal.name for literal in literals)
    return f"{_subject(condition.this)} {relation}{', '.join(others)}{joint if others else ''}{last}"


def _subject(node: exp.Expr) -> str:
    if isinstance(node, exp.Cast | exp.Lower | exp.Upper | exp.Trim):
        return _subject(node.this)
    if isinstance(node, exp.TimeToStr) and node.args["format"].name == "%Y":
        return "year"
    return in_words(node.name if isinstance(node, exp.Column | exp.Extract) else node.sql("duckdb")).lower()


def _unit(tree: exp.Expr, measure: str, notes: Sequence[str]) -> str:
    """The unit that the file gives for the column that is drawn. Any arithmetic may have changed it, and loses it."""
    if not isinstance(tree, exp.Select) or tree.find(exp.Subquery, exp.CTE):
        return ""
    names = (measure.lower(), in_words(measure))
    node = next((item for item in tree.selects if (item.alias_or_name or in_words(item.sql())).lower() in names), None)
    while node is not None and (isinstance(node, _KEEP_THE_UNIT) or node.key == "median"):
        node = node.this
    if not isinstance(node, exp.Column):
        return ""
    for note in notes:
        if sign := re.fullmatch(rf"In the file, each {re.escape(node.name)} has the sign (.+)\.", note, re.IGNORECASE):
            return sign[1]
    stated = {found[1] for note in notes for found in _IN_A_CURRENCY.finditer(note) if currencies_in(found[1])}
    return stated.pop() if len(stated) == 1 and _MONEY.search(in_words(node.name)) else ""
