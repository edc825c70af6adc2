"""The data's own spellings of what a question or a filter names, such as 'USA' for "United States"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ...data.tables import Table, literal, sealed
from ...models.profile import TableDetail
from .facts import column_facts
from .names import ColumnRef

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_SCANNED_ROWS = 200_000
_SCANNED_COLUMNS = 300
_LONGEST_QUESTION = 2_000
_LONGEST_PHRASE = 6
_MOST_MATCHES = 8
_MOST_NEAREST = 5
_CLOSE = 0.88
_MOST_KINDS_OF_A_CATEGORY = 200
_FOLDED = r"trim(regexp_replace(lower(strip_accents({})), '[^\pL\pN]+', ' ', 'g'))"
_WORD = re.compile(r"[^\W_]+")


def folded(sql: str) -> str:
    """SQL for a text without its letter case, accents and punctuation."""
    return _FOLDED.format(sql)


def values_named(question: str, tables: Mapping[str, Table], bounds: TableDetail) -> list[tuple[ColumnRef, str]]:
    """Where the question's words occur as values."""
    words = _WORD.findall(question[:_LONGEST_QUESTION])
    runs = [
        words[start : start + size] for size in range(1, _LONGEST_PHRASE + 1) for start in range(len(words) - size + 1)
    ]
    names = {name.lower() for table, item in tables.items() for name in (table, *item.columns)}
    phrases = [" ".join(run) for run in runs if not run[0].isdecimal() or run[1:]]
    phrases = [phrase for phrase in phrases if not {phrase.lower(), phrase.lower().removesuffix("s")} & names]
    # Among thousands of titles nearly any word occurs, so there a lone word must be written as a name.
    proper = [phrase for phrase in phrases if phrase.count(" ") > 1 or (phrase[0].isupper() and phrase != words[0])]
    initials = ["".join(word[0] for word in run) for run in runs if run[1:] and all(map(str.istitle, run))]
    found = [match for ref in _text_columns(tables, bounds) for match in _matches(*ref, phrases, proper, initials)]
    found = [
        (ref, value)
        for ref, value in found
        if not any(f" {value} " in f" {other} " != f" {value} " for _, other in found)
    ]
    longest = sorted(found, key=lambda match: -len(match[1]))[:_MOST_MATCHES]
    return [match for match in found if match in longest]


def nearest_values(spellings: DuckDBPyRelation, text: str) -> dict[str, bool]:
    """The values most like the text, by spelling, content or initials, and whether each is close to it."""
    initials = "".join(word[0] for word in words) if len(words := _WORD.findall(text.lower())) > 1 else "\n"
    is_within = f"contains(f, wanted) OR starts_with(f, {literal(initials)})"
    likeness = f"jaro_winkler_similarity(f, wanted) + ({is_within})::INTEGER"
    compared = spellings.project(f"v, {folded('v')} AS f, {folded(literal(text))} AS wanted")
    nearest = compared.order(f"{likeness} DESC, length(v), v").limit(_MOST_NEAREST)
    return dict(nearest.project(f"left(v, 80), {likeness} >= {_CLOSE}").fetchall())


def _text_columns(
    tables: Mapping[str, Table], bounds: TableDetail
) -> Iterator[tuple[DuckDBPyConnection, str, ColumnRef]]:
    """Each with a view of it alone, since each query of a frame inspects all its columns."""
    seen = {name: rows for name, table in tables.items() if table.samples and (rows := table.glance.rows)}
    facts = ((name, column) for name in seen for column in column_facts(tables[name], bounds))
    refs = [ColumnRef(name, column.name) for name, column in facts if column.values][:_SCANNED_COLUMNS]
    alone = {f"c{number}": seen[ref.table].only([ref.column]) for number, ref in enumerate(refs)}
    with sealed(alone) as connection:
        yield from ((connection, view, ref) for view, ref in zip(alone, refs, strict=True))


def _matches(
    connection: DuckDBPyConnection,
    view: str,
    ref: ColumnRef,
    phrases: list[str],
    proper: list[str],
    initials: list[str],
) -> list[tuple[ColumnRef, str]]:
    query = f"""
        WITH kinds AS (SELECT DISTINCT #1::VARCHAR AS v FROM (FROM {view} LIMIT {_SCANNED_ROWS})),
        few AS (SELECT count(*) <= {_MOST_KINDS_OF_A_CATEGORY} AS is_few FROM kinds),
        said AS (SELECT {folded("p")} AS p
                 FROM (SELECT unnest(if(is_few, $phrases::VARCHAR[], $proper::VARCHAR[])) AS p FROM few))
        SELECT v FROM kinds, few WHERE length(v) <= 80 AND (
            (length(v) > 2 AND ({folded("v")} IN (FROM said) OR {folded("v")} || 's' IN (FROM said)))
            OR (is_few AND v = upper(v) AND length(v) <= 4
                AND (list_contains($phrases::VARCHAR[], v) AND length(v) > 1 OR list_contains($initials::VARCHAR[], v)
                     OR list_contains($initials::VARCHAR[], v[:-2])))
        ) ORDER BY length(v) DESC, v LIMIT 3"""
    given = {"phrases": phrases, "proper": proper, "initials": initials}
    return [(ref, value) for (value,) in connection.execute(query, given).fetchall()]
