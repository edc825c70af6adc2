"""A row's own text: where a value stands in it, on which page, and among which words."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, chain
from typing import TypeVar

from ...data.documents import Paged, is_an_image, pages_in
from ...data.words import cut_out
from .amounts import amounts_in, decimal_mark
from .dates import dates_in, times_in
from .phrases import Phrases
from .spelt_numbers import spelt_numbers

T = TypeVar("T")
Value = str | Decimal | date | time

_BETWEEN_PAGES = "\n\n"
_CHARS_AROUND = 80
_LONGEST_QUOTE = 300
_ONLY_AN_AMOUNT = re.compile(r"[-+(]?(?:[A-Z]{3}|[^\w\s])? ?(\d[\d.,'’\s]*?) ?(?:[A-Z]{3}|[^\w\s])?\)?")


class RowText:
    def __init__(self, pieces: Sequence[str]) -> None:
        """`pieces` are the row's cells and files. The template is not among them, since a model copies its examples."""
        pages = list(chain.from_iterable(map(_pages, pieces)))
        self.has_images = any(is_an_image(text) for _, text in pages)
        self.text = _BETWEEN_PAGES.join(text for _, text in pages)
        self._pages = [name for name, _ in pages]
        self._starts = list(accumulate((len(text) + len(_BETWEEN_PAGES) for _, text in pages), initial=0))

    def places_of(self, value: Value) -> list[range]:
        if isinstance(value, Decimal):
            return self.amounts.get(abs(value), [])
        if isinstance(value, datetime):
            is_known = value.time() == time() or value.time() in self._times
            return self.dates.get(value.date(), []) if is_known else []
        if isinstance(value, date):
            return self.dates.get(value, [])
        if isinstance(value, time):
            return self._times.get(value.replace(tzinfo=None), [])
        return self._phrases.find(value) or [place for meant in _meant_by(value) for place in self.places_of(meant)]

    def line_at(self, position: int) -> range:
        end = self.text.find("\n", position)
        return range(self.text.rfind("\n", 0, position) + 1, len(self.text) if end < 0 else end)

    def line_before(self, line: range) -> range:
        """The nearest earlier line that is not blank."""
        end = line.start
        while end and self.text[end - 1].isspace():
            end -= 1
        return self.line_at(end)

    def evidence_at(self, place: range) -> dict[str, str | None]:
        """The page, the value as it is spelt there, and its line. A value alone on its line gets the one before too."""
        page = bisect_right(self._starts, place.start) - 1
        place = place[:_LONGEST_QUOTE]
        line = self.line_at(place.start)
        is_alone = not re.search(r"\w{4}", self.text[line.start : place.start] + self.text[place.stop : line.stop])
        start = max((self.line_before(line) if is_alone else line).start, self._starts[page])
        around = self.text[start : self.line_at(place.stop).stop]
        passage = cut_out(around, place.start - start - _CHARS_AROUND, len(place) + 2 * _CHARS_AROUND)
        spelt = self.text[place.start : place.stop]
        return {"page": self._pages[page], "text": " ".join(spelt.split()), "passage": " ".join(passage.split())}

    @cached_property
    def dates(self) -> dict[date, list[range]]:
        return _by_value(dates_in(self.text))

    @cached_property
    def amounts(self) -> dict[Decimal, list[range]]:
        """Without the digits of dates and times, among which any small number could be found. A year does count."""
        moments = [place for places in chain(self.dates.values(), self._times.values()) for place in places]
        text = _without_digits_at(self.text, moments)
        years = ((place, Decimal(day.year)) for day, places in self.dates.items() for place in places)
        in_words = ((place, Decimal(number)) for place, number in spelt_numbers(text))
        return _by_value(chain(amounts_in(text, decimal_mark(text)), in_words, years))

    @cached_property
    def _times(self) -> dict[time, list[range]]:
        return _by_value(times_in(self.text))

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.text)


def values_within(text: str) -> list[list[Value]]:
    """Each date and each number of a model's sentence, as the values that it may have."""
    own = RowText([text])
    by_start: dict[int, list[Value]] = defaultdict(list)
    for day, places in own.dates.items():
        for place in places:
            by_start[place.start].append(day)
    dateless = _without_digits_at(text, chain.from_iterable(own.dates.values()))
    covered = 0
    for place, amount in sorted(amounts_in(dateless, ""), key=lambda found: found[0].start):
        if place.start >= covered or place.start in by_start:
            by_start[place.start].append(amount)
            covered = max(covered, place.stop)
    return [values for _, values in sorted(by_start.items())]


def _meant_by(text: str) -> list[Value]:
    """The date, time or amount that a field of text holds, which the document may spell in another way."""
    text = text.strip()
    if re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*", text):
        try:
            return [datetime.fromisoformat(text)]
        except ValueError:
            return []
    found: list[tuple[range, Value]] = [*dates_in(text), *times_in(text)]
    if moments := [value for place, value in found if len(place) >= len(text) - 1]:
        return moments
    is_an_amount = _ONLY_AN_AMOUNT.fullmatch(text) and not re.match(r"0\d", text)
    return next(iter(values_within(text)), []) if is_an_amount else []


def _pages(piece: str) -> list[tuple[str | None, str]]:
    if not isinstance(piece, Paged):
        return [(None, piece)]
    pages = pages_in(piece)
    first = next(iter(pages)).file
    attached = {ref: "" if ref.file == first else f"{ref.file.removeprefix(f'{first}/')}, " for ref in pages}
    return [(f"{attached[ref]}{ref.unit} {ref.number}", text) for ref, text in pages.items()]


def _by_value(found: Iterable[tuple[range, T]]) -> dict[T, list[range]]:
    places: dict[T, list[range]] = {}
    for place, value in sorted(found, key=lambda pair: pair[0].start):
        places.setdefault(value, []).append(place)
    return places


def _without_digits_at(text: str, places: Iterable[range]) -> str:
    characters = list(text)
    for place in places:
        characters[place.start : place.stop] = "_" * len(place)
    return "".join(characters)
