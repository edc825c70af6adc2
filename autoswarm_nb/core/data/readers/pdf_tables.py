"""The tables of a PDF page as rows of cells, and the page's text with those rows in their place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from statistics import median

from .cells import Row, has_a_number, is_amount, is_value
from .pdf_blocks import Column, Line, blocks_of, columns_of, distance, has_amounts, lines_of, space_between, under
from .pdf_phrases import MeasuredPage, Phrase

Cells = list[list[Phrase]]
"""The phrases in each column of a line, or of a row that has several lines."""

_LIST_MARK = re.compile(r"\W{1,2}|o|\(?(\d{1,3}(\.\d+)*|[A-Za-z]|[ivxIVX]+)[.)]|\[\d+\]|\d+(\.\d+){1,3}")
_SENTENCE_WORDS = 5
_MOST_HEADER_LINES = 6


@dataclass
class PageTable:
    columns: list[Column]
    cells: list[Cells]
    title: str = ""

    @cached_property
    def rows(self) -> list[Row]:
        return [list(map(_text, row)) for row in self.cells]

    @cached_property
    def phrases(self) -> list[Phrase]:
        """In the order of reading, each once."""
        return list(dict.fromkeys(phrase for row in self.cells for cell in row for phrase in cell))

    @property
    def is_drawn_in_order(self) -> bool:
        rows = ([phrase.words.start for cell in row for phrase in cell] for row in self.cells)
        return all(max(above) < min(below) for above, below in pairwise(rows))

    @property
    def is_clear_without_layout(self) -> bool:
        """Whether its bare text would keep each value in its row and column."""
        filled = {tuple(map(bool, row)) for row in self.rows[1:] if sum(map(bool, row)) > 1}
        counts = [sum(pattern) for pattern in filled]
        return self.is_drawn_in_order and len(set(counts)) == len(counts)


def tables_on(page: MeasuredPage, before: Sequence[Column] = ()) -> list[PageTable]:
    """The page's tables. `before` has the columns of the last table on the page before, which they may carry on."""
    phrases, tables = page.phrases, []
    taken: set[Phrase] = set()
    for block in blocks_of(phrases):
        if not taken.isdisjoint(chain.from_iterable(block)):
            continue
        columns = _within_rules(columns_of(block), block, page)
        goes_on = len(before) >= len(columns) > 2 and has_amounts(block[0]) and fit_into(columns, before)
        if not goes_on and sum(len(line) > 1 for line in block) < 2:
            continue
        columns = list(before) if goes_on and len(before) > len(columns) else columns
        table = PageTable(columns, _rows(block, columns, page), _title(block, set(phrases) - taken))
        # The last row of a table may stand alone on its page.
        if _is_a_table(table) or (goes_on and len(block[0]) >= len(before) - 1):
            tables.append(table)
            before = columns
            taken.update(chain.from_iterable(block))
    return tables


def _within_rules(columns: list[Column], block: Sequence[Line], page: MeasuredPage) -> list[Column]:
    """In a table with upright rules, stray words join the column that no rule parts them from."""
    rules = page.upright_rules_at(block[len(block) // 2][0].middle)
    is_parted = [any(one.right - 1 < x < other.left + 1 for x in rules) for one, other in pairwise(columns)]
    if sum(is_parted) < max(2, len(is_parted) / 3):
        return columns
    amounts = [phrase for line in block for phrase in line if is_value(phrase.text)]
    joined = columns[:1]
    for column, has_a_rule in zip(columns[1:], is_parted, strict=True):
        is_full = len(under(column, [phrase for line in block for phrase in line])) > 0.8 * len(block)
        if has_a_rule or is_full or (under(column, amounts) and under(joined[-1], amounts)):
            joined.append(column)
        else:
            joined[-1] = Column(joined[-1].left, column.right)
    return joined


def fit_into(columns: Sequence[Column], others: Sequence[Column]) -> bool:
    reached = [under(column, others) for column in columns]
    hit = list(chain.from_iterable(reached))
    return all(reached) and len(set(hit)) == len(hit)


def laid_out(page: MeasuredPage, tables: Sequence[PageTable], *, by_place: bool) -> str:
    """The text with each table as rows. The rest stays as it was drawn or, `by_place`, goes from top to bottom."""
    in_tables = {word for table in tables for phrase in table.phrases for word in phrase.words}
    rest = [phrase for phrase in page.phrases if phrase.words.start not in in_tables]
    lines = lines_of(rest) if by_place else list(_as_drawn(rest))
    pieces = [(line[0], " ".join(phrase.text for phrase in line)) for line in lines]
    for table in tables:
        rows = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in table.rows)
        first = min(table.phrases, key=lambda phrase: phrase.top if by_place else phrase.words.start)
        pieces.append((first, "\n" + "\n".join(f"| {row} |" for row in rows) + "\n"))
    pieces.sort(key=lambda piece: piece[0].top if by_place else piece[0].words.start)
    return "\n".join(text for _, text in pieces).replace("\n\n\n", "\n\n")


def _as_drawn(phrases: Sequence[Phrase]) -> Iterator[Line]:
    line: Line = []
    for phrase in phrases:
        if line and abs(phrase.middle - line[-1].middle) > phrase.height / 2:
            yield line
            line = []
        line.append(phrase)
    if line:
        yield line


def _text(cell: Sequence[Phrase]) -> str:
    return " ".join(" ".join(phrase.text for phrase in cell).split()).replace("\ufffe ", "\ufffe")


def _title(block: Sequence[Line], phrases: set[Phrase]) -> str:
    first, last = block[0][0], block[0][-1]
    above = [one for one in phrases if one.middle < first.top and one.left < last.right and not is_value(one.text)]
    nearest = max(above, key=lambda phrase: (phrase.bottom, len(phrase.text), phrase.left), default=None)
    return _text([nearest]) if nearest and space_between([nearest], block[0]) < 3 else ""


def _is_a_table(table: PageTable) -> bool:
    """As against a list, a page set in columns, or a few words that happen to stand apart."""
    rows = [row for row in table.rows if sum(map(bool, row)) > 1]
    written = [list(filter(None, column)) for column in zip(*rows, strict=True)]
    columns = [cells for cells in written if len(cells) > max(1, len(rows) / 4)]
    if len(columns) < len(written) / 2:
        return False
    if columns and all(map(_LIST_MARK.fullmatch, columns[0])) and not all(map(is_value, columns[-1][1:])):
        columns = columns[1:]
    if len(columns) < 2:
        return False
    valued = [column for column in columns[1:] if sum(map(has_a_number, column)) >= len(column) / 2]
    if sum(map(len, valued)) >= len(rows) / 2:
        return True
    short = [column for column in columns if median(len(cell.split()) for cell in column) < _SENTENCE_WORDS]
    has_labels = sum(cell.endswith(":") for cell in columns[0]) > len(columns[0]) / 2
    if len(columns) == 2 and has_labels:
        return not table.is_drawn_in_order
    is_full = sum(map(len, columns)) > 0.7 * len(rows) * len(written)
    return len(rows) > 2 and bool(short) and (table.is_drawn_in_order or (len(short) > 2 and is_full))


def _rows(block: Sequence[Line], columns: Sequence[Column], page: MeasuredPage) -> list[Cells]:
    header = next((at for at, line in enumerate(block[: _MOST_HEADER_LINES + 1]) if has_amounts(line)), 0)
    names = max(range(header), key=lambda at: len(block[at]), default=0)
    lines = [_headings(line, columns) if at < names else _cells(line, columns, page) for at, line in enumerate(block)]
    rows: list[Cells] = []
    bands = list(pairwise([0, *_band_starts(block, page), len(block)]))
    for start, end in bands:
        if len(bands) > 2 and end - start > 1 and _are_one_row(lines[start:end], is_header=end <= header):
            rows.append(_joined(lines[start:end]))
            continue
        rows.append(lines[start])
        for at in range(start + 1, end):
            if space_between(block[at - 1], block[at]) < 0.5 and _carries_on(rows[-1], lines[at]):
                rows[-1] = _joined([rows[-1], lines[at]])
            else:
                rows.append(lines[at])
    return rows


def _cells(line: Line, columns: Sequence[Column], page: MeasuredPage) -> Cells:
    cells: Cells = [[] for _ in columns]
    for phrase in line:
        for piece in _split(phrase, columns, page) if len(under(phrase, columns)) > 1 else [phrase]:
            reached = _reached(piece, columns)
            cells[next((at for at in reached if not cells[at]), reached[0])].append(piece)
    return cells


def _reached(phrase: Phrase, columns: Sequence[Column]) -> list[int]:
    return under(phrase, columns) or [min(range(len(columns)), key=lambda at: distance(phrase, columns[at]))]


def _split(phrase: Phrase, columns: Sequence[Column], page: MeasuredPage) -> Iterator[Phrase]:
    """Cells that were taken as one phrase. Another begins with a value, at a column's very edge or after a wide gap."""
    start = phrase.words.start
    for word, following in pairwise(page.phrase(at, at + 1) for at in phrase.words):
        reached = under(following, columns)
        if len(reached) == 1 and word.right < columns[reached[0]].left + 1:
            edges = following.left - columns[reached[0]].left, word.right - columns[reached[0] - 1].right
            is_at_the_edge = min(map(abs, edges)) < 1
            is_apart = distance(word, following) > word.height
            if is_at_the_edge or is_apart or is_value(word.text) or is_value(following.text):
                yield page.phrase(start, following.words.start)
                start = following.words.start
    yield page.phrase(start, phrase.words.stop)


def _headings(line: Line, columns: Sequence[Column]) -> Cells:
    """An upper line of the header. A heading belongs to each of the columns over which it is centred."""
    cells: Cells = [[] for _ in columns]
    nearest = [min(line, key=lambda phrase: abs(phrase.left + phrase.right - sum(column))) for column in columns]
    for phrase in line:
        reached = _reached(phrase, columns)
        own = [at for at in range(1, len(columns)) if nearest[at] is phrase]
        lowest, highest = min(own + reached), max(own + reached) + 1
        centre = phrase.left + phrase.right
        spans = [
            range(first, last + 1)
            for first in range(lowest, reached[0] + 1)
            for last in range(reached[-1], highest)
            if abs(columns[first].left + columns[last].right - centre) < 2.5 * phrase.height
        ]
        is_a_sentence = len(phrase.words) > 2 * _SENTENCE_WORDS
        for at in reached[:1] if is_a_sentence else max(spans, key=len, default=reached):
            cells[at].append(phrase)
    return cells


def _band_starts(block: Sequence[Line], page: MeasuredPage) -> list[int]:
    """The lines that a rule sets off from the line above or, in a table with few rules, more space than is usual."""
    between = range(1, len(block) if len(page.drawings) else 0)
    ruled = [at for at in between if page.has_rule_between(block[at - 1][0], block[at][-1])]
    if len(ruled) > max(2, len(block) / 8):
        return ruled
    spaces = [space_between(*pair) for pair in pairwise(block)]
    least = max(min(spaces, default=0), 0)
    return [at for at, space in enumerate(spaces, 1) if space > min(least + 0.25, 0.7) or at in ruled]


def _are_one_row(lines: Sequence[Cells], *, is_header: bool) -> bool:
    """Whether the lines are a row with wrapped cells: no column has two values, and some cell is not wrapped."""
    columns = [[_text(cell) for cell in column if cell] for column in zip(*lines, strict=True)]
    if any(sum(map(is_amount, column)) > 1 for column in columns):
        return False
    if any(is_value(cell) and len(column) > 1 and not is_header for column in columns for cell in column[:1]):
        return sum(len(column) == 1 for column in columns) > 1
    return is_header or any(len(column) == 1 for column in columns)


def _carries_on(row: Cells, line: Cells) -> bool:
    above, below = list(map(_text, row)), list(map(_text, line))
    if below[0][:1].islower() and above[0] and not any(above[1:]):  # a long label, with its values on its last line
        return True
    written = [at for at, cell in enumerate(below) if cell]
    if any(is_value(below[at]) or is_value(above[at]) or not above[at] for at in written):
        return False
    return len(written) < sum(map(bool, above)) and (not below[0] or (below[0][0].islower() and not above[0].islower()))


def _joined(lines: Sequence[Cells]) -> Cells:
    return [list(chain.from_iterable(column)) for column in zip(*lines, strict=True)]
