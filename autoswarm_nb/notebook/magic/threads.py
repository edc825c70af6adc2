"""Which cell asked each question, so that a cell that is run again replaces its own turn and no other."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ...core import Run
from ..host import kernel

_asked_by: WeakKeyDictionary[Run, kernel.Sender] = WeakKeyDictionary()
_comes_before: WeakKeyDictionary[Run, list[Run]] = WeakKeyDictionary()
"""For a turn that replaced one in the middle of a thread, the turns that came after."""


@dataclass(frozen=True)
class Position:
    """Where a cell's question goes in a thread."""

    follows: Run
    later: list[Run]

    @property
    def notices(self) -> list[str]:
        if not self.later:
            return []
        first = len(self.follows.log.conversation) + 2
        return [f"The answers from question {first} on were given before this one. Run their cells to renew them."]


def position_after(given: Run, *, is_rolling: bool) -> Position:
    """The place of this cell's question. A thread is rolling when its cells read and set one name, as with `last`."""
    turns = [*_turns_up_to(given), *(_comes_before.get(given, []) if is_rolling else [])]
    own = next((index for index, turn in enumerate(turns) if index and _is_this_cells(turn)), len(turns))
    follows = turns[0]
    for turn in turns[1:own]:
        follows = turn if turn.previous is follows else _moved_behind(follows, turn)
    return Position(follows, turns[own + 1 :] if is_rolling else [])


def remember(run: Run, position: Position) -> None:
    _asked_by[run], _comes_before[run] = kernel.sender(), position.later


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
