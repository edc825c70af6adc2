"""What a model wrote, as HTML that can run nothing and fetch nothing."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from . import markup, values

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.renderer import RendererHTML
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_FORMULA = re.compile(r"\\\([^\n]{1,500}?\\\)|\\\[.{1,1000}?\\\]|\$\$.{1,1000}?\$\$", re.DOTALL)
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MOST_GROWTH = 6


def reply(text: str, most: int) -> str:
    """A JSON object as a table, and anything else as Markdown."""
    if text.lstrip().startswith("{") and len(text) <= 20 * most:
        try:
            return values.tidy(json.loads(text), most)
        except (ValueError, RecursionError):
            return markup.verbatim(text, most)
    return markdown(text, most)


def markdown(text: str, most: int) -> str:
    shown = markup.writable(markup.clipped(text, most))
    lines = shown.split("\n")
    # A table's short rows are padded to its header's width, so a little text can make a lot of HTML.
    most_cells = len(lines) * max(line.count("|") for line in lines)
    remaining = len(shown) + 2_000
    if most_cells > 2 * remaining or len(html := _parser().render(shown)) > _MOST_GROWTH * remaining:
        return markup.verbatim(text, most)
    return f'<div class="asw-prose" dir="auto">{html}</div>'


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return _SAFE_LINK.match(url) is not None

    # Without `reference`, a list of sources such as "[1]: https://..." stays visible.
    parser = Parser("js-default", {"breaks": True, "maxNesting": 20}).disable("reference")
    parser.inline.ruler.before("escape", "formula", _formula)
    for kind in ("heading_open", "heading_close"):
        parser.add_render_rule(kind, _heading)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """LaTeX stays as typed: Markdown would eat its backslashes, stars and underscores."""
    if not (found := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = found[0]
    state.pos = found.end()
    return True


def _heading(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """Smaller than the notebook's own headings, and left out of its table of contents."""
    tag = "h4" if tokens[index].tag in ("h1", "h2") else "h5"
    return f'<{tag} class="jp-toc-ignore">' if tokens[index].nesting > 0 else f"</{tag}>"


def _image(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """A link in its place: fetching an image would send its address, and any data in it, to a stranger."""
    return f"{_anchor(tokens[index].attrs['src'])}[image: {markup.line(tokens[index].content or 'untitled')}]</a>"


def _link(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    return _anchor(tokens[index].attrs["href"])


def _anchor(address: object) -> str:
    return f'<a href="{markup.escape(address, quote=True)}" target="_blank" rel="noopener noreferrer">'
