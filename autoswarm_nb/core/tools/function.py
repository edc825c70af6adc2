"""Plain functions as tools: the schema comes from the type hints, and the description from the docstring."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any, NoReturn, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo

from ..base import loop
from ..base.errors import DesignError
from ..base.structured import as_text, describe
from ..models.connection import is_secret
from ..models.protocol import ToolSchema
from .protocol import ToolOutput, WrongArguments

Function = Callable[..., Any]

_NAME_THAT_PROVIDERS_TAKE = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class MissingTool:
    """Holds the place of a function that a loaded run used, so that the run can be read without it."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self) -> NoReturn:
        name = self.__name__
        raise DesignError(f"The team uses the tool {name!r}, which was not given. Load the run with tools=[{name}].")


class FunctionTool:
    def __init__(self, function: Function) -> None:
        if isinstance(function, MissingTool):
            function()
        self.function = function
        self.name = name_of(function)
        self._parameters = [
            parameter
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            # What a partial has bound is the user's choice, and perhaps a secret.
            and parameter.name not in getattr(function, "keywords", ())
        ]
        try:
            hints = get_type_hints(_unwrapped(function), include_extras=True)
            # Aliases let a parameter have a name that Pydantic keeps for itself, such as `schema`.
            fields: dict[str, Any] = {
                f"p{i}": _field(p, hints.get(p.name, Any)) for i, p in enumerate(self._parameters)
            }
            self._arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
            parameters = self._arguments.model_json_schema()
        except (PydanticUserError, NameError) as error:
            raise TypeError(
                f"The tool {self.name} has a parameter that a model cannot write as JSON. Use types such as str, int, "
                f"list or a Pydantic model. ({str(error).split('. ')[0]})"
            ) from None
        for name, described in parameters["properties"].items():
            if is_secret(name):
                described.pop("default", None)
        self.schema = ToolSchema(self.name, inspect.getdoc(_unwrapped(function)) or "", parameters)

    async def call(self, arguments: str) -> ToolOutput:
        bound = self._bind(arguments)
        result = bound() if inspect.iscoroutinefunction(bound) else await loop.in_thread(bound)
        result = await result if inspect.isawaitable(result) else result
        return result if isinstance(result, ToolOutput) else ToolOutput(_rendered(result))

    def _bind(self, arguments: str) -> Callable[[], Any]:
        try:
            checked = self._arguments.model_validate_json(arguments)
        except ValueError as error:
            raise WrongArguments(describe(error)) from None
        positional, named = [], {}
        for parameter, (field, value) in zip(self._parameters, checked, strict=True):
            if field not in checked.model_fields_set and not isinstance(parameter.default, FieldInfo):
                value = parameter.default  # itself, where Pydantic would hand over a copy
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[parameter.name] = value
        return partial(self.function, *positional, **named)


def name_of(function: Function) -> str:
    if not callable(function):
        raise TypeError(f"A tool must be a function, not {function!r}.")
    name = str(getattr(function, "__name__", None) or getattr(_unwrapped(function), "__name__", ""))
    if not _NAME_THAT_PROVIDERS_TAKE.fullmatch(name):
        raise ValueError(f"A tool needs a name of ASCII letters, digits and _, not {name!r}. Define it with `def`.")
    return name


def by_name(functions: Iterable[Function] | None) -> dict[str, Function]:
    if callable(functions):
        raise TypeError("tools must be a list of functions, such as tools=[lookup].")
    named: dict[str, Function] = {}
    for function in functions or ():
        if named.setdefault(name := name_of(function), function) != function:
            raise ValueError(f"Two tools are named {name!r}. Rename one.")
    return named


def _field(parameter: inspect.Parameter, hint: Any) -> tuple[Any, Any]:
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[hint, Field(alias=parameter.name)], default


def _unwrapped(function: Function) -> Function:
    return function.func if isinstance(function, partial) else function


def _rendered(result: Any) -> str:
    if hasattr(result, "to_csv"):  # the text of a frame hides its middle rows and columns
        return str(result.to_csv())
    if hasattr(result, "write_csv"):
        return str(result.write_csv())
    return as_text(result)
