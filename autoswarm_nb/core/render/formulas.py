"""Telling a formula from prices, shell variables and escaped brackets."""

from __future__ import annotations

import re
import unicodedata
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
CURRENCY = "[$¢-¥\u20a0-\u20c0]"
FIGURE = rf"[-−+±~≈(*]{{0,3}}(?:[A-Z]{{0,3}}{CURRENCY} ?|[A-Z]{{3}} )?[-−]?\.?\d"
"""How an amount begins: 5, -.5, ~$5, R$ 5, USD 5, or one of those in bold."""

_COMMAND = re.compile(r"\\[A-Za-z]")
_ONLY_IN_TEX = re.compile(r"\\[A-Za-z%,;! ]")
_SIGN = re.compile(r"[=^_<>]")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?![^\s.,;:])")
_GOES_ON = re.compile(r"(?!th\b)[A-Za-z\d_${(]|\.\d")
_UNFINISHED = re.compile(r"(?<![\\^_])[-–—+×*/:,;(=~<>]$|\*\*|^[,.;:)/?]")
_BEGINS_WITH_AN_OPERATOR = re.compile(r"[=×*<>]|[-+|] ")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ALGEBRA = re.compile(
    r"(?<!/[a-z])(?<!/[a-z]{2})\^|[A-Za-z]_[\w{]"  # a power, but not the unit in $5/m^2, or an index
    r"|(?<![A-Za-z/])[ac-jln-z](?= ?[-+=<>)]|$)"  # a variable, but not the k of $5k or the x of $5 x 3
)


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
        is_legend = body.startswith(" ") and (not has_a_sign or _BEGINS_WITH_AN_OPERATOR.match(body.strip()))
        if is_tex or is_legend:  # as in "$$ = 10 to 20"
            return is_tex
        return has_a_sign or not (_WORD.search(body) or _UNFINISHED.search(body.strip()))
    if _may_be_money(found, body) or _UNFINISHED.search(body.strip()):
        return False
    if body != body.strip():  # "$ x = 1 $", and not the text between two prices
        return body[0] == body[-1] and (is_tex or (has_a_sign and not _WORD.search(body)))
    return is_tex or not (" " in body and _WORD.search(body)) or (has_a_sign and not body[0].isdigit())


def _may_be_money(found: re.Match[str], body: str) -> bool:
    """Whether either of two single dollar signs could belong to an amount. In doubt, it does."""
    text, start, end = found.string, found.start(), found.end()
    before, after = brackets.without(text[max(start - 4, 0) : start]), brackets.without(text[end : end + 5])
    follows_an_amount = before.rstrip()[-1:].isdigit() and not re.match(r"[A-Za-z\\]", body)
    if _GOES_ON.match(after) or follows_an_amount:
        return True
    if _ONLY_IN_TEX.search(body):
        return False
    is_half_a_bracket = sum(map(body.count, "([")) != sum(map(body.count, ")]"))
    has_prose_or_money = any(unicodedata.category(c) in ("Lo", "Sc") for c in body.replace("\\$", ""))
    if is_half_a_bracket or has_prose_or_money or _BEGINS_WITH_AN_OPERATOR.match(body.strip()):
        return True
    if _NUMBER.fullmatch(body) or not re.match(FIGURE, body.strip()):
        return False
    return not _ALGEBRA.search(body) or body != body.strip() or body[-1].isupper()  # the R of R$
