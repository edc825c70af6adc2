"""Where runs and results are shown. A process has one front end, which is a script's until another is installed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

from ..base import cautions, display
from ..base.cautions import warn
from ..bulk.progress import Reporter
from ..config.team import TeamConfig
from ..models.wrappers.cache import Cache
from .job import Job, R, data_warning
from .results import ResultKind

T = TypeVar("T")

Attention = Literal["foreground", "background", "hidden", "incidental"]
"""How a run concerns its user. An incidental one is never held, as that of a lone agent or a router."""
PlannedCalls = Callable[[], tuple[Cache, Iterable[tuple[str, Mapping[str, Any] | None]]]]
"""Gives the cache as it is set by then, and each model's name with its LLM arguments."""


class Frontend(Reporter, Generic[R]):
    """All that the public classes ask of their surroundings. This one serves scripts and terminals."""

    def is_in_use(self) -> bool:
        """Whether its surroundings exist. While they do not, a script's front end stands in."""
        return True

    def expect(self, calls: PlannedCalls) -> None:
        """Prepare for the models that a new team or builder will probably call."""

    def follow(self, job: Job[R, Any], attention: Attention) -> None:
        """Show a job that is about to start. In a batch, this is called on the loop's thread."""

    def present(self, kind: ResultKind, result: T, runs: Sequence[R]) -> T:
        """A dict or list equal to the builder's result. It may be called on the loop's thread."""
        return result

    def show(self, subject: object) -> None:
        """Show the view that goes with a result which is a plain frame. A script has no place for one."""

    def edit(self, team: TeamConfig) -> None:
        raise RuntimeError(
            "The editor needs a notebook that imports from autoswarm_nb. "
            "Elsewhere, set the team's attributes or edit its file."
        )

    def show_warning(self, text: str) -> bool:
        """Show it and return True, or leave it to Python's warnings. It may be called on any thread."""
        return False

    def start(self, job: Job[R, T], attention: Attention = "foreground") -> Job[R, T]:
        if warning := data_warning(job.run):
            warn(warning, stacklevel=3)
        self.follow(job, attention)
        return job.start(background=attention == "background")


_FOR_SCRIPTS: Frontend[Any] = Frontend()
_installed = _FOR_SCRIPTS


def installed() -> Frontend[Any]:
    return _installed if _installed.is_in_use() else _FOR_SCRIPTS


def install(frontend: Frontend[Any], view_of: Callable[[object], Mapping[str, str]]) -> None:
    """`view_of` gives the displays of a public object by MIME type, to any program that asks for them."""
    global _installed
    _installed, display.view_of = frontend, view_of
    cautions.show = lambda text: installed().show_warning(text)
