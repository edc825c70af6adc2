"""An equation of Word's, written on one line as people type it: (a+b)/c, x^2, √(x)."""

from __future__ import annotations

import re
from typing import Any

from .word_numbering import setting


def one_line(element: Any) -> str:
    tag = str(element.tag).rpartition("}")[2]

    def part(name: str) -> str:
        return "".join(map(one_line, element.iterfind(f"{{*}}{name}")))

    def each(name: str) -> list[str]:
        return list(map(one_line, element.iterfind(f"{{*}}{name}")))

    def sign(path: str, usual: str) -> str:
        return usual if (given := setting(element, f"{tag}Pr/{path}")) is None else given

    match tag:
        case "t":
            return str(element.text or "")
        case "del":
            return ""
        case "f":
            joint = " choose " if sign("type", "") == "noBar" else "/"
            written = f"{grouped(part('num'))}{joint}{grouped(part('den'))}"
            is_followed = (following := element.getnext()) is not None and re.match(r"[\w(√]", one_line(following))
            is_led = (previous := element.getprevious()) is not None and "".join(previous.itertext())[-1:].isalnum()
            return f"({written})" if is_followed or is_led else written
        case "sSup" | "sSub" | "sSubSup":
            return grouped(part("e")) + _scripts(part("sub"), part("sup")) + (" " if _goes_on(element) else "")
        case "sPre":
            return f"{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "rad":
            return f"({part('e')})^(1/{grouped(part('deg'))})" if part("deg") else f"√({part('e')})"
        case "nary":
            return f"{sign('chr', '∫')}{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(each("e")) + sign("endChr", ")")
        case "func":
            return f"{part('fName')} {grouped(part('e'))}"
        case "limLow":
            return part("e") + _scripts(part("lim"), "")
        case "limUpp":
            return part("e") + _scripts("", part("lim"))
        case "acc" | "bar":
            return grouped(part("e")) + sign("chr", "\u0302" if tag == "acc" else "\u0305")
        case "m":
            return f"[{'; '.join(each('mr'))}]"
        case "mr" | "eqArr":
            return (", " if tag == "mr" else "; ").join(each("e"))
    return "".join(map(one_line, element))


def grouped(text: str) -> str:
    """In brackets, unless it is one number or one word, or has them."""
    return text if re.fullmatch(r"\d+(\.\d+)?|[^\W\d]+|\([^()]*\)|.?", text) else f"({text})"


def _scripts(below: str, above: str) -> str:
    return (f"_{grouped(below)}" if below else "") + (f"^{grouped(above)}" if above else "")


def _goes_on(element: Any) -> bool:
    """Whether a letter or a digit follows, which would seem to be part of the power."""
    return (following := element.getnext()) is not None and "".join(following.itertext()).strip()[:1].isalnum()
