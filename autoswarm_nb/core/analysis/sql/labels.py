"""What a result needs before a person can read it as it stands, added to the query in code."""

from __future__ import annotations

import re

from sqlglot import exp

from .links import asked_for_each
from .parsed import Parsed, group_keys

_A_NAME = re.compile(r"name$|^title$", re.IGNORECASE)


def label_groups(query: Parsed, question: str) -> bool:
    """Select the keys of groups that would otherwise be bare figures. They go last, so that positions hold."""
    select = query.tree
    if not isinstance(select, exp.Select) or not (keys := group_keys(select)) or select.args.get("distinct"):
        return False
    if not all(item.find(exp.AggFunc) for item in select.selects):
        shown = {column.name for item in select.selects for column in item.find_all(exp.Column)}
        keys = [key for key in keys if key.name not in shown and _is_asked_for(question, key.name)]
    select.select(*keys, copy=False)
    return bool(keys)


def _is_asked_for(question: str, column: str) -> bool:
    return asked_for_each(question, column) and not column.lower().endswith("id")


def show_each(query: Parsed, question: str) -> bool:
    """Drop a LIMIT 1 where a figure is wanted for each group. The order still tells which comes first."""
    select = query.tree
    if not isinstance(select, exp.Select) or len(keys := group_keys(select)) != 1 or not select.args.get("limit"):
        return False
    if select.args["limit"].text("expression") != "1" or not asked_for_each(question, keys[0].name):
        return False
    select.set("limit", None)
    return True


def name_ids(query: Parsed) -> bool:
    """Where the only label of a row is an id, add the name that it stands for."""
    select = query.tree
    if not isinstance(select, exp.Select):
        return False
    scope, schema = query.scopes[-1], query.schema
    labels = [item.unalias() for item in select.selects if not item.find(exp.AggFunc)]
    if len(labels) != 1 or not isinstance(column := labels[0], exp.Column) or not (ref := query.origin(scope, column)):
        return False
    key = schema.keys.get(ref, ref)
    names = [name for name in schema.columns[key.table] if _A_NAME.search(name)]
    names = [name for name in names if name.lower() != "title"] or names
    if key not in schema.keys.values() or key.column in names or not 0 < len(names) <= 2:
        return False
    own = f"{schema.quoted(query.alias_of(scope, column) or '')}.{schema.quoted(ref.column)}"
    row = f"{schema.table_in_sql(key.table)} AS named WHERE named.{schema.quoted(key.column)} = {own}"
    for name in map(schema.quoted, names):
        select.select(f"(SELECT named.{name} FROM {row}) AS {name}", dialect=query.dialect, copy=False)
    return True
