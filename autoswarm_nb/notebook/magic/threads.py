"""Which cell asked each question, so that a cell that is run again replaces its own turn and no other."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from ...core import Run
from ...core.api.options.jobs import Inputs
from ...core.api.options.table import Options
from ..host import kernel

_asked_by: WeakKeyDictionary[Run, kernel.Sender] = WeakKeyDictionary()
_comes_before: WeakKeyDictionary[Run, list[Run]] = WeakKeyDictionary()
"""For a turn that replaced one in the middle of a thread, the turns that came after."""


def place(inputs: Inputs, options: Options, notices: list[str]) -> list[Run]:
    """Set `inputs.earlier` to the turn that this cell's question follows, and return the turns that come after it."""
    if options.refresh or not isinstance(given := inputs.earlier, Run):
        return []
    # Cells that each have a name of their own branch off where they say. Those that share one make a single thread.
    is_one_thread = options.earlier in (options.out, "last")
    turns = [*_turns_up_to(given), *(_comes_before.get(given, []) if is_one_thread else [])]
    own = next((index for index, turn in enumerate(turns) if index and _is_this_cells(turn)), len(turns))
    follows = turns[0]
    for turn in turns[1:own]:
        follows = turn if turn.previous is follows else _moved_behind(follows, turn)
    inputs.earlier, later = follows, turns[own + 1 :] if is_one_thread else []
    if turns[own:] and turns[own].task != inputs.task:
        renew = " The later answers were given before it: run their cells to renew them." if later else ""
        notices.append(f"This replaces what the cell asked before. To add a question, use a new cell.{renew}")
    return later


def remember(run: Run, later: list[Run]) -> None:
    _asked_by[run], _comes_before[run] = kernel.sender(), later


def _turns_up_to(run: Run) -> list[Run]:
    turns = [run]
    while (earlier := turns[-1].previous) is not None:
        turns.append(earlier)
    return turns[::-1]


def _is_this_cells(turn: Run) -> bool:
    """Where cells have no ids, the same text counts as the same cell, unless a program is running each one once."""
    here, origin = kernel.sender(), _asked_by.get(turn)
    return origin is not None and bool(here.cell or kernel.attended()) and here.is_the_cell_of(origin)


def _moved_behind(earlier: Run, turn: Run) -> Run:
    """A copy of the turn that follows `earlier`. The turn itself may be in a variable, and stays as it is."""
    log = turn.log.with_events(turn.log.events)
    log.previous = earlier.log
    copy = Run.over(log, earlier)
    if turn in _asked_by:
        _asked_by[copy] = _asked_by[turn]
    return copy
