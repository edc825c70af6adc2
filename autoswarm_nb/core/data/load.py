"""From `context={"name": value}` to documents and tables, with every file read."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any, NoReturn

from ..base.limits import MAX_CONTEXT_CHARS, MAX_CONTEXT_VALUES, MAX_TASK_CHARS
from ..base.paths import expanded
from . import files
from .documents import Document
from .file_notes import FileNotes
from .folders import are_paths, files_among, files_in
from .frames import is_frame, table_of
from .json_values import plain
from .tables import Table

LoadedContext = dict[str, str | Table]
"""A context with its files read. It can be pickled, and is itself a valid context."""

_FILE_NAME = re.compile(r"(?!\w+://)\S+\.(csv|tsv|parquet|jsonl?|md|txt|xlsx?|py|sql|ya?ml|toml|pdf)", re.IGNORECASE)
_LONGEST_PATH = 1_000


def add_named(context: dict[str, Any], label: str, value: object) -> str:
    """Put the value in the context, under a name like the label that is free and that SQL can spell."""
    name = base = label if label.isidentifier() else re.sub(r"\W+", "_", label).strip("_") or "data"
    number = 1
    while context.setdefault(name, value) is not value:
        number += 1
        name = f"{base}_{number}"
    return name


def tables_in(context: Mapping[str, object]) -> dict[str, Table]:
    return {name: item for name, item in context.items() if isinstance(item, Table)}


def notes_in(context: Mapping[str, object]) -> list[FileNotes]:
    each = ([item.reading] if isinstance(item, Table) else getattr(item, "readings", ()) for item in context.values())
    return [reading for readings in each for reading in readings if reading.notes]


def load(context: Mapping[str, Any]) -> LoadedContext:
    if not isinstance(context, Mapping):
        raise TypeError(
            f"context must give each value a name, as in {{'orders': df}}, not be a {type(context).__name__}."
        )
    for name in context:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise ValueError(f"A name in context must be one line of text, not {name!r}.")
    if len(context) > MAX_CONTEXT_VALUES:
        raise ValueError(f"context has {len(context):,} values, and the limit is {MAX_CONTEXT_VALUES:,}. Use map.")
    loaded: dict[str, Any] = {}
    characters = 0
    for name, value in context.items():
        if isinstance(value, os.PathLike) or are_paths(value):
            for part, item in _read(name, value).items():
                loaded[_free_name(part, {*loaded, *context}) if part != name else name] = item
        else:
            loaded[name] = item = _load(f"context[{name!r}]", value)
            characters += len(item) if isinstance(item, Document) and not item.is_from_a_file else 0
            check_total(characters)
    tables = tables_in(loaded)
    if len({name.lower() for name in tables}) < len(tables):
        raise ValueError(f"SQL ignores letter case, so the tables need names that differ by more: {', '.join(tables)}.")
    return loaded


def _read(name: str, paths: Any) -> LoadedContext:
    """The document and tables in the files. A sheet, or a table in a folder, is named `name` plus its own name."""
    if isinstance(paths, os.PathLike) and not expanded(paths).is_dir():
        listed = [("", Path(paths))]
        document, tables = files.read(Path(paths))
    else:
        listed = files_in(expanded(paths)) if isinstance(paths, os.PathLike) else files_among(paths)
        document, tables = files.read_many(name, listed)
    loaded: LoadedContext = {} if document is None else {name: document}
    for own, table in tables.items():
        loaded[_free_name(f"{name} {own}", loaded) if own else name] = table
    for notes in notes_in(loaded):
        notes.stamp(path for _, path in listed)
    return loaded


def _free_name(label: str, taken: Collection[str]) -> str:
    base, lowered = re.sub(r"\W+", "_", label).strip("_"), {name.lower() for name in taken}
    return next(name for name in chain([base], (f"{base}_{n}" for n in count(2))) if name.lower() not in lowered)


def check_total(characters: int) -> None:
    if characters > MAX_CONTEXT_CHARS:
        raise ValueError(
            f"context has over {MAX_CONTEXT_CHARS:,} characters in all. Pass long texts as files, to be searched."
        )


def _load(label: str, value: object) -> str | Table:
    if isinstance(value, Table | Document):
        return value
    if is_frame(value):
        try:
            return table_of(value)
        except ValueError as error:
            raise ValueError(f"Cannot use {label}. {error}") from None
    if isinstance(value, str):
        _refuse_a_file_name(label, value)
    item = value if isinstance(value, str) else _as_json(label, value)
    if len(item) > MAX_TASK_CHARS:
        raise ValueError(f"{label} has over {MAX_TASK_CHARS:,} characters. Pass a part of it, or pass it as a table.")
    return Document(item)


def _refuse_a_file_name(label: str, text: str) -> None:
    """Raise for text that looks like a file's name. Reading it could leak the file, and sending it wastes the run."""
    if len(text) < _LONGEST_PATH and (_FILE_NAME.fullmatch(text) or os.path.isfile(os.path.expanduser(text))):  # noqa: PTH111, PTH113
        raise ValueError(
            f"{label} looks like the name of a file. To send what the file holds, pass pathlib.Path({text!r}). "
            f"To send only the name, pass [{text!r}]."
        )


def _as_json(label: str, value: object) -> str:
    def refuse(part: object) -> NoReturn:
        advice = (
            "Give each table a name of its own" if is_frame(part) else "Pass a frame, text, a dict, a list or a Path"
        )
        if type(part).__name__ == "LazyFrame":
            advice = "Call its collect(), and pass the result"
        raise TypeError(f"{label} holds a {type(part).__name__}, which cannot be sent to a model. {advice}.")

    try:
        return json.dumps(plain(value, otherwise=refuse), ensure_ascii=False)
    except RecursionError:
        raise ValueError(f"{label} contains itself, or is nested too deeply.") from None
