"""Filters on times that keep other rows than they seem to, and sums that take a date for a number."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from ..parsed import DAY, Parsed, bare
from .fault import Fault

_GIVE_A_DATE = (exp.Date, exp.TsOrDsToDate, exp.CurrentDate, exp.CurrentTimestamp)
_DATE_ARITHMETIC = {
    "sqlite": "Use julianday(a) - julianday(b) for days between, and date(a, '+5 days') for a later day.",
    "mysql": "Use DATEDIFF(a, b) for days between, and a + INTERVAL 5 DAY for a later day.",
}


def short_last_days(query: Parsed, question: str) -> Iterator[Fault]:
    """Beside a time, a date means its first instant."""
    after = (exp.GT,) if re.search(r"\bafter\b", question, re.IGNORECASE) else ()
    for scope, test in query.each(exp.Between, exp.LTE, exp.EQ, *after):
        end = bare(test.args["high"] if isinstance(test, exp.Between) else test.expression)
        if not (end.is_string and DAY.fullmatch(end.name) and (ref := query.origin(scope, test.this))):
            continue
        if (next_day := _day_after(end.name)) is None:
            continue
        column, table = query.schema.quoted(ref.column), query.schema.table_in_sql(ref.table)
        later = f"SELECT count(*) FROM {table} WHERE {column} > '{end.name}' AND {column} < '{next_day}'"
        for (lost,) in query.schema.ask(later, in_part=True):
            if lost:
                rows = query.rows_in_words(lost)
                edge = "starts" if isinstance(test, exp.GT) else "stops"
                text = f"{query.spelt(test)[:100]} {edge} at the midnight that begins the day, before {rows}."
                yield Fault(text, f"Compare {query.spelt(exp.cast(test.this.copy(), 'DATE'))}.")


def _day_after(day: str) -> date | None:
    try:
        return date.fromisoformat(day) + timedelta(days=1)
    except (ValueError, OverflowError):
        return None


def dates_as_numbers(query: Parsed) -> Iterator[Fault]:
    """In a sum, SQLite takes 2024-03-01 for 2024, and MySQL for 20240301."""
    for scope, term in query.each(exp.Add, exp.Sub) if query.dialect in _DATE_ARITHMETIC else ():
        sides = [side.unnest() for side in term.iter_expressions()]
        if not any(isinstance(side, exp.Interval) for side in sides) and any(
            _is_a_date(query, scope, side) for side in sides
        ):
            text = f"{query.spelt(term)[:100]} takes the digits of a date for a number, so it does not count days."
            yield Fault(text, _DATE_ARITHMETIC[query.dialect])


def _is_a_date(query: Parsed, scope: Scope, node: exp.Expr) -> bool:
    if isinstance(node, exp.Min | exp.Max):
        return _is_a_date(query, scope, node.this)
    is_a_call = isinstance(node, exp.Anonymous) and node.name.lower() in ("date", "datetime", "now")
    is_a_cast = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
    return is_a_call or is_a_cast or isinstance(node, _GIVE_A_DATE) or query.is_date(scope, node)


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
