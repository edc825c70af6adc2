"""What an analyst takes away: the table, the queries, and a report to send."""

import pandas as pd
import pytest

from autoswarm_nb.core import Run, Team
from autoswarm_nb.core.analysis.excerpt import Excerpt
from autoswarm_nb.core.api import saving
from autoswarm_nb.core.data.documents import PAGE, File, Page, Paged
from autoswarm_nb.core.render.report import report
from autoswarm_nb.core.render.results import speller
from tests.core.analysis.helpers import BY_REGION, DATA, analysed, asked, chart, says, sql
from tests.core.views.pages import page, parsed, run_saying, texts
from tests.support.scripts import agents, speaker

COUNT = "SELECT count(*) AS n FROM orders"
LEASE = Paged.of(
    [
        File(
            "lease.pdf",
            PAGE,
            [Page("The rent is 7,300."), Page("Confidential rent rebate."), *[Page("Terms. " * 4_000)] * 9],
        )
    ]
)


def test_the_table_is_the_result_that_the_answer_rests_on(server):
    run = analysed(server, "South has 37,500.", sql("SELECT no"), sql(), sql(), sql(COUNT))
    assert [query.sql for query in run.queries] == [BY_REGION, COUNT]
    assert run.queries[1].to_frame().n.tolist() == [300]
    assert run.table.to_dict("list") == {"region": ["North", "South"], "total": [37350, 37500]}
    later = asked(server, run, "And North?", "37,350.")
    assert (later.queries, later.table.equals(run.table)) == ([], True)
    assert len(analysed(server, "Many.", sql(COUNT), sql("FROM orders")).table) == 300
    assert run_saying("Hello").table is analysed(server, "No.", sql("SELECT no")).table is None


def test_after_analysts_agree_the_table_is_that_of_the_answers_author(server):
    other = "SELECT region AS r, sum(revenue) AS t FROM orders GROUP BY 1"
    server.reply = lambda request: says("37,500", sql(BY_REGION if speaker(request) == "A" else other))(request)
    run = Team(agents(server, "A", "B"), "CrossCheck").run("Best?", context=DATA)
    assert (run.agreed, list(run.table.columns)) == (True, ["region", "total"])


def test_where_analysts_differ_the_report_has_the_query_of_each(server):
    other = "SELECT region, max(revenue) AS total FROM orders GROUP BY 1"
    calls = {"A": [sql("FROM orders LIMIT 7"), sql()], "B": [sql(other)]}
    server.reply = lambda request: says("37,500", *calls[speaker(request)])(request)
    soup = parsed(report(Team(agents(server, "A", "B"), "CrossCheck").run("Best?", context=DATA).log))
    assert "Compare the queries" in soup.select_one(".asw-caution").text
    shown = [(one.p.text.split()[2], " ".join(one.pre.text.split())) for one in soup.select(".asw-exhibit")]
    assert sorted(shown) == [("A", BY_REGION), ("B", other)]


def test_the_findings_come_first_and_only_what_they_rest_on_is_in_the_appendix(server):
    first = analysed(server, "South, with 37,500 or 9,999.", sql("SELECT no"), sql("FROM orders LIMIT 7"), sql())
    run = asked(server, first, "Plot it", "Drawn.", chart())
    soup = parsed(report(run.log, "Regions"))
    assert texts(soup, "h1, .asw-sources") == ["Regions", "Data: orders (300 rows, 3 columns)"]
    assert str(run.log.day.year) in soup.select_one(".asw-date").text
    assert texts(soup, ".asw-care a") == ["1"]
    assert texts(soup, "#finding-1 > .asw-caution") == ["No source was found for: 9,999."]
    assert [" ".join(query.split()) for query in texts(soup, "pre")] == [BY_REGION] * 2
    assert not soup.select(".asw-finding pre, .asw-problem, details")
    assert parsed(report(run.log)).h1.text == "Analysis of orders"


def test_a_number_leads_to_its_own_cell_however_far_down(server):
    context = {"t": pd.DataFrame({"shop": [f"Shop {n}x" for n in range(80)], "sold": range(1_000, 9_000, 100)})}
    run = analysed(server, "Shop 59x sold 6,900.", sql("FROM t"), context=context)
    soup = parsed(report(run.log))
    cell = soup.select_one(soup.select("a.asw-traced")[-1]["href"])
    assert texts(cell.find_parent("tr"), "td") == ["Shop 59x", "6,900"]
    assert page(run).select(".asw-traced")[-1]["title"].startswith("Sold for Shop 59x is 6,900\nQuery 1, row 60 of 80")


def test_a_report_holds_only_the_passages_that_are_cited(server):
    search = ("search_documents", {"query": "rent"})
    run = analysed(server, "It is 7,300 [lease.pdf, p. 1].", search, context={"lease": LEASE})
    assert "Confidential" in run.steps[0].tool_calls[0].result
    text = parsed(html := report(run.log)).text
    assert ("The rent is 7,300." in text, "lease.pdf, 11 pages" in text, "Confidential" in html) == (True, True, False)


@pytest.mark.parametrize(
    ("name", "cells", "shown"),
    [
        ("total", ["3555134.1899999995", "12.5"], ["3,555,134.19", "12.50"]),
        ("mean", ["1234.56789012", "250.0"], ["1,234.57", "250.00"]),
        ("share", ["0.33333333", "0.0000123456"], ["0.3333", "1.235e-05"]),
        ("n", ["9007199254740993", "-4"], ["9,007,199,254,740,993", "-4"]),
        ("customer_id", ["123456"], ["123456"]),
        ("y", ["2024", "2025"], ["2024", "2025"]),
        ("ratio", ["nan", "inf", "1.5"], ["nan", "inf", "1.5"]),
    ],
)
def test_a_results_figures_are_written_for_a_reader(name, cells, shown):
    result = Excerpt((name,), ("double",), tuple((cell,) for cell in cells), has_more=False)
    assert list(map(speller(result, 0), cells)) == shown


def test_a_run_file_holds_a_document_once_and_is_never_too_large_to_load(server, tmp_path, monkeypatch):
    run = analysed(server, "Yes.", context={"lease": LEASE})
    for number in range(3):
        run = asked(server, run, f"Clause {number}?", "No.")
    run.save(path := tmp_path / "run.json")
    assert len(LEASE) < path.stat().st_size < 1.3 * len(LEASE)
    assert [turn.data for turn in Run.load(path).log.conversation] == [{"lease": LEASE}] * 4
    monkeypatch.setattr(saving, "MAX_RUN_FILE_BYTES", len(LEASE))
    with pytest.raises(ValueError, match="could not be loaded again"):
        run.save(path)


def test_a_number_is_traced_to_a_result_of_long_ago(server):
    run = analysed(server, "South.", sql())
    for _ in range(12):
        run = asked(server, run, "More?", "South had 37,500, not 12,345.")
    assert [number.source is not None for number in run.numbers] == [True, False]
