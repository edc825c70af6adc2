"""The sizes past which input is refused, and the checks that refuse it."""

import difflib
import numbers
from collections.abc import Iterable

from .remedies import Advice, Remedy

MAX_TASK_CHARS = 5_000_000
MAX_AGENTS = 1_000
MAX_LOOPS = 100
MAX_PACK = 200
MAX_JSON_DEPTH = 200  # as in Pydantic's parser
MAX_TEAM_FILE_BYTES = 20_000_000
MAX_RUN_FILE_BYTES = 500_000_000
MAX_CONTEXT_VALUES = 10_000
MAX_CONTEXT_CHARS = 20_000_000
MAX_DOCUMENT_CHARS = 200_000_000
MAX_FILES = 1_000_000
MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_MARKUP_BYTES = 100_000_000
MAX_PAGES = 20_000
MAX_PIXELS = 150_000_000
MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 100_000_000


def checked_task(task: object) -> str:
    if task is not None and not isinstance(task, str):
        raise TypeError(f"The task must be text, not {type(task).__name__}. Pass data as context={{'name': value}}.")
    if task is None or not task.strip():
        raise ValueError("The task is blank. Say what the team should do.")
    if len(task) > MAX_TASK_CHARS:
        cause = f"The task has {len(task):,} characters and the limit is {MAX_TASK_CHARS:,}. "
        raise ValueError(Advice(cause, Remedy.GIVE_TABLES, "."))
    return task


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    if type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool)):
        count = int(value)
        if least <= count and (most is None or count <= most):
            return
    bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}.")


def suggestion(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else all of them."""
    names = list(dict.fromkeys(valid))
    return nearest(word, names) or (f"Choose from: {', '.join(names)}." if names else "There are none to choose from.")


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or nothing if none is near."""
    by_lower_case = {name.lower(): name for name in valid}
    found = difflib.get_close_matches(word[:200].lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[found[0]]!r}?" if found else ""
