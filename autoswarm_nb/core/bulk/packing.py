"""`map(pack=N)`. Each row is still a run of its own, which waits for others and shares their request.

So examples, cascades, `verify`, budgets and interrupts work as they do without packs, and the cache answers by row.
"""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakSet

from ..analysis.prepared import PreparedContext
from ..base.errors import ModelError
from ..base.structured import OutputSchema, UnusableReply, as_text, bounded
from ..base.usage import Usage
from ..config.agent import DEFAULT_MAX_TOKENS, reply_cap, route_of
from ..config.team import TeamConfig, pack_of, stages
from ..engine import branches
from ..engine.edition import LATEST
from ..engine.metering import MeteredStep
from ..engine.plan import Plan, SharedLimits
from ..engine.prompt import Example, Prompt, Turn, system_prompt
from ..engine.session import Session
from ..models import tokens
from ..models.protocol import ModelFault, Reply, Request
from ..models.wrappers.cache import Cached, Store
from ..record import events as ev
from ..record.log import RunLog
from ..teams.estimate import call_range
from ..teams.examples import Neighbour
from ..teams.lookup import in_schema
from .pack_form import PackForm, answers_in, ids_for, task_for, template_and_line
from .scheduler import Scheduler

ASKED_AGAIN = "Its pack gave it no sure answer, so it was asked again alone."
FORMAT = 1
"""The version of a row's entry in the cache: a reply whose text is JSON, with its `calls` and any `answer`."""

_TOKENS_AROUND_AN_ANSWER = 16
_TOKENS_AROUND_THE_ROWS = 100
_LOOK_AGAIN_SECONDS = 0.005
_GIVES_ORDERS = re.compile(
    r"\b(all|other|every|each|next|previous|remaining) (\w+ )?(rows?|ids?)\b"
    r"|\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|above|task|rules)\b",
    re.IGNORECASE,
)


def why_not_packed(team: TeamConfig, context: PreparedContext | None = None) -> str:
    """Why the team cannot answer several rows in one request, or "". Of a cascade, only the last stage packs."""
    stage = stages(team)[-1]
    if len(stage.agents) > 1 or call_range(stage)[1] > 1:
        return f"{stage.name} makes several calls for a row, and a pack is one call of one agent"
    if any(agent.tools for agent in stage.agents):
        return f"{stage.name} has tools, whose calls could not be tied to a row"
    if context and (context.tools or context.images):
        return "the context has tables, long documents or images, which each row's run looks into by itself"
    return ""


def refuse_packing(reason: str) -> None:
    if reason:
        raise ValueError(f"The rows cannot be packed: {reason}. Use a pack of 1.")


@dataclass
class _Row:
    line: str
    example: Example | None
    key: Request
    """What its answer is stored under. Nothing of the other rows is in it."""
    step: MeteredStep
    entry: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Pack:
    template: str
    rows: list[_Row] = field(default_factory=list)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    error: BaseException | None = None


class Packer:
    def __init__(
        self,
        team: TeamConfig,
        context: PreparedContext,
        output: OutputSchema | None,
        store: Store | None,
        shared: SharedLimits,
        scheduler: Scheduler | None,
        *,
        scored: bool,
    ) -> None:
        """`scheduler` runs the rows. Without one, nothing is sent, and only the cache answers."""
        stage = stages(team)[-1]
        self._size, self._agent, self._route = pack_of(team), stage.agents[0], route_of(stage.agents[0])
        self._store, self._shared, self._scheduler, self._scored = store, shared, scheduler, scored
        self._is_typed = output is not None
        traits = self._route.traits
        may_bill_for_schemas = traits.shows_schema or self._route.is_hosted or (traits.price and traits.price.input)
        self._form = PackForm(output, keyed=not may_bill_for_schemas)
        self._example_form = None if self._form.field else output
        system = system_prompt(self._agent, stage.rules)
        self._setting = [system, context.text, json.dumps(output and output.schema)]
        if not traits.shows_schema:
            system = f"{system}\n\n{self._form.in_words}".strip()
        self._prompt = Prompt(system, context.text, "")
        self._cap = reply_cap(self._agent, self._route)
        self._longest_reply = min(max(self._cap, DEFAULT_MAX_TOKENS), traits.max_output_tokens or 2**31)
        self._filling: _Pack | None = None
        self._arrived: WeakSet[Any] = WeakSet()
        """The tasks of the rows that have come this far."""

    async def answer(
        self, session: Session, nearest: Sequence[Neighbour], *, is_doubted: Callable[[Any], Awaitable[bool]]
    ) -> Turn | None:
        """The row's answer from a pack, or None if it must be asked alone."""
        self._arrived.add(asyncio.current_task())
        task, name = session.log.task, self._agent.agent_name
        template, line = template_and_line(task)
        if _GIVES_ORDERS.search(line):
            return None
        example = (nearest[0].text, as_text(in_schema(nearest[0].answer, self._example_form))) if nearest else None
        about = [{"role": "user", "content": json.dumps([*self._setting, template, example, line])}]
        place = f"row of a pack of {self._size}, format {FORMAT}"
        key = Request(about, self._cap, self._agent.temperature, place=place, edition=LATEST)
        with session.step(name, self._route, "reply", [{"role": "user", "content": task}]) as step:
            row = _Row(line, example, key, step)
            if stored := self._cache.stored(key):
                row.entry = json.loads(stored.text)
                session.log.emit(ev.Replayed(step.place, self._first_cost(stored, row.entry["calls"])))
            elif self._scheduler is None:
                raise self._shared.ledger.exceeded("calls")
            else:
                await self._join(row, template, self._scheduler)
            with suppress(KeyError, UnusableReply):
                value = self._form.value_of(row.entry["answer"])
                if not await is_doubted(value):
                    return Turn(name, as_text(value), value, typed=self._is_typed)
            if not row.entry.get("alone"):
                step.note(ASKED_AGAIN)
        branches.begin(step.place[0])  # so that it asks, and replays, as it would in a map without packs
        return None

    @property
    def _cache(self) -> Cached:
        return Cached(self._route.model, self._route, self._store)

    def _first_cost(self, stored: Reply, calls: int) -> Usage:
        paid, price = replace(stored.paid or Usage(), calls=calls), self._route.traits.price
        return replace(paid, cost=price.of(paid.input_tokens, paid.output_tokens)) if price and not paid.cost else paid

    async def _join(self, row: _Row, template: str, scheduler: Scheduler) -> None:
        """Return when the row's pack has been answered. Its first row sends it."""
        pack = self._filling
        if pack is None or pack.template != template or not self._fits(template, [*pack.rows, row]):
            pack = self._filling = _Pack(template)
        pack.rows.append(row)
        if len(pack.rows) == self._size:
            self._filling = None
        if row is pack.rows[0]:
            try:
                while pack is self._filling and scheduler.may_bring_more(len(pack.rows), self._arrived):
                    await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                if pack is self._filling:
                    self._filling = None
                await self._send(pack)
            except BaseException as error:
                pack.error = error
            pack.ended.set()
        await pack.ended.wait()
        if pack.error is not None:
            raise pack.error

    def _fits(self, template: str, rows: Sequence[_Row]) -> bool:
        """An answer is taken to be as long as its row, as a translation is, or as the agent's cap if that is less."""
        written = sum(min(tokens.likely(row.line), self._cap) + _TOKENS_AROUND_AN_ANSWER for row in rows)
        window = self._route.traits.context_window
        read = _TOKENS_AROUND_THE_ROWS + self._prompt.size() + tokens.likely(template)
        read += sum(tokens.likely(f"000 {row.line}{row.example or ''}") for row in rows)
        return written <= self._longest_reply and (window is None or read + written <= window)

    async def _send(self, pack: _Pack) -> None:
        rows, lines = pack.rows, [row.line for row in pack.rows]
        if len(rows) == 1:
            self._keep(rows[0], {"calls": 0, "alone": True}, Usage())
            return
        ids = ids_for(lines)
        log = RunLog(task_for(pack.template, ids, lines))
        request = self._request(log.task, ids, rows)

        async def ask(session: Session) -> Reply:
            with session.step(self._agent.agent_name, self._route, "reply", request.messages) as step:
                return await step.call(request)

        plan = Plan(log, ask, None, self._store, 1, ())
        try:
            await asyncio.create_task(plan.execute(self._shared))  # in a task, since a plan numbers steps anew
        finally:
            is_uncounted = any(charge.uncounted for charge in log.all(ev.Charged))
            shares = shares_of(log.usage, len(rows))
            for row, share in zip(rows, shares, strict=True):
                row.step.meter.log.emit(ev.Charged(row.step.place, share, is_uncounted and row is rows[0]))
        if log.error is not None and not _may_be_about_one_row(log.error):
            raise log.error
        reply = plan.result
        answers = answers_in(reply.text, ids, is_cut=reply.finish == "length") if reply else {}
        for row, id_, share in zip(rows, ids, shares, strict=True):
            row.entry = {"calls": share.calls, **({"answer": answers[id_]} if id_ in answers else {})}
            if not log.all(ev.Rerouted):  # a stand-in's answers are not this model's
                self._keep(row, row.entry, share)

    def _keep(self, row: _Row, entry: dict[str, Any], share: Usage) -> None:
        kept = self._cache.keep(row.key, Reply(json.dumps(entry, ensure_ascii=False), usage=share))
        row.entry = json.loads(kept.text)

    def _request(self, task: str, ids: Sequence[str], rows: Sequence[_Row]) -> Request:
        examples = dict.fromkeys(row.example for row in rows if row.example)
        # One labelled row's nearest example may be another row of the pack, with its answer.
        tasks = [row.step.meter.log.task for row in rows] if self._scored else []
        shown = [example for example in examples if not any(example[0] in other for other in tasks)]
        prompt, traits = replace(self._prompt, task=task, examples=shown), self._route.traits
        cap = min(len(rows) * (self._cap + _TOKENS_AROUND_AN_ANSWER), self._longest_reply)
        if traits.context_window:
            cap = min(cap, traits.context_window - prompt.size())
        schema = bounded(self._form.schema(ids)) if traits.profile.bound_schemas else self._form.schema(ids)
        return Request(prompt.messages()[0], cap, self._agent.temperature, schema, edition=LATEST)


def shares_of(usage: Usage, rows: int) -> list[Usage]:
    """Even shares that add up to the whole. What cannot be divided, such as the call, goes to the first rows."""

    def share(count: int, at: int) -> int:
        return count // rows + (at < count % rows)

    cost = usage.cost and usage.cost / rows
    return [
        Usage(
            share(usage.calls, at),
            share(usage.input_tokens, at),
            share(usage.output_tokens, at),
            cost,
            share(usage.cached_tokens, at),
            share(usage.reasoning_tokens, at),
        )
        for at in range(rows)
    ]


def _may_be_about_one_row(error: BaseException) -> bool:
    """As a refusal may. After an outage, or the budget's end, to ask each row alone would only fail more often."""
    fault = error.__cause__
    return isinstance(error, ModelError) and isinstance(fault, ModelFault) and not (fault.transient or fault.systemic)
