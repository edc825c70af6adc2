"""SwarmRouter: a thin face on Team, for programs written against the `swarms` package."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

from ..base.limits import checked_task, suggestion
from .agent import Agent, start_incidentally
from .job import warn_if_incomplete
from .team import Team

Rows = list[dict[str, str]]

_OUTPUTS: dict[str, Callable[[Rows], Any]] = {
    **dict.fromkeys(("dict", "dictionary", "list"), lambda rows: rows),
    **dict.fromkeys(("str", "string", "all"), lambda rows: "\n\n".join(f"{r['role']}: {r['content']}" for r in rows)),
    **dict.fromkeys(("final", "last"), lambda rows: rows[-1]["content"]),
    "json": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False),
    "dict-all-except-first": lambda rows: rows[1:],
    "str-all-except-first": lambda rows: "\n".join(row["content"] for row in rows[1:]),
    "list-final": lambda rows: [rows[-1]["content"]],
}


class SwarmRouter:
    def __init__(
        self,
        *,
        agents: Iterable[Agent],
        swarm_type: str = "SequentialWorkflow",
        rearrange_flow: str | None = None,
        name: str = "swarm-router",
        description: str = "",
        max_loops: int = 1,
        output_type: str = "dict",
    ) -> None:
        self.agents = list(agents)
        self.swarm_type = swarm_type
        self.rearrange_flow = rearrange_flow
        self.name = name
        self.description = description
        self.max_loops = max_loops
        self.output_type = output_type
        self._team()
        self._output()

    def run(self, task: str) -> Any:
        """The transcript, in the form that `output_type` names."""
        output, team = self._output(), self._team()
        return output(warn_if_incomplete(start_incidentally(team, task, team.agents[0].frontend).result()).transcript)

    def __call__(self, task: str) -> Any:
        return self.run(task)

    def batch_run(self, tasks: Iterable[str]) -> list[Any]:
        """One task after another. If one fails, the error's `results` holds those before it."""
        if isinstance(tasks, str):
            raise TypeError("batch_run takes a list of tasks. For one task, call run.")
        checked = [checked_task(task) for task in tasks]
        results: list[Any] = [None] * len(checked)
        try:
            for index, task in enumerate(checked):
                results[index] = self.run(task)
        except (Exception, KeyboardInterrupt) as error:
            error.results = results  # type: ignore[union-attr]
            raise
        return results

    def __repr__(self) -> str:
        return f"<SwarmRouter {self.name!r}: {self.swarm_type} of {len(self.agents)} agents>"

    def _team(self) -> Team:
        return Team(
            self.agents,
            self.swarm_type,
            flow=self.rearrange_flow,
            name=self.name,
            description=self.description,
            max_loops=self.max_loops,
        )

    def _output(self) -> Callable[[Rows], Any]:
        if self.output_type not in _OUTPUTS:
            raise ValueError(f"There is no output_type {self.output_type!r}. {suggestion(self.output_type, _OUTPUTS)}")
        return _OUTPUTS[self.output_type]
