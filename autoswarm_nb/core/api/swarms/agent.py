"""How an agent runs on its own, with the keywords and methods that it has in swarms."""

from __future__ import annotations

import inspect
import os
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ...base.limits import check_count
from ...config.agent import AgentConfig, route_of
from ...config.team import TeamConfig
from ...engine.coordinator import Coordinator
from ...engine.plan import Plan
from ...engine.prompt import Turn
from ...formats.specs import spec_of
from ...models.connection import redacted
from ...teams.plan import plan_team
from ..frontend import installed
from ..job import Job, warn_if_incomplete
from ..run import BaseRun
from . import streaming
from .keywords import OF_AGENTS
from .outputs import output_form
from .running import Image, RunningTotal, count_into, images, in_turn, show, with_their_images

MOST_AUTO_DRAFTS = 5

_OWN = tuple(inspect.signature(AgentConfig).parameters)
_RENAMED = {"name": "agent_name", "description": "agent_description"}
_AS_LLM_ARGS = {
    **{name: name for name in ("top_p", "frequency_penalty", "presence_penalty", "reasoning_effort", "timeout")},
    "llm_base_url": "api_base",
    "llm_api_key": "api_key",
}
_WORKING = ("output_type", "user_name", "print_on", "streaming_on", "stream", "retry_attempts", "context_length")
_NEVER_NONE = ("agent_name", "model_name", "max_loops")
"""For these None stands for the default. For `temperature` and others it has a meaning of its own."""
_SHAPE_LLM_ARGS = (*_AS_LLM_ARGS, "retry_attempts", "context_length")
_CREDENTIALS = ("llm_api_key", "mcp_api_key", "mcp_authorization_token", "mcp_oauth", "mcp_headers", "mcp_configs")
"""They are not kept as attributes, which a pickled run would hold."""


class _Progress(BaseModel, defer_build=True):
    still_to_do: str
    complete: bool


class SwarmsAgent(AgentConfig):
    output_type = "str-all-except-first"
    user_name = "Human"
    print_on: bool | None = None
    streaming_on = stream = until_done = False
    output_schema: Any = None

    if not TYPE_CHECKING:  # the signature that people see stays our own

        @wraps(AgentConfig.__init__)
        def __init__(self, *args, **keywords):
            self._set_up(args, keywords)

        def __getattr__(self, name):
            if name == "id":
                return self._id
            return None if name in _SHAPE_LLM_ARGS and name not in _CREDENTIALS else OF_AGENTS.when_unset(name)

        def __setattr__(self, name, value):
            """A keyword of swarms does the same when it is set later."""
            OF_AGENTS.warn_of_ignored({name: value}, stacklevel=2)
            if name in _SHAPE_LLM_ARGS:
                self._change_llm_args(name, value)
            if name == "max_loops":
                self.until_done, value = (True, 1) if value == "auto" else (False, value)
            if name not in _CREDENTIALS:
                super().__setattr__(_RENAMED.get(name, name), value)

    @property
    def usage(self) -> dict[str, int]:
        """The tokens of this agent's own runs so far, and of its part in a router's."""
        return self.total.as_dict()

    def run(self, task: str, img: Image | None = None, imgs: Sequence[Image] | None = None, **keywords: Any) -> Any:
        """The reply, as text or as the `output_schema`. `img` is the path of an image to show with the task."""
        job = self._job(task, img, imgs, keywords)
        if not self._prints_live:
            return self._output(warn_if_incomplete(self._start(job).result()))
        for piece in streaming.pieces(job, self._drafts):
            show(piece)
        return self._output(job.run)

    __call__ = run

    async def arun(
        self, task: str, img: Image | None = None, imgs: Sequence[Image] | None = None, **keywords: Any
    ) -> Any:
        job = self._job(task, img, imgs, keywords)
        if not self._prints_live:
            return self._output(warn_if_incomplete(await self._start(job).aresult()))
        async for piece in streaming.apieces(job, self._drafts):
            show(piece)
        return self._output(job.run)

    def run_stream(self, task: str, img: Image | None = None, **keywords: Any) -> Iterator[str]:
        """The answer, as it is written."""
        return streaming.pieces(self._job(task, img, keywords.pop("imgs", None), keywords), self._drafts)

    def arun_stream(self, task: str, img: Image | None = None, **keywords: Any) -> AsyncIterator[str]:
        return streaming.apieces(self._job(task, img, keywords.pop("imgs", None), keywords), self._drafts)

    def run_batched(self, tasks: Iterable[str], imgs: Sequence[Image] | None = None, **keywords: Any) -> list[Any]:
        """One task after another, each with its own image if there are any."""
        return in_turn([partial(self.run, task, image, **keywords) for task, image in with_their_images(tasks, imgs)])

    def talk_to(self, agent: SwarmsAgent, task: str, img: Image | None = None, **keywords: Any) -> Any:
        """Do the task, and give the other agent the reply as its own task."""
        said = warn_if_incomplete(self._start(self._job(task, img, None, keywords)).result()).answer
        return agent(f"A message from {self.agent_name}:\n\n{said}", img)

    def reset(self) -> None:
        """Does nothing, since an agent holds no history."""

    def to_dict(self) -> dict[str, Any]:
        """Its settings, with no keys."""
        ours = {"agent_description": self.agent_description, "llm_args": redacted(self.llm_args or {})}
        theirs = {name: value for name, value in vars(self).items() if name in (*_WORKING, *OF_AGENTS.harmless)}
        return spec_of(self) | ours | theirs

    def _set_up(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        OF_AGENTS.check(keywords, [*_OWN, *_RENAMED, *_AS_LLM_ARGS, *_WORKING, "output_schema"], stacklevel=3)
        keywords = {
            name: value
            for name, value in keywords.items()
            if value is not None or (name in _OWN and name not in _NEVER_NONE)
        }
        own = {ours: keywords[theirs] for theirs, ours in _RENAMED.items() if theirs in keywords and not args}
        own |= {name: value for name, value in keywords.items() if name in _OWN}
        own.setdefault("agent_description", keywords.get("description"))
        given = {name: value for name, value in keywords.items() if name not in (*_OWN, *_RENAMED)}
        AgentConfig.__init__(self, *args, **own)
        self.total, self._id = RunningTotal(), f"agent-{os.urandom(16).hex()}"
        self.llm_args = self._llm_args_from(given) | dict(self.llm_args or {})
        vars(self).update({name: value for name, value in given.items() if name not in _CREDENTIALS})
        output_form(self.output_type)

    def _change_llm_args(self, keyword: str, value: Any) -> None:
        stale = self._llm_args_from({keyword: vars(self)[keyword]}) if vars(self).get(keyword) is not None else {}
        self.llm_args = {name: kept for name, kept in (self.llm_args or {}).items() if name not in stale}
        if value is not None:
            self.llm_args = self.llm_args | self._llm_args_from({keyword: value})

    def _llm_args_from(self, given: Mapping[str, Any]) -> dict[str, Any]:
        args = {ours: given[theirs] for theirs, ours in _AS_LLM_ARGS.items() if theirs in given}
        if "retry_attempts" in given:
            check_count("retry_attempts", given["retry_attempts"], least=0)
            args["max_retries"] = max(int(given["retry_attempts"]) - 1, 0)
        if length := given.get("context_length"):
            check_count("context_length", length)
            args["context_window"] = min(int(length), route_of(self).traits.context_window or int(length))
        return args

    @property
    def _drafts(self) -> int | None:
        return None if self.until_done else self.max_loops

    @abstractmethod
    def _job_of(self, plan: Plan[Any]) -> Job[Any, Any]: ...

    def _job(
        self, task: str, img: Image | None, imgs: Sequence[Image] | None, keywords: Mapping[str, Any]
    ) -> Job[Any, Any]:
        OF_AGENTS.check_call(keywords)
        output_form(self.output_type)
        team = TeamConfig([self], name=self.agent_name)
        procedure = _until_done if self.until_done else None
        plan = plan_team(team, task, images(img, imgs), self.output_schema, procedure=procedure)
        count_into(plan.log, self.total, {})
        return self._job_of(plan)

    def _start(self, job: Job[Any, Any]) -> Job[Any, Any]:
        return installed().start(job, "incidental")

    @property
    def _prints_live(self) -> bool:
        return bool(self.streaming_on or self.stream) and self.print_on is not False

    def _output(self, run: BaseRun) -> Any:
        if self._prints_live or self.print_on:
            show("\n" if self._prints_live else f"{run.answer}\n")
        if self.output_schema is not None:
            return run.answer
        rows = [{"role": self.user_name, "content": run.task}, {"role": self.agent_name, "content": str(run.answer)}]
        return output_form(self.output_type)(rows)


async def _until_done(coordinator: Coordinator) -> Turn:
    [agent] = coordinator.agents
    draft = await coordinator.ask(agent)
    for _ in range(MOST_AUTO_DRAFTS - 1):
        question = "Name anything that the task asks for and your work still lacks. Is the work complete?"
        progress = await coordinator.decide(agent, question, _Progress, sees=[draft])
        if progress.value.complete:
            break
        draft = await coordinator.ask(
            agent, "Do what is still missing, and give the whole answer.", sees=[draft, progress]
        )
    return draft
