"""The outcome of a piece of code on certain rows, kept beside the replies.

The next request holds what the code printed. Were the code run again, a date or a last digit could differ, and the
rest of the run would be paid for again.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

from ...base.atomic import write_atomically
from ...models.wrappers.cache import Store
from .process import Outcome

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


class CodeRecord:
    def __init__(self, store: Store, code: str, frames: Mapping[str, pd.DataFrame]) -> None:
        rows = {name: _digest(frame) for name, frame in frames.items()}
        key = sha256(json.dumps([code, rows], sort_keys=True).encode()).hexdigest()[:32]
        self._path = store.directory / f"python-{key}.json"
        self._is_fresh = store.fresh

    def read(self) -> Outcome | None:
        """The recorded outcome, or None for one that is missing, damaged or of another format."""
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            entry = json.loads(self._path.read_bytes())
            if entry["autoswarm_python"] == FORMAT and not self._is_fresh:
                return Outcome.model_validate(entry["outcome"])
        return None

    def write(self, outcome: Outcome) -> None:
        entry = {"autoswarm_python": FORMAT, "outcome": outcome.model_dump(exclude={"was_stopped"})}
        with suppress(OSError):  # the cache of replies warns of a disk that takes nothing
            write_atomically(self._path, json.dumps(entry, indent=1).encode() + b"\n")


def _digest(frame: pd.DataFrame) -> str:
    """Unlike a table's fingerprint, it covers the order of the rows, on which code may depend."""
    from pandas.util import hash_pandas_object

    hashable = frame.astype({name: str for name, kind in frame.dtypes.items() if kind == "object"})
    columns = [(name, kind.kind) for name, kind in frame.dtypes.items()]
    return sha256(ascii(columns).encode() + hash_pandas_object(hashable, index=False).to_numpy().tobytes()).hexdigest()
