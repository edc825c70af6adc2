"""Joins that repeat the rows being added up, drop some of them, or pair columns that have nothing in common."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope

from ..links import stems
from ..names import ColumnRef, Keys
from ..old_sqlglot import FROM, MEDIAN
from ..parsed import Parsed, Schema, group_keys
from .fault import Fault

_ROW = "__row"
_MOVED_BY_REPEATS = (exp.Sum, exp.Avg, exp.Count, MEDIAN, exp.PercentileCont, exp.Stddev, exp.StddevSamp)
_HOW_MANY = re.compile(r"(?:how many|number of) (\w+)", re.IGNORECASE)


def repeated_rows(query: Parsed) -> Iterator[Fault]:
    """An aggregate is inflated when, within one of its groups, every table that it draws on has rows twice."""
    for scope, total in query.each(*_MOVED_BY_REPEATS):
        if not scope.expression.args.get("joins") or total.find(exp.Distinct) or isinstance(total.parent, exp.Window):
            continue
        drawn_on = {query.alias_of(scope, column) for column in total.find_all(exp.Column)} or {*scope.selected_sources}
        aliases = sorted(
            alias for alias in drawn_on if alias and isinstance(_node(scope, alias), exp.Table | exp.Subquery)
        )
        if aliases and len(aliases) == len(drawn_on) and _is_inflated(query, scope, total, aliases):
            names = " and ".join(_node(scope, alias).name or alias for alias in aliases)
            mend = "count(DISTINCT its key)" if isinstance(total, exp.Count) else "WHERE key IN (SELECT ...)"
            yield Fault(
                f"A join repeats rows of {names}, so {query.spelt(total)[:100]} takes some of them more than once.",
                f"Take each row once: leave out a table that is not needed, or use {mend}.",
            )


def repeated_in_a_subquery(query: Parsed) -> Iterator[Fault]:
    """The same, where the join stands in a WITH or a subquery and the sum outside it."""
    if not query.scopes[1:] or not query.tree.find(exp.Join):
        return
    schema = {
        query.schema.quoted(table): dict.fromkeys(map(query.schema.quoted, query.schema.columns[table]), "unknown")
        for table in query.tables
    }
    with suppress(SqlglotError):
        named = qualify(query.tree.copy(), dialect=query.dialect, schema=dict(schema), quote_identifiers=False)
        yield from repeated_rows(Parsed(query.schema, query.spelt(merge_subqueries(named))))


def repeated_in_a_ranking(query: Parsed) -> Iterator[Fault]:
    """The top three are one row three times."""
    select = query.tree
    if not isinstance(select, exp.Select) or not all(select.args.get(part) for part in ("joins", "order", "limit")):
        return
    scope = query.scopes[-1]
    shown = {query.alias_of(scope, column) for item in select.selects for column in item.find_all(exp.Column)}
    if select.args.get("group") or select.args.get("distinct") or len(shown) != 1 or not (alias := shown.pop()):
        return
    rows = [str(row) for row in query.schema.ask(select)]
    if len(set(rows)) < len(rows) and _is_inflated(query, scope, exp.Sum(), [alias]):
        text = f"A join repeats rows of {_node(scope, alias).name or alias}, so one of them takes several places."
        yield Fault(text, "Leave out a table that is not needed, or use DISTINCT.")


def counts_of_another_table(query: Parsed, question: str) -> Iterator[Fault]:
    """The question asks how many orders, say, and count(*) counts their lines."""
    select = query.tree
    if not isinstance(select, exp.Select) or not select.args.get("joins"):
        return
    scope, asked = query.scopes[-1], [stems(noun) for noun in _HOW_MANY.findall(question)]
    counts = [count for count in scope.find_all(exp.Count) if isinstance(count.this, exp.Star)]
    for alias in scope.selected_sources if counts and len(asked) == 1 else ():
        table = _node(scope, alias).name
        if stems(table) == asked[0] and _is_inflated(query, scope, counts[0], [alias]):
            text = f"A join repeats rows of {table}, so count(*) takes some of them more than once."
            yield Fault(text, f"Use count(DISTINCT the key of {table}).")


def unrelated_keys(query: Parsed) -> Iterator[Fault]:
    for scope, test in query.each(exp.EQ):
        left, right = query.origin(scope, test.this), query.origin(scope, test.expression)
        if left is None or right is None or left.column.lower() == right.column.lower():
            continue
        keys = query.schema.keys
        ends = [_key_behind(ref, keys) for ref in (left, right)]
        if any(ends):  # a table's own id may be a key that no column is named after
            own = (
                ref if ref.column.lower().endswith("id") and query.schema.is_first_and_unique(ref) else None
                for ref in (left, right)
            )
            ends = [end or ref for end, ref in zip(ends, own, strict=True)]
        if ends[0] and ends[1] and ends[0] != ends[1]:
            joins = [f"{'.'.join(ref)} = {'.'.join(key)}" for ref, key in keys.items() if key in ends]
            yield Fault(
                f"The query joins {'.'.join(left)}, which identifies a row of {ends[0].table}, to {'.'.join(right)}, "
                f"which identifies a row of {ends[1].table}.",
                f"Join only on these: {'; '.join(joins[:8])}.",
            )


def _key_behind(ref: ColumnRef, keys: Keys) -> ColumnRef | None:
    """The key whose values the column holds. A declared key may itself refer to another."""
    chain = [ref]
    while chain[-1] in keys and keys[chain[-1]] not in chain:
        chain.append(keys[chain[-1]])
    return chain[-1] if chain[-1] in keys.values() else None


def dropped_by_a_join(query: Parsed) -> Iterator[Fault]:
    """An inner join drops the rows whose key is missing, and a total is then short of them."""
    for scope, test in query.each(exp.EQ):
        join = test.find_ancestor(exp.Join, exp.Select)
        if not isinstance(join, exp.Join) or join.side or not scope.find(exp.Sum, exp.Avg, exp.Count):
            continue
        for side, other in ((test.this, test.expression), (test.expression, test.this)):
            ref, key = query.origin(scope, side), query.origin(scope, other)
            if ref is None or key is None or query.schema.keys.get(ref) != key or _is_filtered(query, scope, other):
                continue
            for (lost,) in _orphans(query.schema, ref, key):
                if lost:
                    yield Fault(
                        f"{ref.table} has {query.rows_in_words(lost)} whose {ref.column} is missing or not in "
                        f"{key.table}, and the join leaves out such rows."
                    )


def _orphans(schema: Schema, ref: ColumnRef, key: ColumnRef) -> list[tuple[int]]:
    own, other = schema.table_in_sql(ref.table), schema.table_in_sql(key.table)
    column, wanted = f"own.{schema.quoted(ref.column)}", f"other.{schema.quoted(key.column)}"
    probe = (
        f"SELECT count(*) FROM {own} AS own LEFT JOIN {other} AS other ON {column} = {wanted} WHERE {wanted} IS NULL"
    )
    return schema.ask(probe, in_part=not schema.tables[key.table].is_large)


def _is_filtered(query: Parsed, scope: Scope, key: exp.Column) -> bool:
    """Whether only some rows of the key's table are wanted, so that rows which belong to none do not matter."""
    filtered = where.find_all(exp.Column) if (where := scope.expression.args.get("where")) else ()
    return query.alias_of(scope, key) in {query.alias_of(scope, column) for column in filtered}


def _node(scope: Scope, alias: str) -> exp.Expr:
    node = scope.selected_sources[alias][0]
    return node.parent if isinstance(node.parent, exp.Subquery) and not isinstance(node, exp.Table) else node


def _as_written(source: exp.Expr) -> exp.Identifier:
    """The name by which columns refer to a source. In some dialects, quotes would make it another name."""
    name = (source.args.get("alias") or source).this
    return name.copy() if isinstance(name, exp.Identifier) else exp.to_identifier(source.alias_or_name, quoted=True)


def _is_inflated(query: Parsed, scope: Scope, total: exp.AggFunc, aliases: list[str]) -> bool:
    select = scope.expression
    assert isinstance(select, exp.Select)
    # One row taken many times has the same mean, and its count is that of the rows joined to it.
    least = 0 if isinstance(total, exp.Sum) else 1
    rows = [f"{query.spelt(_as_written(_node(scope, alias)))}.{_ROW}" for alias in aliases]
    if isinstance(total, exp.Count) and rows[1:]:
        least = 0
    repeats = " AND ".join(f"count({row}) > count(DISTINCT {row}) AND count(DISTINCT {row}) > {least}" for row in rows)
    probe = query.probe(scope, "count(*)").having(repeats, dialect=query.dialect).limit(1)
    if keys := group_keys(select):
        probe = probe.group_by(*keys)
    for clause in (probe.args[FROM], *probe.args["joins"]):
        if (source := clause.this).alias_or_name in aliases:
            numbered = exp.select("*", f"row_number() OVER () AS {_ROW}").from_(source.copy())
            source.replace(numbered.subquery(_as_written(source)))
    return bool(query.schema.ask(probe, in_part=True))
