"""The tables and columns that a question's words name, and the shortest way to join them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from ...data.tables import Table, literal
from ...models.profile import TableDetail
from .names import ColumnRef, Keys, dialect_of, dotted, joining, table_in_sql
from .values import values_named

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_ENDING = re.compile(r"(?<=...)(?:ies|y|es|e|(?<!s)s)$")
_FILLERS = "id num number no count total name of the is in value amount"
_ABOUT_THE_ANSWER = re.compile(
    r"(?i)\b(?:(?:a|de)scending order|order(?= (?:by|the|of)\b)|in order|(?:first|last)(?=[.,?]|$))"
)
_EACH = re.compile(r"\b(?:each|every|per) ([^\W\d_]+)", re.IGNORECASE)
_MOST_LINKS = 6


@dataclass(frozen=True)
class Links:
    tables: tuple[str, ...] = ()
    columns: tuple[ColumnRef, ...] = ()
    """Those whose table is beyond doubt."""
    values: Mapping[str, Sequence[ColumnRef]] = field(default_factory=dict)
    """Each with the columns that hold it."""


def links_of(question: str, tables: Mapping[str, Table], bounds: TableDetail, keys: Keys) -> Links:
    named, columns = _names_in(question, {name: table.columns for name, table in tables.items()}, keys)
    values: dict[str, list[ColumnRef]] = {}
    for ref, value in values_named(question, tables, bounds):
        values.setdefault(value, []).append(ref)
    return Links(named, columns, {value: _preferring(named, refs) for value, refs in values.items()})


def pointers(links: Links, keys: Keys, tables: Mapping[str, Table]) -> str:
    """What code can tell a model about one question: where its words occur, and how those tables join."""

    def spelt(name: str) -> str:
        return table_in_sql(tables[name], name)

    lines = []
    named = [*map(spelt, links.tables), *(dotted(ref, tables) for ref in links.columns)]
    if len(tables) > 1 and named:
        lines.append(f"The task mentions: {', '.join(named)}.")
    way = _joined(links, keys)
    if joins := " ".join(f"JOIN {spelt(name)} ON {joining(*pair, tables)}" for name, pair in way.items() if pair):
        lines.append(f"If they must be joined: FROM {spelt(next(iter(way)))} {joins}")
    listed = [
        f"{dotted(ref, tables)} = {literal(value, dialect_of(tables[ref.table]))}"
        for value, refs in links.values.items()
        for ref in refs
    ]
    if listed:
        lines.append(f"Values in the data that resemble its words: {'; '.join(listed)}.")
    return "\n".join(lines)


def tables_behind(links: Links, keys: Keys) -> list[str]:
    """The tables that the question mentions, and those that join them."""
    return list(dict.fromkeys([*_mentioned(links), *_joined(links, keys)]))


def _mentioned(links: Links) -> list[str]:
    sure = [refs[0] for refs in links.values.values() if len(refs) == 1]
    return list(dict.fromkeys([*links.tables, *(ref.table for ref in (*links.columns, *sure))]))


def _preferring(tables: Sequence[str], refs: list[ColumnRef]) -> list[ColumnRef]:
    return [ref for ref in refs if ref.table in tables] or refs


def _names_in(
    question: str, columns: Mapping[str, Sequence[str]], keys: Keys
) -> tuple[tuple[str, ...], tuple[ColumnRef, ...]]:
    said = stems(_ABOUT_THE_ANSWER.sub("", question))
    shared = set.intersection(*map(stems, columns)) if len(columns) > 1 else set()  # such as a workbook's name
    own = {table: stems(table) - shared for table in columns}
    tables = [table for table, words in own.items() if words and words <= said]
    # A table that pairs two others has both their names, and is needed only if the join runs through it.
    tables = [table for table in tables if not any(own[other] < own[table] for other in tables)]
    namesakes: dict[frozenset[str], list[ColumnRef]] = {}
    for ref in (ColumnRef(table, name) for table, names in columns.items() for name in names):
        words = stems(ref.column) - stems(_FILLERS)
        if words and words <= said and ref not in keys and ref not in keys.values() and words not in own.values():
            namesakes.setdefault(frozenset(words), []).append(ref)
    found, joined = [], {ref.table for ref in (*keys, *keys.values())}
    for name, refs in namesakes.items():
        first, *others = _preferring(tables, refs)
        is_apart = bool(tables and joined) and first.table not in {*tables, *joined}
        if not (others or is_apart or any(name < other for other in namesakes)):
            found.append(first)
    return tuple(tables[:_MOST_LINKS]), tuple(found[:_MOST_LINKS])


def _joined(links: Links, keys: Keys) -> dict[str, tuple[ColumnRef, ColumnRef] | None]:
    """The tables on the one shortest way between those mentioned, if there is one, each with what joins it."""
    if not keys:
        return {}
    import networkx as nx

    graph: nx.Graph[str] = nx.Graph()
    for ref, key in keys.items():
        is_second = graph.has_edge(ref.table, key.table)
        graph.add_edge(ref.table, key.table, on=None if is_second else (ref, key))
    wanted = [table for table in _mentioned(links) if table in graph]
    reached: dict[str, tuple[ColumnRef, ColumnRef] | None] = dict.fromkeys(wanted[:1])
    while ends := [(a, b) for a in reached for b in wanted if b not in reached and nx.has_path(graph, a, b)]:
        nearest = min(ends, key=lambda pair: nx.shortest_path_length(graph, *pair))
        way, *as_short = islice(nx.all_shortest_paths(graph, *nearest), 2)
        steps = {edge[1]: graph.edges[edge]["on"] for edge in pairwise(way)}
        if as_short or not all(steps.values()):
            return {}
        reached |= steps
    return reached


def stems(text: str) -> set[str]:
    """The words, with singular and plural alike."""
    return {_ENDING.sub("", word.lower()) for word in _WORD.findall(text)}


def asked_for_each(question: str, column: str) -> bool:
    """Whether the question wants something for each value of the column, as in "each region"."""
    return any(stems(noun) <= stems(column) for noun in _EACH.findall(question))
