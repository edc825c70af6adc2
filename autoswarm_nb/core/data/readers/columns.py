"""The type of each column. What one column cannot show, such as the decimal mark, the others of its table may."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import CURRENCY, JOINT, is_value, present, without_gaps
from .dates import DAY_FIRST, MONTH_FIRST, Dates, dates, in_likeliest_century
from .input_file import UnreadableFile
from .numbers import MIXED, Numbers, plain_numbers, spelt_numbers

_TRUTHS = {"true": True, "t": True, "false": False, "f": False}
_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(date|day|datum|fecha|tag|dob|created|due)(?:$|[\W_])|[a-z](?-i:Date)$|datum$")
_SERIALS = (20_000, 60_000)
"""The range of Excel's serial dates from 1954 to 2064."""
_SAMPLE_CELLS = 50


@dataclass(frozen=True)
class CellRules:
    """What the kind of file says about its cells."""

    separator: str = ""
    refuses_doubt: bool = True
    """Whether a column that could be read in two ways is an error. Otherwise it stays text."""
    is_stored: Callable[[str], bool] = lambda cell: False
    """Whether the file holds that cell as a number, so that its point is surely a decimal one."""
    decimal_mark: str = ""
    """That of the text round the table, which settles 1,234 where no cell does."""
    is_printed: bool = False
    """Whether it is from a document, where names wrap, and a heading is given in each of the columns under it."""


class Repeating(NamedTuple):
    """A column as its distinct cells, and which of them each row has."""

    distinct: str
    order: np.ndarray


def typed_table(
    columns: Mapping[str, str | Numbers | Repeating], length: int, rules: CellRules, notes: FileNotes
) -> FrameTable:
    texts: dict[str, Any] = {name: getattr(column, "distinct", column) for name, column in columns.items()}
    kinds = {name: _kind(text, name, rules) if isinstance(text, str) else text for name, text in texts.items()}
    if "," in _marks_of(kinds.values(), rules):
        kinds = {name: _beside_decimal_commas(kind, name, rules) for name, kind in kinds.items()}
    typing = _Typing(kinds, rules, notes)
    for name, column in columns.items():
        typing.add(name, kinds[name], "" if isinstance(column, Numbers) else texts[name], length)
        if isinstance(column, Repeating):
            typing.repeat(name, column.order)
    frame = pd.DataFrame(typing.values, copy=False)
    has_utc = any(getattr(values, "tz", None) for values in typing.values.values())
    return FrameTable(frame, typing.casts, frozenset(["UTC"] if has_utc else []), notes)


def _marks_of(kinds: Iterable[Numbers | Dates | None], rules: CellRules) -> set[str]:
    """The decimal marks that some column leaves no doubt of."""
    numbers = [kind for kind in kinds if isinstance(kind, Numbers) and not kind.needs_support]
    sure = (kind.marks for kind in numbers if not (rules.decimal_mark and kind.is_plain and not _has_decimals(kind)))
    return set(sure) & {".", ","} or set(rules.decimal_mark)


def _has_decimals(numbers: Numbers) -> bool:
    return re.search(r"\.(?!\d{3}\b)", numbers.column) is not None


def _kind(column: str, name: str, rules: CellRules) -> Numbers | Dates | None:
    if (first := next(present(column), None)) is None or not is_value(first):
        return None
    may_hold_thousands = rules.separator == ";" and "." in column
    if not may_hold_thousands and not _looks_dated(first) and (numbers := plain_numbers(column, name)):
        return numbers if not _has_marks_for_gaps(column) else spelt_numbers(without_gaps(column), name)
    if _looks_dated(first) and (found := dates(column) or dates(without_gaps(column))):
        return found
    return spelt_numbers(column, name) or spelt_numbers(without_gaps(column), name)


def _beside_decimal_commas(kind: Numbers | Dates | None, name: str, rules: CellRules) -> Numbers | Dates | None:
    """The column read again for a table that has decimal commas, where the point in 1.200 may mark thousands."""
    if not (isinstance(kind, Numbers) and "." in kind.column and "." in kind.marks):
        return kind
    if rules.is_stored(next(cell for cell in present(kind.column) if "." in cell)):
        return replace(kind, marks="")  # and says nothing of how the others were typed
    return spelt_numbers(kind.column, name) or kind if kind.is_plain else kind


def _looks_dated(cell: str) -> bool:
    return re.search(r"\d[-/:]\w|\.\d\d?\.|[A-Za-z]{3}", cell) is not None


def _has_marks_for_gaps(column: str) -> bool:
    """Whether a cell is a lone dash or point, or has a minus after the number."""
    return column.endswith(("-", ".")) or f"-{JOINT}" in column or f".{JOINT}" in column


class _Typing:
    def __init__(self, kinds: Mapping[str, Numbers | Dates | None], rules: CellRules, notes: FileNotes) -> None:
        self.values: dict[str, Any] = {}
        self.casts: dict[str, str] = {}
        self._rules, self._notes, self._names = rules, notes, kinds.keys()
        self._marks = _marks_of(kinds.values(), rules)
        settled = [kind.by_order for kind in kinds.values() if isinstance(kind, Dates) and len(kind.by_order) == 1]
        self._orders = {order for orders in settled for order in orders} & {DAY_FIRST, MONTH_FIRST}

    def add(self, name: str, kind: Numbers | Dates | None, column: str, length: int) -> None:
        if isinstance(kind, Numbers):
            self._add_numbers(name, kind)
        elif isinstance(kind, Dates):
            self._add_dates(name, kind, column)
        if name not in self.values:
            cells = column.split(JOINT) if length else []
            self.values[name] = truths if (truths := _truths(column, cells)) is not None else _texts(cells)
            if kind is None and (odd := _odd_one(column, cells)):
                self._notes.warn(f"{name!r} is text, because it holds {odd[:40]!r}")

    def repeat(self, name: str, order: np.ndarray) -> None:
        """Spreads the column that was last added, and any that came with it, over the rows."""
        for made in [name] if next(reversed(self.values)) == name else [name, f"{name}_utc"]:
            values = self.values[made]
            is_text = isinstance(values, pd.Series)
            self.values[made] = _as_text(values.to_numpy().take(order)) if is_text else values.take(order)

    def _add_numbers(self, name: str, numbers: Numbers) -> None:
        if (mark := self._mark(name, numbers)) is None or (values := numbers.values(mark)) is None:
            return
        self.values[name] = values
        if mark == ",":
            self._notes.note("decimal comma")
            if len(numbers.marks) > 1 and "." in numbers.column and self._rules.separator != ";":
                self._notes.warn(f"the points in {name!r} taken to mark thousands")
        if numbers.unit == MIXED:
            self._notes.warn(f"{name!r} mixes percentages with other numbers, and 12% is read as 12")
            self._notes.hints.append(f"In the file, only some of {name} have the sign %.")
        elif numbers.unit:
            self._notes.hints.append(f"In the file, each {name} has the sign {numbers.unit}.")
        elif _DATE_NAME.search(name) and pd.Series(values).dropna().between(*_SERIALS).all():
            self._notes.warn(f"{name!r} may hold Excel's serial dates")
            self._notes.hints.append(f"{name} may be Excel serial dates: days since DATE '1899-12-30'.")

    def _mark(self, name: str, numbers: Numbers) -> str | None:
        separator = self._rules.separator
        if numbers.marks == "," and separator == "," and "." in self._marks:
            return None  # "1,2" beside decimal points is a list
        if numbers.needs_support and separator != ";" and "," not in self._marks:
            return None
        if len(numbers.marks) < 2:
            return numbers.marks or "."
        if len(self._marks) == 1:
            return next(iter(self._marks))
        example = next(cell for cell in present(numbers.column) if "." in cell or "," in cell)
        if "." in example and separator != ";":
            return "."
        if separator == ",":
            self._notes.note("commas in numbers mark thousands")
            return "."
        thousands, decimals = example + (",00" if "." in example else ".00"), f"{example}0"
        self._doubt(
            f"{example!r}, in column {name!r}, may have a mark for thousands or for decimals",
            f"Write that one cell as {thousands} for thousands or as {decimals} for decimals, or save it as .xlsx.",
        )
        return None

    def _add_dates(self, name: str, found: Dates, column: str) -> None:
        orders = set(found.by_order)
        if len(orders) > 1 and len(self._orders) == 1:
            orders &= self._orders
        elif orders == {DAY_FIRST, MONTH_FIRST} and self._marks == {","}:
            orders = {DAY_FIRST}  # as everywhere that the decimal comma is used
        if len(orders) != 1:
            self._doubt(
                f"the dates in column {name!r}, such as {next(present(column))!r}, do not show which part is the day",
                "Format that column as 2024-12-31 and save it again, or save it as .xlsx.",
            )
            return
        self.values[name] = found.by_order[order := orders.pop()]
        if order:
            self._notes.note(f"dates {order}")
        if found.has_short_years:
            self.values[name] = values = in_likeliest_century(self.values[name])
            first, last = int(values.min().year), int(values.max().year)
            tell = self._notes.note if first >= 2000 and last < 2030 else self._notes.warn
            tell(f"years of two digits in {name!r} taken as " + (f"{first} to {last}" if first < last else str(first)))
        if found.kind:
            self.casts[name] = found.kind
        if found.had_offsets:
            self._notes.note(f"{name!r} in its local time")
        if found.in_utc is not None and f"{name}_utc" not in self._names:
            self.values[f"{name}_utc"] = found.in_utc
            self._notes.hints.append(f"{name} is local time, with varying offsets. For durations use {name}_utc.")

    def _doubt(self, cause: str, fix: str) -> None:
        if self._rules.refuses_doubt:
            raise UnreadableFile(f"{cause}. {fix}")
        self._notes.note(f"kept as text: {cause}")


def _truths(column: str, cells: list[str]) -> Any:
    """The column as booleans, if it is that. F alone may be a grade, so it needs its opposite."""
    if next(present(column), "").lower() not in _TRUTHS:
        return None
    spellings = set(cells) - {""}
    meanings = {cell: _TRUTHS.get(cell.strip().lower()) for cell in spellings}
    if None in meanings.values() or (len(set(meanings.values())) == 1 and spellings & {"F", "f", "T", "t"}):
        return None
    return pd.array(list(map(meanings.get, cells)), dtype="boolean")


def _texts(cells: list[str]) -> Any:
    values = np.fromiter(cells, object, len(cells))
    if not all(cells):
        values[values == ""] = None
    return _as_text(values)


def _as_text(values: np.ndarray) -> pd.Series:
    """The values as a series of objects, which pandas would otherwise convert to its own type of text."""
    return pd.Series(values, dtype=object, copy=False)


def _odd_one(column: str, cells: list[str]) -> str | None:
    """The cell that keeps a column of numbers or dates from being one."""
    sample = list(islice(present(column), _SAMPLE_CELLS))
    if len(sample) < 3 or sum(map(is_value, sample)) < 0.6 * len(sample):
        return None
    distinct = list(present(JOINT.join(dict.fromkeys(cells))))
    in_each_currency = {sign[0]: cell for cell in distinct[:1_000] if (sign := re.search(CURRENCY, cell))}
    odd = (cell for cell in distinct if not is_value(cell))
    return next(chain(odd, list(in_each_currency.values())[1:]), None)
