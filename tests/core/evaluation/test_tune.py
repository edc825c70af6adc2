import json
import random
import re

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import Budget, ModelError, Team
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.core.evaluation.shop import (
    CHEAP,
    TEMPLATE,
    Label,
    has_examples,
    is_rewrite,
    labeller,
    number_of,
    opaque_tickets,
    tickets,
)
from tests.support.scripts import design, is_boss, speaker
from tests.support.server import Say


def tune(team, rows, **options):
    return team.tune(rows, TEMPLATE, **{"expected": "topic", "schema": Label, **options})


def a_third(request):
    return number_of(request) % 9 < 3


def with_examples(request):
    return has_examples(request) or a_third(request)


def test_examples_win_where_they_help_and_the_verdict_has_the_figures(server, capsys):
    server.reply, rows = labeller(with_examples), opaque_tickets(60)
    team = team_of(server, "A", "B", llm_args=CHEAP)
    result = tune(team, rows)
    tuned, start, single = result.scores[:3]
    assert (tuned.name, tuned.accuracy, tuned.rows, tuned.held_out) == ("One agent with examples", 1, 24, True)
    assert result.verdict.startswith(
        f"On 24 untouched rows, “One agent with examples” scores 100% (86% to 100%), against {start.accuracy:.0%} for "
        f"the starting team and {single.accuracy:.0%} for one agent. 1,000 rows cost $"
    )
    assert (result.usage.calls, result.usage.tokens) == (server.usage.calls, server.usage.tokens)
    promised = re.search(r"up to ([\d,]+) calls \(about \$", capsys.readouterr().err)[1]
    assert result.usage.calls <= int(promised.replace(",", ""))
    assert list(result.rows.expected) == list(rows.topic[result.rows.index]) == list(result.rows.tuned)
    assert (team.examples, len(result.team.examples), type(result.team)) == (None, 60, Team)
    assert list(result.to_frame().index) == [score.name for score in result.scores]
    assert repr(result).startswith(result.verdict)


def test_the_search_covers_every_kind_of_design_and_drops_poor_ones_on_few_rows(server):
    server.reply = labeller(lambda request: has_examples(request) and number_of(request) % 5)
    rows_met = {score.name: score.rows for score in tune(team_of(server, "A", "B"), opaque_tickets(120)).scores}
    assert rows_met.keys() >= {
        *("Nearest examples", "Commonest label", "One agent", "Starting team", "Vote of 3 with examples"),
        *("A new chain with examples", "A new panel with examples", "One agent with examples + new rules"),
    }
    assert rows_met["Vote of 3 with examples"] == 8


def searched(result):
    return [(score.name, score.correct, score.rows) for score in result.scores if not score.held_out]


def test_test_rows_take_no_part_in_any_choice(server):
    server.reply, rows = labeller(lambda request: with_examples(request) and number_of(request) % 5), opaque_tickets(60)
    result = tune(team_of(server, "A", "B"), rows)
    untouched = {f"n{label - 1000} " for label in result.rows.index}
    first_test = next(r.number for r in server.requests if any(text in task_of(r) for text in untouched))
    for request in server.requests:
        mentions = sum(json.dumps(request.messages).count(text) for text in untouched)
        assert mentions == (request.number >= first_test)

    rows.loc[result.rows.index, "topic"] = list(result.rows.expected[::-1])
    again = tune(team_of(server, "A", "B"), rows.sample(frac=1, random_state=1))
    assert set(again.rows.index) == set(result.rows.index)
    assert searched(again) == searched(result) != []
    assert set(tune(team_of(server), rows, seed=1).rows.index) != set(result.rows.index)


def test_duplicates_stay_on_one_side_and_unlabelled_rows_on_neither(server):
    server.reply, rows = labeller(a_third), tickets(30)
    messy = pd.concat([rows, rows.assign(text=rows.text.str.upper() + "!"), rows[:2].assign(text="n99", topic=None)])
    result = tune(team_of(server), messy)
    shown = {example["task"].casefold().rstrip("!") for example in result.team.examples}
    assert (len(result.rows), len(shown)) == (12, 30)
    assert result.rows.task.str.casefold().is_unique
    assert {
        "2 rows had no label or no text, and took no part.",
        "30 rows repeated an earlier one, and counted only once.",
    } <= {*result.notes}


def test_a_lookup_that_cannot_be_beaten_wins_with_no_search(server):
    server.reply = labeller(lambda request: True)
    result = tune(team_of(server, "A", "B"), tickets(60))
    assert result.verdict.startswith("No model is needed. On 24 untouched rows, “Nearest examples” scores 100%")
    assert (result.team.agents, server.usage.calls) == ([], 24 * 3)


@pytest.mark.parametrize(("labelled", "is_rough"), [(120, True), (130, False)])
def test_the_rows_that_it_asks_for_are_more_than_it_had_and_enough(server, labelled, is_rough):
    server.reply = labeller(lambda request: True)
    notes = " ".join(tune(team_of(server), tickets(labelled)).notes)
    assert re.findall(r"About (\d+) labelled rows", notes) == ["130"] * is_rough


def test_shuffled_labels_are_reported_as_chance(server):
    server.reply, rows = labeller(lambda request: True), tickets(150)
    result = tune(team_of(server), rows.assign(topic=random.Random(1).sample(list(rows.topic), len(rows))))
    assert "That is not clearly above chance." in result.verdict
    assert result.scores[0].interval[0] < 1 / 3 < result.scores[0].interval[1]


def test_a_cascade_sends_on_only_the_rows_that_need_a_model(server, tmp_path):
    server.reply, rows = labeller(lambda request: True), tickets(220, opaque=lambda number: number % 4 == 0)
    result = tune(team_of(server, llm_args=CHEAP), rows[:160])
    assert (result.team.agents, result.scores[0].accuracy) == ([], 1)
    assert result.scores[0].calls < 0.45 * result.scores[0].rows
    result.team.save(tmp_path / "team.json")
    frame = Team.load(tmp_path / "team.json", llm_args=server.args).map(rows[160:], TEMPLATE, schema=Label)
    assert list(frame.topic) == list(rows.topic[160:])
    assert set(frame.answered_by[rows.text[160:].str.endswith("help")]) == {result.team.escalate.name}


def two_models(request):
    return request.body["model"] == "gpt-5.4" or number_of(request) % 5 > 0


def test_the_most_accurate_model_wins_or_with_a_target_the_cheapest_that_reaches_it(server):
    server.reply = labeller(two_models)
    team, rows = team_of(server, model_name="openai/gpt-4o-mini"), opaque_tickets(120)
    best, enough = (tune(team, rows, models=["openai/gpt-5.4"], target=target) for target in (None, 0.6))
    assert (best.team.agents[0].model_name, best.scores[0].accuracy) == ("openai/gpt-5.4", 1)
    assert {agent.model_name for agent in enough.team.agents} == {"openai/gpt-4o-mini"}
    assert "It reaches the target of 60%" in enough.verdict
    assert "It misses the target of 100%." in tune(team, rows, target=1).verdict


def test_rules_that_a_model_writes_from_the_mistakes_can_win(server):
    server.reply = labeller(lambda request: "Count in threes." in request.system or a_third(request))
    result = tune(team_of(server, rules="Be brief."), opaque_tickets(60))
    assert (result.team.rules, result.scores[0].accuracy) == ("Be brief.\n\nCount in threes.", 1)
    assert re.search(
        r"Case: n\d+\nWrong answer: \w+\nRight answer: \w+", next(filter(is_rewrite, server.requests)).prompt
    )
    assert "It has new rules." in result.changes


def test_rules_that_run_on_to_the_token_limit_are_not_tried(server):
    label = labeller(lambda request: "Count in threes." in request.system or a_third(request))
    server.reply = lambda request: (
        Say(label(request), finish_reason="length") if is_rewrite(request) else label(request)
    )
    result = tune(team_of(server), opaque_tickets(60))
    assert not any("new rules" in score.name for score in result.scores)
    assert any(note.endswith("was not tried. The model did not finish writing them.") for note in result.notes)


def test_a_design_of_the_boss_can_win_and_keeps_the_teams_definitions(server):
    server.reply = labeller(lambda request: speaker(request) == "Sorter" or a_third(request))
    result = tune(team_of(server, "Definer"), opaque_tickets(60))
    assert [agent.name for agent in result.team.agents] == ["Reader", "Sorter"]
    assert "You are Definer." in result.team.rules


def test_extraction_is_scored_by_field(server):
    class Order(BaseModel):
        item: str
        count: int
        gift: str | None

    def reply(request):
        if is_boss(request) or request.schema_name != "Order":
            return design() if is_boss(request) else "Notes."
        number = number_of(request)
        return {"item": f"Item {number}", "count": number if has_examples(request) else 0, "gift": None}

    server.reply = reply
    rows = pd.DataFrame([{"text": f"n{n}", "item": f"item {n}", "count": float(n), "gift": None} for n in range(1, 41)])
    result = tune(team_of(server), rows, expected=["item", "count", "gift"], schema=Order)
    assert [score.fields for score in result.scores[:2]] == [{"item": 1, "count": right, "gift": 1} for right in (1, 0)]
    assert type(result.team.examples[0]["answer"]["count"]) is int


def test_free_answers_scored_by_a_function_learn_from_their_own_right_answers(server):
    def reply(request):
        if is_boss(request) or is_rewrite(request) or request.schema:
            return labeller(None)(request)
        number = number_of(request)
        return f"Twice {number} makes {2 * number}" if has_examples(request) or number % 3 else "No idea"

    server.reply = reply
    rows = pd.DataFrame({"text": [f"n{n}" for n in range(80)], "double": range(0, 160, 2)})
    result = tune(team_of(server), rows, expected=lambda row, answer: answer.endswith(f" {row['double']}"), schema=None)
    assert (result.scores[0].accuracy, "worked examples" in result.scores[0].name) == (1, True)
    assert all(example["answer"].startswith("Twice") for example in result.team.examples)


@pytest.mark.parametrize("calls", [0, 30, 120, 200])
def test_a_budget_holds_and_leaves_a_team_and_a_second_run_resumes(server, tmp_path, calls):
    server.reply, rows = labeller(with_examples), opaque_tickets(60)
    whole = tune(team_of(server, "A", "B"), rows)
    team, before = team_of(server, "A", "B", cache=tmp_path), server.usage.calls
    partial = tune(team, rows, budget=Budget(calls=calls))
    assert partial.usage.calls == server.usage.calls - before <= calls
    assert any("The search stopped early" in note for note in partial.notes)
    assert (calls > 0) == ("untouched rows," in partial.verdict and "no figure" not in partial.verdict)
    assert (partial.team.budget, partial.scores[0].name == "One agent with examples") == (None, calls > 100)
    resumed = tune(team, rows)
    assert resumed.verdict == whole.verdict
    assert resumed.usage.calls < whole.usage.calls - 0.5 * calls + 1
    assert (replay := tune(team, rows)).usage.calls == 0
    assert repr(replay) == repr(whole)


def test_an_interrupt_keeps_the_best_so_far_and_claims_no_figure(server):
    clever = labeller(with_examples)
    server.reply = lambda request: interrupt() or Say(hang=True) if request.number == 120 else clever(request)
    result = tune(team_of(server, "A", "B", max_concurrency=1), opaque_tickets(60))
    assert (
        result.verdict
        == "“One agent with examples” is the best so far. It was not tested on untouched rows, so there is no figure."
    )
    assert (server.usage.calls, result.rows.empty, bool(result.team.examples)) == (121, True, True)


def test_a_fault_is_raised_with_the_best_so_far(server):
    clever = labeller(with_examples)
    server.reply = lambda request: Say(status=401) if request.number >= 150 else clever(request)
    with pytest.raises(ModelError, match="The tuning so far, with its best team, is this error's `results`") as caught:
        tune(team_of(server, "A", "B"), opaque_tickets(60))
    assert caught.value.results.team.examples


def test_a_model_that_fails_every_row_gives_the_cause_and_is_not_paid_for_long(server):
    server.reply = lambda request: Say("The input is odd", status=400)
    result = tune(team_of(server), opaque_tickets(200))
    assert re.match("No verdict, because every row failed.*The input is odd", result.verdict)
    assert server.usage.calls < 60


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (tickets(14), {}, "at least 20 different labelled rows.*there are 14. Label 6 more"),
        (pd.concat([tickets(5)] * 9), {}, "there are 5"),
        (tickets(30).replace("account", "acount"), {}, "10 of 30 rows.*'acount'"),
        (tickets(30), {"models": "gpt-5.4"}, "list of names"),
        (tickets(30), {"target": 90}, "such as 0.9"),
        (tickets(30), {"budget": 5}, "must be a Budget"),
        (tickets(30), {"budget": Budget(usd=1)}, "price of openai/mock is unknown"),
        (tickets(30), {"models": ["local/huge"]}, "no embedded model"),
    ],
)
def test_mistakes_cost_nothing(server, rows, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        tune(team_of(server), rows, **options)
    assert not server.requests
