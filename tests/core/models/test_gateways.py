"""Models as companies reach them: through a gateway, under a deployment's name, and with headers of their own."""

import json

import pytest

from autoswarm_nb.core import Agent, ModelError, Team
from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.protocol import ImagePart, ModelFault, ToolSchema
from tests.core.data.helpers import image, pdf
from tests.core.models.calls import ask, request
from tests.support.providers import AnthropicServer, GatewayServer
from tests.support.server import KEY, MockServer, Say

LITELLM = {"transport": "litellm"}
ROUTES = pytest.mark.parametrize("route", [{}, LITELLM], ids=["direct", "litellm"])
TOKEN = "gw-4f9a81c2d7e35b60"
NO_IMAGES = "Invalid content type. image_url is only supported by certain models."


class AnyPath(MockServer):
    paths = r".*/chat/completions"


def look() -> str:
    """Looks."""
    return "Nothing."


def once(received):
    has_result = "call_" in json.dumps(received.body).replace("tool_call_", "")
    return "Done" if has_result or not received.tools else Say(None, reasoning="Hm.", tool_calls=[("look", {})])


def team(server, model, *, tools=(), cache=None, **llm_args):
    return Team([Agent("A", model_name=model, llm_args=server.args | llm_args, tools=list(tools))], cache=cache)


def protocols(server):
    return [received.path.partition("?")[0].rpartition("/")[2] for received in server.requests]


@pytest.mark.parametrize(
    ("model", "args"),
    [
        ("gpt-5.6", {}),
        ("gpt-5.6", LITELLM),
        ("openai/gpt-5.6", {}),
        ("openai/gpt-5.6", LITELLM),
        ("openai/gpt-5.4", {"reasoning_effort": "low"}),
    ],
)
def test_a_refusal_that_names_responses_switches_the_protocol_for_calls_with_tools(model, args):
    with GatewayServer(once) as server:
        runs = [team(server, model, tools=tools, **args).run("x") for tools in ([look], [look], [])]
    assert [run.answer for run in runs] == ["Done"] * 3
    assert protocols(server) == ["completions", *["responses"] * 4, "completions"]
    switched = server.requests[1].body
    assert (switched["store"], switched["model"]) == (False, model.removeprefix("openai/"))
    assert switched.get("reasoning", {}).get("effort") == args.get("reasoning_effort")
    assert "asked through Responses" in str(runs[0].steps[0].notes)


def test_an_azure_deployment_is_switched_too():
    def reply(received):
        return once(received) if "input" in received.body else Say("Please use /v1/responses instead.", status=400)

    with GatewayServer(reply) as server:
        assert team(server, "azure/prod-chat", tools=[look]).run("x").answer == "Done"
    assert protocols(server) == ["completions", "responses", "responses"]


def test_a_gateway_without_responses_is_asked_as_before():
    with MockServer(once) as server:
        run = team(server, "openai/gpt-5.4", tools=[look], reasoning_effort="low").run("x")
        assert "refused reasoning_effort, so it is left out" in str(run.steps[0].notes)
        with pytest.raises(ModelError, match="set reasoning_effort to 'none'"):
            team(server, "gpt-5.6", tools=[look]).run("x")


@ROUTES
@pytest.mark.parametrize(
    ("model", "effort", "is_asked"),
    [("gpt-5.4", None, True), ("gpt-5.4", "low", False), ("gpt-5.6", None, False), ("gpt-5.6", "none", True)],
)
def test_a_cascade_asks_for_probabilities_whenever_the_model_is_not_reasoning(model, effort, is_asked, route):
    with MockServer(lambda _: Say("billing", logprobs=[("billing", -0.01)])) as server:
        first = team(server, model, reasoning_effort=effort, **route)
        first.escalate = team(server, "gpt-4o")
        first.run("x")
    asked = [(received.body["model"], "logprobs" in received.body) for received in server.requests]
    assert asked == ([(model, True)] if is_asked else [(model, False), ("gpt-4o", True)])


@ROUTES
@pytest.mark.parametrize("kind", [MockServer, AnthropicServer])
def test_custom_headers_go_to_the_providers_address_and_nowhere_else(kind, route, monkeypatch):
    provider, model = ("OPENAI", "gpt-5.4") if kind is MockServer else ("ANTHROPIC", kind.model)
    monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", f"X-Gateway: {TOKEN}\r\n\nX-Team: sales: north\nX-Mode: a")
    with kind() as home, kind() as other:
        monkeypatch.setenv(f"{provider}_BASE_URL", home.url)
        ask(home, model=model, api_base=None, extra_headers={"x-mode": "b"}, **route)
        ask(home, model=model, **route)
        ask(other, model=model, **route)
    sent = [[r.headers.getall(name) for name in ("X-Gateway", "X-Team", "X-Mode")] for r in home.requests]
    assert sent == [[[TOKEN], ["sales: north"], [mode]] for mode in "ba"]
    assert TOKEN not in str(other.requests[0].headers)


@pytest.mark.parametrize("model", ["azure/prod-chat", "openai/mine", "cerebras/x", "groq/x"])
def test_openais_headers_reach_no_other_server_through_its_sdk(model, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {TOKEN}\nAuthorization: Bearer {TOKEN}\napi-key: {TOKEN}")
    with AnyPath() as server:
        ask(server, model=model, **LITELLM)
    headers = str(server.requests[0].headers)
    assert (TOKEN in headers, KEY in headers) == (False, True)


@ROUTES
def test_custom_headers_stay_out_of_errors_files_and_the_cache(route, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {TOKEN}\nX-Team: analytics")
    with MockServer(lambda received: f"analytics {received.headers['X-Gateway']}") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        cached = team(server, "gpt-5.4", cache=tmp_path, **route)
        run = cached.run("x")
        run.save(tmp_path / "run.json")
        server.reply = lambda received: Say(f"No access for analytics with {TOKEN}", status=403)
        with pytest.raises(ModelError, match=r"No access for \[hidden\] with \[hidden\]"):
            cached.run("y")
        monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
        assert cached.run("x").answer == run.answer == "analytics [hidden]"
    assert not any(TOKEN in path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.json"))


def test_a_header_that_cannot_be_sent_names_its_variable_and_not_its_value(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X Gateway: {TOKEN}")
    with pytest.raises(ValueError, match="ANTHROPIC_CUSTOM_HEADERS") as caught:
        routes.resolve("claude-sonnet-4-6", {})
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("model", "base"),
    [("azure/prod-chat", "azure/gpt-4o"), ("azure/prod-chat", "gpt-4o"), ("openai/prod-chat", "azure/gpt-4o")],
)
def test_a_deployment_costs_what_its_base_model_does(model, base):
    with AnyPath(lambda _: Say("ok", usage=(1_000, 100))) as server:
        assert ask(server, model=model, base_model=base).usage.cost == pytest.approx(0.0025 + 0.001)
    assert "base_model" not in server.requests[0].body


def test_a_model_that_is_listed_with_no_word_on_images_is_shown_them(tmp_path):
    (path := tmp_path / "scan.png").write_bytes(image())
    with AnyPath() as server:
        team(server, "databricks/databricks-claude-sonnet-4-6").run("Read it.", context={"scan": path})
    assert "base64" in json.dumps(server.requests[0].body)


def test_a_model_that_refuses_a_needed_image_gives_no_answer(tmp_path):
    (path := tmp_path / "scan.png").write_bytes(image())
    with MockServer(blind) as server, pytest.raises(ModelError, match="cannot see images"):
        team(server, "gpt-3.5-turbo").run("Read it.", context={"scan": path})
    assert len(server.requests) == 1


def test_a_cover_photo_does_not_stop_a_model_that_refuses_it(tmp_path):
    (path := tmp_path / "report.pdf").write_bytes(pdf(image(), *["Text."] * 10))
    with MockServer(blind) as server:
        run = team(server, "gpt-3.5-turbo").run("Read it.", context={"report": path})
    assert (run.answer, "images were left out" in str(run.steps[0].notes)) == ("ok", True)


def blind(received):
    return Say(NO_IMAGES, status=400) if "image_url" in json.dumps(received.body) else "ok"


def after_a_tools_image(*, is_optional=True):
    plot = ImagePart("plot", "image/png", image(), 40, 40, "digest", is_optional)
    call = {"id": "a1b2c3d4e", "type": "function", "function": {"name": "plot", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Plot it."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "Drawn."},
        {"role": "user", "content": ["Images that the tools returned:", plot]},
    ]
    return request(messages=messages, tools=[ToolSchema("plot", "Plots.", {"type": "object"})])


@ROUTES
def test_a_model_that_refuses_an_optional_image_goes_on_without_and_each_call_says_so(route):
    with MockServer(blind) as server:
        replies = [ask(server, after_a_tools_image(), model="gpt-3.5-turbo", **route) for _ in range(2)]
        assert len(server.requests) == 3
        with pytest.raises(ModelFault, match="cannot see images"):
            ask(server, after_a_tools_image(is_optional=False), model="gpt-3.5-turbo", **route)
    assert all("images were left out" in str(reply.notes) for reply in replies)
    assert "You cannot see images" in server.requests[1].prompt


@ROUTES
@pytest.mark.parametrize("model", ["mistral/mistral-medium-latest", "openrouter/mistralai/pixtral-large"])
def test_mistral_gets_a_tools_image_in_an_order_that_it_takes(model, route):
    with MockServer() as server:
        ask(server, after_a_tools_image(is_optional=False), model=model, **route)
    (sent,) = server.requests
    assert [message["role"] for message in sent.messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert "image_url" in json.dumps(sent.messages[-1])


def test_mistrals_order_is_learned_under_another_name():
    def reply(received):
        is_refused = received.messages[-2]["role"] == "tool"
        return Say("Unexpected role 'user' after role 'tool'", status=400) if is_refused else "ok"

    with MockServer(reply) as server:
        assert [ask(server, after_a_tools_image(is_optional=False)).text for _ in range(2)] == ["ok", "ok"]
    assert len(server.requests) == 3
