"""What stands behind a run's answer: its tool calls, its charts, and the source of each number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ...record import events as ev
from ...record.log import RunLog
from ...tools.csv_result import csv_table
from ...tools.protocol import ToolCall
from ..attachment import attachments_of
from ..charts.chart import Chart
from ..excerpt import Excerpt
from ..python.code_run import CodeRun
from ..python.findings import conventions_in
from ..toolkit import FOR_THE_ANSWER, FOR_THE_READER
from .agreement import standing_calls
from .citations import Citation, citations_in
from .given_texts import context_text, describes_a_table, file_notes, result_text
from .numbers import Number, trace
from .numerals import claims_in
from .origins import Printout, Text
from .results import Result, excerpt_of_csv

_RECENT_TURNS = 10
"""Older ones are searched only for a number that these lack, or a long thread would take quadratic time."""

_traced: WeakKeyDictionary[RunLog, list[Number]] = WeakKeyDictionary()
_indexed: WeakKeyDictionary[RunLog, list[Result | Text]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Exhibit:
    """A tool call, as a reader is pointed to it."""

    call: ToolCall
    agent: str
    label: str
    """Such as "Query 2"."""
    turn: RunLog


def exhibits(turn: RunLog) -> list[Exhibit]:
    """The tool calls of one turn, labelled, in the order of the plan."""
    agents = {event.place: event.agent for event in turn.all(ev.StepStarted)}
    return [
        Exhibit(event.call, agents[event.place], f"{_noun(event.call, turn)} {number}", turn)
        for number, event in enumerate(turn.tool_runs, 1)
    ]


def _noun(call: ToolCall, turn: RunLog) -> str:
    if call.attachment(CodeRun):
        return "Code"
    return "Query" if is_query(call, turn) else "Call"


def runs_by_weight(turn: RunLog) -> list[ev.ToolRan]:
    """A turn's tool calls, those that its answer most likely rests on first: the latest, unless analysts agreed."""
    counted = set(map(id, standing_calls(turn)))
    runs = turn.tool_runs[::-1]
    if (compared := turn.last(ev.Compared)) and compared.agreed:
        runs.sort(key=lambda event: event.place)
    return sorted(runs, key=lambda event: id(event.call) not in counted)


def is_query(call: ToolCall, log: RunLog) -> bool:
    is_for_tables = call.name in FOR_THE_ANSWER or call.name in FOR_THE_READER
    return log.has_tables and is_for_tables and (call.error is not None or bool(call.attachments))


def result_of(call: ToolCall) -> Excerpt | None:
    """The rows that the model saw, also for a function that returned a frame."""
    for attachment in attachments_of(call):
        if isinstance(attachment.evidence, Excerpt):
            return attachment.evidence
    if call.attachment(CodeRun):
        return None
    table, _ = csv_table(call.result or "")
    return excerpt_of_csv(table) if table and len(table[0]) > 1 else None


def charts_of(log: RunLog) -> list[Chart]:
    """The charts that the run drew. One that several agents drew alike appears once."""
    drawn = [(event.place, chart) for event in log.tool_runs if (chart := event.call.attachment(Chart))]
    if drawn and (compared := log.last(ev.Compared)):  # only those of the step whose answer stands
        counted = [chart for call in standing_calls(log) if (chart := call.attachment(Chart))]
        drawn = [(place, chart) for place, chart in drawn if chart in counted]
        standing = [place for place, _ in (drawn[:1] if compared.agreed else drawn[-1:])]
        drawn = [(place, chart) for place, chart in drawn if place in standing]
    return list(dict.fromkeys(chart for _, chart in drawn))


def numbers_of(log: RunLog) -> list[Number]:
    if (answered := log.last(ev.Answered)) is None:
        return []
    if log not in _traced:
        _traced[log] = numbers_in(answered.text, log)
    return _traced[log][:]


def numbers_in(answer: str, log: RunLog) -> list[Number]:
    """The numbers of an answer, traced to the run's evidence. The numbers of cited pages are left out."""
    cited = [range(citation.start, citation.start + len(citation.text)) for citation in citations_in(answer, log)]
    numbers, levels = _traced_since_a_change(answer, log), conventions_in(answer, log)
    return [number for number in numbers if not any(_overlap(number, span) for span in (*cited, *levels))]


def citations_of(log: RunLog) -> list[Citation]:
    return citations_in(log.answer_text or "", log)


def _overlap(number: Number, span: range) -> bool:
    return number.start < span.stop and span.start < number.start + len(number.text)


def untraced(numbers: list[Number]) -> list[str]:
    return list(dict.fromkeys(number.text for number in numbers if number.source is None))


def _data_changed(turn: RunLog) -> bool:
    return any(event.is_used for event in turn.all(ev.DataChanged))


def _traced_since_a_change(answer: str, log: RunLog) -> list[Number]:
    turns = log.conversation
    first = max((index for index, turn in enumerate(turns) if _data_changed(turn)), default=0)
    questions = Text("task", "\n".join(turn.task for turn in turns))
    recent, older = turns[first:][-_RECENT_TURNS:], turns[first:][:-_RECENT_TURNS]
    fresh = [*_of_calls(recent), questions, *_of_contexts(recent)]
    numbers = trace(answer, fresh, log.task)
    if older and (further := _that_may_hold(numbers, answer, older)):
        numbers = trace(answer, fresh := [*fresh, *further], log.task)
    if not first or all(number.source for number in numbers):
        return numbers
    every = [*fresh, *_of_calls(turns[:first]), *_of_contexts(turns[:first])]
    once_traced = {number.start for number in trace(answer, every, log.task) if number.source}
    return [replace(number, is_old=number.source is None and number.start in once_traced) for number in numbers]


def _that_may_hold(numbers: Sequence[Number], answer: str, turns: Sequence[RunLog]) -> list[Result | Text]:
    """The evidence of these turns that has the digits of a number which is still untraced."""
    starts = {number.start for number in numbers if number.source is None}
    if not (wanted := [numeral for numeral in claims_in(answer) if numeral.start in starts]):
        return []
    each_context = list({turn.context: turn for turn in turns}.values())
    every = [*_of_calls(turns), *_of_contexts(each_context)]
    return [held for held in every if any(map(held.states if isinstance(held, Text) else held.matches, wanted))]


def _of_calls(turns: Sequence[RunLog]) -> Iterator[Result | Text]:
    """What the tools returned, latest first. Not earlier answers, whose numbers may be made up."""
    for turn in reversed(turns):
        if turn.end and turn not in _indexed:  # every later turn is traced to it too
            _indexed[turn] = list(_of_one_turn(turn))
        yield from _indexed[turn] if turn in _indexed else _of_one_turn(turn)


def _of_one_turn(turn: RunLog) -> Iterator[Result | Text]:
    notes = file_notes(turn)
    calls = (event.call for event in runs_by_weight(turn))
    for call in (call for call in calls if call.error is None and not describes_a_table(call)):
        if code := call.attachment(CodeRun):
            yield Printout(call, code.evidence)
            continue
        texts = (item.evidence for item in attachments_of(call))
        yield from (Text(call, text) for text in texts if text and isinstance(text, str))
        result = result_of(call)
        yield Result(call, result, notes) if result else Text(call, result_text(call))


def _of_contexts(turns: Sequence[RunLog]) -> Iterator[Text]:
    return (Text("context", text) for text in dict.fromkeys(map(context_text, reversed(turns))))
