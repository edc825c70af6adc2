"""Filters on times that keep fewer rows than they seem to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from ..parsed import Parsed, bare
from .fault import Fault

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def short_last_days(query: Parsed) -> Iterator[Fault]:
    """Beside a time, a date means its first instant."""
    for scope, test in query.each(exp.Between, exp.LTE, exp.EQ):
        end = bare(test.args["high"] if isinstance(test, exp.Between) else test.expression)
        if not (end.is_string and _DAY.fullmatch(end.name) and (ref := query.origin(scope, test.this))):
            continue
        if (next_day := _day_after(end.name)) is None:
            continue
        column, table = query.schema.quoted(ref.column), query.schema.table_in_sql(ref.table)
        later = f"SELECT count(*) FROM {table} WHERE {column} > '{end.name}' AND {column} < '{next_day}'"
        for (lost,) in query.schema.ask(later, in_part=True):
            if lost:
                rows = query.rows_in_words(lost)
                text = f"{query.spelt(test)[:100]} stops at the midnight that begins the day, before {rows}."
                yield Fault(text, f"Compare {query.spelt(exp.cast(test.this.copy(), 'DATE'))}.")


def _day_after(day: str) -> date | None:
    try:
        return date.fromisoformat(day) + timedelta(days=1)
    except (ValueError, OverflowError):
        return None


def impossible_weekdays(query: Parsed) -> Iterator[Fault]:
    if query.dialect not in ("duckdb", "postgres", "redshift"):  # elsewhere the days may run from 1 to 7
        return
    for _, test in query.each(exp.EQ, exp.In):
        day = test.this
        is_weekday = isinstance(day, exp.DayOfWeek) or (
            isinstance(day, exp.Extract) and day.name.lower() in ("dow", "dayofweek")
        )
        if is_weekday and any(
            side.is_int and side.name == "7" for side in test.expressions or [test.expression] if side
        ):
            yield Fault(
                f"{query.spelt(test)[:100]} looks for day 7, but the days run from Sunday, 0, to Saturday, 6.",
                "Use 0 to 6.",
            )
