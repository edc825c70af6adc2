"""`Data`, with which the user says what the agents may see of some tables."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..base.display import Displayed
from ..base.figures import first_few
from ..base.limits import nearest
from .databases.addresses import refuse_a_url
from .databases.table import DatabaseTable
from .tables import Table

_ENVIRONMENT = "env:"
_QUOTED = re.compile(r"""(?<!\w)['"“].*['"”]""")


class Data(Displayed):
    """Tables for a `context`, with limits on what the agents see of them.

    `source` is a database's URL, or anything that gives tables: a frame, a dict of frames, a file, a folder, a
    connection, an engine, Arrow data or a LazyFrame. `tables` names the only ones to be seen. `hide` names columns,
    as "email" or "customers.email", that are neither described nor readable. With `samples=False` the description
    holds no value from the data. `notes` goes to the agents.
    """

    def __init__(
        self,
        source: Any,
        *,
        tables: str | Iterable[str] | None = None,
        hide: str | Iterable[str] | None = None,
        samples: bool = True,
        notes: str | None = None,
    ) -> None:
        if source is None or isinstance(source, Data) or (isinstance(source, str) and not source.strip()):
            given = "another Data" if isinstance(source, Data) else repr(source)
            raise ValueError(f"Data needs a URL, a path, a connection or frames, and was given {given}.")
        if not isinstance(samples, bool):
            raise TypeError(f"samples must be True or False, not {samples!r}.")
        if not isinstance(notes, str | None):
            raise TypeError(f"notes must be text, not {type(notes).__name__}.")
        self.tables = None if tables is None else _names("tables", tables)
        self.hide = () if hide is None else _names("hide", hide)
        self.samples, self.notes = samples, notes
        self._source = _Unlisted(source)

    def __repr__(self) -> str:
        given = {"tables": self.tables, "hide": self.hide, "notes": self.notes}
        parts = [f"<{kind_of(self)}>", *(f"{name}={value!r}" for name, value in given.items() if value)]
        return f"Data({', '.join(parts if self.samples else [*parts, 'samples=False'])})"


class FromEnvironment(Data):
    """The database of `--with env:NAME`."""

    def __init__(self, variable: str) -> None:
        if not variable.isidentifier():  # it may be the URL itself, so it is not shown
            raise ValueError("--with env:NAME takes the name of an environment variable, with no $ before it.")
        if not os.environ.get(variable, "").strip():
            raise ValueError(
                f"--with env:{variable} needs a database's URL in that environment variable, which is not set."
            )
        super().__init__(os.environ[variable])
        self.variable = variable


class _Unlisted:
    """A value that no listing of attributes shows, since it may hold a password."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


def source_of(data: Data) -> Any:
    return data._source.value  # noqa: SLF001


def kind_of(data: Data) -> str:
    """What its source is, in words that hold no password."""
    source = source_of(data)
    scheme = re.match(r"[\w+]+(?=://)", source) if isinstance(source, str) else None
    return scheme[0] if scheme else type(source).__name__


def add_from_environment(context: dict[str, Any], word: str) -> bool:
    """Add the database that a word of --with names, if it is env:NAME. Raises for a URL, and does not show it."""
    refuse_a_url("What follows --with", word)
    if not word.startswith(_ENVIRONMENT):
        return False
    data = FromEnvironment(word.removeprefix(_ENVIRONMENT))
    name = data.variable.lower()
    while name in context:
        name += "_"
    context[name] = data
    return True


def as_allowed(label: str, data: Data, tables: Mapping[str, Table], prefix: str = "") -> dict[str, Table]:
    """The tables as the agents may see them. A name that matches nothing is an error, since a typo would hide nothing.

    The user may name a table with or without its `prefix`.
    """
    hidden = _hidden_columns(label, data.hide, tables, prefix)
    wanted = set(tables) if data.tables is None else _tables_named(label, data.tables, tables, prefix)
    allowed = {}
    for name, table in tables.items():
        if name in wanted and len(hidden[name]) < len(table.columns):
            allowed[name] = _limited(table, hidden[name], data.samples)
    if not allowed:
        raise ValueError(f"Nothing is left of {label}: `tables` and `hide` leave out all of it.")
    return allowed


def _limited(table: Table, hidden: set[str], samples: bool) -> Table:
    if samples and not hidden:
        return table
    told = table.reading

    def without_hidden(texts: list[str]) -> list[str]:
        return [text for text in texts if not any(_mentions(text, name) for name in hidden)]

    def without_rows(texts: list[str]) -> list[str]:
        return [_QUOTED.sub("…", text) for text in without_hidden(texts)]

    reading = replace(
        told,
        notes=without_rows(told.notes) if hidden else told.notes,
        warnings=without_rows(told.warnings) if hidden else told.warnings,
        cautions=without_rows(told.cautions),
        hints=without_hidden(told.hints),
        captions=without_hidden(told.captions) if samples else [],
    )
    narrowed: Any = table.only([name for name in table.columns if name not in hidden])
    limited: Table = replace(narrowed, samples=samples, reading=reading)
    return limited


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _hidden_columns(label: str, hide: Iterable[str], tables: Mapping[str, Table], prefix: str) -> dict[str, set[str]]:
    meanings: dict[str, list[tuple[str, str]]] = {}
    for name, table in tables.items():
        for column in table.columns:
            for spelling in (column, *(f"{own}.{column}" for own in _spellings(name, table, prefix))):
                meanings.setdefault(spelling.casefold(), []).append((name, column))
    hidden: dict[str, set[str]] = {name: set() for name in tables}
    for asked in hide:
        if asked.casefold() not in meanings:
            raise ValueError(
                f"hide names {asked!r}, and {label} has no such column. {nearest(asked, meanings)}".strip()
            )
        for name, column in meanings[asked.casefold()]:
            hidden[name].add(column)
    return hidden


def _tables_named(label: str, asked: Iterable[str], tables: Mapping[str, Table], prefix: str) -> set[str]:
    wanted = set()
    for own in asked:
        found = [name for name in tables if name.casefold() == own.casefold()] or [
            name
            for name, table in tables.items()
            if own.casefold() in map(str.casefold, _spellings(name, table, prefix))
        ]
        if not found:
            offer = nearest(own, tables) or f"It has {first_few(tables, 20)}."
            raise ValueError(f"tables names {own!r}, and {label} has no such table. {offer}")
        wanted.update(found)
    return wanted


def _spellings(name: str, table: Table, prefix: str) -> set[str]:
    if isinstance(table, DatabaseTable):
        return {name, table.entry.name[-1]}
    own = name.removeprefix(f"{prefix}_")
    return {name, own, own.replace("_", " ")}


def _names(argument: str, given: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{argument} must be a list of names, not {given!r}.")
    return names
