"""Seeded runs over all architectures and the three protocols and litellm, with a fifth of the requests faulted.

    python -m benchmarks.soak [RUNS]

It fails on a hang, a wrong answer, a budget overrun, or a leaked task or socket, and reports memory.
"""

import asyncio
import gc
import logging
import random
import re
import sys
import zlib
from collections import Counter
from contextlib import ExitStack
from unittest import mock

import psutil

from autoswarm_nb.core import Budget, BudgetExceeded, ModelError, Team
from autoswarm_nb.core.api.team import team_job
from autoswarm_nb.core.architectures import registry
from autoswarm_nb.core.base import loop
from autoswarm_nb.core.models import connection, prices
from autoswarm_nb.core.models.endpoints import states
from autoswarm_nb.core.models.wrappers import retry
from tests.support.providers import AnthropicServer, ResponsesServer
from tests.support.scripts import agents, example
from tests.support.server import MockServer, Say

ROSTER = "ABC"
ROUTES = [
    (MockServer, "gpt-5.4", {}),
    (MockServer, "openai/gpt-5.4", {}),
    (MockServer, "openai/gpt-5.4", {"transport": "litellm"}),
    (ResponsesServer, "gpt-5-codex", {}),
    (AnthropicServer, "claude-sonnet-4-6", {}),
]
FAULT_RATE = 0.2
TIMEOUT = 0.5
HANG_SECONDS = 120
POISON = "POISON " * 20
FAULTS = [
    *(Say(POISON, status=status) for status in (408, 429, 500, 502, 503, 400)),
    Say(POISON, status=429, headers={"Retry-After": "0.01"}),
    *[Say(POISON, cut=True), Say(POISON, cut="clean")] * 2,
    *[Say(""), Say(None), Say(body="{not json")] * 2,
    Say(POISON, finish_reason="content_filter"),
    Say(POISON, finish_reason="aborted"),
    Say(POISON, hang="midway"),
]


class FlakyModel:
    """Answers with the run's own number, so that a reply from another run, or half of one, shows."""

    def __init__(self):
        self.attempts = Counter()
        self.faults = 0

    def __call__(self, request):
        number = re.search(r"Run (\d+)", str(request.messages))[1]
        # Seeded by the request and not by arrival order, which parallel calls would shuffle.
        key = zlib.crc32(str(request.messages).encode())
        self.attempts[key] += 1
        dice = random.Random(f"{key} {self.attempts[key]}")
        if dice.random() < FAULT_RATE:
            self.faults += 1
            return dice.choice(FAULTS)
        if "POISON" in str(request.messages):
            return "contaminated"
        return example(request.schema) if request.schema else f"result {number} in full"


def one_run(servers, number):
    dice = random.Random(number)
    protocol, model_name, extra = dice.choice(ROUTES)
    server, price = servers[protocol], prices.traits(model_name, connection.provider_of(model_name)).price
    names = registry.names()
    budget = dice.choice([Budget(), Budget(), Budget(calls=6), Budget(tokens=3000), Budget(usd=0.02)])
    args = server.args | {"timeout": TIMEOUT} | extra
    team = Team(
        agents(server, *ROSTER, model_name=model_name, llm_args=args, max_tokens=200),
        names[number % len(names)],
        flow="A -> B, C",
        max_loops=dice.choice([1, 2]),
        budget=budget,
    )
    calls, tokens_in, tokens_out = server.usage.calls, server.usage.input_tokens, server.usage.output_tokens
    job = team_job(team, f"Run {number}")
    run = job.run
    if dice.random() < 0.5:
        run.log.subscribe(lambda event: None)  # makes it stream
    job.start()
    server.wait_until(lambda: run.status != "running" and not server.open, HANG_SECONDS)

    tokens_in, tokens_out = server.usage.input_tokens - tokens_in, server.usage.output_tokens - tokens_out
    assert server.usage.calls - calls <= run.usage.calls <= budget.calls, number
    assert tokens_in + tokens_out <= (budget.tokens or float("inf")), number
    assert price.of(tokens_in, tokens_out) <= (budget.usd or float("inf")), number
    if run.status == "done":
        assert set(re.sub(r"### \w\n", "", run.answer).splitlines()) - {""} == {f"result {number} in full"}, number
        return "answered"
    assert run.answer is None, number
    assert isinstance(run.error, BudgetExceeded | ModelError), (number, run.error)
    return type(run.error).__name__


def live_tasks():
    async def names():
        return [task.get_coro().__qualname__ for task in asyncio.all_tasks() - {asyncio.current_task()}]

    # litellm keeps one logging worker for each loop.
    return [name for name in loop.wait(loop.submit(names())) if "LoggingWorker" not in name]


def soak(runs):
    logging.getLogger("LiteLLM").addFilter(lambda record: "'aborted'" not in record.getMessage())  # a planted fault
    process, model, outcomes, memory = psutil.Process(), FlakyModel(), Counter(), {}
    with ExitStack() as stack, mock.patch.object(retry, "BACKOFF_SECONDS", 0.001):
        servers = {kind: stack.enter_context(kind(model, record=False)) for kind in {route[0] for route in ROUTES}}
        for number in range(1, runs + 1):
            model.attempts.clear()
            states.clear()  # or one silence would make every later call stream
            outcomes[one_run(servers, number)] += 1
            if number % max(runs // 5, 1) == 0:
                gc.collect()
                memory[number] = round(process.memory_info().rss / 2**20)
        servers[MockServer].wait_until(lambda: not live_tasks(), HANG_SECONDS)
        ports = {server.port for server in servers.values()}
        sockets = [c for c in process.net_connections() if c.raddr and c.raddr.port in ports]
        # Our pool, for each server, and litellm's two may each keep alive as many connections as there are agents.
        assert len(sockets) <= (len(servers) + 2) * len(ROSTER), sockets
    return {
        "outcomes": dict(outcomes),
        "requests": sum(server.usage.calls for server in servers.values()),
        "faulted": model.faults,
        "idle sockets": len(sockets),
        "MiB after each fifth": memory,
    }


if __name__ == "__main__":
    for name, value in soak(int(sys.argv[1]) if len(sys.argv) > 1 else 1000).items():
        print(f"{name}: {value}")
