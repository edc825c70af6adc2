"""The two tables of a match, and which of their columns are compared with which."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from ..base.figures import listed
from ..base.limits import suggestion
from ..bulk.rows import Rows, cell_text
from ..data.frames import label_of
from ..data.json_values import is_missing
from .wording import spelt, words_in

_MONEY = re.compile(r"[$€£¥] ?[\d,.]+|[\d,. ]+[$€£¥]")
_SERIAL = re.compile(r"([^\W\d]*[-_#]?)\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_NAMES_A_KEY = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|key|ref))$|[a-z]I[dD]$")
_DATE_OR_WHOLE = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:\.0)?")
_PROSE_WORDS = 20
_ROWS_PER_CATEGORY = 5


@dataclass(frozen=True)
class Field:
    """Columns of the left table, and those of the right that say the same."""

    left: list[str]
    right: list[str]
    is_detail: bool = False
    """A description, or what only one table has. It can confirm a code, but is not searched."""
    is_named_apart: bool = False
    """Each table has its own names for a few categories, as "CA" and "California", so a difference says nothing."""


class Side:
    def __init__(self, rows: Any, name: str, named: Iterable[str]) -> None:
        self.name = name
        self.rows = Rows.whole(rows, named)
        self.labels: list[Any] = self.rows.index.tolist()
        if not self.rows.index.is_unique or any(map(is_missing, self.labels)):
            raise ValueError(
                f"The index of the {name} table has repeated or missing labels, so the result could not say which "
                "row it means. Use .reset_index() first."
            )
        self.names = list(dict.fromkeys([*self.rows.columns, *map(label_of, filter(None, self.rows.index.names))]))
        """Of its columns, and of its index."""
        self.columns: list[str] = []
        """Those that are compared."""
        self.details: set[str] = set()
        self.cells: list[tuple[str, ...]] = []
        """Each row's text for each field."""
        self._texts: dict[str, list[str]] = {}

    def __len__(self) -> int:
        return len(self.labels)

    def texts(self, column: str) -> list[str]:
        if column not in self._texts:
            values = self.rows.values(column)
            if self.rows.table and column in self.rows.table.typed:
                values = self.rows.table.as_typed(column)
            self._texts[column] = [" ".join(cell_text(value).split()) for value in values]
        return self._texts[column]

    def joined(self, columns: Sequence[str]) -> list[str]:
        cells = zip(*map(self.texts, columns), strict=True)
        return [" ".join(filter(None, row)) for row in cells] if columns else [""] * len(self)

    def compare_on(self, fields: Sequence[tuple[list[str], Field]]) -> None:
        """Each field comes with this table's columns of it."""
        self.columns = [column for columns, _ in fields for column in columns]
        self.details = {column for columns, field in fields if field.is_detail for column in columns}
        self.cells = list(zip(*(self.joined(columns) for columns, _ in fields), strict=True))

    def parts(self, position: int) -> tuple[dict[str, str], dict[str, str]]:
        """The row's filled cells by column: the main ones, and the details."""
        row = {column: text for column in self.columns if (text := self.texts(column)[position])}
        details = {column: text for column, text in row.items() if column in self.details}
        return {column: text for column, text in row.items() if column not in details}, details

    def text(self, position: int) -> str:
        main, details = self.parts(position)
        return "\n".join(f"{name}: {text}" if self.columns[1:] else text for name, text in (main | details).items())

    def name_of(self, position: int) -> str:
        return cell_text(self.labels[position])

    @cached_property
    def spellings(self) -> list[tuple[str, ...]]:
        return [tuple(spelt(words_in(cell)) for cell in cells) for cells in self.cells]

    def text_columns(self) -> list[str]:
        """Those of text, less prices and record ids, which differ between rows that are the same."""
        with_text = [name for name in self.rows.columns if any(isinstance(v, str) for v in self.rows.values(name))]
        if len(self.rows.columns) == 1:
            return self.rows.columns
        if not with_text and len(self):
            raise ValueError(f"The {self.name} table has no column of text. Name the columns to compare.")
        return [name for name in with_text if not self._is_price_or_id(name)] or with_text

    def _is_price_or_id(self, column: str) -> bool:
        texts = list(filter(None, self.texts(column)))
        is_id = _NAMES_A_KEY.search(column) and len(set(texts)) == len(self) and all(map(_SERIAL.fullmatch, texts))
        return bool(is_id) or all(map(_MONEY.fullmatch, texts))


class Sides:
    """For duplicates, `right` is `left`."""

    def __init__(self, left: Any, right: Any, on: Any) -> None:
        names = _names_in(on)
        self._is_chosen = bool(names)
        self.left = Side(left, "left", names)
        self.is_one_table = right is None or right is left
        self.right = self.left if self.is_one_table else Side(right, "right", names)
        if isinstance(on, Mapping):
            pairs = [([label_of(ours)], [label_of(theirs)]) for ours, theirs in on.items()]
        else:
            pairs = _paired(*(self._columns_of(side, names) for side in (self.left, self.right)))
        if self.is_one_table and any(ours != theirs for ours, theirs in pairs):
            raise ValueError("To find duplicates, each column is compared with itself. Give `on` as a list.")
        self.fields = [self._field(ours, theirs) for ours, theirs in pairs]
        if all(field.is_detail or field.is_named_apart for field in self.fields):
            self.fields = [Field(ours, theirs, is_detail=not (ours and theirs)) for ours, theirs in pairs]
        self.fields.sort(key=lambda field: field.is_detail)
        self.left.compare_on([(field.left, field) for field in self.fields])
        self.right.compare_on([(field.right, field) for field in self.fields])

    @property
    def in_words(self) -> str:
        """What is compared, and what is not."""
        ours, theirs = (listed(side.columns or ["nothing"]) for side in (self.left, self.right))
        compared = f"Compared {ours}." if ours == theirs else f"Compared {ours} with {theirs}."
        others = [name for side in (self.left, self.right) for name in side.rows.columns if name not in side.columns]
        return f"{compared} Not compared: {listed(dict.fromkeys(others))}." if others else compared

    def differences_passed_over(self, pairs: Sequence[tuple[int, int]]) -> dict[str, int]:
        """By column of dates or whole numbers that the default left out, how many of these pairs differ in it."""
        unused = ([name for name in side.rows.columns if name not in side.columns] for side in (self.left, self.right))
        counts = {}
        for ours, theirs in () if self._is_chosen else _paired(*unused):
            if len(ours) == len(theirs) == 1 and _key(ours[0]) == _key(theirs[0]) and not _NAMES_A_KEY.search(ours[0]):
                left, right = self.left.texts(ours[0]), self.right.texts(theirs[0])
                if all(map(_DATE_OR_WHOLE.fullmatch, filter(None, left + right))):
                    counts[ours[0]] = sum(_differ(left[one], right[other]) for one, other in pairs)
        return {name: count for name, count in counts.items() if count}

    def _columns_of(self, side: Side, names: list[str]) -> list[str]:
        if not names:
            return side.text_columns()
        every = [*self.left.names, *self.right.names]
        for name in names:
            if name not in every and len(side):
                raise ValueError(f"There is no column {name!r} to compare. {suggestion(name, dict.fromkeys(every))}")
        own = [column for column in side.names if _key(column) in map(_key, names)]
        if not own and len(side):
            raise ValueError(
                f"The {side.name} table has no column {listed(map(repr, names))}. "
                f"Name one of its own too: it has {listed(side.rows.columns)}."
            )
        return own

    def _field(self, ours: list[str], theirs: list[str]) -> Field:
        both = [list(filter(None, texts)) for texts in (self.left.joined(ours), self.right.joined(theirs))]
        if not all(both):
            return Field(ours, theirs, is_detail=True)
        is_prose = any(fmean(text.count(" ") for text in texts) > _PROSE_WORDS for texts in both)
        are_categories = all(len(set(texts)) * _ROWS_PER_CATEGORY <= len(texts) for texts in both)
        if not are_categories or any(map(str.isdecimal, "".join(set(both[0])))):  # a size says the same anywhere
            return Field(ours, theirs, is_prose)
        our_names, their_names = (Counter(spelt(words_in(text)) for text in texts) for texts in both)
        shared = our_names.keys() & their_names.keys()
        is_named_apart = all(
            2 * sum(names[name] for name in shared) < names.total() for names in (our_names, their_names)
        )
        return Field(ours, theirs, is_prose, is_named_apart)


def _names_in(on: Any) -> list[str]:
    if on is None:
        return []
    if isinstance(on, Mapping):
        on = [*on, *on.values()]
    names = list(map(label_of, on if isinstance(on, Iterable) and not isinstance(on, str) else [on]))
    if not names:
        raise ValueError("`on` names no column. Leave it out to compare the columns of text.")
    return names


def _paired(ours: list[str], theirs: list[str]) -> list[tuple[list[str], list[str]]]:
    """Columns of the same name go together, and all the others of one table with all the others of the other."""
    pairs, ours_left, theirs_left = [], [], list(theirs)
    for column in ours:
        if (twin := next((other for other in theirs_left if _key(other) == _key(column)), None)) is None:
            ours_left.append(column)
        else:
            pairs.append(([column], [twin]))
            theirs_left.remove(twin)
    return [*pairs, (ours_left, theirs_left)] if ours_left or theirs_left else pairs


def _differ(ours: str, theirs: str) -> bool:
    """A column of whole numbers with a gap holds floats."""
    return bool(ours and theirs) and ours.removesuffix(".0") != theirs.removesuffix(".0")


def _key(column: str) -> str:
    return re.sub(r"[\s_-]", "", column.casefold())
