"""Programs as they are written for swarms, with only the import changed."""

import asyncio
import copy
import inspect
import json
import pickle
import re
import time
import tomllib
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from PIL import Image
from pydantic import BaseModel

from autoswarm_nb.core import (
    Agent,
    AutoSwarmBuilder,
    DesignError,
    ModelError,
    SwarmRouter,
    SwarmRouterConfig,
    SwarmRouterConfigError,
    SwarmRouterRunError,
    Team,
)
from autoswarm_nb.core.api.swarms.agent import MOST_AUTO_DRAFTS
from autoswarm_nb.core.api.swarms.keywords import OF_AGENTS, OF_ROUTERS
from autoswarm_nb.core.models.protocol import images_in
from autoswarm_nb.testing import FakeModel
from tests.support.scripts import agents, boss_says, builder, design, is_boss, obliging, speaker
from tests.support.server import KEY, Say

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DOCUMENTED = tomllib.loads(Path(__file__).with_name("swarms_names.toml").read_text(encoding="utf-8"))
NOT_DONE = {
    owner.owner: [name for names in owner.not_done.values() for name in names] for owner in (OF_AGENTS, OF_ROUTERS)
}


def agent(server, **settings):
    return agents(server, "A", **settings)[0]


def sent(server):
    return [request.body for request in server.requests]


def test_idle_keywords_change_no_request(server):
    idle = dict.fromkeys(OF_AGENTS.harmless, True) | dict.fromkeys(NOT_DONE["Agent"], False)
    assert agent(server).run("x") == agent(server, **idle).run("x") == "A says so"
    idle = dict.fromkeys(OF_ROUTERS.harmless, True) | dict.fromkeys(NOT_DONE["SwarmRouter"])
    SwarmRouter(agents=[agent(server)], **idle).run("x")
    assert sent(server) == [sent(server)[0]] * 3


def test_what_is_not_done_gives_one_warning_at_the_users_line():
    with pytest.warns(UserWarning, match=r"ignores persistent_memory, autosave\..*run\.ask.*save\(path\)") as caught:
        Agent(persistent_memory=True, autosave=True, dashboard=True)
    with pytest.warns(UserWarning, match=r"SwarmRouter ignores documents\..*context=") as also:
        SwarmRouter(documents=["a.pdf"])
    assert [warning.filename for warning in [*caught, *also]] == [__file__] * 2


@pytest.mark.parametrize(
    ("kind", "typed", "meant"),
    [(Agent, "temprature", "temperature"), (Agent, "verbos", "verbose"), (SwarmRouter, "swarm_typ", "swarm_type")],
)
def test_a_misspelt_keyword_is_refused(kind, typed, meant):
    with pytest.raises(TypeError, match=f"{typed!r}. Did you mean {meant!r}"):
        kind(**{typed: 1})


@pytest.mark.parametrize("kind", [Agent, SwarmRouter])
def test_each_documented_name_works_or_is_refused_with_our_way(kind):
    for name in DOCUMENTED[kind.__name__]["attributes"].split() + DOCUMENTED[kind.__name__]["keywords"].split():
        try:
            getattr(kind(), name)
        except AttributeError as error:
            assert re.fullmatch(rf"{kind.__name__} has no attribute '{name}'\. \w.+\.", str(error))  # noqa: PT017
    for name in DOCUMENTED[kind.__name__]["keywords"].split():
        with warnings.catch_warnings(action="ignore"):
            try:
                kind(**{name: object()})
            except (TypeError, ValueError, AttributeError) as error:
                assert "takes no keyword" not in str(error)  # noqa: PT017
    assert not hasattr(kind(), "no_such_name")


def test_a_keyword_set_to_none_is_harmless(server):
    def nothing(kind, but=""):
        names = {*DOCUMENTED[kind]["keywords"].split(), "of_a_later_version"}
        return dict.fromkeys(names - set(but.split()))

    ours = {"model_name": server.model, "llm_args": server.args}
    unset = Agent(**nothing("Agent", but="temperature max_tokens") | ours)  # for these two, None is a choice
    assert unset.run("x", messages=None) == Agent(**ours).run("x")
    assert unset.run_batched(["x"], streaming_callback=None) == ["".join(unset.run_stream("x", imgs=None))]
    router = SwarmRouter(**nothing("SwarmRouter") | {"agents": [unset]})
    rows = router("x", imgs=None)
    assert router.batch_run(["x"], imgs=None, n=None) == router.concurrent_run(["x"], imgs=None, n=None) == [rows]
    streaming = {"stream": None, "stream_options": None}
    assert [body | streaming for body in sent(server)] == [sent(server)[1] | streaming] * 7
    assert Agent(model_name=None).model_name == Agent().model_name
    settings = dict.fromkeys(inspect.signature(AutoSwarmBuilder).parameters)
    with FakeModel(lambda request: design("A") if request.schema else "done"):
        assert AutoSwarmBuilder(**settings).run("x", schema=None)["agents"][0]["agent_name"] == "A"
        assert AutoSwarmBuilder(**settings).run("x", execute=True)["output"][-1]["content"] == "done"


def test_a_keyword_that_a_run_cannot_take_is_refused_before_any_call(server):
    with pytest.raises(TypeError, match=r"'messages'\. An agent remembers nothing"):
        agent(server).run("x", messages=[{"role": "user", "content": "Hello"}])
    with pytest.raises(TypeError, match=r"'temperature'\. Settings are given when"):
        SwarmRouter(agents=[agent(server)]).batch_run(["x"], temperature=1)
    assert not server.requests


def test_ids_are_made_or_kept():
    first, second = Agent(), Agent()
    assert first.id == copy.copy(first).id == pickle.loads(pickle.dumps(first)).id != second.id
    assert (Agent(id="a").id, SwarmRouter(id="r").id, first.to_dict()) == ("a", "r", second.to_dict())
    assert SwarmRouter().id != SwarmRouter().id


def test_a_credential_for_what_is_ignored_is_not_kept():
    with pytest.warns(UserWarning, match="ignores mcp_api_key"):
        assert KEY.encode() not in pickle.dumps(Agent(mcp_api_key=KEY))


def test_a_keyword_set_later_does_what_it_would_have(server):
    made = agent(server)
    made.top_p, made.name, made.max_loops = 0.3, "Poet", "auto"
    assert (made.agent_name, made.until_done) == ("Poet", True)
    made.max_loops = 1
    made.run("x")
    made.top_p = None
    made.run("x")
    assert [body.get("top_p") for body in sent(server)] == [0.3, None]
    for owner in (made, SwarmRouter()):
        with pytest.warns(UserWarning, match="ignores autosave") as caught:
            owner.autosave = True
        assert caught[0].filename == __file__


def test_an_output_schema_gives_an_instance(server):
    class City(BaseModel):
        name: str

    server.reply = lambda request: {"name": "Oslo"} if request.schema else "Oslo"
    assert agent(server, output_schema=City).run("x") == City(name="Oslo")


def test_agents_print_inside_a_router(server, capsys):
    settings = {"A": {"print_on": True}, "B": {}, "C": {"streaming_on": True}, "D": {"stream": True, "print_on": False}}
    roster = [agents(server, name, **own)[0] for name, own in settings.items()]
    SwarmRouter(agents=roster).run("x")
    assert capsys.readouterr().out == "A: A says so\nC: C says so\n"
    server.reply = boss_says(design(*settings))
    builder(server).initialize_swarm_router(roster, "x")
    assert capsys.readouterr().out == "A: A says so\nC: C says so\n"


def test_the_added_director_has_a_model_of_its_own(server):
    SwarmRouter(agents=[agent(server)], swarm_type="HierarchicalSwarm", director_model_name="openai/chief").run("x")
    assert [body["model"] for body in sent(server)] == ["chief", "mock", "chief"]


def test_a_routers_images_reach_the_model(tmp_path):
    paths = [tmp_path / f"{width}.png" for width in (8, 9)]
    for path in paths:
        Image.new("RGB", (int(path.stem), 4)).save(path)
    router = SwarmRouter(agents=[Agent()])
    with FakeModel(lambda request: "seen") as model:
        router.batch_run(["x", "y"], imgs=paths)
        router("x", imgs=paths)
        router.concurrent_run("x", imgs=paths)
    assert [[image.width for image in images_in(each.messages)] for each in model.requests] == [
        [8],
        [9],
        [8, 9],
        [8, 9],
    ]


def test_the_signature_stays_short():
    assert not {"verbose", "top_p", "keywords"} & set(inspect.signature(Agent).parameters)


def test_settings_reach_the_server(server):
    made = Agent(
        name="Poet",
        description="Rhymes",
        model_name=server.model,
        llm_base_url=server.args["api_base"],
        llm_api_key=KEY,
        top_p=0.3,
    )
    made("x")
    assert (made.agent_name, made.name, made.agent_description) == ("Poet", "Poet", "Rhymes")
    assert sent(server)[0]["top_p"] == 0.3
    assert made.to_dict()["agent_name"] == "Poet"
    assert KEY not in json.dumps(made.to_dict()) + repr(made)


@pytest.mark.usefixtures("quick_retries")
def test_retry_attempts_counts_every_try(server):
    server.reply = lambda request: Say("busy", status=500)
    with pytest.raises(ModelError):
        agent(server, retry_attempts=2).run("x")
    assert len(server.requests) == 2


def test_context_length_bounds_what_is_sent(server):
    server.reply = lambda request: "word " * 4000 if speaker(request) == "A" else "done"
    for settings in ({}, {"context_length": 2000, "max_tokens": 200}):
        SwarmRouter(agents=[agent(server), *agents(server, "B", **settings)]).run("x")
    assert len(server.requests[3].prompt) < 8000 < len(server.requests[1].prompt)


def test_an_agents_output_type_and_user_name(server):
    rows = [{"role": "Ops", "content": "a < b"}, {"role": "A", "content": "A says so"}]

    def output(output_type):
        return agent(server, output_type=output_type, user_name="Ops").run(task="a < b")

    assert output("dict") == yaml.safe_load(output("yaml")) == output("basemodel").messages == rows
    assert [{part.tag: part.text for part in row} for row in ElementTree.fromstring(output("xml"))] == rows
    assert output("dict-final") == ("A says so", "A says so")
    with pytest.raises(ValueError, match="'json'"):
        Agent(output_type="jsn")


@pytest.mark.parametrize(
    ("settings", "printed"),
    [
        ({}, ""),
        ({"print_on": True}, "A says so\n"),
        ({"streaming_on": True}, "A says so\n"),
        ({"streaming_on": True, "print_on": False}, ""),
    ],
)
def test_printing(server, capsys, settings, printed):
    made = agent(server, **settings)
    assert made.run("x") == asyncio.run(made.arun("x")) == "A says so"
    assert capsys.readouterr().out == printed * 2


def test_a_stream_holds_the_last_draft_alone(server):
    server.reply = lambda request: Say(f"Draft number {request.number % 2}", chunk_size=4, pause=0.005)
    made = agent(server, max_loops=2)

    async def gathered():
        return [piece async for piece in made.arun_stream("x")]

    for pieces in (list(made.run_stream("x")), asyncio.run(gathered())):
        assert "".join(pieces) == "Draft number 1"
        assert len(pieces) > 1


def test_a_reader_who_stops_stops_the_run(server):
    server.reply = lambda request: Say("word " * 50, hang="midway")
    stream = agent(server).run_stream("x")
    assert next(stream).startswith("word")
    stream.close()
    for _ in range(500):
        if not server.open:
            break
        time.sleep(0.01)
    assert not server.open


@pytest.mark.parametrize(("done_after", "drafts"), [(1, 1), (3, 3), (99, MOST_AUTO_DRAFTS)])
def test_auto_loops_stop_when_done_or_at_the_bound(server, done_after, drafts):
    def reply(request):
        number = request.number // 2 + 1
        return {"still_to_do": "more", "complete": number >= done_after} if request.schema else f"Draft {number}"

    server.reply = reply
    assert agent(server, max_loops="auto").run("x") == f"Draft {drafts}"


def test_batches_and_talk(server):
    server.reply = lambda request: f"{speaker(request)}({request.prompt[-4:]})"
    first, second = agents(server, "A", "B")
    assert first.run_batched(["x", "y"]) == ["A(x)", "A(y)"]
    assert first.talk_to(second, "x") == "B(A(x))"
    with pytest.raises(TypeError, match="list of tasks"):
        first.run_batched("xy")


def test_usage_is_a_running_total(server):
    server.reply = lambda request: Say(obliging(request), usage=(10, 3))
    first, second = agents(server, "A", "B")
    router, boss = SwarmRouter(agents=[first, second]), builder(server)
    first.run("x")
    router.batch_run(["x", "y"])
    boss.run("x")
    assert [each.usage["total_tokens"] for each in (first, second, router, boss)] == [39, 26, 52, 13]
    assert boss.usage == {
        "input_tokens": 10,
        "output_tokens": 3,
        "cached_tokens": 0,
        "reasoning_tokens": 0,
        "total_tokens": 13,
    }


def test_such_an_agent_is_an_ordinary_member_of_a_team(server, tmp_path):
    made = agent(server, verbose=True, top_p=0.3, output_type="json")
    Team([made]).save(tmp_path / "team.json")
    for twin in (copy.deepcopy(made), pickle.loads(pickle.dumps(made))):
        assert Team([twin]).run("x").answer == "A says so"
    Team.load(tmp_path / "team.json", llm_args=made.llm_args).run("x")
    assert [body["top_p"] for body in sent(server)] == [0.3] * 3


def test_rules_reach_every_agent(server):
    roster = agents(server, "A", "B")
    SwarmRouter(agents=roster, rules="Be brief.", multi_agent_collab_prompt="Build on it.").run("x")
    assert all("Be brief." in each.system and "Build on it." in each.system for each in server.requests)
    SwarmRouter(agents=roster[:1], multi_agent_collab_prompt=True).run("x")
    assert len(server.requests[-1].system) > len("You are A.") + 50


def test_fallbacks_are_tried_in_turn(server):
    server.reply = lambda request: Say("no", status=400) if request.schema else obliging(request)
    roster = agents(server, "A", "B")
    router = SwarmRouter(
        agents=roster, swarm_type="MultiAgentRouter", fallback_swarms=["RoundRobin"], output_type="final"
    )
    assert router.run("x") == "B says so"

    server.reply = lambda request: Say("no", status=400)
    with pytest.raises(SwarmRouterRunError, match=r"(?s)MultiAgentRouter: .*RoundRobin: ") as failure:
        router.run("x")
    assert isinstance(failure.value, ModelError)
    assert failure.value.run.status == "failed"


@pytest.mark.parametrize("wrong", [{"swarm_type": "Nope"}, {"max_loops": 0}, {"fallback_swarms": ["AgentRearrange"]}])
def test_a_bad_set_up_is_caught_by_both_names(server, wrong):
    with pytest.raises(SwarmRouterConfigError) as failure:
        SwarmRouter(agents=agents(server, "A"), **wrong)
    assert isinstance(failure.value, DesignError)


def test_concurrent_run_overlaps_its_tasks(server):
    both_arrived = asyncio.Barrier(2)

    async def reply(request):
        await asyncio.wait_for(both_arrived.wait(), 10)
        return request.prompt.upper()

    server.reply = reply
    assert SwarmRouter(agents=[agent(server)], output_type="final").concurrent_run(["x", "y"]) == ["X", "Y"]


def test_a_grid_gives_each_agent_its_task(server):
    server.reply = lambda request: speaker(request) + request.prompt
    router = SwarmRouter(agents=agents(server, "A", "B"), swarm_type="BatchedGridWorkflow", max_loops=2)
    assert router.run(tasks=["x", "y"]) == [["Ax", "By"]] * 2
    with pytest.raises(TypeError, match="each of its 2 agents"):
        router.run("x")


def test_the_boss_picks_for_auto(server):
    server.reply = boss_says(design("A", "B", swarm_type="AgentRearrange", rearrange_flow="B -> A"))
    router = SwarmRouter(agents=agents(server, "A", "B"), swarm_type="auto", output_type="final")
    assert router.run("x") == "A says so"
    assert ["boss" if is_boss(each) else speaker(each) for each in server.requests] == ["boss", "B", "A"]


def test_heavy_swarm_needs_no_agents(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", server.args["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    SwarmRouter(
        swarm_type="HeavySwarm",
        heavy_swarm_variant="medium",
        heavy_swarm_worker_model_name="openai/worker",
        heavy_swarm_question_agent_model_name="openai/splitter",
    ).run("x")
    assert [body["model"] for body in sent(server)] == ["splitter", *["worker"] * 4]


def test_a_config_becomes_a_router():
    config = SwarmRouterConfig(
        name="n",
        description="d",
        agents=[{"agent_name": "A"}],
        swarm_type="auto",
        multi_agent_collab_prompt=True,
        task="t",
    )
    router = SwarmRouter(**config.model_dump())
    assert (router.swarm_type, [each.agent_name for each in router.agents]) == ("auto", ["A"])
