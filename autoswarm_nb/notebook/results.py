"""The builder's dicts and lists, as subclasses that a notebook displays richly."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from ..core.builder import ResultKind
from ..core.run import Run
from .views import markup, returns
from .views.runs import RUN_CHARS

_MOST_TASKS = 30


def present(kind: ResultKind, result: Any, runs: Sequence[Run]) -> Any:
    """An equal dict or list, which also knows the runs that made it."""
    presented = _KINDS[kind](result)
    presented._runs = tuple(runs)
    if isinstance(presented, Execution):
        presented._as_returned = copy.deepcopy(result)
    return presented


class _Presented:
    _runs: tuple[Run, ...] = ()

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> markup.Bundle:
        return markup.bundled(*_view(self, RUN_CHARS))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies are plain, which leaves out the runs and the keys that their agents hold."""
        return (dict, (dict(self),)) if isinstance(self, dict) else (list, (list(self),))  # type: ignore[call-overload]

    def _draw(self, room: int) -> returns.View:
        raise NotImplementedError


class Specs(_Presented, dict[str, Any]):
    def _draw(self, room: int) -> returns.View:
        return returns.specs(self, self._runs, room)


class Config(_Presented, dict[str, Any]):
    def _draw(self, room: int) -> returns.View:
        return returns.config(self, self._runs, room)


class Execution(_Presented, dict[str, Any]):
    _as_returned: object = None

    def _draw(self, room: int) -> returns.View:
        return returns.execution(self, self._runs if self == self._as_returned else (), room)


class Agents(_Presented, list[Any]):
    def _draw(self, room: int) -> returns.View:
        return returns.agents(self, self._runs, room)


class Batch(_Presented, list[Any]):
    def _draw(self, room: int) -> returns.View:
        shown = self[:_MOST_TASKS]
        items = [(_task_of(item), _view(item, room // len(shown))) for item in shown]
        return returns.batch(items, len(self), self._runs)


_KINDS: dict[ResultKind, Any] = {
    "specs": Specs,
    "config": Config,
    "execution": Execution,
    "agents": Agents,
    "batch": Batch,
}


def _view(result: object, room: int) -> returns.View:
    if isinstance(result, _Presented):
        try:
            return result._draw(room)
        except Exception:  # the user may have put anything in it
            pass
    return returns.as_typed(result, room)


def _task_of(result: object) -> str:
    return result._runs[0].task if isinstance(result, _Presented) and result._runs else ""
