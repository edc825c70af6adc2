"""An agent: a prompt, a model and some settings. It holds no history, so it can serve many runs at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .swarms.agent import SwarmsAgent
from .swarms.running import Image


class Agent(SwarmsAgent):
    """`role` and `goal` reach the prompt. `max_loops` is the number of drafts: each after the first is a revision.

    With `auto_generate_prompt`, the model writes a missing `system_prompt` at the start of each run.
    """

    def run(self, task: str, img: Image | None = None, imgs: Sequence[Image] | None = None) -> Any:
        """The reply, as text. `img` is the path of an image to show with the task."""
        return self._perform(task, img, imgs)

    async def arun(self, task: str, img: Image | None = None, imgs: Sequence[Image] | None = None) -> Any:
        return await self._aperform(task, img, imgs)
