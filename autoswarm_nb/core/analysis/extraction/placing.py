"""Of the places where a value stands, which is its own, and whether they all belong to something else.

Being in the text does not make a value right. Three such mistakes show in the layout: a value from another item's row,
one that was copied from another field, and one whose label says the opposite of its field's name.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain

from ...data.words import words_of
from .fields import WHOLE_ANSWER, Extracted
from .row_text import RowText

Places = dict[Extracted, list[range]]

_LABEL_CHARS = 60
_SHORT_LABEL_WORDS = 2
_LONGEST_LINE = 400
_SMALL_NUMBERS = range(100)
_START = {"start", "starts", "starting", "begins", "beginning", "commences", "commencing", "commencement", "from"}
_END = {"end", "ends", "ending", "expiry", "expires", "expiration", "until", "due"}
_SELLER, _BUYER = {"supplier", "vendor", "seller", "landlord"}, {"buyer", "customer", "client", "tenant", "bill"}
_SUMS = {"total", "subtotal", "balance", "net", "gross", "profit"}
_OF_A_SUM = _SUMS | {"amount", "grand", "invoice", "due", "opening", "closing"}
_MINUS = re.compile(r"(?<![\w-])[-−](?:[$€£¥₹] ?)?\Z")
_NEGATIVE_BEFORE = re.compile(r"(?:[-−–▼]|\()\s?(?:[A-Z]{3}|[^\w\s])?\s?\Z")
_NEGATIVE_AFTER = re.compile(r"\s?(?:[^\w\s]\s?)?(?:[-−](?!\s?\w)|[CD]R\b)")
_TAKEN_OFF = re.compile(
    r"\b(?:minus|negative|less|below|down|fell|fall|drop|decline|decrease|deficit|deduct|discount"
    r"|refund|rebate|credit|debit|paid|payment|withdraw|overdra|loss|lost|south|west)",
    re.IGNORECASE,
)
_OTHER_NAMES = {
    "tax": "vat gst mwst ust steuer umsatzsteuer mehrwertsteuer tva taxe iva impuesto imposta imposto btw",
    "total": "gesamt gesamtbetrag summe totale totaal",
    "discount": "rabatt skonto nachlass remise rabais descuento sconto desconto korting",
    "shipping": "versand versandkosten livraison envio spedizione frete verzendkosten",
    "balance": "saldo restbetrag solde",
    "fee": "gebuhr gebuhren frais comision commissione",
    "tip": "trinkgeld pourboire propina mancia gorjeta fooi",
}
"""For the amounts that are often 0, their labels in western Europe's languages, without accents."""
_IN_ENGLISH = {word.removesuffix("s"): name for name, words in _OTHER_NAMES.items() for word in words.split()}
_OPPOSITES = {
    date: [(_START, _END), (_END, _START)],
    Decimal: [({"total"}, {"subtotal"})],
    str: [(_SELLER, _BUYER), (_BUYER, _SELLER)],
}
"""For each type of value, words of a field's name, and the words of a label that rule that field out."""


def on_their_items_lines(places: Places, text: RowText) -> Places:
    """The places of each list item's values, nearest to the item first.

    Where most items have a field in their own row of a table, one that has it only elsewhere took a neighbour's.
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


def under_their_own_labels(places: Places, text: RowText) -> Places:
    """The places of the values outside lists, with those first whose label has most of the field's name."""
    fields = [field for field in places if "[" not in field.path]
    ordered: Places = {}
    for field in fields:
        labels = {place: _label(place, text) for place in places[field] if _has_its_sign(field, place, text)}
        labels = {place: label for place, label in labels.items() if not _rules_out(label, field)}
        ordered[field] = sorted(labels, key=lambda place: -len(set(labels[place]).intersection(field.words)))
        if labels and _is_copied(field, list(map(set, labels.values())), fields, text):
            ordered[field] = []
        if field.value == 0 and field.path != WHOLE_ANSWER and not _is_its_own_zero(field, labels.values(), text):
            ordered[field] = []
    return ordered


def _is_its_own_zero(field: Extracted, labels: Iterable[list[str]], text: RowText) -> bool:
    """A model writes 0 for what it did not find, and most texts have one somewhere. So only the field's label counts,
    and only if no other amount's label is more like the field's name.
    """
    name = _meanings(field.words)

    def likeness(label: list[str]) -> float:
        return len(name & _meanings(label)) / len(name | _meanings(label)) if name else 0

    others = (place for value, places in text.amounts.items() if value for place in places)
    sums = (place for place in others if "%" not in text.text[place.start : place.stop + 2])
    best = max(map(likeness, labels), default=0)
    return best > 0 and all(likeness(_label(place, text)) <= best for place in sums)


def _meanings(words: Iterable[str]) -> set[str]:
    stems = (word.removesuffix("s") for word in words if word.isalpha())
    return {_IN_ENGLISH.get(stem, stem) for stem in stems}


def _has_its_sign(field: Extracted, place: range, text: RowText) -> bool:
    """A minus needs a sign, brackets or a word such as "loss", on its line or in the field's name."""
    if not (isinstance(field.value, Decimal) and field.value < 0):
        return not _lost_its_minus(field, place, text)
    line = text.line_at(place.start)
    before = text.text[max(line.start, place.start - _LABEL_CHARS) : place.start]
    after = text.text[place.stop : min(line.stop, place.stop + _LABEL_CHARS)]
    words = " ".join([*field.words, *_label(place, text), before, after])
    return bool(_NEGATIVE_BEFORE.search(before) or _NEGATIVE_AFTER.match(after) or _TAKEN_OFF.search(words))


def _lost_its_minus(field: Extracted, place: range, text: RowText) -> bool:
    """As the total of a credit note may. A discount or a payment is rightly given with either sign."""
    is_a_sum = bool(_SUMS.intersection(field.words)) and _OF_A_SUM.issuperset(field.words)
    is_positive = isinstance(field.value, Decimal) and field.value > 0
    return is_a_sum and is_positive and bool(_MINUS.search(text.text, max(place.start - 6, 0), place.start))


def _rules_out(label: list[str], field: Extracted) -> bool:
    """As "from" does of an end date. A name counts only under a short label, since a sentence may name both parties."""
    if isinstance(field.value, str) and len(label) > _SHORT_LABEL_WORDS:
        return False
    name, nearest = set(field.words), set(label[-_SHORT_LABEL_WORDS:])
    return any(
        name & own and not name & opposite and nearest & opposite and own.isdisjoint(label)
        for own, opposite in _OPPOSITES.get(type(field.value), ())
    )


def _is_copied(field: Extracted, labels: Sequence[set[str]], fields: Sequence[Extracted], text: RowText) -> bool:
    """Whether it repeats another field, though the text states it only once or labels another value as its own."""
    twins = [other for other in fields if other.parent == field.parent and other.value == field.value]
    if len(twins) < 2 or field.value in _SMALL_NUMBERS or any(label.issuperset(field.words) for label in labels):
        return False
    if len(labels) < len(twins):
        return True
    alike = text.amounts if isinstance(field.value, Decimal) else text.dates if isinstance(field.value, date) else {}
    others = (place for place in chain.from_iterable(alike.values()) if len(place) > 2)  # "Net 30" is no net amount
    return any(set(field.words).issubset(_label(place, text)) for place in others)


def _label(place: range, text: RowText) -> list[str]:
    """The words that lead up to a value: on its line since the last number, or else over it."""
    line = text.line_at(place.start)
    before = text.text[max(line.start, place.start - _LABEL_CHARS) : place.start]
    lead = re.split(r"\d(?![\d.,]* ?%)", before)[-1]
    if not re.search(r"[^\W\d]{3}", re.sub(r"\b[A-Z]{3}\b\W*\Z", "", lead)):
        above = text.line_before(line)
        cells = text.text[above.start : min(above.stop, above.start + _LONGEST_LINE)].split("|")
        column = text.text.count("|", line.start, place.start)
        lead = cells[column][-_LABEL_CHARS:] if column < len(cells) else ""
    return words_of(lead)
