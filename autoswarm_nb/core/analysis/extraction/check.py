"""Each extracted value's place in its row's text, and the fields that have none.

A value that is found may still be the wrong one. Two such mistakes show in the layout, and are named too: a value from
another item's row, and one that was copied from another field.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

from ...data.words import words_of
from .fields import Extracted, extracted_from
from .row_text import RowText, values_within

Places = dict[Extracted, list[range]]

_SENTENCE_WORDS = 5
_PROSE_WORDS = 16
_LABEL_CHARS = 60
_LONGEST_LINE = 400
_MOST_PLACES = 200
_SMALL_NUMBERS = range(100)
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
    places |= _on_their_items_lines(places, text)
    places |= _under_their_own_labels(places, text)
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


def _on_their_items_lines(places: Places, text: RowText) -> Places:
    """The places of each list item's values, nearest to the item first.

    Where most items have a field in their own row of a table, an item that has it only elsewhere took it from a neighbour.
    """
    items: dict[str, list[Extracted]] = defaultdict(list)
    for field in places:
        if field.parent.endswith("]") and places[field]:
            items[field.parent].append(field)
    ordered: Places = {}
    columns: dict[str, dict[Extracted, bool]] = defaultdict(dict)
    for fields in items.values():
        names = [field for field in fields if isinstance(field.value, str)]
        name = min(names or fields, key=lambda field: len(places[field]))
        lines = {place: range(text.line_at(place.start).start, text.line_at(place.stop).stop) for place in places[name]}
        own = max(lines, key=lambda place: sum(_any_in(places[field], lines[place]) for field in fields))
        for field in fields:
            ordered[field] = sorted(
                places[field], key=lambda at: (at.start not in lines[own], abs(at.start - own.start))
            )
            if names and text.text.startswith("|", lines[own].start):
                columns[re.sub(r"\d+]", "]", field.path)][field] = _any_in(places[field], lines[own])
    for on_its_line in columns.values():
        if 2 * sum(on_its_line.values()) > len(on_its_line):
            ordered |= {field: [] for field, is_on_it in on_its_line.items() if not is_on_it}
    return ordered


def _any_in(places: Iterable[range], line: range) -> bool:
    return any(place.start in line for place in places)


def _under_their_own_labels(places: Places, text: RowText) -> Places:
    """The places of the values outside lists, with those first whose label has most of the field's name."""
    fields = [field for field in places if "[" not in field.path]
    ordered: Places = {}
    for field in fields:
        labels = {place: _label(place, text) for place in places[field]}
        ordered[field] = sorted(labels, key=lambda place: -len(labels[place].intersection(field.words)))
        if labels and _is_copied(field, list(labels.values()), fields, text):
            ordered[field] = []
    return ordered


def _is_copied(field: Extracted, labels: Sequence[set[str]], fields: Sequence[Extracted], text: RowText) -> bool:
    """Whether it repeats another field, though the text states that value only once or labels another as this field's."""
    twins = [other for other in fields if other.parent == field.parent and other.value == field.value]
    if len(twins) < 2 or field.value in _SMALL_NUMBERS or any(label.issuperset(field.words) for label in labels):
        return False
    if len(labels) < len(twins):
        return True
    alike = text.amounts if isinstance(field.value, Decimal) else text.dates if isinstance(field.value, date) else {}
    return any(_label(place, text).issuperset(field.words) for place in chain.from_iterable(alike.values()))


def _label(place: range, text: RowText) -> set[str]:
    """The words that lead up to a value: on its line since the last number, or else over it."""
    line = text.line_at(place.start)
    before = text.text[max(line.start, place.start - _LABEL_CHARS) : place.start]
    lead = re.split(r"\d(?![\d.,]* ?%)", before)[-1]
    if not re.search(r"[^\W\d]{3}", re.sub(r"\b[A-Z]{3}\b\W*\Z", "", lead)):
        above = text.line_before(line)
        cells = text.text[above.start : min(above.stop, above.start + _LONGEST_LINE)].split("|")
        column = text.text.count("|", line.start, place.start)
        lead = cells[column][-_LABEL_CHARS:] if column < len(cells) else ""
    return set(words_of(lead))
