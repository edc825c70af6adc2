"""All the checks of one query."""

from __future__ import annotations

from sqlglot.errors import SqlglotError

from ..links import Links
from ..names import Keys
from ..parsed import Parsed, Schema
from ..query import Connection
from . import arithmetic, filters, groups, joins, limits, omissions, pairings, spellings, times
from .fault import Fault

_MOST_FAULTS = 4


def check(
    connection: Connection,
    keys: Keys,
    query: str,
    question: str,
    must_read: Links | None,
    *,
    found_nothing: bool = False,
) -> tuple[list[Fault], list[str]]:
    """What is wrong with a query that ran, and the tables that it read."""
    try:
        parsed = Parsed(Schema(connection, keys), query)
    except SqlglotError:
        return [Fault("The query could not be checked, because the checks do not know its syntax.")], [
            *connection.tables
        ]
    faults = [
        *(omissions.unread(parsed, must_read, question) if must_read else ()),
        *(omissions.needless_joins(parsed, must_read) if must_read else ()),
        *(groups.missing_groups(parsed, question) if must_read else ()),
        *(groups.one_figure_for_all(parsed, question) if must_read else ()),
        *(omissions.tallies_counted_as_rows(parsed) if must_read else ()),
        *joins.unrelated_keys(parsed),
        *pairings.unconditional_joins(parsed),
        # An unknown value is the usual cause of an empty result, and says more.
        *(list(filters.unknown_values(parsed, question)) or filters.empty_filters(parsed)),
        *spellings.missed_spellings(parsed),
        *spellings.misspelt_in_a_large_table(parsed, question),
        *spellings.groups_split_by_spelling(parsed),
        *(filters.unchecked_filters(parsed) if found_nothing else ()),
        *arithmetic.ratios_of_one(parsed),
        *arithmetic.counts_of_everything(parsed),
        *arithmetic.sums_of_labels(parsed),
        *arithmetic.wrong_units(parsed, question),
        *groups.split_groups(parsed),
        *groups.loose_columns(parsed),
        *(list(joins.repeated_rows(parsed)) or joins.repeated_in_a_subquery(parsed)),
        *joins.repeated_in_a_ranking(parsed),
        *joins.counts_of_another_table(parsed, question),
        *times.short_last_days(parsed, question),
        *times.dates_as_numbers(parsed),
        *times.impossible_weekdays(parsed),
        *filters.loose_alternatives(parsed),
        *filters.lost_to_nulls(parsed),
        *filters.sums_with_gaps(parsed),
        *joins.dropped_by_a_join(parsed),
        *limits.arbitrary_rows(parsed),
        *limits.ties_cut_by_numbering(parsed),
        *limits.ties_cut_by_an_extreme(parsed),
        *limits.blanks_in_a_ranking(parsed),
    ]
    return list(dict.fromkeys(faults))[:_MOST_FAULTS], parsed.tables
