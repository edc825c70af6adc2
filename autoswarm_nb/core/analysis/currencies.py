"""Which currency a text speaks of."""

from __future__ import annotations

import re

_NAMES = {
    "dollars": ("$", r"dollars?|USD|CAD|AUD|NZD|SGD|HKD"),
    "euros": ("€", r"euros?|EUR"),
    "pounds": ("£", r"pounds? sterling|sterling|GBP"),
    "yen": ("¥", r"yen|yuan|JPY|CNY"),
    "rupees": ("₹", r"rupees?|INR"),
    "francs": ("₣", r"francs|CHF"),
}


def currencies_in(text: str) -> list[str]:
    """Also in a column's name, as in price_eur."""
    return [
        name
        for name, (sign, words) in _NAMES.items()
        if sign in text or re.search(rf"(?<![a-z])(?:{words})(?![a-z])", text, re.IGNORECASE)
    ]


def without_guessed_signs(answer: str, given: str) -> str:
    """The answer's amounts, less any currency sign that nothing in `given` supports."""
    known = currencies_in(given)
    guessed = "".join(sign for name, (sign, _) in _NAMES.items() if name not in known)
    return re.sub(rf"\\?[{guessed}] ?(?=\d)", "", answer) if guessed else answer
