"""The route for `local` model names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..protocol import Model, ModelFault, OnText, Price, Reply, Request, Route, Traits
from .catalog import CONTEXT_WINDOW, SmolLM2, Source, find
from .server import Address, server_for
from .tool_choice import ToolsBySchema

Transport = Callable[[Address, dict[str, Any]], Model]
"""Makes the client for a running server, given the arguments that go into each request."""

_FREE = Price(0.0, 0.0)
_NOT_FOR_THE_SERVER = frozenset({"api_key", "api_base", "base_url", "transport"})
_SAMPLING = {"min_p": 0.1}
# DRY resists repeating a long run of tokens, which is how a small model loops. A digit ends a run and is never held
# back, so that figures are still quoted exactly.
_AGAINST_LOOPS = {
    "dry_multiplier": 0.8,
    "dry_allowed_length": 8,
    "dry_penalty_last_n": 256,
    "dry_sequence_breakers": list("0123456789"),
}


def _direct(address: Address, args: dict[str, Any]) -> Model:
    from ..direct import DirectModel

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
    """Resolve the name. Nothing is downloaded or loaded before the first call."""
    source = find(model_name)
    settings = {name: value for name, value in llm_args.items() if name not in _NOT_FOR_THE_SERVER}
    return Route(
        name=source.name,
        model=ToolsBySchema(_Embedded(source, settings, transport)),
        traits=Traits(CONTEXT_WINDOW, CONTEXT_WINDOW // 4, _FREE, small=isinstance(source, SmolLM2)),
        provider="llama.cpp",
        endpoint="embedded",
        settings=settings,
    )


class _Embedded:
    def __init__(self, source: Source, settings: dict[str, Any], transport: Transport) -> None:
        self._source = source
        self._settings = settings
        self._transport = transport

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        server = server_for(self._source.path)
        async with server.turn:
            client = self._transport(await server.address(self._source), self._args(request))
            try:
                # Always streamed, because llama.cpp sees at once that a stream was closed, and stops generating.
                return await client.complete(request, on_text or (lambda _: None))
            except ModelFault as fault:
                if fault.status is None and await server.died():
                    raise await server.failure(self._source) from fault
                raise

    def _args(self, request: Request) -> dict[str, Any]:
        if not isinstance(self._source, SmolLM2):
            return dict(self._settings)
        # JSON repeats its keys by design, and its bounds end it.
        return _SAMPLING | ({} if request.schema else _AGAINST_LOOPS) | self._settings
