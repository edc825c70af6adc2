"""Editions, by which requests can improve while the replies that people have paid for still replay.

An edition is all that shapes a step's requests: prompts, descriptions of data, tools and schemas. The rest of the code
writes only the latest. An earlier one is a function from that to what its release would have sent.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..base.structured import JsonSchema
from ..models.protocol import Route
from .prompt import Prompt
from .source import Source, Tools

LATEST = 1
"""The current edition's number, stored with each reply. A reply stored without one counts as 0."""


@dataclass(frozen=True, slots=True)
class StepInput:
    """All that one step's requests are made from."""

    prompt: Prompt
    schema: JsonSchema | None
    tools: Tools
    source: Source
    route: Route


@dataclass(frozen=True, slots=True)
class Edition:
    number: int
    rewind: Callable[[StepInput], Iterator[StepInput]]
    """Each way in which its release could have asked for the step, the likeliest first."""
    is_costly: Callable[[StepInput], bool] = lambda step: False
    """Whether to rewind the step takes so long that the cache is first searched for any reply of this edition."""
