"""One turn of an analysis: the answer with its numbers marked, the charts, the cautions and the queries."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from ..analysis.doubts import doubts_of
from ..analysis.evidence.cautions import MEANING_OF_TRACED, remarks
from ..analysis.evidence.citations import Citation
from ..analysis.evidence.exhibits import Exhibit, charts_of, citations_of, exhibits, numbers_of
from ..analysis.evidence.numbers import Number
from ..base.figures import counted
from ..record import events as ev
from ..record.log import RunLog
from ..tools.protocol import ToolCall
from . import citations, markup
from .answer import answer_html
from .charts import chart_html
from .code_runs import figures_html
from .doubts import doubts_html
from .exhibits import Room, exhibit_html, whence

_UNTRACED = (
    "padding:0 3px;border-radius:3px;color:inherit;background:rgba(201,138,27,.28);border-bottom:2px solid #c98a1b"
)
_ELSEWHERE = {"task": "Appears in the question", "context": "Appears in a document, or in a file’s title or notes"}


class Findings:
    def __init__(self, log: RunLog, room: Room, shown_with: RunLog | None = None) -> None:
        """Gather a turn's findings. `shown_with` is the view's latest turn, which keeps two views' anchors apart."""
        self._log = log
        self._room = room
        self._numbers = numbers_of(log) if log.has_evidence else []
        self.doubts = doubts_of(log)
        self._citations = citations_of(log)
        latest = shown_with or log
        self._identity = [len(log.conversation), *((turn.task, turn.answer_text) for turn in latest.conversation)]

    def badge(self) -> str:
        """The count of traced or untraced numbers, which stands beside the status."""
        if not (total := len(self._numbers)):
            return ""
        if missing := sum(number.source is None for number in self._numbers):
            return markup.mark(f"{missing:,} of {counted(total, 'number')} untraced", "warn", "mark asw-count")
        return markup.mark(f"{counted(total, 'number')} traced", "plain", "mark asw-count")

    def answer(self) -> str:
        """The answer as HTML, under its doubts and over its charts. Empty for a turn that has no answer."""
        log = self._log
        if (answered := log.last(ev.Answered)) is None:
            return ""
        marks = sorted([*self._numbers, *self._citations], key=lambda mark: mark.start)
        beneath = self.charts() + figures_html(log, self._room.charts) + self.cited_pages.passages()
        answer = answer_html(answered, self._room.characters, marks, self._marked, beneath_html=beneath)
        return doubts_html(self.doubts) + answer

    @cached_property
    def cited_pages(self) -> citations.Citations:
        return citations.Citations(self._log, f"asw-{self._digest}-page", is_page=self._room.is_page)

    def charts(self) -> str:
        charts = charts_of(self._log)
        shown = charts[-self._room.charts :]
        return "".join(map(chart_html, shown)) + markup.more(len(charts) - len(shown), "charts, in run.charts")

    def evidence(self) -> str:
        """A line for each call, which opens to its result."""
        room = replace(self._room, characters=self._room.characters // max(len(self._shown), 1))
        folds = [
            exhibit_html(exhibit, self._anchor(place), self._cited(exhibit.call), self._log, room)
            for place, exhibit in enumerate(self._shown)
        ]
        hidden = markup.more(len(self._relevant) - len(folds), "calls, in run.steps")
        is_any_traced = any(number.source for number in self._numbers)
        notes = [*remarks(self._log), *([MEANING_OF_TRACED] if is_any_traced and not self._room.is_page else [])]
        return markup.block("evidence", *folds, hidden, markup.notices(notes))

    @cached_property
    def _relevant(self) -> list[Exhibit]:
        """This turn's calls, and those earlier ones that its numbers come from. A repeated call stands once."""
        every = [exhibit for turn in self._log.conversation for exhibit in exhibits(turn)]
        own = [exhibit.call for exhibit in every if exhibit.turn is self._log]
        last = {id(call) for index, call in enumerate(own, 1) if call not in own[index:]}
        return [exhibit for exhibit in every if id(exhibit.call) in last or self._cited(exhibit.call)]

    @cached_property
    def _shown(self) -> list[Exhibit]:
        by_use = sorted(self._relevant, key=lambda exhibit: not self._cited(exhibit.call))
        kept = set(map(id, by_use[: self._room.calls]))
        return [exhibit for exhibit in self._relevant if id(exhibit) in kept]

    def _cited(self, call: ToolCall) -> Sequence[Number]:
        return [number for number in self._numbers if number.source is call or number.cells_in(call)]

    def _anchor(self, place: int) -> str:
        """The HTML id of a shown call. It depends on the content alone, so that a run always gives the same bytes."""
        return f"asw-{self._digest}-{place}"

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(ascii(self._identity).encode()).hexdigest()[:8]

    def _marked(self, number: Number, html: str, may_link: bool) -> str:
        if isinstance(number, Citation):
            if number.source is None:
                return f'<span class="asw-untraced" title="No agent read this page" style="{_UNTRACED}">{html}</span>'
            return self.cited_pages.link(number, html, may_link)
        if objection := markup.escape(self.cited_pages.objection(number), quote=True):
            return f'<span class="asw-untraced" title="{objection}" style="{_UNTRACED}">{html}</span>'
        if (source := number.source) is None:
            why = "From the data as it was before it changed" if number.is_old else "No source was found"
            return f'<span class="asw-untraced" title="{why}" style="{_UNTRACED}">{html}</span>'
        title = markup.escape(
            _ELSEWHERE[source] if isinstance(source, str) else self._whence(number, source), quote=True
        )
        for place, shown in enumerate(self._shown if may_link else ()):
            if shown.call is source:
                link = f'href="#{self._anchor(place)}" title="{title}" tabindex="0"'  # or Safari gives it no focus
                return f'<a class="asw-traced asw-to-{place}" {link}>{html}</a>'
        return f'<span class="asw-traced" title="{title}">{html}</span>'

    def _whence(self, number: Number, call: ToolCall) -> str:
        label = next(exhibit.label for exhibit in self._relevant if exhibit.call is call)
        return whence(number, label)


@cache
def styles() -> str:
    """The style element for findings, which only a view that has them carries.

    JupyterLab scrolls to a link's target and opens no fold, so a query also shows while its number has the focus.
    """
    led_to = (
        f".asw-answer:has(.asw-to-{place}:focus)~:not(.asw-passages)>:nth-child({place + 1})"
        for place in range(Room(0).calls)
    )
    shown = f".asw-exhibit:is({','.join(led_to)},:has(>.asw-in:hover))::details-content{{content-visibility:visible}}"
    return f"<style>{markup.css('findings.css')}{shown}{citations.rule()}</style>"


def question_html(number: int, task: str, most: int) -> str:
    label = markup.block("label", markup.quiet(f"Question {number}"))
    text = markup.escape(markup.clipped(task.strip(), most)).replace("\n", "<br>")
    return markup.block("question", label, f'<p dir="auto"><b>{text}</b></p>')


def unanswered(log: RunLog) -> str:
    if log.error is not None:
        return markup.callout("problem", "Not answered.", log.error)
    if log.status == "cancelled":
        return markup.callout("caution", "Stopped before the answer.", "")
    return "" if log.last(ev.Answered) else markup.paragraph("The team was designed for this, and not run.")
