"""Texts as vectors of their meaning. Each is worked out once, and kept with the replies if there is a cache."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...models.local.encoders import DIMENSIONS, ENCODERS, LoadedEncoder
from ...models.local.files import install
from ...models.protocol import ModelFault
from ...models.wrappers.cache import Store

Vectors = NDArray[np.float32]

STORED_AS = "vectors-1.sqlite"
_TEXTS_AT_ONCE = 900
"""Under the 999 values that an old SQLite takes in one query. An interrupt loses at most this many."""
_MOST_REMEMBERED = 200_000
_SECONDS_BETWEEN_TRIES = 300

_remembered: dict[bytes, bytes] = {}
_failures: dict[Path, tuple[float, str]] = {}
_loading = threading.Lock()


class NoEncoder(Exception):
    """The embedding model cannot be had. The message says why."""


class TurnedOff(NoEncoder):
    """The user wants no embedding model."""


def embed(texts: Sequence[str], encoder: str, store: Store | None = None) -> Vectors:
    """A row of length 1 for each text. Only its first 256 tokens are read. It may download the model, and says so."""
    if os.environ.get("AUTOSWARM_EMBEDDINGS", "").lower() in ("off", "0", "false", "no"):
        raise TurnedOff("AUTOSWARM_EMBEDDINGS is off.")
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        packed = _packed_vectors(texts[start : start + _TEXTS_AT_ONCE], encoder, store)
        rows = np.frombuffer(b"".join(packed), np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
        vectors[start : start + len(rows)] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return vectors


def _packed_vectors(texts: Sequence[str], encoder: str, store: Store | None) -> list[bytes]:
    """The store comes first, since another machine's rounding may differ and recorded prompts depend on it."""
    keys = [blake2b(f"{encoder}\n{text}".encode(errors="replace"), digest_size=16).digest() for text in texts]
    found = _read(store, keys) if store else {}
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
        if os.environ.get("AUTOSWARM_REPLAY_ONLY"):
            raise NoEncoder("the cache holds no vector for this text, and AUTOSWARM_REPLAY_ONLY is set.")
        made = _make(missing, encoder)
        if store:
            _write(store, made)
        found |= made
    return [found[key] for key in keys]


def _make(texts: Mapping[bytes, str], encoder: str) -> dict[bytes, bytes]:
    made = {key: vector for key in texts if (vector := _remembered.get(key))}
    if new := [key for key in texts if key not in made]:
        exact = _loaded(encoder).encode([texts[key] for key in new])
        rounded = np.rint(127 * exact / np.abs(exact).max(axis=1, keepdims=True)).astype(np.int8)
        made |= {key: row.tobytes() for key, row in zip(new, rounded, strict=True)}
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        _remembered.update(made)
    return made


def _loaded(name: str) -> LoadedEncoder:
    encoder = ENCODERS[name]
    with _loading:
        if not encoder.path.is_file():
            next_try, cause = _failures.get(encoder.path, (0.0, ""))
            if time.monotonic() < next_try:
                raise NoEncoder(cause)
            try:
                install(encoder)
            except ModelFault as fault:
                _failures[encoder.path] = (time.monotonic() + _SECONDS_BETWEEN_TRIES, str(fault))
                raise NoEncoder(str(fault)) from None
        return _open(encoder.path)


@cache
def _open(path: Path) -> LoadedEncoder:
    try:
        return LoadedEncoder(path)
    except ImportError as error:
        raise NoEncoder(f"ONNX Runtime does not load here ({error}).") from None
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise NoEncoder(f"{path} does not load ({type(error).__name__}). Delete it to have it fetched again.") from None


def _read(store: Store, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    path = store.directory / STORED_AS
    if not path.is_file():
        return {}
    query = f"SELECT key, vector FROM vectors WHERE length(vector) = {DIMENSIONS} AND key IN "
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        return dict(database.execute(f"{query} ({', '.join('?' * len(keys))})", keys))
    return {}


def _write(store: Store, vectors: Mapping[bytes, bytes]) -> None:
    """A vector costs no money, so a cache that cannot be written is no reason to stop."""
    with suppress(OSError, sqlite3.Error):
        store.directory.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(store.directory / STORED_AS)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB) WITHOUT ROWID")
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
