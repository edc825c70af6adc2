"""Which of a page's phrases stand in rows and columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

from .cells import is_amount
from .pdf_phrases import Phrase

Line = list[Phrase]

CAPTION = re.compile(r"(?i)(tab(le|elle|leau|la)|figure|exhibit|schedule|annex) +[A-Z]*[-.]?\d")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?|quelle):")
_PROSE_WORDS = 5
_PROSE_LINES = 3
# The space between two lines, in heights of their text.
_CLOSE = 1.0
_FAR = 3.5
_HEADER_LINES = 4


class Column(NamedTuple):
    left: float
    right: float


def blocks_of(phrases: Sequence[Phrase]) -> Iterator[list[Line]]:
    """The runs of lines that may be tables."""
    prose = _running_text(phrases)
    for block in _runs(lines_of([phrase for phrase in phrases if phrase not in prose])):
        own = list(chain.from_iterable(block))
        is_one_row = sum(len(line) > 1 for line in block) == 1
        yield block if is_one_row else lines_of(own + _long_cells(own, prose))


def lines_of(phrases: Sequence[Phrase]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.middle):
        if lines and phrase.middle - lines[-1][0].middle < 0.4 * min(phrase.height, lines[-1][0].height):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda phrase: phrase.left) for line in lines]


def has_amounts(line: Line) -> bool:
    return any(is_amount(phrase.text) for phrase in line[1:])


def space_between(above: Line, below: Line) -> float:
    """In heights of the text."""
    return (below[0].top - above[0].bottom) / max(min(above[0].height, below[0].height), 1)


def under(phrase: Phrase | Column, columns: Sequence[Phrase | Column]) -> list[int]:
    """The columns that it reaches into."""
    left, right = phrase.left, phrase.right
    return [index for index, column in enumerate(columns) if column.left < right and left < column.right]


def columns_of(block: Sequence[Line]) -> list[Column]:
    """The fullest lines set the columns, and the others widen them or add to them."""
    columns: list[Column] = []
    for line in sorted(block, key=len)[::-1]:  # of equals the lowest, which is no header
        for phrase in line:
            reached = under(phrase, columns)
            if not reached:
                columns = sorted([*columns, Column(phrase.left, phrase.right)])
            elif len(reached) == 1:
                left, right = columns[reached[0]]
                columns[reached[0]] = Column(min(left, phrase.left), max(right, phrase.right))
    return _with_headings_joined(columns, block)


def _with_headings_joined(columns: list[Column], block: Sequence[Line]) -> list[Column]:
    """A centred heading may miss the short cells under it, and so seem to be a column of its own."""
    used: list[set[int]] = [set() for _ in columns]
    for number, line in enumerate(block):
        for reached in (under(phrase, columns) for phrase in line):
            if len(reached) == 1:
                used[reached[0]].add(number)
    for index in reversed(range(len(columns))):
        if len(used[index]) > 1 and max(used[index]) >= min(_HEADER_LINES, len(block) - 1):
            continue
        free = [at for at in (index - 1, index + 1) if 0 <= at < len(columns) and not used[at] & used[index]]
        if free := [at for at in free if distance(columns[at], columns[index]) < 4 * block[0][0].height]:
            nearest = min(free, key=lambda at: distance(columns[at], columns[index]))
            first, last = sorted((index, nearest))
            columns[first : last + 1] = [Column(columns[first].left, columns[last].right)]
            used[first : last + 1] = [used[first] | used[last]]
    return columns


def distance(one: Phrase | Column, other: Phrase | Column) -> float:
    return max(one.left - other.right, other.left - one.right)


def _running_text(phrases: Sequence[Phrase]) -> set[Phrase]:
    """The lines of paragraphs: drawn one under another, long, and about as wide as each other."""
    runs: list[list[Phrase]] = [[phrases[0]]]
    for above, phrase in pairwise(phrases):
        is_next = -0.5 < space_between([above], [phrase]) < 1.5 and abs(phrase.left - above.left) < 4 * phrase.height
        if is_next:
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    prose: set[Phrase] = set()
    for run in runs:
        widest = max(phrase.right - phrase.left for phrase in run)
        full = [one for one in run if len(one.words) >= _PROSE_WORDS and one.right - one.left > 0.8 * widest]
        if len(full) >= max(_PROSE_LINES, len(run) / 2):
            prose.update(run[run.index(full[0]) : run.index(full[-1]) + 2])
    return prose


def _long_cells(table: Sequence[Phrase], prose: set[Phrase]) -> list[Phrase]:
    """The paragraphs that begin within the table, and so are cells of it."""
    left, right = min(phrase.left for phrase in table), max(phrase.right for phrase in table)
    top, bottom = min(phrase.top for phrase in table), max(phrase.bottom for phrase in table)
    cells: list[Phrase] = []
    for phrase in sorted(prose, key=lambda phrase: phrase.words.start):
        is_inside = phrase.left < right and phrase.right > left and top < phrase.middle < bottom
        if is_inside or (cells and cells[-1].words.stop == phrase.words.start and _is_next_line(cells[-1], phrase)):
            cells.append(phrase)
    return cells


def _is_next_line(above: Phrase, phrase: Phrase) -> bool:
    return abs(space_between([above], [phrase])) < 0.4 and abs(above.left - phrase.left) < phrase.height


def _runs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    block: list[Line] = []
    fullest: Line = []
    for line in lines:
        is_caption = (CAPTION.match(line[0].text) or _FOOTNOTE.match(line[0].text)) and not has_amounts(line)
        if block and (is_caption or not _belongs(line, block, fullest)):
            yield _without_what_follows(block)
            block, fullest = [], []
        if not is_caption and (block or len(line) > 1):
            block.append(line)
            fullest = max(line, fullest, key=len)
    if block:
        yield _without_what_follows(block)


def _belongs(line: Line, block: Sequence[Line], fullest: Line) -> bool:
    space = space_between(block[-1], line)
    reached = [under(phrase, fullest) for phrase in line]
    if len(line) == 1:
        is_wide = line[0].right - line[0].left > (fullest[-1].right - fullest[0].left) / 2
        return space < 2 * _CLOSE and not (is_wide and len(reached[0]) > 1)
    if space < _CLOSE or space > _FAR:
        return space < _CLOSE
    if len(line) == len(fullest):
        pairs = zip(pairwise(line), pairwise(fullest), strict=True)
        return all(a.right < d.left and c.right < b.left for (a, b), (c, d) in pairs)
    if len(block) < 3 and line[0].right < fullest[0].left:  # what came before may be an upper header
        return True
    if any(len(found) > 1 for found in reached):
        return False
    if not has_amounts(fullest) and has_amounts(line):  # a header, which may span columns or leave some unnamed
        return reached.count([]) < len(line) / 2
    hit = list(chain.from_iterable(reached))
    return len(set(hit)) == len(hit) and reached.count([]) < 2


def _without_what_follows(block: list[Line]) -> list[Line]:
    """The block up to its last row. A lone phrase after that stays only as the rest of a cell."""
    end = max(number for number, line in enumerate(block) if len(line) > 1) + 1
    if end > 3 and not is_amount(block[end - 1][-1].text):  # a note, such as a formula, may have gaps in it
        columns = columns_of(block[: end - 1])
        if sum(len(under(phrase, columns)) != 1 for phrase in block[end - 1]) > 1:
            return _without_what_follows(block[: end - 1])
    usual = median(space_between(*pair) for pair in pairwise(block)) if len(block) > 1 else 0
    while end < len(block) and space_between(block[end - 1], block[end]) < min(usual + 0.1, 0.4):
        [phrase] = block[end]
        above = under(phrase, block[end - 1])
        is_in_the_margin = phrase.left < block[0][0].right and usual < 0.3 and not phrase.text[0].islower()
        if len(above) > 1 or is_in_the_margin:
            break
        end += 1
    return block[:end]
