"""What the question mentions and the query never reads, and the reverse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sqlglot import exp

from ..links import Links, stems, tables_behind
from ..names import ColumnRef
from ..parsed import Parsed
from .fault import Fault

_TALLIES = ("count", "cnt", "freq", "frequency")


def unread(query: Parsed, links: Links, question: str) -> Iterator[Fault]:
    """A small model obeys this advice even when its query was right, so any fair reading of the words spares it."""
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
    # And reviews are counted by a column such as review_count.
    read = [stems(name) for table in tables for name in query.schema.columns[table] if name.lower() in columns]
    stood_for |= {table for table in links.tables if any(stems(table) < words for words in read)}
    missing = [f"the table {table}" for table in links.tables if table not in {*tables, *stood_for}]
    wanted = [*([ref] for ref in links.columns), *_values_to_read(query, links, question)]
    missing += [".".join(refs[0]) for refs in wanted if not any(ref.column.lower() in columns for ref in refs)]
    if missing := list(dict.fromkeys(missing)):
        listed = " and ".join(missing[:3])
        yield Fault(f"The question seems to be about {listed}, which the query does not read.", f"Use {listed}.")


def _values_to_read(query: Parsed, links: Links, question: str) -> list[Sequence[ColumnRef]]:
    """The columns of each value that the question spells out, unless the query may have it as a code, such as NY."""
    said = stems(question)
    compared = (text for text in query.tree.find_all(exp.Literal) if isinstance(text.parent, exp.Predicate))
    if any(text.is_string and not stems(text.name) <= said for text in compared):
        return []
    return [refs for value, refs in links.values.items() if stems(value) <= said]


def tallies_counted_as_rows(query: Parsed) -> Iterator[Fault]:
    """Each row already holds a count, and the query counts the rows."""
    counts_rows = any(isinstance(count.this, exp.Star) for count in query.tree.find_all(exp.Count))
    read = {column.name.lower() for column in query.tree.find_all(exp.Column)}
    for table in query.tables if counts_rows else ():
        for name in query.schema.columns[table]:
            if name.lower() in _TALLIES and name.lower() not in read:
                text = f"Each row of {table} has its own {name}, and the query counts the rows instead."
                yield Fault(text, f"Unless rows are meant, use SUM({name}).")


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
