"""An agent: a prompt, a model and some settings. It holds no history, so it can serve many runs at once."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from ..base.limits import MAX_LOOPS, check_count
from ..models import routes
from ..models.protocol import Route
from ..tools.function import Function, by_name

if TYPE_CHECKING:
    from .run import Run
    from .team import Team

DEFAULT_MODEL = "gpt-5.4"
DEFAULT_MAX_TOKENS = 8192
DEFAULT_TEMPERATURE = 0.5
DEFAULT_ROLE = "worker"


@dataclass(eq=False)
class Agent:
    """`role` and `goal` reach the prompt. `max_loops` is the number of drafts: each after the first is a revision.

    With `auto_generate_prompt`, the model writes a missing `system_prompt` at the start of each run.
    """

    agent_name: str = "Agent"
    _: KW_ONLY
    agent_description: str | None = None
    system_prompt: str | None = field(default=None, repr=False)
    model_name: str = DEFAULT_MODEL
    max_tokens: int | None = field(default=DEFAULT_MAX_TOKENS, repr=False)
    temperature: float | None = field(default=DEFAULT_TEMPERATURE, repr=False)
    role: str | None = field(default=DEFAULT_ROLE, repr=False)
    goal: str | None = field(default=None, repr=False)
    max_loops: int = field(default=1, repr=False)
    auto_generate_prompt: bool = field(default=False, repr=False)
    tools: Sequence[Function] | None = field(default=None, repr=False)
    llm_args: Mapping[str, Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.tools = list(by_name(self.tools).values())
        self.llm_args = dict(self.llm_args or {})
        self._check()

    @property
    def name(self) -> str:
        return self.agent_name

    @property
    def description(self) -> str | None:
        return self.agent_description

    def run(self, task: str) -> str:
        return str(self._launch(self._alone(), task)._finished()._warn_if_incomplete().answer)

    async def arun(self, task: str) -> str:
        return str((await self._launch(self._alone(), task)._afinished())._warn_if_incomplete().answer)

    def _alone(self) -> Team:
        from .team import Team

        return Team([self], name=self.agent_name)

    def _launch(self, team: Team, task: str) -> Run:
        """Start a run of a team that the user never holds, with this agent at its head."""
        run, launch = team._prepare(task, None, None)
        self._watch(run)
        return launch()

    def _watch(self, run: Run) -> None:
        """A subclass's chance to follow such a run, just before it starts."""

    def _route(self) -> Route:
        return routes.resolve(self.model_name, self.llm_args or {})

    @property
    def _needs_a_prompt(self) -> bool:
        return self.auto_generate_prompt and not (self.system_prompt or "").strip()

    def _check(self) -> None:
        for name in ("agent_name", "model_name"):
            if not isinstance(value := getattr(self, name), str) or not value.strip():
                raise ValueError(f"{name} must be text that is not blank, not {value!r}.")
        for name in ("agent_description", "system_prompt", "role", "goal"):
            if not isinstance(value := getattr(self, name), str | None):
                raise TypeError(f"{name} of {self.agent_name} must be text, not {type(value).__name__}.")
        check_count(f"max_loops of {self.agent_name}", self.max_loops, most=MAX_LOOPS)
        if self.max_tokens is not None:
            check_count(f"max_tokens of {self.agent_name}", self.max_tokens)
        heat: object = self.temperature
        if heat is not None and not (isinstance(heat, numbers.Real) and 0 <= float(heat) <= 2):
            raise ValueError(f"temperature of {self.agent_name} must be from 0 to 2, not {heat!r}.")
