"""Each extracted value's place in its row's text, and the fields that have none."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from .fields import Extracted, extracted_from
from .placing import Places, on_their_items_lines, under_their_own_labels
from .row_text import RowText, values_within

_SENTENCE_WORDS = 5
_PROSE_WORDS = 16
_MOST_PLACES = 200
_QUOTED = {"quote", "quotation", "excerpt", "clause", "passage", "verbatim", "address", "name", "title"}
_FENCE = re.compile(r"\A```\w*|```\Z")


@dataclass(frozen=True)
class Check:
    unverified: list[Extracted]
    found: dict[Extracted, range]


def check(answer: Any, schema: Any, text: RowText) -> Check:
    if schema is None:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(_FENCE.sub("", answer.strip()))
            answer = parsed if isinstance(parsed, dict | list) else answer
    places: Places = {}
    for field in extracted_from(answer, schema):
        if (found := _places_of(field, text)) is not None:
            places[field] = found[:_MOST_PLACES]
    places |= on_their_items_lines(places, text)
    places |= under_their_own_labels(places, text)
    unverified = [field for field, found in places.items() if not found]
    return Check(unverified, {field: found[0] for field, found in places.items() if found})


def _places_of(field: Extracted, text: RowText) -> list[range] | None:
    """None for a sentence of the model's own, in which there is nothing to look for."""
    value, found = field.value, text.places_of(field.value)
    if isinstance(value, Decimal) and "cents" in field.words:
        return text.places_of(value / 100) or found
    if found or not isinstance(value, str) or _QUOTED.intersection(field.words) or not _is_prose(value):
        return found
    each = [list(chain.from_iterable(map(text.places_of, meant))) for meant in values_within(value)]
    if not each:
        return None
    return each[0] if all(each) else []


def _is_prose(value: str) -> bool:
    count = len(value.split())
    return count >= _PROSE_WORDS or (count >= _SENTENCE_WORDS and bool(re.search(r"[^\s.]{4}[.!?]$|\d\.$", value)))
