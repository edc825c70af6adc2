"""Loads litellm off the event loop, and keeps it from downloading, printing or reading a .env file on our account."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from ..connection import NO_KEY, environment_headers, environment_keys

_WHILE_IMPORTING = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}

_QUIET = ("suppress_debug_info", "disable_hf_tokenizer_download")

_calls_in_flight = 0
_users_choices: dict[str, object] = {}


@cache
def start_import() -> Future[Any]:
    imported: Future[Any] = Future()
    imported.set_running_or_notify_cancel()  # so that one cancelled call does not cancel it for all

    def load() -> None:
        try:
            imported.set_result(_import())
        except Exception as error:
            start_import.cache_clear()
            imported.set_exception(error)

    threading.Thread(target=load, name="autoswarm-import-litellm", daemon=True).start()
    return imported


@contextmanager
def quiet(litellm: Any) -> Iterator[None]:
    """Turn off litellm's banner and downloads. The switches are global, so they go back when our last call ends."""
    global _calls_in_flight
    if not _calls_in_flight:
        _users_choices.update({name: getattr(litellm, name) for name in _QUIET})
        vars(litellm).update(dict.fromkeys(_QUIET, True))
    _calls_in_flight += 1
    try:
        yield
    finally:
        _calls_in_flight -= 1
        if not _calls_in_flight:
            vars(litellm).update(_users_choices)


def trust_the_system() -> None:
    """Have litellm trust what the direct route trusts, where it would trust certifi alone.

    It takes no TLS context for Azure, so its default one is replaced. SSL_VERIFY still overrules that.
    """
    import certifi

    from . import certificates

    contexts = getattr(import_module("litellm.llms.custom_httpx.http_handler"), "_ssl_context_cache", {})
    contexts[certifi.where(), None, None, False] = certificates.context()


def without_openais_headers(litellm: Any, provider: str, connection: Mapping[str, Any]) -> Mapping[str, Any]:
    """Blank OPENAI_CUSTOM_HEADERS, which OpenAI's SDK sends to every server that litellm reaches through it."""
    given = connection.get("extra_headers", {})
    stray = [name for name in environment_headers("openai") if name.lower() not in map(str.lower, given)]
    if not stray or provider not in ("openai", "azure", *litellm.openai_compatible_providers):
        return connection
    key = connection.get("api_key") or next(iter(environment_keys(provider)), "")
    own = {"api-key": key} if provider == "azure" else {"authorization": f"Bearer {key or NO_KEY}"}
    return {**connection, "extra_headers": {**{name: own.get(name.lower(), "") for name in stray}, **given}}


def _import() -> Any:
    added = {name: value for name, value in _WHILE_IMPORTING.items() if name not in os.environ}
    os.environ.update(added)
    try:
        litellm = import_module("litellm")
        # litellm would fetch this table from GitHub during the first call to Anthropic.
        import_module("litellm.anthropic_beta_headers_manager").reload_beta_headers_config()
        # The first call would import these on the event loop, and hold up interrupts meanwhile.
        import_module("openai.resources")
    finally:
        for name in added:
            os.environ.pop(name, None)
    # litellm prepares a request on a thread. A call that is cancelled just then leaves its coroutine unstarted.
    warnings.filterwarnings("ignore", r"coroutine '\w+\.(acompletion|async_)\w*' was never awaited", RuntimeWarning)
    # This finalizer sets context variables, only to tidy log ids. Python 3.11 can collect garbage in the middle of
    # setting another one, and then dies of a segmentation fault.
    if sys.version_info < (3, 12) and "__del__" in vars(litellm.CustomStreamWrapper):
        del litellm.CustomStreamWrapper.__del__
    return litellm
