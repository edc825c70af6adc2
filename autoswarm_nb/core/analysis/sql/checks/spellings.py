"""One value spelt in two ways, such as 'North' and 'north ', which a filter or a GROUP BY takes for two."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from sqlglot import exp

from ....data.tables import literal
from ..parsed import Parsed, group_keys
from .fault import Fault
from .filters import text_tests

_MOST_KINDS = 500
_CLOSE = 0.8


def missed_spellings(query: Parsed) -> Iterator[Fault]:
    schema = query.schema
    for ref, test, text, alone in text_tests(query):
        if isinstance(test, exp.Like | exp.ILike):
            continue
        column, table = schema.quoted(ref.column), schema.table_in_sql(ref.table)
        alike = f"{_folded(column)} = {_folded(query.spelt(text))}"
        found = schema.ask(f"SELECT DISTINCT {column} FROM {table} WHERE {alike} AND NOT ({alone})", in_part=True)
        named = {other.name for other in query.tree.find_all(exp.Literal)}
        if missed := sorted({value for (value,) in found} - named):
            example = f", such as {literal(missed[0])}" if schema.tables[ref.table].samples else ""
            yield Fault(
                f"The filter on {literal(text.name)} misses other spellings of it in {ref.column}{example}.",
                f"If they mean the same, compare {_folded(column)} with {literal(text.name.strip().lower())}.",
            )


def groups_split_by_spelling(query: Parsed) -> Iterator[Fault]:
    for scope in query.scopes:
        keys = group_keys(scope.expression)
        texts = [(key, ref) for key in keys if (ref := query.origin(scope, key)) and query.schema.is_text(ref)]
        if not (texts and (as_spelt := query.count_distinct(scope, keys))):
            continue
        for key, ref in texts:
            folded = exp.Lower(this=exp.Trim(this=key.copy()))
            as_meant = query.count_distinct(scope, [folded if other is key else other for other in keys])
            if as_meant and as_meant < as_spelt:
                yield Fault(
                    f"Some values of {ref.column} differ only in letter case or spaces, and are counted apart.",
                    f"If they mean the same, group by {query.spelt(folded)}.",
                )


def misspelt_in_a_large_table(query: Parsed, question: str) -> Iterator[Fault]:
    """It cannot be searched for a value. But its first rows may lack one of a list, and have one very like it."""
    for ref, test, text, _ in text_tests(query):
        table = query.schema.tables[ref.table]
        if not (table.is_large and isinstance(test, exp.In) and isinstance(test.this, exp.Column)):
            continue
        probe = f"SELECT DISTINCT {query.schema.quoted(ref.column)} FROM {query.schema.table_in_sql(ref.table)}"
        kinds = [value for (value,) in query.schema.ask(f"{probe} LIMIT {_MOST_KINDS}", in_part=True) if value]
        # Ids and dates are all much alike, and the first rows hold only some of them.
        if text.name in kinds or len(kinds) == _MOST_KINDS or any(map(str.isdigit, text.name)):
            continue
        unlisted = set(kinds) - {side.name for side in test.expressions}
        for near in difflib.get_close_matches(text.name, sorted(unlisted), n=1, cutoff=_CLOSE):
            offer = literal(near) if table.samples else "a value much like it"
            # The user may well mean Austria, in a table that begins with Australia.
            advice = "" if text.name.casefold() in question.casefold() else "If that is meant, use it."
            absent = f"The first rows of {ref.table} have no {literal(text.name)} as their {ref.column}"
            yield Fault(f"{absent}, but {offer}.", advice)


def _folded(sql: str) -> str:
    return f"lower(trim({sql}))"
