"""A step's later rounds only add to what was sent. The mocks refuse anything else: see `support/conversation.py`."""

import json

import pandas as pd
import pytest

from autoswarm_nb.core import Agent, Budget, BudgetExceeded, Team
from autoswarm_nb.core.models.endpoints import states
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.models.calls import ANTHROPIC_SERVERS
from tests.support.conversation import UNBOUND
from tests.support.providers import SIGNATURE, OpenRouterServer
from tests.support.server import Say

BINDS = "claude-opus-5-5"
ROWS = pd.DataFrame({"text": [f"{number} {'word ' * 400}" for number in range(3)]})


@pytest.fixture(params=ANTHROPIC_SERVERS)
def claude(request):
    return ANTHROPIC_SERVERS[request.param]


def count(tables: list[str]) -> int:
    """Counts rows."""
    return len(tables)


def export() -> pd.DataFrame:
    """Every order."""
    return pd.DataFrame({"id": range(1_000_001)})


def rounds(*calls):
    """Thinks before each call, and ends once all are answered or it may call no more."""

    def reply(request):
        done = sum(message["role"] == "assistant" for message in request.messages)
        if done == len(calls) or "tool_choice" in request.body:
            return "Done"
        return Say(None, reasoning="Let me look.", tool_calls=[calls[done]])

    return reply


COUNT = ("count", {"tables": ["orders"]})


def team(server, model=None, tools=(count,), **options):
    agent = Agent("A", model_name=model or server.model, llm_args=server.args, tools=list(tools))
    agent.system_prompt = "Be exact. " * 400
    return Team([agent], **options)


def first_message(request):
    return next(message["content"] for message in request.messages if message["role"] == "user")


@pytest.mark.parametrize(
    ("kind", "model", "template"),
    [
        *((kind, BINDS, "{text}") for kind in ANTHROPIC_SERVERS.values()),
        (OpenRouterServer, None, "{text} {text}"),
    ],
)
def test_the_cut_for_the_prompt_cache_stays_where_it_was(kind, model, template):
    """Each row is longer than the least that the model caches, so a later round would find a longer opening."""
    with kind(rounds(COUNT, COUNT)) as server:
        frame = team(server, model).map(ROWS, f"Label this ticket: {template}")
    assert list(frame["answer"]) == ["Done"] * 3
    assert [len(first_message(request)) for request in server.requests] == [2] * 9
    assert all("cache_control" in first_message(request)[0] for request in server.requests)
    assert '"cut"' not in json.dumps(server.requests[-1].body)


def test_a_resumed_step_is_cut_as_its_replayed_round_was(claude, tmp_path):
    with claude(rounds(COUNT)) as server:
        cached = team(server, cache=tmp_path)
        for task in ROWS["text"][:2]:  # the third use of an opening marks it
            cached.run(f"Label this ticket: {task}")
        task = f"Label this ticket: {ROWS['text'][2]}"
        with pytest.raises(BudgetExceeded):
            team(server, cache=tmp_path, budget=Budget(calls=1)).run(task)
        states.clear()  # a new kernel
        assert cached.run(task).usage.calls == 1
    assert [len(first_message(request)) for request in server.requests[-2:]] == [2, 2]


def test_a_mark_that_is_refused_in_a_later_round_goes_and_the_cut_stays(claude):
    def reply(request):
        if len(request.messages) > 1 and "cache_control" in json.dumps(request.body):
            return Say("cache_control: Extra inputs are not permitted", status=400)
        return rounds(COUNT)(request)

    with claude(reply) as server:
        assert list(team(server).map(ROWS, "Label this ticket: {text}")["answer"]) == ["Done"] * 3


def test_the_last_round_keeps_its_tools(claude):
    with claude(rounds(*[COUNT] * 99)) as server:
        assert team(server).run("Count. " * 300).answer == "Done"
    assert len(server.requests) == CAPABLE.tool_rounds + 1
    assert server.requests[-1].tools == server.requests[0].tools


def test_a_large_result_leaves_the_query_tool_as_it_was_described(claude):
    query = ("sql", {"query": "SELECT count(*) AS n FROM export_result"})
    with claude(rounds(("export", {}), query)) as server:
        run = team(server, BINDS, [export]).run("How many?", context={"shops": pd.DataFrame({"shop": [1]})})
    assert run.steps[0].tool_calls[1].result.split() == ["n", "1000001"]
    assert json.dumps(server.requests[-1].body).count(SIGNATURE) == 2


def test_a_new_tool_ends_the_thinking_before_it_and_no_later_thinking(claude):
    query = ("sql", {"query": "SELECT count(*) AS n FROM export_result"})
    with claude(rounds(("export", {}), query)) as server:
        run = team(server, BINDS, [export]).run("How many?")
    assert run.steps[0].tool_calls[1].result.split() == ["n", "1000001"]
    assert [json.dumps(request.body).count(SIGNATURE) for request in server.requests] == [0, 0, 1]


def test_a_call_between_thoughts_goes_back_as_it_was_written(claude):
    as_text = ("count", {"tables": '["orders", "users"]'})
    with claude(lambda r: "Done" if r.number else Say(None, reasoning="Two.", tool_calls=[as_text, COUNT])) as server:
        server.thinks_between_calls = True
        run = team(server).run("Count.")
    assert [call.result for call in run.steps[0].tool_calls] == ["2", "1"]


def test_thinking_that_is_refused_all_the_same_is_left_out_of_that_request_alone(claude):
    def reply(request):
        return Say(UNBOUND, status=400) if request.number == 1 else rounds(COUNT)(request)

    with claude(reply) as server:
        run, _ = team(server).run("Count."), team(server).run("Count again.")
    assert "refused its earlier thinking" in run.steps[0].notes[0]
    assert [SIGNATURE in json.dumps(request.body) for request in server.requests] == [False, True, False, False, True]
