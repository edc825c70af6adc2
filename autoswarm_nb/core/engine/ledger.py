"""Holds a budget under fan-out, by reserving each request's worst case before it leaves."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..base import clock
from ..base.errors import BudgetExceeded, DesignError
from ..base.figures import counted
from ..base.remedies import Advice, Remedy
from ..base.usage import Usage
from ..base.waits import waiting
from ..config.budget import Budget, as_typed
from ..models import prices, tokens
from ..models.protocol import Price, Request, Route

_SHORTEST_USEFUL_REPLY = 16
_FREE = Price(0, 0)


@dataclass(frozen=True, slots=True)
class Reservation:
    """The share of a budget set aside for one request."""

    input_tokens: int
    max_tokens: int
    usd: float
    input_usd: float


class Ledger:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.calls = 0
        self.tokens = 0
        self.usd = 0.0
        self.largest = Reservation(0, 0, 0.0, 0.0)
        self._open_reservations = 0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def deadline(self) -> AsyncIterator[None]:
        try:
            async with clock.current().timeout(self.budget.seconds) as timeout:
                yield
        except TimeoutError:
            if timeout.expired():
                raise self.exceeded("seconds") from None
            raise

    def check_price(self, route: Route) -> None:
        if self.budget.usd is not None and route.traits.price is None:
            cause = f"A dollar cap cannot hold, because the price of {route.name} is unknown. "
            raise DesignError(Advice(cause, Remedy.CAP_OR_PRICE, "."))

    async def reserve(self, route: Route, request: Request) -> Reservation:
        """Set aside the request's worst-case cost. If too little is left, the reply's cap is lowered to fit."""
        self.check_price(route)
        counts_tokens = self.budget.tokens is not None or self.budget.usd is not None
        input_tokens = tokens.input_ceiling(request) if counts_tokens else 0
        price = route.traits.price or _FREE
        if counts_tokens:
            price = prices.ceiling(price, input_tokens)
        while True:
            if self.budget.calls is not None and self.calls >= self.budget.calls:
                raise self.exceeded("calls")
            room, limit = self._room_for_reply(input_tokens, price)
            if room >= request.max_tokens or not self._open_reservations:
                break
            # Calls in flight nearly always cost less than they reserved.
            self._settled.clear()
            with waiting("open calls to end, since the budget is set aside for them"):
                await self._settled.wait()
        max_tokens = int(min(room, request.max_tokens))
        if max_tokens < min(request.max_tokens, _SHORTEST_USEFUL_REPLY):
            raise self.exceeded(limit)
        reservation = Reservation(
            input_tokens, max_tokens, price.of(input_tokens, max_tokens), price.of(input_tokens, 0)
        )
        self.largest = max(self.largest, reservation, key=lambda held: (held.usd, held.input_tokens + held.max_tokens))
        self.calls += 1
        self.tokens += input_tokens + max_tokens
        self.usd += reservation.usd
        self._open_reservations += 1
        return reservation

    def settle(self, reservation: Reservation, usage: Usage | None) -> None:
        """Swap a reservation for what was spent. With None the bill is unknown, and the whole of it stays spent."""
        if usage is not None:
            self.calls += usage.calls - 1
            self.tokens += usage.tokens - reservation.input_tokens - reservation.max_tokens
            self.usd += (usage.cost or 0.0) - reservation.usd
        self._open_reservations -= 1
        self._settled.set()

    def exceeded(self, limit: str | None = None) -> BudgetExceeded:
        limit = limit or ("usd" if self.budget.usd is not None else "tokens")
        amount = getattr(as_typed(self.budget), limit)
        what = f"${amount:g}" if limit == "usd" else counted(amount, limit.removesuffix("s"))
        cause = f"The budget of {what} does not cover the rest of the work. "
        remedy = {"calls": Remedy.RAISE_CALLS, "usd": Remedy.RAISE_USD}.get(limit, Remedy.RAISE_BUDGET)
        again = Advice(" and run again; ", Remedy.WITH_CACHE, ", the finished steps are not paid for twice.")
        larger = max(2 * amount, 0.1 if limit == "usd" else 10)
        return BudgetExceeded(Advice(cause, remedy, again, limit=limit, to=larger))

    def _room_for_reply(self, input_tokens: int, price: Price) -> tuple[float, str]:
        if self.budget.tokens is None and self.budget.usd is None:
            return math.inf, "tokens"
        rooms: list[tuple[float, str]] = []
        if self.budget.tokens is not None:
            rooms.append((self.budget.tokens - self.tokens - input_tokens, "tokens"))
        if self.budget.usd is not None:
            left = self.budget.usd - self.usd - price.of(input_tokens, 0)
            rooms.append((0 if left < 0 else left / price.output if price.output else math.inf, "usd"))
        room, limit = min(rooms)
        return max(room, 0), limit
