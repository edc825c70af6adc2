"""A formula on one line of ordinary HTML: (a + b)/2, with raised powers and lowered indices."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

from .. import brackets, markup

_SPACED = set("=+−±×÷·⋅<>≤≥≠≈≡∝→⇒⟹⇔∈∉⊂⊆∩\N{UNION}")
_ONE_TERM = re.compile(r"(?:[\d.,]+|[^\W\d_])(?:<su[bp]>[^<]*</su[bp]>)*")
_GROUPS = ("mrow", "mstyle", "menclose")
_ROWS = (*_GROUPS, "msqrt", "mtd")
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303", "→": "\u20d7", "˙": "\u0307"}


class _NeedsTwoDimensions(Exception):
    pass


def one_line(row: Element) -> str:
    """The formula on one line, or "" if it has no such form, as a matrix has none."""
    try:
        return re.sub(" +", " ", _written(row)).strip()
    except _NeedsTwoDimensions:
        return ""


def _written(element: Element) -> str:
    children = _in_a_row(element) if element.tag in _ROWS else list(element)
    text, parts = element.text or "", [_written(child) for child in children]
    match element.tag:
        case "mo" if text in _SPACED or text.isalpha():
            return f" {markup.escape(text)} "
        case "mi" if len(text) > 1:
            return f" {markup.escape(text)} "
        case "mspace":
            return "" if element.get("width", "").startswith(("-", "negative")) else " "
        case "mfrac" if element.get("linethickness") is None:
            return "/".join(map(_term, element, parts))
        case "msqrt":
            return f"√({_joined(children, parts).strip()})"
        case "mroot":
            return f"<sup>{parts[1].strip()}</sup>√({parts[0].strip()})"
        case "mover" if len(parts[0]) == 1 and parts[1].strip() in _ACCENTS:
            return parts[0] + _ACCENTS[parts[1].strip()]
        case "munder" if any("⏟" in part for part in parts):
            raise _NeedsTwoDimensions
        case "msub" | "msup" | "msubsup" | "munder" | "munderover":
            tags = ["sup"] if element.tag == "msup" else ["sub", "sup"]
            scripts = (f"<{tag}>{part.strip()}</{tag}>" for tag, part in zip(tags, parts[1:], strict=False))
            is_compound = _needs_brackets(element[0]) or parts[0].rstrip().endswith("</sup>")
            base = f"({parts[0]})" if is_compound else parts[0].rstrip()
            return base + "".join(scripts) + (" " if element[0].tag == "mo" and parts[0] not in ")]|" else "")
        case "mtable" if element.get("displaystyle"):  # aligned equations
            return "<br>".join(part.strip() for part in parts)
        case "mtr":
            return " ".join(parts)
        case "mfrac" | "mover" | "mtable":
            raise _NeedsTwoDimensions
    return markup.escape(text) + _joined(children, parts)


def _in_a_row(element: Element) -> list[Element]:
    """Its parts without the groups round them, which a reader does not see."""
    return [part for child in element for part in (_in_a_row(child) if child.tag in _GROUPS else [child])]


def _joined(children: list[Element], parts: list[str]) -> str:
    return "".join(
        f"({part})" if _needs_brackets(child) and not _stands_alone(parts, index) else part
        for index, (child, part) in enumerate(zip(children, parts, strict=True))
    )


def _term(element: Element, html: str) -> str:
    is_a_name = [leaf.tag for leaf in element.iter() if leaf.text] == ["mtext"]
    plain = brackets.without(html).strip()
    is_one = _ONE_TERM.fullmatch(plain) or (is_a_name and plain.isalpha())
    return html.strip() if is_one else f"({html.strip()})"


def _needs_brackets(element: Element) -> bool:
    """Whether it begins or ends in a way that would run into a neighbour: 2½ is not 21/2, nor is 2∛8 2³√8."""
    if element.tag in _GROUPS:
        return any(map(_needs_brackets, element[-1:]))
    return element.tag in ("mfrac", "mroot")


def _stands_alone(parts: list[str], index: int) -> bool:
    before, after = "".join(parts[:index]).strip()[-1:], "".join(parts[index + 1 :]).strip()
    return before in "=+−≈(" and re.match(r"$|[=+−≈×)]|[,.](?!\d)", brackets.without(after)) is not None
