"""Which stars, backslashes, brackets and dollar signs in a line are markup. The others stay text."""

from __future__ import annotations

import re
import unicodedata

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from .. import brackets, formulas

SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)

_NEARBY = 80
_RUN = re.compile(r"\*+|~+")
_ADDRESS = re.compile(rf"\]\(\s*<?(?:{SAFE_LINK.pattern})", re.IGNORECASE)
_ESCAPE = re.compile(r"\\[$*_`#~|]")
_PATH_OR_PATTERN = re.compile(r"\\(?![$*_`#~|])|[:.]\\")
_INDENT = re.compile(r"\n([ \t]*)")
_PHRASE = re.compile(r"[^\W\d_]{2}\S* \S|\S [^\W\d_]{2}|[^\W\d_][.:!?。]$")
_ARITHMETIC = re.compile(r"[<>=+×]")
_BEFORE_AN_OPENING = "([{\"'“\u2018«„¿¡—–*~"
_AFTER_A_CLOSING = ".,;:!?)]}\"'”’»…—–-/%*~،؛؟।"


def install(parser: MarkdownIt) -> None:
    ruler = parser.inline.ruler
    ruler.before("escape", "formula", _formula)
    ruler.at("escape", _escape)
    ruler.at("newline", _newline)
    ruler.at("emphasis", _emphasis)
    ruler.at("link", lambda state, silent: _has_an_address(state, "[") and rules_inline.link(state, silent))
    ruler.at("image", lambda state, silent: _has_an_address(state, "![") and rules_inline.image(state, silent))
    ruler.disable("strikethrough")
    parser.inline.ruler2.before("fragments_join", "doubtful_stars", _restore_doubtful_stars)


def _formula(state: StateInline, silent: bool) -> bool:
    if (found := formulas.at(state.src, state.pos)) is None or found.end() > state.posMax:
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content, token.markup = found[0], found["opening"]
    state.pos = found.end()
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    """Drop a backslash only where it escapes a mark, and never from a path or a regular expression."""
    if not _ESCAPE.match(state.src, state.pos, state.posMax):
        return False
    before, after = _around(state, state.pos, state.pos)
    word = re.split(r"\s", before)[-1] + re.split(r"\s", after)[0]
    if not silent:
        state.pending += state.src[state.pos + (not _PATH_OR_PATTERN.search(word)) : state.pos + 2]
    state.pos += 2
    return True


def _newline(state: StateInline, silent: bool) -> bool:
    """A line break that keeps the next line's indent, which in code without a fence is its meaning."""
    if not (found := _INDENT.match(state.src, state.pos, state.posMax)):
        return False
    rules_inline.newline(state, silent)
    if not silent and len(indent := found[1].expandtabs(4)) > 1:
        state.pending += "\u00a0" * len(indent)
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Emphasis only around whole words, so that 2*3*4 and *.csv stay. Underscores, common in names, never count."""
    if not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    first = len(state.delimiters)
    rule = rules_inline.emphasis if run[0][0] == "*" else rules_inline.strikethrough
    if not rule.tokenize(state, silent):
        return False
    before, after = _around(state, *run.span())
    is_product = len(run[0]) == 1 and before.rstrip(" ")[-1:].isdigit() and after.lstrip(" ")[:1].isdigit()
    is_mark = len(run[0]) <= 3 and not is_product
    left, right = before[-1:] or " ", after[:1] or " "
    for delimiter in state.delimiters[first:]:
        delimiter.open = is_mark and _opens(left, right, is_double=len(run[0]) > 1)
        delimiter.close = is_mark and _closes(left, right)
    return True


def _restore_doubtful_stars(state: StateInline) -> None:
    """Italics are for a phrase or a label. Round one word or a sum, stars may be a pattern's, a product's or a mask."""
    tokens, opened = state.tokens, []
    for index, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(index)
        elif token.type in ("em_close", "strong_close"):
            first = opened.pop()
            inside = [part for part in tokens[first + 1 : index] if part.content or part.type != "text"]
            text = brackets.without("".join(part.content for part in inside))
            if token.tag == "strong" or (inside and inside[0].type != "text"):
                is_form = bool(text.strip("-/.: "))
            else:
                is_label = index + 1 < len(tokens) and tokens[index + 1].content.startswith(":")
                is_form = is_label or bool(_PHRASE.search(text) and not _ARITHMETIC.search(text))
            for mark in () if is_form else (tokens[first], token):
                mark.type, mark.tag, mark.nesting, mark.content = "text", "", 0, mark.markup


def _opens(left: str, right: str, *, is_double: bool) -> bool:
    if right.isspace() or right in ".,;:/)]}":
        return False
    is_joined = is_double and left in "/-:" and right.isalnum()
    return left.isspace() or left in _BEFORE_AN_OPENING or is_joined or _is_unspaced(left)


def _closes(left: str, right: str) -> bool:
    if left.isspace() or left in "([{/":
        return False
    return right.isspace() or right in _AFTER_A_CLOSING or _is_unspaced(right)


def _is_unspaced(character: str) -> bool:
    """Whether the character is of a script, such as Chinese or Japanese, that puts no space between words."""
    return unicodedata.east_asian_width(character) in "WF"


def _has_an_address(state: StateInline, opening: str) -> bool:
    """Whether a link's label is followed by a real address. The parser would take handlers[0]() for a link."""
    if not state.src.startswith(opening, state.pos):
        return False
    end = state.md.helpers.parseLinkLabel(state, state.pos + len(opening) - 1, opening == "[")
    return end > state.pos + len(opening) - len(opening[1:]) and _ADDRESS.match(state.src, end) is not None


def _around(state: StateInline, start: int, end: int) -> tuple[str, str]:
    before, after = state.src[max(start - _NEARBY, 0) : start], state.src[end : end + _NEARBY]
    return brackets.without(before), brackets.without(after)
