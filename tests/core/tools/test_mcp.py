import json
import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import psutil
import pytest

from autoswarm_nb.core import Agent, AutoSwarmBuilder, DesignError, MCPServer, Run, SwarmError, Team, views
from autoswarm_nb.core.models.protocol import images_in
from autoswarm_nb.core.tools.mcp import serving
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.tools.helpers import calling, calls_of, eventually, person, results_in, team_of
from tests.support.scripts import agents, design
from tests.support.server import Say

SHOP = (sys.executable, Path(__file__).with_name("shop_server.py"))
TOKEN = "shop-secret-1234"
TEA = {"name": "tea", "count": 1}

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and inherited sockets")


@pytest.fixture(scope="module", autouse=True)
def short_idling():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serving, "IDLE_SECONDS", 10)
        yield


@pytest.fixture(scope="module")
def shop():
    return MCPServer(*SHOP, env={"SHOP_TOKEN": TOKEN, "REGION": "north"})


@pytest.fixture(scope="module")
def odd():
    return MCPServer(sys.executable, Path(__file__).with_name("odd_server.py"), approve=False)


def answer_of(given, *calls, **settings):
    with calling(*calls):
        return team_of(given, **settings).run("x").answer


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def runs(word, process):
    try:
        return word in process.cmdline()
    except psutil.NoSuchProcess:
        return False


def test_it_gets_none_of_our_keys_and_keeps_its_own_from_the_model(monkeypatch, shop):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-ours-123456")
    seen = answer_of(shop, ("environment", {}))
    assert {"REGION=north", "SHOP_TOKEN=[hidden]"} <= set(seen.split())
    assert "OPENAI" not in seen


def test_one_process_serves_a_whole_map_and_the_next_run(shop):
    with calling(("pid", {})):
        pids = set(team_of(shop).map([f"row {n}" for n in range(20)], "{text}")["answer"])
    assert pids == {answer_of(shop, ("pid", {}))}


def test_results_errors_and_wrong_arguments(shop):
    found, missing, wrong = answer_of(shop, *(("search", {"name": name}) for name in ("tea", "gin", 7))).split(" | ")
    assert json.loads(found) == {"name": "tea", "count": 3}
    assert re.match("Error: .*We sell no gin", missing)
    assert wrong == "Error: Wrong arguments. name: 7 is not of type 'string'."


def test_only_what_writes_is_asked_about_and_recorded(monkeypatch, shop, tmp_path):
    shown = person(monkeypatch, "y")
    with calling(("search", {"name": "tea"}), ("order", {"item": json.dumps(TEA)})):
        first, again = (team_of(shop, cache=tmp_path).run("x") for _ in range(2))
    assert [call.status for call in calls_of(first) + calls_of(again)] == ["ran", "ran", "ran", "replayed"]
    assert (len(shown), json.dumps(TEA) in shown[0], again.answer) == (1, True, first.answer)


def test_an_image_reaches_a_model_that_can_see(shop, server):
    server.reply = lambda request: " ".join(results_in(request)) or Say(None, tool_calls=[("photo", {})])
    run = Team(agents(server, "A", tools=[shop], llm_args=server.args | {"supports_vision": False})).run("x")
    assert ("left out" in run.answer, "cannot see the images" in run.steps[0].notes[0]) == (True, True)
    script = iter([CallTool("photo", {}), "Red."])
    with FakeModel(lambda request: next(script)) as model:
        Team([Agent("A", tools=[shop])]).run("x")
    assert [(image.width, image.height) for image in images_in(model.requests[1].messages)] == [(8, 4)]


def test_paged_lists_odd_names_and_schemas_that_providers_refuse(odd):
    calls = ("odd_one_files_read_text", {"_top": 2}), ("odd_one_files_read_text_2", {"b": 1}), ("summary", {})
    with calling(*calls) as model:
        answers = team_of(odd).run("x").answer.split(" | ")
    assert answers == ['files/read.text {"$top": 2}', 'files.read/text {"b": 1}', '2 found\n{"ids": [4, 5]}']
    tools = model.requests[0].tools
    assert len({tool.name for tool in tools if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", tool.name)}) == 6
    tree = {"type": "object", "properties": {"children": {"type": "array", "items": {"type": "object"}}}}
    assert [tool.parameters for tool in tools[:5]] == [
        {"type": "object", "properties": {}},
        {
            "type": "object",
            "properties": {"_top": {"type": "integer"}, "ids": {"type": "array", "items": {}}},
            "required": ["_top"],
        },
        {"type": "object", "properties": {"b": {}, "a": {}}},
        {"type": "object", "properties": {"tree": tree}},
        {"type": "object", "properties": {}},
    ]


def test_clashing_names_each_reach_their_own_tool(shop, odd):
    def search():
        return "ours"

    with calling(("search", {}), ("odd_one_search", {}), ("shop_search", {"name": "gin"})):
        ours, odds, shops = team_of(shop, search, odd).run("x").answer.split(" | ")
    assert (ours, odds, "We sell no gin" in shops) == ("ours", "search {}", True)


def test_the_boss_hands_out_its_tools_and_files_hold_only_their_names(shop, odd, tmp_path):
    reply = design("A")
    reply["agents"][0]["tools"] = ["shop_search", "pid"]
    with FakeModel(lambda request: reply) as model:
        team = AutoSwarmBuilder().design("x", tools=[shop, odd])
    assert "- shop_search: Find an item." in model.requests[0].messages[0]["content"]
    team.save(file := tmp_path / "team.json")
    assert json.loads(file.read_text())["agents"][0]["tools"] == ["pid", "shop_search"]
    for given in ([shop, odd], [shop]):
        with calling(("shop_search", {"name": "tea"})):
            assert json.loads(Team.load(file, tools=given).run().answer)["count"] == 3
    with pytest.raises(DesignError, match="'pid', which was not given"):
        Team.load(file)


def test_nothing_that_is_shared_holds_the_command_or_a_credential(shop, tmp_path):
    with calling(("pid", {})):
        run = (team := team_of(shop)).run("x")
        run.save(tmp_path / "run.json")
        team.save(tmp_path / "team.json")
        assert Run.load(tmp_path / "run.json", tools=[shop]).ask("again").answer == run.answer
    stored = [(tmp_path / "run.json").read_text(), (tmp_path / "team.json").read_text(), str(pickle.dumps(run))]
    for text in (*stored, str(views.bundle(run)), repr(shop)):
        assert TOKEN not in text
        assert sys.executable not in text
    assert not any("shop_server" in text for text in stored)


def test_its_writing_tools_are_refused_where_they_would_be_multiplied(shop):
    with calling() as model:
        with pytest.raises(DesignError, match="order and crash have effects"):
            team_of(shop).compare(pd.DataFrame({"text": ["a"], "label": ["b"]}), "{text}", expected="label")
        with pytest.raises(DesignError, match="every voter"):
            Team([Agent(name, tools=[shop]) for name in "ABC"], "MajorityVoting").run("x")
    assert model.requests == []


def test_a_server_that_dies_gives_its_stderr_and_is_started_again(monkeypatch, shop):
    person(monkeypatch, "y")
    before = answer_of(shop, ("pid", {}))
    with pytest.raises(SwarmError, match=r"(?s)may or may not.*broke off.*out of tea, with the token \[hidden\]"):
        answer_of(shop, ("crash", {}))
    assert answer_of(shop, ("pid", {})) != before


@posix
def test_a_server_that_hangs_gives_its_stderr_and_is_ended(monkeypatch, shop):
    pid = int(answer_of(shop, ("pid", {})))
    monkeypatch.setenv("AUTOSWARM_TOOL_SECONDS", "1")
    with pytest.raises(SwarmError, match=r"(?s)no answer within 1 s.*waiting for the lock"):
        answer_of(shop, ("hang", {}))
    eventually(lambda: is_gone(pid))


@posix
def test_an_interrupt_leaves_no_process(shop, tmp_path):
    def interrupt():
        eventually((tmp_path / "hangs").exists)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        answer_of(shop, ("pid", {}), ("hang", {"flag": str(tmp_path / "hangs")}))
    eventually(lambda: is_gone(int(calls_of(caught.value.run)[0].result)))


KILLED = """
import sys
from autoswarm_nb import MCPServer
from tests.core.tools.helpers import *
with calling(("hang", {"flag": sys.argv[1]})):
    team_of(MCPServer(*sys.argv[2:])).run("x")
"""


@posix
def test_a_killed_kernel_leaves_no_process(tmp_path):
    with subprocess.Popen([sys.executable, "-c", KILLED, tmp_path / "hangs", *SHOP]) as kernel:
        eventually((tmp_path / "hangs").exists)
        children = psutil.Process(kernel.pid).children(recursive=True)
        kernel.kill()
    assert children
    eventually(lambda: all(is_gone(child.pid) for child in children))


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ((sys.executable, "-S", "-c", "import no_such_module"), "(?s)ended as it started.*No module named 'no_such"),
        (("no-such-program",), "'no-such-program' was not found. Install it"),
        (("python server.py",), "each word of the command"),
        (
            (sys.executable, "-S", "-c", "import sys, time; print('log in first', file=sys.stderr); time.sleep(99)"),
            "(?s)did not start within 1 s.*log in first",
        ),
    ],
)
def test_a_server_that_will_not_start_says_why_before_any_call(monkeypatch, command, complaint):
    monkeypatch.setenv("AUTOSWARM_TOOL_SECONDS", "1" if "within" in complaint else "60")
    with calling() as model, pytest.raises(SwarmError, match=complaint):
        team_of(MCPServer(*command)).map(list("abc"), "{text}")
    assert model.requests == []


@posix
def test_streamable_http_with_headers():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, token = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", {"Authorization": "Bearer open-sesame"}
        process = subprocess.Popen([*SHOP, str(listener.fileno())], pass_fds=[listener.fileno()])
    remote = MCPServer(url=url, headers=token, only=["pid"])
    try:
        with calling(("pid", {})) as model:
            assert team_of(remote).run("x").answer == str(process.pid)
        assert [tool.name for tool in model.requests[0].tools] == ["pid"]
        with pytest.raises(SwarmError, match="HTTP 401 Unauthorized"):
            answer_of(MCPServer(url=url))
        with pytest.raises(SwarmError, match="Did you mean 'search'"):
            answer_of(MCPServer(url=url, headers=token, only=["serch"]))
    finally:
        process.kill()
        process.wait()
    assert answer_of(remote) == "no tools"  # a run that calls none, as a replay may be, does without the server
    with pytest.raises(SwarmError, match="broke off during the call of pid"):
        answer_of(remote, ("pid", {}))


@posix
def test_the_older_sse_transport_is_named_as_the_cause():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host, token = f"http://127.0.0.1:{listener.getsockname()[1]}", {"Authorization": "Bearer open-sesame"}
        older = os.environ | {"OLDER_TRANSPORT": "1"}
        process = subprocess.Popen([*SHOP, str(listener.fileno())], pass_fds=[listener.fileno()], env=older)
    try:
        with pytest.raises(SwarmError, match=r"older HTTP\+SSE transport"):
            answer_of(MCPServer(url=f"{host}/sse", headers=token))
        with pytest.raises(SwarmError, match=r"HTTP 404 Not Found\. Check the url"):
            answer_of(MCPServer(url=f"{host}/wrong", headers=token))
    finally:
        process.kill()
        process.wait()


def test_a_server_that_we_did_not_write_and_that_stops_when_idle(monkeypatch):
    monkeypatch.setattr(serving, "IDLE_SECONDS", 0)
    clock = MCPServer(sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC")
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}
    assert "T17:30:00+05:30" in json.loads(answer_of(clock, ("convert_time", arguments)))["target"]["datetime"]
    assert repr(clock) == "<MCP server mcp_server_time>"
    eventually(lambda: not any(runs("mcp_server_time", child) for child in psutil.Process().children()))


@pytest.mark.parametrize(
    ("command", "settings", "complaint"),
    [
        ((), {}, "either a command or a url"),
        ((["python", "s.py"],), {}, "each word"),
        (("http://127.0.0.1/mcp",), {}, "goes in url="),
        (("python",), {"env": {"KEY": None}}, r"env\['KEY'\] must be text"),
        (("python",), {"headers": {"a": "b"}}, "headers with a url"),
        (("python",), {"approve": "reads"}, "approve must be"),
    ],
)
def test_wrong_descriptions_are_refused(command, settings, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        MCPServer(*command, **settings)
