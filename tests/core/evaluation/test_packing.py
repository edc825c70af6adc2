import json
import re

import pandas as pd
import pytest

from autoswarm_nb.cli import main
from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.config.team import with_pack
from autoswarm_nb.core.evaluation.tuning_report import changes
from autoswarm_nb.testing import FakeModel
from tests.core.bulk.packs import rows_of, sizes
from tests.core.evaluation.shop import TEMPLATE, TOPICS, Label, opaque_tickets
from tests.support.scripts import design


def model(packed_topic):
    """It is right about every row alone, and gives `packed_topic(n)` for row n of a pack."""

    def reply(request):
        fields = request.schema["properties"] if request.schema else {}
        if rows := rows_of(request):
            numbers = {id_: int(re.search(r"\d+", text)[0]) for id_, text in rows.items()}
            return {"rows": [{"id": id_, "answer": packed_topic(number)} for id_, number in numbers.items()]}
        if "agents" in fields:
            return design("Reader", "Sorter")
        number = re.search(r"\bn(\d+)", request.messages[-1]["content"].rpartition("Task: ")[2])
        field = next((name for name in ("topic", "answer") if name in fields), None)
        return {field: TOPICS[int(number[1]) % 3]} if number and field else "Noted."

    return FakeModel(reply)


def tuned():
    team = Team([Agent(system_prompt="Sort the tickets of a shop by their topic. " * 5)])
    return team.tune(opaque_tickets(50), TEMPLATE, expected="topic", schema=Label)


def test_a_winner_that_packs_does_so_in_a_map_and_after_saving(tmp_path):
    with model(lambda number: TOPICS[number % 3]) as fake:
        result = tuned()
        assert (result.team.pack, result.scores[0].accuracy, result.scores[0].calls) == (10, 1, 2)
        assert "A map sends up to 10 rows in a request." in result.changes
        result.team.save(tmp_path / "team.json")
        assert json.loads((tmp_path / "team.json").read_text())["pack"] == 10
        for team in (result.team, Team.load(tmp_path / "team.json")):
            fake.requests.clear()
            rows = opaque_tickets(80)[60:]
            assert (list(team.map(rows, TEMPLATE, schema=Label).topic), sizes(fake)) == (list(rows.topic), [10, 10])


@pytest.mark.parametrize(
    ("packed_topic", "note"),
    [
        (lambda number: TOPICS[(number + (number % 5 == 0)) % 3], "rows right, against 30 row by row"),
        (lambda number: "no such topic", "Packing was dropped: most rows"),
    ],
)
def test_packing_that_does_harm_is_measured_and_does_not_win(packed_topic, note):
    with model(packed_topic):
        result = tuned()
    assert (result.team.pack, result.scores[0].accuracy) == (1, 1)
    assert note in " ".join(result.notes)


@pytest.mark.parametrize("harms", [False, True])
def test_the_command_fills_in_gaps_by_packs_only_if_they_do_no_harm(harms, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    truth = opaque_tickets(110)
    truth.assign(topic=truth.topic.where(truth.index < 1060)).to_csv("rows.csv", index=False)
    Team([Agent()]).save("team.json")
    options = "--team team.json --map rows.csv --expected topic --pack 25 --save out.csv"
    with model(lambda number: TOPICS[(number + (harms and number % 2)) % 3]):
        assert main([TEMPLATE, *options.split()]) == 0
    filled, said = pd.read_csv("out.csv"), capsys.readouterr().err
    assert (list(filled.topic), filled.calls.sum()) == (list(truth.topic), 50 if harms else 2)
    assert ("A map sends one row in a request." if harms else "the starting team was kept") in said
    assert re.search(r"Starting team .* 24 test +0\.04 ", said)


def test_a_changed_winner_says_that_it_still_packs():
    before = with_pack(Team([Agent()]), 25)
    after = Team([], examples=[{"task": "a", "answer": "b"}], escalate=before)
    assert "A map sends up to 25 rows in a request." in changes(before, after)


def test_a_comparison_sends_whole_packs():
    packed = Team([Agent()])
    packed.pack = 25
    with model(lambda number: TOPICS[number % 3]) as fake:
        Team([Agent()]).compare(opaque_tickets(50), TEMPLATE, expected="topic", schema=Label, against={"p": packed})
    assert sizes(fake)[:3] == [25, 25, 0]
