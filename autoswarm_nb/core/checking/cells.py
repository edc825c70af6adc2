"""Cells of a map's frame, read alike whether the frame is fresh or came back from a file."""

from __future__ import annotations

import ast
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..base.limits import suggestion
from ..data.json_values import plain, text_of

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


def value_of(cell: object) -> Any:
    """The cell as plain data, or None if it is blank. A file holds lists and dicts as text, and 2 as 2.0."""
    value = plain(cell, otherwise=str)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text[:1] + text[-1:] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):  # as we write them, and as pandas does
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return plain(parse(text), otherwise=str)
    return text or None


def key_of(label: object) -> str:
    """The same for labels that differ only in case or spacing."""
    return " ".join(text_of(label).casefold().split())


def labels_in(value: Any, *, are_tags: bool) -> list[Any]:
    """A value's labels. Among tags, a person may have typed `delivery, billing` for a list."""
    if value is None:
        return []
    if isinstance(value, list):
        return value
    if are_tags and isinstance(value, str):
        return [tag.strip() for tag in value.split(",") if tag.strip()]
    return [value]


def spellings(labels: Iterable[Any]) -> dict[str, Any]:
    """Each label's commonest spelling, by its key."""
    counts = Counter(text_of(label) if isinstance(label, list | dict) else label for label in labels)
    return {key_of(label): label for label, _ in reversed(counts.most_common())}


def own_column(frame: pd.DataFrame, name: str) -> str:
    """The name of one of the map's own columns, which is `answer_error` if the user's table had an `error`."""
    while f"answer_{name}" in frame.columns and list(frame.columns).index(f"answer_{name}") > _position(frame, name):
        name = f"answer_{name}"
    return name


def marked(frame: pd.DataFrame, name: str, *marks: str) -> np.ndarray:
    """For each row, whether that column of the map's holds one of the marks."""
    import numpy as np

    column = own_column(frame, name)
    return frame[column].isin(marks).to_numpy(dtype=bool) if column in frame.columns else np.zeros(len(frame), bool)


def is_extraction(frame: pd.DataFrame) -> bool:
    """Whether `map(verify=True)` made the frame. A schema's own field may be called `evidence` too."""
    return "evidence" in frame.columns and "unverified" in frame.columns


def check_frame(frame: Any, column: object = None) -> None:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        kind = f"{type(frame).__module__.partition('.')[0]}.{type(frame).__name__}".removeprefix("builtins.")
        raise TypeError(f"Give the pandas frame that a map returned, not a {kind}.")
    if frame.empty:
        raise ValueError("The frame has no rows.")
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"The frame has several columns named {twice!r}. Rename or drop the others.")
    if column is not None and column not in frame.columns:
        raise ValueError(f"The frame has no column {column!r}. {suggestion(str(column), map(str, frame.columns))}")


def _position(frame: pd.DataFrame, name: str) -> int:
    return list(frame.columns).index(name) if name in frame.columns else len(frame.columns)
