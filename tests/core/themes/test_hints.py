import io
import json
import re

import pandas as pd
import polars as pl
import pytest

from autoswarm_nb.core.themes.tags import as_schema
from tests.core.themes.comments import TEMPLATE, team_on

pytestmark = pytest.mark.usefixtures("meaning")

THEMES = pd.DataFrame(
    {
        "theme": ["Delay", "Billing"],
        "definition": ["Slow.", "Money."],
        "examples": [["parcel still late", "parcel very late"], ["invoice total wrong", "invoice sum wrong, it's 5"]],
    }
)
HINTS = {
    "package still late": "Delay",
    "parcel still very late invoice wrong total": "Delay; Billing",
    "thanks": "unknown",
}


def hints(server, rows, themes=THEMES, **settings):
    team_on(server, lambda request: {"themes": []}, max_concurrency=1, **settings).map(rows, TEMPLATE, schema=themes)
    return dict(re.findall(r"wrong\? (.*)\n\nHint.*: (.*)", "\n".join(request.prompt for request in server.requests)))


def test_a_row_is_hinted_one_theme_or_two_or_none_and_no_example_is_sent(server):
    assert hints(server, list(HINTS)) == HINTS
    assert "parcel very late" not in str([request.messages for request in server.requests])


def test_hints_follow_the_edits(server):
    edited = THEMES.replace({"theme": {"Delay": "Shipping"}}).drop(1)
    edited.loc[2, ["theme", "definition"]] = ["Smell", "fabric smells awful"]
    expected = {"parcel late": "Shipping", "invoice total wrong": "unknown", "fabric smells": "Smell"}
    assert hints(server, list(expected), edited) == expected


@pytest.mark.parametrize("kept", [pd.read_csv(io.StringIO(THEMES.to_csv())), pl.DataFrame(THEMES.to_dict("list"))])
def test_examples_come_back_from_other_forms(kept):
    assert as_schema(kept).examples == dict(zip(THEMES.theme, THEMES.examples, strict=True))


def test_an_example_may_be_typed_as_plain_text():
    assert as_schema(THEMES.assign(examples=["[sic] late", None])).examples == {"Delay": ["[sic] late"], "Billing": []}


def test_there_is_no_hint_without_examples_or_beside_the_teams_own(server, meaning):
    assert not hints(server, list(HINTS), THEMES.drop(columns="examples"))
    assert not meaning.texts
    assert not hints(server, list(HINTS), examples=[{"task": "late", "answer": {"themes": ["Delay"]}}])


def test_in_a_pack_each_row_has_its_own_hint_and_a_blank_row_stays_an_error(server):
    def reply(request):
        rows = [
            (int(id_), json.loads(line)) for id_, line in re.findall(r"^(\d{3}) (.*)", request.prompt, re.MULTILINE)
        ]
        return {"rows": [{"id": id_, "answer": {"themes": [row["hint_"]]}} for id_, row in rows]}

    table = pd.DataFrame({"hint": ["invoice wrong", " ", "parcel late"]})
    with pytest.warns(RuntimeWarning, match="no value"):
        tagged = team_on(server, reply).map(table, "What? {hint}", schema=THEMES, pack=3)
    assert list(tagged.themes) == [["Billing"], None, ["Delay"]]


def test_an_estimate_and_a_comparison_ask_what_the_map_asks(server, tmp_path):
    team = team_on(server, lambda request: {"themes": []}, cache=tmp_path)
    table = pd.DataFrame({"text": list(HINTS), "right": [["Delay"]] * 3})
    team.estimate(rows=table, template=TEMPLATE, schema=THEMES, sample=3)
    assert team.map(table, TEMPLATE, schema=THEMES).calls.sum() == 0
    team.compare(table, TEMPLATE, expected="right", schema=THEMES)
    assert all("Hint" in request.prompt for request in server.requests)
