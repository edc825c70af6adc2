"""A query in one dialect, written in another. And the readings of a query that its author cannot have meant."""

from __future__ import annotations

import re

from sqlglot import exp

from .old_sqlglot import spell_out_interval

_HAVE_FILTER = ("duckdb", "sqlite", "postgres", "trino", "athena", "databricks", "clickhouse")
_A_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|now")
_TAKE_COLUMNS = (exp.Select, exp.Group, exp.Distinct, exp.Add, exp.Sub, exp.Mul, exp.Div)


def translated(tree: exp.Expr, dialect: str) -> str | None:
    """None where sqlglot would change the meaning: of the spans between two dates, it gets only days right."""
    for span in tree.find_all(exp.DateDiff) if dialect in ("sqlite", "mysql", "postgres") else ():
        if span.text("unit").lower() not in ("", "day"):
            return None
        for end in (span.this, span.expression):
            end.replace(exp.cast(end.copy(), "DATE"))
    for shift in tree.find_all(exp.Add, exp.Sub, exp.DateAdd, exp.DateSub) if dialect == "sqlite" else ():
        is_of_time = isinstance(shift, exp.DateAdd | exp.DateSub) or isinstance(shift.expression, exp.Interval)
        if is_of_time and isinstance(shift.this, exp.Column):  # otherwise its time of day is dropped
            shift.set("this", exp.cast(shift.this, "TIMESTAMP"))
        spell_out_interval(shift)
    written = _spell_out_filters(tree, dialect).sql(dialect, comments=False)
    # LENGTH is made to take any type, so that the length of a number becomes its count of digits.
    return None if tree.find(exp.Length) and "TYPEOF(" in written else written


def misreading(tree: exp.Expr, query: str) -> str:
    """Why the tree is not what the query means, though it may run. Empty if nothing says so."""
    for text in (node for node in tree.find_all(exp.Literal) if node.is_string):
        if f'"{text.name}"' in query and stands_for_a_column(text):
            return f'"{text.name}" is read as a text here. Put a name in backticks, and a text in single quotes.'
    for function in tree.find_all(exp.DateDiff, exp.TimeToStr):
        day = function.this.this if isinstance(function.this, exp.Func) else function.this
        if isinstance(day, exp.Literal) and day.is_string and not _A_DATE.fullmatch(day.name):
            return f"'{day.name}' stands where a date belongs."
    for either in tree.find_all(exp.Or) if "||" in query and not tree.find(exp.DPipe) else ():
        if not all(side.find(exp.Predicate) for side in either.flatten()):
            return "|| means OR here. Join texts with CONCAT."
    return ""


def stands_for_a_column(node: exp.Expr) -> bool:
    """MySQL reads "USA" as a text, and so does SQLite if no column has that name. In these places it is no text."""
    if _A_DATE.fullmatch(node.name) or isinstance(node.parent, exp.Cast | exp.Interval | exp.DPipe):
        return False
    return isinstance(node.parent, _TAKE_COLUMNS) or node.arg_key == "this"


def _spell_out_filters(tree: exp.Expr, dialect: str) -> exp.Expr:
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
