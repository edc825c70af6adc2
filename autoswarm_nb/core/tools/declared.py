"""The `tool` decorator, which gives a function a name, a description, effects or a need for approval."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import MethodType
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

from ..base.display import Displayed
from .protocol import Approve, Function

P = ParamSpec("P")
R = TypeVar("R")

_NAME_THAT_PROVIDERS_TAKE = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True, eq=False)
class Declared(Displayed, Generic[P, R]):
    """A function with what `tool` said of it. Your own code calls it as before, with no approval and no record."""

    function: Callable[P, R]
    name: str
    description: str
    effects: bool
    approve: Approve
    language: str = ""
    """Of a built-in tool whose first argument is code."""

    def __post_init__(self) -> None:
        vars(self).update(__name__=self.name, __doc__=self.description, __wrapped__=self.function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else replace(self, function=MethodType(self.function, instance))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declared) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<tool {self.name}{', with approval' if self.approve else ', with effects' if self.effects else ''}>"

    def around(self, function: Function) -> Self:
        """The same declaration, for a partial or a wrapper of this tool."""
        own = vars(function).get("__doc__") if isinstance(function, partial) else function.__doc__
        description = inspect.cleandoc(own) if own else self.description
        return replace(self, function=function, name=getattr(function, "__name__", self.name), description=description)


@overload
def tool(
    function: Callable[P, R],
    *,
    name: str | None = None,
    description: str | None = None,
    effects: bool = False,
    approve: Approve = False,
) -> Declared[P, R]: ...


@overload
def tool(
    *, name: str | None = None, description: str | None = None, effects: bool = False, approve: Approve = False
) -> Callable[[Callable[P, R]], Declared[P, R]]: ...


def tool(
    function: Any = None,
    *,
    name: str | None = None,
    description: str | None = None,
    effects: bool = False,
    approve: Approve = False,
) -> Any:
    """Say more of a function than its signature does. Also works as `@tool` or `@tool(...)`.

    What a `functools.partial` has bound is hidden from the model. Your own calls need no approval and leave no record.

    With `effects`, a call changes the world: its result is kept with the replies, and a replay does not run it again.
    `approve=True` asks the person first, and a function `(call) -> bool` decides in their place. Either implies
    `effects`.
    """
    if function is None:
        return partial(tool, name=name, description=description, effects=effects, approve=approve)
    if not (isinstance(approve, bool) or callable(approve)):
        raise TypeError(f"approve must be True, False or a function that takes the call, not {approve!r}.")
    if not isinstance(description, str | None):
        raise TypeError(f"description must be text, not {type(description).__name__}.")
    known = _as_declared(function)
    approve = approve or known.approve
    return replace(
        known,
        name=_checked_name(known.name if name is None else name),
        description=known.description if description is None else description,
        effects=bool(effects or approve or known.effects),
        approve=approve,
    )


def written_as_code(function: Function, language: str) -> Declared[..., Any]:
    return replace(_as_declared(function), language=language)


def declared(function: Function) -> Declared[..., Any]:
    known = _as_declared(function)
    _checked_name(known.name)
    return known


def _as_declared(function: Function) -> Declared[..., Any]:
    if isinstance(function, Declared):
        return function
    if not callable(function):
        raise TypeError(f"A tool must be a function or an MCPServer, not {function!r}.")
    inner = function.func if isinstance(function, partial) else getattr(function, "__wrapped__", None)
    base = _as_declared(inner) if callable(inner) else None
    if base is not None and (base.effects or isinstance(function, partial)):  # wrapping must not shed the need to ask
        return base.around(function)
    return Declared(function, str(getattr(function, "__name__", "")), inspect.getdoc(function) or "", False, False)


def _checked_name(name: object) -> str:
    if not (isinstance(name, str) and _NAME_THAT_PROVIDERS_TAKE.fullmatch(name)):
        raise ValueError(
            f"A tool needs a name of ASCII letters, digits and _, not {name!r}. "
            'Define it with `def`, or name it with tool(function, name="...").'
        )
    return name
