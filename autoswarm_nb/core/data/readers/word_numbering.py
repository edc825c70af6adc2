"""The numbers that Word shows before its clauses. The file holds only the rules by which it counts."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

_HAN = "零一二三四五六七八九"
_ROMAN = dict(
    zip("m cm d cd c xc l xl x ix v iv i".split(), (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), strict=True)  # noqa: SIM905
)


class _Level(NamedTuple):
    start: int
    style: str
    pattern: str
    """Such as "%1.%2", where %1 is the count of the first level."""
    is_legal: bool
    """Whether it writes the levels above it in digits too."""
    restarts: bool


def setting(element: Any, path: str) -> str | None:
    """The `w:val` at a path such as "pPr/pStyle", whichever of Word's two namespaces the file uses."""
    found = None if element is None else element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else attribute(found, "val") or ""


def attribute(element: Any, name: str) -> str | None:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), None)


class Numbering:
    def __init__(self, numbering: Any, styles: Any) -> None:
        self._lists = _by("numId", numbering, "num")
        self._definitions = _by("abstractNumId", numbering, "abstractNum")
        self._styles = _by("styleId", styles, "style")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Any) -> str:
        """The paragraph's number, or "". Ask for each paragraph once, in order."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId") or ""
        if list_id not in self._lists:
            return ""
        definition = self._definition_of(list_id)
        depth = self._depth(paragraph, definition)
        if (level := self._level(list_id, depth)) is None:
            return ""
        # Lists of one definition count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(definition, {})
        if (list_id, depth) not in self._begun and setting(self._override(list_id, depth), "startOverride"):
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts.get(depth, level.start - 1) + 1
        levels = {other: found for other in range(9) if (found := self._level(list_id, other))}
        for other, found in levels.items():
            if other < depth:
                counts.setdefault(other, found.start)
            elif other > depth and found.restarts:
                counts.pop(other, None)

        def spelt(place: re.Match[str]) -> str:
            other = int(place[1]) - 1
            style = "decimal" if level.is_legal or other not in levels else levels[other].style
            return _spelt(counts.get(other, 1), style)

        return "" if level.style == "bullet" else re.sub(r"%(\d)", spelt, level.pattern).strip()

    def _inherited(self, paragraph: Any, path: str) -> str | None:
        element, style = paragraph, setting(paragraph, "pPr/pStyle")
        for _ in range(20):  # styles may be based on each other in a circle
            if (found := setting(element, path)) is not None or style not in self._styles:
                return found
            element = self._styles[style]
            style = setting(element, "basedOn")
        return None

    def _definition_of(self, list_id: str) -> str | None:
        own = setting(self._lists[list_id], "abstractNumId")
        style = self._styles.get(setting(self._definitions.get(own), "numStyleLink"))
        return setting(self._lists.get(setting(style, "pPr/numPr/numId")), "abstractNumId") or own

    def _depth(self, paragraph: Any, definition: str | None) -> int:
        style = setting(paragraph, "pPr/pStyle")
        levels = _by("ilvl", self._definitions.get(definition), "lvl")
        of_the_style = next(
            (depth for depth, level in levels.items() if style and setting(level, "pStyle") == style), None
        )
        given = setting(paragraph, "pPr/numPr/ilvl") or of_the_style or self._inherited(paragraph, "pPr/numPr/ilvl")
        return int(given or 0)

    def _override(self, list_id: str, depth: int) -> Any:
        return _by("ilvl", self._lists[list_id], "lvlOverride").get(str(depth))

    def _level(self, list_id: str, depth: int) -> _Level | None:
        override = self._override(list_id, depth)
        own = _by("ilvl", override, "lvl") or _by("ilvl", self._definitions.get(self._definition_of(list_id)), "lvl")
        if (level := own.get(str(depth))) is None:
            return None
        return _Level(
            start=int(setting(override, "startOverride") or setting(level, "start") or 0),
            style=setting(level, "numFmt") or "decimal",
            pattern=setting(level, "lvlText") or "",
            is_legal=setting(level, "isLgl") not in (None, "0", "false"),
            restarts=setting(level, "lvlRestart") != "0",
        )


def _by(key: str, parent: Any, tag: str) -> dict[str | None, Any]:
    return {} if parent is None else {attribute(child, key): child for child in parent.iterfind(f"{{*}}{tag}")}


def _spelt(number: int, style: str) -> str:
    """Any other style, such as numbers in words, is given in digits."""
    if style.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4_000:
        text = ""
        for numeral, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += numeral * times
    elif re.match("(chinese|japanese|taiwanese)Counting", style) and 0 < number < 100:
        tens, ones = divmod(number, 10)
        text = (_HAN[tens] if tens > 1 else "") + ("十" if tens else "") + (_HAN[ones] if ones else "")
    else:
        text = {"none": "", "decimalZero": f"{number:02}"}.get(style, str(number))
    return text.upper() if style.startswith("upper") else text
