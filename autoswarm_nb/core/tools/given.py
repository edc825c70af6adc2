"""The tools that a user gives, and the names under which a model and a team file know them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NoReturn

from ..base.errors import DesignError
from ..base.remedies import Advice, Remedy
from .declared import Declared, declared
from .mcp.server import MCPServer, ServerTool, provider_name
from .protocol import Function
from .python import NAME as PYTHON

GivenTool = Function | MCPServer | ServerTool
SingleTool = Function | ServerTool


class MissingTool:
    """Holds the place of a tool that a loaded run used, so that the run can be read without it."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self) -> NoReturn:
        name = self.__name__
        cause = f"The team uses the tool {name!r}, which was not given. "
        raise DesignError(Advice(cause, how_to_give(name)))


def how_to_give(name: str) -> Advice:
    return Advice(Remedy.GIVE_PYTHON if name == PYTHON else Remedy.GIVE_TOOL, ".", name=name)


def checked(tools: Iterable[GivenTool] | None) -> list[GivenTool]:
    """The tools without duplicates, refusing two of one name. It starts no server."""
    if callable(tools) or isinstance(tools, MCPServer | str):
        raise TypeError("tools must be a list of functions and servers, such as tools=[lookup].")
    found: dict[object, GivenTool] = {}
    for given in tools or ():
        key = given if isinstance(given, MCPServer | ServerTool) else name_of(given)
        if found.setdefault(key, given) != given:
            raise ValueError(f'Two tools are named {key!r}. Rename one, as with tool(function, name="...").')
    return list(found.values())


def by_name(tools: Iterable[GivenTool] | None) -> dict[str, SingleTool]:
    """The single tools by name. A server that has never been started has none yet."""
    return {name: single for single, name in _named(checked(tools))}


def by_any_name(tools: Iterable[GivenTool] | None) -> dict[str, SingleTool]:
    """Like `by_name`, and with each server's tool also under its full name, which a saved file may use."""
    named = by_name(tools)
    in_full = (replace(tool, known_as=tool.full_name) for tool in named.values() if isinstance(tool, ServerTool))
    return {tool.name: tool for tool in in_full} | named


def names_of(tools: Iterable[GivenTool] | None, among: Iterable[GivenTool] = ()) -> list[str]:
    """The names that a model sees for the tools, made distinct from those of the tools in `among`."""
    own = list(singles(tools))
    names = {single: name for single, name in _named([*among, *own]) if isinstance(single, ServerTool)}
    return [names[single] if isinstance(single, ServerTool) else declared(single).name for single in own]


def labels_of(tools: Iterable[GivenTool] | None) -> list[str]:
    """The names to show a person. They do not depend on whether a server has been started."""
    return [
        str(given) if isinstance(given, MCPServer) else given.name if isinstance(given, ServerTool) else name_of(given)
        for given in tools or ()
    ]


def name_of(function: Function) -> str:
    return declared(function).name


def singles(tools: Iterable[GivenTool] | None) -> Iterator[SingleTool]:
    for given in tools or ():
        if isinstance(given, MCPServer):
            yield from given.listed.values()
        elif isinstance(given, ServerTool):  # as it is now, since a server may have been restarted
            yield replace(given.server.listed.get(given.own_name, given), known_as=given.known_as)
        else:
            yield given


def source_of(given: GivenTool) -> Function | MCPServer:
    return given.server if isinstance(given, ServerTool) else given


def servers_in(tools: Iterable[GivenTool] | None) -> list[MCPServer]:
    return list(dict.fromkeys(source for source in map(source_of, tools or ()) if isinstance(source, MCPServer)))


def stand_ins(tools: Iterable[GivenTool] | None) -> list[GivenTool]:
    """The tools, with a `MissingTool` for those not to be pickled: a server's (credentials) and declared ones."""
    return [
        MissingTool(name) if isinstance(single, ServerTool | Declared) else single
        for single, name in _named(tools or ())
    ]


def has_effects(single: SingleTool) -> bool:
    return (single if isinstance(single, ServerTool) else declared(single)).effects


def description_of(single: SingleTool) -> str:
    return (single if isinstance(single, ServerTool) else declared(single)).description


def _named(tools: Iterable[GivenTool]) -> Iterator[tuple[SingleTool, str]]:
    """Each single tool with a distinct name. On a clash, a server's tool gets the server's name before its own."""
    every = list(
        {single if isinstance(single, ServerTool) else id(single): single for single in singles(tools)}.values()
    )
    uses = Counter(labels_of(every))
    taken = {name for name, times in uses.items() if times == 1} | set(labels_of(filter(callable, every)))
    for single in every:
        if not isinstance(single, ServerTool):
            yield single, name_of(single)
        elif uses[single.name] == 1:
            yield single, single.name
        else:
            numbered = (provider_name(single.full_name, f"_{n}" if n > 1 else "") for n in count(1))
            taken.add(name := next(name for name in numbered if name not in taken))
            yield replace(single, known_as=name), name
