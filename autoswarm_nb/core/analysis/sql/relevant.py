"""Of many tables, those that a question needs, and a tool with which an agent looks up the rest."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...base import loop
from ...base.figures import counted, first_few
from ...base.prompts import prompt_text
from ...data.databases.table import DatabaseTable
from ...data.tables import Table
from ...models.profile import Profile, TableDetail
from ...tools.protocol import Function, ToolOutput
from .describe import as_definition, reading
from .keys import keys_of
from .links import stems
from .names import Keys, table_in_sql
from .tool import TableAccess

_DEFINITION_CHARS = 6_000
_NAME_CHARS = 2_000
_MOST_MATCHES = 8
_LEAST_SHARE_OF_THE_BEST = 0.3
_LONGEST_WAY = 4
_COMMON_WORDS = stems(
    "a all an and are by each for from has have how in is many much of on or per the to what which with"
)
_IN_A_NAME, _IN_A_COLUMN, _IN_A_COMMENT = 3.0, 1.0, 0.7


def definitions_for(
    words: str, tables: Mapping[str, Table], profile: Profile, first: Sequence[str] = ()
) -> dict[str, str]:
    """The tables that the words are most about, as many as there is room for. `first` are wanted in any case."""
    with reading("the tables"):
        keys = keys_of(tables)
    matches = list(dict.fromkeys([*(name for name in first if name in tables), *_ranked(words, tables, keys)]))
    room = min(_DEFINITION_CHARS, 2 * profile.tool_result_chars)
    found: dict[str, str] = {}
    for name in _with_their_joins(matches, keys):
        with reading(name):
            text = as_definition(name, tables, brief(profile.table_detail), keys)
        if len(text) > room and found:
            break
        found[name], room = text, room - len(text)
    return found


def brief(detail: TableDetail) -> TableDetail:
    """With no rows and fewer values, so that there is room for more tables."""
    return replace(
        detail,
        rows=0,
        values=min(detail.values, 6),
        examples=1,
        cell_chars=60,
        part_chars=min(detail.part_chars, 1_500),
    )


def the_others(tables: Mapping[str, Table], described: Mapping[str, str], profile: Profile) -> str:
    """As many of their names as there is room for."""
    names = [table_in_sql(table, name) for name, table in tables.items() if name not in described]
    if not names:
        return ""
    room, count = min(_NAME_CHARS, profile.tool_result_chars // 3), 0
    while count < len(names) and (room := room - len(names[count]) - 2) >= 0:
        count += 1
    listed = f"Not described here: {counted(len(names), 'more table')}, namely {first_few(names, count)}."
    return listed if profile.queries_as_code else f"{listed} {prompt_text('analysis/more_tables')}"


def lookup_tool(access: TableAccess) -> Function:
    async def find_tables(words: str) -> ToolOutput:
        """Describe the tables that have these names, or that best match these words in their columns and comments."""
        asked = {word.strip("\"'`").lower() for word in words.replace(",", " ").split()}
        named = [name for name in access.tables if name.lower() in asked]
        found = await loop.in_thread(partial(definitions_for, words, access.tables, access.profile, named))
        nothing = f"No table matches. Try other words. The tables are: {', '.join(access.tables)}."
        return ToolOutput("\n\n".join(found.values()) or nothing)

    return find_tables


def _ranked(question: str, tables: Mapping[str, Table], keys: Keys) -> list[str]:
    """A word counts for more the fewer tables have it, and for most in a table's own name."""
    said = stems(question) - _COMMON_WORDS
    weights = {name: _weights(name, table, said) for name, table in tables.items()}
    spread = Counter(word for own in weights.values() for word in own)
    scores = {
        name: sum(weight * math.log(1 + len(tables) / spread[word]) for word, weight in own.items())
        for name, own in weights.items()
    }
    ranked = sorted((name for name in scores if scores[name]), key=lambda name: -scores[name])
    chosen = [name for name in ranked if scores[name] > _LEAST_SHARE_OF_THE_BEST * scores[ranked[0]]][:_MOST_MATCHES]
    # A weak match is needed if it alone has one of the words, as the table with the column "region" may.
    near = {*_neighbours(chosen, keys)}
    for name in sorted(ranked, key=lambda name: name not in near):
        if weights[name].keys() - {word for other in chosen for word in weights[other]}:
            chosen.append(name)
    return chosen


def _neighbours(names: list[str], keys: Keys) -> list[str]:
    """The tables that these refer to, and then those that refer to them."""
    parents = [key.table for name in names for ref, key in keys.items() if ref.table == name]
    return [*parents, *(ref.table for name in names for ref, key in keys.items() if key.table == name)]


def _weights(name: str, table: Table, said: set[str]) -> dict[str, float]:
    comments = (
        [table.entry.comment, *(own.comment for own in table.visible)] if isinstance(table, DatabaseTable) else []
    )
    weights = dict.fromkeys(sorted(said & stems(" ".join(comments))), _IN_A_COMMENT)
    weights |= dict.fromkeys(sorted(said & stems(" ".join(table.columns))), _IN_A_COLUMN)
    in_name = said & (own := stems(name))
    # "orders" is about the table orders, more than about old_orders_copy.
    return weights | dict.fromkeys(sorted(in_name), _IN_A_COLUMN + _IN_A_NAME * len(in_name) / max(len(own), 1))


def _with_their_joins(matches: list[str], keys: Keys) -> list[str]:
    """Each match, then the tables between it and the earlier ones. Last come their neighbours."""
    import networkx as nx

    graph = nx.Graph((ref.table, key.table) for ref, key in keys.items())
    chosen = matches[:1]
    for name in matches[1:]:
        ways = []
        for earlier in chosen:
            with suppress(nx.NetworkXException):
                ways.append(nx.shortest_path(graph, name, earlier))
        way = min(ways, key=len, default=[name])
        chosen += way if len(way) <= _LONGEST_WAY else [name]
        chosen = list(dict.fromkeys(chosen))
    return list(dict.fromkeys([*chosen, *_neighbours(chosen, keys)]))
