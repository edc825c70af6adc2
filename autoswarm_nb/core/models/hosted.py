"""The litellm route, for every provider that needs its own protocol."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from functools import cache
from importlib import import_module
from typing import Any

from . import faults
from .chat import ReplyBuilder, parameters
from .connection import KEY_VARIABLES, environment_keys, secrets_in
from .llm_args import headers_in, wire_args
from .protocol import ModelFault, OnText, Price, Reply, Request

_IMPORT_SETTINGS = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}


class HostedModel:
    def __init__(
        self,
        *,
        model: str,
        provider: str = "openai",
        api_base: str = "",
        api_key: str | None = None,
        args: Mapping[str, Any] | None = None,
        price: Price | None = None,
        use_proxy: bool = True,
        keep_bounds: bool = False,
    ) -> None:
        args = args or {}
        self._model = model
        self._provider = provider
        self._args = wire_args(args)
        given = {"api_base": api_base, "api_key": api_key, "extra_headers": headers_in(args)}
        self._connection = {name: value for name, value in given.items() if value}
        self._secrets = (*secrets_in({**args, **given}), *environment_keys(provider))
        self._price = price
        self._keep_bounds = keep_bounds

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        if self._provider in KEY_VARIABLES and not self._connection and not environment_keys(self._provider):
            raise faults.missing_key(KEY_VARIABLES[self._provider][0])
        litellm = await asyncio.wrap_future(start_import())
        body = parameters(request, self._args, stream=False, keep_bounds=self._keep_bounds)
        builder = ReplyBuilder(self._model, request, on_text, self._secrets)
        try:
            response = await litellm.acompletion(model=self._model, max_retries=0, **self._connection, **body)
        except Exception as error:
            fault: ModelFault = faults.from_response(
                getattr(error, "status_code", 500), str(error), sent=body, secrets=self._secrets
            )
        else:
            builder.add(response.model_dump())
            return builder.reply(self._price)
        raise fault


@cache
def start_import() -> Future[Any]:
    imported: Future[Any] = Future()
    imported.set_running_or_notify_cancel()

    def load() -> None:
        for name, value in _IMPORT_SETTINGS.items():
            os.environ.setdefault(name, value)
        imported.set_result(import_module("litellm"))

    threading.Thread(target=load, daemon=True).start()
    return imported
