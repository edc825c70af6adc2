"""What a run's context becomes: text for the prompts, and tools to compute on the rest."""

from __future__ import annotations

from dataclasses import dataclass

from ..tools.function import Function


@dataclass(frozen=True)
class PreparedContext:
    text: str = ""
    tools: tuple[Function, ...] = ()
