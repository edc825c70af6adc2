import copy
import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import autoswarm_nb
from autoswarm_nb.cli import main
from autoswarm_nb.core import DesignError, ModelError, Run, Team, views
from autoswarm_nb.core.analysis.sql.rows import QueryRows
from autoswarm_nb.core.base.figures import money
from autoswarm_nb.core.render.report import report
from tests.core.analysis.helpers import DATA, ORDERS, TOTALS, analysed, asked, chart, says, sources, sql
from tests.core.analysis.shop import SHOP
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import page, texts
from tests.support.paths import SAMPLES
from tests.support.scripts import builder, is_boss, obliging
from tests.support.server import KEY, Say

SAMPLE = SAMPLES / "run-1.json"


@pytest.fixture
def run(server):
    first = analysed(server, "South has 37,500, or 31.7%.", sql(), sql("FROM orders"), sql("SELECT no"))
    return asked(server, first, "Plot that", "North has 37,350.", chart())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def test_a_loaded_run_is_the_same_run(run, path):
    run.save(path)
    loaded = autoswarm_nb.Run.load(path)
    assert loaded._repr_mimebundle_() == views.bundle(run)
    assert (loaded.steps, loaded.previous.steps, loaded.usage) == (run.steps, run.previous.steps, run.usage)
    assert loaded.charts[0]._repr_mimebundle_()["text/html"].count("<img") == 2
    loaded.save(again := path.with_name("again.json"))
    assert again.read_bytes() == path.read_bytes()


def test_a_replayed_cascade_comes_back_with_every_event_and_its_first_cost(server, path):
    prices = {"input_cost_per_token": 1e-4, "output_cost_per_token": 1e-4}
    later = team_of(server, "Expert", llm_args=prices)
    team = Team([], examples=[{"task": "Hello", "answer": "greeting"}], escalate=later, cache=path.parent / "replies")
    paid, run = team.run("Something else"), team.run("Something else")
    run.save(path)
    assert {"Replayed", "Assessed"} <= {type(event).__name__ for event in run.log.events}
    assert Run.load(path).log.events == run.log.events
    assert f"about {money(paid.usage.cost)} when first asked" in report(run.log)


def test_the_sample_of_version_1_loads():
    run = Run.load(SAMPLE)
    assert sources(run.previous) == [("37,500", "sql"), ("31.7%", None)]
    assert run.charts[0].to_frame().total.tolist() == [37350, 37500]
    assert run.previous.steps[0].tool_calls[0].to_frame().total.tolist() == [37350, 37500]


def test_a_loaded_run_can_be_asked_more(server, run, path):
    run.save(path)
    loaded = Run.load(path, context=DATA, llm_args=server.args)
    assert sources(asked(server, loaded, "Rows?", "37,350", sql())) == [("37,350", "sql")]
    asked(server, run, "Rows?", "37,350", sql())
    assert server.requests[-2].body == server.requests[-4].body
    with pytest.warns(UserWarning, match="cannot query orders"):
        asked(server, Run.load(path, llm_args=server.args), "Rows?", "Two")
    assert (TOTALS in server.requests[-1].prompt, server.requests[-1].tools) == (True, [])


def test_all_the_rows_take_the_same_data_again(run, path):
    run.previous.save(path)
    assert len(Run.load(path, context=DATA).steps[0].tool_calls[1].to_frame()) == 300
    for context in (None, {"orders": ORDERS.head(250)}):
        with pytest.raises(ValueError, match="kept only what the model saw"):
            Run.load(path, context=context).steps[0].tool_calls[1].to_frame()


def test_a_run_is_read_without_its_tools_and_asked_only_with_them(server, path):
    def lookup() -> str:
        return "found"

    team_of(server, agent_settings={"tools": [lookup]}).run("Go", schema=list[int]).save(path)
    loaded = Run.load(path, llm_args=server.args)
    assert (loaded.answer, texts(page(loaded), ".asw-status")) == ([], ["Done"])
    with pytest.raises(DesignError, match=re.escape("tools=[lookup]")):
        loaded.ask("More")
    assert server.usage.calls == 2
    assert Run.load(path, llm_args=server.args, tools=[lookup]).ask("More").answer == "Clerk says so"


def test_a_failed_run_keeps_its_error_and_half_an_emoji_is_no_obstacle(server, path):
    server.reply = lambda request: Say("no", status=400)
    with pytest.raises(ModelError) as failure:
        team_of(server).run("Go \ud83d")
    for file in (path, path.with_suffix(".html")):
        failure.value.run.save(file)
    loaded = Run.load(path)
    assert (type(loaded.error), str(loaded.error), loaded.task) == (ModelError, str(failure.value), "Go \ud83d")
    assert "Not answered." in path.with_suffix(".html").read_text("utf-8")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:500], "not JSON"),
        (lambda text: text.replace('"autoswarm_run": 1', '"autoswarm_run": 3'), "Upgrade"),
        (lambda text: text.replace("StepStarted", "os.system"), "no event 'os.system'"),
        (lambda text: text.replace('"status": "done"', '"status": 5', 1), r"turn 1, event \d+ is damaged: status"),
        (lambda text: SAMPLE.with_name("team-1.json").read_text(), "Team.load"),
        (lambda text: "[]", "not written by run.save"),
    ],
)
def test_a_damaged_or_newer_file_is_a_clear_error(path, spoil, cause):
    path.write_text(spoil(SAMPLE.read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=f"Cannot load .*run.json: .*{cause}"):
        Run.load(path)


def spoilt(data, trail=()):
    """The place of each value, but of only the first item in a list of like ones."""
    yield trail
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data) if trail[-1] == "events" else min(len(data), 1)):
            yield from spoilt(data[key], (*trail, key))


def test_the_sample_of_version_2_opens_whole():
    run = Run.load(SAMPLES / "run-2.json", context=SHOP)
    assert (run.previous.agreed, run.previous.answer, run.answer) == (True, "13,598 in all.", "It was 13,598.")
    assert [doubt.text[:14] for doubt in run.previous.doubts] == ["A join repeats"]
    assert run.previous.steps[0].tool_calls[0].attachment(QueryRows).tables
    assert [number.is_old for number in run.numbers] == [True]


def test_the_sample_of_a_refresh_opens_whole():
    run = Run.load(SAMPLES / "run-2-refreshed.json")
    assert run.changes[["row", "old", "new"]].to_numpy().tolist() == [["B", 34, 40]]
    assert (run.answer, run.log.data["note"], run.log.previous.outlines["sales"].rows) == (None, "Units.", 2)
    assert run.previous.charts[0].plot.title == "Sold by shop, for year 2025"


def test_whatever_is_spoilt_the_file_is_refused_or_can_be_shown(path):
    sample = json.loads(SAMPLE.read_text("utf-8"))
    del sample["turns"][1:]
    refused = 0
    for *trail, last in list(spoilt(sample))[1:]:
        for value in (None, [], -1):
            holder = data = copy.deepcopy(sample)
            for key in trail:
                holder = holder[key]
            holder[last] = value
            path.write_text(json.dumps(data))
            try:
                run = Run.load(path)
            except ValueError:
                refused += 1
            else:
                assert views.bundle(run)["text/html"]
                assert report(run.log)
    assert refused > 200


def test_a_save_that_fails_leaves_the_old_file(run, path, monkeypatch):
    path.write_text("old")
    with pytest.raises(ValueError, match="none of those"):
        run.save(path.with_suffix(".pdf"))
    with pytest.raises(ValueError, match="still going"):
        Run("Not begun").save(path)
    monkeypatch.setattr(Path, "replace", lambda *given: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run.save(path)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("run.json", "old")]


def test_the_report_stands_alone(server, run, path):
    hostile = '<script>alert(1)</script> ![x](https://example.com/x.png) <img src="x" onerror="y">'
    last = asked(server, run, f"{hostile} {KEY}", hostile)
    for file in (path, page_path := path.with_suffix(".html")):
        last.save(file)
        assert KEY not in file.read_text("utf-8")
        assert server.url not in file.read_text("utf-8")
    soup = BeautifulSoup(page_path.read_text("utf-8"), "html.parser")
    assert texts(soup, ".asw-asked") == ["Which region sells most?", "Plot that", f"{hostile} [hidden]"]
    assert not soup.select("script, link, iframe, [onerror]")
    assert [image["src"][:19] for image in soup.select("[src]")] == ["data:image/svg+xml;"] * 2
    assert all(soup.select(link["href"]) for link in soup.select("a.asw-traced"))
    assert (texts(soup, ".asw-untraced")[0], len(soup.select(".asw-exhibit"))) == ("31.7%", 2)
    assert f"5 calls · {sum(turn.usage.tokens for turn in (last, run, run.previous)):,} tokens" in soup.footer.text


def test_a_team_that_is_loaded_without_its_data_says_so_before_it_runs(server, path):
    builder(server).design("Sum it", context={"orders": "1, 2", "notes": "Be brief."}).save(path)
    assert [json.loads(path.read_text())[field] for field in ("autoswarm_team", "data")] == [1, ["orders", "notes"]]
    team = Team.load(path, llm_args=server.args)
    assert "does not have now: orders, notes" in texts(page(team), ".asw-caution")[0]
    with pytest.raises(UserWarning, match="does not have now: orders"):  # warnings are errors in these tests
        team.run(context={"notes": "Be brief."})
    assert server.usage.calls == 1
    assert team.run(context={"sales": "1, 2", "notes": "Be brief."}).status == "done"
    team.save(again := path.with_name("again.json"))
    assert again.read_bytes() == path.read_bytes()


def test_a_conversation_on_the_command_line(server, tmp_path, monkeypatch, capsys):
    def autoswarm(*words):
        return main([*words, "--api-base", server.url, "--cache", "replies"]), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    ORDERS.to_csv("orders.csv", index=False)
    server.reply = lambda r: obliging(r) if is_boss(r) else says("37,500 or 31.7%", sql())(r)
    first = "Best?", "--model", server.model, "--with", "orders.csv", "--verify", "--save", "run.json"
    code, out, err = autoswarm(*first)
    assert (code, out) == (0, "37,500 or 31.7%\n")
    for words in ("[sql] SELECT region", "checks its numbers", "traced: 1 of 2", "for: 31.7%", "Saved as run.json"):
        assert words in err
    assert "\n0 calls" in autoswarm(*first)[2]
    server.reply = says("37,350", chart())
    _, out, _ = autoswarm("Plot it", "-c", "run.json", "--with", "orders.csv", "--save", "run.json", "--json")
    assert json.loads(out)["numbers"][0]["source"]["name"] == "chart"
    server.reply = lambda request: Say("no", status=400)
    code, _, err = autoswarm("More", "--continue", "run.json", "--save", "./run.json")
    assert (code, Run.load("run.json").task) == (1, "Plot it")
    assert "cannot query orders. Pass its file with --with." in err
    calls = server.usage.calls
    assert autoswarm("--continue", "run.json", "--save", "report.html")[0] == 0
    assert autoswarm("More", "--continue", "run.json", "--save", "report.pdf")[0] == 1
    assert (Path("report.html").read_text("utf-8").count('<p class="asw-asked"'), server.usage.calls) == (2, calls)
