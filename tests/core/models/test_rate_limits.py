"""Minutes of a map under a rate limit, on an event loop whose clock jumps over every wait."""

import asyncio
import random
import selectors
from dataclasses import replace
from itertools import pairwise

import pytest

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.bulk.budget import RowCost
from autoswarm_nb.core.bulk.job import RowJob
from autoswarm_nb.core.bulk.row_scheduler import RowScheduler
from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.protocol import Headroom, Reply
from autoswarm_nb.core.models.wire import faults, limit_headers
from autoswarm_nb.core.models.wrappers import retry
from tests.core.models.calls import SERVERS, ask
from tests.support.billing import Allowance
from tests.support.server import Say


class Jumping(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += max(timeout, 1e-6) if timeout else 0
        return []


class Limited:
    def __init__(self, take, latency):
        self._take, self._latency, self._dice = take, latency, random.Random(0)

    async def complete(self, request, on_text=None):
        await asyncio.sleep(0.02)
        passes, headers = self._take(asyncio.get_running_loop().time())
        await asyncio.sleep(self._latency * self._dice.uniform(0.5, 1.5) if passes else 0.02)
        if not passes:
            raise faults.from_response(429, "", sent=(), secrets=(), retry_after=limit_headers.retry_after(headers))
        return Reply("ok", headroom=limit_headers.headroom(headers))


def map_under(take, rows, latency, monkeypatch):
    """The outcomes, and the seconds that they took."""
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.5)
    route = replace(routes.resolve("gpt-5.4", {}), model=Limited(take, latency))
    monkeypatch.setattr(routes, "overrides_for_threads", [lambda name: route])
    job, outcomes, clock = RowJob.of(Team([Agent("A")]), {}, None), {}, Jumping()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    scheduler = RowScheduler(job, {}, job.team.max_concurrency, RowCost(job), outcomes.__setitem__)
    loop.run_until_complete(scheduler._work((number, f"Row {number}") for number in range(rows)))
    loop.close()
    return list(outcomes.values()), clock.now - Jumping.now


@pytest.mark.parametrize(("per_minute", "rows", "latency"), [(30, 600, 0.2), (120, 1000, 2)])
@pytest.mark.parametrize("tells", Allowance.TELLS)
@pytest.mark.parametrize("kind", Allowance.KINDS)
def test_a_rate_limit_costs_only_time(kind, tells, per_minute, rows, latency, monkeypatch):
    allowance = Allowance(per_minute, kind, tells)
    outcomes, _ = map_under(allowance.take, rows, latency, monkeypatch)
    assert [outcome.answer for outcome in outcomes] == ["ok"] * rows
    assert allowance.share_used >= 0.9
    assert allowance.share_refused < 0.05


def test_a_guessed_pause_ends_when_the_allowance_returns(monkeypatch):
    allowance = Allowance(60, "fixed", "nothing")
    map_under(allowance.take, 300, 1, monkeypatch)
    assert max(later - earlier for earlier, later in pairwise(allowance.accepted)) < 63


@pytest.mark.parametrize("tells", ["retry-after", "nothing"])
def test_a_sliding_minute_that_frees_a_few_places_first_is_not_taken_for_a_low_limit(tells, monkeypatch):
    allowance, early = Allowance(100, "sliding", tells), iter([Jumping.now - 5] * 2)
    map_under(lambda now: allowance.take(next(early, now)), 300, 0.5, monkeypatch)
    assert allowance.share_used >= 0.9


def test_a_stray_refusal_does_not_slow_the_rest(monkeypatch):
    numbers = iter(range(10**6))
    _, seconds = map_under(lambda now: (next(numbers) != 100, {"retry-after": "1"}), 500, 1, monkeypatch)
    assert seconds < 500 / Team([Agent("A")]).max_concurrency + 5


def test_a_server_that_refuses_everything_stops_the_map_within_minutes(monkeypatch):
    outcomes, seconds = map_under(lambda now: (False, {}), 500, 1, monkeypatch)
    assert len(outcomes) < 2 * Team([Agent("A")]).max_concurrency
    assert all("rate limit" in outcome.error for outcome in outcomes)
    assert 60 < seconds < 600


def test_an_allowance_that_comes_back_only_at_the_last_try_fails_no_row(monkeypatch):
    allowance = Allowance(30, "fixed", "nothing")
    outcomes, _ = map_under(
        lambda now: allowance.take(now) if now > Jumping.now + 90 else (False, {}), 100, 1, monkeypatch
    )
    assert [outcome.answer for outcome in outcomes] == ["ok"] * 100


@pytest.mark.parametrize("route", SERVERS)
def test_what_is_left_of_the_limits_is_read_from_the_headers(route, on_text):
    serve = SERVERS[route]
    prefix = "anthropic-ratelimit-{}-remaining" if "claude" in serve.model else "x-ratelimit-remaining-{}"
    tokens = "input-tokens" if "claude" in serve.model else "tokens"
    with serve(lambda _: Say("ok", headers={prefix.format("requests"): "7", prefix.format(tokens): "900"})) as server:
        assert ask(server, on_text=on_text).headroom == Headroom(7, 900)
