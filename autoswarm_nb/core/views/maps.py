"""What stands above the frame of a `--map` cell: what is wrong with it, and one line of cost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.figures import counted, spend_parts
from ..base.usage import Usage
from ..bulk.map import models_of
from ..config.team import TeamConfig
from ..render import markup
from . import plain, teams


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


def map_bundle(report: MapReport) -> markup.Bundle:
    team, is_whole = report.team, report.answered == report.rows
    title = counted(report.rows, "row") if is_whole else f"{report.answered:,} of {counted(report.rows, 'row')}"
    title += " answered"
    cost = [*dict.fromkeys(models_of(team)), *(spend_parts(report.usage) if report.usage.calls else ["no new calls"])]
    about_team = markup.paragraph(team.description) + teams.plan(team) + teams.cards(teams.specs_of(team))
    inside = markup.section("The team", markup.line(teams.title_of(team)), about_team)
    inside += markup.section("Before the run", "", markup.notices(report.details))
    html = (
        markup.heading(title, markup.line(report.saved), "" if is_whole else "Incomplete", "warn")
        + markup.block("body", *(markup.callout("caution", "", text) for text in report.cautions))
        + markup.details(markup.line(markup.DOT.join(cost)), inside)
    )
    return markup.bundled(
        html, plain.lines(f"{title}. {report.saved}".strip(), *report.cautions, markup.DOT.join(cost))
    )
