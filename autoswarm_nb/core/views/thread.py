"""The earlier turns of a conversation, each folded to its question."""

from __future__ import annotations

from ..record.log import RunLog
from ..render import findings, markup
from ..render.doubts import doubts_mark
from ..render.exhibits import Room
from ..render.findings import Findings

_MOST_TURNS = 12
_LINE_CHARS = 120


def earlier_turns(log: RunLog, room: int) -> str:
    turns = list(enumerate(log.conversation[:-1], 1))
    shown = turns[-_MOST_TURNS:]
    hidden = markup.quiet(f"{len(turns) - len(shown):,} earlier, in run.previous") if turns != shown else ""
    each = Room(room // max(len(shown), 1), calls=6, rows=8, charts=2)
    return markup.block("section", hidden) + "".join(_folded(number, turn, each) for number, turn in shown)


def _folded(number: int, turn: RunLog, room: Room) -> str:
    found = Findings(turn, room)
    marks = doubts_mark(found.doubts) + (markup.mark("not answered", "warn") if turn.answer_text is None else "")
    question = markup.span("who", markup.quiet(f"<bdi>{markup.line(turn.task, _LINE_CHARS)}</bdi>"))
    whole = markup.paragraph(turn.task) if len(turn.task) > _LINE_CHARS else ""
    inside = whole + (found.answer() or findings.unanswered(turn)) + found.evidence()
    return markup.fold(f"<b>Question {number}</b>{markup.GAP}{question}{marks}", inside, kind="section asw-turn")
