import pytest

from autoswarm_nb import Run, Team
from autoswarm_nb.core.views.runs import run_html
from tests.core.analysis.helpers import sql
from tests.core.analysis.shop import SHOP
from tests.support.scripts import agents, builder, obliging, speaker
from tests.support.server import Say

SPENT = "FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY c.id, name"
FIRST = f"SELECT name, sum(total) / 3 AS spent {SPENT} ORDER BY 2 DESC"


def checked(server, ada, bo):
    def reply(request):
        if "worked out apart" in request.prompt:
            return "Settled."
        is_first = request.messages[-1]["role"] != "tool"
        return Say(None, tool_calls=[sql({"Ada": ada, "Bo": bo}[speaker(request)])]) if is_first else speaker(request)

    server.reply = reply
    return Team(agents(server, "Ada", "Bo"), "CrossCheck").run("Who spent what?", context=SHOP)


@pytest.mark.parametrize(
    ("first", "other"),
    [
        (FIRST, f"SELECT round(sum(total) / 3, 2) AS x, name AS who {SPENT} ORDER BY 1"),
        (FIRST, f"SELECT c.id, name, count(*), sum(total) / 3 {SPENT}"),
        ("SELECT avg((total > 10)::INT) FROM orders", "SELECT 100.0 * count_if(total > 10) / count(*) FROM orders"),
    ],
)
def test_results_agree_whatever_the_names_order_and_rounding(server, first, other):
    run = checked(server, first, other)
    assert (run.agreed, run.answer, run.doubts, len(run.steps)) == (True, "Ada", [], 2)
    assert "can still be the same mistake" in run_html(run)
    assert not any("Called sql" in request.prompt for request in server.requests)


@pytest.mark.parametrize(
    "other",
    [
        f"SELECT name, max(total) / 3 {SPENT}",
        f"SELECT name, sum(total) / 3 {SPENT}, o.order_id",
        f"SELECT name, sum(total) / 3 {SPENT} ORDER BY 2 DESC LIMIT 1",
        f"SELECT name {SPENT}",
        "SELECT nothing FROM orders",
    ],
)
def test_a_difference_is_settled_with_every_query_in_sight_and_stays_a_doubt(server, tmp_path, other):
    run = checked(server, FIRST, other)
    assert (run.agreed, run.answer, len(run.steps)) == (False, "Settled.", 3)
    assert FIRST in server.requests[-1].prompt
    assert other in server.requests[-1].prompt
    assert "the results differed: 4 rows starting with “Bob | 2,000.00”" in run.doubts[0].text
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").agreed is False


def test_two_failures_do_not_agree(server):
    run = checked(server, "SELECT nothing FROM orders", "SELECT nothing FROM orders")
    assert (run.agreed, len(run.steps), [doubt.text[:18] for doubt in run.doubts]) == (False, 2, ["No query succeeded"])


def test_swapped_figures_do_not_agree(server):
    both = "SELECT min(total) AS {}, max(total) AS {} FROM orders"
    assert checked(server, both.format("low", "high"), both.format("high", "low")).agreed is False


def test_a_lone_agent_is_asked_with_two_views_of_the_data(server):
    Team(agents(server, "Ada"), "CrossCheck").run("Who spent what?", context=SHOP)
    assert sorted("CREATE TABLE orders" in request.prompt for request in server.requests[:2]) == [False, True]


@pytest.mark.parametrize("context", [None, SHOP])
def test_the_boss_hears_of_it_and_of_what_agents_can_do_only_with_tables(server, context):
    server.reply = obliging
    builder(server).design("Who spent what?", context=context)
    [request] = server.requests
    assert ("- CrossCheck:" in request.system) == ("None can run Python" in request.system) == bool(context)


@pytest.mark.parametrize(("name", "agreed"), [("customerid", True), ("CustomerId", True), ("paid", False)])
def test_an_id_beside_a_name_is_no_figure(server, name, agreed):
    assert checked(server, f"SELECT id AS {name}, name FROM customers", "SELECT name FROM customers").agreed is agreed
