"""What a cell takes from the notebook: the variables and files that its line and its body name."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...core import MCPServer, Run, Team
from ...core.api.options.jobs import Inputs
from ...core.api.options.table import Options
from ...core.base.figures import first_few
from ...core.base.limits import nearest
from ...core.base.paths import expanded
from ...core.data.databases.addresses import refuse_a_url
from ...core.data.folders import are_paths
from ...core.data.given import add_from_environment
from ...core.data.load import add_named, is_a_source
from ..host.failures import print_warning
from ..host.history import history
from .interpolation import interpolate, is_path, look_up

_SHOWN_FIELDS = 12
_SHOWN_CHARS = 40


class CellReader:
    def __init__(self, options: Options, variables: Mapping[str, Any]) -> None:
        self._options, self._variables = options, variables
        self._context: dict[str, Any] = {}
        self.notices: list[str] = []

    def read(self, body: str) -> Inputs:
        options = self._options
        tools = tuple(map(self._function, options.tools))
        schema = self._variable("--schema", options.schema) if options.schema else None
        for name in options.data:
            if add_from_environment(self._context, name):
                continue
            value = self._variable_or_file("--with", name)
            add_named(self._context, value.stem if isinstance(value, Path) else name, value)
        rows = self._variable_or_file("--map", options.rows) if options.rows else None
        match = self._variable_or_file("--match", options.match) if options.match else None
        text = body.strip("\r\n")
        text = text if options.raw or options.rows else self._interpolated(text)
        task = text if text.strip() else None
        team = self._team(options.team) if options.team else None
        earlier = self._earlier_run("--continue", options.earlier) if options.earlier else None
        earlier = self._earlier_run("--refresh", options.refresh) if options.refresh else earlier
        self._refuse_to_overwrite(rows, match, team, *self._context.values())
        return Inputs(task, self._context, team, earlier, rows, tools, schema, self._field_of_a_template, match)

    def _team(self, name: str) -> Team | Path:
        if isinstance(found := self._variable_or_file("--team", name), Team | Path | str):
            return Path(found) if isinstance(found, str) else found
        hint = "Design one with -N -o team."
        if isinstance(found, Run) and found.team is not None:
            hint = f"Use --team {name}.team."
        elif isinstance(found, Run) and found.status == "running":
            hint = f"Its design is not finished. Wait for it with {name}.wait()."
        raise ValueError(f"--team needs a Team, and {name} is of type {type(found).__name__}. {hint}")

    def _earlier_run(self, flag: str, name: str) -> Run | Path:
        is_last = name == "last" and name not in self._variables
        found = history.last if is_last else self._variable_or_file(flag, name)
        if isinstance(found, Run | Path | str):
            return Path(found) if isinstance(found, str) else found
        if found is None and is_last:
            raise ValueError(f"{flag} last: nothing has run in this kernel yet.")
        hint = f"Use --team {name}." if isinstance(found, Team) else "Keep one with -o run."
        raise ValueError(f"{flag} needs a Run, and {name} is of type {type(found).__name__}. {hint}")

    def _interpolated(self, body: str) -> str:
        tables: dict[str, str] = {}

        def table_by_name(path: str, value: Any) -> str | None:
            """Add a table or file to the context, and give the name by which the task refers to it."""
            if isinstance(value, str):
                refuse_a_url(path, value)
            if not (is_a_source(value) or _names_files(value)):
                return None
            self._refuse_to_overwrite(value)
            reference = f"`{add_named(self._context, path, value)}`"
            tables[reference] = "a table to query" if is_a_source(value) else "its contents"
            return reference

        filled = interpolate(body, self._variables, table_by_name)
        fields = [
            f"{field} as {tables[text]}" if text in tables else f"{field} = {_shortened(text)}"
            for field, text in filled.values.items()
        ]
        if fields:
            self.notices.append(f"Filled in: {first_few(fields, _SHOWN_FIELDS)}.")
        self._warn_of_a_clash(filled.values)
        if filled.unknown:
            unknown = first_few(dict.fromkeys(filled.unknown), _SHOWN_FIELDS)
            self.notices.append(f"No such variable, so left as typed: {unknown}.")
        if filled.code:
            code = first_few(dict.fromkeys(filled.code), _SHOWN_FIELDS)
            self.notices.append(f"No code is run, so left as typed: {code}. Put the result in a variable first.")
        return filled.text

    def _field_of_a_template(self, field: str) -> str | None:
        is_a_variable = re.split(r"[.\[:]", field[1:-1])[0] in self._variables
        return self._interpolated(field) if is_a_variable and not self._options.raw else None

    def _refuse_to_overwrite(self, *inputs: Any) -> None:
        out = self._options.out
        if out and any(value is not None and self._variables.get(out) is value for value in inputs):
            raise ValueError(f"-o {out} would replace the {out} that this cell reads. Choose another name.")

    def _variable_or_file(self, flag: str, name: str) -> Any:
        path = expanded(name)
        # In `orders.csv` the variable `orders` often exists too, so a file with that very name comes first.
        if name not in self._variables and (path.is_file() or (flag in ("--map", "--with") and path.is_dir())):
            return path
        if is_path(name) and re.split(r"[.\[]", name)[0] in self._variables:
            try:
                return look_up(name, self._variables)
            except ValueError as error:
                raise ValueError(f"{flag}: {name!r} is no file, and {error}") from None
        if (start := re.match(r"(\w+)\W.*[])]$", name)) and start[1] in self._variables:
            return self._variable(flag, name)
        if path.is_dir():
            raise ValueError(f"{flag} takes a variable or a file, and {name!r} is a folder.")
        files = [str(file) for file in path.parent.glob("*")]
        raise ValueError(f"{flag}: there is no variable or file {name!r}. {nearest(name, [*self._variables, *files])}")

    def _variable(self, flag: str, name: str) -> Any:
        root = re.split(r"[.\[]", name)[0]
        if not is_path(name) or (root not in self._variables and hasattr(builtins, root)):
            raise ValueError(f"{flag} takes one of your variables, and runs no code. Assign {name} to one first.")
        return look_up(name, self._variables)

    def _function(self, name: str) -> Any:
        if not (callable(function := self._variable("--tool", name)) or isinstance(function, MCPServer)):
            raise ValueError(f"--tool needs a function or an MCPServer; {name} is of type {type(function).__name__}.")
        return function

    def _warn_of_a_clash(self, fields: Iterable[str]) -> None:
        out = self._options.out
        if field := next((field for field in fields if re.split(r"[.\[:}]", field[1:])[0] == out), None):
            print_warning(
                f"-o {out} replaces the {out} that {field} reads, so a second run of this cell will not ask the same. "
                f"To keep both, use -o {out}_result."
            )


def _names_files(value: Any) -> bool:
    """Whether it is one or more paths that exist. Any other path is sent as text."""
    paths = value if are_paths(value) else [value]
    return all(isinstance(path, Path) and expanded(path).exists() for path in paths)


def _shortened(text: str) -> str:
    short = " ".join(text[: 4 * _SHOWN_CHARS].split())
    return f"“{short}”" if len(text) <= _SHOWN_CHARS else f"“{short[:_SHOWN_CHARS]}…” ({len(text):,} characters)"
