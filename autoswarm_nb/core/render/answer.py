"""An answer, in which each traced number leads to its source and each untraced one is marked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..base.structured import as_text
from ..record import events as ev
from . import brackets, formulas, markup, prose, values

if TYPE_CHECKING:
    from ..analysis.evidence.numbers import Number

Decorate = Callable[["Number", str, bool], str]
"""From a number, its HTML and whether it may be a link, to the marked HTML."""

_LONG_ANSWER_CHARS = 3_000
_BRIEF_ANSWER_CHARS = 40
_MOST_MARKS = 2_000
_TAG_OR_NUMBER = re.compile(f"<[^>]*>|{brackets.PAIR}")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def answer_html(
    answered: ev.Answered,
    most: int,
    numbers: Sequence[Number] = (),
    decorate: Decorate = lambda number, html, may_link: html,
) -> str:
    """The answer with its numbers marked."""
    is_text = isinstance(answered.value, str)
    text = answered.value if is_text else as_text(answered.value)
    numbers = numbers[:_MOST_MARKS] if text == answered.text else ()
    if numbers:
        text = _bracketed(text, numbers, is_json=not is_text or _is_json_object(text))
    room = most + 4 * len(numbers)
    html = prose.reply(text, room) if is_text else values.tidy(values.as_spelled(text), room)
    capped = (
        ' style="position:relative;max-height:640px;overflow:auto"' if len(answered.text) > _LONG_ANSWER_CHARS else ""
    )
    whole = markup.quiet("The whole answer is in run.answer.") if len(answered.text) > most else ""
    brief = " asw-brief" if len(answered.text) <= _BRIEF_ANSWER_CHARS else ""
    html = _decorated(html, numbers, decorate) if numbers else html
    return f'<div class="asw-answer{brief}"{capped}>{html}</div>{markup.block("more", whole)}'


def raw_html(answered: ev.Answered, most: int) -> str:
    """The answer character for character, folded. Nothing when that is how it is shown already."""
    is_text = isinstance(answered.value, str)
    return prose.raw(answered.text, prose.reply(answered.text, most) if is_text else "<table>", most)


def _bracketed(text: str, numbers: Sequence[Number], *, is_json: bool) -> str:
    """The text with brackets round each number. In JSON a number becomes a string, so that it can hold them."""
    text = brackets.ANY.sub("\ufffd", text)
    strings = [found.span() for found in _JSON_STRING.finditer(text)] if is_json else []
    openings = set() if is_json else {found.start("body") - 1 for found in formulas.within(text)}
    parts, position = [], 0
    for index, number in enumerate(numbers):
        quote = '"' if is_json and not any(start < number.start < end for start, end in strings) else ""
        # A dollar sign that opens a formula, or has a backslash before it, must stay with its neighbour.
        is_markup = number.start in openings or text[max(number.start - 1, 0) : number.start + 1] == "\\$"
        start, end = number.start + is_markup, number.start + len(number.text)
        parts += [text[position:start], quote, chr(brackets.FIRST + index), text[start:end], brackets.CLOSE, quote]
        position = end
    bracketed = "".join(parts) + text[position:]
    return bracketed if not is_json or _is_json(bracketed) else text


def _decorated(html: str, numbers: Sequence[Number], decorate: Decorate) -> str:
    in_link = False

    def replacement(found: re.Match[str]) -> str:
        nonlocal in_link
        if found[1]:
            return decorate(numbers[ord(found[1]) - brackets.FIRST], found[2], not in_link)
        in_link = found[0].startswith("<a ") or (in_link and found[0] != "</a>")
        return found[0]

    return brackets.without(_TAG_OR_NUMBER.sub(replacement, html))


def _is_json_object(text: str) -> bool:
    return text.lstrip().startswith("{") and _is_json(text)


def _is_json(text: str) -> bool:
    try:
        values.as_spelled(text)
    except (ValueError, RecursionError):
        return False
    return True
