"""The route for `local` model names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..llm_args import settings_in, wire_args
from ..protocol import Model, ModelFault, OnText, Price, Reply, Request, Route, Traits
from .catalog import CONTEXT_WINDOW, LocalModel, Published, find
from .code_first import CodeFirst
from .server import Address, server_for
from .tool_choice import ToolsBySchema

Transport = Callable[[Address, dict[str, Any]], Model]
"""Makes the client for a running server, given the arguments that go into each request."""

_FREE = Price(0.0, 0.0)
_TIMEOUT_SECONDS = 3600
"""Long, since a slow processor reads a full window for many minutes before it writes a word."""


def _direct(address: Address, args: dict[str, Any]) -> Model:
    from ..wire.direct import DirectModel

    return DirectModel(
        model="local",
        api_base=address.api_base,
        api_key=address.api_key,
        args=args,
        price=_FREE,
        use_proxy=False,
        keep_bounds=True,
    )


def local_route(model_name: str, llm_args: Mapping[str, Any], transport: Transport = _direct) -> Route:
    """The route for a `local` name. Nothing is downloaded or loaded before the first call."""
    model = find(model_name)
    window = llm_args.get("context_window") or CONTEXT_WINDOW
    if isinstance(model, Published) and window > model.longest_window:
        raise ValueError(f"The context_window of {model.name!r} is at most {model.longest_window}, not {window}.")
    args = {
        **wire_args(llm_args),
        "timeout": llm_args.get("timeout") or _TIMEOUT_SECONDS,
        # llama.cpp hangs up after a stream without saying so, which would break the next call on that connection.
        "extra_headers": {"Connection": "close"},
    }
    embedded = _Embedded(model, window, args, transport)
    return Route(
        name=model.name,
        model=CodeFirst(embedded) if model.profile.queries_as_code else ToolsBySchema(embedded),
        traits=Traits(
            gives_logprobs=True,
            billions=model.download_bytes / 2e9 if isinstance(model, Published) else None,  # two bytes a weight
            context_window=window,
            max_output_tokens=window // 2,
            price=_FREE,
            profile=model.profile,
            keeps_bounds=True,
            sees_images=False,
            needs_current_tools=True,
        ),
        provider="llama.cpp",
        endpoint="embedded",
        settings=settings_in(llm_args),
    )


@dataclass(frozen=True, slots=True)
class _Embedded:
    model: LocalModel
    window: int
    args: dict[str, Any]
    transport: Transport

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        profile = self.model.profile
        args = {**profile.sampling, **({} if request.schema else profile.prose_sampling), **self.args}
        if request.grammar:
            args = {**self.args, "grammar": request.grammar}
        if request.temperature is None:
            request = replace(request, temperature=profile.temperature)
        server = server_for(self.model.path, self.window)
        async with server.turn:
            client = self.transport(await server.address(self.model), args)
            try:
                # Always streamed, because llama.cpp sees at once that a stream was closed, and stops generating.
                return await client.complete(request, on_text or (lambda _: None))
            except ModelFault as fault:
                if fault.status is None and await server.died():
                    raise await server.failure(self.model) from fault
                raise
