"""One turn of an analysis: the answer with its numbers marked, the charts, the cautions and the queries."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from ..analysis.basis import basis_of, cited_calls, code_of, is_on_tables
from ..analysis.doubts import doubts_of
from ..analysis.evidence.agreement import standing_calls
from ..analysis.evidence.cautions import MEANING_OF_TRACED, remarks
from ..analysis.evidence.citations import DOCUMENT_TOOLS, Citation
from ..analysis.evidence.exhibits import Exhibit, charts_of, citations_of, exhibits, numbers_of
from ..analysis.evidence.numbers import Number
from ..base.figures import counted
from ..record import events as ev
from ..record.log import RunLog
from ..tools.protocol import ToolCall
from . import citations, markup
from .answer import answer_html
from .changes import NOT_WRITTEN, changes_html
from .charts import chart_html
from .code_runs import figures_html
from .doubts import doubts_html
from .exhibits import Room, exhibit_html, whence
from .results import cell_id

_UNTRACED = (
    "padding:0 3px;border-radius:3px;color:inherit;background:rgba(201,138,27,.28);border-bottom:2px solid #c98a1b"
)
_ELSEWHERE = {"task": "Appears in the question", "context": "Appears in a document, or in a file’s title or notes"}


class Findings:
    def __init__(self, log: RunLog, room: Room) -> None:
        self._log = log
        self._room = room
        self._anchor = f"asw-{len(log.conversation)}"
        self._numbers = numbers_of(log) if log.has_evidence else []
        self.doubts = doubts_of(log)

    def answer(self) -> str:
        """The answer under its doubts, and over its charts and what a refresh moved. Empty if there is no finding."""
        log, room = self._log, self._room
        if not log.has_a_finding:
            return ""
        if answered := log.last(ev.Answered):
            marks = sorted([*self._numbers, *citations_of(log)], key=lambda mark: mark.start)
            answer = answer_html(answered, room.characters, marks, self._marked)
        else:
            answer = markup.paragraph(NOT_WRITTEN)
        moved = "".join(changes_html(event.changes, room.changes) for event in log.all(ev.Refreshed))
        passages = "" if room.is_page else self.cited_pages.passages()
        return doubts_html(self.doubts) + answer + self.charts() + moved + passages

    @cached_property
    def cited_pages(self) -> citations.Citations:
        return citations.Citations(self._log, f"{self._anchor}-page", is_page=self._room.is_page)

    def charts(self) -> str:
        charts = charts_of(self._log)
        shown = charts[-self._room.charts :]
        hidden = markup.more(len(charts) - len(shown), "charts, in run.charts")
        return "".join(map(chart_html, shown)) + hidden + figures_html(self._log, self._room.charts)

    def news(self) -> list[str]:
        """What was done on the user's behalf. How a file was read is said at the first question only."""
        said: set[str] = set()
        if earlier := self._log.previous:
            said = {event.warning for event in earlier.all(ev.FileRead)}
            said |= {note for event in earlier.all(ev.Refreshed) for note in event.notes}
        return [remark for remark in remarks(self._log) if remark not in said]

    def notes(self) -> list[str]:
        """What a reader may want to look up: how far the numbers were traced, and how the files were read."""
        traced = sum(number.source is not None for number in self._numbers)
        count = f"{traced:,} of {counted(len(self._numbers), 'number')} traced. {MEANING_OF_TRACED}"
        news = self.news()
        return [*([count] if traced else []), *(remark for remark in remarks(self._log) if remark not in news)]

    def evidence(self) -> str:
        """Each call with its result."""
        room = replace(self._room, characters=self._room.characters // max(len(self._shown), 1))
        folds = [
            exhibit_html(exhibit, f"{self._anchor}-{place}", self._cited(exhibit.call), self._log, room)
            for place, exhibit in enumerate(self._shown)
        ]
        return markup.block("evidence", *folds, markup.more(len(self._relevant) - len(folds), "calls, in run.steps"))

    @cached_property
    def _relevant(self) -> list[Exhibit]:
        """The earlier calls that this turn's numbers come from, and its own. A repeated call stands once."""
        log, own = self._log, exhibits(self._log)
        cited = set(map(id, cited_calls(log)))
        turns = log.conversation[:-1] if cited - {id(exhibit.call) for exhibit in own} else []
        every = [*(exhibit for turn in turns for exhibit in exhibits(turn)), *own]
        if self._room.is_page:  # a search returns passages that nobody cited
            wanted = cited | {id(exhibit.call) for exhibit in own if exhibit.call.effects}
            every = [exhibit for exhibit in every if exhibit.call.name not in DOCUMENT_TOOLS]
            codes = set(map(code_of, cited_calls(log)))
            wanted |= {id(call) for call in basis_of(log) if code_of(call) not in codes}
            codes |= {code_of(exhibit.call) for exhibit in own if id(exhibit.call) in wanted}
            wanted |= {id(call) for call in _compared_calls(log) if code_of(call) not in codes}
        else:
            calls = [exhibit.call for exhibit in own]
            repeats = [call for call in calls if id(call) in cited]
            wanted = cited | {id(call) for at, call in enumerate(calls, 1) if call not in [*calls[at:], *repeats]}
        return [exhibit for exhibit in every if id(exhibit.call) in wanted]

    @cached_property
    def _shown(self) -> list[Exhibit]:
        by_use = sorted(self._relevant, key=lambda exhibit: not self._cited(exhibit.call))
        kept = set(map(id, by_use[: self._room.calls]))
        return [exhibit for exhibit in self._relevant if id(exhibit) in kept]

    def _cited(self, call: ToolCall) -> Sequence[Number]:
        return [number for number in self._numbers if number.source is call or number.cells_in(call)]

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
        exhibit = next((exhibit for exhibit in self._relevant if exhibit.call is source), None)
        if exhibit is None and isinstance(source, ToolCall) and source.name not in DOCUMENT_TOOLS:
            return html
        hint = whence(number, exhibit, self._log) if exhibit else _ELSEWHERE["task" if source == "task" else "context"]
        title = markup.escape(hint, quote=True)
        for place, shown in enumerate(self._shown if may_link and self._room.is_page else ()):
            if shown is exhibit:
                anchor = f"{self._anchor}-{place}"
                target = cell_id(anchor, number.cells[0][1]) if number.cells else anchor
                return f'<a class="asw-traced" href="#{target}" title="{title}">{html}</a>'
        # In a notebook a link would scroll, perhaps to another cell's copy. A click shows the hint in place.
        return f'<span class="asw-traced" title="{title}" tabindex="0">{html}</span>'


def _compared_calls(log: RunLog) -> list[ToolCall]:
    """Each analyst's last query, where they disagreed, since the reader is then told to compare them."""
    if (compared := log.last(ev.Compared)) is None or compared.agreed:
        return []
    counted_calls = {id(call) for call in standing_calls(log) if is_on_tables(call)}
    return list({ran.place: ran.call for ran in log.tool_runs if id(ran.call) in counted_calls}.values())


@cache
def styles() -> str:
    """The style element for findings, which only a view that has them carries."""
    return f"<style>{markup.css('findings.css')}{citations.rule()}</style>"


def unanswered(log: RunLog) -> str:
    if log.error is not None:
        return markup.callout("problem", "Not answered.", log.error)
    if log.status == "cancelled":
        return markup.callout("caution", "Stopped before the answer.", "")
    return "" if log.last(ev.Answered) else markup.paragraph("The team was designed for this, and not run.")
