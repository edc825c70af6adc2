"""Pure functions from teams and runs to HTML and plain text. The same data gives the same bytes."""

from collections.abc import Iterable, Sequence

from ..analysis.charts.chart import Chart
from ..api.builder import AutoSwarmBuilder
from ..api.results import Result
from ..api.team import Agent, Run
from ..base.figures import spend
from ..config.team import TeamConfig
from ..evaluation.comparison import Comparison
from ..evaluation.tuning import Tuning
from ..formats.specs import spec_of
from ..matching.result import Matching
from ..render import markup
from ..render.charts import chart_html
from ..render.markup import Bundle, stylesheet
from ..themes.report import FoundThemes, TagCounts
from . import plain, returns, runs, teams
from .comparisons import comparison_html
from .drawing import diagram
from .matches import matching_bundle
from .parts import part_html
from .progress import live
from .teams import outline
from .themes import found_bundle, shares_bundle
from .tunings import tuning_html

__all__ = ["bundle", "diagram", "live", "outline", "spend", "stylesheet", "table"]


def bundle(subject: object, notices: Sequence[str] = ()) -> Bundle:
    """A public object's `text/html`, and `text/plain` unless its repr serves. A run or a team also shows `notices`."""
    match subject:
        case Run():
            return markup.bundled(runs.run_html(subject, notices), plain.run_text(subject, notices))
        case TeamConfig():
            return markup.bundled(teams.team_html(subject, notices), plain.team_text(subject, notices))
        case Agent():
            return markup.bundled(teams.spec_html(spec_of(subject), "Agent"), plain.agent_text(subject))
        case AutoSwarmBuilder():
            return markup.bundled(teams.builder_html(subject), plain.builder_text(subject))
        case Tuning():
            return markup.bundled(tuning_html(subject, notices), plain.lines(repr(subject), *notices))
        case Comparison():
            return markup.bundled(comparison_html(subject), repr(subject))
        case Result():
            return markup.bundled(*returns.view(subject, runs.RUN_CHARS))
        case FoundThemes():
            return found_bundle(subject)
        case TagCounts():
            return shares_bundle(subject)
        case Matching():
            return matching_bundle(subject)
        case Chart():
            return {"text/html": chart_html(subject), "text/plain": subject.plot.alt_text}
    return {"text/html": stylesheet() + markup.frame(part_html(subject))}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> Bundle:
    cells = [[markup.shortened(cell) for cell in row] for row in rows]
    grid = markup.grid([*map(markup.escape, header)], ([*map(markup.escape, row)] for row in cells))
    html = markup.heading(title) + markup.block("body", grid, markup.block("facts", markup.quiet(markup.escape(note))))
    return markup.bundled(html, plain.lines(title, plain.table_text(header, cells), note))
