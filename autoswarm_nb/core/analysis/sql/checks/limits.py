"""Rows that are picked by chance: with no order, or from among rows that tie. And a ranking that holds a blank."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..parsed import Parsed, group_keys, meant_by
from .fault import Fault


def arbitrary_rows(query: Parsed) -> Iterator[Fault]:
    select = query.tree
    if not isinstance(select, exp.Select) or (limit := select.args.get("limit")) is None or select.args.get("offset"):
        return
    size = limit.args.get("count") if _is_a_plain_fetch(limit) else limit.expression
    if not (size and size.is_int and (count := int(size.name))):
        return
    order = select.args.get("order")
    if order is None and select.is_star:  # a look at some rows
        return
    # A key that tests for NULL only puts such rows last, and those after the next one only break ties.
    keys = [meant_by(select, key.this) for key in order.expressions] if order else []
    ranked = select.select(next((key for key in keys if not key.find(exp.Is)), keys[0])) if keys else select
    edge = query.schema.ask(ranked.limit(2).offset(count - 1))
    if len(edge) < 2:
        return
    if order is None:
        yield Fault(
            f"The query keeps {count} of its rows in no order, so they are arbitrary.", "Add ORDER BY, or drop LIMIT."
        )
    elif edge[0][-1] == edge[1][-1] and edge[0] != edge[1]:
        yield Fault(
            f"There is a tie at {str(edge[0][-1])[:40]} for place {count}, and the query leaves out some who share it."
        )


def ties_cut_by_numbering(query: Parsed) -> Iterator[Fault]:
    """A filter on row_number() keeps one of the rows that tie, where one on rank() would keep them all."""
    with_ranks = query.tree.copy()
    numberings = [window for window in with_ranks.find_all(exp.Window) if isinstance(window.this, exp.RowNumber)]
    if not (ordered := [window for window in numberings if window.args.get("order")]):
        return
    for window in ordered:
        window.set("this", exp.Anonymous(this="rank"))
    kept, with_ties = (
        query.schema.ask(f"SELECT count(*) FROM (SELECT DISTINCT * FROM ({query.spelt(tree)}) AS kept) AS kinds")
        for tree in (query.tree, with_ranks)
    )
    if kept and with_ties > kept:
        yield Fault("Some rows tie for a place, and the query leaves out some who share it.")


def ties_cut_by_an_extreme(query: Parsed) -> Iterator[Fault]:
    for scope, pick in query.each(exp.ArgMax, exp.ArgMin) if query.dialect == "duckdb" else ():
        if pick.args.get("count") or isinstance(pick.parent, exp.Window | exp.Filter):
            continue
        shown, measure = query.spelt(pick.this), query.spelt(pick.expression)
        order = f"{measure} {'DESC' if isinstance(pick, exp.ArgMax) else 'ASC'} NULLS LAST, {shown}"
        is_tied = f"first({shown} ORDER BY {order}) <> first({shown} ORDER BY {order} DESC)"
        groups = query.probe(scope, is_tied).group_by(*group_keys(scope.expression))
        if (True,) in query.schema.ask(groups.distinct()):
            yield Fault(f"There is a tie in {measure[:60]}, and the query names only one of those who share it.")


def _is_a_plain_fetch(limit: exp.Expr) -> bool:
    """Whether it is FETCH FIRST n ROWS ONLY, and not WITH TIES or a percentage."""
    parts = limit.args.get("limit_options") or limit
    return isinstance(limit, exp.Fetch) and not (parts.args.get("with_ties") or parts.args.get("percent"))


def blanks_in_a_ranking(query: Parsed) -> Iterator[Fault]:
    select = query.tree
    if not isinstance(select, exp.Select) or not select.args.get("limit") or len(keys := group_keys(select)) != 1:
        return
    if any(row[-1] is None for row in query.schema.ask(select.select(keys[0]))):
        key = query.spelt(keys[0])[:60]
        yield Fault(f"One of the places goes to the rows that have no {key}.", f"Add WHERE {key} IS NOT NULL.")
