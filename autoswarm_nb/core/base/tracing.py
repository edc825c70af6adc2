"""Spans through the OpenTelemetry API. They go where the user's tracer provider sends them, and nowhere else."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from .usage import Usage

if TYPE_CHECKING:
    from opentelemetry import trace

_CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ENVIRONMENT_NAMES_A_PROVIDER = "OTEL_PYTHON_TRACER_PROVIDER" in os.environ

PROVIDER_NAMES = {
    "gemini": "gcp.gemini",
    "vertex_ai": "gcp.vertex_ai",
    "bedrock": "aws.bedrock",
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "mistral": "mistral_ai",
    "xai": "x_ai",
    "watsonx": "ibm.watsonx.ai",
    "cohere_chat": "cohere",
}
"""OpenTelemetry's names for providers, where they differ from litellm's."""


class Span:
    """The few things that we record on a span. Without one to record on, it does nothing."""

    def __init__(self, span: trace.Span | None = None) -> None:
        self._span = span if span is not None and span.is_recording() else None
        self.is_recording = self._span is not None

    def set(self, name: str, value: str | float) -> None:
        if self._span is not None:
            self._span.set_attribute(name, value)

    def usage(self, usage: Usage) -> None:
        if self._span is None:
            return
        self.set("gen_ai.usage.input_tokens", usage.input_tokens)
        self.set("gen_ai.usage.output_tokens", usage.output_tokens)
        if usage.cached_tokens:
            self.set("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens)
        if usage.reasoning_tokens:
            self.set("gen_ai.usage.reasoning.output_tokens", usage.reasoning_tokens)
        self.set("autoswarm.usage.calls", usage.calls)
        if usage.cost is not None:
            self.set("autoswarm.usage.cost", usage.cost)

    def content(self, name: str, messages: Any) -> None:
        """Record prompts or outputs, if the user asked for that."""
        if self._span is None or os.environ.get(_CAPTURE_VARIABLE, "").lower() not in ("true", "span_only"):
            return
        rows = [{"role": m["role"], "parts": [{"type": "text", "content": m.get("content") or ""}]} for m in messages]
        self.set(name, json.dumps(rows, ensure_ascii=False))


_UNTRACED = nullcontext(Span())
_is_paused = ContextVar("is_paused", default=False)


@contextmanager
def paused() -> Iterator[None]:
    """Record no spans, for a trial run that does no work."""
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


def span(name: str, attributes: Mapping[str, str | float], *, client: bool = False) -> AbstractContextManager[Span]:
    if _is_paused.get():
        return _UNTRACED
    # Whoever set a tracer provider has imported the API, so nobody else pays for that import.
    if "opentelemetry.trace" not in sys.modules and not _ENVIRONMENT_NAMES_A_PROVIDER:
        return _UNTRACED
    from opentelemetry import trace

    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return _UNTRACED
    return _traced(name, attributes, client)


@contextmanager
def _traced(name: str, attributes: Mapping[str, str | float], client: bool) -> Iterator[Span]:
    from opentelemetry import trace

    with trace.get_tracer("autoswarm_nb").start_as_current_span(
        name,
        kind=trace.SpanKind.CLIENT if client else trace.SpanKind.INTERNAL,
        attributes=attributes,
        record_exception=False,  # an error's text can quote a prompt or a reply
        set_status_on_exception=False,
    ) as current:
        try:
            yield Span(current)
        except BaseException as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise
