"""A run: its doubts, its answer and one line of cost, which opens to all the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ..analysis.doubt import Doubt
from ..analysis.doubts import agreement_words, is_analysis
from ..api.team import Run
from ..base.figures import counted, duration, first_few, spend_parts
from ..base.usage import Usage
from ..config.team import TeamConfig, every_agent
from ..record import events as ev
from ..record.steps import Step
from ..render import markup
from ..render.answer import answer_html, raw_html
from ..render.doubts import doubts_html
from . import teams, timeline
from .context import context_html
from .stages import assessments, shown_examples
from .steps import is_replay, steps_html

RUN_CHARS = 120_000

_ONE_LINE = 120
_MOST_TALLY_ROWS = 12
_TONES = {"Running": "busy", "Designing": "busy", "Failed": "bad", "Stopped": "warn"}
_FROM_THE_CACHE = "The replies came from the cache. In a cell, --fresh asks again."
_TAKE_AWAY = markup.block(
    "notice",
    markup.quiet("The result is a frame in <code>run.table</code>, and the SQL is in <code>run.queries</code>."),
)


@dataclass(frozen=True)
class _Parts:
    """What differs between the views of a design, a plain run and an analysis. Each str is HTML."""

    lead: str
    doubts: Sequence[Doubt] = ()
    news: Sequence[str] = ()
    """Sentences that stand in sight, under the answer."""
    notes: Sequence[str] = ()
    evidence: str = ""
    earlier: str = ""
    styles: str = ""


def run_html(run: Run, notices: Sequence[str] = (), room: int = RUN_CHARS) -> str:
    """A whole run, with about `room` characters of its steps, and the other parts in proportion."""
    steps, team, most = run.steps, run.team, room // 3
    if team is not None and is_design(run):
        parts = _Parts(markup.paragraph(team.description) + teams.plan(team) + teams.cards(teams.specs_of(team)))
        about_the_team = teams.text_section("Rules", "every agent gets these", team.rules)
    else:
        view = _refresh if _is_a_refresh(run) else _analysis if is_analysis(run.log) else _plain
        parts = view(run, steps, most)
        about_the_team = _team(run, team, most) if team else ""
    answered, has_failed = run.log.last(ev.Answered), run.status == "failed"
    details = [
        markup.notices([*remarks(run), *parts.notes, *([_FROM_THE_CACHE] if is_replay(run) else [])]),
        parts.evidence,
        raw_html(answered, most) if answered else "",
        parts.earlier,
        teams.text_section(_question(run) or "Task", markup.line(run.task, 90), run.task),
        about_the_team,
        shown_examples(run),
        markup.section(
            counted(len(steps), "step"), "", steps_html(run, steps, room) if steps else "", opened=has_failed
        ),
        context_html(run.log, most),
    ]
    body = markup.block("body", parts.lead, _tally(run), teams.overruled(run), markup.notices([*parts.news, *notices]))
    cost = markup.DOT.join(map(markup.line, figures([run])))
    is_cut_short = has_failed or run.status == "cancelled"
    return (
        heading(run, parts.doubts) + parts.styles + body + markup.details(cost, "".join(details), opened=is_cut_short)
    )


def heading(run: Run, doubts: Sequence[Doubt] = ()) -> str:
    word = status(run, doubts)
    title = teams.title_of(run.team) if run.team else "Team design"
    subtitle = teams.architecture_name(run.team) if run.team and is_design(run) else _question(run)
    return markup.heading(title, subtitle, word, _TONES.get(word, "warn" if doubts else "good"))


def status(run: Run, doubts: Sequence[Doubt]) -> str:
    if run.status == "running":
        return "Running" if run.team else "Designing"
    if run.status == "done":
        word = "Designed, not run" if is_design(run) else "Refreshed" if run.log.is_refreshed else "Done"
        return f"{word}, with {counted(len(doubts), 'doubt')}" if doubts else word
    return "Failed" if run.status == "failed" else "Stopped"


def is_design(run: Run) -> bool:
    return run.status == "done" and not run.log.has_a_finding


def remarks(run: Run) -> list[str]:
    """What stands behind the answer, apart from its evidence."""
    return list(filter(None, [agreement_words(run.log), *assessments(run)]))


def summary(runs: Sequence[Run], notices: Sequence[str] = ()) -> str:
    facts = markup.block("facts", markup.quiet(*map(markup.line, figures(runs))))
    return markup.block("summary", facts, markup.notices(notices))


def figures(runs: Sequence[Run]) -> list[str]:
    """Who answered and what it took. A replay has no timings, so that it reads the same each time."""
    if not runs:
        return []
    models = sorted({step.model for run in runs for step in run.steps if step.model})
    named = first_few(models, 3)
    if not models and all(run.status == "done" for run in runs):
        return ["No model was called"]
    if all(map(is_replay, runs)):
        return [named, "replayed for free"]
    replayed = sum(event.cached for run in runs for event in run.log.all(ev.StepEnded))
    stopped = any(event.status == "cancelled" for run in runs for event in run.log.all(ev.StepEnded))
    parts = [
        named,
        *spend_parts(sum((run.usage for run in runs), Usage())),
        duration(runs[0].seconds) if len(runs) == 1 else "",
        f"{counted(replayed, 'step')} replayed for free" if replayed else "",
        "not counting the tokens of stopped replies" if stopped else "",
    ]
    return [part for part in parts if part]


def _question(run: Run) -> str:
    return f"Question {len(run.log.conversation)}" if run.previous and not _is_a_refresh(run) else ""


def _is_a_refresh(run: Run) -> bool:
    return run.log.is_refreshed and run.status == "done"


def _refresh(run: Run, steps: Sequence[Step], most: int) -> _Parts:
    from ..render.findings import styles
    from .refreshes import refresh_html

    lead, evidence, doubts = refresh_html(run.log, most)
    return _Parts(lead, doubts, notes=["All that moved is a frame in run.changes."], evidence=evidence, styles=styles())


def _plain(run: Run, steps: Sequence[Step], most: int) -> _Parts:
    if (answered := run.log.last(ev.Answered)) is None:
        return _Parts(_without_an_answer(run, steps))
    doubts = run.doubts
    return _Parts(doubts_html(doubts) + answer_html(answered, most), doubts)


def _analysis(run: Run, steps: Sequence[Step], most: int) -> _Parts:
    from ..analysis.basis import main_result
    from ..render import findings
    from ..render.exhibits import Room
    from .thread import earlier_turns

    found = findings.Findings(run.log, Room(most))
    return _Parts(
        lead=found.answer() or _without_an_answer(run, steps) + found.charts(),
        doubts=found.doubts,
        news=[" · ".join(news)] if (news := found.news()) and sum(map(len, news)) < _ONE_LINE else news,
        notes=found.notes(),
        evidence=found.evidence() + (_TAKE_AWAY if main_result(run.log) else ""),
        earlier=earlier_turns(run.log, most),
        styles=findings.styles(),
    )


def _without_an_answer(run: Run, steps: Sequence[Step]) -> str:
    kept = sum(step.status == "done" for step in steps)
    finished = f"{counted(kept, 'step')} finished, and {'is' if kept == 1 else 'are'} kept below." if kept else ""
    if run.error is not None:
        return markup.callout("problem", f"{type(run.error).__name__}:", run.error) + markup.paragraph(finished)
    if run.status == "cancelled":
        return markup.callout("caution", "Stopped before the answer.", finished)
    if run.status == "done":
        return markup.paragraph("The boss designed some agents and ran none. They are in its last step.")
    return markup.paragraph("Still running. Show it again to see more, or call run.wait().")


def _tally(run: Run) -> str:
    if (tallied := run.log.last(ev.Tallied)) is None or not tallied.counts:
        return ""
    scale = tallied.unit.removeprefix("out of ")
    whole = float(scale) if scale.isdecimal() else max(tallied.counts.values())
    rows = [
        [markup.line(label, 100), f"{count:g}", markup.bar(0, count / whole) if count > 0 and whole else ""]
        for label, count in islice(tallied.counts.items(), _MOST_TALLY_ROWS)
    ]
    table = markup.grid(["Tally", markup.line(tallied.unit), ""], rows, numeric=[1])
    return markup.block("tally", table, markup.more(len(tallied.counts) - len(rows), "in run.tally"))


def _team(run: Run, team: TeamConfig, room: int) -> str:
    rules = markup.fold(markup.quiet("Rules for every agent"), markup.verbatim(team.rules, room)) if team.rules else ""
    agents = markup.fold(markup.quiet("Agents and their prompts"), teams.cards(teams.specs_of(team), room))
    aside = markup.DOT.join([counted(len(every_agent(team)), "agent"), markup.line(teams.architecture_title(team))])
    drawn = teams.drawing(team, lambda graph: timeline.states(run, graph, done=""))
    inside = teams.stage_sections(team) if team.escalate else agents + rules
    return markup.section("Team", aside, markup.paragraph(team.description) + drawn + inside)
