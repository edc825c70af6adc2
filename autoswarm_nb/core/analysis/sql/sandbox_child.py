"""The sandbox's process. It reads pickled tables and jobs from stdin, and writes each outcome to stdout."""

from __future__ import annotations

import os
import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import pandas  # noqa: F401 - now, while the model is still writing its query
import psutil
import sqlglot.dialects.duckdb  # noqa: F401 - likewise

from ...data.tables import Table, sealed
from ..excerpt import cut
from .mapped import arrays_at
from .query import Connection, QueryError
from .sealed import Sealed

_LONGEST_ERROR = 1_000_000  # a message can quote a value


def main() -> None:
    with suppress(OSError):  # when Linux runs out of memory, it should pick this process
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="utf-8")
    threading.Thread(target=_end_with, args=(psutil.Process(os.getppid()),), daemon=True).start()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    tables: Mapping[str, Table] = {}
    arrays = arrays_at(sys.argv[1])
    with suppress(EOFError):
        while True:
            message = pickle.load(sys.stdin.buffer, buffers=arrays)
            if isinstance(message, dict):
                tables, outcome = message, os.getpid()
            else:
                outcome = _outcome(tables, message)
            pickle.dump(outcome, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
            del outcome


def _outcome(tables: Mapping[str, Table], job: Callable[[Connection], Any]) -> Any:
    try:
        with sealed(tables, at_scale=any(table.is_large for table in tables.values())) as duck:
            return job(Sealed(duck, tables))
    except (duckdb.OutOfMemoryException, MemoryError):
        return MemoryError()
    except (duckdb.CatalogException, duckdb.PermissionException) as error:
        return QueryError(f"{str(error).splitlines()[0]} The tables are: {', '.join(tables)}.")
    except Exception as error:
        return QueryError(cut(str(error), _LONGEST_ERROR))


def _end_with(parent: psutil.Process) -> None:
    """Exit when the parent does, since nobody would be left to stop a query."""
    parent.wait()
    os._exit(1)


if __name__ == "__main__":
    main()
