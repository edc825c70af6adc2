"""Every result reads in one order: the answer, what to doubt, the cost, and then folded detail."""

import pandas as pd
import pytest

from autoswarm_nb import core
from autoswarm_nb.testing import FakeModel
from tests.core.analysis.helpers import ORDERS, analysed, asked, sql
from tests.core.bulk.helpers import team_of
from tests.core.evaluation.shop import CHEAP, TEMPLATE, Label, has_examples, labeller, opaque_tickets
from tests.core.tools.helpers import MAIL, Mailbox, calling
from tests.core.views.pages import page, texts
from tests.support.server import Say

ORDER = ["asw-answer", "asw-caution", "asw-raw", "asw-evidence", "asw-summary"]


def cut_off(server):
    server.reply = lambda request: Say("**Half** of", finish_reason="length")
    return team_of(server, "A").run("Go")


def thread(server):
    return asked(server, analysed(server, "37,500", sql()), "And then?", "About **91**.", sql())


def refusal(server):
    send = core.tool(Mailbox().send, approve=lambda call: False)
    with calling(MAIL):
        return core.Team([core.Agent("Clerk", tools=[send])]).run("Write to Ann")


def tuning(server):
    server.reply = labeller(has_examples)
    return team_of(server, "A", llm_args=CHEAP).tune(opaque_tickets(40), TEMPLATE, expected="topic", schema=Label)


def comparison(server):
    rows = pd.DataFrame({"q": ["a", "b"], "label": ["yes", "no"]})
    with FakeModel(lambda request: "yes"):
        result = core.Team([core.Agent("A"), core.Agent("B")]).compare(rows, "{q}", expected="label")
    return type(result)(**vars(result) | {"notes": ("Too few rows.",)})


@pytest.mark.parametrize("make", [cut_off, thread, refusal, tuning, comparison])
def test_the_doubt_and_the_answer_then_the_cost_with_the_detail_folded(make, server):
    soup = page(make(server))
    body = soup.select_one(".asw > .asw-body")
    kinds = [kind for part in body.find_all(recursive=False) if (kind := part.get("class", [""])[0]) in ORDER]
    # A run's doubts stand above its answer. A score's caution qualifies it, and follows.
    order = ORDER if make in (tuning, comparison) else [ORDER[1], ORDER[0], *ORDER[2:]]
    assert kinds == sorted(kinds, key=order.index)
    assert {"asw-answer", "asw-caution"} <= set(kinds)
    assert "call" in soup.select_one(".asw-summary, .asw-details > summary").text
    assert set(texts(soup, "details[open] > summary > b")) <= {"The winner"}
    assert soup.select(".asw-head .asw-status.asw-good") == []


def test_in_sight_are_only_the_answer_and_one_line_of_cost(server):
    run = asked(server, analysed(server, "37,500", sql()), "And then?", "North has **37,350**.", sql("FROM no"), sql())
    soup = page(run)
    [fold] = soup.select(".asw > details")
    assert "run.table" in fold.div.extract().text
    assert texts(soup, ".asw > *")[:2] == ["Team · Question 2 · Done", "North has 37,350."]
    assert fold.text.startswith("Details · openai/mock · 2 calls")


def test_a_call_that_was_not_allowed_is_a_doubt_and_is_said_once(server):
    soup = page(refusal(server))
    assert texts(soup, ".asw-body > .asw-caution") == ["Not allowed, so not run: send."]
    assert soup.text.count("Not allowed, so not run") == 1


def test_a_team_names_its_data_and_an_answer_may_rest_on_a_text_beside_a_table(server):
    context = {"lease": "The rent is 1,250.", "orders": ORDERS}
    team = team_of(server, "A")
    team.context = context
    assert "Its data: lease, orders." in page(team).text
    caution, *_ = texts(page(analysed(server, "1,250", context=context)), ".asw-caution")
    assert "the text that was given" in caution
