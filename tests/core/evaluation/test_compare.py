import enum
import json
from collections import Counter
from typing import Literal

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import Budget, BudgetExceeded, ModelError
from autoswarm_nb.core.base.wilson import wilson_interval
from autoswarm_nb.core.evaluation.significance import mcnemar_p
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.support.scripts import builder, speaker
from tests.support.server import Say

ROWS = pd.DataFrame({"n": range(30), "parity": ["even", "odd"] * 15}, index=range(100, 130))


def is_generalist(request):
    return "careful expert" in request.system


def pupils(team_knows, single_knows):
    """Each is right on the rows below its number."""

    def reply(request):
        n = int(task_of(request))
        return ["even", "odd"][n % 2] if n < (single_knows if is_generalist(request) else team_knows) else "unsure"

    return reply


def test_the_formulas_match_known_values():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == (0, pytest.approx(0.1611, abs=1e-4))
    assert wilson_interval(29, 29) == (pytest.approx(0.8830, abs=1e-4), 1)
    assert mcnemar_p([True] * 9 + [False] + [True] * 50, [False] * 9 + [True] + [True] * 50) == 22 / 1024
    assert mcnemar_p([True, False], [True, False]) == mcnemar_p([True, False], [False, True]) == 1
    assert mcnemar_p([True] * 1100 + [False] * 1000, [False] * 1100 + [True] * 1000) == pytest.approx(0.0307, abs=1e-3)


@pytest.mark.parametrize(
    ("team", "single", "verdict"),
    [
        (27, 15, "(90%) beats a single agent (50%) and a vote of 3 (50%)."),
        (15, 27, "(50%) loses to a single agent (90%) and a vote of 3 (90%)."),
        (
            27,
            24,
            "(90%) shows no clear difference from a single agent (80%) and a vote of 3 (80%). "
            "That is too few rows to tell: a gap of 21 points could hide in them.",
        ),
    ],
)
def test_the_verdict_follows_the_paired_test(server, team, single, verdict):
    server.reply = pupils(team, single)
    result = team_of(server, "A", "B", "C").compare(ROWS, "{n}", expected="parity")
    assert result.verdict.startswith(f"On 30 rows, the team {verdict} 1,000 rows take 3,000 calls and ")
    assert [(score.correct, score.calls) for score in result.scores] == [(team, 90), (single, 30), (single, 90)]
    assert result.scores[1].p_value == 2 / 2 ** abs(team - single)
    assert result.to_frame().tokens.sum() == server.usage.tokens
    assert list(result.disagreements.index) == list(range(100 + min(team, single), 127))
    assert repr(result).startswith(result.verdict)


def test_the_baselines_have_the_teams_model_tools_rules_and_context(server):
    def lookup(word: str) -> str:
        return word

    team = team_of(server, *"ABCDE", rules="Be brief.", agent_settings={"temperature": 0})
    team.agents[3].tools, team.context = [lookup], {"guide": "Zero is even."}
    assert team.compare(ROWS[:1], "{n}", expected="parity").scores[2].name == "Vote of 5"
    baseline = list(filter(is_generalist, server.requests))
    assert [request.body["temperature"] for request in baseline] == [0, *[0.5] * 5]
    for request in baseline:
        assert "Be brief." in request.system
        assert "Zero is even." in request.prompt
        assert [tool["name"] for tool in request.tools] == ["lookup"]


def test_the_vote_counts_only_the_scored_field(server):
    class Parity(enum.Enum):
        EVEN = "even"
        ODD = "odd"

    class Answer(BaseModel):
        reason: str
        parity: Parity

    asked = Counter()

    def reply(request):
        asked[speaker(request)[:9], task_of(request)] += is_generalist(request)
        is_wrong = asked[speaker(request)[:9], task_of(request)] in (1, 2)
        return {"reason": f"thought {request.number}", "parity": "odd" if is_wrong else "even"}

    server.reply = reply
    result = team_of(server, max_concurrency=1).compare(ROWS[::2], "{n}", expected="parity", schema=Answer)
    assert [score.correct for score in result.scores] == [15, 0, 15]
    assert result.scores[2].calls == 45


@pytest.mark.parametrize(
    ("said", "label", "right"),
    [
        ("**Even.**", "even", True),
        ("It halves.\nAnswer: EVEN", "even", True),
        ("1,000", 1000.0, True),
        ("true", True, True),
        ("not even", "even", False),
    ],
)
def test_free_text_is_marked_alike_for_all(server, said, label, right):
    server.reply = lambda request: said
    result = team_of(server).compare([{"n": 1, "label": label}], "{n}", expected="label")
    assert [score.correct for score in result.scores] == [right] * 3


def test_a_failed_row_counts_as_wrong_and_is_reported(server):
    clever = pupils(30, 30)
    server.reply = lambda r: Say("no", status=400) if task_of(r) == "4" and not is_generalist(r) else clever(r)
    result = team_of(server).compare(ROWS, "{n}", expected="parity")
    assert [(score.correct, score.failed) for score in result.scores] == [(29, 1), (30, 0), (30, 0)]
    assert list(result.disagreements.team_error.notna()) == [True]
    assert "count as wrong: Team 1" in repr(result)


def test_a_scoring_function(server):
    server.reply = pupils(30, 10)
    result = team_of(server).compare(ROWS, "{n}", expected=lambda row, answer: answer == row["parity"])
    assert [score.correct for score in result.scores] == [30, 10, 10]


def test_a_scoring_function_reads_columns_by_their_own_labels(server):
    server.reply = lambda request: "even"
    result = team_of(server).compare(pd.DataFrame([[2, "even"]]), "{0}", expected=lambda row, answer: row[1] == answer)
    assert [score.correct for score in result.scores] == [1] * 3


def test_a_broken_scoring_function_stops_early(server):
    with pytest.raises(KeyError, match="typo"):
        team_of(server).compare(ROWS, "{n}", expected=lambda row, answer: row["typo"])
    assert server.usage.calls == 10
    with pytest.raises(TypeError, match="True or False"):
        team_of(server).compare(ROWS, "{n}", expected=lambda row, answer: 0.5)


@pytest.mark.parametrize("expected", ["label", lambda row, answer: answer == row["label"]])
def test_no_model_sees_the_answers(server, tmp_path, expected):
    rows = pd.DataFrame({"text": ["a", "b"], "label": ["SECRET1", "SECRET2"]})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rows.to_json(tmp_path / "rows.json")
    context = {
        "same": rows,
        "wider": rows.assign(more=1).rename(columns=str.upper),
        "indexed": rows.set_index("label"),
        "records": {"rows": rows.to_dict("records")},
        "csv": tmp_path / "rows.csv",
        "json": tmp_path / "rows.json",
        "pasted": rows.to_csv(),
        "printed": f"Examples:\n{rows}",
        "guide": "Pick a label: be brief about the text.",
    }
    team = builder(server).design("Label rows such as SECRET1", context=context)
    server.requests.clear()
    result = team.compare(rows, "{text}", expected=expected)
    assert sum("may hold the right answers" in note for note in result.notes) == 8
    for request in server.requests:
        assert "SECRET" not in json.dumps(request.body)
        assert "Pick a label" in request.prompt
        assert not request.tools


class Two(BaseModel):
    a: str
    b: str


@pytest.mark.parametrize(
    ("rows", "template", "settings", "words"),
    [
        (ROWS, "{n} {parity}", {}, "holds the right answers"),
        (ROWS, "{n}", {"expected": "Parity"}, "Did you mean 'parity'"),
        (ROWS, "{n}", {"expected": ROWS.parity}, "name of a column"),
        (ROWS, "{n}", {"expected": lambda answer: True}, "a row and an answer"),
        (ROWS, "{n}", {"schema": Two}, "no field 'parity'"),
        (ROWS.assign(parity=None), "{n}", {}, "missing in 30 of 30"),
        (ROWS, "{n}", {"schema": Literal["pair", "impair"]}, "such as 'even', and the schema allows only pair, impair"),
        (ROWS, "{n}", {"schema": enum.Enum("Parity", "even odd")}, "allows only 1, 2"),
        (ROWS, "{n}", {"schema": bool}, "No answer could be right"),
        (ROWS[:0], "{n}", {}, "no rows"),
    ],
)
def test_mistakes_cost_nothing(server, rows, template, settings, words):
    with pytest.raises((ValueError, TypeError), match=words):
        team_of(server).compare(rows, template, **{"expected": "parity", **settings})
    assert not server.requests


def test_one_budget_covers_all_three_and_keeps_the_rows_that_all_answered(server):
    result = team_of(server, "A", "B", "C", budget=Budget(calls=150)).compare(ROWS, "{n}", expected="parity")
    assert server.usage.calls == 149
    assert [score.rows for score in result.scores] == [20] * 3
    assert result.notes[0].startswith("Only the first 20 of 30 rows were compared. The budget of 150 calls")
    with pytest.raises(BudgetExceeded):
        team_of(server, budget=Budget(calls=5)).compare(ROWS, "{n}", expected="parity")


def test_an_interrupt_keeps_the_rows_that_all_answered(server):
    server.reply = lambda request: interrupt() or Say(hang=True) if request.number == 55 else "even"
    result = team_of(server).compare(ROWS, "{n}", expected="parity")
    assert len(result.rows) == 10
    assert "interrupted" in result.notes[0]


@pytest.mark.parametrize("labels", [[1, 1, 0], [1.0, 1.0, 0.0], ["Yes", "Y", "no"], [True, True, False]])
def test_truth_is_marked_however_the_table_spells_it(server, labels):
    class Triage(BaseModel):
        urgent: bool

    server.reply = lambda request: {"urgent": True}
    rows = pd.DataFrame({"n": range(3), "urgent": labels})
    result = team_of(server).compare(rows, "{n}", expected="urgent", schema=Triage)
    assert list(result.rows.team_correct) == [True, True, False]


def test_a_late_fault_carries_the_rows_that_were_paid_for(server):
    server.reply = lambda request: Say(status=401) if request.number >= 55 else "even"
    with pytest.raises(ModelError, match="first 10 rows") as caught:
        team_of(server).compare(ROWS, "{n}", expected="parity")
    assert [(score.correct, score.rows) for score in caught.value.results.scores] == [(5, 10)] * 3


def test_a_bad_key_is_raised(server):
    server.reply = lambda request: Say(status=401)
    with pytest.raises(ModelError, match="refused the key"):
        team_of(server).compare(ROWS, "{n}", expected="parity")


def test_a_replay_is_free_fixed_and_still_shows_what_each_costs(server, tmp_path):
    server.reply = pupils(27, 15)
    team = team_of(server, *"ABCDE", model_name="openai/gpt-5.4", cache=tmp_path)
    paid, replay, again = (team.compare(ROWS, "{n}", expected="parity") for _ in range(3))
    assert server.usage.calls == 330
    assert repr(replay) == repr(again)
    assert replay.verdict == paid.verdict
    assert [(s.calls, s.replayed, s.seconds) for s in replay.scores] == [(n, n, None) for n in (150, 30, 150)]
    assert all(0.5 < new.cost / old.cost < 2 for new, old in zip(replay.scores, paid.scores, strict=True))
