"""Which cells of a result only repeat what was typed into the query. They are evidence of nothing."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from ..excerpt import Row
from .old_sqlglot import is_called

_NEUTRAL = (0.0, 1.0)
"""What stands for "none" and "yes" in COALESCE and CASE. The data chose them, and nobody made them up."""
_OF_THE_ROWS = (exp.Count, exp.Sum, exp.Window, exp.Exists, exp.Star)
"""Whatever their arguments: a sum of ones is a count."""
_PASSING_ON = (exp.Paren, exp.Cast, exp.Round, exp.Abs, exp.Max, exp.Min, exp.AnyValue, exp.First, exp.Last)


@dataclass(frozen=True)
class _Makeup:
    """What a value may be: something that the data decide, or one of some constant expressions."""

    has_data: bool
    constants: tuple[exp.Expr, ...] = ()


_DATA = _Makeup(has_data=True)
_Columns = list[tuple[str, _Makeup]]
_Tables = Mapping[str, _Columns]


def typed_in(
    query: str,
    dialect: str,
    names: Sequence[str],
    rows: Sequence[Row],
    columns: Mapping[str, Sequence[str]],
    value_of: Callable[[str], str | None],
) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
    """The columns that hold constants alone, and the cells that hold one among data.

    `columns` are by the lower-case name of their table, and `value_of` evaluates an expression.
    """
    try:
        tree = sqlglot.parse_one(query, dialect=dialect)
        tables = {table.name.lower() for table in tree.find_all(exp.Table)}
        found = _of_query(tree, {table: [(name.lower(), _DATA) for name in columns.get(table, ())] for table in tables})
    except (sqlglot.errors.SqlglotError, RecursionError):  # DuckDB reads more than sqlglot does
        return (), ()
    by_name = dict(found)
    makeups = (
        [makeup for _, makeup in found]
        if len(found) == len(names)
        else [by_name.get(name.lower(), _DATA) for name in names]
    )
    whole = tuple(column for column, makeup in enumerate(makeups) if not makeup.has_data)
    cells = []
    for column, makeup in enumerate(makeups):
        if makeup.has_data and makeup.constants:
            values = {_number(value_of(sql)) for sql in {constant.sql(dialect) for constant in makeup.constants}}
            typed = [value for value in values if value is not None and value not in _NEUTRAL]
            cells += [(row, column) for row, texts in enumerate(rows) if _is_among(_number(texts[column]), typed)]
    return whole, tuple(cells)


def _of_query(query: exp.Expr, tables: _Tables) -> _Columns:
    for cte in query.ctes if isinstance(query, exp.Query) else ():
        tables = {**tables, cte.alias.lower(): _renamed(_of_query(cte.this, tables), cte)}
    if isinstance(query, exp.Subquery):
        return _of_query(query.this, tables)
    if isinstance(query, exp.SetOperation):
        left = _of_query(query.left, tables)
        right = _of_query(query.right, tables) if isinstance(query, exp.Union) else left
        if query.args.get("by_name"):
            names = dict.fromkeys(name for name, _ in left + right)
            return [(name, _either(makeup for other, makeup in left + right if other == name)) for name in names]
        return [(name, _either([one, other])) for (name, one), (_, other) in zip(left, right, strict=False)]
    if isinstance(query, exp.Values):
        columns = zip(*(row.expressions or [row] for row in query.expressions), strict=False)
        return [(f"col{n}", _either(_of_value(cell, {}, tables) for cell in cells)) for n, cells in enumerate(columns)]
    return _of_select(query, tables) if isinstance(query, exp.Select) else []


def _of_select(select: exp.Select, tables: _Tables) -> _Columns:
    parts = (part.this for part in select.iter_expressions() if isinstance(part, exp.From | exp.Join))
    sources = {part.alias_or_name.lower() or f"#{n}": _of_source(part, tables) for n, part in enumerate(parts)}
    columns: _Columns = []
    for item in select.expressions:
        if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
            columns += _visible(sources, item.text("table"))
        else:  # a later item may use an earlier one's alias
            columns.append((item.alias_or_name.lower(), _of_value(item, {**sources, "#own": columns}, tables)))
    return columns


def _of_source(source: exp.Expr, tables: _Tables) -> _Columns:
    if source.args.get("pivots"):
        return []
    if isinstance(source, exp.Table):
        return _renamed(tables.get(source.name.lower(), []), source)
    if isinstance(source, exp.Unnest):
        return _renamed([("unnest", _of_value(source, {}, tables))], source)
    return _renamed(_of_query(source, tables), source)


def _of_value(value: exp.Expr, sources: _Tables, tables: _Tables) -> _Makeup:
    value = value.unalias()
    if isinstance(value, exp.Column):
        named = (makeup for name, makeup in _visible(sources, value.table) if name == value.name.lower())
        return next(named, _DATA)
    if isinstance(value, exp.Query):
        return next((makeup for _, makeup in _of_query(value, tables)), _DATA)
    if isinstance(value, _OF_THE_ROWS) or is_called(value, "columns", "positionalcolumn"):
        return _DATA
    if isinstance(value, exp.Case | exp.If):
        return _of_choice(value, sources, tables)
    parts = [_of_value(part, sources, tables) for part in value.iter_expressions()]
    if not parts and isinstance(value, exp.Func):  # such as count_star()
        return _DATA
    if not (made := _either(parts)).has_data:
        stands_alone = not value.find(exp.Column, exp.AggFunc)  # or else it is taken for any of its parts
        return _Makeup(has_data=False, constants=(value,)) if stands_alone else made
    if isinstance(value, _PASSING_ON):
        return parts[0] if parts[0].has_data else _DATA
    return made if isinstance(value, exp.Coalesce) else _DATA


def _of_choice(choice: exp.Case | exp.If, sources: _Tables, tables: _Tables) -> _Makeup:
    branches = choice.args.get("ifs") or [choice]
    tests = [choice.this, *(branch.this for branch in branches)]
    outcomes = [*(branch.args["true"] for branch in branches), choice.args.get("default") or choice.args.get("false")]
    made = _either(_of_value(outcome, sources, tables) for outcome in outcomes if outcome)
    # What the data choose among is a label, such as "18 to 25", unless it is a bare number.
    is_chosen = any(_of_value(test, sources, tables).has_data for test in tests if test)
    return _Makeup(made.has_data or is_chosen, made.constants)


def _either(makeups: Iterable[_Makeup]) -> _Makeup:
    makeups = list(makeups)
    constants = tuple(constant for makeup in makeups for constant in makeup.constants)
    return _Makeup(any(makeup.has_data for makeup in makeups), constants)


def _visible(sources: _Tables, table: str) -> Iterator[tuple[str, _Makeup]]:
    return (column for name, columns in sources.items() if table.lower() in ("", name) for column in columns)


def _renamed(columns: _Columns, source: exp.Expr) -> _Columns:
    names = [name.lower() for name in source.alias_column_names]
    return [(names[n] if n < len(names) else name, makeup) for n, (name, makeup) in enumerate(columns)]


def _number(text: str | None) -> float | None:
    try:
        return float((text or "").strip("$€£% ").replace(",", ""))
    except ValueError:
        return None


def _is_among(value: float | None, typed: Iterable[float]) -> bool:
    return value is not None and any(math.isclose(value, other, rel_tol=1e-9) for other in typed)
