"""Where a query runs, and what becomes of the named results that it uses.

A named result is only its definition. A query that runs in the same place gets that as a WITH, and so stands by itself.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from ...data.database import Database
from ...data.databases.table import DatabaseTable
from ...data.tables import Table
from .names import table_in_sql
from .query import QueryError

_NAMING = re.compile(
    r"""(?:\s|--[^\n]*\n)*CREATE\s+(?:OR\s+REPLACE\s+)?(?:(?:TEMP|TEMPORARY)\s+(?:VIEW|TABLE)|VIEW)\s+
    (?:IF\s+NOT\s+EXISTS\s+)?["`]?([^\W\d]\w*)["`]?\s+AS\b(.*)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Route:
    query: str
    database: Database | None = None
    """None for DuckDB, on the frames and files."""
    fetched: tuple[tuple[str, str], ...] = ()
    """What DuckDB needs from databases first: names, each with its SELECT."""
    reads: tuple[str, ...] = ()
    """The tables that it names. They are looked for only where there is a database or a named result."""


def naming(statement: str) -> tuple[str, str]:
    """The name that a CREATE TEMP VIEW gives, or "", and the SELECT."""
    found = _NAMING.fullmatch(statement)
    return (found[1], found[2].strip()) if found else ("", statement)


def route_of(query: str, tables: Mapping[str, Table], named: Mapping[str, str]) -> Route:
    """`named` holds the definitions of results. A query that mixes sources runs in DuckDB."""
    homes = list(dict.fromkeys(table.database for table in tables.values()))
    if not any(homes) and not any(name.lower() in query.lower() for name in named):
        return Route(query)
    used = _names_in(query, [*tables, *named], [home.dialect if home else "duckdb" for home in homes])
    results = {
        name: route_of(named[name], tables, {own: text for own, text in named.items() if own != name})
        for name in used
        if name not in tables
    }
    places = {results[name].database if name in results else tables[name].database for name in used}
    if not places:
        return Route(query, None if None in homes else homes[0])
    database = places.pop() if len(places) == 1 else None
    fetched: dict[str, str] = {}
    inlined: dict[str, str] = {}
    for name in used:
        if name in results and results[name].database is database:
            inlined[used[name]] = results[name].query
            fetched |= results[name].fetched
        elif name in results:
            fetched[name] = results[name].query
        elif database is None and isinstance(table := tables[name], DatabaseTable):
            fetched[name] = f"SELECT * FROM {table_in_sql(table, name)}"
    reads = [own for name in used for own in (results[name].reads if name in results else [name])]
    return Route(_with(inlined, query), database, tuple(fetched.items()), tuple(dict.fromkeys(reads)))


def _names_in(query: str, names: list[str], dialects: list[str]) -> dict[str, str]:
    """Those of the names that the query selects from, each as it writes it."""
    import sqlglot
    from sqlglot.errors import SqlglotError

    from .references import name_among, references

    for dialect in dict.fromkeys(dialects):
        with suppress(SqlglotError, RecursionError):
            nodes = references(sqlglot.parse_one(query, read=dialect), dialect)
            return {name: node.this.sql(dialect) for node in nodes if (name := name_among(node, names))}
    # Whichever engine it was meant for should say what is wrong with it.
    words = set(re.findall(r"\w+", query.lower()))
    return {name: name for name in names if name.lower() in words}


def _with(definitions: Mapping[str, str], query: str) -> str:
    if not definitions:
        return query
    parts = ",\n".join(f"{name} AS (\n{_bare(text)}\n)" for name, text in definitions.items())
    if own := re.match(r"(?:\s|--[^\n]*\n)*WITH(?:\s+RECURSIVE)?\b", query, re.IGNORECASE):
        return f"{own[0]} {parts},{query[own.end() :]}"
    return f"WITH {parts}\n{query}"


def _bare(query: str) -> str:
    return re.sub(r";\s*(--[^\n']*\s*)?$", "", query.strip())


def check_name(name: str, route: Route, tables: Mapping[str, Table]) -> None:
    if name.lower() in map(str.lower, tables):
        raise QueryError(f"{name} is the name of a table, and the tables are read-only. Give the result another name.")
    if name.lower() in (own.lower() for own, _ in route.fetched):
        raise QueryError(f"This result is made from {name}, so it needs another name.")
