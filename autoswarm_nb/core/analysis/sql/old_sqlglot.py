"""What sqlglot 25 needs to do the work of the current one. Colab has it, since ibis there allows no later one."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

IS_OLD = "from" in exp.Select.arg_types
FROM, WITH = ("from", "with") if IS_OLD else ("from_", "with_")
"""The keys of those clauses among a SELECT's arguments."""
MEDIAN = exp.PercentileCont if IS_OLD else exp.Median

_UNITS = ("second", "minute", "hour", "day")
_VALUES_AND_SIGNS = ("NUMBER", "STRING", "CARET", "TILDA")
_PIECE = re.compile(r"\d+|[^\W\d]+|[\^~]")


def is_called(node: exp.Expr, *names: str) -> bool:
    """Whether a node is of a kind that the old release has no class for. The names are in lower case."""
    return (node.name.lower() if isinstance(node, exp.Anonymous) else node.key) in names


@lru_cache(maxsize=64)
def is_misread(query: str, dialect: str) -> bool:
    """Whether the old release would write this DuckDB query back with another meaning.

    It takes x ^ 2 for XOR, and drops arguments such as the last of arg_max(a, b, 3). Either way a piece goes missing.
    It also puts a second INTERVAL around that of date_add.
    """
    if not IS_OLD or dialect != "duckdb":
        return False
    try:
        tree = sqlglot.parse_one(query, read=dialect)
    except SqlglotError:
        return False
    if any(isinstance(shift.expression, exp.Interval) for shift in tree.find_all(exp.DateAdd)):
        return True
    tokens = sqlglot.tokenize(query, read=dialect)
    given = " ".join(token.text for token in tokens if token.token_type.name in _VALUES_AND_SIGNS)
    return not _pieces(given) <= _pieces(tree.sql(dialect, comments=False))


def _pieces(text: str) -> Counter[str]:
    return Counter(_PIECE.findall(text.lower()))


def parse_with_places(query: str, dialect: str) -> list[exp.Expr | None]:
    """The statements, with each name's `start` and `end` in its `meta`. Only the current release notes them itself."""
    if not IS_OLD:
        return sqlglot.parse(query, read=dialect)
    reader: Any = sqlglot.Dialect.get_or_raise(dialect)

    class Parser(reader.parser_class):  # type: ignore[misc]
        def expression(self, *args: Any, **kwargs: Any) -> Any:
            node = super().expression(*args, **kwargs)
            if isinstance(node, exp.Identifier) and node.name == self._prev.text:
                node.meta.update(start=self._prev.start, end=self._prev.end)
            return node

    statements: list[exp.Expr | None] = Parser(dialect=reader).parse(reader.tokenize(query), query)
    return statements


def spell_out_interval(shift: exp.Expr) -> None:
    """Write a time plus or minus an INTERVAL as SQLite does. The old release would leave it, for SQLite to refuse."""
    span = shift.expression
    if IS_OLD and isinstance(span, exp.Interval) and isinstance(span.this, exp.Literal) and span.name.isdigit():
        unit = span.text("unit").lower().removesuffix("s")
        if unit in _UNITS and shift.parent:
            step = f"{'-' if isinstance(shift, exp.Sub | exp.DateSub) else '+'}{span.name} {unit}"
            shift.replace(exp.Anonymous(this="datetime", expressions=[shift.this, exp.Literal.string(step)]))
