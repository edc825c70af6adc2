"""The one place that every model call passes through. It owns budget, concurrency, deadline, spans and events."""

from __future__ import annotations

import asyncio
import time
import warnings
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from loguru import logger

from . import branches, tracing
from . import events as ev
from .budget import Budget, Hold, Ledger
from .errors import ModelError, SwarmError
from .models.adapting import Adapting
from .models.cache import Cached, Store
from .models.protocol import Message, ModelFault, OnText, Price, Reply, Request, Route
from .models.retry import Retrying, wait_turn
from .models.routes import stand_in_for
from .run import Run
from .steps import usage_of
from .usage import Usage

# No tokenizer packs ordinary text this tightly, so a server that reports it has dropped some of the prompt.
_IMPLAUSIBLE_CHARS_PER_TOKEN = 10
_LONG_PROMPT_CHARS = 10_000


@dataclass(frozen=True)
class Pool:
    """What the runs of one map or batch have in common."""

    ledger: Ledger
    gate: asyncio.Semaphore


class Session:
    def __init__(
        self, run: Run, budget: Budget | None, store: Store | None, max_concurrency: int, pool: Pool | None = None
    ) -> None:
        self.run = run
        self.store = store
        self.pool = pool
        self.ledgers = [Ledger(budget or Budget()), *([pool.ledger] if pool else [])]
        self.gate = pool.gate if pool else asyncio.Semaphore(max_concurrency)
        self.dead_ends: dict[object, ModelFault] = {}

    async def perform(self, work: Callable[[], Awaitable[object]]) -> None:
        """Do the run's work within its deadline, and record how it ended. Only a cancellation is raised."""
        run = self.run
        run._began = time.perf_counter()
        branches.begin(branches.DESIGN)
        try:
            async with self.ledgers[0].deadline():
                run._result = await work()
        except asyncio.CancelledError:
            run._emit(ev.RunEnded(run._now(), "cancelled", None))
            raise
        except Exception as error:
            with suppress(AttributeError):  # also on an error from the user's own validator or architecture
                error.run = run  # type: ignore[attr-defined]
            logger.warning("The run failed with {}", type(error).__name__)
            run._emit(ev.RunEnded(run._now(), "failed", error))
        else:
            run._emit(ev.RunEnded(run._now(), "done", None))

    @contextmanager
    def span(self, name: str, attributes: Mapping[str, str]) -> Iterator[None]:
        """A span over many steps, with the usage of them all."""
        first = len(self.run._events)
        with tracing.span(name, attributes) as span:
            try:
                yield
            finally:
                span.usage(usage_of(self.run._events[first:]))

    def check_price(self, route: Route) -> None:
        for ledger in self.ledgers:
            ledger.check_price(route)

    @contextmanager
    def step(
        self,
        agent: str,
        route: Route,
        purpose: ev.Purpose,
        messages: Sequence[Message],
        *,
        tools: tuple[str, ...] = (),
        helper: bool = False,
    ) -> Iterator[OpenStep]:
        branches.check_still_needed()
        run, step = self.run, OpenStep(self, branches.next_place(), agent, route)
        run._emit(ev.StepStarted(step.place, run._now(), agent, route.name, purpose, messages, tools, helper))
        logger.debug("{} starts a {} on {}", agent, purpose, route.name)
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "autoswarm.purpose": purpose}
        status: ev.Status = "cancelled"
        problem = None
        try:
            with tracing.span(f"invoke_agent {agent}", attributes) as span:
                try:
                    yield step
                finally:
                    span.usage(step.usage)
                    span.set("autoswarm.cached", step.cached)
            status = "done"
        except branches.Abandoned:
            raise
        except Exception as error:
            status, problem = "failed", str(error)
            raise
        finally:
            output, truncated = (step.reply.text, step.reply.finish == "length") if step.reply else (None, False)
            run._emit(ev.StepEnded(step.place, run._now(), status, output, problem, step.cached, truncated))
            logger.info("{}: {}, {} calls, {} tokens", agent, status, step.usage.calls, step.usage.tokens)


@dataclass(slots=True)
class OpenStep:
    """A step in progress. It is also the innermost model wrapper, and so meters each single request."""

    session: Session
    place: ev.Place
    agent: str
    route: Route
    reply: Reply | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def cached(self) -> bool:
        return self.reply is not None and self.reply.cached and not self.usage.calls

    def note(self, note: str) -> None:
        self.session.run._emit(ev.Noted(self.place, note))

    async def call(self, request: Request) -> Reply:
        """Get a usable reply, from the cache or through retries."""
        self.reply, request = None, self._placed(request)
        if (stand_in := stand_in_for(self.route)) and not self._model().holds(request):
            self._hand_over_to(stand_in)
        try:
            self.reply = await self._model().complete(request, self._on_text if self.session.run._listeners else None)
        except ModelFault as fault:
            error = ModelError(f"{self.agent} ({self.route.name}): {fault}")
            error._systemic = fault.systemic
            if fault.systemic:
                self.session.dead_ends[self._connection] = fault
            raise error from fault
        for note in self.reply.notes:
            self.note(note)
        return self.reply

    async def forget(self, request: Request) -> None:
        """Drop a stored reply that proved useless, so that the next run asks again."""
        await self._model().forget(self._placed(request))

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        session = self.session
        holds: list[Hold] = []
        bill: Usage | None = Usage()
        async with session.gate:
            await wait_turn(self.route.endpoint)
            try:
                for ledger in session.ledgers:
                    holds.append(await ledger.reserve(self.route, request))
                branches.check_still_needed()
                if fault := session.dead_ends.get(self._connection):
                    raise ModelFault(str(fault), systemic=True)
                affordable = min(hold.max_tokens for hold in holds)
                shortened = affordable < request.max_tokens
                bill = None
                try:
                    reply = await self._send(replace(request, max_tokens=affordable) if shortened else request, on_text)
                except ModelFault as refusal:
                    bill = Usage(calls=1) if _is_refusal(refusal) else None
                    raise
                bill = reply.usage if reply.usage.tokens else None
            finally:
                for ledger, hold in zip(session.ledgers, holds, strict=False):
                    ledger.settle(hold, bill)
        if shortened and reply.finish == "length":
            self.reply = reply
            raise session.ledgers[[hold.max_tokens for hold in holds].index(affordable)].exceeded()
        return reply

    async def _send(self, request: Request, on_text: OnText | None) -> Reply:
        route, run = self.route, self.session.run
        attributes: dict[str, str | float] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": route.provider,
            "gen_ai.request.model": route.name,
            "gen_ai.request.max_tokens": request.max_tokens,
        }
        usage, uncounted = Usage(calls=1, cost=0.0 if route.traits.price else None), route.traits.price != Price(0, 0)
        run._emit(ev.RequestSent(self.place))
        with tracing.span(f"chat {route.name}", attributes, client=True) as span:
            span.content("gen_ai.input.messages", request.messages)
            try:
                reply = await route.model.complete(request, on_text)
                usage, uncounted = reply.usage, False
            except ModelFault as fault:
                if uncounted := uncounted and not _is_refusal(fault):
                    self.note("A request ended with no token count. Its provider may still bill it.")
                raise
            finally:
                self.usage += usage
                run._emit(ev.Charged(self.place, usage, uncounted))
                span.usage(usage)
            span.content("gen_ai.output.messages", [{"role": "assistant", "content": reply.text}])
        return _noting_dropped_input(request, reply)

    def _model(self) -> Cached:
        return Cached(Retrying(Adapting(self, self.route), self.route), self.route, self.session.store)

    def _hand_over_to(self, stand_in: Route) -> None:
        note = f"{stand_in.name} answered, because no reply of {self.route.name} is recorded for this request."
        self.route = stand_in
        self.session.run._emit(ev.Rerouted(self.place, stand_in.name))
        self.note(note)
        if self.session.pool is not None:  # a map shows no steps
            warnings.warn(note, stacklevel=1)

    def _placed(self, request: Request) -> Request:
        return replace(request, place=".".join(map(str, self.place)))

    def _on_text(self, text: str) -> None:
        self.session.run._emit(ev.TextArrived(self.place, text))

    @property
    def _connection(self) -> object:
        return self.route.name, self.route.endpoint, self.route.secrets


def is_systemic(error: BaseException) -> bool:
    """Whether the other runs of a map or batch would meet the same end."""
    return isinstance(error, SwarmError) and error._systemic


def _is_refusal(fault: ModelFault) -> bool:
    """Whether the request was turned away, or never left, and so costs nothing."""
    return bool(fault.status or fault.systemic) and not fault.midway


def _noting_dropped_input(request: Request, reply: Reply) -> Reply:
    sent = sum(len(message.get("content") or "") for message in request.messages)
    read = reply.usage.input_tokens
    if sent < _LONG_PROMPT_CHARS or not 0 < read < sent / _IMPLAUSIBLE_CHARS_PER_TOKEN:
        return reply
    note = (
        f"The server read only {read:,} tokens of about {sent // 4:,} sent, so it probably cut the prompt. Raise its "
        "context length (num_ctx in Ollama), and give the same number as context_window among the LLM arguments."
    )
    warnings.warn(note, stacklevel=1)
    return replace(reply, notes=(*reply.notes, note))
