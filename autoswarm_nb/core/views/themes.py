"""The themes that were found in a table, and the chart of their shares once its rows are tagged."""

from __future__ import annotations

from collections.abc import Sequence

from ..base.figures import counted
from ..render import markup
from ..themes.report import FoundThemes, TagCounts
from . import plain

_NO_THEME = "No theme"
_NAME_CHARS, _DEFINITION_CHARS = 80, 300
_TEXT_BAR_CHARS = 20
_TRACK = "display:inline-block;width:240px;background:none"
"""The longest bar fills it, so a visible track would read as 100%."""
_BY_NEARNESS = (
    "Rows are counted by nearness, each for one theme at most, so this is not a count of tags. "
    "To tag every row, edit the frame as you like and pass it to map as the schema."
)


def found_bundle(found: FoundThemes) -> markup.Bundle:
    themes = found.frame.to_dict("records")
    strays = found.rows - sum(theme["rows"] for theme in themes)
    title = f"{counted(len(themes), 'theme')} in {counted(found.rows, 'row')}"
    note = f"It leaves out {counted(found.blank, 'row')} with no text. {_BY_NEARNESS}" if found.blank else _BY_NEARNESS
    rows = [
        [_about(theme["theme"], theme["definition"]), f"{theme['rows']:,}", _examples(theme["examples"])]
        for theme in themes
    ]
    rows.append([markup.quiet("Near no theme"), markup.quiet(f"{strays:,}"), ""])
    body = markup.grid(["Theme", "Rows", "Examples"], rows, numeric=[1]) + markup.notices([note])
    html = markup.heading(title, "", "Incomplete" if found.stop else "", "warn") + markup.block("body", body)
    lines = [f"{theme['rows']:>6,}  {_in_words(theme['theme'], theme['definition'])}" for theme in themes]
    return markup.bundled(html, plain.lines(title, *lines, f"{strays:>6,}  Near no theme", note))


def shares_bundle(counts: TagCounts) -> markup.Bundle:
    title = f"Themes of {counted(counts.answered, 'row')}"
    heading = markup.heading(title, "", "Incomplete" if counts.unanswered else "", "warn")
    return markup.bundled(heading + markup.block("body", shares_html(counts)), plain.lines(title, shares_text(counts)))


def shares_html(counts: TagCounts) -> str:
    longest = max(*counts.tagged.values(), counts.untagged)

    def row(label_html: str, count: int, colour: str) -> list[str]:
        return [label_html, _percent(count, counts.answered), _bar(count / longest, colour), markup.quiet(f"{count:,}")]

    rows = [row(_about(name, counts.definitions[name]), count, "#6c7fe0") for name, count in counts.tagged.items()]
    rows.append(row(f"<i>{_NO_THEME}</i>", counts.untagged, "#8d96a7"))
    return markup.grid(["Theme", "Share", "", "Rows"], rows, numeric=[1, 3]) + markup.notices([_caveats(counts)])


def shares_text(counts: TagCounts) -> str:
    labelled = [(_in_words(name, counts.definitions[name]), count) for name, count in counts.tagged.items()]
    labelled.append((_NO_THEME, counts.untagged))
    longest = max(count for _, count in labelled)
    lines = []
    for label, count in labelled:
        bar = "#" * round(_TEXT_BAR_CHARS * count / longest)
        lines.append(f"{_percent(count, counts.answered):>5} {count:>7,}  {bar:<{_TEXT_BAR_CHARS}}  {label}")
    return plain.lines(*lines, _caveats(counts))


def _caveats(counts: TagCounts) -> str:
    left_out = f"The shares leave out {counted(counts.unanswered, 'row')} with no answer. " if counts.unanswered else ""
    return (
        f"{left_out}A row may have several themes, so the shares can add up to more than 100%. "
        "These are a model's tags, unchecked until you review a random sample; shares() then corrects the figures."
    )


def _about(name: str, definition: str) -> str:
    words = markup.line(definition, _DEFINITION_CHARS)
    below = markup.quiet(f"<bdi>{words}</bdi>") if words else ""
    return f'<div style="max-width:28em">{markup.name(name)}<br>{below}</div>'


def _in_words(name: str, definition: str) -> str:
    return ": ".join(filter(None, [markup.shortened(name, _NAME_CHARS), markup.shortened(definition)]))


def _examples(texts: Sequence[str]) -> str:
    return "<br>".join(markup.quiet(f"“<bdi>{markup.line(text, 120)}</bdi>”") for text in texts)


def _bar(length: float, colour: str) -> str:
    """Its styles are inline, where an untrusted notebook keeps them."""
    style = f"display:block;height:12px;width:{100 * length:.1f}%;background:{colour}"
    return f'<span class="asw-track" style="{_TRACK}"><span style="{style}"></span></span>'


def _percent(count: int, total: int) -> str:
    """Some rows never read as none, nor most as all."""
    rounded = f"{count / total:.0%}"
    if 0 < count < total:
        return {"0%": "under 1%", "100%": "over 99%"}.get(rounded, rounded)
    return rounded
