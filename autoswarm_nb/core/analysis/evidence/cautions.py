"""What a run's evidence tells a reader: the doubts that it raises, and remarks on what was done."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...base.figures import counted, first_few
from ...config.team import every_agent
from ...models.local.profiles import TOO_SMALL_FOR_TABLES
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ..charts.request import asks_for_a_chart
from ..currencies import currencies_in
from ..doubt import Doubt
from ..python.code_run import CodeRun
from ..python.findings import code_doubts, figures_of
from ..sql.rows import QueryRows
from .cited_pages import misplaced_in_words
from .exhibits import charts_of, citations_of, is_query, numbers_of, untraced
from .misreadings import misreadings
from .query_doubts import cause_of, query_doubts
from .tool_notes import tool_doubts, tool_notes

MEANING_OF_TRACED = "A traced number comes from a result, a document or the question. That does not make it right."

_MOST_LISTED = 8


def lacks_a_query(log: RunLog) -> bool:
    """Whether the answer is about a table that no query has read. A follow-up may rest on an earlier turn's query."""
    if not log.has_tables or log.last(ev.Answered) is None:
        return False
    if any(citation.source for citation in citations_of(log)):  # it rests on a document that came with the table
        return False
    cited = (number.source for number in numbers_of(log) if isinstance(number.source, ToolCall))
    calls = [*(event.call for event in log.tool_runs), *cited]
    if any(call.attachment(CodeRun) for call in calls):  # code has doubts of its own
        return False
    return not any(rows.seen.reads_data for call in calls if (rows := call.attachment(QueryRows)))


def remarks(log: RunLog) -> list[str]:
    """Notes on what was done on the user's behalf, such as how files were read and which tools acted."""
    trimmed = max(log.all(ev.Trimmed), key=lambda event: event.characters, default=None)
    warnings = dict.fromkeys(event.warning for event in log.all(ev.FileRead) if event.warning)
    said_above = tool_doubts(log) if log.last(ev.Answered) else []
    found = [
        *warnings,
        *(note for note in tool_notes(log) if note not in said_above),
        *([trimmed.note] if trimmed else []),
    ]
    found += [note for refreshed in log.all(ev.Refreshed) for note in refreshed.notes]
    for changed in log.all(ev.DataChanged):
        if changed.is_used:
            found.append(f"This question was asked of other data than the earlier ones: {_listed(changed.names)}.")
    if (verified := log.last(ev.Verified)) and verified.untraced and not verified.problem:
        found.append(f"Sent back once to {verified.agent}, to compute or withdraw: {_listed(verified.untraced)}.")
    return found


def evidence_in_words(log: RunLog) -> list[str]:
    """The charts, the count of traced numbers and the remarks, as lines of plain text."""
    numbers = numbers_of(log) if log.has_evidence else []
    traced = sum(number.source is not None for number in numbers)
    count = f"Numbers traced: {traced:,} of {len(numbers):,}. {MEANING_OF_TRACED if traced else ''}".strip()
    charts = [chart.plot.alt_text for chart in charts_of(log)]
    if figures := figures_of(log):
        charts.append(f"The code drew {counted(len(figures), 'figure')}, which a notebook or a saved .html shows.")
    return [*charts, *([count] if numbers else []), *remarks(log)]


def doubts_from_evidence(log: RunLog) -> Iterator[Doubt]:
    if lacks_a_query(log):
        yield _without_a_query(log)
    yield from query_doubts(log)
    yield from code_doubts(log, [number.source for number in numbers_of(log) if isinstance(number.source, ToolCall)])
    yield from map(Doubt, [*_about_the_data(log), *misreadings(log), *_about_the_text(log), *tool_doubts(log)])


def _listed(texts: Iterable[str]) -> str:
    return first_few(texts, _MOST_LISTED, "; ")


def _about_the_data(log: RunLog) -> Iterator[str]:
    models = {step.model for step in log.all(ev.StepStarted)}
    if log.is_refreshed and log.team:  # they wrote its queries
        models = {agent.model_name for agent in every_agent(log.team)}
    if log.has_tables and (weak := models & TOO_SMALL_FOR_TABLES):
        yield f"The model {min(weak)} is too small to be trusted with tables. Use local/3b, or a hosted model."
    for changed in log.all(ev.DataChanged):
        if not changed.is_used:
            yield f"The file of {_listed(changed.names)} has changed on disk. This answer uses the rows as first read."
    given = currencies_in(f"{log.context} {log.task} {' '.join(event.call.result or '' for event in log.tool_runs)}")
    if (
        log.has_tables
        and given
        and (guessed := [name for name in currencies_in(log.answer_text or "") if name not in given])
    ):
        yield f"The answer speaks of {_listed(guessed)}, and the data of {_listed(given)}."


def _about_the_text(log: RunLog) -> Iterator[str]:
    numbers = numbers_of(log) if log.has_evidence else []
    if old := untraced([number for number in numbers if number.is_old]):
        yield f"From the data as it was before it changed: {_listed(old)}."
    if missing := untraced([number for number in numbers if not number.is_old]):
        yield f"No source was found for: {_listed(missing)}."
    if unread := [citation.text for citation in citations_of(log) if citation.source is None]:
        yield f"Cited, but no agent read it: {_listed(dict.fromkeys(unread))}."
    yield from misplaced_in_words(log)
    if log.has_tables and asks_for_a_chart(log.task) and not (charts_of(log) or figures_of(log)):
        offered = any("chart" in event.tools for event in log.all(ev.StepStarted))
        replayed = not offered and any(event.cached for event in log.all(ev.StepEnded))
        advice = " These replies were recorded without the chart tool: ask afresh." if replayed else ""
        yield f"No chart was drawn.{advice}"
    if (verified := log.last(ev.Verified)) and verified.problem:
        yield f"The numbers could not be verified. {verified.problem}"


def _without_a_query(log: RunLog) -> Doubt:
    failed = [event.call for event in log.tool_runs if event.call.error and is_query(event.call, log)]
    if failed:
        return Doubt(f"No query succeeded, so the data gave no answer. {cause_of(failed[-1])}", failed[-1])
    basis = "the earlier turns" if log.previous else "the table’s description"
    if not log.previous and any(isinstance(item, str) for item in log.data.values()):
        basis = f"the text that was given and {basis}"
    return Doubt(f"No query read the data, so this answer rests only on {basis}.")
