"""Where a table begins among a file's first rows, and what its columns are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile, zip_longest

from ..file_notes import FileNotes
from .cells import Merged, Row, filled, is_gap, is_label, is_value, is_year, tidy
from .names import names_from
from .remarks import quoted

HEAD_ROWS = 60

_SAMPLE_ROWS = 12
_SAMPLE_COLUMNS = 40
_LONGEST_PREAMBLE = 20
_MOST_LEVELS = 6
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d")
_BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    names: Row
    """The name of each column, blank for one that has none."""
    first: int
    """The index of the first row of data."""


def find_header(head: Sequence[Row], notes: FileNotes, merged: Merged = (), *, is_printed: bool = False) -> Header:
    """The header among the first rows."""
    # The first columns show a table's shape as well as thousands would.
    skipped = next(indexes[0] for row in head if (indexes := filled(row)))
    rows = _Head([row[: skipped + _SAMPLE_COLUMNS] for row in head])
    start = rows.start()
    ends = {(top, left): right for (top, left), (_, right) in merged if right > left}
    spanning = frozenset(top for top, _ in ends)
    levels = [] if rows.is_data(start) else rows.levels(start, spanning, is_printed)
    notes.captions = as_lines(head[: min([start, *levels])])
    notes.title = notes.captions[-1] if notes.captions else ""
    if not levels:
        notes.warn("no header row, so the columns are numbered")
        return Header([f"column{number}" for number in range(1, len(head[start]) + 1)], start)
    top, first = levels[0], levels[-1] + 1
    names = names_from({at: head[at] for at in levels}, head[first:], ends, notes, is_printed=is_printed)
    notes.note(f"header in row {first}" if len(levels) == 1 else f"header in rows {top + 1} to {first}")
    if count := rows.count_of_metadata(first):
        described = [row[filled(row)[0] :] for row in head[first : first + count]]
        notes.warn(f"{count} rows that describe the columns left out ({quoted(row[:2] for row in described)})")
        notes.hints += map(_described, described)
        return Header(names, first + count)
    if not rows.are_units(first):
        return Header(names, first)
    units = ", ".join(f"{name} in {unit.strip()}" for name, unit in zip(names, head[first], strict=False) if unit)
    notes.warn(f"a row of units left out ({quoted([head[first]])})")
    notes.hints.append(f"Units: {units}.")
    return Header(names, first + 1)


def heads(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row has only names, and one of them stands above numbers or dates."""
    return _Head([cells[:_SAMPLE_COLUMNS] for cells in (row, *below)]).heads(0)


class _Head:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._filled = list(map(filled, rows))
        uses = Counter(index for indexes in self._filled for index in indexes)
        self._used = sorted(index for index, count in uses.items() if count > 1) or sorted(uses)

    def start(self) -> int:
        written = [at for at, indexes in enumerate(self._filled) if indexes]
        start = next((at for at in written if self._is_wide(at)), written[0])
        if len(self._used) == 1 and len("".join(self._rows[start]).split()) > 1:
            # Under a title, and over columns that are still to be filled in.
            named = (at for at in written[:_MOST_LEVELS] if len(self._filled[at]) > 1 and self._is_all_names(at))
            return next(named, start)
        # A header with few names is still the header, if what follows it is data.
        above = [at for at in written if at < start and len(self._filled[at]) > 1]
        if above and not self._is_all_names(start) and self.heads(above[-1]):
            return above[-1]
        # Details such as "Exported, 2024-01-02" can be as wide as a narrow table.
        for at in range(start, min(start + _LONGEST_PREAMBLE, len(self._rows) - 1)):
            if len(self._filled[at]) > 2:
                break
            is_apart = not self._filled[at] or len(self._rows[at]) < len(self._filled[at + 1]) > 2
            if self._rows[at + 1] == self._rows[start] and at >= start:  # the same table goes on
                break
            if is_apart and self._is_wide(at + 1) and self._follows_details(at + 1):
                return at + 1
        return start

    def heads(self, at: int) -> bool:
        return self._is_all_names(at) and bool(self._contrasts(at))

    def is_data(self, at: int) -> bool:
        """Whether the row is data. Years, dates or a count from 0 may be names; other numbers above numbers are not."""
        row, indexes = self._rows[at], self._filled[at]
        values = {index: row[index].strip() for index in indexes if is_value(row[index])}
        if not values or self._contrasts(at) or self._used[0] not in indexes:
            return False
        cells = list(values.values())
        if all(map(_PERIOD.fullmatch, cells)):
            below = [cell for index in values for cell in self._below(at, index)]
            return bool(below) and all(map(_PERIOD.fullmatch, below))
        counts_up = all(map(str.isdecimal, cells)) and all(int(a) + 1 == int(b) for a, b in pairwise(cells))
        is_a_count = counts_up and (len(cells) > 2 or (cells[0] == "0" and len(cells) == len(indexes)))
        return not is_a_count and all(self._holds_values(at, index) for index in values)

    def levels(self, start: int, spanning: frozenset[int], is_printed: bool) -> list[int]:
        """The rows of the header that has the row `start`, from the top."""
        levels = [start]
        while len(levels) < _MOST_LEVELS and (below := self._next(levels[-1], 1)) is not None:
            is_wrapped = is_printed and self.heads(below)
            if not (is_wrapped or self._is_continued(levels, below)):
                break
            levels.append(below)
        needs_groups = self._has_repeats(levels[-1]) or is_printed
        while len(levels) < (_MOST_LEVELS if needs_groups else 2) and (above := self._next(levels[0], -1)) is not None:
            if not self._is_group_row(above, levels, above in spanning, needs_groups):
                break
            levels.insert(0, above)
        return levels

    def count_of_metadata(self, at: int) -> int:
        """The rows such as "Unit" and "Series ID" that stand between the header and a series of dates."""
        key = self._used[0]
        count = len(list(takewhile(lambda row: key < len(row) and is_label(row[key]), self._rows[at:])))
        last, dates = at + count - 1, self._below(at + count - 1, key)
        if count < 2 or len(dates) < 3 or not all(map(_PERIOD.match, dates)):
            return 0
        valued = [index for index in self._used[1:] if self._holds_values(last, index)]
        described = (row for row in self._rows[at : last + 1] if len(row) > max(valued))
        return count if valued and any(all(is_label(row[index]) for index in valued) for row in described) else 0

    def are_units(self, at: int) -> bool:
        if at >= len(self._rows) or not (contrasts := self._contrasts(at)):
            return False
        row = self._rows[at]
        written = [index for index in self._filled[at] if not is_gap(row[index])]  # a dash is for no unit
        is_bracketed = all(is_label(row[index]) and _BRACKETED.fullmatch(row[index].strip()) for index in written)
        is_short = all(len(row[index].strip()) <= 10 for index in contrasts)
        # A row of data would have something in its columns of text.
        has_blanks = len(self._filled[at]) < len(self._used)
        return is_bracketed or (is_short and contrasts == written and (has_blanks or len(contrasts) > 1))

    def _next(self, at: int, step: int) -> int | None:
        """The written row below or above, if at most one blank row is between."""
        near = (other for other in (at + step, at + 2 * step) if 0 <= other < len(self._rows))
        return next((other for other in near if self._filled[other]), None)

    def _is_group_row(self, at: int, levels: Sequence[int], is_spanning: bool, needs_groups: bool) -> bool:
        indexes, first = self._filled[at], self._used[0]
        is_a_title = indexes == [first]
        is_a_unit = len(indexes) == 1 and indexes[0] >= self._filled[levels[-1]][-1] and needs_groups
        if is_a_title or is_a_unit or indexes[-1] < first or not self._is_all_names(at):
            return False
        if levels[0] > at + 1:
            return indexes[0] > first and (needs_groups or len(indexes) > 1)
        return needs_groups or indexes[-1] > first + 1 or (is_spanning and indexes[0] > first)

    def _is_continued(self, levels: Sequence[int], below: int) -> bool:
        """Whether the row below has only names over numbers, or makes good the gaps or repeats in the names so far."""
        if not self._is_all_names(below):
            return False
        indexes = self._filled[below]
        has_no_label = len(indexes) > 2 and indexes[0] > self._used[0]
        if has_no_label and self._contrasts(below) == indexes and not self.are_units(below):
            return True
        named = {index for at in levels for index in self._filled[at]}
        gaps = set(self._filled[below]) - named - {self._used[0]}
        stacks = [stack for stack in zip_longest(*(self._rows[at] for at in levels)) if any(stack)]
        return bool(gaps or len(set(stacks)) < len(stacks)) and (self.heads(below) or self._are_years(below))

    def _follows_details(self, at: int) -> bool:
        return self.heads(at) or (len(self._filled[at]) > 2 and self._is_all_names(at))

    def _is_wide(self, at: int) -> bool:
        indexes, width = self._filled[at], len(self._used)
        return len(indexes) > width / 2 or (width == 2 and indexes == self._used[1:])

    def _is_all_names(self, at: int) -> bool:
        cells = (self._rows[at][index].strip() for index in self._filled[at])
        return all(is_label(cell) or is_year(cell) for cell in cells)

    def _are_years(self, at: int) -> bool:
        years = [index for index in self._filled[at] if is_year(self._rows[at][index])]
        return len(years) > 1 and not any(is_year(cell) for cell in self._below(at, years[0]))

    def _has_repeats(self, at: int) -> bool:
        return len({self._rows[at][index] for index in self._filled[at]}) < len(self._filled[at])

    def _contrasts(self, at: int) -> list[int]:
        row = self._rows[at]
        return [index for index in self._filled[at] if is_label(row[index]) and self._holds_values(at, index)]

    def _holds_values(self, at: int, index: int) -> bool:
        below = self._below(at, index)
        return sum(map(is_value, below)) > len(below) / 2

    def _below(self, at: int, index: int) -> list[str]:
        cells = (row[index].strip() for row in self._rows[at + 1 :] if index < len(row) and not is_gap(row[index]))
        return list(islice(cells, _SAMPLE_ROWS))


def as_lines(rows: Sequence[Row]) -> list[str]:
    return [" ".join(tidy(row[index]) for index in indexes) for row in rows if (indexes := filled(row))]


def _described(row: Row) -> str:
    label, *cells = (tidy(row[index]) for index in filled(row))
    if len(set(cells)) == 1:
        return f"{label} of every column: {cells[0]}."
    return f"{label} of each column: {', '.join(cells)}."
