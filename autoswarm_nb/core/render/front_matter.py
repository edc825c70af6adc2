"""What a report and a saved notebook say of themselves: their title, date, data and cost."""

from __future__ import annotations

from collections.abc import Sequence

from ..analysis.charts.periods import without_periods
from ..analysis.charts.words import in_words
from ..analysis.outlines import outlines_of
from ..base.calendar import MONTHS
from ..base.figures import counted, listed, money, spend_parts
from ..base.usage import Usage
from ..data.documents import Paged, refs_in
from ..record import events as ev
from ..record.log import RunLog
from ..record.steps import steps_of
from . import markup

_TITLE_CHARS = 120
_MOST_NAMES_IN_A_TITLE = 3
_NAMES_THAT_SAY_NOTHING = ("Team", "Analysis")


def title_of(log: RunLog, given: str | None) -> str:
    if given and given.strip():
        return " ".join(given.split())
    if log.team and log.team.name not in _NAMES_THAT_SAY_NOTHING:
        return markup.shortened(log.team.name, _TITLE_CHARS)
    names = [in_words(name) for name in data_of(log)]
    if log.is_refreshed:  # this month's rows stand under last month's name
        names = list(dict.fromkeys(filter(None, map(without_periods, names))))
    is_short = 0 < len(names) <= _MOST_NAMES_IN_A_TITLE
    return markup.shortened(f"Analysis of {listed(names)}" if is_short else "Findings", _TITLE_CHARS)


def date_of(log: RunLog) -> str:
    """The day of the latest question or refresh. Empty for a run file of version 1."""
    return f"{day.day} {MONTHS[day.month - 1].title()} {day.year}" if (day := log.day) else ""


def data_of(log: RunLog) -> dict[str, str]:
    """Each table that was read and each text that was given, by name, with its source and size in words."""
    items = {name: item for turn in log.conversation for name, item in turn.data.items()}
    outlines = {name: outline for turn in log.conversation for name, outline in outlines_of(turn).items()}
    described = {}
    for name, item in items.items():
        if outline := outlines.get(name):
            about = "about " if outline.is_estimated else ""
            size = [] if outline.rows is None else [about + counted(outline.rows, "row")]
            described[name] = ", ".join(filter(None, [outline.source, *size, counted(len(outline.types), "column")]))
        elif isinstance(item, Paged) and (pages := refs_in(item)):
            files = {page.file for page in pages}
            described[name] = f"{pages[0].file if len(files) == 1 else counted(len(files), 'file')}, "
            described[name] += counted(len(pages), "page")
        elif isinstance(item, str):
            described[name] = f"text, {counted(len(item.split()), 'word')}"
        elif not outlines:
            described[name] = "a table"
    return described


def cost_of(turns: Sequence[RunLog]) -> list[str]:
    steps = [step for turn in turns for step in steps_of(turn.events)]
    designs = [event.usage for turn in turns for event in turn.all(ev.DesignedBefore)]
    usage = sum([*designs, *(turn.usage for turn in turns)], Usage())
    models = ", ".join(sorted({step.model for step in steps if step.model}))
    replayed = sum(step.cached for step in steps)
    if not models:
        return ["No model was called"]
    if replayed and not usage.calls:
        paid = sum((event.usage for turn in turns for event in turn.all(ev.Replayed)), Usage()).cost
        return [models, "replayed for free", f"about {money(paid)} when first asked" if paid else ""]
    free = f"{counted(replayed, 'step')} replayed for free" if replayed else ""
    return [models, *spend_parts(usage), "with the team’s design" if designs else "", free]
