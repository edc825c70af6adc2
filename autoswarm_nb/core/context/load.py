"""From `context={"name": value}` to the text that models read and the tables that they can query."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from ..base.limits import MAX_TASK_CHARS
from ..models.profile import Profile
from ..tools.protocol import Function
from . import files
from .json_values import plain
from .prepared import PreparedContext
from .tables import Table, is_frame, table_of

LoadedContext = dict[str, str | Table]
"""A context with its files read. It can be pickled, and is itself a valid context."""

_FILE_NAME = re.compile(r"(?!\w+://)\S+\.(csv|tsv|parquet|jsonl?|md|txt|xlsx?|py|sql|ya?ml|toml|pdf)", re.IGNORECASE)
_LONGEST_PATH = 1_000


class Document(str):
    """Text that is known not to be meant as a file's name."""


def prepare(context: Mapping[str, Any] | None, profile: Profile) -> PreparedContext:
    """Models get a bounded description of each table and a tool to query it, and the whole of anything else."""
    loaded = {} if context is None else load(context)
    parts = [_described(name, item, profile) for name, item in loaded.items()]
    tables = tables_in(loaded)
    return PreparedContext("\n\n".join(parts), tools_for(tables, profile), loaded, tables)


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


def tools_for(tables: Mapping[str, Table], profile: Profile) -> tuple[Function, ...]:
    if not tables:
        return ()
    from .sql import sql_tool

    return (sql_tool(tables, profile),)


def load(context: Mapping[str, Any]) -> LoadedContext:
    if not isinstance(context, Mapping):
        raise TypeError(
            f"context must give each value a name, as in {{'orders': df}}, not be a {type(context).__name__}."
        )
    for name in context:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise ValueError(f"A name in context must be one line of text, not {name!r}.")
    loaded = {name: _load(f"context[{name!r}]", value) for name, value in context.items()}
    tables = tables_in(loaded)
    if len({name.lower() for name in tables}) < len(tables):
        raise ValueError(f"SQL ignores letter case, so the tables need names that differ by more: {', '.join(tables)}.")
    return loaded


def _load(label: str, value: object) -> str | Table:
    if isinstance(value, Table | Document):
        return value
    if is_frame(value):
        try:
            return table_of(value)
        except ValueError as error:
            raise ValueError(f"Cannot use {label}. {error}") from None
    if isinstance(value, os.PathLike):
        item = files.read(Path(value))
    elif isinstance(value, str):
        _refuse_a_file_name(label, value)
        item = value
    else:
        item = _as_json(label, value)
    if isinstance(item, Table):
        return item
    if len(item) > MAX_TASK_CHARS:
        raise ValueError(f"{label} has over {MAX_TASK_CHARS:,} characters. Pass a part of it, or pass it as a table.")
    return Document(item)


def _refuse_a_file_name(label: str, text: str) -> None:
    """Reading the file could leak it, since text may come from anyone. Sending the bare name would waste the run."""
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


def _described(name: str, item: str | Table, profile: Profile) -> str:
    if isinstance(item, str):
        return _fenced(name, item)
    from .describe import describe_table

    return describe_table(item, name, profile.table_detail)


def _fenced(name: str, text: str) -> str:
    """In a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{name}:\n{fence}\n{text.strip(chr(10))}\n{fence}"
