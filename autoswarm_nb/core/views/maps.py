"""What stands above the frame of a `--map` cell: what is wrong with it, and one line of cost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.figures import counted, spend_parts
from ..base.usage import Usage
from ..bulk.map import models_of
from ..config.team import TeamConfig
from ..evaluation.tuning import Tuning
from ..render import markup
from ..themes.report import TagCounts
from . import plain, teams, themes, tunings


@dataclass(frozen=True)
class MapReport:
    team: TeamConfig
    rows: int
    answered: int
    usage: Usage
    cautions: Sequence[str]
    saved: str
    """Where the rows were saved, if they were."""
    details: Sequence[str]
    tag_counts: TagCounts | None = None


def caution_bundle(text: str) -> markup.Bundle:
    """For `team.map` and `team.compare`, which have no view to put it in."""
    return markup.bundled(markup.block("body", markup.callout("caution", "", text)), plain.lines(text))


def map_bundle(report: MapReport, tuning: Tuning | None = None) -> markup.Bundle:
    """With the `tuning` that chose the team, it leads with what was filled in and how good that is."""
    team, is_whole = report.team, report.answered == report.rows
    rows = counted(report.rows, "row")
    title = f"{rows if is_whole else f'{report.answered:,} of {rows}'} {'labelled' if tuning else 'answered'}"
    spent = spend_parts(report.usage) if report.usage.calls else ["no new calls"]
    cost = markup.DOT.join([*dict.fromkeys(models_of(team)), *spent])
    if tuning:
        lead, inside = tunings.lead_html(tuning, report.cautions), tunings.details_html(tuning, report.details)
    else:
        lead = "".join(markup.callout("caution", "", text) for text in report.cautions)
        lead += themes.shares_html(report.tag_counts) if report.tag_counts else ""
        about_team = markup.paragraph(team.description) + teams.plan(team) + teams.cards(teams.specs_of(team))
        inside = markup.block("body", markup.notices(report.details))
        inside += markup.section("The team", markup.line(teams.title_of(team)), about_team)
    html = (
        markup.heading(title, markup.line(report.saved), "" if is_whole else "Incomplete", "warn")
        + markup.block("body", lead)
        + markup.details(markup.line(cost), inside)
    )
    shares = themes.shares_text(report.tag_counts) if report.tag_counts else ""
    text = plain.lines(f"{title}. {report.saved}".strip(), *report.cautions, repr(tuning) if tuning else shares, cost)
    return markup.bundled(html, text)
