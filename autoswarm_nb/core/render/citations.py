"""An answer's citations as links, and under it a line for each, which opens to the passage that it cites."""

from __future__ import annotations

from collections.abc import Sequence

from ..analysis.evidence.citations import Citation
from ..analysis.evidence.cited_pages import Cited, cited_of
from ..analysis.evidence.numbers import Number
from ..analysis.evidence.numerals import Numeral, claims_in
from ..record.log import RunLog
from . import markup

MOST_IN_A_NOTEBOOK = 12

_HINT_CHARS = 300
_LIT = "padding:0 2px;border-radius:3px;background:rgba(108,127,224,.22)"
_QUOTE = "margin:4px 0;padding:0 10px;border-left:3px solid rgba(141,150,167,.28)"


class Citations:
    def __init__(self, log: RunLog, anchor: str, *, is_page: bool) -> None:
        """`anchor` begins each HTML id. A page of our own has room for every passage, and a notebook for a few."""
        self._anchor, self._is_page = anchor, is_page
        self._cited = {cited.citation.start: cited for cited in cited_of(log)}
        self._misplaced = {one.number.start: one for cited in self._cited.values() for one in cited.misplaced}
        self._folds: dict[object, list[Cited]] = {}
        for cited in self._cited.values():
            self._folds.setdefault(cited.passages, []).append(cited)
        self._shown = list(self._folds)[: None if is_page else MOST_IN_A_NOTEBOOK]

    def link(self, citation: Citation, html: str, may_link: bool) -> str:
        """The citation of a page that an agent read. Its hint is the passage too, for where no link works."""
        if (cited := self._cited.get(citation.start)) is None:
            return html
        hint = markup.escape(markup.shortened(cited.passages[0][1], _HINT_CHARS), quote=True)
        if not may_link or cited.passages not in self._shown:
            return f'<span class="asw-traced" title="{hint}">{html}</span>'
        place = self._shown.index(cited.passages)
        if self._is_page:
            return f'<a class="asw-traced" href="#{self._anchor}-{place}" title="{hint}">{html}</a>'
        # In a notebook a link would scroll, perhaps to another cell's copy.
        return f'<span class="asw-traced asw-cites-{place}" title="{hint}" tabindex="0">{html}</span>'

    def objection(self, number: Number) -> str:
        """Why a number is to be marked, or "" if it is on the page that it cites, or cites none."""
        if (misplaced := self._misplaced.get(number.start)) is None:
            return ""
        return "Not on the page that it cites" + (f", but on {misplaced.stands_on}" if misplaced.stands_on else "")

    def passages(self) -> str:
        """The folds, which must be the answer's siblings. They hold nothing of a document but what is cited."""
        folds = [self._fold(place, self._folds[key]) for place, key in enumerate(self._shown)]
        return markup.block("evidence asw-passages", *folds, markup.more(len(self._folds) - len(folds), "passages"))

    def _fold(self, place: int, alike: Sequence[Cited]) -> str:
        passages, numerals = alike[0].passages, [numeral for cited in alike for numeral in cited.numerals]
        first, *others = (page for page, _ in passages)
        label = markup.line(", ".join([str(first)[1:-1], *(str(page.number) for page in others)]), 80)
        lacks = dict.fromkeys(one.number.text for cited in alike for one in cited.misplaced)
        flag = markup.mark(f"does not have {', '.join(lacks)}", "warn") if lacks else ""
        quotes = [
            (markup.quiet(markup.line(page)) if others else "")
            + f'<div dir="auto" style="{_QUOTE}">{_lit(text, numerals)}</div>'
            for page, text in passages
        ]
        if self._is_page:
            return markup.block("exhibit", f'<p id="{self._anchor}-{place}"><b>{label}</b>{flag}</p>', *quotes)
        gist = markup.span("who", markup.quiet(markup.line(passages[0][1], 100)))
        return markup.fold(f"<b>{label}</b>{flag}{markup.GAP}{gist}", "".join(quotes), kind="exhibit")


def rule() -> str:
    """The CSS that shows a passage while its citation has the focus, since JupyterLab opens no fold for a link."""
    led_to = (
        f".asw-answer:has(.asw-cites-{place}:focus)~.asw-passages>:nth-child({place + 1})"
        for place in range(MOST_IN_A_NOTEBOOK)
    )
    return f":is({','.join(led_to)})::details-content{{content-visibility:visible}}"


def _lit(passage: str, cited: Sequence[Numeral]) -> str:
    """The passage as HTML, in which the numbers that it is cited for stand out."""
    parts, position = [], 0
    for numeral in claims_in(passage):
        if any(claimed.fits(numeral.values[0]) for claimed in cited):
            parts.append(markup.escape(passage[position : numeral.start]))
            parts.append(f'<b style="{_LIT}">{markup.escape(passage[numeral.start : numeral.end])}</b>')
            position = numeral.end
    return "".join([*parts, markup.escape(passage[position:])]).replace("\n", "<br>")
