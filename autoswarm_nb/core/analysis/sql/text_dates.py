"""Repairs for SQLite, whose dates are texts."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from .parsed import Parsed

_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "dow": "%w"}
_STARTS = {"year": "%Y-01-01", "month": "%Y-%m-01", "day": "%Y-%m-%d"}
_LENGTHS = {"date": len("2024-03-01"), "datetime": len("2024-03-01 12:00:00")}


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


def compare_like_with_like(query: Parsed) -> bool:
    """As a text, '2024-03-01 00:00:00' comes after '2024-03-01'. So both sides of a comparison need the same form."""
    changed = False
    comparisons = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
    for scope, test in query.each(*comparisons) if query.dialect == "sqlite" else ():
        sides = list(test.iter_expressions())
        functions = [name for name in map(_function_of, sides) if name in _LENGTHS]
        if not functions or (isinstance(test, exp.GTE | exp.LT) and _function_of(test.expression) == "date"):
            continue  # before a day, or from it on, is right in any form
        for side in sides:
            if _has_another_form(query, scope, side, functions[0]):
                side.replace(exp.Anonymous(this=functions[0], expressions=[side.copy()]))
                changed = True
    return changed


def _function_of(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def _has_another_form(query: Parsed, scope: Scope, side: exp.Expr, function: str) -> bool:
    ref = query.origin(scope, side)
    example = query.schema.date_as_text(ref) if ref else ""
    return bool(example) and (len(example) != _LENGTHS[function] or "T" in example)
