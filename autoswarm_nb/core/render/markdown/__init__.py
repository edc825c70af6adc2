"""Markdown that adds form and loses nothing. Where a mark could also be part of what was said, it stays as typed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from .. import markup
from . import blocks, inlines
from .code import code_html
from .direction import keep_in_order

_DEEPEST = 20
_WITH_A_DIRECTION = ("paragraph_open", "blockquote_open", "bullet_list_open", "ordered_list_open", "table_open")


def to_html(text: str) -> str | None:
    """The text as HTML, or None if it is nested so deeply that the parser would skip its end."""
    parser = _parser()
    tokens = parser.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return None
    for token in tokens:
        # Only the outermost block, since a browser looks for its direction in no child that has its own.
        if token.level == 0 and token.type in _WITH_A_DIRECTION:
            token.attrSet("dir", "auto")
        elif token.type == "inline":
            keep_in_order(token)
    html: str = parser.renderer.render(tokens, parser.options, {})
    return html


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return inlines.SAFE_LINK.match(url) is not None

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    # These would hide a list of sources ("[1]: https://..."), the rule under a sum, and the spelling of "&lt;".
    parser = _Parser("js-default", {"breaks": True, "maxNesting": _DEEPEST}).disable(
        ["reference", "lheading", "entity"]
    )
    blocks.install(parser)
    inlines.install(parser)
    for kinds, rule in (
        (["heading_open", "heading_close"], _heading),
        (["fence", "code_block"], _code_block),
        (["code_inline"], _code),
        (["formula"], _formula),
        (["image"], _image),
        (["link_open"], _link),
    ):
        for kind in kinds:
            parser.add_render_rule(kind, rule)
    return parser


def _heading(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """A heading's tag: smaller than the notebook's own headings, and left out of its table of contents."""
    tag = "h4" if tokens[index].tag in ("h1", "h2") else "h5"
    return f'<{tag} class="jp-toc-ignore" dir="auto">' if tokens[index].nesting > 0 else f"</{tag}>"


def _code_block(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    return code_html(tokens[index].content, tokens[index].info.strip())


def _code(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    return f'<code dir="ltr">{markup.escape(tokens[index].content)}</code>'


def _formula(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    from .typesetting import formula_html

    return formula_html(tokens[index].content, tokens[index].markup)


def _image(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """A link in place of an image, since fetching it would send its address, and any data in that, to a stranger."""
    return f"{_anchor(tokens[index], 'src')}[image: {markup.escape(tokens[index].content or 'untitled')}]</a>"


def _link(renderer: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    return _anchor(tokens[index], "href")


def _anchor(token: Token, key: str) -> str:
    title = f' title="{markup.escape(token.attrs["title"], quote=True)}"' if "title" in token.attrs else ""
    return f'<a href="{markup.escape(token.attrs[key], quote=True)}"{title} target="_blank" rel="noopener noreferrer">'
