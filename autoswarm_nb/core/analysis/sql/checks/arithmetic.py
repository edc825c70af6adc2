"""Ratios that can only be 1, counts that ignore their condition, sums of ids, and amounts in the wrong unit."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from sqlglot import exp

from ..parsed import Parsed, bare, group_keys
from .fault import Fault

_SHARE = "Take the condition out of WHERE, and divide count(*) FILTER (WHERE condition) by count(*)."
_UNITS: dict[str, dict[str, float]] = {
    "time": {"milliseconds": 0.001, "ms": 0.001, "seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600},
    "size": {"bytes": 1, "kb": 1e3, "kilobytes": 1e3, "mb": 1e6, "megabytes": 1e6, "gb": 1e9, "gigabytes": 1e9},
    "length": {"mm": 0.001, "cm": 0.01, "metres": 1, "meters": 1, "km": 1e3, "kilometres": 1e3, "kilometers": 1e3},
    "weight": {"grams": 1, "kg": 1e3, "kilograms": 1e3, "tonnes": 1e6},
}
_KIND_OF = {unit: kind for kind, units in _UNITS.items() for unit in units}
_BINARY_SLACK = 0.08
"""A gigabyte may be 1,024 megabytes."""


def ratios_of_one(query: Parsed) -> Iterator[Fault]:
    for scope, ratio in query.each(exp.Div):
        top, bottom = _without_factors(ratio.this), _without_factors(ratio.expression)
        is_same = top == bottom and top.find(exp.AggFunc, exp.Column) is not None
        if not is_same and _is_plain_count(top) and _is_plain_count(bottom) and scope.expression.args.get("joins"):
            differ = query.probe(scope, "count(*)").having(exp.NEQ(this=top.copy(), expression=bottom.copy()))
            keys = group_keys(scope.expression)
            is_same = not query.schema.ask(differ.group_by(*keys) if keys else differ)
            advice = "Both counts are of the same joined rows. Count each table apart, or use count(DISTINCT key)."
        else:
            advice = _SHARE
        if is_same:
            yield Fault(
                f"{query.spelt(ratio)[:120]} divides a number by itself, so it says nothing of the data.", advice
            )


def counts_of_everything(query: Parsed) -> Iterator[Fault]:
    for _, count in query.each(exp.Count):
        counted = bare(count.this) if count.this else None
        default = counted.args.get("default") if isinstance(counted, exp.Case) else None
        if isinstance(counted, exp.Predicate) or isinstance(default, exp.Literal):
            text = f"{query.spelt(count)[:120]} counts every row, whether or not its condition holds."
            yield Fault(text, "Use count(*) FILTER (WHERE condition).")


def sums_of_labels(query: Parsed) -> Iterator[Fault]:
    for scope, total in query.each(exp.Sum):
        keys = query.schema.keys
        if (ref := query.origin(scope, total.this)) and (
            ref in {*keys, *keys.values()} or ref.column.lower() == "year"
        ):
            yield Fault(
                f"{query.spelt(total)[:100]} adds up ids or years, which are no amounts.", "To count, use count(*)."
            )


def wrong_units(query: Parsed, question: str) -> Iterator[Fault]:
    """The question asks for an amount "in minutes", say, and a column's name says that it holds something else."""
    asked = [unit for unit in re.findall(r"\bin (\w+)", question.lower()) if unit in _KIND_OF]
    if len(asked) != 1 or not isinstance(select := query.tree, exp.Select):
        return
    [wanted], read = asked, list(select.find_all(exp.Column))
    units = _UNITS[_KIND_OF[wanted]]
    if not any(_unit_of(column.name) in units for column in read):
        apt = [name for table in query.tables for name in query.schema.columns[table] if _unit_of(name) in units]
        if apt:
            yield Fault(
                f"The question asks for {wanted}, and the query does not read {apt[0]}.", f"Compute it from {apt[0]}."
            )
        return
    for item in select.selects:
        columns = list(item.find_all(exp.Column))
        if (
            len(columns) != 1
            or (unit := _unit_of(columns[0].name)) not in units
            or query.scopes[1:]
            or item.find(exp.Count, exp.Case)
        ):
            continue
        if not math.isclose(_factor(columns[0], item), right := units[unit] / units[wanted], rel_tol=_BINARY_SLACK):
            mend = f"Divide it by {1 / right:.10g}." if right < 1 else f"Multiply it by {right:.10g}."
            yield Fault(f"{query.spelt(item.unalias())[:120]} does not turn {unit} into {wanted}.", mend)


def _unit_of(column: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return next((word.lower() for word in reversed(words) if word.lower() in _KIND_OF), "")


def _factor(column: exp.Expr, item: exp.Expr) -> float:
    """What the constants between a column and its select item multiply it by."""
    factor, node = 1.0, column
    while node is not item and (parent := node.parent) is not None:
        if isinstance(parent, exp.Mul | exp.Div):
            other = parent.expression if node is parent.this else parent.this
            constant = math.prod(float(part.name) for part in other.find_all(exp.Literal) if part.is_number) or 1
            factor = factor / constant if isinstance(parent, exp.Div) else factor * constant
        node = parent
    return factor


def _without_factors(node: exp.Expr) -> exp.Expr:
    node = bare(node)
    if isinstance(node, exp.Mul) and (node.this.is_number or node.expression.is_number):
        return _without_factors(node.expression if node.this.is_number else node.this)
    return node


def _is_plain_count(node: exp.Expr) -> bool:
    return isinstance(node, exp.Count) and isinstance(node.this, exp.Column | exp.Star)
