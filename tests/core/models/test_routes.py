import pytest

from autoswarm_nb.core.models import prices, routes
from autoswarm_nb.core.models.local.profiles import SMOLLM2
from autoswarm_nb.core.models.protocol import ModelFault, Price, Traits
from autoswarm_nb.core.models.providers import PROVIDERS
from autoswarm_nb.core.models.wire import litellm_setup
from autoswarm_nb.core.models.wire.direct import DirectModel
from autoswarm_nb.core.models.wire.litellm import LitellmModel
from tests.core.models.calls import ask, request, run
from tests.support.server import KEY, MockServer, Say

BASE = {"api_base": "http://127.0.0.1:1/v1"}
KEYED = {"api_key": KEY}


@pytest.mark.parametrize(
    ("name", "args", "kind", "provider"),
    [
        ("openai/org/llama", BASE, DirectModel, "openai"),
        ("openai/llama", {"base_url": BASE["api_base"]}, DirectModel, "openai"),
        ("gpt-5.4", BASE, DirectModel, "openai"),
        ("llama", {**BASE, "custom_llm_provider": "openai"}, DirectModel, "openai"),
        ("openai/llama", {**BASE, "transport": "litellm"}, LitellmModel, "openai"),
        ("openai/gpt-5.4", KEYED, DirectModel, "openai"),
        ("o3", KEYED, DirectModel, "openai"),
        ("claude-sonnet-4-6", {**BASE, "seed": 1}, DirectModel, "anthropic"),
        *((f"{name}/a-model", KEYED, DirectModel, name) for name in PROVIDERS if name != "gemini"),
        ("gemini/gemini-3.5-flash", KEYED, DirectModel, "gemini"),
        ("gemini/gemini-3.5-flash", BASE, LitellmModel, "gemini"),
        ("gemini/gemini-3.5-flash", {"safety_settings": []}, LitellmModel, "gemini"),
        ("gpt-5.4", {"metadata": {"trace_id": "7"}}, LitellmModel, "openai"),
        ("gpt-5.4", {"mock_response": "Hello"}, LitellmModel, "openai"),
        ("gpt-5.4", {"reasoning_effort": {"effort": "low"}}, LitellmModel, "openai"),
        ("openai/responses/gpt-5.4", KEYED, LitellmModel, "openai"),
        ("claude-sonnet-4-6", {"api_key": "sk-ant-oat01-abc"}, LitellmModel, "anthropic"),
        ("ollama_chat/qwen3", {}, LitellmModel, "ollama_chat"),
        ("bedrock/claude", {}, LitellmModel, "bedrock"),
    ],
)
def test_names_find_their_route(name, args, kind, provider):
    route = routes.resolve(name, args)
    assert (type(route.model), route.provider) == (kind, provider)
    assert routes.resolve(name, dict(args)) is route


@pytest.mark.parametrize("name", ["local", "Local/135M"])
def test_local_names_are_free_and_small(name):
    traits = routes.resolve(name, {}).traits
    assert (traits.price, traits.profile) == (Price(0, 0), SMOLLM2)


def test_the_override_serves_every_name():
    fake = routes.resolve("openai/fake", BASE)
    token = routes.override.set(lambda name: fake)
    try:
        assert routes.resolve("local", {}) is routes.resolve("claude-sonnet-4-6", {}) is fake
    finally:
        routes.override.reset(token)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"n": 2}, "'n' cannot"),
        ({"extra_body": {"n": 2}}, "'n' cannot"),
        ({"extra_body": {"max_tokens": 9}}, "max_tokens"),
        ({"extra_body": "top_k=3"}, "extra_body.*dict"),
        ({"stream": True}, "'stream' cannot"),
        ({"messages": []}, "'messages' cannot"),
        ({"model": "other"}, "model_name"),
        ({"fallbacks": ["other"]}, "budget"),
        ({"timeout": "60"}, "timeout.*number"),
        ({"timeout": float("nan")}, "timeout.*number"),
        ({"max_retries": -1}, "at least 0"),
        ({"input_cost_per_token": 1e-6}, "together"),
        ({"transport": "direct"}, "litellm"),
        ({"api_base": "localhost:8000"}, "http://localhost:8000/v1"),
        ({"api_key": f"{KEY}\nmore"}, "one line"),
        ({"api_key": f"“{KEY}”"}, "ASCII"),
        ({**BASE, "logit_bias": {1, 2}}, "logit_bias.*JSON"),
    ],
)
def test_arguments_that_cannot_work_are_refused(args, words):
    with pytest.raises(ValueError, match=words) as caught:
        routes.resolve("openai/mock", args)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "variable"),
    [("gpt-5.4", "OPENAI_API_KEY"), ("claude-sonnet-4-6", "ANTHROPIC_API_KEY"), ("gemini/any", "GEMINI_API_KEY")],
)
def test_a_missing_key_is_one_short_fault_at_call_time(name, variable):
    route = routes.resolve(name, {})
    with pytest.raises(ModelFault) as caught:
        run(route.model.complete(request()))
    assert str(caught.value) == f'{variable} is not set. Set it, or use model_name="local", which needs no key.'
    assert (caught.value.systemic, caught.value.transient) == (True, False)


def test_an_unknown_name_says_how_to_write_it(capfd):
    with MockServer() as server, pytest.raises(ModelFault, match='"openai/name"') as caught:
        ask(server, model="my-llama")
    assert caught.value.systemic
    assert (server.requests, capfd.readouterr()) == ([], ("", ""))


def test_openais_key_does_not_go_to_another_server(serve_openai, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve_openai(lambda received: Say(status=401) if received.number else "ok") as server:
        assert ask(server, api_key=None).text == "ok"
        with pytest.raises(ModelFault, match="OPENAI_API_KEY is not sent to other servers"):
            ask(server, api_key=None)
    assert KEY not in str([received.headers for received in server.requests])


@pytest.mark.parametrize("given", [{}, {"api_base": None}], ids=["as api_base", "by the environment alone"])
def test_openais_key_goes_to_the_server_that_the_environment_names(serve_openai, monkeypatch, given):
    with serve_openai() as server:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(server, api_key=None, **given)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
def test_an_api_base_works_as_people_paste_it(serve_openai, ending):
    with serve_openai() as server:
        assert ask(server, api_base=server.url + ending, api_key=f"{KEY}\n").text == "ok"
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_route_shows_no_credential():
    headers = {"X-Team": "header-secret-12345", "X-Title": "Quarterly report"}
    route = routes.resolve("openai/m", {"api_base": "http://me:url-secret@127.0.0.1:1/v1?key=query-secret"})
    other = routes.resolve("bedrock/m", {"aws_secret_access_key": "aws-secret", "extra_headers": headers, "seed": 3})
    assert routes.resolve("gpt-5.4", {"prompt_cache_key": "report", "metadata": {"author": "Finance"}}).secrets == ()
    assert "secret" not in repr(route) + repr(other)
    assert route.endpoint == "http://127.0.0.1:1/v1"
    assert other.settings["seed"] == 3
    assert {*route.secrets, *other.secrets} == {"url-secret", "query-secret", "aws-secret", "header-secret-12345"}


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "embedded"),
        ({"OPENAI_API_KEY": " "}, "embedded"),
        ({"ANTHROPIC_API_KEY": "a"}, "claude-sonnet-4-6"),
        ({"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}, "gpt-5.4"),
        ({"AUTOSWARM_MODEL": "local/135m", "OPENAI_API_KEY": "o"}, "local/135m"),
    ],
)
def test_the_default_model_follows_the_keys(monkeypatch, environment, expected):
    monkeypatch.setattr("autoswarm_nb.core.models.local.default.default_embedded_model", lambda: "embedded")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert routes.default_model() == expected


def test_only_a_route_through_litellm_preloads_it(monkeypatch):
    started = []
    monkeypatch.setattr(routes, "start_import", lambda: started.append(True))
    routes.preload("local", {})
    routes.preload("openai/mock", BASE)
    routes.preload("gpt-5.4", {})
    assert not started
    routes.preload("bedrock/claude", {})
    routes.preload("local", {"transport": "litellm"})
    assert len(started) == 2


@pytest.mark.parametrize("name", ["gpt-5.4", "gpt-4o-mini", "o3", "claude-sonnet-4-6", "gemini/gemini-2.5-flash"])
def test_traits_agree_with_litellm(name):
    litellm = litellm_setup.start_import().result()
    listed = litellm.model_cost[name]
    price = Price(listed["input_cost_per_token"], listed["output_cost_per_token"])
    route = routes.resolve(name, {})
    sizes = listed["max_input_tokens"], listed["max_output_tokens"]
    sees, logprobs = listed.get("supports_vision"), name in ("gpt-4o-mini", "gpt-5.4")
    assert route.traits == Traits(*sizes, price, shows_schema=True, gives_logprobs=logprobs, sees_images=sees)
    assert route.provider == litellm.get_llm_provider(name)[1]


def test_traits_of_an_unlisted_model_are_unknown_until_given():
    assert routes.resolve("openai/mine", BASE).traits == Traits(gives_logprobs=True)
    assert prices.traits("groq/gpt-5.4", "groq") == Traits()
    given = {**BASE, "context_window": 4096, "input_cost_per_token": 0, "output_cost_per_token": 2e-6}
    assert routes.resolve("openai/mine", given).traits == Traits(4096, None, Price(0, 2e-6), gives_logprobs=True)
