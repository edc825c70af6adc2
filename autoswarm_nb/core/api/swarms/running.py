"""What swarms' agents and routers share: runs that the user never holds, images by path, and a running total."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ...base.limits import checked_task
from ...base.printing import for_stdout, harmless
from ...base.usage import Usage
from ...config.agent import AgentConfig
from ...config.team import Context
from ...record import events as ev
from ...record.log import RunLog

Image = str | os.PathLike[str]


class RunningTotal:
    """What an agent, router or builder has spent so far. Only the loop's thread adds to it."""

    def __init__(self) -> None:
        self.spent = Usage()

    def as_dict(self) -> dict[str, int]:
        names = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
        return {name: getattr(self.spent, name) for name in names} | {"total_tokens": self.spent.tokens}


def count_into(log: RunLog, whole: RunningTotal | None, by_agent: Mapping[str, RunningTotal]) -> None:
    own: dict[ev.Place, RunningTotal | None] = {}

    def hear(event: ev.Event) -> None:
        if type(event) is ev.StepStarted:
            own[event.place] = None if event.helper else by_agent.get(event.agent)
        elif type(event) is ev.Charged:
            for total in filter(None, (whole, own[event.place])):
                total.spent += event.usage

    log.subscribe(hear, wants_text=False)


def show(text: str) -> None:
    print(for_stdout(harmless(text)), end="", flush=True)


def print_replies(log: RunLog, agents: Iterable[AgentConfig]) -> None:
    """Print each reply of the agents that ask for it. It comes whole, since several may be speaking at once."""
    names = {agent.agent_name for agent in agents if _asks_to_print(agent)}

    def hear(event: ev.Event) -> None:
        if type(event) is ev.Spoke and event.speaker in names:
            show(f"{event.speaker}: {event.text}\n")

    log.subscribe(hear, wants_text=False)


def _asks_to_print(agent: AgentConfig) -> bool:
    settings = vars(agent)
    return settings.get("print_on") is not False and any(map(settings.get, ("print_on", "streaming_on", "stream")))


def images(img: Image | None, imgs: Sequence[Image] | None) -> Context:
    given: Iterable[Image] = [*([img] if img else []), *(imgs or ())]
    paths = []
    for image in given:
        if str(image).startswith(("http://", "https://", "data:")):
            raise ValueError("img takes the path of a file, and nothing is fetched. Save the image first.")
        paths.append(Path(image))
    return {f"image_{number}": path for number, path in enumerate(paths, 1)} or None


def checked_tasks(tasks: Iterable[str]) -> list[str]:
    if isinstance(tasks, str):
        raise TypeError("This takes a list of tasks. For one task, call run.")
    return [checked_task(task) for task in tasks]


def with_their_images(tasks: Iterable[str], imgs: Sequence[Image] | None) -> list[tuple[str, Image | None]]:
    checked = checked_tasks(tasks)
    if imgs and len(imgs) != len(checked):
        raise ValueError(f"There are {len(checked)} tasks and {len(imgs)} images. Give one image for each task.")
    return list(zip_longest(checked, imgs or ()))


def in_turn(work: Sequence[Callable[[], Any]]) -> list[Any]:
    """Do each piece of work in turn. If one fails, the error's `results` holds those before it."""
    results: list[Any] = [None] * len(work)
    try:
        for index, piece in enumerate(work):
            results[index] = piece()
    except (Exception, KeyboardInterrupt) as error:
        error.results = results  # type: ignore[union-attr]
        raise
    return results
