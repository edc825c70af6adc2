"""The same views as plain text, for terminals, diffs and screen readers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from ..analysis.doubts import is_analysis
from ..api.builder import AutoSwarmBuilder
from ..api.team import Agent, Run
from ..config.team import TeamConfig, missing_data
from ..record import events as ev
from ..render.markup import NOTICE_CHARS, PARAGRAPH_CHARS, clipped, shortened
from . import runs, teams
from .steps import chosen, gist, is_replay, marks

ANSWER_CHARS = 10_000

_MOST_LINES = 30


def agent_text(agent: Agent) -> str:
    title = f"Agent {shortened(agent.agent_name)} on {shortened(agent.model_name)}"
    return lines(title, shortened(agent.description or ""), clipped(agent.system_prompt or "", PARAGRAPH_CHARS))


def team_text(team: TeamConfig, notices: Sequence[str] = ()) -> str:
    try:
        facts = " · ".join(teams.expectations(team))
    except (ValueError, TypeError) as problem:
        facts = f"This team cannot run. {shortened(problem, PARAGRAPH_CHARS)}"
    flow = f"Flow: {shortened(team.flow)}" if team.flow else ""
    return lines(
        _title(team),
        shortened(team.description),
        roster(teams.specs_of(team)),
        flow,
        facts,
        missing_data(team) or "",
        _notices(notices),
    )


def builder_text(builder: AutoSwarmBuilder) -> str:
    settings = (f"  {label}: {shortened(value)}" for label, value in teams.builder_settings(builder).items())
    return lines(f"AutoSwarmBuilder {shortened(builder.name)}", *settings)


def run_text(run: Run, notices: Sequence[str] = (), most: int = ANSWER_CHARS) -> str:
    steps, replay, doubts = run.steps, is_replay(run), run.doubts
    if run.log.has_a_finding and run.error is None:
        from ..render.changes import refresh_text

        text = refresh_text(run.log) if run.log.is_refreshed else run.log.answer_text or ""
        warnings = _notices([f"Doubt: {doubt}" for doubt in doubts[:_MOST_LINES]])
        lead = "\n\n".join(filter(None, [warnings, clipped(text, most)]))
    elif run.error is not None:
        lead = f"{type(run.error).__name__}: {clipped(str(run.error), PARAGRAPH_CHARS)}"
    else:
        lead = roster(teams.specs_of(run.team)) if run.team else ""
    rows = []
    for index in chosen(steps, _MOST_LINES):
        flags = "".join(f" [{text}]" for text, _ in marks(steps[index], replay=replay))
        rows.append(f"  {index}. {shortened(steps[index].agent, 80)}{flags}: {gist(steps[index])}")
    record = lines(
        f"{_title(run.team) if run.team else 'Team design'} [{runs.status(run, doubts)}]",
        *rows,
        _more(len(steps) - len(rows)),
        _tally(run),
        *runs.remarks(run),
        *_findings(run),
        " · ".join(map(shortened, runs.figures([run]))),
        _notices(notices),
    )
    return f"{lead}\n\n{record}" if lead else record


def roster(specs: Sequence[teams.Spec]) -> str:
    rows = [
        ": ".join(shortened(spec[key], 100) for key in ("agent_name", "description") if spec.get(key))
        for spec in specs[:_MOST_LINES]
    ]
    return lines(*(f"  - {row}" for row in rows), _more(len(specs) - len(rows)))


def table_text(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return lines(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)))


def lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _title(team: TeamConfig) -> str:
    code = "" if teams.is_staged(team) else f" ({shortened(team.architecture)})"
    return f"{shortened(teams.title_of(team))}: {teams.architecture_title(team)}{code}"


def _findings(run: Run) -> list[str]:
    if not is_analysis(run.log):
        return []
    from ..analysis.evidence.cautions import evidence_in_words

    turn = (
        [f"Question {len(run.log.conversation)}: {shortened(run.task)}"]
        if run.previous and not run.log.is_refreshed
        else []
    )
    return [*turn, *(shortened(line, NOTICE_CHARS) for line in evidence_in_words(run.log))]


def _tally(run: Run) -> str:
    if (tallied := run.log.last(ev.Tallied)) is None:
        return ""
    counts = (f"{shortened(label, 60)} {count:g}" for label, count in islice(tallied.counts.items(), _MOST_LINES))
    return f"Tally ({tallied.unit}): {', '.join(counts)}"


def _notices(notices: Sequence[str]) -> str:
    return lines(*(shortened(notice, NOTICE_CHARS) for notice in notices))


def _more(count: int) -> str:
    return f"  … and {count:,} more" if count else ""
