"""`Team.themes`: from a table to a frame of its themes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..base.errors import BudgetExceeded, ModelError, SwarmError
from ..base.figures import counted
from ..base.limits import check_count
from ..base.remedies import Advice
from ..bulk.progress import Reporter, second_run, why
from ..bulk.rows import Rows
from ..bulk.workload import Workload
from ..config.team import TeamConfig, every_agent
from ..models.wrappers.cache import open_store
from .groups import group
from .report import FoundThemes
from .search import Search
from .texts import Texts, distinct_texts

if TYPE_CHECKING:
    import pandas as pd

_MOST_THEMES = 100
_MOST_GROUPS = 40
_GROUPS_FOR_EACH_THEME = 1.5
_EXAMPLES = 3
_NONE_FOUND = "No theme was found: the model saw nothing that the rows of any group share."
_SLOW_TO_READ = 3_000
"""From this many texts, their embeddings take long enough to need a word."""


def check_team(team: TeamConfig) -> None:
    if not every_agent(team):
        raise ValueError(f"A model names the themes, and {team.name} has no agent. Use a team that has one.")


def find_themes(team: TeamConfig, table: Rows, count: int | None, reporter: Reporter) -> FoundThemes:
    """A stop is not raised but returned, with the themes so far."""
    if count is not None:
        check_count("count", count, most=_MOST_THEMES)
    check_team(team)
    counts = distinct_texts(table)
    if len(counts) >= _SLOW_TO_READ:
        reporter.mention(f"Grouping {len(counts):,} different texts, which takes no calls.", keep=False)
    texts = Texts(counts, open_store(team.cache))
    if texts.note:
        reporter.caution(texts.note)
    least = math.ceil(_GROUPS_FOR_EACH_THEME * count) if count else 1
    groups = group(texts.vectors, texts.rows, least=least, most=max(least, _MOST_GROUPS))

    work, stop = Workload(team.budget, 0, stops_if_refused=True), None
    search = Search(team, table.template, texts, work)
    with work.shown(reporter, "Finding themes", [every_agent(team)[0].model_name]):
        try:
            search.run(groups, count)
        except (KeyboardInterrupt, SwarmError) as error:
            stop = error
    if search.failures and not (search.themes or stop):
        raise ModelError(Advice("No theme could be named. ", search.failures[0]))
    for caution in _cautions(search, count, stop, team):
        reporter.caution(caution)
    return FoundThemes(frame_of(search), counts.total(), len(table) - counts.total(), work.usage, stop)


def whole_frame(found: FoundThemes, team: TeamConfig) -> pd.DataFrame:
    """The themes, for a job that goes on to tag. It raises unless they are all there, since shares would mislead."""
    if isinstance(found.stop, KeyboardInterrupt):
        raise KeyboardInterrupt("Interrupted while finding the themes, so no rows were tagged.")
    if found.stop:
        found.stop.add_note(Advice("The themes were not all found, so no rows were tagged. ", second_run(team)))
        raise found.stop
    if found.frame.empty:
        raise SwarmError(f"{_NONE_FOUND} No rows were tagged.")
    return found.frame


def _cautions(search: Search, count: int | None, stop: BaseException | None, team: TeamConfig) -> list[str]:
    found, cautions = counted(len(search.themes), "theme"), list[str]()
    if search.failures:
        failed = counted(len(search.failures), "question")
        cautions.append(Advice(f"{failed} got no answer, so a theme may be missing or repeated. ", search.failures[0]))
    if isinstance(stop, KeyboardInterrupt | BudgetExceeded):
        cautions.append(Advice(f"The search stopped at {found}, so some may be missing or repeated. ", why(stop, team)))
    elif not (stop or search.themes):
        cautions.append(_NONE_FOUND)
    elif not stop and count and len(search.themes) < count:
        cautions.append(f"Only {found} could be told apart, of the {count} asked for.")
    elif not stop and count and len(search.themes) > count:
        cautions.append(f"There are {found}, not {count}, since the model gave some of them no common name.")
    return cautions


def frame_of(search: Search) -> pd.DataFrame:
    import pandas as pd

    themes = sorted(search.themes, key=lambda theme: (-search.rows_of(theme), theme.name))
    rows = [
        (theme.name, theme.definition, search.rows_of(theme), search.examples_of(theme.parts, _EXAMPLES))
        for theme in themes
    ]
    return pd.DataFrame(rows, columns=["theme", "definition", "rows", "examples"]).astype({"rows": int})
