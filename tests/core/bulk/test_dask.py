import asyncio
import os
import threading
import warnings

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from pydantic import create_model

import autoswarm_nb
from autoswarm_nb.core import Budget, ModelError, register_architecture
from autoswarm_nb.core.architectures import registry
from autoswarm_nb.testing import FakeModel
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.core.bulk.packs import answering, sizes
from tests.core.evaluation.shop import TEMPLATE, Label, labeller, tickets
from tests.support.scripts import builder
from tests.support.server import Say

pytestmark = pytest.mark.slow

ROWS = pd.DataFrame({"n": range(60)}, index=[5, 3] * 30)


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as running,
        Client(running) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2)
    return cluster


def test_the_result_is_the_same_as_here(server, client):
    double = create_model("Double", twice=int, __module__="__main__")  # as if defined in a notebook

    def reply(request):
        n = int(task_of(request))
        return Say("no", status=400) if n == 12 else {"twice": 2 * n}

    server.reply = reply
    team = team_of(server, "A", "B", model_name="openai/gpt-5.4", max_concurrency=4)
    there = team.map(ROWS, "{n}", schema=double, client=client)
    pd.testing.assert_frame_equal(there, team.map(ROWS, "{n}", schema=double))
    assert there.twice.sum() == 2 * (ROWS.n.sum() - 12)


def test_workers_send_full_packs(server, client):
    server.reply = answering(lambda text: 2 * int(text))
    frame = team_of(server).map(ROWS, "Double {n}", schema=int, pack=20, client=client)
    assert (list(frame.answer), sizes(server), frame.calls.sum()) == (list(2 * ROWS.n), [20, 20, 20], 3)


def test_tools_tables_and_custom_architectures_run_on_both_workers(server, client, monkeypatch):
    monkeypatch.setattr(registry, "architectures", dict(registry.architectures))

    @register_architecture("Solo", when="never", calls=lambda team: 1)
    async def solo(stage):
        return await stage.ask(stage.agents[0])

    def process() -> int:
        return os.getpid()

    both = asyncio.Event()

    async def reply(request):
        if server.open == 2:
            both.set()
        await both.wait()
        if request.messages[-1]["role"] == "tool":
            return " ".join(message["content"].split()[-1] for message in request.messages[-2:])
        return Say(tool_calls=[("process", {}), ("sql", {"query": "SELECT sum(x) FROM t"})])

    server.reply = reply
    team = team_of(server, architecture="Solo", agent_settings={"tools": [process]}, max_concurrency=2)
    team.context = {"t": pd.DataFrame({"x": [1, 2]})}
    answers = team.map(ROWS[:4], "{n}", client=client).answer
    assert set(answers) == {f"{pid} 3" for pid in client.run(os.getpid).values()}


def test_concurrency_holds_overall(server, client):
    full = asyncio.Event()

    async def reply(request):
        if server.open == 5:
            full.set()
        await full.wait()
        return Say("ok", delay=0.005)

    server.reply = reply
    team = team_of(server, "A", "B", "C", architecture="ConcurrentWorkflow", max_concurrency=5)
    assert team.map(ROWS, "{n}", client=client).error.isna().all()
    assert server.peak == 5


@pytest.mark.parametrize(
    ("limit", "column", "amount"), [("calls", "calls", 61), ("tokens", "tokens", 2000), ("usd", "cost", 0.006)]
)
def test_the_budget_holds_overall_and_is_mostly_used(server, client, limit, column, amount):
    team = team_of(server, "A", "B", model_name="openai/gpt-5.4", budget=Budget(**{limit: amount}))
    with pytest.warns(RuntimeWarning, match=f"Budget\\({limit}="):
        result = team.map(ROWS, "{n}", client=client)
    assert (result.calls.sum(), result.tokens.sum()) == (server.usage.calls, server.usage.tokens)
    assert 0.7 * amount < result[column][result.error.isna().to_numpy()].sum() <= result[column].sum() <= amount


def test_a_budget_that_just_fits_is_no_stop(server, client):
    assert team_of(server, "A", "B", budget=Budget(calls=120)).map(ROWS, "{n}", client=client).error.isna().all()


def test_a_bad_key_stops_at_once(server, client):
    server.reply = lambda request: Say(status=401)
    with pytest.raises(ModelError, match="refused the key"):
        team_of(server, max_concurrency=2).map(ROWS, "{n}", client=client)
    assert server.usage.calls <= 2


def test_an_interrupt_keeps_the_rows_of_open_partitions(server, client):
    def reply(request):
        if request.number == 6:
            interrupt()
        return Say("ok", hang=request.number >= 5)

    server.reply = reply
    with pytest.warns(RuntimeWarning, match="5 of 60 rows answered"):
        team_of(server, max_concurrency=2).map(ROWS, "{n}", client=client)
    server.wait_until(lambda: server.open == 0)


def test_a_team_designed_in_a_notebook_travels(server, client):
    team = builder(server, kind=autoswarm_nb.AutoSwarmBuilder).design("Label")
    assert list(team.map(ROWS[:2], "{n}", client=client).answer) == ["Writer says so"] * 2


def test_a_closed_client_keeps_the_finished_rows(server, client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        server.reply = lambda request: (
            threading.Thread(target=own.close).start() or Say(hang=True) if request.number == 20 else "ok"
        )
        with pytest.raises(Exception, match="The map stopped") as caught:
            team_of(server, max_concurrency=1).map(ROWS, "{n}", client=own)
    assert caught.value.results.answer.notna().sum() == 16


def test_what_cannot_reach_the_workers_is_refused(server, client):
    lock = threading.Lock()

    def guarded() -> bool:
        return lock.locked()

    with pytest.raises(TypeError, match="cannot be sent to the workers"):
        team_of(server, agent_settings={"tools": [guarded]}).map(ROWS, "{n}", client=client)
    with FakeModel(lambda request: "ok"), pytest.raises(ValueError, match="FakeModel"):
        team_of(server).map(ROWS, "{n}", client=client)
    with pytest.raises(TypeError, match=r"distributed\.Client"):
        team_of(server).map(ROWS, "{n}", client="somewhere")


@pytest.mark.parametrize(("calls", "all_answered"), [(100, True), (60, False)])
def test_a_killed_worker_loses_no_rows_and_breaks_no_budget(server, client, calls, all_answered):
    victim = psutil.Process(min(client.run(os.getpid).values()))
    both_busy, killed = asyncio.Event(), []

    async def reply(request):
        # With one slot each, two open requests mean that both workers are in the middle of a partition.
        if request.number >= 9 and not killed:
            if server.open == 2:
                killed.append(victim.kill())
                both_busy.set()
            await both_busy.wait()
        return task_of(request)

    server.reply = reply
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        result = team_of(server, budget=Budget(calls=calls), max_concurrency=2).map(ROWS, "{n}", client=client)
    assert killed
    assert server.usage.calls <= calls
    answered = result.error.isna().to_numpy()
    assert answered.all() == all_answered
    assert list(result.answer[answered]) == list(map(str, ROWS.n[answered]))
    assert result.error.dropna().str.contains("budget").all()


def test_a_tuned_cascade_gives_the_same_frame_as_here(server, client):
    server.reply, rows = labeller(lambda request: True), tickets(120, opaque=lambda number: number % 4 == 0)
    team = team_of(server).tune(rows[:80], TEMPLATE, expected="topic", schema=Label).team
    here, there = (team.map(rows[80:], TEMPLATE, schema=Label, client=where) for where in (None, client))
    assert here.answered_by.nunique() == 2
    pd.testing.assert_frame_equal(here, there)


def test_values_are_verified_on_the_workers(server, client):
    server.reply = lambda request: {"answer": 12}
    frame = team_of(server, "A").map(["12 boxes", "13 boxes"], "{text}", schema=int, client=client, verify=True)
    assert list(frame.unverified) == [[], ["answer"]]
