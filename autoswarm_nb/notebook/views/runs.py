"""A run: the answer first, then the team, the steps and what they were given."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import islice

from ...core.api.run import Run
from ...core.base.figures import counted, duration, spend_parts
from ...core.base.structured import as_text
from ...core.base.usage import Usage
from ...core.config.team import TeamConfig
from ...core.record import events as ev
from ...core.record.steps import Step
from ...core.render import markup, prose, values
from . import teams, timeline
from .steps import is_replay, steps_html

RUN_CHARS = 120_000

_MOST_STEPS_OPEN = 16
_MOST_TALLY_ROWS = 12
_LONG_ANSWER_CHARS = 3_000
_BRIEF_ANSWER_CHARS = 40
_TONES = {"Running": "busy", "Designing": "busy", "Failed": "bad", "Stopped": "warn"}


def run_html(run: Run, notices: Sequence[str] = (), room: int = RUN_CHARS) -> str:
    """`room` is about how many characters of the steps are shown. The other parts are held in proportion."""
    steps, team = run.steps, run.team
    if team is not None and is_design(run):
        lead = markup.paragraph(team.description) + teams.plan(team) + teams.cards(teams.specs_of(team))
        middle = teams.text_section("Rules", "every agent gets these", team.rules)
    else:
        lead = _outcome(run, steps, room // 3) + _tally(run)
        middle = _team(run, team, room // 3) if team else ""
    order = "in the order of the plan" if is_replay(run) else ""
    return "".join(
        [
            heading(run),
            markup.block("body", lead, summary([run], notices)),
            middle,
            markup.section(
                counted(len(steps), "step"),
                order,
                steps_html(run, steps, room) if steps else "",
                opened=1 < len(steps) <= _MOST_STEPS_OPEN or run.status == "failed",
            ),
            teams.text_section("Task", markup.line(run.task, 90), run.task),
            _context(run.context, room // 3),
        ]
    )


def heading(run: Run) -> str:
    word = status(run)
    title, subtitle = (run.team.name, teams.architecture_name(run.team)) if run.team else ("Team design", "")
    return markup.heading(title, subtitle, word, _TONES.get(word, "good"))


def status(run: Run) -> str:
    if run.status == "running":
        return "Running" if run.team else "Designing"
    if run.status == "done":
        return "Designed, not run" if is_design(run) else "Replayed" if is_replay(run) else "Done"
    return "Failed" if run.status == "failed" else "Stopped"


def is_design(run: Run) -> bool:
    return run.status == "done" and run.log.last(ev.Answered) is None


def summary(runs: Sequence[Run], notices: Sequence[str] = ()) -> str:
    facts = markup.block("facts", markup.quiet(*map(markup.line, figures(runs))))
    return markup.block("summary", facts, markup.notices(notices))


def figures(runs: Sequence[Run]) -> list[str]:
    """Who answered and what it took. A replay has no timings, so that it reads the same each time."""
    if not runs:
        return []
    models = sorted({step.model for run in runs for step in run.steps})
    named = ", ".join(models[:3]) + (f" and {len(models) - 3} more" if len(models) > 3 else "")
    if all(map(is_replay, runs)):
        return [f"Replies from {named}", "replayed for free, with no calls"]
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


def warnings(run: Run, steps: Sequence[Step]) -> list[str]:
    """What a reader must know before trusting the answer, and would otherwise find only inside a step."""
    last = {step.agent: step for step in steps}
    failed = [name for name, step in last.items() if step.status == "failed" and run.status == "done"]
    cut = list(dict.fromkeys(step.agent for step in steps if step.truncated and step.status == "done"))
    return [
        sentence.format(markup.shortened(", ".join(names)))
        for sentence, names in (
            ("The team went on without {}, who failed.", failed),
            ("Cut off by max_tokens: {}.", cut),
        )
        if names
    ]


def _outcome(run: Run, steps: Sequence[Step], most: int) -> str:
    if answered := run.log.last(ev.Answered):
        cautions = "\n".join(warnings(run, steps))
        return _answer(answered, most) + (cautions and markup.callout("caution", "", cautions))
    kept = sum(step.status == "done" for step in steps)
    finished = f"{counted(kept, 'step')} finished, and {'is' if kept == 1 else 'are'} kept below." if kept else ""
    if run.error is not None:
        return markup.callout("problem", f"{type(run.error).__name__}:", run.error) + markup.paragraph(finished)
    if run.status == "cancelled":
        return markup.callout("caution", "Stopped before the answer.", finished)
    if run.status == "done":
        return markup.paragraph("The boss designed some agents and ran none. They are in its last step.")
    return markup.paragraph("Still running. Show it again to see more, or call run.wait().")


def _answer(answered: ev.Answered, most: int) -> str:
    if isinstance(answered.value, str):
        html = prose.reply(answered.value, most)
    else:
        html = values.tidy(json.loads(as_text(answered.value)), most)
    capped = ' style="max-height:640px;overflow:auto"' if len(answered.text) > _LONG_ANSWER_CHARS else ""
    whole = markup.quiet("The whole answer is in run.answer.") if len(answered.text) > most else ""
    brief = " asw-brief" * (len(answered.text) <= _BRIEF_ANSWER_CHARS)
    return f'<div class="asw-answer{brief}"{capped}>{html}</div>{markup.block("more", whole)}'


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
    aside = markup.DOT.join(filter(None, [counted(len(team.agents), "agent"), markup.line(team.description, 120)]))
    drawn = teams.drawing(team, lambda graph: timeline.states(run, graph, done=""))
    return markup.section("Team", aside, drawn + agents + rules, opened=True)


def _context(context: str, most: int) -> str:
    whole = "exactly as sent" if len(context) <= most else "all of it is in run.context"
    aside = f"{counted(len(context), 'character')}, {whole}"
    return markup.section("Context", aside, markup.verbatim(context, most)) if context else ""
