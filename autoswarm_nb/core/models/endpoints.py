"""What this process has learned of each server, and of the models on it. Every run shares it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from .protocol import SchemaForm


@dataclass(frozen=True, slots=True)
class LearnedLimits:
    refused: frozenset[str] = frozenset()
    schema_form: SchemaForm = "schema"
    reply_limit: int | None = None


@dataclass(slots=True)
class ModelState:
    limits: LearnedLimits = field(default_factory=LearnedLimits)
    noted: set[str] = field(default_factory=set)
    """What the user has already been told about those limits."""
    is_slow: bool = False
    """It is streamed even when nobody watches, because only a stream tells a slow reply from a dead server."""
    begins_in_reasoning: bool = False
    """Its chat template writes the opening tag of its reasoning."""


@dataclass(slots=True)
class EndpointState:
    paused_until: float = 0.0
    """The end of a rate limit, by `time.monotonic`."""
    models: defaultdict[str, ModelState] = field(default_factory=lambda: defaultdict(ModelState))


states: defaultdict[str, EndpointState] = defaultdict(EndpointState)
