"""The tables of a sheet or a CSV file, where several stand below or beside one another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, groupby, islice, pairwise, repeat
from typing import NamedTuple

from ...base.figures import first_few
from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import Merged, Row, filled, is_amount, is_label
from .columns import CellRules
from .grid import first_rows, table_from
from .header import heads
from .remarks import is_remark

_SAMPLE_ROWS = 24
_MOST_BLOCKS = 2_000
_MOST_TITLE_ROWS = 4
_LONGEST_NAME = 60


class _Block(NamedTuple):
    """Rows between two blank ones."""

    start: int
    rows: list[Row]
    """The first of them."""


def tables_from(
    rows: Callable[[], Iterable[Row]],
    rules: CellRules,
    notes: FileNotes,
    *,
    as_typed: bool = False,
    merged: Merged = (),
) -> dict[str, FrameTable]:
    """The tables, each under its title or its number. The first has the name "" if it is alone or has no title."""
    starts, rest = _starts(_blocks(rows())), iter(rows())
    found = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        section = chain(repeat([], start), islice(rest, end and end - start))  # rows keep their numbers
        for part in _side_by_side(section):
            if table := table_from(part, rules, deepcopy(notes), as_typed=as_typed, merged=merged):
                found.append(table)
    if len(found) < 2:
        return {"": found[0]} if found else {}
    titles = [table.reading.title if len(table.reading.title) <= _LONGEST_NAME else "" for table in found]
    tables = {}
    for number, (table, title) in enumerate(zip(found, titles, strict=True), 1):
        numbered = f"({number})" if number > 1 else ""
        if title and titles.count(title) == 1:
            table.reading.numbered_name = numbered
        tables[numbered if table.reading.numbered_name is None else title] = table
    headers = first_few((repr(" | ".join(table.columns)[:60]) for table in found), 4, ", ")
    for table in found if as_typed else found[:1]:
        table.reading.warn(f"read as {len(found)} tables, headed {headers}")
    return tables


def _blocks(rows: Iterable[Row]) -> list[_Block]:
    runs = groupby(enumerate(rows), lambda numbered: any(map(str.strip, numbered[1])))
    firsts = (list(islice(run, _SAMPLE_ROWS)) for is_written, run in runs if is_written)
    return [_Block(first[0][0], [row for _, row in first]) for first in islice(firsts, _MOST_BLOCKS)]


def _starts(blocks: Sequence[_Block]) -> list[int]:
    """The row at which each table begins. Another begins after a blank row, with a header or a title of its own."""
    starts = [0]
    header: Row = []
    body: list[Row] = []
    is_titled = False
    for index, block in enumerate(blocks):
        following = blocks[index + 1].rows if index + 1 < len(blocks) else []
        if (at := _header_in(block.rows, following, header)) is None:
            body += block.rows[: _SAMPLE_ROWS - len(body)]
            continue
        names, has_amounts = block.rows[at], any(map(_has_amounts, body))
        start = _start_of_titles(blocks[:index], block) if has_amounts or is_titled else block.start
        has_a_title = at > 0 or start < block.start
        if _words(names) == _words(header):
            is_another = has_a_title and (has_amounts or is_titled)
        else:
            is_wider = len(filled(names)) > 2 and not has_a_title
            is_another = has_amounts and not (len(starts) == 1 and _are_details(header, body, is_wider))
        if is_another:
            starts.append(start)
        is_titled = is_titled if header else at > 0 or index > 0
        header, body = names, block.rows[at + 1 :]
    return starts


def _header_in(rows: Sequence[Row], following: Sequence[Row], last_header: Row) -> int | None:
    for at, row in enumerate(rows):
        has_names = len(filled(row)) > 1 and not _has_amounts(row)
        if has_names and (_words(last_header) in ([], _words(row)) or heads(row, rows[at + 1 :] or following)):
            return at
        if last_header and (at == _MOST_TITLE_ROWS or not _may_stand_above(row)):
            break
    return None


def _start_of_titles(before: Sequence[_Block], block: _Block) -> int:
    """A title or an upper header may have a blank row under it."""
    start = block.start
    for earlier in reversed(before[-2:]):
        is_short = len(earlier.rows) < _MOST_TITLE_ROWS and earlier is not before[0]
        if not is_short or not all(map(_may_stand_above, earlier.rows)) or is_remark(_words(earlier.rows[0])[0]):
            break
        start = earlier.start
    return start


def _may_stand_above(row: Row) -> bool:
    return len(filled(row)) == 1 or (not row[0].strip() and not _has_amounts(row))


def _are_details(header: Row, body: Sequence[Row], head_a_wider_table: bool) -> bool:
    """Whether the rows are pairs such as "Exported, 2024-01-02", and no table."""
    pairs = [_words(row) for row in (header, *body) if len(filled(row)) > 1]
    if any(len(pair) > 2 for pair in pairs):
        return False
    is_uneven = not all(is_amount(value) for _, value in pairs[1:]) or pairs[0][0].endswith(":")
    return is_uneven or (len(pairs) < 3 and head_a_wider_table)


def _has_amounts(row: Row) -> bool:
    return any(map(is_amount, row[:40]))


def _words(row: Sequence[str]) -> Row:
    return [row[index].strip() for index in filled(row)]


def _side_by_side(section: Iterator[Row]) -> Iterator[Iterable[Row]]:
    head = first_rows(section)
    used = sorted({index for row in head for index in filled(row)})
    gutters = [right for left, right in pairwise(used) if right > left + 1]
    if not (cuts := [cut for cut in gutters if _are_two_tables(head, used[0], cut)]):
        yield chain(head, section)
        return
    rows = head + list(section)
    for left, right in pairwise([0, *cuts, max(map(len, rows))]):
        yield [row[left:right] + [""] * (right - max(len(row), left)) for row in rows]


def _are_two_tables(head: Sequence[Row], first: int, cut: int) -> bool:
    """Whether what stands right of a blank column has labels of its own, and a title, a key or a length to show it."""
    left, right = ([row[side] for row in head] for side in (slice(first, cut), slice(cut, None)))
    wide = (at for at in range(len(head)) if len(filled(left[at])) > 1 and len(filled(right[at])) > 1)
    header = next((at for at in wide if left[at][0] and right[at][0] and right[at][1]), None)
    if header is None or _has_amounts(head[header]):
        return False
    if left[header][0] == right[header][0]:
        return True
    lengths = [sum(bool(filled(row)) for row in side[header + 1 :]) for side in (left, right)]
    rows = right[header + 1 : header + 1 + lengths[1]]
    if not rows or not all(len(row) > 1 and is_label(row[0]) for row in rows):
        return False
    has_titles = any(filled(left[at]) == [0] and filled(right[at])[:1] == [0] for at in range(header))
    return has_titles or (lengths[0] != lengths[1] and all(map(_has_amounts, rows)))
