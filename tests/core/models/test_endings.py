"""A reply that broke off is never an answer, is never cached, and never runs a tool."""

import json

import pytest

from autoswarm_nb.core import Agent, ModelError, Team
from autoswarm_nb.core.models.protocol import ContextOverflow, ModelFault, Reply, ToolRequest
from autoswarm_nb.core.models.wrappers.cache import open_store
from tests.core.models.calls import SERVERS, ask, in_turn, request, through_litellm
from tests.support.providers import DeepSeekServer, GeminiChatServer
from tests.support.scripts import agents
from tests.support.server import MockServer, Say

BROKEN = [
    *(("direct", ending) for ending in ("aborted", "abort", "error", "model_length", "never_heard_of")),
    *(("litellm", ending) for ending in ("abort", "error", "model_length", "never_heard_of")),
    *(
        (route, ending)
        for route in ("anthropic", "anthropic by litellm")
        for ending in ("schema_enforcement_failed", "model_context_window_exceeded", "pause_turn")
    ),
    *((route, "reasoning_deadline_exceeded") for route in ("responses", "responses by litellm")),
    *(("gemini", ending) for ending in ("MALFORMED_FUNCTION_CALL", "TOO_MANY_TOOL_CALLS")),
    *((route, "insufficient_system_resource") for route in ("deepseek", "deepseek by litellm")),
    ("gemini chat", "function_call_filter: MALFORMED_FUNCTION_CALL"),
]
MORE = {
    "deepseek": DeepSeekServer,
    "deepseek by litellm": through_litellm(DeepSeekServer),
    "gemini chat": GeminiChatServer,
}


@pytest.mark.parametrize(("route", "ending"), BROKEN)
def test_only_a_known_ending_is_an_answer(route, ending, on_text, tmp_path):
    with (
        (SERVERS | MORE)[route](lambda _: Say("The first ha", finish_reason=ending)) as server,
        pytest.raises(ModelFault) as caught,
    ):
        ask(server, on_text=on_text, store=open_store(tmp_path), max_retries=0)
    assert ending in str(caught.value)
    assert isinstance(caught.value, ContextOverflow) == ending.startswith("model_")
    assert list(tmp_path.iterdir()) == []


def test_openrouters_word_for_an_ending_does_not_hide_the_providers():
    choice = {
        "message": {"content": "Half"},
        "finish_reason": "stop",
        "native_finish_reason": "MALFORMED_FUNCTION_CALL",
    }
    with (
        MockServer(lambda _: Say(body=json.dumps({"choices": [choice]}))) as server,
        pytest.raises(ModelFault, match="MALFORMED"),
    ):
        ask(server, max_retries=0)


def test_an_aborted_reply_is_asked_for_again_and_both_are_counted(serve_openai):
    with serve_openai(in_turn(Say("Half", finish_reason="aborted"), "Whole")) as server:
        run = Team(agents(server, "A")).run("x")
    assert (run.answer, run.usage.calls, run.usage.tokens) == ("Whole", 2, server.usage.tokens)


class Shop:
    def __init__(self, server):
        self.deleted = []
        agent = Agent("A", model_name=server.model, llm_args=server.args, tools=[self.delete], max_tokens=200)
        self.team = Team([agent])

    def delete(self, table: str = "everything") -> str:
        """Deletes a table."""
        self.deleted.append(table)
        return "Done"


def test_a_cut_call_is_asked_for_again_with_more_room(serve):
    cut = Say("Let me tidy up.", tool_calls=[("delete", "{}")], finish_reason="length")
    with serve(in_turn(cut, Say(None, tool_calls=[("delete", {"table": "drafts"})]), "Tidied")) as server:
        shop = Shop(server)
        run = shop.team.run("Tidy up.")
    assert (shop.deleted, run.answer) == (["drafts"], "Tidied")
    assert "in the middle of a tool call, so the call got 4096" in str(run.steps[0].notes)


@pytest.mark.parametrize("ending", ["length", "tool_calls"])
def test_a_call_that_is_cut_again_never_runs(serve_openai, ending):
    def reply(received):
        return Say(None, tool_calls=[("delete", "")], finish_reason=ending, usage=(9, received.body["max_tokens"]))

    with serve_openai(reply) as server:
        shop = Shop(server)
        with pytest.raises(ModelError, match="max_tokens=4096 ran out in the middle of a tool call"):
            shop.team.run("Tidy up.")
    assert shop.deleted == []


@pytest.mark.parametrize(("arguments", "replays"), [("{}", False), ('{"table": "dra', True)])
def test_a_stored_call_that_was_cut_replays_only_if_it_cannot_run(tmp_path, arguments, replays):
    store = open_store(tmp_path)
    store.write(
        "key", Reply("", tool_calls=(ToolRequest("1", "delete", arguments),), finish="length"), model="m", place="1"
    )
    assert (store.read("key") is not None) == replays


def test_an_answer_that_fills_max_tokens_exactly_is_not_taken_for_a_cut():
    with MockServer(lambda _: Say("Yes", usage=(9, 500))) as server:
        assert ask(server, request(max_tokens=500)).finish == "stop"
