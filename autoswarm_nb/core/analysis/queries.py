"""A run's queries, as its user takes them away."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..record.log import RunLog
from .sql.rows import QueryRows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Query:
    sql: str
    """As it ran, after any repair."""
    _rows: QueryRows = field(repr=False, compare=False)

    def to_frame(self) -> pd.DataFrame:
        """Every row of the result, on the tables as they were."""
        return self._rows.to_frame()


def queries_of(turn: RunLog) -> list[Query]:
    """The queries that ran, in order. One that ran twice stands once."""
    distinct: dict[str, QueryRows] = {}
    for event in turn.tool_runs:
        if (rows := event.call.attachment(QueryRows)) and (rows.query not in distinct or rows.is_as_queried):
            distinct[rows.query] = rows
    return [Query(sql, rows) for sql, rows in distinct.items()]
