"""A column of numbers, however they are spelt, and never one of codes that only look like numbers."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .cells import CURRENCY, JOINT, shapes

_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(version|release|ver|section|clause|code|id|sku|phone|tel|ip)$")
_LEADING_ZERO = re.compile(r"\0-?0[0-9]")
_BELOW_ONE = {mark: re.compile(rf"\0\D{{0,3}}0[{mark}]") for mark in ".,"}
EXACT_DIGITS = 15
MIXED = "mixed"
"""The unit of a column in which only some numbers are percentages."""
_ENDLESS = {"inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"}
_UNIT = re.compile(f"{CURRENCY}|%")
_NOUGHT = re.compile(rf"(?<![^\0])(?:(?:{CURRENCY}) *-|- *(?:{CURRENCY}))(?![^\0])")
"""Zero, as Excel's accounting format writes it."""
_WIDE = str.maketrans("０１２３４５６７８９．，－−–’\xa0\u202f", "0123456789.,---'  ")  # noqa: RUF001
_WITH_SIGN = re.compile(r"(?:- {1,3}|[-+(]?[-(]?)([9.,' ]*9[9.,]*?)(?:[eE][-+]?9+)?[-)]?")
_SPELLINGS = {
    ".": re.compile(r"(9*|9{1,3}([,' ]999)+|99?(,99)+,999)(\.9*)?"),
    ",": re.compile(r"(9+|9{1,3}([.' ]999)+)(,9+)?"),
}
_NEGATIVE = re.compile(r"\(([^\0]*)\)|([^\0]*)-(?![^\0])")


@dataclass(frozen=True)
class Numbers:
    column: str
    marks: str
    """The decimal marks under which each cell is a number. It has none for whole numbers, and two if in doubt."""
    unit: str = ""
    is_plain: bool = False
    needs_support: bool = False
    """Whether these are numbers only in a file that is known to have decimal commas, as with 192.168.100.200."""
    parsed: Any = None
    """The values, where they were had without the column's text."""

    def values(self, mark: str) -> Any:
        """The numbers under that decimal mark, or None if they cannot be held without losing digits."""
        if self.parsed is not None:
            return self.parsed
        text = self.column
        if not self.is_plain:
            other = "." if mark == "," else ","
            text = text.translate(str.maketrans(mark, ".", f"{other}' "))
            if "(" in text or f"-{JOINT}" in text + JOINT:
                text = _NEGATIVE.sub(lambda found: f"-{found[1] or found[2]}", text)
        with suppress(ValueError, OverflowError):
            return _parsed(text)
        return None


def plain_numbers(column: str, name: str) -> Numbers | None:
    """The column as numbers if it has only digits, minus signs and points: the usual case, at the least cost."""
    if not column.isascii() or column.encode().translate(None, b"0123456789-.\0") or _is_code(column, name):
        return None
    return Numbers(column, "." if "." in column else "", is_plain=True)


def spelt_numbers(column: str, name: str) -> Numbers | None:
    """The column as numbers in any spelling, such as with units or grouped digits. `column` is without gaps."""
    column = column if column.isascii() else column.translate(_WIDE)
    found = shapes(column) - _ENDLESS
    units = set(_UNIT.findall(JOINT.join(found)))
    is_mixed = "%" in units and not all("%" in shape for shape in found)
    if len(units - {"%"}) < 2 and units:
        unit = f"(?:{'|'.join(map(re.escape, units))})"
        column = re.sub(rf"(?<![\d.,]){unit} *| *{unit}(?![\d.,])", "", _NOUGHT.sub("0", column))
        found = shapes(column) - _ENDLESS
    matches = list(map(_WITH_SIGN.fullmatch, found))
    if not found or not all(matches) or _is_code(column, name):
        return None
    cores = {match[1] for match in matches if match}
    if _are_not_amounts(found, cores, name):
        return None
    marks = [mark for mark, spelling in _SPELLINGS.items() if all(map(spelling.fullmatch, cores))]
    if not marks:
        return None
    if len(marks) == 2:
        used = [mark for mark in marks if mark in "".join(cores)]
        marks = used and ([mark for mark in used if _BELOW_ONE[mark].search(JOINT + column)] or marks)
    unit = MIXED if is_mixed else "".join(units)
    return Numbers(column, "".join(marks), unit, needs_support=marks == [","] and "," not in column)


def names_a_code(name: str) -> bool:
    return _CODE_NAME.search(name) is not None


def _are_not_amounts(found: set[str], cores: set[str], name: str) -> bool:
    is_well = any(re.fullmatch(r"9+E9+", shape) for shape in found)  # 12E3; programs write 1.2E4 or 12E+3
    is_phone = any(re.match(r"\+9{7}|\+9+ ", shape) for shape in found) or found == {"999 999 999"}
    is_address = all(core.count(".") == 3 and "," not in core for core in cores)
    is_grouped_code = names_a_code(name) and any(re.search(r"[, ']|\..*\.", core) for core in cores)
    return is_well or is_phone or is_address or is_grouped_code


def _is_code(column: str, name: str) -> bool:
    """Whether a number would lose a zero of the column's: 00123 anywhere, and 3.10 under a name such as version."""
    if _LEADING_ZERO.search(JOINT + column):
        return True
    return names_a_code(name) and re.search(r"\.\d+0(?![^\0])", column) is not None


def _parsed(text: str) -> Any:
    cells = text.split(JOINT)
    missing = None
    if "" in cells:
        held = np.array(cells, dtype=object)
        missing = held == ""
        cells = held[~missing].tolist()
    is_whole = not any(mark in text for mark in ".eEn")
    values = np.fromiter(map(int if is_whole else float, cells), np.int64 if is_whole else np.float64, len(cells))
    if not is_whole and np.abs(values).max() >= 10.0**EXACT_DIGITS and any(map(_is_a_long_id, cells)):
        return None
    return values if missing is None else with_gaps(values, missing)


def with_gaps(values: np.ndarray, missing: np.ndarray) -> Any:
    is_whole = values.dtype.kind == "i"
    spread = np.zeros(len(missing), np.int64) if is_whole else np.full(len(missing), np.nan)
    spread[~missing] = values
    return pd.arrays.IntegerArray(spread, missing) if is_whole else spread


def _is_a_long_id(cell: str) -> bool:
    return cell.isdecimal() and int(float(cell)) != int(cell)
