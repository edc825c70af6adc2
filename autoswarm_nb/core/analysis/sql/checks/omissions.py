"""What the question mentions and the query never reads, and the reverse."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from ..links import Links, tables_behind
from ..parsed import Parsed
from .fault import Fault


def unread(query: Parsed, links: Links) -> Iterator[Fault]:
    tables, keys = query.tables, query.schema.keys
    columns = {
        node.name.lower()
        for node in query.tree.find_all(exp.Identifier)
        if not isinstance(node.parent, exp.Alias) or node.arg_key != "alias"
    }
    if any(isinstance(star.parent, exp.Select | exp.Column) for star in query.tree.find_all(exp.Star)):
        columns |= {name.lower() for table in tables for name in query.schema.columns[table]}
    # Orders are counted by customer without the table of customers.
    stood_for = {key.table for ref, key in keys.items() if ref.table in tables}
    missing = [f"the table {table}" for table in links.tables if table not in {*tables, *stood_for}]
    wanted = [*([ref] for ref in links.columns), *links.values.values()]
    missing += [".".join(refs[0]) for refs in wanted if not any(ref.column.lower() in columns for ref in refs)]
    if missing := list(dict.fromkeys(missing)):
        listed = " and ".join(missing[:3])
        yield Fault(f"The question seems to be about {listed}, which the query does not read.", f"Use {listed}.")


def needless_joins(query: Parsed, links: Links) -> Iterator[Fault]:
    """A joined table that neither the question nor the rest of the query mentions, and that drops or repeats rows."""
    select = query.tree
    if not isinstance(select, exp.Select) or select.find(exp.Star):
        return
    scope, joins = query.scopes[-1], select.args.get("joins") or []
    meant = tables_behind(links, query.schema.keys)
    for position, join in enumerate(joins):
        alias, table = join.this.alias_or_name, query.schema.table_named(join.this)
        elsewhere = (column for column in select.find_all(exp.Column) if column.find_ancestor(exp.Join) is not join)
        if table is None or table in meant or any(query.alias_of(scope, c) == alias for c in elsewhere):
            continue
        without = query.probe(scope, "count(*)")
        without.args["joins"][position].pop()
        counts = [*query.schema.ask(without), *query.schema.ask(query.probe(scope, "count(*)"))]
        if len(set(counts)) == 2 and not join.find(exp.Literal):
            text = f"The query joins {table}, which the question does not mention, and that drops or repeats rows."
            yield Fault(text, f"Leave out {table}.")
