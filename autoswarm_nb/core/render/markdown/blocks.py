"""Which lines are lists, quotes, headings, rules, tables and formulas. The others stay text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from .. import brackets, formulas

Rule = Callable[[StateBlock, int, int, bool], bool]

_LOOK_AHEAD = 60
_NUMBERED = re.compile(r"(0|[1-9]\d*)[.)]\s+(?!\d+[.)]\s)\S")  # and not the date 10. 5. 2024
_PADDED_NUMBER = re.compile(r"0\d")
_BULLET = re.compile(r"[-*]\s+(?![-*+](\s|$))\S")
_FIGURE = re.compile(formulas.FIGURE)
_SIGNED_FIGURE = re.compile(rf"[-*]\s+{formulas.FIGURE}")
_PART_OF_A_SUM = re.compile(rf"[+−×÷=]\s*{formulas.FIGURE}|[=_]{{3,}}$")
_NAMED_PART_OF_A_SUM = re.compile(r"\**[+−×÷=]\s.*\d")
_QUOTE = re.compile(r">\s+\S")
_COMPARISON = re.compile(rf">\S|>\s+(?!\d\d?[.)]\s+[^\W\d]){formulas.FIGURE}")
_HEADING = re.compile(r"(?!# \d+(?: [a-z]|$))#+\s+(?!of\s)(?!(.*\s)?#+$)\S")
_RULE = re.compile(r"-{3,}|\*{3}")
_CODE = re.compile(r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)")
_BAR = re.compile(r"(?<!\\)\|")


def install(parser: MarkdownIt) -> None:
    ruler, ends = parser.block.ruler, ["paragraph", "blockquote"]
    ruler.at("table", _table, {"alt": ["paragraph"]})
    ruler.at("list", _list, {"alt": ends})
    ruler.before("list", "end_of_list", _ends_a_list, {"alt": ["list"]})
    ruler.at("blockquote", _only_if(_is_quote, rules_block.blockquote), {"alt": [*ends, "list"]})
    ruler.at("hr", _only_if(lambda *at: _RULE.fullmatch(_line(*at)), rules_block.hr), {"alt": [*ends, "list"]})
    ruler.at("heading", _only_if(lambda *at: _HEADING.match(_line(*at)), rules_block.heading), {"alt": ends})
    ruler.before("table", "formula", _formula, {"alt": ends})


def _typed(state: StateBlock, number: int) -> str:
    if not 0 <= number < state.lineMax:
        return ""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _line(state: StateBlock, number: int) -> str:
    return brackets.without(_typed(state, number))


def _only_if(test: Callable[[StateBlock, int], object], rule: Rule) -> Rule:
    return lambda state, start, end, silent: bool(test(state, start)) and rule(state, start, end, silent)


def _adjoining(state: StateBlock, start: int, step: int) -> Iterator[str]:
    """The lines from `start`, down or up, as far as a blank one."""
    return takewhile(bool, (_line(state, start + step * count) for count in range(_LOOK_AHEAD)))


def _is_quote(state: StateBlock, start: int) -> bool:
    """Whether a quote starts here: not "> 5", ">= 5" or a Python prompt, on any line that it would take in."""
    return bool(_QUOTE.match(_line(state, start))) and not any(map(_COMPARISON.match, _adjoining(state, start, 1)))


def _is_list(state: StateBlock, start: int) -> bool:
    """Whether a list starts here: not the answer "1945.", a lone "- 5%", or a term of a sum written down the page."""
    line = _line(state, start)
    is_next_item = state.listIndent >= 0 and state.sCount[start] < state.blkIndent
    if not _BULLET.match(line):
        return (found := _NUMBERED.match(line)) is not None and (is_next_item or len(found[1]) <= 2)
    above, below = [*_adjoining(state, start - 1, -1)], [*_adjoining(state, start + 1, 1)]
    if not _SIGNED_FIGURE.match(line):
        return not _is_a_named_term(line, above, below)
    if any(map(_PART_OF_A_SUM.match, above + below)):
        return False
    if is_next_item:
        return True
    first_term = next((other for other in above if not _SIGNED_FIGURE.match(other)), "")
    is_a_title = _NUMBERED.match(first_term) or _BULLET.match(first_term) or first_term.rstrip("*").endswith(":")
    return bool(is_a_title or not _FIGURE.match(first_term)) and _has_a_next_item(state, start)


def _is_a_named_term(line: str, above: list[str], below: list[str]) -> bool:
    """Whether it is the "- Costs 40" between "Revenue 100" and "= Profit 60"."""
    first_term = next((other for other in above if not _BULLET.match(other)), "")
    return all(map(_FIGURE.search, (first_term, line))) and any(map(_NAMED_PART_OF_A_SUM.match, above + below))


def _has_a_next_item(state: StateBlock, start: int) -> bool:
    for number in range(start + 1, min(start + _LOOK_AHEAD, state.lineMax)):
        if (line := _line(state, number)) and state.sCount[number] <= state.sCount[start]:
            return state.sCount[number] == state.sCount[start] and line[:2] == _line(state, start)[:2]
    return False


def _ends_a_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Whether this line must not become the next item, since 007 would be shown as 7."""
    return silent and _PADDED_NUMBER.match(_line(state, start)) is not None


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A list in which each item keeps the number that it was given."""
    first = len(state.tokens)
    if not (_is_list(state, start) and rules_block.list_block(state, start, end, silent)):
        return False
    if not silent and (opening := state.tokens[first]).type == "ordered_list_open":
        items = [t for t in state.tokens[first:] if t.type == "list_item_open" and t.level == opening.level + 1]
        for item in items:
            item.attrSet("value", int(item.info))
        # JupyterLab would letter a nested list, and a wide number would hang out of the box.
        is_wide = any(len(item.info) > 2 for item in items)
        opening.attrSet("style", "list-style-type:decimal" + (";list-style-position:inside" if is_wide else ""))
    return True


def _formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a formula over several lines as one paragraph, whatever its lines begin with."""
    if not _line(state, start).startswith(("$$", "\\[")) or state.is_code_block(start):
        return False
    lines = [_typed(state, number) for number in range(start, min(end, start + _LOOK_AHEAD))]
    if (found := formulas.at("\n".join(lines), 0)) is None or not (more := found[0].count("\n")):
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        inline = state.push("inline", "", 0)
        inline.content, inline.children = "\n".join(lines[: more + 1]), []
        state.push("paragraph_close", "p", -1)
        state.line = start + more + 1
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table as the parser finds it, with the cells of its body cut again by `_cells`."""
    first = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    if not silent:
        cells = [token for token in state.tokens[first:] if token.type == "inline"]
        columns = sum(token.type == "th_open" for token in state.tokens[first:])
        for row, number in enumerate(range(start + 2, state.line), 1):
            texts = _cells(_typed(state, number), columns)
            for token, text in zip(cells[row * columns : (row + 1) * columns], texts, strict=True):
                token.content = text
    return True


def _cells(row: str, columns: int) -> list[str]:
    """A row's cells. The last takes what the header has no room for."""
    row = row.removeprefix("|")
    bars = [bar.start() for bar in _BAR.finditer(row)]
    end = bars.pop() if bars and bars[-1] == len(row) - 1 else len(row)
    bars = _borders(row, bars, columns)
    texts = [row[left + 1 : right].strip() for left, right in pairwise([-1, *bars[: columns - 1], end])]
    texts = [text if any(formulas.within(text)) else text.replace("\\|", "|") for text in texts]
    return texts + [""] * (columns - len(texts))


def _borders(row: str, bars: list[int], columns: int) -> list[int]:
    """The bars that end a cell. One in code or a formula does not, if the row has bars to spare or spaces its own.

    Nor does that of P(A|B), if the bars with spaces around them are just enough.
    """
    spans = [range(*found.span()) for found in (*_CODE.finditer(row), *formulas.within(row))]
    inside = {bar for bar in bars if any(bar in span for span in spans)}
    spaced = [bar for bar in bars if bar not in inside and row[bar - 1 : bar + 2] == " | "]
    if len(spaced) == columns - 1:
        return spaced
    if len(bars) - len(inside) < columns - 1:
        inside = {bar for bar in inside if row.startswith(" ") and row[bar - 1 : bar + 2] != " | "}
    return [bar for bar in bars if bar not in inside]
