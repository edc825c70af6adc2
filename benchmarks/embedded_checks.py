"""Checks in code for an answer's text. They take it as a reader would: a lead-in before a draft is not counted."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_ITEM = re.compile(r"^(?:#+ )?\**(?:(?P<numbered>\d+[.)])|[-*•])\**\s")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[ap]\.m)(?<!\bDr)[.!?][\"'”*]*(?:\s+|$)")
_COPIED_RUN = 8
"""Words in a row that two writers do not share by chance."""


@dataclass(frozen=True)
class Check:
    name: str
    passes: Callable[[str], bool]


def mentions(pattern: str) -> Check:
    return Check(f"mentions {pattern}", lambda text: bool(re.search(pattern, text, re.IGNORECASE)))


def lacks(pattern: str) -> Check:
    return Check(f"lacks {pattern}", lambda text: not mentions(pattern).passes(text))


def sentences(count: int) -> Check:
    return Check(f"{count} sentences", lambda text: len(_sentences(_body(text))) == count)


def words(*, least: int = 1, most: int) -> Check:
    return Check(f"{least} to {most} words", lambda text: least <= len(_words(_body(text))) <= most)


def items(count: int) -> Check:
    return Check(f"{count} items", lambda text: _count_items(_body(text)) == count)


def concludes(number: float) -> Check:
    """The number is in the last sentence that has one, or the answer opens with it."""

    def passes(text: str) -> bool:
        stated = [found for sentence in _sentences(text) if (found := _numbers(sentence))]
        return bool(stated) and number in stated[-1] + _numbers(_sentences(text)[0])

    return Check(f"concludes {number:g}", passes)


def picks(right: str, *, over: str) -> Check:
    """The last sentence that names an option names the right one first, or the answer opens with it alone."""

    def passes(text: str) -> bool:
        option = re.compile(rf"\b(?:({right})|{over})\b", re.IGNORECASE)
        named = [option.findall(sentence) for sentence in _sentences(text)]
        if not any(named):
            return False
        return bool(next(filter(None, reversed(named)))[0]) or (bool(named[0]) and all(named[0]))

    return Check(f"picks {right}", passes)


def copied_share(answer: str, task: str, colleagues: Iterable[str]) -> float:
    """The share of the answer's words that lie in a long run from a colleague's text. The task's words are free."""
    theirs = {run for text in colleagues for run in _runs(text)} - set(_runs(task))
    copied = {start + step for start, run in enumerate(_runs(answer)) if run in theirs for step in range(len(run))}
    return len(copied) / max(len(_words(answer)), 1)


def shows_label(answer: str, names: Iterable[str]) -> bool:
    """Whether an agent's name heads a line, as in "The Analyst:" or "[Analyst]", or is quoted as a speaker."""
    name = "|".join(map(re.escape, names))
    heading = rf"^[\W\d]*(?:the )?(?:{name})(?:'s \w+)?[*\]]*\s*(?::|$)"
    return bool(re.search(rf"{heading}|\b(?:{name}) (?:wrote|said)\b", answer, re.IGNORECASE | re.MULTILINE))


def _body(text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    return rest.strip() if first.rstrip("* ").endswith(":") and rest else text.strip()


def _sentences(text: str) -> list[str]:
    lines = (_ITEM.sub("", line.strip()) for line in text.splitlines())
    return [part for line in lines for part in _SENTENCE_END.split(line) if re.search(r"\w", part)]


def _words(text: str) -> list[str]:
    return re.findall(r"\w[\w'’-]*", text.lower())


def _runs(text: str) -> list[tuple[str, ...]]:
    found = _words(text)
    return [tuple(found[start : start + _COPIED_RUN]) for start in range(len(found) - _COPIED_RUN + 1)]


def _numbers(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in _NUMBER.findall(text)]


def _count_items(text: str) -> int:
    """Numbered lines, else bullets, else lines, else the parts of the only line."""
    lines = [line for line in text.splitlines() if line.strip()]
    if marked := [match for line in lines if (match := _ITEM.match(line))]:
        return sum(bool(match["numbered"]) for match in marked) or len(marked)
    if len(lines) == 1:
        return len(parts if len(parts := _sentences(text)) > 1 else re.split(r"[,;]", text))
    return len(lines)
