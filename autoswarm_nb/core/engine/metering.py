"""The one place that every model call passes through, to be budgeted, queued, traced and recorded."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..base import tracing
from ..base.cautions import warn
from ..base.errors import ModelError
from ..base.remedies import Advice, Remedy
from ..base.usage import Usage
from ..models import tokens
from ..models.protocol import ModelFault, OnText, Price, Reply, Request, Route, in_words, text_of
from ..models.routes import stand_in_for
from ..models.wrappers.cache import Cached, Store
from ..models.wrappers.retry import Paced
from ..models.wrappers.stack import model_stack
from ..record import events as ev
from ..record.log import RunLog
from . import branches
from .ledger import Ledger, Reservation

# No tokenizer packs ordinary text this tightly, so a server that reports it has dropped some of the prompt.
_IMPLAUSIBLE_CHARS_PER_TOKEN = 10
_LONG_PROMPT_CHARS = 10_000


@dataclass(frozen=True, slots=True)
class Meter:
    """What the requests of one run share."""

    log: RunLog
    store: Store | None
    ledgers: Sequence[Ledger]
    """The run's own ledger, and then that of its map or batch."""
    gate: asyncio.Semaphore
    dead_ends: dict[object, ModelFault] = field(default_factory=dict)
    """The connections on which every request would fail alike."""

    @property
    def is_shared(self) -> bool:
        """Whether the run is one of a map or a batch."""
        return len(self.ledgers) > 1


@dataclass(slots=True)
class MeteredStep:
    """A step in progress. It is also the innermost model wrapper, and so meters each single request."""

    meter: Meter
    place: ev.Place
    agent: str
    route: Route
    reply: Reply | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def cached(self) -> bool:
        return self.reply is not None and self.reply.cached and not self.usage.calls

    def note(self, note: str) -> None:
        self.meter.log.emit(ev.Noted(self.place, note))

    async def call(self, request: Request) -> Reply:
        """Get a usable reply, from the cache or through retries."""
        self.reply, request = None, self._placed(request)
        if (stand_in := stand_in_for(self.route)) and not self._model().holds(request):
            self._hand_over_to(stand_in)
        try:
            self.reply = await self._model().complete(request, self._on_text if self.meter.log.is_watched else None)
        except ModelFault as fault:
            error = ModelError(Advice(f"{self.agent} ({self.route.name}): ", fault))
            error.systemic = fault.systemic
            if fault.systemic:
                self.meter.dead_ends[self._connection] = fault
            raise error from fault
        if self.reply.cached:
            self.meter.log.emit(ev.Replayed(self.place, _cost_when_paid(request, self.reply, self.route)))
        for note in self.reply.notes:
            self.note(note)
        return self.reply

    def is_recorded(self, request: Request) -> bool:
        return self._model().holds(self._placed(request), request.edition)

    async def forget(self, request: Request) -> None:
        """Drop a stored reply that proved useless, so that the next run asks again."""
        await self._model().forget(self._placed(request))

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        async with self.meter.gate:
            return await Paced(self._within_budget, self.route, among_many=self.meter.is_shared).complete(
                request, on_text
            )

    async def _within_budget(self, request: Request, on_text: OnText | None) -> Reply:
        meter = self.meter
        reservations: list[Reservation] = []
        bill: Usage | None = Usage()
        try:
            for ledger in meter.ledgers:
                reservations.append(await ledger.reserve(self.route, request))
            branches.check_still_needed()
            if fault := meter.dead_ends.get(self._connection):
                raise ModelFault(str(fault), systemic=True)
            affordable = min(reservation.max_tokens for reservation in reservations)
            shortened = affordable < request.max_tokens
            bill = None
            try:
                reply = await self._send(replace(request, max_tokens=affordable) if shortened else request, on_text)
            except ModelFault as refusal:
                bill = Usage(calls=1) if _is_refusal(refusal) else refusal.usage
                raise
            bill = reply.usage if reply.usage.tokens else None
        finally:
            for ledger, reservation in zip(meter.ledgers, reservations, strict=False):
                ledger.settle(reservation, bill)
        if shortened and reply.finish == "length":
            self.reply = reply
            raise meter.ledgers[[reservation.max_tokens for reservation in reservations].index(affordable)].exceeded()
        return reply

    async def _send(self, request: Request, on_text: OnText | None) -> Reply:
        route, log = self.route, self.meter.log
        attributes: dict[str, str | float] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": tracing.PROVIDER_NAMES.get(route.provider, route.provider),
            "gen_ai.request.model": route.name,
            "gen_ai.request.max_tokens": request.max_tokens,
        }
        usage, uncounted = Usage(calls=1, cost=0.0 if route.traits.price else None), route.traits.price != Price(0, 0)
        log.emit(ev.RequestSent(self.place))
        with tracing.span(f"chat {route.name}", attributes, client=True) as span:
            if span.is_recording:
                span.content("gen_ai.input.messages", in_words(request.messages))
            try:
                reply = await route.model.complete(request, on_text)
                usage, uncounted = reply.usage, False
            except ModelFault as fault:
                if _is_refusal(fault) and not fault.status:
                    usage = Usage()  # it never left, for want of a key, say
                if fault.usage:
                    usage, uncounted = fault.usage, False
                if uncounted := uncounted and not _is_refusal(fault):
                    self.note("A request ended with no token count. Its provider may still bill it.")
                raise
            finally:
                self.usage += usage
                log.emit(ev.Charged(self.place, usage, uncounted))
                span.usage(usage)
            span.content("gen_ai.output.messages", [{"role": "assistant", "content": reply.text}])
        return _noting_dropped_input(request, reply)

    def _model(self) -> Cached:
        return model_stack(self.route, self.meter.store, self, among_many=self.meter.is_shared)

    def _hand_over_to(self, stand_in: Route) -> None:
        note = f"{stand_in.name} answered, because no reply of {self.route.name} is recorded for this request."
        self.route = stand_in
        self.meter.log.emit(ev.Rerouted(self.place, stand_in.name))
        self.note(note)
        if self.meter.is_shared:  # a map shows no steps
            warn(note)

    def _placed(self, request: Request) -> Request:
        return replace(request, place=branches.cache_place(self.place)) if self.meter.store else request

    def _on_text(self, text: str) -> None:
        self.meter.log.emit(ev.TextArrived(self.place, text))

    @property
    def _connection(self) -> object:
        return self.route.name, self.route.endpoint, self.route.secrets


def _cost_when_paid(request: Request, reply: Reply, route: Route) -> Usage:
    """What a cached reply first cost. Without a stored bill it is priced by its token counts, or else by its text."""
    paid = reply.paid or Usage(1, tokens.in_messages(request.messages), tokens.likely(reply.text), None)
    if paid.cost is None and (price := route.traits.price):
        return replace(paid, cost=price.of(paid.input_tokens, paid.output_tokens))
    return paid


def _is_refusal(fault: ModelFault) -> bool:
    """Whether the request was turned away, or never left, and so costs nothing."""
    return bool(fault.status or fault.systemic) and not fault.midway


def _noting_dropped_input(request: Request, reply: Reply) -> Reply:
    sent = sum(map(len, map(text_of, request.messages)))
    read = reply.usage.input_tokens
    if sent < _LONG_PROMPT_CHARS or not 0 < read < sent / _IMPLAUSIBLE_CHARS_PER_TOKEN:
        return reply
    if any("cut the prompt" in note for note in reply.notes):
        return reply
    note = Advice(
        f"The server read only {read:,} tokens of about {sent // 4:,} sent, so it probably cut the prompt. Raise its "
        "context length (num_ctx in Ollama), and give the same number as ",
        Remedy.GIVE_WINDOW,
        ".",
    )
    warn(note)
    return replace(reply, notes=(*reply.notes, note))
