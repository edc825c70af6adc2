"""The rows that go to a model, and what is made of its replies."""

import re

import pandas as pd
import pytest

from autoswarm_nb import Budget, ModelError, Team
from tests.core.matching.test_free import rights
from tests.support.scripts import agents
from tests.support.server import Say

LEFT = ["Acme Ltd", "Bob Jones, Leeds", "Bill Evans, York", "Qwerty"]
RIGHT = ["ACME LIMITED", "Roberta Jones, Leeds", "Robert Jones, Leeds", "William Evans, York"]


def choosing(text):
    def reply(request):
        found = re.search(rf"^([A-E]): {text}", request.prompt, re.MULTILINE)
        return {"answer": found[1] if found else "none"}

    return reply


def team(server, **settings):
    return Team(agents(server, "Ada"), name="Desk", **settings)


def test_only_unclear_rows_are_asked_once_each_after_the_projection(server, capsys):
    said_before = []
    server.reply = lambda request: said_before.append(capsys.readouterr().err) or choosing("Robert Jones")(request)
    result = team(server, task="The same person.").match([*LEFT, "bob jones leeds"], RIGHT)
    assert rights(result) == [0, 2, None, None, 2]
    assert list(result["answered_by"]) == ["words", "Desk", "Desk", "words", "Desk"]
    assert "despite “bob” against “robert”" in result["reason"][1]
    assert "2 unclear rows: 2 calls" in said_before[0]
    assert len(server.requests) == 2
    assert all("The same person." in request.prompt and "ACME" not in request.prompt for request in server.requests)


def test_another_size_is_not_offered_and_a_conflict_stays_doubtful(server):
    server.reply = lambda request: {"answer": "A"}
    result = team(server).match(["Stick 16 GB", "John Smith, Leeds"], ["Stick 32 GB", "John Smith, York"])
    assert rights(result) == [None, 1]
    assert result["confidence"][1] < 0.8
    assert len(server.requests) == 1


def test_a_reply_that_names_no_candidate_decides_nothing(server):
    server.reply = lambda request: {"answer": "E"}
    with pytest.warns(RuntimeWarning, match="2 rows could not be decided"):
        result = team(server).match(LEFT, RIGHT)
    assert rights(result) == [0, None, None, None]
    assert result["error"].notna().tolist() == result["answered_by"].isna().tolist() == [False, True, True, False]
    assert result["confidence"][1:3].isna().all()


def test_a_budget_leaves_rows_undecided_and_a_second_run_pays_only_for_those(server, tmp_path):
    server.reply = choosing("Robert Jones")
    with pytest.warns(RuntimeWarning, match="1 row could not be decided"):
        result = team(server, budget=Budget(calls=1), cache=tmp_path).match(LEFT, RIGHT)
    assert list(result["error"].dropna()) == ["Not answered: the budget ran out."]
    assert rights(team(server, cache=tmp_path).match(LEFT, RIGHT)) == [0, 2, None, None]
    assert len(server.requests) == 2


def test_a_fault_carries_the_rows_that_were_settled(server):
    server.reply = lambda request: Say("Bad key", status=401)
    with pytest.warns(RuntimeWarning, match="could not be decided"), pytest.raises(ModelError) as raised:
        team(server).match(LEFT, RIGHT)
    assert rights(raised.value.results) == [0, None, None, None]


def test_meaning_proposes_a_row_with_no_letters_in_common(server, meaning):
    server.reply = choosing("parcel")
    assert rights(team(server).match(["shipment", "qwerty"], ["invoice", "parcel", "password"])) == [1, None]
    assert len(server.requests) == 1
    assert rights(team(server).match(["parcel", "invoice", "shipment"])) == [None, None, 0]


def test_a_choice_with_no_probability_is_doubtful_against_the_words_but_not_unlikely(server, meaning):
    server.reply = choosing("parcel")
    assert 0.5 <= team(server).match(["shipment"], ["invoice", "parcel", "password"])["confidence"][0] < 0.8


def test_initials_are_put_to_the_model(server):
    server.reply = lambda request: {"answer": "A"}
    firms = ["I.B.M.", "Bank of New York"], ["Apple", "BNY", "International Business Machines"]
    assert rights(team(server).match(*firms)) == [2, 1]
    assert len(server.requests) == 2


@pytest.mark.parametrize(("log_probability", "right"), [(-0.01, 0), (-0.7, None)])
def test_an_unsure_model_is_not_followed_against_the_words(server, log_probability, right):
    tokens = [('{"answer": "', 0.0), ("A", log_probability), ('"}', 0.0)]
    server.reply = lambda request: Say({"answer": "A"}, logprobs=tokens)
    result = team(server).match(["John Smith, Leeds"], ["John Smith, York"])
    assert rights(result) == [right]
    assert result["confidence"][0] < 0.8


def test_the_model_cannot_chain_two_people_into_one_group(server):
    server.reply = lambda request: {"answer": choosing("name: John Smith$")(request)["answer"].replace("none", "A")}
    people = pd.DataFrame({"name": ["John Smith"] * 3, "city": ["Leeds", None, "York"]})
    assert rights(team(server).match(people)) == [None, 0, None]


def test_examples_for_another_task_are_left_out(server):
    server.reply = choosing("Robert Jones")
    cascade = Team([], examples=[{"task": "Jones", "answer": "billing"}], escalate=team(server))
    assert rights(cascade.match(LEFT, RIGHT)) == [0, 2, None, None]
    assert not any("billing" in request.prompt for request in server.requests)
