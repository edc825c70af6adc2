"""A conversation as a report for someone who has no Python: the findings, and then the evidence as an appendix.

It is one page that holds no script and loads nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..analysis.doubts import agreement_words
from ..analysis.evidence.cautions import MEANING_OF_TRACED
from ..base.figures import counted, first_few, listed
from ..config.team import every_agent
from ..record.log import RunLog
from . import findings, markup
from .changes import summary_of
from .exhibits import Room
from .findings import Findings
from .front_matter import cost_of, data_of, date_of, title_of

_ROOM = Room(characters=2_000_000, calls=200, rows=12, charts=50, changes=12, is_page=True)
_QUESTION_CHARS = 5_000
_MOST_DATA_IN_THE_HEADER = 4
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def report(log: RunLog, title: str | None = None) -> str:
    turns, data, heading = log.conversation, data_of(log), markup.escape(title_of(log, title))
    found = [Findings(turn, _ROOM) for turn in turns]
    numbered = list(enumerate(zip(turns, found, strict=True), 1))
    body = [
        _header(heading, log, data, found),
        *(_finding(number, *pair, is_alone=len(turns) == 1) for number, pair in numbered),
        '<aside class="asw-appendix"><h2>Appendix</h2>',
        *(_evidence(number, *pair) for number, pair in numbered),
        _about_the_data(data),
        _method(log),
        "</aside>",
    ]
    styles = "".join(map(markup.css, ("style.css", "findings.css", "report.css")))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f'<title>{heading}</title><style>{styles}</style></head>\n<body><main class="asw">\n'
        + "\n".join(body)
        + "\n</main></body></html>\n"
    )


def _header(heading: str, log: RunLog, data: dict[str, str], found: Sequence[Findings]) -> str:
    sources = first_few((f"{name} ({size})" for name, size in data.items()), _MOST_DATA_IN_THE_HEADER, "; ")
    doubted = [f'<a href="#finding-{number}">{number}</a>' for number, one in enumerate(found, 1) if one.doubts]
    count = counted(sum(len(one.doubts) for one in found), "doubt")
    warning = f"<b>Read with care.</b> The checks raised {count}, at finding{'s' if doubted[1:] else ''}"
    parts = [
        markup.block("date", date_of(log)),
        f'<h1 dir="auto">{heading}</h1>',
        markup.block("sources", sources and f"Data: {markup.line(sources, markup.NOTICE_CHARS)}"),
        markup.block("sources", summary_of(log)) if log.is_refreshed else "",
        f'<p class="asw-care">{warning} {listed(doubted)}.</p>' if doubted and found[1:] else "",
    ]
    return f"<header>{''.join(parts)}</header>"


def _finding(number: int, turn: RunLog, found: Findings, *, is_alone: bool) -> str:
    question = markup.escape(markup.clipped(turn.task.strip(), _QUESTION_CHARS)).replace("\n", "<br>")
    parts = [
        "" if is_alone else markup.span("ordinal", str(number)),
        f'<p class="asw-asked" dir="auto">{question}</p>',
        found.answer() or findings.unanswered(turn) + found.charts(),
        markup.notices(found.news()),
    ]
    return f'<section class="asw-finding" id="finding-{number}">{"".join(parts)}</section>'


def _evidence(number: int, turn: RunLog, found: Findings) -> str:
    inside = found.evidence() + found.cited_pages.passages()
    notes = markup.notices([words] if (words := agreement_words(turn)) else [])
    question = markup.quiet(f"<bdi>{markup.line(turn.task, 120)}</bdi>")
    return (
        f"<section><h3>Evidence for finding {number} {question}</h3>{inside}{notes}</section>" if inside + notes else ""
    )


def _about_the_data(data: dict[str, str]) -> str:
    table = markup.fields((name, markup.line(size)) for name, size in data.items())
    return f"<section><h3>The data</h3>{table}</section>" if len(data) > _MOST_DATA_IN_THE_HEADER else ""


def _method(log: RunLog) -> str:
    note = "Language models wrote these answers."
    if any(turn.has_evidence for turn in log.conversation):
        note += f" Code looked for the source of each number, and boxed those that have none. {MEANING_OF_TRACED}"
    team = log.team
    agents = first_few((agent.agent_name for agent in every_agent(team)), 12) if team else ""
    facts = [("Agents", markup.line(agents))] if agents else []
    facts.append(("Models and cost", markup.DOT.join(map(markup.line, filter(None, cost_of(log.conversation))))))
    return f"<footer><h3>How this was made</h3>{markup.paragraph(note)}{markup.fields(facts)}</footer>"
