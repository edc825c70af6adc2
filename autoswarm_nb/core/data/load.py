"""From `context={"name": value}` to documents and tables, with every file read."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..base.limits import MAX_CONTEXT_CHARS, MAX_CONTEXT_VALUES, MAX_TASK_CHARS
from ..base.paths import expanded
from . import files
from .databases.addresses import refuse_a_url
from .databases.opening import is_a_database, opened
from .databases.table import note_the_database, tables_of
from .documents import Document
from .file_notes import FileNotes
from .folders import are_paths, files_among, files_in
from .frames import is_frame, table_of
from .given import Data, FromEnvironment, as_allowed, source_of
from .json_values import plain
from .scans.arrow import is_scannable, scanned
from .scans.finding import scan_of, scans_among
from .tables import Table

LoadedContext = dict[str, str | Table]
"""A context with its files read. It can be pickled, and is itself a valid context."""

_FILE_NAME = re.compile(
    r"(?!\w+://)\S+\.(csv|tsv|parquet|jsonl?|sqlite3?|duckdb|md|txt|xlsx?|py|sql|ya?ml|toml|pdf)", re.IGNORECASE
)
_WITH_A_PASSWORD = re.compile(r'"([\w+]+://[^\s"/:]*:[^"@]+@[^\s"]+)"')
_LONGEST_PATH = 1_000


class _Group(NamedTuple):
    """What one value of a context gives."""

    items: LoadedContext
    keeps_names: bool = False
    """Whether its tables have names of their own, as those of a database do."""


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
    if sum(not isinstance(value, Table) for value in context.values()) > MAX_CONTEXT_VALUES:
        raise ValueError(f"context has {len(context):,} values, and the limit is {MAX_CONTEXT_VALUES:,}. Use map.")
    groups: dict[str, _Group] = {}
    characters = 0
    for name, value in context.items():
        groups[name] = _group(name, value)
        if isinstance(item := groups[name].items.get(name), Document) and not item.is_from_a_file:
            check_total(characters := characters + len(item))
    loaded = _merged(groups)
    tables = tables_in(loaded)
    if len({name.lower() for name in tables}) < len(tables):
        raise ValueError(f"SQL ignores letter case, so the tables need names that differ by more: {', '.join(tables)}.")
    return loaded


def is_a_source(value: object) -> bool:
    """Whether the value gives tables, and is no path."""
    if isinstance(value, os.PathLike):
        return False
    return isinstance(value, Data) or _is_a_table(value) or _are_tables(value) or is_a_database(value)


def _group(name: str, value: Any) -> _Group:
    label = f"context[{name!r}]"
    if isinstance(value, Data):
        return _of_data(name, value)
    if isinstance(value, os.PathLike):
        refuse_a_url(label, os.fspath(value))
    if is_a_database(value):
        return _noted(_Group({**tables_of(opened(name, value))}, keeps_names=True))
    if isinstance(value, os.PathLike) or are_paths(value):
        return _Group(_read(name, value))
    if _are_tables(value):
        names = {key: key if str(key).isidentifier() else _free_name(f"{name} {key}", ()) for key in value}
        if len({own.lower() for own in names.values()}) < len(names):
            raise ValueError(f"The tables in {label} need names that differ by more than letter case or punctuation.")
        return _Group({own: _load(f"{label}[{key!r}]", value[key]) for key, own in names.items()}, keeps_names=True)
    return _Group({name: _load(label, value)})


def _of_data(name: str, data: Data) -> _Group:
    source = source_of(data)
    if isinstance(source, os.PathLike):
        refuse_a_url(f"The path of {name}", os.fspath(source))
    if isinstance(source, str) and "://" not in source:
        if not (_FILE_NAME.fullmatch(source) or os.path.exists(os.path.expanduser(source))):  # noqa: PTH110, PTH111
            # It is not quoted, since it may be a connection string of another form.
            raise ValueError(f"{name} is neither a file that exists nor a URL like postgresql://user:password@host/db.")
        source = Path(source)
    if isinstance(source, str) or is_a_database(source):
        database = opened(name, source)
        database.variable = data.variable if isinstance(data, FromEnvironment) else ""
        database.is_restricted = bool(data.hide) or data.tables is not None
        group = _Group({**tables_of(database)}, keeps_names=True)
    else:
        group = _group(name, source)
    tables = tables_in(group.items)
    others = {own: item for own, item in group.items.items() if own not in tables}
    if not tables:
        raise ValueError(f"Data takes tables, and {name} holds none. Give it to context as it is.")
    if others and (data.hide or not data.samples):
        raise ValueError(f"{name} holds documents, in which nothing can be hidden. Give Data only the tables.")
    items: LoadedContext = {**others, **as_allowed(name, data, tables, name)}
    if data.notes:
        items[_free_name(f"{name} notes", items)] = _load(f"The notes of {name}", Document(data.notes))
    return _noted(_Group(items, group.keeps_names))


def _noted(group: _Group) -> _Group:
    note_the_database(tables_in(group.items))
    return group


def _merged(groups: Mapping[str, _Group]) -> LoadedContext:
    """One name for each item. A table that has a name of its own gets its source's as a prefix only in a clash."""
    uses = Counter(own.lower() for group in groups.values() for own in group.items)
    uncontested = {own for group in groups.values() for own in group.items if uses[own.lower()] == 1}
    loaded: LoadedContext = {}
    for name, group in groups.items():
        for own, item in group.items.items():
            if own in uncontested or (own == name and not group.keeps_names):
                loaded[own] = item
            else:
                taken = {*loaded, *groups, *uncontested}
                loaded[_free_name(f"{name} {own}" if group.keeps_names else own, taken)] = item
    return loaded


def _read(name: str, paths: Any) -> LoadedContext:
    """The document and tables in the files. A sheet, or a table in a folder, is named `name` plus its own name."""
    scanned_tables: Mapping[str, Table] = {}
    if isinstance(paths, os.PathLike) and not expanded(paths).is_dir():
        if table := scan_of(Path(paths).name, expanded(paths)):
            return {name: table}
        listed = [("", Path(paths))]
        document, tables = files.read(Path(paths))
    else:
        every = files_in(expanded(paths)) if isinstance(paths, os.PathLike) else files_among(paths)
        scanned_tables, listed = scans_among(every)
        document, tables = files.read_many(name, listed) if listed else (None, {})
    loaded: LoadedContext = {} if document is None else {name: document}
    for own, read in tables.items():
        loaded[_free_name(f"{name} {own}", loaded) if own else name] = read
    for notes in notes_in(loaded):  # a scanned table is read anew for each query, so it cannot go stale
        notes.stamp(path for _, path in listed)
    for own, in_place in scanned_tables.items():
        loaded[_free_name(f"{name} {own}", loaded)] = in_place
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
    if _is_a_table(value):
        try:
            return table_of(value) if is_frame(value) else scanned(value)
        except ValueError as error:
            raise ValueError(f"Cannot use {label}. {error}") from None
    if isinstance(value, str):
        refuse_a_url(label, value)
        _refuse_a_file_name(label, value)
    item = value if isinstance(value, str) else _as_json(label, value)
    if len(item) > MAX_TASK_CHARS:
        raise ValueError(f"{label} has over {MAX_TASK_CHARS:,} characters. Pass a part of it, or pass it as a table.")
    return Document(item)


def _is_a_table(value: object) -> bool:
    return is_frame(value) or is_scannable(value)


def _are_tables(value: object) -> bool:
    return isinstance(value, Mapping) and bool(value) and all(map(_is_a_table, value.values()))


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
            "Give each table a name of its own" if is_a_source(part) else "Pass a frame, text, a dict, a list or a Path"
        )
        raise TypeError(f"{label} holds a {type(part).__name__}, which cannot be sent to a model. {advice}.")

    try:
        text = json.dumps(plain(value, otherwise=refuse), ensure_ascii=False)
    except RecursionError:
        raise ValueError(f"{label} contains itself, or is nested too deeply.") from None
    for part in _WITH_A_PASSWORD.findall(text):
        refuse_a_url(f"A part of {label}", part)
    return text
