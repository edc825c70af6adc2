"""What a run's context becomes: text for the prompts, and tools to compute on the rest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..tools.function import Function


@dataclass(frozen=True)
class PreparedContext:
    text: str = ""
    tools: tuple[Function, ...] = ()


def prepare(context: Mapping[str, Any] | PreparedContext | None, *, small: bool) -> PreparedContext:
    if isinstance(context, PreparedContext):
        return context
    if context is None:
        return PreparedContext()
    from .load import material_of  # loads DuckDB

    return material_of(context, small=small)
