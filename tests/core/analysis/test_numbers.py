import json
from dataclasses import asdict

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from autoswarm_nb.core import Budget, Team, views
from autoswarm_nb.core.analysis.evidence.numbers import trace
from autoswarm_nb.core.analysis.evidence.origins import Text
from tests.core.analysis.helpers import BY_REGION, DATA, TOTALS, analysed, asked, says, sources, sql
from tests.core.analysis.tracing import found
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import cells, page, run_saying, texts
from tests.support.scripts import agents, speaker
from tests.support.server import Say


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (
            0.34917,
            ["34.9%", "35%", "0.35", ".35", "34,9 %", "34.92 percent", "35 pp"],
            ["31.7%", "34%", "34.9", "3.49%"],
        ),
        (34.917, ["34.9%", "34,92", "35"], ["34.8%", "30%", "349"]),
        (
            1234567.89,
            ["1,234,568", "$1.2M", "1.23 million", "€1.234.567,89", "1 234 568", "1,2 Mio"],
            ["1.3M", "1.2bn"],
        ),
        (
            1234567.89,
            ["1'234'568", "12,34,568", "1,200,000", "1235k", "1.23e6", "USD1,234,568", "123万"],
            ["1,000,000"],
        ),
        (44321, ["44,321", "44.321", "44,000", "44,300", "$44k"], ["45,000", "44,320", "44,231", "4,432"]),
        (-1250.5, ["-1,250.5", "−$1,250.50", "$-1,250.50", "1.250,5"], ["-1,205.5"]),
        (3, ["3", "3.0", "300%"], ["3,000", "30"]),
        (5.2, ["5.2m", "5"], ["5.2 million"]),
    ],
)
def test_spellings(value, right, wrong):
    for text in right + wrong:
        assert found(f"It came to {text} in all.", ["value"], [value]) == [(text, text in right)]


@pytest.mark.parametrize(
    ("words", "is_traced"),
    [
        ("430", False),
        ("about 430", True),
        ("nearly 430", True),
        ("over 420", True),
        ("over 430", False),
        ("~500", False),
    ],
)
def test_a_hedge_allows_a_rounder_number(words, is_traced):
    assert found(words, ["value"], [427]) == [(words.split()[-1].lstrip("~"), is_traced)]


@pytest.mark.parametrize(
    "text",
    [
        "1. One\n2) Two\n  10. Ten\n### 3. Three\n**4.** Four\n- (5) Five\nStep 6: go",
        "In Q3, H1 and FY24 the A100, SKU-123 and v1.2.3 came 2nd.",
        "On 2024-03-01 at 14:30, on 1/3/2024, March 5 and 7 Jan.",
        "See https://example.com/7?a=8 and [this](other/9) [1].",
        "```sql\nSELECT round(x, 2) FROM t LIMIT 5\n```\nor `SELECT 7`, then cost / revenue × 100.",
        "| Rank | Name |\n|---|---|\n| 1 | a |\n| 2 | b |",
    ],
)
def test_what_is_no_claim(text):
    assert found(text, ["value"], [0.123]) == []


def test_ranges_lists_and_quoted_results_are_read_number_by_number():
    rows = ["year", "sold", "cost"], [2024, 120, 80]
    assert found("1945.", *rows) == [("1945", False)]
    assert found("80-120, or 80–121", *rows) == [("80", True), ("120", True), ("80", True), ("121", False)]
    assert found("```\n2024,120,80\n120,80\n```", *rows) == [
        (text, True) for text in ("2024", "120", "80", "120", "80")
    ]
    assert found("```\nNorth,99\n```", *rows) == [("99", False)]
    assert found("20–25%, $1.2 to 1.5M", ["rate", "cost"], [0.2, 1.2e6]) == [
        ("20", True),
        ("25%", False),
        ("$1.2", True),
        ("1.5M", False),
    ]
    assert found("Sold-1,200.50 in 2024/25 and Q2'24", *rows) == [("1,200.50", False), ("2024", True)]
    assert found("It made $4.2 million.", ["revenue_m"], [4.21]) == [("$4.2 million", True)]


def test_in_a_long_result_a_common_number_must_be_in_the_row_that_is_named():
    rows = ["store_id", "margin", "revenue"], *([n, (200 + n * 7 % 199) / 1000, n * 7919.17] for n in range(1, 200))
    assert found("Store 17 kept 31.9%.", *rows) == [("17", True), ("31.9%", True)]
    assert found("Store 17 kept 34.9%.", *rows) == [("17", True), ("34.9%", False)]
    assert found("Store 17 is fine. It kept 31.9%.", *rows)[1] == ("31.9%", True)
    assert found("We lost 42 customers.", *rows) == [("42", False)]
    assert found("The best kept 39.8%, and one made $134,625.89.", *rows) == [("39.8%", True), ("$134,625.89", True)]


@settings(max_examples=150, deadline=None)
@given(st.text("0123456789.,' -$%ek\n`|²٣Ma", max_size=40))
def test_any_text_gives_numbers_that_stand_in_it_in_order(text):
    position = 0
    for number in trace(text, [Text("task", text)]):
        assert number.start >= position
        assert text.startswith(number.text, number.start)
        position = number.start + len(number.text)


def test_each_source(server):
    context = {**DATA, "goal": "Aim for 52,000."}
    answer = "Of the top 9, South has 37,500 against 52,000, so 72.1%."
    run = analysed(server, answer, sql(), task="Top 9?", context=context)
    assert sources(run) == [("9", "task"), ("37,500", "sql"), ("52,000", "context"), ("72.1%", None)]
    assert run.numbers[1].source is run.steps[0].tool_calls[0]
    assert sources(asked(server, run, "Again?", "37,350 and 72.1%")) == [("37,350", "sql"), ("72.1%", None)]


def test_a_number_typed_into_a_query_is_no_evidence(server):
    run = analysed(server, "31.7 and 74,850", sql("SELECT 31.7 AS margin, sum(revenue) FROM orders"))
    assert sources(run) == [("31.7", None), ("74,850", "sql")]


def test_a_functions_result_is_a_source_and_its_error_is_not(server):
    def target(region: str) -> dict:
        return {"target": {"West": 50_000}[region]}

    server.reply = says("$50,000, not 404.", ("target", {"region": "West"}), ("target", {"region": "404"}))
    run = team_of(server, agent_settings={"tools": [target]}).run("Targets?")
    assert sources(run) == [("$50,000", "target"), ("404", None)]
    with pytest.raises(ValueError, match="ran no query"):
        run.steps[0].tool_calls[0].to_frame()


def test_a_run_with_nothing_to_check_against_is_not_marked():
    run = run_saying("About 42.")
    assert run.numbers == []
    assert "asw-untraced" not in views.bundle(run)["text/html"]


def test_the_view_leads_from_a_number_to_its_query_and_marks_the_rest(server):
    run = analysed(server, "**$37,500** in [South, 37500](https://example.com), or 31.7%.", sql())
    soup = page(run)
    [number] = soup.select(".asw-answer strong > .asw-traced")
    assert (number.text, number["title"]) == ("$37,500", f"Total for South is 37,500\nQuery 1, row 2 of 2: {BY_REGION}")
    exhibit = soup.select_one(".asw-details .asw-exhibit")
    assert cells(exhibit.table) == [["region", "total"], ["North", "37,350"], ["South", "37,500"]]
    assert (texts(exhibit, ".asw-cited"), texts(soup, ".asw-untraced")) == (["37,500"], ["31.7%"])
    assert texts(soup, ".asw-head .asw-warn") == ["Done, with 1 doubt"]
    for text in (soup.text, views.bundle(run)["text/plain"]):
        assert "No source was found for: 31.7%." in text
        assert "That does not make it right." in text


def test_a_typed_answer_is_marked_too(server):
    class Finding(BaseModel):
        total: int
        remark: str

    server.reply = lambda r: {"total": 37500, "remark": 'Up "12%"'} if r.schema else says("South", sql())(r)
    soup = page(team_of(server).run("Best?", context=DATA, schema=Finding))
    assert cells(soup.select_one(".asw-answer table")) == [["total", "37500"], ["remark", 'Up "12%"']]
    assert (texts(soup, ".asw-traced"), texts(soup, ".asw-untraced")) == (["37500"], ["12%"])


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([], "No query read"),
        ([sql("SELECT 1 + 1")], "No query read"),
        ([sql("SELECT no FROM orders")], "No query succ"),
    ],
)
def test_an_answer_that_no_query_backs_is_no_plain_success(server, calls, words):
    soup = page(analysed(server, "South.", *calls))
    assert texts(soup, ".asw-status.asw-warn") == ["Done, with 1 doubt"]
    assert texts(soup, ".asw-body > .asw-caution")[0].startswith(words)


def test_to_frame_has_every_row_as_the_table_was(server):
    frame = pd.DataFrame({"n": range(1000)})
    run = analysed(server, "Many", sql("SELECT n, sum(n) AS s FROM t GROUP BY 1 ORDER BY 1"), context={"t": frame})
    frame["n"] = 0
    [call] = run.steps[0].tool_calls
    assert "Only the first 200 rows" in call.result
    pd.testing.assert_frame_equal(call.to_frame(), pd.DataFrame({"n": range(1000), "s": range(1000)}))
    fields = ["name", "arguments", "result", "error", "status", "effects", "decision"]
    assert list(json.loads(json.dumps(asdict(call)))) == fields


def corrects(first, second):
    return lambda request: second if "No source was found" in request.prompt else says(first, sql())(request)


def test_verify_sends_untraced_numbers_back_once_with_the_results(server):
    server.reply = corrects("South has 31,700.", "South has 37,500, or 8.5%.")
    run = team_of(server).run("Best?", context=DATA, verify=True)
    assert [step.purpose for step in run.steps] == ["reply", "verification"]
    assert "in that answer: 31,700." in server.requests[-1].prompt
    assert TOTALS in server.requests[-1].prompt
    assert sources(run) == [("37,500", "sql"), ("8.5%", None)]
    assert "Sent back once to Clerk, to compute or withdraw: 31,700." in page(run).text
    assert run.ask("Sure?").steps[-1].purpose == "verification"


def test_verify_costs_nothing_when_all_is_traced(server):
    assert analysed(server, "37,500", sql(), verify=True).usage.calls == 2


def test_a_helpers_answer_goes_back_to_an_agent_that_has_tools(server):
    server.reply = lambda r: {"question_1": "Why?"} if r.schema else corrects("31,700", "37,500")(r)
    run = Team(agents(server, "Analyst"), "HeavySwarm").run("Best?", context=DATA, verify=True)
    assert (speaker(server.requests[-1]), run.answer) == ("Analyst", "37,500")


@pytest.mark.parametrize("budget", [None, Budget(calls=2)])
def test_a_verification_that_fails_keeps_the_paid_answer(server, budget):
    server.reply = corrects("31,700", Say("no", status=400))
    run = team_of(server, budget=budget).run("Best?", context=DATA, verify=True)
    assert sources(run) == [("31,700", None)]
    assert "The numbers could not be verified." in page(run).text


def test_verify_says_when_there_is_nothing_to_check_against(server):
    assert "no data and no tools" in page(team_of(server).run("Best?", verify=True)).text
