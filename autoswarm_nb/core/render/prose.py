"""What a model wrote, as HTML that can run nothing and fetch nothing."""

from __future__ import annotations

import re

from . import markup, values

_MOST_GROWTH = 3
_ROOM_FOR_TAGS = 12_000
_MORE_THAN_TEXT = re.compile(r"<(?!/?p[ >]|br>|/?div[ >])")


def reply(text: str, most: int) -> str:
    """A JSON object as a table, and anything else as Markdown."""
    if text.lstrip().startswith("{") and len(text) <= 20 * most:
        try:
            return values.tidy(values.as_spelled(text), most)
        except (ValueError, RecursionError):
            return markup.verbatim(text, most)
    return markdown(text, most)


def markdown(text: str, most: int) -> str:
    from .markdown import to_html

    shown = markup.writable(markup.clipped(text, most))
    lines = shown.split("\n")
    # A table's short rows are padded to its header's width, so a little text can make a lot of HTML.
    most_cells = len(lines) * max(line.count("|") for line in lines)
    html = to_html(shown) if most_cells <= 2 * (len(shown) + 2_000) else None
    if html is None or len(html) > _MOST_GROWTH * most + _ROOM_FOR_TAGS:
        return markup.verbatim(text, most)
    return f'<div class="asw-prose">{html}</div>'


def raw(text: str, html: str, most: int) -> str:
    """The text behind `html`, folded. Nothing when `html` already shows it character for character."""
    is_plain = not _MORE_THAN_TEXT.search(html) and "\\" not in text
    if is_plain or html.startswith("<pre"):
        return ""
    return markup.fold(markup.quiet("Raw text"), markup.verbatim(text, most), kind="raw")
