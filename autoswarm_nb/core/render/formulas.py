"""Telling a formula from prices, shell variables and escaped brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import brackets

_OPENING = re.compile(r"\$|\\[(\[]")
_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"(?<![$\\])(?P<opening>\$\$)(?P<body>(?:\\[^`]|(?!\n\n)[^$`\\]){1,3000}+)\$\$(?!\$)",
        r"(?<![A-Za-z\d$\\])(?P<opening>\$)(?P<body>(?:\\[^`\n]|[^$`\\\n]){1,600}+)\$",
        r"(?<!\\)(?P<opening>\\\()(?P<body>(?:\\[^`()]|(?!\n\n)[^`\\]){1,1000}+)\\\)",
        r"(?<!\\)(?P<opening>\\\[)(?P<body>(?:\\[^`\[\]]|(?!\n\n)[^`\\]){1,3000}+)\\\]",
    )
]
_COMMAND = re.compile(r"\\[A-Za-z]")
_SIGN = re.compile(r"[=^_<>]")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?![^\s.,;:])")
_GOES_ON = re.compile(r"(?!th\b)[A-Za-z\d_${(]|\.\d")
_UNFINISHED = re.compile(r"(?<![\\^_])[-–—+/:,;(=~<>]$|\*\*|^[,.;:)/?]")


def at(text: str, position: int) -> re.Match[str] | None:
    """The formula that starts here, with its `opening` and its `body`."""
    if not _OPENING.match(text, position):
        return None
    found = next(filter(None, (form.match(text, position) for form in _FORMS)), None)
    return found if found and _is_formula(found) else None


def within(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while opening := _OPENING.search(text, position):
        if found := at(text, opening.start()):
            yield found
        position = (found or opening).end()


def _is_formula(found: re.Match[str]) -> bool:
    body, opening = brackets.without(found["body"]), found["opening"]
    if not any(map(str.isalnum, body)):
        return False
    is_tex, has_a_sign = bool(_COMMAND.search(body)), bool(_SIGN.search(body))
    if opening == "\\(":
        return is_tex or not re.fullmatch(r"[A-Za-z ]{3,}", body.strip())
    if opening == "\\[":
        return is_tex or not re.fullmatch(r"[^\W_]([^\W_]|[ ,.-])*", body)
    if opening == "$$":
        return is_tex or has_a_sign or not (_WORD.search(body) or _UNFINISHED.search(body.strip()))
    following = brackets.without(found.string[found.end() : found.end() + 5])
    if _GOES_ON.match(following) or _UNFINISHED.search(body.strip()):
        return False
    if body != body.strip():  # "$ x = 1 $", and not the text between two prices
        return body[0] == body[-1] and (is_tex or (has_a_sign and not _WORD.search(body)))
    return is_tex or not (" " in body and _WORD.search(body)) or (has_a_sign and not body[0].isdigit())
