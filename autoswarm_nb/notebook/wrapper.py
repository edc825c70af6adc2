"""The core classes, with displays. Nothing here loads IPython or the views until a notebook asks for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import TYPE_CHECKING, Any, Self

from .. import core
from ..core.api.builder import ResultKind
from ..core.bulk.progress import Report
from ..core.evaluation import comparison
from . import kernel, watching
from .history import history

if TYPE_CHECKING:
    from .live import LiveView


class Displayed:
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        from .views import bundle

        return bundle(self)


class Agent(Displayed, core.Agent):
    __doc__ = core.Agent.__doc__

    def _watch(self, run: core.Run) -> None:
        if kernel.shell() is not None:
            history.count(run)


class Run(Displayed, core.Run):
    __doc__ = core.Run.__doc__
    _view: LiveView | None = None

    def wait(self) -> Self:
        try:
            return super().wait()
        finally:
            self._show()

    async def _afinished(self) -> Self:
        try:
            return await super()._afinished()
        finally:
            self._show()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_view": None}

    def _show(self) -> None:
        view, self._view = self._view, None
        if view is not None:
            watching.show_once(self, view)


class Comparison(Displayed, comparison.Comparison):
    pass


class Team(Displayed, core.Team):
    __doc__ = core.Team.__doc__
    _agent_type = Agent
    _run_type = Run

    if not TYPE_CHECKING:  # type checkers keep the signature of the core class

        @wraps(core.Team.__init__)
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            watching.preload_after_cell(self, lambda: [(agent.model_name, agent.llm_args) for agent in self.agents])

    def edit(self) -> None:
        """Show an editor in the cell. Each valid change goes straight into this team."""
        if not kernel.in_cell():
            raise RuntimeError("The editor needs a notebook. Elsewhere, set the team's attributes or edit its file.")
        from .editor import edit

        edit(self)

    def compare(
        self, rows: Any, template: str, *, expected: str | Callable[..., Any], schema: Any = None
    ) -> comparison.Comparison:
        return Comparison(**vars(super().compare(rows, template, expected=expected, schema=schema)))

    def _progress(self, label: str, total: int) -> AbstractContextManager[Report]:
        if kernel.shell() is None:
            return super()._progress(label, total)
        from .progress import counted, progress_bar

        bar = progress_bar(label) if kernel.in_cell() else super()._progress(label, total)
        return counted(bar, " + ".join(dict.fromkeys(agent.model_name for agent in self.agents)))

    def _watch(self, run: Any, *, background: bool) -> None:
        run._view = watching.watch(run, background=background)


class AutoSwarmBuilder(Displayed, core.AutoSwarmBuilder):
    __doc__ = core.AutoSwarmBuilder.__doc__
    _team_type = Team

    if not TYPE_CHECKING:

        @wraps(core.AutoSwarmBuilder.__init__)
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            watching.preload_after_cell(self, lambda: [(self.model_name, self.additional_llm_args)])

    def _watch(self, run: Any) -> None:
        run._view = watching.watch(run, background=False, show=self.verbose)

    def _present(self, kind: ResultKind, result: Any, runs: Sequence[core.Run]) -> Any:
        from .results import present

        return present(kind, result, runs)
