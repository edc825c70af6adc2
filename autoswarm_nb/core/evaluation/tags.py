"""Cells that hold several tags, as a list or as people type them."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..architectures.votes import normalised
from ..data.json_values import plain
from ..teams.labels import is_tags

_SEPARATOR = re.compile(r"\s*[,;|\n]\s*")


def tags_in(cell: object, whole: Iterable[str] = ()) -> list[str]:
    """A cell's tags. A text that is one of the `whole` tags is not cut at its commas."""
    value = _as_list(plain(cell, otherwise=str))
    if isinstance(value, list):
        return [str(tag).strip() for tag in value]
    text = str(value).strip()
    if normalised(text) in map(normalised, whole):
        return [text]
    return [tag for tag in _SEPARATOR.split(text) if tag]


def holds_tags(cells: list[Any]) -> bool:
    """Whether the cells are sets of tags. A comma alone does not show it, since one label may have a comma."""
    lists = [value for cell in cells if isinstance(value := _as_list(cell), list)]
    if lists or not all(isinstance(cell, str) for cell in cells):
        return bool(lists) and all(map(is_tags, lists))
    combinations = {tuple(map(normalised, tags_in(cell))) for cell in cells}
    several = [tags for tags in combinations if len(tags) > 1]
    firsts = {tags[0] for tags in combinations if tags}
    # A tag can come first, or alone, in one cell and later in another. The second half of a label cannot.
    return any(tag in firsts for tags in several for tag in tags[1:])


def separator_in(cells: Iterable[Any]) -> str | None:
    """What stands between the tags of these cells, or None if they are lists."""
    cells = list(cells)
    if any(isinstance(_as_list(plain(cell, otherwise=str)), list) for cell in cells):
        return None
    return next((found[0] for cell in cells if (found := _SEPARATOR.search(str(cell).strip()))), ", ")


def _as_list(value: Any) -> Any:
    """A list that a file holds as text, in JSON's spelling or in Python's. Anything else stays as it is."""
    if isinstance(value, str) and value.strip().startswith("[") and value.strip().endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(value.strip())
        return [tag for tag in _SEPARATOR.split(value.strip()[1:-1].strip()) if tag]
    return value
