"""A run's doubts: which stand, which a later query mends, and where a reader meets them."""

import json
import os

import pandas as pd
import pytest

from autoswarm_nb import Run, Team
from autoswarm_nb.core.views.plain import run_text
from autoswarm_nb.core.views.runs import run_html
from tests.core.analysis.helpers import analysed, asked, chart, sql
from tests.core.analysis.shop import SHOP
from tests.support.scripts import agents, builder, is_boss, obliging
from tests.support.server import Say

INFLATED = "SELECT sum(o.total) AS total FROM orders o JOIN lines l USING (order_id)"
TOTAL = "SELECT sum(total) AS total FROM orders"


def in_turn(server, *replies):
    left = [reply if isinstance(reply, str) else Say(None, tool_calls=[reply]) for reply in replies]
    server.reply = lambda request: left.pop(0)


def run_of(server, *replies, task="What did we sell?", context=SHOP):
    in_turn(server, *replies)
    return Team(agents(server, "Analyst")).run(task, context=context)


def texts(run):
    return [doubt.text for doubt in run.doubts]


def test_a_sound_answer_has_no_doubt_and_is_green(server):
    run = run_of(server, sql(TOTAL), "7,098 in all.")
    assert (run.doubts, run.agreed) == ([], None)
    assert "asw-good" in run_html(run).partition("asw-body")[0]


def test_a_fault_is_told_to_the_agent_first_and_then_stands_above_the_answer(server, tmp_path):
    run = run_of(server, sql(INFLATED), "It came to 13,598.")
    assert server.requests[1].messages[-1]["content"].startswith("[Doubt: A join repeats rows of orders")
    [doubt] = run.doubts
    assert doubt.call == run.steps[0].tool_calls[0]
    run.save(tmp_path / "run.html")
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").doubts == run.doubts
    for shown in (run_html(run), run_text(run), (tmp_path / "run.html").read_text("utf-8")):
        assert shown.index("A join repeats rows") < shown.index("It came to")
    heading = run_html(run).partition("<style>")[0]
    assert "Done, with 1 doubt" in heading
    assert "asw-good" not in heading


def test_a_mended_query_no_longer_counts(server):
    assert run_of(server, sql(INFLATED), sql(TOTAL), "7,098 in all.").doubts == []


@pytest.mark.parametrize("later", [TOTAL, "SELECT count(*) FROM customers"])
def test_a_faulty_query_counts_while_the_answer_uses_it(server, later):
    assert "A join repeats" in texts(run_of(server, sql(INFLATED), sql(later), "13,598 in all."))[0]


def test_a_faulty_query_counts_while_the_answer_names_its_row(server):
    arbitrary = "SELECT name FROM customers LIMIT 1"
    run = run_of(server, sql(arbitrary), sql("SELECT max(id) FROM customers"), "Ann.")
    assert "in no order" in texts(run)[0]


def test_a_chart_of_a_faulty_query_is_doubted(server):
    query = "SELECT year, sum(o.total) AS total FROM orders o JOIN lines l USING (order_id) GROUP BY 1"
    assert "A join repeats" in texts(run_of(server, chart(query, x="year"), sql(TOTAL), "See the chart."))[0]


@pytest.mark.parametrize(("country", "is_doubted"), [("United States", False), ("Narnia", True)])
def test_a_filter_may_be_respelt_but_not_swapped_for_another(server, country, is_doubted):
    count = "SELECT count(*) AS n FROM customers WHERE country = '{}'"
    run = run_of(server, sql(count.format(country)), sql(count.format("USA")), "2.", task=f"How many in {country}?")
    assert "The nearest values are" in server.requests[1].messages[-1]["content"]
    assert bool(run.doubts) == is_doubted


def test_a_filter_that_found_nothing_is_not_mended_by_another_question(server):
    nothing = sql("SELECT count(*) FROM customers WHERE country = 'United States'")
    run = run_of(server, nothing, sql("SELECT count(*) FROM customers"), "None of the 4 is in the United States.")
    assert texts(run)[0].startswith("No row of customers has 'United States'")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("Dee has the highest, and Bob the lowest.", "The results do not bear out “Dee has the highest”."),
        ("Bob has the highest, and Dee the lowest.", None),
        ("Dee is not the highest.", None),
        ("Germany leads with 6,000.", "The answer gives a figure beside Germany, which is in no result."),
    ],
)
def test_a_sentence_that_misreads_its_result(server, answer, said):
    spent = sql("SELECT name, sum(total) AS spent FROM orders JOIN customers ON id = customer_id GROUP BY 1")
    assert texts(run_of(server, spent, answer))[:1] == ([said] if said else [])


def test_an_extreme_from_a_cut_result(server):
    context = {"rides": pd.DataFrame({"fare": range(1000, 1300)})}
    [text] = texts(run_of(server, sql("SELECT fare FROM rides"), "The highest was 1,199.", context=context))
    assert text.startswith("Only the first 200 rows")


def test_an_answer_whose_queries_all_failed(server):
    [doubt] = run_of(server, sql("SELECT nothing FROM orders"), "I confirmed that there are none.").doubts
    assert doubt.text.startswith("No query succeeded, so the data gave no answer.")
    assert doubt.call.error


def test_a_last_query_that_failed(server):
    run = run_of(server, sql("SELECT DISTINCT year FROM orders"), sql("SELECT nothing FROM orders"), "It rose.")
    assert texts(run)[0].startswith("The last query failed")


def test_a_repair_is_shown_to_the_agent_and_the_reader(server):
    run = run_of(server, sql("SELECT count(*) AS n FROM customers WHERE country = 'usa'"), "2.")
    assert "ran as: SELECT COUNT(*) AS n FROM customers WHERE country = 'USA'" in run.steps[0].tool_calls[0].result
    evidence = run_html(run).partition('class="asw-evidence"')[2].partition("run.table")[0]
    assert "USA" in evidence
    assert "usa" not in evidence


@pytest.mark.parametrize(("answer", "is_doubted"), [("Task: Name two fruits", True), ("Apple and pear", False)])
def test_an_echo_is_no_answer(server, answer, is_doubted):
    run = run_of(server, answer, task="Name two fruits.", context=None)
    assert bool(run.doubts) == is_doubted == ("asw-good" not in run_html(run).partition("asw-body")[0])


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_title_and_a_note_reach_the_model_and_the_reader(server, tmp_path, separator):
    text = "Sales 2025 in thousands of GBP\n\nregion,sales\nNorth,70\nSouth,90\nNote: before refunds,\n"
    (file := tmp_path / "sales.csv").write_text(text.replace(",", separator), "utf-8")
    run = run_of(server, sql("SELECT sum(sales) FROM t"), "They came to $160.", context={"t": file})
    for shown in (server.requests[0].prompt, run_html(run).partition('class="asw-details"')[0], run_text(run)):
        assert "Sales 2025 in thousands of GBP" in shown
        assert "Note: before refunds" in shown
    assert texts(run) == ["The answer speaks of dollars, and the data of pounds."]


def test_a_report_counts_the_cost_of_the_design(server, tmp_path):
    server.reply = obliging
    builder(server).design("Why?").run().save(tmp_path / "report.html")
    assert sum(map(is_boss, server.requests)) == 1
    assert "3 calls" in (tmp_path / "report.html").read_text("utf-8")


RIDES = pd.DataFrame({"fare": [100, 4000, *[300] * 30, 250]})
CORRECTED = RIDES.assign(fare=[100, 4000, *[300] * 29, 900, 250])
FARES = sql("SELECT sum(fare) AS fares FROM rides")


def first_question(server, rides=RIDES):
    return run_of(server, FARES, "13,350 in all.", context={"rides": rides})


def test_new_data_is_told_to_both_and_an_old_figure_is_marked(server):
    run = first_question(server)
    in_turn(server, "Still 13,350.")
    later = run.ask("And now?", context={"rides": CORRECTED})
    assert "rides changed after the earlier questions" in server.requests[-1].prompt
    assert "From the data as it was before it changed: 13,350." in texts(later)
    assert "other data than the earlier ones: rides" in run_html(later)


def test_the_same_rows_again_are_no_change(server):
    run = first_question(server)
    in_turn(server, "Still 13,350.")
    assert run.ask("And now?", context={"rides": RIDES[::-1].copy()}).doubts == []
    assert "changed" not in server.requests[-1].prompt


def test_a_file_corrected_on_disk(server, tmp_path):
    RIDES.to_csv(file := tmp_path / "rides.csv", index=False)
    run = first_question(server, file)
    CORRECTED.to_csv(file, index=False)
    os.utime(file, (1, 1))
    in_turn(server, FARES, "13,350.", FARES, "13,950.")
    assert "has changed on disk" in texts(run.ask("Again?"))[0]
    assert run.ask("Again?", context={"rides": file}).doubts == []


@pytest.mark.parametrize(("rides", "is_other"), [(RIDES, False), (CORRECTED, True)])
def test_a_run_loaded_with_other_data_says_so(server, tmp_path, monkeypatch, rides, is_other):
    from autoswarm_nb.core.api.frontend import installed

    first_question(server).save(file := tmp_path / "run.json")
    assert json.loads(file.read_text("utf-8"))["turns"][0]["fingerprints"] == {"rides": "76a4ca1751cf3214"}
    monkeypatch.setattr(type(installed()), "tell", lambda self, text: told.append(text))
    told = []
    run = Run.load(file, context={"rides": rides}, llm_args=server.args)
    assert ["other data than you gave as rides" in text for text in told] == ([True] if is_other else [])
    in_turn(server, FARES, "As shown.")
    run.ask("Again?")
    assert ("rides changed" in server.requests[-1].prompt) == is_other


@pytest.mark.parametrize(
    ("question", "query", "is_doubted"),
    [
        ("And that region by month?", "SELECT month, sum(revenue) FROM orders GROUP BY 1", True),
        ("That same region, from February?", "SELECT sum(revenue) FROM orders WHERE month >= '2024-02-01'", True),
        ("And that region's best order?", "SELECT max(revenue) FROM orders WHERE region = 'South'", False),
        ("And that region by month?", "SELECT region, month, sum(revenue) FROM orders GROUP BY ALL", False),
        ("Is it true that orders grew?", "SELECT month, sum(revenue) FROM orders GROUP BY 1", False),
    ],
)
def test_a_follow_up_on_that_region_must_pick_it_out(server, question, query, is_doubted):
    run = asked(server, analysed(server, "South leads.", sql()), question, "As shown.", sql(query))
    assert any("“that region”, but no query picks one out" in text for text in texts(run)) == is_doubted


def test_that_one_may_be_picked_out_under_another_name(server):
    first = analysed(server, "South leads.", sql("SELECT region AS area, sum(revenue) FROM orders GROUP BY 1"))
    query = "SELECT max(revenue) FROM orders WHERE region = 'South'"
    assert asked(server, first, "And that area's best order?", "As shown.", sql(query)).doubts == []
