"""The pages that an answer cites, and whether any agent was given them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...data.documents import Paged, PageRef, refs_in
from ...record.log import RunLog
from .numbers import Number
from .origins import Origin

DOCUMENT_TOOLS = ("search_documents", "read_pages")

_NUMBERS = r"\d{1,7}(?:(?: ?[-–] ?| to |, ?(?=\d+ ?(?:[],)]|and ))| and (?=\d+[])]))\d{1,7})*"
_PAGES = rf"(?P<unit>pp?\.|pages?|slides?|parts?) ?(?P<numbers>{_NUMBERS})"
_ANY_FILE = r"(?:(?<=[\[(;])|(?<=[\[(;] ))(?! )[^][();\n]{1,200}?\.[A-Za-z]{2,4}"
_LONGEST_RANGE = 10_000


@dataclass(frozen=True, slots=True, repr=False)
class Citation(Number):
    """A cited page. `source` is where an agent saw it, which does not show that it says what is claimed."""

    pages: tuple[PageRef, ...] = field(default=(), compare=False)
    """Empty unless an agent saw them all."""


def citations_in(answer: str, log: RunLog) -> list[Citation]:
    if not re.search(_PAGES, answer, re.IGNORECASE):
        return []
    seen = {(ref.file.casefold(), ref.number): (ref, at) for text, at in texts_seen(log) for ref in refs_in(text)}
    held = [item for turn in log.conversation for item in turn.data.values() if isinstance(item, Paged)]
    names = {file for file, _ in seen} | {ref.file.casefold() for item in held for ref in refs_in(item)}
    if not names:
        return []
    lowered = answer.casefold()
    short = {name.rpartition("/")[2] for name in names}
    spelt = sorted((name for name in names | short if name in lowered), key=len, reverse=True)
    files = "|".join([*map(re.escape, spelt), _ANY_FILE])
    pattern = rf"(?:(?P<file>{files})[*_`\"']*[,:]? ?\(?|\b){_PAGES}(?: (?:of|in) (?P<after>{files}))?"
    citations, last = [], next(iter(names)) if len(names) == 1 else None
    for found in re.finditer(pattern, answer, re.IGNORECASE):
        named = found["file"] or found["after"]
        last = named.strip().casefold() if named else last
        if last is None or (not named and found["unit"].lower().startswith("part")):
            continue
        meant = [last] if last in names else [name for name in names if name.rpartition("/")[2] == last]
        numbers = list(_expanded(found["numbers"]))
        each = (next(filter(None, (seen.get((name, number)) for name in meant)), None) for number in numbers)
        if len(read := list(filter(None, each))) == len(numbers):
            citations.append(Citation(found[0], read[0][1], found.start(), pages=tuple(ref for ref, _ in read)))
        else:
            citations.append(Citation(found[0], None, found.start()))
    return citations


def texts_seen(log: RunLog) -> Iterator[tuple[str, Origin]]:
    """Each text in which an agent of the conversation may have been given pages."""
    for turn in log.conversation:
        yield turn.context, "context"
        yield from ((ran.call.result or "", ran.call) for ran in turn.tool_runs if ran.call.name in DOCUMENT_TOOLS)


def _expanded(numbers: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?:(?: ?[-–] ?| to )(\d+))?", numbers):
        yield int(first)
        yield from range(int(first) + 1, min(int(last or 0), int(first) + _LONGEST_RANGE) + 1)
