"""A name for each column, from a header of one row or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..file_notes import FileNotes
from .cells import Row, filled, is_value, tidy

Ends = Mapping[tuple[int, int], int]
"""The last column of each cell that is merged across several, by its row and first column."""


def names_from(
    header: Mapping[int, Row], body: Sequence[Row], ends: Ends, notes: FileNotes, *, is_printed: bool
) -> Row:
    """In a sheet, the upper headers become part of the names only if those would otherwise repeat."""
    width = max(map(len, header.values()))
    *uppers, names = ([*map(tidy, row), *[""] * (width - len(row))] for row in header.values())
    if not uppers:
        return names
    given = list(filter(None, names))
    if is_printed:
        return _joined([*uppers, names])
    if len(uppers) > 1 or len(set(given)) < len(given) or any(map(is_value, given)):
        used = {index for row in (names, *body) for index in filled(row)}
        return _joined([*_spread(dict(zip(header, uppers, strict=False)), names, used, ends), names])
    members: dict[str, list[str]] = {}
    group = ""
    for heading, name, previous in zip(uppers[0], names, ["", *names], strict=False):
        group = heading or (group if name and previous else "")
        if group and name:
            members.setdefault(group, []).append(name)
    notes.hints += [f"Under the heading {group}: {', '.join(listed)}." for group, listed in members.items()]
    return [name or heading for heading, name in zip(uppers[0], names, strict=True)]


def _spread(uppers: Mapping[int, Row], names: Row, used: set[int], ends: Ends) -> list[Row]:
    """Each heading over the columns to its right, up to the next one in its row or above, or the end of its cell."""
    openings: set[int] = set()
    levels = []
    for number, upper in uppers.items():
        row = list(upper)
        for index in filled(upper):
            # A heading that is centred over two columns may stand in the blank one between them.
            if index not in used and index - 1 in used and names[index - 1] and not row[index - 1]:
                row[index - 1], row[index] = row[index], ""
        openings.update(filled(row))
        openings.update(ends[number, index] + 1 for index in filled(upper) if (number, index) in ends)
        heading = ""
        for index, name in enumerate(names):
            if index in openings or (index in used and not name):
                heading = row[index]
            row[index] = heading if index in used else ""
        levels.append(row)
    return levels


def _joined(levels: Sequence[Row]) -> Row:
    return [" ".join(dict.fromkeys(filter(None, stack))) for stack in zip(*levels, strict=True)]
