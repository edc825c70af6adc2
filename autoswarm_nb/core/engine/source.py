"""What the engine needs of a run's data. It never learns what kind of data that is, or what its tools do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..config.agent import AgentConfig
from ..config.team import TeamConfig
from ..models.profile import Profile
from ..models.protocol import ImagePart, Route
from ..record.log import RunLog
from ..tools.protocol import Tool, ToolCall

Tools = Mapping[str, Tool]


class Source(Protocol):
    @property
    def text(self) -> str:
        """The description that goes into every prompt."""

    @property
    def images(self) -> Sequence[ImagePart]: ...

    def view(self, attempt: int) -> Source:
        """The same data, described in a way that depends on the attempt. The first is 0, and gets it as it is."""

    def admit(self, route: Route, log: RunLog) -> None:
        """Raise DesignError if this model cannot work on the data, and log what it will miss."""

    def tools_for(self, agent: AgentConfig, team: TeamConfig, log: RunLog) -> Tools:
        """The agent's own tools, together with those that the data brings."""

    def warm_up(self) -> None:
        """Start whatever the tools will need. It is called on the loop, as the work begins."""

    def with_result(self, label: str, frame: object, tools: Tools, profile: Profile) -> tuple[Source, Tools, str]:
        """Take in a result too large to show. Also returns the tools that now reach it, and what to tell the model."""

    def finished(self, text: str, calls: Sequence[ToolCall], profile: Profile) -> str:
        """An agent's reply, with whatever code does better than this model, such as copying out a table."""

    def image_of(self, name: str, data: bytes) -> ImagePart:
        """An image that a tool returned, as models take it. Raises ValueError for one that cannot be read."""
