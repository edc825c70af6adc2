"""A refreshed conversation: each question with its answer and what moved, since all of them are new."""

from __future__ import annotations

from ..analysis.doubt import Doubt
from ..record import events as ev
from ..record.log import RunLog
from ..render import markup
from ..render.changes import summary_of
from ..render.exhibits import Room
from ..render.findings import Findings

_MOST_TURNS = 12
_QUESTION_CHARS = 300


def refresh_html(log: RunLog, most: int) -> tuple[str, str, list[Doubt]]:
    """What stands in sight, the evidence, and the doubts of all the answers."""
    turns = list(enumerate(log.conversation, 1))
    found = {number: Findings(turn, Room(most // min(len(turns), _MOST_TURNS))) for number, turn in turns}
    shown = sorted(sorted(turns, key=lambda pair: (not found[pair[0]].doubts, not _has_moved(pair[1])))[:_MOST_TURNS])
    news = list(dict.fromkeys(line for number, _ in shown for line in found[number].news()))
    parts = [f"<p><b>{summary_of(log)}</b></p>", markup.notices(news)]
    for number, turn in shown:
        question = markup.quiet(f"Question {number}", f"<bdi>{markup.line(turn.task, _QUESTION_CHARS)}</bdi>")
        parts.append(markup.block("refreshed", markup.block("label", question), found[number].answer()))
    hidden = markup.more(len(turns) - len(shown), "questions. All that moved is in run.changes")
    evidence = (markup.section(f"Queries of question {number}", "", found[number].evidence()) for number, _ in shown)
    return "".join(parts) + hidden, "".join(evidence), [doubt for one in found.values() for doubt in one.doubts]


def _has_moved(turn: RunLog) -> bool:
    return any(event.has_moved for event in turn.all(ev.Refreshed))
