"""Fitting a name into a box, with no browser to measure it."""

from __future__ import annotations

import re
import unicodedata

from ...core.render.markup import writable

_WORD_END = re.compile(r"(?<=[ _/-])(?=\S)|(?<=[a-z])(?=[A-Z])")
_LONGEST_READ = 60


def width(text: str, size: float) -> float:
    """A little over the width in the usual sans-serif fonts."""
    return size * sum(map(_ems, text))


def wrapped(text: str, size: float, room: float) -> list[str]:
    """One line or two. A longer name loses its middle, since similar names mostly differ at the end."""
    text = " ".join(writable(text).split())
    if len(text) > 2 * _LONGEST_READ:
        text = text[:_LONGEST_READ] + text[-_LONGEST_READ:]
    if width(text, size) <= room:
        return [text]
    fits = _fitting(text, size, room)
    breaks = [found.start() for found in _WORD_END.finditer(text) if len(text[: found.start()].rstrip()) <= fits]
    whole = [at for at in breaks if width(text[at:], size) <= room]
    cut = min(whole, key=lambda at: abs(2 * at - len(text))) if whole else fits
    first, rest = text[:cut].strip(), text[cut:].strip()
    if width(rest, size) > room:
        rest = "…" + rest[len(rest) - _fitting(rest[::-1], size, room - size) :].lstrip()
    return [first, rest]


def _fitting(text: str, size: float, room: float) -> int:
    for count, character in enumerate(text):
        if (room := room - size * _ems(character)) < 0:
            return count
    return len(text)


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if unicodedata.category(character) == "So" else 1.02
    if character in " ijlI.,:;'!|":
        return 0.3
    if character in "ftr-()/":
        return 0.4
    if character in "mwMW@%…":
        return 0.95
    return 0.74 if character.isupper() else 0.6 if character.isascii() else 0.66
