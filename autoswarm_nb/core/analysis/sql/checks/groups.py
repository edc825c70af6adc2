"""A GROUP BY with a key too many or too few, or none at all."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..links import asked_for_each, stems
from ..parsed import Parsed, group_keys
from .fault import Fault

_MAY_AGGREGATE = (exp.AggFunc, exp.Window, exp.Anonymous, exp.Subquery)


def split_groups(query: Parsed) -> Iterator[Fault]:
    select = query.tree
    if not isinstance(select, exp.Select) or not (keys := group_keys(select)):
        return
    scope, selected = query.scopes[-1], [item.unalias() for item in select.selects]
    shown = [key for key in keys if key in selected]
    # Namesakes are rightly kept apart by their key, and a selected expression may be made from a hidden one.
    hidden = [
        key
        for key in keys
        if not any(key in item.walk() for item in selected if not item.find(exp.AggFunc))
        and not _is_a_key(query, key, shown)
    ]
    if shown and hidden:
        labels, groups = (query.count_distinct(scope, part) for part in (shown, [*shown, *hidden]))
        if labels is not None and groups is not None and labels < groups:
            each, extra = (", ".join(map(query.spelt, part)) for part in (shown, hidden))
            yield Fault(f"Each {each} is split into several rows by {extra}.", f"Group by {each} alone.")


def loose_columns(query: Parsed) -> Iterator[Fault]:
    """SQLite and MySQL accept a column that is neither grouped nor aggregated, and take it from any row."""
    for scope in query.scopes if query.dialect in ("sqlite", "mysql") else ():
        select, keys = scope.expression, group_keys(scope.expression)
        totals = [total for total in scope.find_all(exp.AggFunc) if _is_of_a_group(total)]
        extremes = {total for total in totals if isinstance(total, exp.Min | exp.Max)}
        # Beside one min or max, SQLite takes the row that has it.
        if not (keys or totals) or (query.dialect == "sqlite" and len(extremes) == 1):
            continue
        items = [item.unalias() for item in select.expressions if not item.is_star and item.find(exp.Column)]
        loose = [item for item in items if item not in keys and not item.find(*_MAY_AGGREGATE)]
        if not loose or (groups := query.count_distinct(scope, keys) if keys else 1) is None:
            continue
        for item in loose:
            if (query.count_distinct(scope, [*keys, item]) or 0) > groups:
                text = (
                    f"{query.spelt(item)[:100]} has several values where the query shows one, so that one is arbitrary."
                )
                yield Fault(text, "Group by it, leave it out, or pick its row with ORDER BY or row_number().")


def _is_of_a_group(total: exp.Expr) -> bool:
    """It is not if it has a window, or is SQLite's max(a, b)."""
    is_of_a_row = isinstance(total, exp.Min | exp.Max) and total.expressions
    return not is_of_a_row and not isinstance(total.find_ancestor(exp.Window, exp.Select), exp.Window)


def _is_a_key(query: Parsed, column: exp.Expr, shown: list[exp.Expr]) -> bool:
    """Whether the column identifies a row of a table that a shown column comes from."""
    scope = query.scopes[-1]
    if (ref := query.origin(scope, column)) is None:
        return False
    key = query.schema.keys.get(ref, ref)
    tables = {
        origin.table for item in shown for part in item.find_all(exp.Column) if (origin := query.origin(scope, part))
    }
    return key.table in tables and query.schema.is_unique(key)


def missing_groups(query: Parsed, question: str) -> Iterator[Fault]:
    """A figure is wanted for each quarter, say, and the query lists every row's."""
    select = query.tree
    if not isinstance(select, exp.Select) or select.find(exp.AggFunc, exp.Window, exp.Distinct, exp.Subquery, exp.CTE):
        return
    scope = query.scopes[-1]
    refs = [query.origin(scope, item.unalias()) for item in select.selects]
    each = [ref for ref in refs if ref and asked_for_each(question, ref.column)]
    figures = [ref for ref in refs if ref and ref not in each and not query.schema.is_text(ref)]
    if len(each) == len(figures) == 1 and len(refs) == 2 and not query.schema.is_unique(each[0]):
        name = each[0].column
        yield Fault(
            f"The query gives several rows for each {name}, and no total.", f"Use GROUP BY {name}, with SUM or AVG."
        )


def one_figure_for_all(query: Parsed, question: str) -> Iterator[Fault]:
    """A total is wanted for each year, say, and the query gives one for the whole table."""
    select = query.tree
    if not isinstance(select, exp.Select) or query.scopes[1:] or select.args.get("group") or len(select.selects) > 1:
        return
    if not isinstance(select.selects[0].unalias(), exp.Sum | exp.Count):  # an average per year may be one figure
        return
    for table in query.tables:
        for name in query.schema.columns[table]:
            if asked_for_each(question, name) and len(stems(name)) == 1:
                yield Fault(f"The query gives one figure, and not one for each {name}.", f"Use GROUP BY {name}.")
                return
