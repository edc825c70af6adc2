"""The rows of a result that a model was shown, as text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

Row = tuple[str | None, ...]

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
NUMBER_TYPES = frozenset([*_INTEGERS, *(f"u{name}" for name in _INTEGERS), "float", "double", "decimal"])

_A_LABEL = re.compile(r"(?i:^year|(?:^|[\W_])(?:[a-z]*id|code|no))$")
_NO_ID = re.compile(r"(?i)(?:paid|valid|bid|void|mid|grid|liquid|solid|acid|fluid|hybrid|rapid|covid|lipid|said|laid)$")
"""Words that end as `paperid` does."""


@dataclass(frozen=True)
class Excerpt:
    """As much of a query's result as a model may read, spelt by DuckDB."""

    columns: tuple[str, ...]
    types: tuple[str, ...]
    rows: tuple[Row, ...]
    has_more: bool
    reads_data: bool = True
    """False for a query that names none of the tables, such as a sum of two constants."""
    typed_in: tuple[int, ...] = ()
    """The columns that are made of the query's constants alone, and so are evidence of nothing."""
    typed_cells: tuple[tuple[int, int], ...] = ()
    """The row and column of each such constant that stands among data, as after UNION ALL."""

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in (self.types, *self.rows)):
            raise ValueError("each row of a result must have a cell for each column")

    def holds_amounts(self, column: int) -> bool:
        """Whether the column holds figures, and not ids or years that label its rows."""
        return self.types[column] in NUMBER_TYPES and not _names_a_label(self.columns[column])

    def as_csv(self) -> str:
        lines = [csv_line(self.columns), *map(csv_line, self.rows)]
        if self.has_more:
            lines.append(
                f"[Only the first {len(self.rows)} rows are shown. Aggregate, filter or select fewer columns.]"
            )
        return "\n".join(lines if self.rows or self.has_more else [*lines, "[No rows]"])


def _names_a_label(column: str) -> bool:
    """Whether numbers under this name are ids or years, and not amounts."""
    if column.endswith("Id"):
        return True
    return _A_LABEL.search(column) is not None and _NO_ID.search(column) is None


def that_fit(columns: Sequence[str], rows: Sequence[Row], most_chars: int) -> tuple[Row, ...]:
    room = most_chars - len(csv_line(columns))
    for count, row in enumerate(rows):
        if (room := room - len(csv_line(row)) - 1) < 0:
            return tuple(rows[:count])
    return tuple(rows)


def csv_line(cells: Sequence[str | None]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow("NULL" if cell is None else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def rounded(cell: str) -> str:
    """An amount as a reader is shown it."""
    return f"{value:,.2f}" if abs(value := float(cell)) >= 1 else f"{value:.4g}"


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
