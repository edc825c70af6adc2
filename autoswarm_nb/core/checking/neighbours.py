"""The rows that a person has labelled and that are most like the one under review."""

from __future__ import annotations

from ..bulk.marks import GIVEN, PERSON
from .table import ReviewTable

_SHOWN = 3
_MOST_GIVEN = 3_000
"""More would keep the person waiting for the first row."""


class Neighbours:
    def __init__(self, table: ReviewTable) -> None:
        self._table = table
        self._texts: dict[int, str] = {}
        self._by: str | None = None
        self.note = ""
        """Says so if rows are compared by their words, for want of the embedding model."""

    def of(self, position: int) -> list[int]:
        """Their positions, the most alike first."""
        from ..data.nearness.index import Index

        table = self._table
        given = table.answered_by(GIVEN).nonzero()[0].tolist()
        labelled = [*given[:: len(given) // _MOST_GIVEN + 1], *table.answered_by(PERSON).nonzero()[0].tolist()]
        labelled = [other for other in labelled if other != position]
        if not labelled or table.is_extraction or table.has_pairs or not any(field.choices for field in table.asked):
            return []
        index = Index([self._text(other) for other in labelled], by=self._by)
        positions, likeness = index.nearest([self._text(position)], _SHOWN)
        self._by, self.note = index.by, self.note or index.note
        return [labelled[found] for found, like in zip(positions[0], likeness[0], strict=True) if like > 0]

    def _text(self, position: int) -> str:
        if position not in self._texts:
            self._texts[position] = self._table.text(position)
        return self._texts[position]
