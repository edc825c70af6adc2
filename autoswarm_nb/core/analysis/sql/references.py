"""Which tables a query reads, as opposed to the results of its own WITH."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator

import sqlglot
from sqlglot import exp

from .old_sqlglot import WITH

logging.getLogger("sqlglot").setLevel(logging.ERROR)

_DEFAULT_SCHEMAS = ("public", "main", "dbo")


def references(tree: exp.Expr, dialect: str) -> list[exp.Table]:
    """Each place where the query names a table. In any doubt a name counts as one, and is then checked as one."""
    named = (table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier))
    return [table for table in named if table.db or not _is_own(table, dialect)]


def name_among(table: exp.Table, names: Collection[str]) -> str | None:
    """The name that the reference means. Letter case counts only where it has to decide."""
    whole = ".".join(part.name for part in table.parts)
    is_in_the_default_schema = table.db.lower() in _DEFAULT_SCHEMAS and not table.catalog
    for written in (whole, table.name) if is_in_the_default_schema else (whole,):
        if written in names:
            return written
        if alike := [name for name in names if name.lower() == written.lower()]:
            return alike[0]
    return None


def as_stored(identifier: exp.Expr, dialect: str) -> str:
    """The name as the database compares it, which in PostgreSQL is in lower case unless it is quoted."""
    return sqlglot.Dialect.get_or_raise(dialect).normalize_identifier(identifier.copy()).name


def _is_own(table: exp.Table, dialect: str) -> bool:
    name = as_stored(table.this, dialect)
    return any(as_stored(cte.args["alias"].this, dialect) == name for cte in ctes_seen_from(table, dialect))


def ctes_seen_from(node: exp.Expr, dialect: str) -> Iterator[exp.CTE]:
    """The results of WITH that a part of a query can read, the nearest and latest first."""
    path = [node]
    while (parent := path[-1].parent) is not None:
        if isinstance(parent, exp.With):
            inner = path[-1]
            if isinstance(inner, exp.CTE) and _reads_itself(inner, path, dialect):
                yield inner
            yield from reversed(parent.expressions[: inner.index or 0])
        elif (own := parent.args.get(WITH)) is not None and own is not path[-1]:
            yield from reversed(own.expressions)
        path.append(parent)


def _reads_itself(cte: exp.CTE, path: list[exp.Expr], dialect: str) -> bool:
    """Only the second half of a recursive UNION does. In the first half, the same name means a table."""
    is_recursive = (cte.parent is not None and cte.parent.args.get("recursive")) or dialect in ("sqlite", "tsql")
    return bool(is_recursive) and isinstance(cte.this, exp.Union) and any(part is cte.this.expression for part in path)
