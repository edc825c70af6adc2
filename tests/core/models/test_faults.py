import asyncio
import json
import time
import traceback
from email.utils import formatdate

import pytest
from aiohttp import web

from autoswarm_nb.core.base import loop
from autoswarm_nb.core.base.errors import BudgetExceeded
from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.protocol import ContextOverflow, ModelFault
from autoswarm_nb.core.models.wire import faults
from autoswarm_nb.core.models.wrappers import retry
from tests.core.models.calls import ask, in_turn, request, run, stack
from tests.support.server import KEY, MockServer, Say

LONG = "A whole answer, long enough to be sent in several chunks, and in more than a few of them too."


def fault_from(server, *args, **options):
    with pytest.raises(ModelFault) as caught:
        ask(server, *args, **options)
    return caught.value


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
def test_passing_errors_are_retried_by_us_alone(serve, status):
    with serve(lambda _: Say("Busy", status=status)) as server:
        fault = fault_from(server, max_retries=2)
    assert len(server.requests) == 3
    assert (fault.status, fault.transient, fault.systemic) == (status, True, False)
    assert f"(HTTP {status}: Busy)" in str(fault)
    assert "3 times" in str(fault)


@pytest.mark.parametrize(("status", "systemic"), [(400, False), (401, True), (403, True), (404, True), (422, False)])
def test_lasting_errors_are_sent_once_and_show_no_key(serve, on_text, status, systemic, capfd):
    with serve(lambda _: Say(f"No such thing as {KEY} here", status=status)) as server:
        fault = fault_from(server, on_text=on_text)
    assert len(server.requests) == 1
    assert (fault.status, fault.systemic, fault.midway) == (status, systemic, False)
    assert f"(HTTP {status}: No such thing as [hidden] here)" in str(fault)
    assert (fault.__cause__, fault.__context__) == (None, None)
    assert KEY not in "".join(traceback.format_exception(fault))
    assert capfd.readouterr() == ("", "")


def test_an_exhausted_quota_is_not_a_rate_limit(serve_openai):
    error = {"message": "You exceeded your current quota.", "type": "insufficient_quota", "code": "insufficient_quota"}
    with serve_openai(lambda _: Say(status=429, body=json.dumps({"error": error}))) as server:
        fault = fault_from(server)
    assert len(server.requests) == 1
    assert fault.systemic
    assert "billing" in str(fault)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_an_overlong_prompt_is_an_overflow(serve, message):
    with serve(lambda _: Say(message, status=400)) as server:
        assert isinstance(fault_from(server), ContextOverflow)
    assert len(server.requests) == 1


@pytest.mark.parametrize("cut", [True, "clean"])
def test_a_reply_that_ends_early_is_asked_for_again(serve, on_text, cut):
    with serve(in_turn(Say(LONG, cut=cut), Say(LONG, cut=cut), LONG)) as server:
        fault = fault_from(server, on_text=on_text, max_retries=0)
        assert fault.transient
        assert len(server.requests) == 1
        assert ask(server, on_text=on_text).text == LONG
    assert len(server.requests) == 3


def test_a_request_dropped_before_any_reply_is_sent_once_for_each_attempt(serve, on_text):
    async def drop(received):
        raise asyncio.CancelledError

    with serve(drop) as server:
        fault = fault_from(server, on_text=on_text, max_retries=1)
    assert len(server.requests) == 2
    assert "broke off" in str(fault)


def test_an_error_in_the_middle_of_a_stream_is_a_fault(serve_openai):
    chunk = {"choices": [{"index": 0, "delta": {"content": "So far"}}]}
    body = f'data: {json.dumps(chunk)}\n\ndata: {{"error": {{"message": "GPU lost"}}}}\n\ndata: [DONE]\n\n'
    with serve_openai(lambda _: Say(body=body, headers={"Content-Type": "text/event-stream"})) as server:
        fault = fault_from(server, on_text=lambda _: None, max_retries=0)
    assert fault.transient
    assert fault.midway
    assert "GPU lost" in str(fault)


@pytest.mark.parametrize("events_before", [0, 3])
def test_an_error_after_a_200_may_be_billed(serve, on_text, events_before):
    class Failing(serve):
        def whole(self, request, say, usage):
            return self.error(503, "Overloaded")

        def events(self, request, say, usage):
            yield from list(super().events(request, say, usage))[:events_before]
            yield f"data: {json.dumps(self.error(503, 'Overloaded'))}\n\n"

    if on_text:
        del Failing.whole
    with Failing(lambda _: LONG) as server:
        fault = fault_from(server, on_text=on_text, max_retries=0)
    assert fault.midway


def test_flagged_input_concerns_that_request_alone(serve_openai, on_text):
    said = 'openai/gpt-4o requires moderation on OpenRouter. Your input was flagged for "harassment"'
    error = {"code": 403, "message": said, "metadata": {"flagged_input": "your credit balance, fool"}}
    with serve_openai(lambda _: Say(status=403, body=json.dumps({"error": error}))) as server:
        fault = fault_from(server, on_text=on_text)
    assert (len(server.requests), fault.systemic) == (1, False)
    assert "content filter refused the input" in str(fault)


@pytest.mark.parametrize("body", ["", "[]", "{}", '{"choices": [7]}', '{"choices": []}', "[" * 100_000, b"\xff\xfe"])
def test_a_body_that_is_no_completion_is_a_fault(serve_openai, body):
    with serve_openai(lambda _: Say(body=body)) as server:
        assert len(str(fault_from(server, max_retries=0))) < 500


def test_a_web_page_points_at_the_api_base():
    with MockServer(lambda _: Say(body="<html>Sign in</html>", headers={"Content-Type": "text/html"})) as server:
        assert "api_base" in str(fault_from(server))
    assert len(server.requests) == 1


@pytest.mark.parametrize("hang", [True, "midway"])
def test_a_silent_server_times_out_and_is_left(serve, on_text, hang):
    with serve(in_turn("Warmed up", Say(LONG, hang=hang))) as server:
        ask(server, on_text=on_text)
        fault = fault_from(server, on_text=on_text, timeout=0.3, max_retries=0)
        server.wait_until(lambda: server.open == 0)
    assert 'nothing for 0.3 s. If the model needs longer, raise "timeout"' in str(fault)


def test_the_timeout_is_for_silence_and_not_for_the_whole_reply(serve_openai):
    with serve_openai(in_turn("Warmed up", Say(LONG[:60], chunk_size=1, pause=0.05))) as server:
        ask(server, on_text=lambda _: None)
        assert ask(server, on_text=lambda _: None, timeout=2.5).text == LONG[:60]


def test_a_model_that_is_too_slow_for_a_whole_reply_is_streamed_from_then_on(serve):
    with serve(lambda received: Say(LONG, hang=received.number > 0 and not received.stream)) as server:
        ask(server)
        assert ask(server, timeout=1).text == ask(server).text == LONG
    streamed = [received.stream for received in server.requests]
    assert streamed.count(False) <= 2
    assert streamed[-2:] == [True, True]


def test_a_server_that_refuses_streams_is_not_streamed_for_good():
    with MockServer(lambda received: Say("No streams", status=400) if received.stream else Say(hang=True)) as server:
        assert "No streams" in str(fault_from(server, timeout=0.3))
        server.reply = lambda received: f"Streamed: {received.stream}"
        assert ask(server).text == "Streamed: False"


@pytest.mark.parametrize(
    ("beat", "kind"),
    [
        (": keep-alive\n\n", "text/event-stream"),
        ('data: {"choices": [{"index": 0, "delta": {"content": ""}}]}\n\n', "text/event-stream"),
        ("\n", "application/json"),
    ],
    ids=["comments", "empty chunks", "blank lines"],
)
def test_keep_alives_do_not_hold_a_call_for_ever(serve_openai, beat, kind):
    class Stalling(serve_openai):
        async def _send(self, http, request, say):
            response = web.StreamResponse(headers={"Content-Type": kind})
            await response.prepare(http)
            for _ in range(2000):
                await response.write(beat.encode())
                await asyncio.sleep(0.01)
            return response

    with Stalling() as server:
        fault = fault_from(server, on_text=print if "stream" in kind else None, timeout=0.2, max_retries=0)
        server.wait_until(lambda: server.open == 0)
    assert isinstance(fault, faults.ReplyTimeout)


def test_only_a_short_timeout_is_worth_another_wait():
    assert faults.silence(30).transient
    assert not faults.silence(faults.DEFAULT_TIMEOUT).transient


@pytest.mark.parametrize("hang", [True, "midway"])
def test_cancelling_closes_the_connection(serve, on_text, hang):
    with serve(lambda _: Say(LONG, hang=hang)) as server:
        job = loop.submit(stack(server).complete(request(), on_text))
        server.wait_until(lambda: server.open == 1)
        job.cancel()
        server.wait_until(lambda: server.open == 0)
        with pytest.raises(asyncio.CancelledError):
            loop.wait(job)
    assert len(server.requests) == 1


def test_an_oversized_reply_is_refused(serve, on_text, monkeypatch):
    monkeypatch.setattr(faults, "MAX_REPLY_BYTES", 2**20)
    with serve(lambda _: Say("x" * (2**20 + 2**16), chunk_size=2**16)) as server:
        assert "larger than 1 MiB" in str(fault_from(server, on_text=on_text))
    assert len(server.requests) == 1


def test_no_server_is_systemic_and_names_the_address(serve):
    with serve() as server:
        pass
    fault = fault_from(server, max_retries=0)
    assert fault.systemic
    assert f"could not connect to {server.url}" in str(fault)


def test_a_filtered_reply_is_no_answer(serve, on_text):
    with serve(lambda _: Say("Half", finish_reason="content_filter")) as server:
        assert "content filter" in str(fault_from(server, on_text=on_text))
    assert len(server.requests) == 1


def test_a_refusal_is_no_answer(serve_openai, on_text):
    with serve_openai(lambda _: Say(None, refusal="I won't.")) as server:
        fault = fault_from(server, on_text=on_text)
    litellm_drops_it = on_text and "transport" in server.args
    assert ("was empty" if litellm_drops_it else "I won't.") in str(fault)


@pytest.mark.parametrize("text", ["", None, " \n", "<think>Hmm.</think>"])
def test_an_empty_reply_gets_one_more_try(serve_openai, text):
    with serve_openai(lambda _: Say(text)) as server:
        assert "empty" in str(fault_from(server))
    assert len(server.requests) == 2


@pytest.mark.parametrize("text", ["", None, "<think>Still thinking"])
def test_a_cap_spent_on_reasoning_is_raised_once(serve_openai, on_text, text):
    spent = Say(text, finish_reason="length", usage=(10, 200))
    with serve_openai(in_turn(spent, "Done", spent)) as server:
        reply = ask(server, request(max_tokens=200), on_text)
        fault = fault_from(server, request(max_tokens=200), on_text)
    assert reply.text == "Done"
    assert "max_tokens=200" in reply.notes[0]
    assert [received.body["max_tokens"] for received in server.requests] == [200, 4096, 200, 4096]
    assert "Raise max_tokens" in str(fault)


def test_retry_after_is_honoured(serve):
    with serve(in_turn(Say(status=429, headers={"Retry-After": "0.3"}), "ok")) as server:
        assert ask(server).text == "ok"
    refused, answered = server.requests
    assert answered.time - refused.time >= 0.3


@pytest.mark.parametrize("spell", [lambda: "7200", lambda: formatdate(time.time() + 7200, usegmt=True)])
def test_a_pause_of_hours_is_reported_and_not_waited_for(serve_openai, spell):
    with serve_openai(lambda _: Say(status=429, headers={"Retry-After": spell()})) as server:
        assert "asks for a pause of 7" in str(fault_from(server))
    assert len(server.requests) == 1


def gemini_limit(quota, delay):
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel"}]}, {"retryDelay": delay}]
    error = {"code": 429, "message": "You exceeded your quota.", "status": "RESOURCE_EXHAUSTED", "details": details}
    return Say(status=429, body=json.dumps({"error": error}, indent=2))


def test_a_pause_that_is_asked_for_in_the_body_is_read(serve, on_text):
    with serve(lambda _: gemini_limit("PerMinute", "34s")) as server:
        fault = fault_from(server, on_text=on_text, max_retries=0)
    assert (fault.transient, fault.retry_after) == (True, 34)


def test_a_daily_quota_is_not_waited_for(serve):
    with serve(lambda _: gemini_limit("PerDay", "0.01s")) as server:
        assert "no quota left" in str(fault_from(server))
    assert len(server.requests) == 1


def test_the_pauses_for_a_rate_limit_outlast_a_minute(monkeypatch):
    scale = 100
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.5 / scale)
    monkeypatch.setattr(retry, "LONGEST_PAUSE", retry.LONGEST_PAUSE / scale)
    with MockServer(lambda _: Say(status=429)) as server:
        fault_from(server)
    assert len(server.requests) == 5
    assert (server.requests[-1].time - server.requests[0].time) * scale >= 60


def test_a_rate_limit_slows_other_calls_to_that_endpoint():
    with MockServer(in_turn(Say(status=429, headers={"Retry-After": "0.5"}), "ok")) as server:
        fault_from(server, max_retries=0)
        ask(server, model="openai/another")
    assert server.requests[1].time - server.requests[0].time >= 0.5


def test_pauses_double_with_jitter(monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_SECONDS", 0.04)
    with MockServer(lambda _: Say(status=500)) as server:
        fault_from(server)
    times = [received.time for received in server.requests]
    assert len(times) == 5
    assert all(times[n + 1] - times[n] >= 0.02 * 2**n for n in range(4))


def test_other_errors_pass_through_at_once():
    class Broke:
        calls = 0

        async def complete(self, request, on_text=None):
            self.calls += 1
            raise BudgetExceeded

    model = Broke()
    with pytest.raises(BudgetExceeded):
        run(retry.Retrying(model, routes.resolve("gpt-5.4", {})).complete(request()))
    assert model.calls == 1
