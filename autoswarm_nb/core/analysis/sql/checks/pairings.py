"""A join whose condition says nothing of the table that it joins."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..parsed import Parsed
from .fault import Fault


def unconditional_joins(query: Parsed) -> Iterator[Fault]:
    for scope, join in query.each(exp.Join):
        condition, where = join.args.get("on"), scope.expression.args.get("where")
        if condition is None or not condition.find(exp.Column) or not query.schema.table_named(join.this):
            continue
        columns = [*condition.find_all(exp.Column), *(where.find_all(exp.Column) if where else ())]
        if not {join.this.alias_or_name, None} & {query.alias_of(scope, column) for column in columns}:
            text = (
                f"The join pairs every row with every row of {join.this.name}, since its condition ignores that table."
            )
            yield Fault(text, "Join on the key that the tables share, and filter in WHERE.")
