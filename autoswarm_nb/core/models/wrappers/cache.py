"""Replies on disk, so that nothing is paid for twice."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...base.cautions import warn
from ...base.paths import expanded
from ...base.usage import Usage
from ..connection import scrub
from ..protocol import ImagePart, Model, ModelFault, OnText, Reply, Request, Route, ToolRequest
from . import reply_files

FORMAT = 1

_unwritable: set[Path] = set()


@dataclass(frozen=True, slots=True)
class Store:
    directory: Path
    fresh: bool = False
    """Write replies, but replay none."""

    def read(self, key: str, edition: int | None = None) -> Reply | None:
        """The stored reply, or None for one that is missing, damaged, or of another format or `edition`."""
        if self.fresh:
            return None
        try:
            entry = json.loads(reply_files.read(self.directory, key))
            stored = entry["reply"]
            if entry["format"] != FORMAT or entry["checksum"] != _digest([key, stored]):
                return None
            if edition not in (None, entry.get("edition", 0)):
                return None
            calls = tuple(ToolRequest(**call) for call in stored["tool_calls"])
            if stored["finish"] == "length" and calls and _would_run(calls[-1]):
                return None
            text, reasoning = "".join(stored["text"]), "".join(stored["reasoning"])
            return Reply(
                text,
                reasoning,
                calls,
                stored["finish"],
                Usage(),
                cached=True,
                provider_state=stored.get("carried", {}),
                probability=stored.get("probability"),
                paid=_paid(stored) if "tokens" in stored else None,
            )
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def write(self, key: str, reply: Reply, *, model: str, place: str, edition: int = 0) -> None:
        """Store a reply under `key`. Raises OSError when the disk will not take it."""
        stored: dict[str, Any] = {
            "text": reply.text.splitlines(keepends=True),
            "reasoning": reply.reasoning.splitlines(keepends=True),
            "tool_calls": [asdict(call) for call in reply.tool_calls],
            "finish": reply.finish,
        }
        if reply.provider_state:
            stored["carried"] = dict(reply.provider_state)
        if reply.probability is not None:
            stored["probability"] = reply.probability
        if reply.usage.tokens:
            stored["tokens"] = [reply.usage.input_tokens, reply.usage.output_tokens]
        if reply.usage.cost:
            stored["billed"] = [reply.usage.cost, reply.usage.cached_tokens, reply.usage.reasoning_tokens]
        entry = {"format": FORMAT, "model": model, "place": place, "reply": stored, "checksum": _digest([key, stored])}
        entry |= {"edition": edition} if edition else {}
        reply_files.write(self.directory, key, entry)

    def has_edition(self, edition: int) -> bool:
        """Whether any reply of an earlier edition is stored. The folder is searched once in a process."""
        return _has_edition(self.directory, edition)

    def discard(self, key: str) -> None:
        with suppress(OSError):
            reply_files.discard(self.directory, key)


@cache
def _has_edition(directory: Path, edition: int) -> bool:
    for path in directory.glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            entry = json.loads(path.read_bytes())
            if "reply" in entry and entry.get("edition", 0) == edition:
                return True
    return False


def _paid(stored: dict[str, Any]) -> Usage:
    (read, written), (cost, cached, reasoning) = stored["tokens"], stored.get("billed", (None, 0, 0))
    return Usage(1, read, written, cost, cached, reasoning)


def _would_run(call: ToolRequest) -> bool:
    """Whether a call that max_tokens may have cut is valid JSON. If not, it is safe to replay as the error it got."""
    try:
        json.loads(call.arguments)
    except ValueError:
        return False
    return True


Cache = bool | str | os.PathLike[str] | Store | None


def user_cache_dir() -> Path:
    if chosen := os.environ.get("AUTOSWARM_CACHE_DIR"):
        return expanded(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("autoswarm", appauthor=False) / "replies"


def open_store(cache: Cache, *, fresh: bool = False) -> Store | None:
    """The store that a `cache` setting names, if any. Its directory is made only when the first reply arrives."""
    if cache is None or cache is False:
        return None
    if isinstance(cache, Store):
        return replace(cache, fresh=True) if fresh else cache
    if cache is not True and not (isinstance(cache, str | os.PathLike) and os.fspath(cache)):
        raise ValueError(f"cache must be a directory, True for the user's cache directory, or None; not {cache!r}.")
    directory = user_cache_dir() if cache is True else expanded(cache)
    return Store(directory.absolute(), fresh)


class Cached:
    def __init__(self, model: Model, route: Route, store: Store | None) -> None:
        self._model = model
        self._route = route
        self._store = store

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        if self._store is None:
            return await self._model.complete(request, on_text)
        key = _key(self._route, request)
        if reply := self._store.read(key):
            return reply
        if hint := os.environ.get("AUTOSWARM_REPLAY_ONLY"):
            message = f"{self._store.directory} holds no reply to this request, and AUTOSWARM_REPLAY_ONLY is set."
            raise ModelFault(message if hint == "1" else f"{message} {hint}", systemic=True)
        reply = await self._model.complete(request, on_text)
        return self._keep(self._store, key, request, reply)

    def stored(self, request: Request) -> Reply | None:
        return self._store.read(_key(self._route, request)) if self._store else None

    def keep(self, request: Request, reply: Reply) -> Reply:
        """Store a reply that came in another way, as a row's part of a pack does. Returns the reply that stands."""
        if self._store is None or os.environ.get("AUTOSWARM_REPLAY_ONLY"):
            return reply
        return self._keep(self._store, _key(self._route, request), request, reply)

    def holds(self, request: Request, edition: int | None = None) -> bool:
        return self._store is not None and self._store.read(_key(self._route, request), edition) is not None

    async def forget(self, request: Request) -> None:
        """Drop a reply that proved useless, so that the next run asks again instead of replaying the failure."""
        if self._store is not None and not os.environ.get("AUTOSWARM_REPLAY_ONLY"):
            self._store.discard(_key(self._route, request))

    def _keep(self, store: Store, key: str, request: Request, reply: Reply) -> Reply:
        # The same request was open twice, as for two equal rows. The first reply stands, or a replay would differ.
        if first := store.read(key):
            return replace(
                first, usage=reply.usage, notes=reply.notes, headroom=reply.headroom, cached=False, paid=None
            )
        # Written without an await, so that no interrupt can come between paying for a reply and keeping it.
        place = scrub(request.place, self._route.secrets)
        try:
            store.write(key, reply, model=self._route.name, place=place, edition=request.edition)
        except OSError as error:
            note = f"Replies cannot be saved in {store.directory} ({error.strerror}), so a new run pays for them again."
            if store.directory not in _unwritable:
                _unwritable.add(store.directory)
                with suppress(RuntimeWarning):  # Even where warnings are errors, the paid reply must get through.
                    warn(note, RuntimeWarning)
            return replace(reply, notes=(*reply.notes, note))
        return reply


def _key(route: Route, request: Request) -> str:
    """The request's cache key. It is spelled out field by field, because every stored reply is lost if it changes."""
    return _digest(
        {
            "model": route.name,
            "endpoint": route.endpoint,
            "settings": {name: value for name, value in route.settings.items() if name != "max_retries"},
            "messages": list(request.messages),
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            # As text, because the order of the properties is the order in which the model writes them.
            "schema": json.dumps(request.schema),
            "tools": [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in request.tools
            ],
            "must_answer": request.must_answer,
            "place": request.place,
            **({"logprobs": True} if request.weighed else {}),
        }
    )


def _digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=_in_a_key)
    return sha256(text.encode()).hexdigest()[:32]


def _in_a_key(value: object) -> object:
    return {"image": value.digest} if isinstance(value, ImagePart) else type(value).__name__
