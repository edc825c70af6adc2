"""A column's name and a figure, as a reader would have them written."""

from __future__ import annotations

import re

_CALL = re.compile(r"(\w+)\((DISTINCT )?(?:\w+\.)?\"?([\w ]*)\"?(?:, \d)?\)", re.IGNORECASE)
_ROUNDED = re.compile(r"round\((.*), \d\)", re.IGNORECASE)
_WORD_BREAK = re.compile(r"[_ ]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_AGGREGATES = {"sum": "total", "avg": "average", "mean": "average", "min": "lowest", "max": "highest"}
_SHORT_FORMS = {"avg": "average", "num": "number of", "qty": "quantity", "cnt": "count", "amt": "amount"}
_UNITS = {
    **{code.lower(): code for code in ("EUR", "USD", "GBP", "JPY", "CHF", "CAD", "AUD", "INR", "CNY", "kWh")},
    **{unit: unit for unit in ("kg", "km", "cm", "mm", "ms")},
    **dict.fromkeys(("pct", "percent"), "%"),
}


def in_words(column: str) -> str:
    """Such as "total revenue" for TotalRevenue or sum(revenue). A name that is not made of words stays as it is."""
    if rounded := _ROUNDED.fullmatch(column):
        return in_words(rounded[1])
    if call := _CALL.fullmatch(column):
        function, inner = call[1].lower(), in_words(call[3])
        if function.startswith("count"):
            return f"count of {inner}" if inner else "count"
        if function in _AGGREGATES or function == "median":
            word = _AGGREGATES.get(function, function)
            return inner if inner.startswith(word) else f"{word} {inner}"
        return function if function in ("year", "quarter", "month", "week", "hour") else column
    if not re.fullmatch(r"[\w ]+", column):
        return column
    words = [word.lower() if word.istitle() and word.isalpha() else word for word in _WORD_BREAK.split(column) if word]
    if len(words) < 2:
        return words[0] if words else column
    if unit := _UNITS.get(words[-1].lower()):
        words[-1] = f"({unit})"
    return " ".join([_SHORT_FORMS.get(words[0], words[0]), *words[1:]])


def as_heading(words: str) -> str:
    first = words.partition(" ")[0]
    return words[0].upper() + words[1:] if first.isalpha() and first.islower() else words


def figure(value: float) -> str:
    if float(value).is_integer():
        return f"{int(value):,}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
