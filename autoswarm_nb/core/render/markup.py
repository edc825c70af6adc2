"""The pieces that every view is made of. Arguments named `text` are escaped; those named `html` are not.

The markup must read well with no CSS, which is how GitHub and an untrusted notebook show it.
"""

from __future__ import annotations

import html as html_library
import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

Bundle = dict[str, str]

LINE_CHARS = 200
NOTICE_CHARS = 600
PARAGRAPH_CHARS = 1_500
_LONGEST_NUMBER = 40
DOT = " · "
GAP = '<span class="asw-gap"> · </span>'
"""A gap between parts, which shows as a dot where there is no stylesheet."""

# XML forbids these control characters, and UTF-8 cannot hold half of a surrogate pair.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OVERRIDE = re.compile("[\u202d\u202e]")  # of the text's direction, which would show 123 as 321

# JupyterLab's sanitised export prints a stylesheet as text, so this is then the first thing that a reader sees.
_IF_SANITISED = "/* If you can read this, export the notebook again with Sanitize HTML output unticked. */"

# An untrusted notebook drops the stylesheet and keeps inline styles, so the few that give a view its shape are here.
_RULE = "1px solid rgba(141,150,167,.28)"
_TINTS = {"good": "47,148,97", "busy": "108,127,224", "bad": "217,83,79", "warn": "201,138,27", "plain": "141,150,167"}
_CARD = f"flex:1 1 180px;padding:8px 12px;border:{_RULE};border-radius:8px"
_STYLES = {
    "head": "padding:9px 16px;background:rgba(141,150,167,.09)",
    "body": "padding:12px 16px",
    "section": f"padding:6px 16px;border-top:{_RULE}",
    "details": f"padding:6px 16px;border-top:{_RULE}",
    "summary": "margin-top:10px",
    "evidence": "margin-top:10px",
    "changes": "margin-top:10px;padding:6px 12px;width:fit-content;border-radius:8px;background:rgba(141,150,167,.09)",
    "refreshed": f"margin-top:14px;padding-top:10px;border-top:{_RULE}",
    "chart": "margin-top:10px;overflow-x:auto",
    "cards": "display:flex;flex-wrap:wrap;gap:8px",
    "streams": "display:flex;flex-wrap:wrap;gap:8px",
    "card": _CARD,
    "call": _CARD,
    "stream": _CARD,
    "picture": "overflow-x:auto",
    "scroll": "overflow-x:auto",
}


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def escape(text: object, *, quote: bool = False) -> str:
    return html_library.escape(_OVERRIDE.sub("\ufffd", writable(str(text))), quote=quote)


def shortened(text: object, most: int = LINE_CHARS) -> str:
    """One line, ending in an ellipsis if there was more."""
    whole = str(text)
    start = " ".join(whole[: 4 * most].split())
    return start if len(start) <= most and len(whole) <= 4 * most else f"{start[: most - 1].rstrip()}…"


def line(text: object, most: int = LINE_CHARS) -> str:
    return escape(shortened(text, most))


def name(text: object) -> str:
    """A name in bold, isolated so that a right-to-left one does not reorder the figures beside it."""
    return f"<b><bdi>{line(text, 80)}</bdi></b>"


def clipped(text: str, most: int) -> str:
    """A long text's start and end, since a prompt ends with its instruction and a reply with its conclusion."""
    if len(text) <= most:
        return text
    tail = most // 4
    start, end = _whole_words(text[: most - tail]), _whole_words(text[-tail:][::-1])[::-1]
    return f"{start}\n\n[… {len(text) - len(start) - len(end):,} characters not shown …]\n\n{end}"


def _whole_words(text: str) -> str:
    """The text without a last word that has a digit or a sign, since a part of a number is another number."""
    word = re.split(r"\s", text[-_LONGEST_NUMBER:])[-1]
    return text if word.isalpha() else text.removesuffix(word)


def block(kind: str, *html: str) -> str:
    """A `<div>` of that kind, or "" when there is nothing to put in it."""
    return f"<div{_attributes(kind)}>{inside}</div>" if (inside := "".join(html)) else ""


def span(kind: str, html: str) -> str:
    return f'<span class="asw-{kind}">{html}</span>' if html else ""


def quiet(*html: str) -> str:
    return f"<small>{inside}</small>" if (inside := DOT.join(filter(None, html))) else ""


def mark(text: str, tone: str = "plain", kind: str = "mark") -> str:
    style = f"padding:1px 8px;border-radius:9px;font-style:normal;background:rgba({_TINTS[tone]},.17)"
    return f' <small class="asw-{kind} asw-{tone}" style="{style}">{line(text)}</small>'


def paragraph(text: object) -> str:
    return f'<p dir="auto">{line(text, PARAGRAPH_CHARS)}</p>' if text else ""


def callout(tone: str, title: str, text: object) -> str:
    words = escape(clipped(str(text), PARAGRAPH_CHARS)).replace("\n", "<br>")
    style = f"padding:6px 10px;border-radius:6px;background:rgba({_TINTS['bad' if tone == 'problem' else 'warn']},.14)"
    return f'<p class="asw-{tone}" style="{style}">{f"<b>{escape(title)}</b> " if title else ""}{words}</p>'


def notices(texts: Sequence[str]) -> str:
    return "".join(block("notice", quiet(line(text, NOTICE_CHARS))) for text in texts)


def verbatim(text: str, most: int) -> str:
    return preformatted(escape(clipped(text, most)))


def preformatted(html: str) -> str:
    # A parser drops the newline that follows <pre>.
    return f'<pre dir="auto">\n{html}</pre>' if html.startswith("\n") else f'<pre dir="auto">{html}</pre>'


def fold(summary_html: str, html: str, *, kind: str = "fold", opened: bool = False) -> str:
    if not html:
        return ""
    start = f"<details{_attributes(kind)}{' open' if opened else ''}>"
    return f"{start}<summary>{summary_html}</summary>{block('in', html)}</details>"


def section(title: str, aside_html: str, html: str, *, opened: bool = False) -> str:
    return fold(f"<b>{escape(title)}</b>{aside_html and GAP + quiet(aside_html)}", html, kind="section", opened=opened)


def details(cost_html: str, html: str, *, opened: bool = False) -> str:
    """The one fold under a result. Its own line says what the result cost."""
    cost = f'<small class="asw-facts">{cost_html}</small>'
    return fold(f"<b>Details</b>{GAP}{cost}", html, kind="details", opened=opened) or block("section", cost)


def heading(title: object, subtitle_html: str = "", status: str = "", tone: str = "plain", aside_html: str = "") -> str:
    badge = status and mark(status, tone, "status")
    return block("head", GAP.join(filter(None, [name(title), quiet(subtitle_html), aside_html, badge])))


def grid(header_html: Sequence[str], rows_html: Iterable[Sequence[str]], *, numeric: Sequence[int] = ()) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        starts = (f'<{tag} align="right">' if column in numeric else f"<{tag}>" for column in range(len(cells)))
        return f"<tr>{''.join(f'{start}{cell}</{tag}>' for start, cell in zip(starts, cells, strict=True))}</tr>"

    head = f"<thead>{row('th', header_html)}</thead>" if header_html else ""
    return block("scroll", f"<table>{head}<tbody>{''.join(row('td', cells) for cells in rows_html)}</tbody></table>")


def fields(pairs: Iterable[tuple[object, str]]) -> str:
    """A table of names and their values' HTML."""
    left = ' style="text-align:left"'
    rows = "".join(f"<tr><th{left}>{line(label, 80)}</th><td{left}>{html}</td></tr>" for label, html in pairs)
    return f'<table class="asw-fields">{rows}</table>' if rows else ""


def more(count: int, what: str) -> str:
    return block("more", quiet(f"… and {count:,} more {escape(what)}")) if count > 0 else ""


def bar(start: float, length: float, tone: str = "busy") -> str:
    """A bar on a track that runs from 0 to 1. Its styles are inline, where an untrusted notebook keeps them."""
    width = min(max(100 * length, 1), 100)
    left = max(min(100 * start, 100 - width), 0)
    style = f"display:block;height:6px;margin-left:{left:.1f}%;width:{width:.1f}%;background:rgb({_TINTS[tone]})"
    return f'<span class="asw-track" style="display:inline-block;width:160px"><span style="{style}"></span></span>'


def frame(*html: str, kind: str = "", bordered: bool = True) -> str:
    """The outer box. Its last two classes stop MathJax from reading prices as formulas."""
    classes = f"asw{kind and f' asw-{kind}'} tex2jax_ignore mathjax_ignore"
    style = f"max-width:920px;border:{_RULE};border-radius:10px;overflow:auto" if bordered else ""
    return f'<div class="{classes}" style="{style}">{"".join(html)}</div>'


def bundled(html: str, plain: str) -> Bundle:
    return {"text/html": stylesheet() + frame(html), "text/plain": writable(plain)}


@cache
def stylesheet() -> str:
    """A whole `<style>` element."""
    return f"<style>{_IF_SANITISED}{css('style.css')}</style>"


@cache
def css(file_name: str, package: str = __package__) -> str:
    """A stylesheet's text without comments and spare spaces, since every output carries a copy."""
    source = re.sub(r"/\*.*?\*/", "", files(package).joinpath(file_name).read_text("utf-8"), flags=re.DOTALL)
    return re.sub(r" ?([{};,>]) ?|(:) ", r"\1\2", " ".join(source.split())).replace(";}", "}")


def _attributes(kind: str) -> str:
    style = _STYLES.get(kind.partition(" ")[0])
    return f' class="asw-{kind}"' + (f' style="{style}"' if style else "")
