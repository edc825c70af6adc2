"""The notebook's front end, which importing this installs. It loads IPython and the views only to show something."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar, cast

from ..core import Run, Team
from ..core.api import results
from ..core.api.frontend import Attention, Frontend, PlannedCalls, install
from ..core.api.job import Job
from ..core.api.results import ResultKind
from ..core.base.printing import for_stdout
from ..core.bulk.progress import Report
from ..core.config.team import TeamConfig
from ..core.models import routes
from ..core.models.wrappers.cache import open_store
from ..core.record.log import RunLog
from ..core.tools.approval import Question
from ..core.tools.protocol import Decision
from .host import kernel
from .host.history import history, how_to_get
from .host.output import Output

T = TypeVar("T")

_NO_EDITOR = (
    "The editor needs ipywidgets, which this page does not draw. Set the team's attributes, as in "
    'team.agents[0].system_prompt = "…", or save the team and edit its file.'
)


class NotebookFrontend(Frontend[Run]):
    def __init__(self) -> None:
        self._warned: set[tuple[str, str]] = set()
        """Each warning that was shown, with the execution of the cell that it was shown for."""

    def is_in_use(self) -> bool:
        return kernel.exists()

    def expect(self, calls: PlannedCalls) -> None:
        if kernel.in_cell():
            kernel.after_cell(partial(copy_context().run, _preload, calls))  # a FakeModel in force needs no litellm

    def follow(self, job: Job[Run, Any], attention: Attention) -> None:
        if attention == "incidental":
            history.count(job.run)
            return
        history.add(job.run)
        if attention != "hidden" and kernel.in_cell():
            from .widgets.watching import watch

            watch(job, background=attention == "background")

    def present(self, kind: ResultKind, result: T, runs: Sequence[Run]) -> T:
        return cast("T", results.present(kind, result, runs))

    def show(self, subject: object) -> None:
        if kernel.in_cell():
            from .host.output import Output

            Output().show(dict(_view_of(subject)))

    def edit(self, team: TeamConfig) -> None:
        if not kernel.in_cell():
            return super().edit(team)
        if kernel.refuses_widgets():
            from ..core import views

            return Output().show(views.bundle(team, notices=[_NO_EDITOR]))
        from .editor.editor import edit

        return edit(cast("Team", team))

    async def approve(self, question: Question, log: RunLog | None = None) -> Decision | None:
        if not kernel.is_a_notebook():
            return await super().approve(question, log)
        from .widgets.approval import ask

        return await ask(question, log)

    def tell(self, text: str) -> None:
        print(for_stdout(text), flush=True)

    def mention(self, text: str, *, keep: bool = True) -> None:
        from .widgets import remarks

        if gathering := remarks.current.get():
            gathering.mention(text, keep=keep)
        else:
            super().mention(text)

    def caution(self, text: str) -> None:
        from .widgets import remarks

        if gathering := remarks.current.get():
            gathering.cautions.append(text)
        elif not kernel.is_a_notebook():
            super().caution(text)
        elif kernel.in_cell() and kernel.keeps_outputs():  # a warning would begin with a path of this machine
            from ..core.views.maps import caution_bundle

            Output().show(caution_bundle(text))
        else:
            print(f"Warning: {text}", file=sys.stderr, flush=True)

    def show_warning(self, text: str) -> bool:
        from .host.failures import print_warning

        if not kernel.is_a_notebook() or warnings.showwarning is print_warning:  # the magic has its own spelling
            return False
        if (warning := (text, kernel.sender().request)) not in self._warned:
            self._warned.add(warning)
            self.caution(text)
        return True

    def keep(self, result: object) -> str:
        if kernel.shell() is None:  # there is no magic to get it with
            return super().keep(result)
        history.last = result
        kernel.show_notes_of_an_error()
        return f"kept. To get it, run {how_to_get('kept')}"

    def interrupted(self) -> None:
        if kernel.in_cell():
            kernel.stop_run_all()

    def progress(self, label: str, total: int, models: str) -> AbstractContextManager[Report]:
        from .widgets.progress import charged, progress_bar

        return charged(progress_bar(label) if kernel.in_cell() else super().progress(label, total, models), models)


def _preload(calls: PlannedCalls) -> None:
    """Start litellm's slow import while the user reads or types. With a cache, the run may never need it."""
    with suppress(ValueError, AttributeError):  # a bad setting is for the run to report
        cache, models = calls()
        if not ((store := open_store(cache)) and store.directory.exists()):
            for name, llm_args in models:
                routes.preload(name, llm_args or {})


def _view_of(subject: object) -> Mapping[str, str]:
    from ..core.views import bundle

    return bundle(subject)


install(NotebookFrontend(), _view_of)
