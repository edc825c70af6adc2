"""An agent: a prompt, a model and some settings. It holds no history, so it can serve many runs at once."""

from __future__ import annotations

from typing import ClassVar

from ..architectures.team_plan import plan_team
from ..config.agent import AgentConfig
from ..config.team import TeamConfig
from .frontend import Frontend
from .job import RunJob, warn_if_incomplete
from .run import Run


class Agent(AgentConfig):
    """`role` and `goal` reach the prompt. `max_loops` is the number of drafts: each after the first is a revision.

    With `auto_generate_prompt`, the model writes a missing `system_prompt` at the start of each run.
    """

    frontend: ClassVar[Frontend] = Frontend()

    def run(self, task: str) -> str:
        return str(warn_if_incomplete(self._start(task).result()).answer)

    async def arun(self, task: str) -> str:
        return str(warn_if_incomplete(await self._start(task).aresult()).answer)

    def _start(self, task: str) -> RunJob[Run]:
        return start_incidentally(TeamConfig([self], name=self.agent_name), task, self.frontend)


def start_incidentally(team: TeamConfig, task: str, frontend: Frontend) -> RunJob[Run]:
    """Start a team that the user never holds."""
    return frontend.start(RunJob(plan_team(team, task), frontend.run_type), "incidental")
