"""Chooses the thread for a blocking tool: the caller's if its resources are bound to that, and otherwise a new one.

A function is known to need the caller's thread if a global, closure, default, partial, attribute or another function of
the user's leads to a `sqlite3` connection that only that thread may use. During the call that connection's progress
handler is ours, so that an interrupt or the time limit breaks off a query, and afterwards it is cleared. Any other such
need shows only as an error. A call on the caller's thread heeds an interrupt, but holds the thread past the time limit.
"""

from __future__ import annotations

import contextvars
import inspect
import re
import sys
import sysconfig
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, TypeVar

from ..base import caller, loop

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")

_WRONG_THREAD = re.compile(
    r"that same thread|only works in main thread|main thread is not in main loop|to a different thread"
)
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
_MOST_LOOKED_AT = 500
_MOST_ITEMS = 20
_STEPS_BETWEEN_LOOKS = 100_000
_IN_THE_BACKGROUND = (
    "The tool needs the thread that made its connection, and a background run does not have that thread. "
    "Use run() in place of start(), or open the connection inside the tool."
)


async def run_blocking(work: Callable[[], T], function: object, *, may_repeat: bool) -> T:
    """Run `work` on a new thread, or on the caller's if `function` needs it. If a failure shows that, it runs twice."""
    waiting = caller.current.get()
    if not (connections := [] if waiting.background else _bound_connections(function)):
        try:
            return await loop.in_thread(work)
        except Exception as error:
            if not _WRONG_THREAD.search(f"{error} {error.__cause__}"):
                raise
            if waiting.background:
                raise RuntimeError(_IN_THE_BACKGROUND) from None
            if not may_repeat:
                raise RuntimeError(
                    f"{error} The tool has effects, so it was not tried again on the caller's thread. "
                    "Open what it needs inside the tool."
                ) from None
    abandoned = threading.Event()
    try:
        call = partial(contextvars.copy_context().run, _run_interruptibly, work, connections, abandoned)
        return await waiting.on_its_thread(call)
    finally:
        abandoned.set()


def _run_interruptibly(work: Callable[[], T], connections: list[sqlite3.Connection], abandoned: threading.Event) -> T:
    """Run `work` so that its queries can be stopped. SQLite notices an interrupt only if it calls back into Python."""
    mine = [connection for connection in connections if _is_usable_here(connection)]
    for connection in mine:
        connection.set_progress_handler(lambda: abandoned.is_set(), _STEPS_BETWEEN_LOOKS)
    try:
        return work()
    finally:
        for connection in filter(_is_usable_here, mine):
            connection.set_progress_handler(None, 0)


def _bound_connections(function: object) -> list[sqlite3.Connection]:
    """The SQLite connections that the function can reach and that this thread may not use."""
    if (sqlite := sys.modules.get("sqlite3")) is None:
        return []
    reached = (item.connection if issubclass(type(item), sqlite.Cursor) else item for item in _reachable(function))
    found = [item for item in reached if issubclass(type(item), sqlite.Connection)]
    return [connection for connection in found if "thread" in _error_on_use(connection)]


def _is_usable_here(connection: sqlite3.Connection) -> bool:
    return not _error_on_use(connection)


def _error_on_use(connection: sqlite3.Connection) -> str:
    import sqlite3

    try:
        sqlite3.Connection.getlimit(connection, sqlite3.SQLITE_LIMIT_LENGTH)
    except sqlite3.ProgrammingError as error:
        return str(error)
    return ""


def _reachable(function: object) -> Iterator[Any]:
    """The objects that the function's code names, nearest first. It runs none of the user's code."""
    waiting: deque[tuple[object, frozenset[str]]] = deque([(function, frozenset())])
    seen: dict[tuple[int, frozenset[str]], object] = {}
    while waiting and len(seen) < _MOST_LOOKED_AT:
        item, names = waiting.popleft()
        if (id(item), names) not in seen:
            seen[id(item), names] = item
            yield item
            names, parts = _parts(item, names)
            waiting.extend((part, names) for part in parts)


def _parts(item: Any, names: frozenset[str]) -> tuple[frozenset[str], list[object]]:
    """The names in force at `item`, and the objects it leads to. `names` are the attributes that code so far uses."""
    kind = type(item)
    if kind is FunctionType:
        if item.__code__.co_filename.startswith(_LIBRARIES):  # only a decorator there leads to the user's things
            return names, [vars(item).get("__wrapped__")]
        names = frozenset(_names_in(item.__code__))
        cells = [cell.cell_contents for cell in item.__closure__ or () if "empty>" not in repr(cell)]
        defaults = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
        return names, [*cells, *defaults, *(item.__globals__[name] for name in sorted(names & item.__globals__.keys()))]
    if kind is MethodType:
        return _parts(item.__func__, names)[0], [item.__func__, item.__self__]
    if kind is partial:
        return _parts(item.func, names)[0], [item.func, *item.args, *item.keywords.values()]
    if kind in (dict, list, tuple):
        return names, list(islice(item.values() if kind is dict else item, _MOST_ITEMS))
    if kind.__module__ == "builtins" and kind is not type(sys):
        return names, []
    found = [inspect.getattr_static(item, name, None) for name in sorted({*names, "__wrapped__"})]
    return names, [MethodType(part, item) if type(part) is FunctionType else part for part in found if part is not None]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
