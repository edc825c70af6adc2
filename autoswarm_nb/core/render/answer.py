"""An answer, in which each traced number leads to its source and each untraced one is marked."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..base.structured import as_text
from ..record import events as ev
from . import markup, prose, values

if TYPE_CHECKING:
    from ..record.numbers import Number

Decorate = Callable[["Number", str, bool], str]
"""From a number, its HTML and whether it may be a link, to the marked HTML."""

_LONG_ANSWER_CHARS = 3_000
_BRIEF_ANSWER_CHARS = 40
_MOST_MARKS = 2_000
# Private characters stand around each number while Markdown is rendered. The first also says which number it is.
_FIRST, _CLOSE = 0xF0000, "\U000ffffd"
_OURS = re.compile("[\U000f0000-\U000ffffd]")
_TAG_OR_NUMBER = re.compile(f"<[^>]*>|([\U000f0000-\U000ffffc])([^<\U000f0000-\U000ffffd]*){_CLOSE}")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def answer_html(
    answered: ev.Answered,
    most: int,
    numbers: Sequence[Number] = (),
    decorate: Decorate = lambda number, html, may_link: html,
) -> str:
    is_text = isinstance(answered.value, str)
    text = answered.value if is_text else as_text(answered.value)
    numbers = numbers[:_MOST_MARKS] if text == answered.text else ()
    if numbers:
        text = _bracketed(text, numbers, is_json=not is_text or _is_json_object(text))
    room = most + 4 * len(numbers)
    html = prose.reply(text, room) if is_text else values.tidy(json.loads(text), room)
    capped = ' style="max-height:640px;overflow:auto"' if len(answered.text) > _LONG_ANSWER_CHARS else ""
    whole = markup.quiet("The whole answer is in run.answer.") if len(answered.text) > most else ""
    brief = " asw-brief" * (len(answered.text) <= _BRIEF_ANSWER_CHARS)
    html = _decorated(html, numbers, decorate) if numbers else html
    return f'<div class="asw-answer{brief}"{capped}>{html}</div>{markup.block("more", whole)}'


def _bracketed(text: str, numbers: Sequence[Number], *, is_json: bool) -> str:
    """In JSON, a number becomes a string, so that it can hold the brackets."""
    text = _OURS.sub("\ufffd", text)
    strings = [found.span() for found in _JSON_STRING.finditer(text)] if is_json else []
    parts, position = [], 0
    for index, number in enumerate(numbers):
        quote = '"' * (is_json and not any(start < number.start < end for start, end in strings))
        parts += [text[position : number.start], quote, chr(_FIRST + index), number.text, _CLOSE, quote]
        position = number.start + len(number.text)
    bracketed = "".join(parts) + text[position:]
    return bracketed if not is_json or _is_json(bracketed) else text


def _decorated(html: str, numbers: Sequence[Number], decorate: Decorate) -> str:
    in_link = False

    def replacement(found: re.Match[str]) -> str:
        nonlocal in_link
        if found[1]:
            return decorate(numbers[ord(found[1]) - _FIRST], found[2], not in_link)
        in_link = found[0].startswith("<a ") or (in_link and found[0] != "</a>")
        return found[0]

    return _OURS.sub("", _TAG_OR_NUMBER.sub(replacement, html))


def _is_json_object(text: str) -> bool:
    return text.lstrip().startswith("{") and _is_json(text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
