"""Every public object has a view."""

import inspect

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import autoswarm_nb
from autoswarm_nb import core
from autoswarm_nb.core.base.errors import SwarmError
from autoswarm_nb.core.tools.mcp.server import ServerTool
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.views.pages import cells, parsed, texts

NAME = "<i>Zed</i>"
CLASSES = [name for name in autoswarm_nb.__all__ if inspect.isclass(getattr(autoswarm_nb, name))]


@pytest.fixture
def shown():
    return lambda subject: parsed(DisplayFormatter().format(subject)[0]["text/html"])


def agent():
    return autoswarm_nb.Agent(NAME)


def analysis():
    replies = [CallTool("sql", {"query": "SELECT sum(sold) AS total FROM t"}), "We sold 46, and lost 99."]
    with FakeModel(lambda request: replies.pop(0)):
        return autoswarm_nb.Team([agent()]).run("Sum up", context={"t": pd.DataFrame({"sold": [12, 34]})})


EXAMPLES = {
    "Agent": agent,
    "AgentSpec": lambda: autoswarm_nb.AgentSpec(agent_name=NAME),
    "AutoSwarmBuilder": lambda: autoswarm_nb.AutoSwarmBuilder(NAME),
    "Budget": lambda: autoswarm_nb.Budget(usd=0.5),
    "Data": lambda: autoswarm_nb.Data("postgresql://me:secret@127.0.0.1/shop", hide=[NAME]),
    "MCPServer": lambda: autoswarm_nb.MCPServer("python", "server.py", only=[NAME]),
    "Python": lambda: autoswarm_nb.Python(approve=True),
    "Run": analysis,
    "SwarmRouter": lambda: autoswarm_nb.SwarmRouter(agents=[agent()]),
    "SwarmRouterConfig": lambda: autoswarm_nb.SwarmRouterConfig(
        name="Desk", description="", agents=[{"agent_name": NAME}], swarm_type="RoundRobin", task="Go"
    ),
    "Team": lambda: autoswarm_nb.Team([agent()]),
}


@pytest.mark.parametrize("name", CLASSES)
def test_every_public_class_has_a_view(name, shown):
    kind = getattr(autoswarm_nb, name)
    subject = kind(NAME) if issubclass(kind, SwarmError) else EXAMPLES[name]()
    assert type(subject) is kind
    soup = shown(subject)
    assert soup.select_one(".asw > .asw-head")
    assert {"Budget": "$0.5", "Python": "You are asked before each piece of code."}.get(name, NAME) in soup.text


def test_shared_classes_are_still_the_cores_own():
    assert (autoswarm_nb.Budget, autoswarm_nb.AgentSpec) == (core.Budget, core.AgentSpec)


def test_a_formatter_of_the_users_own_comes_first():
    formatter = DisplayFormatter()
    formatter.formatters["text/html"].for_type(core.Budget, lambda budget: "mine")
    assert formatter.format(core.Budget())[0] == {"text/html": "mine", "text/plain": repr(core.Budget())}


def test_costs_read_as_figures_and_an_unknown_price_is_not_zero(shown):
    assert cells(shown(core.Budget(usd=0, tokens=9_000)).table)[1] == ["$0.00", "500", "9,000", "no limit"]
    team = core.Team([core.Agent("A", model_name="openai/unpriced"), core.Agent("B", model_name="openai/unpriced")])
    assert cells(shown(team.estimate("Go", rows=1_000)).table)[1][:2] == ["unknown", "2,000"]


def test_the_parts_of_a_run_have_views(shown):
    run = analysis()
    traced, untraced = map(shown, run.numbers)
    assert cells(shown(run.usage).table)[1][1] == "2"
    assert texts(shown(run.steps[0]), ".asw-answer") == [run.answer]
    assert cells(shown(run.steps[0].tool_calls[0]).table) == cells(traced.table) == [["total"], ["46"]]
    assert texts(untraced, ".asw-status") == ["Untraced"]


def test_a_tool_says_whether_it_asks_and_a_server_shows_no_secret(shown):
    assert texts(shown(autoswarm_nb.tool(agent, name="send", approve=True)), ".asw-status") == ["asks first"]
    server = core.MCPServer(url="https://ann:SECRET@shop.example/SECRET?key=SECRET", headers={"X": "SECRET"})
    server.listed["stock"] = ServerTool(server, "stock", "shop", "Counts them.", {}, read_only=True)
    assert cells(shown(server).table) == [["stock", "Counts them.", "no effects"]]
    assert "SECRET" not in str(shown(server))


def test_a_score_has_a_view(shown):
    with FakeModel(lambda request: "yes"):
        rows = pd.DataFrame({"q": ["a", "b"], "label": ["yes", "no"]})
        score = core.Team([core.Agent("A"), core.Agent("B")]).compare(rows, "{q}", expected="label").scores[0]
    assert cells(shown(score).table)[1][:2] == ["Team", "50%"]


def test_a_caught_error_says_its_message_once_above_the_steps_that_were_paid_for(shown):
    team = core.Team([core.Agent("First"), core.Agent("Second")], budget=core.Budget(calls=1))
    with FakeModel(lambda request: "Paid for"), pytest.raises(core.BudgetExceeded) as caught:
        team.run("Go")
    soup = shown(caught.value)
    assert soup.text.count(str(caught.value)[:40]) == 1
    assert "Paid for" in soup.text


def test_a_router_shows_its_plan_or_why_it_has_none(shown):
    router = core.SwarmRouter(agents=[core.Agent("A"), core.Agent("B")], fallback_swarms=["RoundRobin"])
    assert "Task → A → B → Answer" in shown(router).img["alt"]
    assert "it tries RoundRobin" in shown(router).text
    router.swarm_type = "auto"
    assert shown(router).img is None
    router.swarm_type = "Nonsense"
    assert "Nonsense" in texts(shown(router), ".asw-problem")[0]
