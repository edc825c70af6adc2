import re

import pandas as pd
import polars as pl
import pytest

from autoswarm_nb.core import shares, views
from autoswarm_nb.core.checking.fields import fields_in
from autoswarm_nb.core.themes.report import FoundThemes, TagCounts
from autoswarm_nb.core.themes.tags import as_schema, count_tags
from tests.core.themes.comments import TEMPLATE, reader, team_on, themes_in
from tests.support.server import Say

THEMES = pd.DataFrame(
    {
        "theme": ["Late parcel", "Wrong invoice", "Bad smell"],
        "definition": ["It came late, or never.", "The bill is off.", "It stinks."],
        "rows": [3, 2, 1],
        "examples": [["an example"], [], []],
    }
)
DEFINITIONS = dict(zip(THEMES.theme, THEMES.definition, strict=True))
ROWS = ["parcel still late", "parcel still late and invoice total wrong", "thanks"]
TAGS = [["Late parcel"], ["Late parcel", "Wrong invoice"], []]


def test_a_row_gets_several_themes_or_none_and_the_model_reads_each_definition_once(server):
    tagged = team_on(server).map(ROWS, TEMPLATE, schema=THEMES)
    assert list(tagged.themes) == TAGS
    sent = str(server.requests[0].messages)
    assert [sent.count(definition) for definition in THEMES.definition] == [1, 1, 1]
    assert "an example" not in sent


def test_the_other_methods_take_the_frame_too(server):
    team, table = team_on(server), pd.DataFrame({"text": ROWS, "themes": TAGS})
    assert team.run(ROWS[1], schema=THEMES).answer.themes == TAGS[1]
    assert team.estimate(rows=table, template=TEMPLATE, schema=THEMES).min_calls == 3
    assert team.compare(table, TEMPLATE, expected="themes", schema=THEMES).scores[0].accuracy == 1


def test_review_and_shares_know_the_themes_that_no_row_has(server):
    tagged = team_on(server).map(ROWS, TEMPLATE, schema=THEMES)
    (field,) = fields_in(tagged)
    assert (field.are_tags, field.choices) == (True, list(THEMES.theme))
    assert shares(tagged, "themes").share.to_dict() == {"Late parcel": 2 / 3, "Wrong invoice": 1 / 3, "Bad smell": 0}


def test_a_tag_is_spelt_as_its_theme_and_counts_once(server):
    team = team_on(server, lambda request: {"themes": ["late PARCEL", *["Late parcel"] * 4]})
    assert team.map(["a"], TEMPLATE, schema=THEMES).themes[0] == ["Late parcel"]


def test_the_model_counts_the_themes_first_and_a_miscount_drops_none(server):
    team = team_on(server, lambda request: {"how_many": 1, "themes": TAGS[1]})
    tagged = team.map(["a"], TEMPLATE, schema=THEMES)
    assert (tagged.themes[0], list(tagged.columns[:2])) == (TAGS[1], ["themes", "error"])
    assert list(server.requests[0].schema["properties"]) == ["how_many", "themes"]


@pytest.mark.parametrize("reply", [{"how_many": 0, "themes": ["Bad smell"]}, {"how_many": 2, "themes": []}])
def test_a_reply_of_both_some_themes_and_none_is_asked_again_and_then_an_error(server, reply):
    with pytest.warns(RuntimeWarning, match="got no answer"):
        tagged = team_on(server, lambda request: reply).map(["a"], TEMPLATE, schema=THEMES)
    assert tagged.themes[0] is None
    assert "Make them agree" in str(server.requests[1].messages)


def test_rows_can_be_packed(server):
    def reply(request):
        rows = re.findall(r"^(\d{3}) (.*)", request.prompt, re.MULTILINE)
        return {"rows": [{"id": int(id_), "answer": {"themes": themes_in(text)}} for id_, text in rows]}

    assert list(team_on(server, reply).map(ROWS, TEMPLATE, schema=THEMES, pack=3).themes) == TAGS
    assert [str(request.messages).count("It stinks.") for request in server.requests] == [1]


def test_a_made_up_tag_is_an_error_and_not_an_empty_list(server):
    with pytest.warns(RuntimeWarning, match="got no answer"):
        tagged = team_on(server, lambda request: {"themes": ["Rude staff"]}).map(["a"], TEMPLATE, schema=THEMES)
    assert tagged.themes[0] is None


def through(save, load):
    def edit(frame, path):
        save(frame, path)
        return load(path)

    return edit


@pytest.mark.parametrize(
    "edit",
    [
        through(pd.DataFrame.to_csv, pd.read_csv),
        through(
            lambda frame, path: frame.to_excel(path, engine="openpyxl"),
            lambda path: pd.read_excel(path, engine="openpyxl"),
        ),
        lambda frame, _: frame.rename(columns={"theme": " Theme", "definition": "DEFINITION"}),
        lambda frame, _: frame.set_index("theme"),
        lambda frame, _: frame.reindex([0, 7, 1, 2, 8]),
        lambda frame, _: pd.concat([frame, frame.assign(theme=frame.theme.str.upper() + " ")]),
        lambda frame, _: frame.astype({"theme": "category"}),
        lambda frame, _: pl.DataFrame(frame[["theme", "definition"]].to_dict("list")),
    ],
)
def test_a_frame_as_people_keep_it_gives_the_same_schema(edit, tmp_path):
    edited = edit(THEMES, tmp_path / "themes.xlsx")
    assert as_schema(edited).model_json_schema() == as_schema(THEMES).model_json_schema()


def test_themes_can_be_added_and_merged_by_name():
    edited = THEMES.replace({"theme": {"Bad smell": "Late parcel"}})
    edited.loc[3, "theme"] = "Rude staff"
    assert as_schema(edited).definitions == {
        "Late parcel": "It came late, or never. Also: It stinks.",
        "Wrong invoice": "The bill is off.",
        "Rude staff": "",
    }


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (THEMES.rename(columns={"theme": "name"}), "needs a column `theme`.*This one has 'name', 'definition'"),
        (THEMES.replace({"theme": {"Bad smell": None}}), "defined as 'It stinks.' has no name"),
        (THEMES[:0], "has 0 themes"),
    ],
)
def test_a_frame_that_is_no_schema_says_why_before_any_call(server, frame, message):
    with pytest.raises(ValueError, match=message):
        team_on(server).map(ROWS, TEMPLATE, schema=frame)
    assert not server.requests


def test_the_chart_keeps_failed_rows_apart_from_those_with_no_theme(server):
    team = team_on(server, lambda request: Say("no", status=400) if "broken" in request.prompt else reader(request))
    with pytest.warns(RuntimeWarning, match="got no answer"):
        tagged = team.map([*ROWS, "broken", ""], TEMPLATE, schema=THEMES)
    view = views.bundle(count_tags(tagged, as_schema(THEMES)))
    _, *lines, caveats = view["text/plain"].splitlines()
    assert [line.split()[:2] for line in lines] == [["67%", "2"], ["33%", "1"], ["0%", "0"], ["33%", "1"]]
    assert lines[-1].endswith("No theme")
    for words in ("leave out 2 rows with no answer", "more than 100%", "unchecked"):
        assert words in caveats
        assert words in view["text/html"]


def test_a_rare_theme_does_not_read_as_none():
    text = views.bundle(TagCounts({"A": "", "B": ""}, {"A": 999, "B": 1}, 0, 1_000, 0))["text/plain"]
    assert "over 99%" in text
    assert "under 1%" in text


def test_names_and_examples_stay_text_in_both_views():
    attack = "<img src=x onerror=alert(1)>"
    frame = pd.DataFrame({"theme": [attack], "definition": [attack], "rows": [1], "examples": [[attack]]})
    for subject in (FoundThemes(frame, 1, 0, None, None), TagCounts({attack: attack}, {attack: 1}, 0, 1, 0)):
        html = views.bundle(subject)["text/html"]
        assert "<img" not in html
        assert "&lt;img" in html
