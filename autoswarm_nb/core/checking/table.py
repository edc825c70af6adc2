"""The user's frame during a review: what each row says, and the person's answers written into it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..bulk.file_task import FileTask
from ..bulk.map import column_of
from ..bulk.marks import GIVEN, PERSON, REVIEWED_AS, guess_column, origin_of
from ..bulk.rows import cell_text
from ..data.frames import with_named_index
from .cells import check_frame, is_extraction, key_of, marked, own_column, value_of
from .fields import Field, fields_in, our_columns

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

Answer = dict[str, Any]
"""Values by the names of their columns."""

_JOIN = "Give it the rows' own columns too, as in review(rows.join(result))."


class ReviewTable:
    has_pairs = False

    def __init__(self, frame: pd.DataFrame, column: Any = None) -> None:
        check_frame(frame, column)
        self.frame = frame
        self.fields = fields_in(frame, column)
        self.is_extraction = is_extraction(frame)
        with_labels = [field for field in self.fields if field.choices]
        self.asked = self.fields if self.is_extraction or not with_labels else with_labels
        """The fields that the person vouches for. Beside a label, a free field such as a reason is only shown."""
        self.source = self._source()
        """The rows' own columns, by position."""
        self.shown = self._shown()
        self._index = frame.index.copy()
        self._is_beside_its_rows = origin_of(frame).rows is None

    def __len__(self) -> int:
        return len(self._index)

    @cached_property
    def question(self) -> str:
        """The same for two frames that answer the same question: by its wording if known, else by its answers."""
        if wording := origin_of(self.frame).get("question"):
            return str(wording)
        guesses = [self.frame.get(guess_column(field.column), self.frame[field.column]) for field in self.asked]
        return _digest(sorted(key_of(value_of(cell)) for column in guesses for cell in column.array))

    def keys(self, columns: Sequence[str]) -> list[str]:
        """A key for each row that rests on its words alone, so that it outlasts sorting, filtering and saving."""
        seen: Counter[str] = Counter()
        keys = []
        for cells in zip(*(self.source[name].array for name in columns), strict=True):
            words = _digest([_as_compared(cell) for cell in cells])
            seen[words] += 1
            keys.append(_digest([words, str(seen[words])]))
        return keys

    def cells(self, position: int) -> dict[str, Any]:
        return {name: self.source[name].iloc[position] for name in self.shown}

    def text(self, position: int) -> str:
        return "\n".join(filter(None, map(shown_text, self.cells(position).values())))

    def value(self, position: int, name: Any) -> Any:
        return value_of(self.frame[name].iloc[position]) if name in self.frame.columns else None

    def mark(self, position: int, name: str) -> Any:
        """The row's cell in one of the map's own columns, or None if there is no such column."""
        return value_of(self.marks(name).iloc[position])

    def marks(self, name: str) -> pd.Series[Any]:
        import pandas as pd

        column = own_column(self.frame, name)
        return self.frame[column] if column in our_columns(self.frame) else pd.Series(None, self.frame.index, object)

    def answer(self, position: int) -> Answer:
        return {str(field.column): self.value(position, field.column) for field in self.fields}

    def answered_by(self, *who: str) -> np.ndarray:
        return marked(self.frame, "answered_by", *who)

    def check_unmoved(self, position: int) -> None:
        """Raises ValueError if the frame was sorted or cut in place, after which an answer would go to another row."""
        is_unmoved = self.frame.index.equals(self._index) and all(f.column in self.frame.columns for f in self.fields)
        if is_unmoved and self._is_beside_its_rows:
            now = with_named_index(self.frame.iloc[[position]])
            then = self.cells(position)
            is_unmoved = all(cell_text(now[name].iloc[0]) == cell_text(then[name]) for name in then if name in now)
        if not is_unmoved:
            raise ValueError("The frame has changed since this review began. Run its cell again to go on.")

    def write(self, answers: Mapping[int, Answer]) -> None:
        """Put a person's answers into the rows at those positions."""
        self._add_columns()
        for field in self.fields:
            name = str(field.column)
            self._put(field.column, {at: answer[name] for at, answer in answers.items() if name in answer})
        for name, mark in {"answered_by": PERSON, "confidence": 1.0, "error": None}.items():
            if (column := own_column(self.frame, name)) in our_columns(self.frame):
                self._put(column, dict.fromkeys(answers, mark))
        if self.is_extraction:
            self._put(own_column(self.frame, "unverified"), {position: [] for position in answers})

    def write_reason(self, positions: Sequence[int], reviewed_as: str) -> None:
        self._add_columns()
        self._put(REVIEWED_AS, dict.fromkeys(positions, reviewed_as))

    def _add_columns(self) -> None:
        frame = self.frame
        if "answered_by" not in frame.columns:
            has_answer = frame[[field.column for field in self.fields]].notna().any(axis=1)
            frame["answered_by"] = column_of(["model" if answered else None for answered in has_answer])
        for field in self.asked:
            if guess_column(field.column) not in frame.columns:
                pairs = zip(frame[field.column].array, self.answered_by(GIVEN, PERSON), strict=True)
                frame[guess_column(field.column)] = column_of([None if own else value_of(cell) for cell, own in pairs])
        if REVIEWED_AS not in frame.columns:
            frame[REVIEWED_AS] = column_of([None] * len(frame))

    def _put(self, name: Any, values: Mapping[int, Any]) -> None:
        """Set cells by position. The column keeps its type if that can hold them."""
        import pandas as pd

        column = self.frame[name]
        changed = {at: value for at, value in values.items() if value_of(column.iloc[at]) != value}
        if not changed:
            return
        cells = column.to_numpy(dtype=object, copy=True)
        for position, value in changed.items():
            cells[position] = value
        kind = column.dtype
        if isinstance(kind, pd.CategoricalDtype):
            new = [label for label in dict.fromkeys(changed.values()) if label not in [*kind.categories, None]]
            kind = pd.CategoricalDtype([*kind.categories, *new], kind.ordered)
        as_objects = pd.Series(cells, index=self.frame.index, dtype=object)
        try:
            typed = as_objects.astype(kind)
            fits = all(value_of(typed.iloc[at]) == value for at, value in changed.items())
        except (TypeError, ValueError, OverflowError):
            fits = False
        self.frame[name] = typed if fits else as_objects

    def _source(self) -> pd.DataFrame:
        origin = origin_of(self.frame)
        answers = {field.column for field in self.fields} | {*our_columns(self.frame), *origin.get("choices", ())}
        own = with_named_index(self.frame.drop(columns=[name for name in self.frame.columns if name in answers]))
        if origin.rows is None or origin.answers is None or set(origin.rows.columns) <= set(own.columns):
            if own.columns.empty:
                raise ValueError(f"The frame holds only answers, so there is no row to show. {_JOIN}")
            return own.copy()
        positions = self._positions_in(origin.answers)
        return origin.rows.iloc[positions].reset_index(drop=True)

    def _positions_in(self, original: pd.DataFrame) -> list[int]:
        """Where each row stood in the frame that the map returned."""
        index = self.frame.index
        if index.equals(original.index):
            positions = list(range(len(index)))
        else:
            positions = original.index.get_indexer(index).tolist() if original.index.is_unique else [-1]
        if -1 not in positions and all(self._lines_up(field, original, positions) for field in self.fields):
            return positions
        raise ValueError(f"The frame's index or answers have changed since the map, so its rows are unknown. {_JOIN}")

    def _lines_up(self, field: Field, original: pd.DataFrame, positions: list[int]) -> bool:
        if field.column not in original.columns:
            return True
        now = self.frame.get(guess_column(field.column), self.frame[field.column])
        rows = zip(now.array, original[field.column].iloc[positions].array, self.answered_by(PERSON), strict=True)
        return all(is_reviewed or value_of(cell) == value_of(then) for cell, then, is_reviewed in rows)

    def _shown(self) -> list[str]:
        """The template's columns if they are known, else those of text, else all."""
        columns = list(self.source.columns)
        named = [name for name in origin_of(self.frame).get("shown", ()) if name in columns]
        with_text = [name for name in columns if any(isinstance(cell, str) for cell in self.source[name].array)]
        return named or with_text or columns


def shown_text(cell: object) -> str:
    """A cell as the model read it: for a path, the file's text."""
    if not isinstance(cell, Path):
        return cell_text(cell)
    task = FileTask.of([cell])
    return task.problem or str(task)


def _as_compared(cell: object) -> str:
    """The cell's text, less what saving it may change."""
    return " ".join(cell_text(cell).removeprefix("'").split())


def _digest(texts: Sequence[str]) -> str:
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
