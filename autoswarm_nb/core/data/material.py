"""What a run's context becomes: text for the prompts, and tools to compute on the rest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..tools import Function


@dataclass(frozen=True)
class Material:
    text: str = ""
    tools: tuple[Function, ...] = ()


def prepare(context: Mapping[str, Any] | Material | None, *, small: bool) -> Material:
    if isinstance(context, Material):
        return context
    if context is None:
        return Material()
    from .context import material_of  # loads DuckDB

    return material_of(context, small=small)
