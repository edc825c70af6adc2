"""LaTeX as MathML, which a browser sets with no script.

An untrusted notebook drops MathML's tags and keeps their text, which would turn ½ into 12. So the MathML is hidden
until the stylesheet shows it, and the same formula on one line of ordinary HTML stands in its place.
"""

from __future__ import annotations

import html
import re
import unicodedata
from collections import Counter
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from .. import brackets, markup
from .one_line import one_line

_HIDDEN = 'hidden="hidden" style="display:none"'  # sanitisers differ in which they keep, and drop an empty `hidden`
_FIRST_PLACEHOLDER = 0x100000
_PLACEHOLDER = re.compile("[\U00100000-\U0010fffd]")
# What TeX would drop or misread: a marked number, 1,000, a per cent sign, a_name, and the space between two words.
_KEPT = re.compile(
    rf"{brackets.PAIR}|{_PLACEHOLDER.pattern}|\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\\[%$&#_]|%|(?<![\w}}])~(?=\d)"
    r"|(?P<command>\\[A-Za-z]+ *|\\.)|[A-Za-z]{2,}(?:_[A-Za-z]{2,})+"
    r"|(?<=[A-Za-z]{2}) (?=[A-Za-z\d\U000f0000-\U000ffffc])|(?<=[\d\U000ffffd]) (?=[\d\U000f0000-\U000ffffc])"
    r"|(?<=[A-Za-z\d\U000ffffd]) (?=[A-Za-z]{2})"
)
_NOT_SHOWN = re.compile(r"\\begin\{array\}\{[lcr| ]*\}|\\(?:begin|end)\{[^}]*\}|\\\\|\\[A-Za-z]+")
_ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:align|aligned|gather|gathered)\*?\}")
_BARE_SCRIPT = re.compile(r"(?<=[_^])-?\d+(?:\.\d+)?")  # TeX would raise only the 1 of 2^10
_EQUATION = re.compile(r"\\(?:begin|end)\{equation\*?\}")
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3, "munderover": 3}
_TAGS = {*_PARTS, "mrow", "mi", "mn", "mo", "mtext", "mspace", "msqrt", "mstyle", "mtable", "mtr", "mtd"}
_ATTRIBUTES = {
    *("accent", "columnalign", "displaystyle", "fence", "form", "largeop", "linethickness", "mathvariant"),
    *("maxsize", "minsize", "movablelimits", "stretchy", "width"),
}
_VALUE = re.compile(r"[a-z]+|\d(\.\d+)?[a-z]*")


def formula_html(typed: str, opening: str) -> str:
    """A formula as MathML with a one-line fallback, or as it was typed if it cannot be set in full."""
    display = "block" if opening in ("$$", "\\[") else "inline"
    source = f'<code dir="ltr">{markup.escape(typed)}</code>'
    try:
        row = _tree(typed[len(opening) : -len(opening)], display)
        mathml = f'<math display="{display}">{_mathml(row)}</math>'
    except Exception:  # the converter's errors share no base class
        return source
    fallback = f'<span class="asw-one-line" dir="ltr">{one_line(row) or source}</span>'
    typeset = f'<span class="asw-typeset" dir="ltr" {_HIDDEN}>{mathml}</span>'
    return markup.span(f"formula asw-{display}", typeset + fallback)


def _tree(latex: str, display: str) -> Element:
    kept: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["command"]:
            return found[0]
        kept.append(found[0].removeprefix("\\").replace(" ", "\u00a0"))
        return chr(_FIRST_PLACEHOLDER + len(kept) - 1)

    latex = _KEPT.sub(set_aside, _EQUATION.sub("", latex).replace("{,}", ","))
    latex = _ALIGNED.sub(r"\1{align*}", _BARE_SCRIPT.sub(r"{\g<0>}", latex))
    if "\\\\" in latex and "\\begin" not in latex:
        latex = rf"\begin{{align*}}{latex}\end{{align*}}"
    row = convert_to_element(latex, display=display)[0]
    for element in row.iter():
        element.text = re.sub(r"&#x\w+;", lambda found: html.unescape(found[0]), element.text or "")
    shown = "".join(row.itertext())
    if "\\" in shown or _letters(_NOT_SHOWN.sub("", latex)) - _letters(shown):
        raise ValueError("The converter does not know a command, or has left something out.")
    for element in row.iter():
        if element.tag == "mi" and _PLACEHOLDER.fullmatch(element.text or ""):
            element.tag = "mtext"
        element.text = _PLACEHOLDER.sub(lambda found: kept[ord(found[0]) - _FIRST_PLACEHOLDER], element.text or "")
    return row


def _letters(text: str) -> Counter[str]:
    return Counter(c for c in unicodedata.normalize("NFKC", text) if c.isalnum() or _PLACEHOLDER.match(c))


def _mathml(element: Element) -> str:
    """The element as safe MathML. The converter's own is not escaped, and its attributes may hold links and styles."""
    tag, inside = element.tag, markup.escape(element.text or "") + "".join(map(_mathml, element))
    if tag == "menclose" and element.get("notation") == "box":
        return f'<mrow class="asw-boxed">{inside}</mrow>'
    if tag not in _TAGS or len(element) != _PARTS.get(tag, len(element)) or element.get("linebreak"):
        raise ValueError("A browser would not set this as it was meant.")
    if tag == "mi" and len(element.text or "") > 1:  # a function, which would touch its argument
        return f'<mo lspace="0.1em" rspace="0.15em">{inside}</mo>'
    attributes = (
        f' {key}="{value}"' for key, value in element.items() if key in _ATTRIBUTES and _VALUE.fullmatch(value)
    )
    return f"<{tag}{''.join(attributes)}>{inside}</{tag}>"
