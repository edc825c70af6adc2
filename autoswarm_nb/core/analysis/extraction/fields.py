"""Which parts of an answer were taken from the text, and which are a model's labels, flags and summaries."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel
from typing_extensions import is_typeddict

from .row_text import Value

WHOLE_ANSWER = "answer"

_IN_ITS_OWN_WORDS = re.compile(
    r"(?:^| )(?:summary|gist|overview|reason|reasoning|rationale|explanation|justification|comment|note|translation"
    r"|label|tag|category|categories|class|classification|kind|type|topic|theme|sentiment|tone|intent|language"
    r"|priority|urgency|confidence|probability)s?$|^(?:summary|score|rating)\b|sentiment score"
)
_DESCRIBED_AS_A_SUMMARY = re.compile(r"summar|own words|in (?:one|a) sentence", re.IGNORECASE)
_NOTHING = ("", "-", "n/a", "none", "null", "unknown", "not stated", "not specified", "not found", "not given")


@dataclass(frozen=True)
class Extracted:
    path: str
    """Such as `items[2].amount`."""
    value: Value

    @property
    def parent(self) -> str:
        return self.path.rpartition(".")[0]

    @property
    def words(self) -> list[str]:
        """Those of the field's own name."""
        return _words(re.sub(r"\[\d+]", "", self.path).rpartition(".")[2])


def extracted_from(value: Any, kind: Any, path: str = "") -> Iterator[Extracted]:
    """The values of an answer of that type which should stand in the text."""
    if isinstance(value, RootModel):
        yield from extracted_from(value.root, type(value).model_fields["root"].annotation, path)
    elif isinstance(value, Mapping | BaseModel) or dataclasses.is_dataclass(value):
        for name, part, part_kind, description in _parts(value, kind):
            if not _is_the_models_own(name, description):
                yield from extracted_from(part, part_kind, f"{path}.{name}".removeprefix("."))
    elif isinstance(value, list | tuple | set | frozenset):
        for index, item in enumerate(sorted(value, key=str) if isinstance(value, set | frozenset) else value):
            yield from extracted_from(item, kind, f"{path or WHOLE_ANSWER}[{index}]")
    elif not (value is None or isinstance(value, bool | Enum | timedelta) or _is_a_choice(value, kind)):
        if isinstance(value, int | float | Decimal):
            number = Decimal(str(value))
            yield Extracted(path or WHOLE_ANSWER, number if number.is_finite() else str(value))
        elif isinstance(value, date | time):
            yield Extracted(path or WHOLE_ANSWER, value)
        elif str(value).strip().casefold() not in _NOTHING:
            yield Extracted(path or WHOLE_ANSWER, str(value))


def _parts(value: Any, kind: Any) -> Iterator[tuple[str, Any, Any, str]]:
    """The name, value, type and description of each part of a record or a dict."""
    if not isinstance(value, Mapping):
        yield from ((name, getattr(value, name), *field) for name, field in _fields(type(value)).items())
        return
    fields = {name: field for one in _within(kind) for name, field in _fields(one).items()}
    for name, part in value.items():
        yield str(name), part, *fields.get(name, (kind, ""))


def looked_for(kind: Any, path: str = "", outer: tuple[Any, ...] = ()) -> dict[str, bool]:
    """Each field of a schema, and whether its value is looked for."""
    found: dict[str, bool] = {}
    for one in _within(kind):
        if one in outer:  # a schema that holds itself
            continue
        if not (fields := _fields(one)):
            is_a_choice = get_origin(one) is Literal or (
                isinstance(one, type) and issubclass(one, bool | Enum | timedelta)
            )
            found[path or WHOLE_ANSWER] = found.get(path or WHOLE_ANSWER, False) or not is_a_choice
        for name, (part, description) in fields.items():
            inner = f"{path}.{name}".removeprefix(".")
            found |= {inner: False} if _is_the_models_own(name, description) else looked_for(part, inner, (*outer, one))
    return found


def _within(kind: Any) -> Iterator[Any]:
    """The types that a union, a list or the values of a dict are made of."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and issubclass(kind, RootModel):
        yield from _within(kind.model_fields["root"].annotation)
    elif origin is Annotated:
        yield from _within(arguments[0])
    elif arguments and origin is not Literal:
        for argument in arguments[1:] if origin in (dict, Mapping) else arguments:
            yield from _within(argument)
    elif kind not in (NoneType, ...):
        yield kind


def _fields(kind: Any) -> dict[str, tuple[Any, str]]:
    """The type and the description of each field of a model, a dataclass or a typed dict."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {name: (field.annotation, field.description or "") for name, field in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind) or is_typeddict(kind):
        return {name: (hint, "") for name, hint in get_type_hints(kind).items()}
    return {}


def _is_a_choice(value: object, kind: Any) -> bool:
    """Whether the schema itself offers this value. A model may hold an enum's value in place of the member."""
    return any(
        value in get_args(one) or (isinstance(one, type) and issubclass(one, Enum) and value in [m.value for m in one])
        for one in _within(kind)
    )


def _is_the_models_own(name: str, description: str) -> bool:
    return bool(_IN_ITS_OWN_WORDS.search(" ".join(_words(name))) or _DESCRIBED_AS_A_SUMMARY.search(description))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
