"""Rows of totals, which would be counted twice."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from ...base.figures import counted, first_few
from ..file_notes import FileNotes
from ..frames import FrameTable
from .cells import JOINT, Row, is_label, is_value, present
from .columns import CellRules, typed_table
from .remarks import quoted

_WORD = (
    r"(?:grand |sub[- ]?|sous-)?total(?:s|e|t|es)?|totaal|sum|somme|suma|(?:zwischen|gesamt|end)?summe|(?:ins)?gesamt"
)
_WORD += r"|gesamtergebnis|итого|razem|合计|合計|总计"
_TOTAL = re.compile(rf"(?i)\s*(?:(?:{_WORD})(?:\W+[^\0]{{0,30}})?|[^\0]{{1,30}} (?:total|ergebnis))\s*")
_BARE = re.compile(rf"(?i)(?:{_WORD}):?")
_STEMS = ("total", "totaal", "sum", "somme", "gesamt", "ergebnis", "итого", "razem", "合计", "合計", "总计")
_SUBTOTAL = re.compile(r"(?i)sub|sous|zwischen")
_LABEL_COLUMNS = 3
_SUMMED_COLUMNS = 12
_SUMMED_ROWS = 300
_LONGEST_GROUP = 60
_MOST_NAMED = 20


def totals_in(columns: Mapping[str, str], length: int, rules: CellRules, notes: FileNotes) -> dict[int, Row]:
    """By position, the rows that have the sums of those above, and say that they are totals or end the table."""
    if length < 2:
        return {}
    labels = labelled(columns)
    is_bare = length > 2 and may_be_bare_sums([column[column.rfind(JOINT) + 1 :] for column in columns.values()])
    suspects = sorted({*labels, length - 1} if is_bare else labels)
    if not suspects:
        return {}
    cells = {name: column.split(JOINT) for name, column in columns.items()}
    numbers = _numbers(cells, labels, length, rules)
    if numbers.empty:
        return {}
    values = numbers.to_numpy()
    data = np.nan_to_num(values)
    data[suspects] = 0
    running = np.cumsum(data, axis=0) - data  # the sums of the rows above each
    counts = np.cumsum(is_counted := data.any(axis=1)) - is_counted
    # Blank in a total, and never in the rows that it adds up.
    always_filled = [column for column in cells.values() if column.count("") <= len(suspects)]
    totals: list[int] = []
    kept: list[int] = []
    for number, row in enumerate(suspects):
        label = labels.get(row, "")
        has_blanks = any(not column[row] for column in always_filled)
        # One row may have another's number by chance, so a firm called Total Energies needs a sum of several.
        fewest = 1 if has_blanks or _BARE.fullmatch(label) else 2
        starts = {0, *(earlier + 1 for earlier in (*suspects[max(number - 1, 0) : number], *totals[-1:]))}
        spans = [start for start in starts if counts[row] - counts[start] >= fewest]
        sums = max((matching_sums(values[row], running[row] - running[start], label) for start in spans), default=0)
        at_the_end = len(suspects) - number == length - row
        if not label:
            is_total = sums > 1 or (sums == 1 and length > 3 and _is_alone(cells, numbers, row))
        elif at_the_end and not kept:
            is_total = sums > 0
        else:
            is_total = sums > 0 and (has_blanks or bool(_SUBTOTAL.match(label)) or " " in label)
        if is_total:
            totals.append(row)
        elif label and not np.isnan(values[row]).all() and (sums or at_the_end or _BARE.fullmatch(label)):
            kept.append(row)
    # A filter on a label such as State Total would miss, unseen, those of its rows that were left out.
    left_out = set(totals)
    staying = {label for row, label in labels.items() if row not in left_out and not np.isnan(values[row]).all()}
    alike = [row for row in totals if labels.get(row) in staying]
    if alike != [length - 1]:
        kept, totals = alike + kept, sorted(left_out.difference(alike))
    if kept:
        _note_kept(labels[kept[0]], notes)
    return {row: [column[row] for column in cells.values()] for row in totals}


def note_unnamed_totals(table: FrameTable) -> None:
    """Tell of rows that add up others under names such as Life sciences, Australia or All."""
    frame, notes = table.frame.iloc[:, :_SUMMED_COLUMNS], table.reading
    numbers = frame.select_dtypes("number")
    if len(frame) < 5 or numbers.empty:
        return
    subtotals = _subtotals(np.nan_to_num(numbers.iloc[:_SUMMED_ROWS].astype(float).to_numpy()))
    if not notes.cautions:
        sums = np.array([column.sum() for _, column in numbers.items()], float)
        sums -= numbers.iloc[subtotals].astype(float).sum().to_numpy()
        for row in (0, len(frame) - 1):
            own = numbers.iloc[[row]].astype(float).to_numpy()[0]
            if row not in subtotals and matching_sums(own, sums - own, "") >= min(2, len(sums)):
                _note_kept(str(frame.iloc[row, 0]), notes)
    if subtotals:
        rows = frame.iloc[subtotals, :_LABEL_COLUMNS].to_numpy(object)
        names = [" ".join(cell.strip() for cell in row if isinstance(cell, str) and is_label(cell)) for row in rows]
        if all(names):
            notes.warn(f"{counted(len(names), 'row')} may be subtotals, and were kept as data ({quoted(zip(names))})")
            listed = first_few(map(repr, dict.fromkeys(names)), _MOST_NAMED, ", ")
            notes.cautions.append(f"Some rows are sums of the rows next to them, such as {listed}.")


def _subtotals(values: np.ndarray) -> list[int]:
    """The rows that are exactly the sum of a run of rows above or below them, if such groups make up the table."""
    length, width = values.shape
    running = np.vstack([np.zeros(width), np.cumsum(values, axis=0)])
    is_telling = (np.abs(values) > 100) & (values % 100 != 0)  # small and round numbers add up by chance
    written = np.append(0, np.cumsum(values.any(axis=1)))
    groups: dict[int, range] = {}
    for size in range(2, min(_LONGEST_GROUP + 1, length)):
        sums = running[size:] - running[:-size]
        for offset, firsts in ((size, np.arange(length - size)), (-1, np.arange(1, length - size + 1))):
            rows = firsts + offset
            matches = ((np.abs(values[rows] - sums[firsts]) < 1e-6) & is_telling[rows]).sum(axis=1)
            for first in firsts[(matches >= min(2, width)) & (written[firsts + size] - written[firsts] > 1)].tolist():
                groups.setdefault(first + offset, range(first, first + size))
    covered = set(groups).union(*groups.values())
    return sorted(groups) if len(groups) > 1 and len(covered) > 2 / 3 * length else []


def _note_kept(label: str, notes: FileNotes) -> None:
    notes.warn(f"{label!r} may be a total, and was kept as data")
    notes.cautions.append(f"The rows include {label!r}, which may be a total of others.")


def totals_note(rows: Sequence[Row]) -> str:
    return f"{counted(len(rows), 'row')} of totals left out ({quoted(rows)})"


def matching_sums(stated: np.ndarray, sums: np.ndarray, label: str) -> int:
    """How many of a row's numbers are those sums. A row that is called just "Total" may be rounded more."""
    return int((np.isclose(stated, sums, rtol=0.02 if _BARE.fullmatch(label) else 1e-3, atol=0) & (sums != 0)).sum())


def is_total_label(cell: str) -> bool:
    return len(cell) < 50 and _TOTAL.fullmatch(cell) is not None


def may_be_bare_sums(row: Sequence[str]) -> bool:
    return "" in row and not any(map(is_label, row)) and any(map(is_value, row))


def labelled(columns: Mapping[str, str]) -> dict[int, str]:
    """The rows that call themselves totals, each with its label."""
    labels: dict[int, str] = {}
    for column in islice(columns.values(), _LABEL_COLUMNS):
        lowered = column.lower()
        if any(stem in lowered for stem in _STEMS):
            cells = column.split(JOINT)
            found = {cell for cell in set(cells) if is_total_label(cell)}
            labels |= {row: cell.strip() for row, cell in enumerate(cells) if cell in found} if found else {}
    return labels


def _numbers(
    cells: Mapping[str, Sequence[str]], labels: Mapping[int, str], length: int, rules: CellRules
) -> pd.DataFrame:
    columns = {}
    for name, column in cells.items():
        unlabelled = list(column)
        for row in labels:
            unlabelled[row] = "" if is_label(column[row]) else column[row]
        if is_value(next(present(joined := JOINT.join(unlabelled)), "")):
            columns[name] = joined
    frame: pd.DataFrame = typed_table(columns, length, replace(rules, refuses_doubt=False), FileNotes()).frame
    return frame.select_dtypes("number").astype(float)


def _is_alone(cells: Mapping[str, Sequence[str]], numbers: pd.DataFrame, row: int) -> bool:
    return sum(bool(column[row]) for column in cells.values()) == 1 and len(numbers.columns) < len(cells)
