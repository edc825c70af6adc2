"""Keeps figures in their order in left-to-right text that has an Arabic or Hebrew word, or an unseen mark, in it.

A browser sets the numbers that follow either from right to left, so that 10 - 5 reads 5 - 10.
"""

import re

from markdown_it.token import Token

from .. import brackets, markup

_LETTER = "[\u0591-\u05f4\u0620-\u065f\u066e-\u06d5\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_WORDS = re.compile(f"{brackets.PAIR}|{_LETTER}(?:[ \u200c]*{_LETTER})*")  # a marked citation stays in one piece
_MARKS = re.compile("[\u061c\u200f\u202a-\u202e\u2066-\u2069]")


def keep_in_order(inline: Token) -> None:
    """Isolate the right-to-left words of a paragraph or cell, unless they are most of it."""
    right_to_left = len(re.findall(_LETTER, inline.content))
    if not (right_to_left or _MARKS.search(inline.content)):
        return
    if 2 * right_to_left > sum(map(str.isalpha, inline.content)):
        return
    for token in inline.children or ():
        token.content = _MARKS.sub("", token.content)
        if token.type == "text":
            token.type, token.content = "html_inline", _WORDS.sub(r"<bdi>\g<0></bdi>", markup.escape(token.content))
