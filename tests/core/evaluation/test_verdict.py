"""A tuning's verdict can be acted on: the test has the last word, and classes, copies and tags count as they should."""

import random
import re
from types import SimpleNamespace
from typing import Literal
from unittest import mock

import pandas as pd
import pytest

from autoswarm_nb.core import Agent, Budget, Team
from autoswarm_nb.core.config.team import every_agent
from autoswarm_nb.core.data.nearness.duplicates import near_duplicates
from autoswarm_nb.core.evaluation.choosing import upheld
from autoswarm_nb.core.evaluation.evaluate import Contender, MarkedRow
from autoswarm_nb.core.evaluation.label_schema import odd_labels, schema_for
from autoswarm_nb.core.evaluation.merit import Merit
from autoswarm_nb.core.evaluation.verdicts import costs
from tests.core.evaluation.shop import TEMPLATE, TOPICS, answering, tickets
from tests.core.views.pages import cells, page, texts

Topic = Literal["billing", "delivery", "account"]
Tags = list[Literal["billing", "delivery", "account"]]


def tuned(rows, answer, schema=Topic, **options):
    with answering(answer):
        return Team([Agent()]).tune(rows, TEMPLATE, expected="topic", schema=schema, **options)


def right(number):
    return TOPICS[number % 3]


def sentence(number, words=7):
    chance = random.Random(number)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(words))


def test_a_winner_that_the_test_refutes_is_not_handed_over():
    rows = tickets(50)
    tested = tuned(rows, right).rows.index
    # The words of the search's rows give their labels away. Those of the test's point to another label.
    rows.loc[tested, "topic"] = [right(label - 1000 + 1) for label in tested]
    result = tuned(rows, lambda number: rows.topic[1000 + number])
    assert (result.scores[0].accuracy, bool(every_agent(result.team))) == (1, True)
    assert "No model is needed" not in result.verdict
    assert result.notes[0].startswith("The search chose “Nearest examples”, but it scored")
    assert result.rows.tuned_correct.all()


def test_of_equals_that_beat_the_winner_the_cheapest_takes_its_place():
    def contender(name, wrong, rows):
        marked = {at: MarkedRow(None, (at not in wrong,), None, 0) for at in rows}
        return Contender(name, SimpleNamespace(team=Team([Agent()])), None, marked)

    tested = range(60, 100)
    winner = contender("cascade", {60, 61, 62}, range(100))
    cheap = contender("cheap", {20, 21, 22}, range(100))
    dear = contender("dear", {20, 21, 22}, [*range(8), *tested])  # it left the search before the rows that it fails
    search = SimpleNamespace(
        merit=Merit(), can_win=bool, passes_the_test=lambda *_: False, cost=lambda rival, _: rival is dear
    )
    assert upheld(winner, [winner, cheap], search, tested) is winner
    assert upheld(winner, [winner, dear, cheap], search, tested) is cheap


def test_a_target_is_judged_by_the_figures_that_the_verdict_gives():
    classes = {at: "common" if at < 20 else "rare" for at in range(25)} | dict.fromkeys(range(25, 60), "rare")
    marked = {at: MarkedRow(None, (at <= 20,), None, 0) for at in range(25)}
    merit = Merit(classes, searched=range(25, 60))  # the search's rows have other shares, which must not count
    assert merit.as_reported(Contender("", None, None, marked), range(25)) == pytest.approx((21 / 25 + 0.6) / 2)


def test_a_winner_that_was_overruled_for_its_recall_is_shown_with_it():
    rows = pd.DataFrame({"text": [f"n{n} {'parcel' if n % 5 else 'invoice'}" for n in range(100)]})
    rows["topic"] = ["delivery" if n % 5 else "billing" for n in range(100)]
    with mock.patch("autoswarm_nb.core.evaluation.tune.upheld", lambda winner, finalists, search, _: search.start):
        assert "on the test, with a mean recall of 100%, and was overruled" in tuned(rows, rows.topic.get).notes[0]


def test_a_rare_class_counts_is_shown_and_a_constant_never_wins():
    truth = ["billing" if number % 50 == 0 else "delivery" for number in range(150)]
    rows = pd.DataFrame({"text": [f"n{number} help" for number in range(150)], "topic": truth})
    result = tuned(rows, lambda number: "billing" if number % 10 == 7 else truth[number])
    winner, constant = result.scores[0], next(score for score in result.scores if score.name == "Commonest label")
    assert constant.accuracy > winner.accuracy
    assert (winner.recall["billing"], constant.recall["billing"]) == ((1, 1), (0, 1))
    assert "their mean recall counts too" in result.verdict
    assert cells(page(result).select_one(".asw > .asw-body table"))[2] == ["billing", "1 of 1", "100%"]


def test_where_every_design_gives_one_answer_to_everything_none_is_put_to_work():
    rows = pd.DataFrame([{"text": f"n{number}", "topic": right(number > 24)} for number in range(30)])
    assert "one answer to all the rows" in tuned(rows, lambda number: "billing").objection


def test_tickets_that_were_filed_three_times_do_not_flatter(meaning):
    labels = random.Random(0).choices(TOPICS, k=60)
    copies = [(f"n{100 * copy + n} {sentence(n)}", label) for copy in (1, 2, 3) for n, label in enumerate(labels)]
    result = tuned(pd.DataFrame(copies, columns=["text", "topic"]), right)
    assert max(score.accuracy for score in result.scores if not score.calls) < 0.6
    assert (len(result.rows), len(result.team.examples)) == (24, 60)
    assert "120 rows nearly repeated another, and stayed on its side of the split." in result.notes


def test_near_duplicates_differ_by_a_number_a_greeting_or_a_word_but_a_pattern_is_none():
    others = [sentence(number) for number in range(1, 30)]
    text = sentence(0, 10)
    copies = [f"#4411 {text}", f"Re: {text.upper()} #9", f"Hi, {text}. Thanks", text.rpartition(" ")[0] + " zzz"]
    pattern = [f"What is {number} plus {number}?" for number in range(20)]
    groups = near_duplicates([*copies, *others, *pattern])
    assert [group for group in groups if len(group) > 1] == [[0, 1, 2, 3]]
    assert sorted(position for group in groups for position in group) == list(range(53))


def test_rows_that_are_all_variations_of_a_few_are_tuned_with_a_caution():
    rows = pd.DataFrame([{"text": f"n{n} {sentence(n % 6)}", "topic": right(n)} for n in range(30)])
    assert any("variations of only 6 texts" in text for text in texts(page(tuned(rows, right)), ".asw-caution"))


def test_a_test_that_is_too_small_is_no_verdict_and_its_advice_suffices():
    result = tuned(tickets(80), right, budget=Budget(calls=8))
    assert "No model is needed" not in result.verdict
    assert "too few rows to go by" in result.verdict
    assert result.objection.startswith("Only 3 of 32 test rows were tried")
    assert "About 200 calls would do. Raise Budget(calls=...)" in result.objection
    assert tuned(tickets(80), right, budget=Budget(calls=200)).objection == ""


def test_the_classifier_wins_where_words_cannot_and_is_handed_over_with_every_label(meaning):
    meaning.synonyms = {f"w{number}x": right(number) for number in range(100)}
    rows = pd.DataFrame([{"text": f"n{number} w{number}x", "topic": right(number)} for number in range(60)])
    result = tuned(rows, right)
    assert result.verdict.startswith("No model is needed. On 24 untouched rows, “Classifier” scores 100%")
    assert result.rows.lookup_correct.mean() < 0.6 < result.rows.classifier_correct.mean()
    assert (len(result.team.examples), result.team.run("Ticket w99x").answer) == (60, right(99))


def test_a_winner_with_no_examples_still_gives_a_confidence_and_is_sent_none():
    rows = tickets(30, opaque=lambda number: True)
    result = tuned(rows, right)
    with answering(right) as model:
        frame = result.team.map(["n31 help", "n32 help"], TEMPLATE, schema=Topic)
    assert (result.scores[0].name, frame.confidence.notna().all()) == ("Starting team", True)
    assert "Right answer" not in str(model.requests[0].messages)


@pytest.mark.parametrize(
    "cell",
    [
        ["delivery", "billing"],
        {"delivery", "billing"},
        "delivery, billing",
        "Billing;Delivery",
        "['delivery', 'billing']",
    ],
)
def test_tags_are_a_set_however_they_are_written(cell):
    rows = pd.DataFrame({"text": ["n0", "n1", "n2"], "topic": [cell, cell, "billing"]})
    said = [["billing", "delivery"], ["billing"], ["billing", "billing"]]
    with answering(said.__getitem__):
        result = Team([Agent()]).compare(rows, TEMPLATE, expected="topic", schema=Tags)
    assert list(result.rows.team_correct) == [True, False, True]
    assert result.scores[0].recall == {"billing": (3, 3), "delivery": (1, 2)}


@pytest.mark.parametrize(
    ("labels", "schema"),
    [
        (["a, b", "b", "a"], list[Literal["a", "b"]]),
        ([["b", "a"], [], ["a"]], list[Literal["a", "b"]]),
        (["Food, hot", "Food, cold", "Food"], Literal["Food", "Food, cold", "Food, hot"]),
    ],
)
def test_a_comma_makes_tags_only_where_the_parts_combine_freely(labels, schema):
    assert schema_for(labels * 4) == schema


@pytest.mark.parametrize(
    ("usual", "odd", "is_named"),
    [
        *[("billing", odd, True) for odd in ("?", "-", "N/A", "biling", "billnig", "billings")],
        ("card_arrival", "card arrival", True),
        *[("billing", odd, False) for odd in ("Billing ", "filling", "other", "none")],
        *[("type a", "type b", False), ("tier1", "tier2", False), ("+", "-", False), ("paid", "unpaid", False)],
    ],
)
def test_slips_are_told_from_rare_labels(usual, odd, is_named):
    assert bool(odd_labels([usual] * 20 + [odd], "topic")) == is_named


def test_a_cascades_cost_is_given_as_rough():
    result = tuned(tickets(90, opaque=lambda number: number % 2), right)
    assert result.team.escalate is not None
    assert re.search(r"1,000 rows take roughly \d\d0 calls", result.verdict)


def test_each_cost_is_given_once_and_says_whose_it_is():
    free, dear, dearer = (SimpleNamespace(rows=10, calls=0, tokens=tokens, cost=0) for tokens in (0, 1600, 2100))
    assert costs(free, {"yours": dear, "one agent": dear}).endswith("against 160,000 tokens for yours or one agent.")
    assert costs(free, {"yours": dear, "a vote": dearer}).endswith("for yours and 210,000 tokens for a vote.")
