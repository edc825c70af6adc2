"""An MCP server as its user describes it, and the tools that it was last seen to have. Both are plain data."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from ...base.display import Displayed
from ...base.structured import JsonSchema
from ...models.connection import is_secret
from ..protocol import Approve

_LONGEST_NAME = 64
_LAUNCHER = re.compile(r"(python[\d.]*|py|node|npx|uvx?|pipx|bunx?|deno)(\.exe)?|run|-m|-y|-u", re.IGNORECASE)


class MCPServer(Displayed):
    """The tools of an MCP server: a `command` to run over stdio, or the `url` of one that speaks streamable HTTP.

    It starts on first use. `only` names the tools to offer. With `approve="writes"`, the person is asked before each
    tool that the server does not mark read-only. True asks before every tool, False before none, and a function
    `(call) -> bool` decides on every call in the person's place.

    A command runs in the folder where this object was made. It stops when idle, after an interrupt once no other run
    uses it, and when this process ends, even by `kill -9`. Values in `env`, `headers` and `url` whose names suggest a
    secret are struck from results and errors.

    Characters that providers refuse in a name become `_`. Where two tools share a name, a server's gets the server's
    name before it and then a number by its place in the list, so give `Team.load` such servers in the same order.
    Saving and loading start a server whose tools are not yet known. Its images are not kept in the run, and its audio
    is only named.
    """

    def __init__(
        self,
        *command: str | os.PathLike[str],
        url: str | None = None,
        env: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        only: Sequence[str] | None = None,
        approve: Approve | Literal["writes"] = "writes",
    ) -> None:
        _check(command, url, env, headers, approve)
        self.command = tuple(os.fspath(part) for part in command)
        self.url = url
        self.env = dict(env or {})
        self.headers = dict(headers or {})
        self.only = None if only is None else (only,) if isinstance(only, str) else tuple(only)
        self.approve = approve
        self.folder = Path.cwd()
        self.identity = os.urandom(8).hex()
        """The key by which copies of this object, as on a Dask worker, share one process."""
        self.listed: dict[str, ServerTool] = {}
        """The tools that the server last listed, by its own names for them."""

    def __str__(self) -> str:
        """A short name, without arguments, paths or queries, which may hold credentials."""
        if self.url:
            return f"MCP server {urlsplit(self.url).netloc.rpartition('@')[2]}"
        names = [PurePath(part).name for part in self.command]
        program = next((name for name in names if not _LAUNCHER.fullmatch(name)), names[0])
        return f"MCP server {names[0].partition(' ')[0] if re.search('^-| ', program) else program}"

    def __repr__(self) -> str:
        return f"<{self}>"

    @property
    def secrets(self) -> list[str]:
        address = urlsplit(self.url or "")
        named = [*self.env.items(), *self.headers.items(), *parse_qsl(address.query)]
        values = [value for name, value in named if is_secret(name)]
        passwords = re.findall(
            r"://[^/:@\s]*:([^/@\s]+)@", " ".join([self.url or "", *self.command, *self.env.values()])
        )
        return [*values, *(value.rpartition(" ")[2] for value in values), *passwords]


@dataclass(frozen=True)
class ServerTool:
    server: MCPServer
    own_name: str
    server_name: str = field(compare=False)
    description: str = field(compare=False, repr=False)
    input_schema: JsonSchema = field(compare=False, repr=False)
    read_only: bool = field(compare=False)
    known_as: str = field(default="", compare=False)
    """The name that it was given to tell it from another."""

    @property
    def name(self) -> str:
        return self.known_as or provider_name(self.own_name)

    @property
    def full_name(self) -> str:
        return provider_name(f"{self.server_name}_{self.own_name}")

    @property
    def approve(self) -> Approve:
        chosen = self.server.approve
        return not self.read_only if isinstance(chosen, str) else chosen

    @property
    def effects(self) -> bool:
        return not self.read_only or bool(self.approve)


def provider_name(name: str, suffix: str = "") -> str:
    """The nearest name that every provider takes. A long one keeps its end, where names tend to differ."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", letters) + suffix
    if len(safe) > _LONGEST_NAME or not re.match("[A-Za-z_]", safe):
        return "_" + safe[1 - _LONGEST_NAME :]
    return safe


def _check(command: Iterable[object], url: object, env: object, headers: object, approve: object) -> None:
    example = 'MCPServer("python", "server.py") or MCPServer(url="https://...")'
    if bool(command) == (url is not None):
        raise ValueError(f"Give either a command or a url, as in {example}.")
    if not all(isinstance(part, str | os.PathLike) for part in command):
        raise TypeError(f"Give each word of the command as text of its own, as in {example}.")
    if any(re.match("https?://", str(part)) for part in list(command)[:1]):
        raise ValueError("An address goes in url=.")
    if url is not None and not (isinstance(url, str) and re.match(r"https?://[^/]", url, re.IGNORECASE)):
        raise ValueError("url must begin with http:// or https://.")
    if (env and url) or (headers and command):
        raise ValueError("env goes with a command, and headers with a url.")
    for name, given in (("env", env or {}), ("headers", headers or {})):
        if not isinstance(given, Mapping):
            raise TypeError(f"{name} must be a dict, not a {type(given).__name__}.")
        if wrong := [key for key, value in given.items() if not (isinstance(key, str) and isinstance(value, str))]:
            raise TypeError(f"{name}[{wrong[0]!r}] must be text, not {type(given[wrong[0]]).__name__}.")
    if not (isinstance(approve, bool) or approve == "writes" or callable(approve)):
        raise ValueError(f'approve must be "writes", True, False or a function that takes the call, not {approve!r}.')
