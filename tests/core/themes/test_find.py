from itertools import combinations
from types import SimpleNamespace

import pandas as pd
import pytest

from autoswarm_nb.core import Budget, ModelError, Team
from autoswarm_nb.core.themes import search
from tests.core.bulk.helpers import interrupt
from tests.core.themes.comments import TEMPLATE, WORDINGS, asked, comments, reader, shuffled, team_on, themes_in
from tests.support.server import Say

pytestmark = pytest.mark.usefixtures("meaning")

THREE = {"Late parcel": 30, "Wrong invoice": 20, "Lost password": 10}


def sizes(themes):
    return dict(zip(themes.theme, themes.rows, strict=True))


def test_each_theme_has_a_definition_a_count_and_real_examples(server):
    table = comments(THREE)
    themes = team_on(server).themes(table, TEMPLATE)
    assert list(themes.columns) == ["theme", "definition", "rows", "examples"]
    assert list(sizes(themes).items()) == list(THREE.items())
    assert themes.definition[1] == "It says that the invoice total wrong."
    for theme in themes.itertuples():
        assert len(set(theme.examples) & set(table.text)) == 3
        assert themes_in(" ".join(theme.examples)) == [theme.theme] * 3
    assert all(TEMPLATE in request.system for request in server.requests)


def test_a_small_theme_at_the_end_of_a_large_table_is_found_with_no_more_calls(server):
    large = {"Late parcel": 2_400, "Wrong invoice": 600, "Bad smell": 4}
    assert sizes(team_on(server).themes(comments(large), TEMPLATE)) == large
    assert len(server.requests) == 3


def test_the_rows_in_another_order_replay(server, tmp_path):
    team, table = team_on(server, cache=tmp_path), comments(THREE)
    first, paid = team.themes(table, TEMPLATE), len(server.requests)
    pd.testing.assert_frame_equal(team.themes(shuffled(table), TEMPLATE), first)
    assert len(server.requests) == paid


def test_without_embeddings_it_goes_by_words(server, monkeypatch):
    monkeypatch.setenv("AUTOSWARM_EMBEDDINGS", "off")
    assert sizes(team_on(server).themes(comments(THREE), TEMPLATE)) == THREE


@pytest.mark.parametrize(("verdict", "expected"), [(True, [45, 20]), (False, [30, 20, 15]), ("?", [30, 20, 15])])
def test_themes_that_read_alike_are_merged_only_if_the_model_agrees(server, verdict, expected, recwarn):
    def reply(request):
        if request.schema_name == "Verdict":
            return {"similar": verdict}
        naming = reader(request)
        is_delay = naming["theme"] in ("Late parcel", "Slow courier")
        return naming | {"definition": "The order took far too long to come to the door."} if is_delay else naming

    table = comments({"Late parcel": 30, "Slow courier": 15, "Wrong invoice": 20})
    table["text"] = [text if "invoice" in text else f"my order is delayed {text}" for text in table.text]
    themes = team_on(server, reply).themes(table, TEMPLATE)
    assert (list(themes.rows), themes.theme[0]) == (expected, "Late parcel")
    assert "Wrong invoice" not in str([request.messages for request in asked(server, "Verdict")])
    assert any("missing or repeated" in str(warning.message) for warning in recwarn) == (verdict == "?")


def test_groups_that_get_one_name_are_one_theme(server):
    names = iter(["Delays", "delays", "DELAYS."])
    team = team_on(server, lambda request: {"theme": next(names), "definition": "Late."})
    assert list(team.themes(comments(THREE), TEMPLATE).rows) == [60]
    assert len(server.requests) == 3


def test_a_count_merges_the_nearest_themes_and_names_them_anew(server):
    def reply(request):
        several = len(set(themes_in(request.prompt.rpartition("Rows of this group")[2]))) > 1
        return (
            {"theme": "Broad", "definition": "Both."}
            if several and request.schema_name == "Naming"
            else reader(request)
        )

    themes = team_on(server, reply).themes(comments(dict.fromkeys(THREE, 20)), TEMPLATE, count=2)
    assert (list(themes.rows), themes.theme[0]) == ([40, 20], "Broad")


def test_themes_with_no_common_name_are_not_lost_to_a_count(server):
    def reply(request):
        is_broad = request.schema_name == "Naming" and len(asked(server, "Naming")) > 3
        return {"theme": "none", "definition": "Nothing."} if is_broad else reader(request)

    with pytest.warns(RuntimeWarning, match="There are 3 themes, not 2"):
        assert sizes(team_on(server, reply).themes(comments(THREE), TEMPLATE, count=2)) == THREE


def test_a_count_that_the_rows_cannot_give_is_said(server):
    with pytest.warns(RuntimeWarning, match="Only 3 themes could be told apart, of the 8 asked for"):
        assert sizes(team_on(server).themes(comments(THREE), TEMPLATE, count=8)) == THREE


@pytest.mark.parametrize(
    ("texts", "rows"),
    [
        (["parcel still late"], 1),
        (["parcel still late", "parcel still LATE!"] * 50, 100),
        ([f"parcel still late, order {number}" for number in range(100)], 100),
        (["parcel still late", "", None, "  "], 1),
    ],
)
def test_one_row_or_rows_all_alike_are_one_theme_for_one_call(server, texts, rows):
    assert sizes(team_on(server).themes(texts, TEMPLATE)) == {"Late parcel": rows}
    assert len(server.requests) == 1


def test_a_text_that_many_rows_repeat_is_a_theme_and_swells_no_other(server):
    table = [*comments(THREE).text, *["parcel fabric smells awful"] * 200]
    assert sizes(team_on(server).themes(table, TEMPLATE)) == {"Bad smell": 200, **THREE}


@pytest.mark.parametrize(("billions", "expected"), [(3, [45, 20]), (None, [30, 20, 15])])
def test_plain_twins_are_merged_whatever_an_embedded_model_would_say(server, monkeypatch, billions, expected):
    def likeness(self):
        pairs = {pair: 0.65 * ("Wrong invoice" not in search._names(pair)) for pair in combinations(self.themes, 2)}
        return dict(sorted(pairs.items(), key=lambda item: -item[1]))

    monkeypatch.setattr(search.Search, "_likeness", likeness)
    monkeypatch.setattr(search, "route_of", lambda agent: SimpleNamespace(traits=SimpleNamespace(billions=billions)))
    table = comments({"Late parcel": 30, "Slow courier": 15, "Wrong invoice": 20})
    assert list(team_on(server).themes(table, TEMPLATE).rows) == expected
    assert len(asked(server, "Verdict")) == (billions is None)


def test_stray_rows_are_in_no_theme(server):
    table = [*comments(THREE).text, "purple monkey", "what a lovely day", "?"]
    assert sizes(team_on(server).themes(table, TEMPLATE)) == THREE


def test_rows_that_share_nothing_give_no_theme(server):
    with pytest.warns(RuntimeWarning, match="No theme was found"):
        themes = team_on(server).themes([f"a{n} b{n}" for n in range(40)], TEMPLATE)
    assert (len(themes), list(themes.columns)) == (0, ["theme", "definition", "rows", "examples"])


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (["", None, " "], {}, "No row has any text in text"),
        (pd.DataFrame({"text": []}), {}, "The table has no rows"),
        (["a"], {"count": 0}, "count must be a whole number from 1 to 100"),
        (["a"], {"count": "5"}, "count must be a whole number"),
    ],
)
def test_bad_input_costs_nothing(server, rows, settings, message):
    with pytest.raises(ValueError, match=message):
        team_on(server).themes(rows, TEMPLATE, **settings)
    assert not server.requests


def test_a_team_with_no_agent_is_refused():
    with pytest.raises(ValueError, match="has no agent"):
        Team([], examples=[{"task": "a", "answer": "b"}]).themes(["a"], TEMPLATE)


def test_the_end_of_the_budget_keeps_what_was_named_and_a_second_run_pays_for_the_rest(server, tmp_path):
    team = team_on(server, budget=Budget(calls=2), cache=tmp_path)
    with pytest.warns(RuntimeWarning, match="stopped at 2 themes, so some may be missing"):
        assert len(team.themes(comments(THREE), TEMPLATE)) == 2
    assert sizes(team.themes(comments(THREE), TEMPLATE)) == THREE
    assert len(server.requests) == 3


def test_an_interrupt_keeps_what_was_named(server):
    def reply(request):
        if request.number == 0:
            return reader(request)
        interrupt()
        return Say(hang=True)

    with pytest.warns(RuntimeWarning, match="stopped at 1 theme,.*It was interrupted"):
        assert len(team_on(server, reply, max_concurrency=1).themes(comments(THREE), TEMPLATE)) == 1


def test_a_group_that_cannot_be_named_is_reported(server):
    def reply(request):
        is_repair = len(request.messages) > 2
        return (
            {"theme": " ", "definition": "x"}
            if is_repair or "Late parcel" in reader(request).values()
            else reader(request)
        )

    with pytest.warns(RuntimeWarning, match="1 question got no answer, so a theme may be missing"):
        themes = team_on(server, reply).themes(comments(THREE), TEMPLATE)
    assert list(themes.theme) == ["Wrong invoice", "Lost password"]


@pytest.mark.parametrize("reply", ["No.", Say("Bad key.", status=401)])
def test_a_model_that_names_nothing_is_an_error(server, reply):
    with pytest.raises(ModelError):
        team_on(server, lambda request: reply).themes(comments(THREE), TEMPLATE)


def test_a_name_cannot_become_a_formula(server):
    team = team_on(server, lambda request: {"theme": '=SUM(A1)\n"x"', "definition": "@cmd"})
    assert list(team.themes([WORDINGS["Late parcel"]], TEMPLATE).loc[0])[:2] == ["SUM(A1) 'x'", "cmd"]
