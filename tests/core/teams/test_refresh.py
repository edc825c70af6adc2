"""The same queries on new data."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from pydantic import BaseModel

from autoswarm_nb.cli import main
from autoswarm_nb.core import Run, SwarmError, views
from autoswarm_nb.core.analysis.excerpt import Excerpt
from autoswarm_nb.core.analysis.sql.rows import QueryRows
from autoswarm_nb.core.record.events import Change
from autoswarm_nb.core.render.changes import changes_html, summary_of
from autoswarm_nb.core.render.report import report
from autoswarm_nb.core.teams.refresh.changes import changes_between
from autoswarm_nb.core.teams.refresh.fixed_values import fixed_periods, unfounded_periods
from autoswarm_nb.core.tools.protocol import ToolCall
from tests.core.analysis.helpers import BY_REGION, DATA, ORDERS, analysed, asked, chart, says, sources, sql
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import cells, page, texts

NEWER = ORDERS.assign(revenue=ORDERS.revenue + 2 * (ORDERS.region == "North"))
COUNT = "SELECT count(*) AS n FROM orders"


@pytest.fixture
def run(server):
    first = analysed(server, "South leads with 37,500.", sql("FROM orders LIMIT 2"), sql("SELECT no"), chart())
    return asked(server, first, "How many orders?", "There are 300.", sql(COUNT))


def queried(query, *rows, columns=("name", "total"), types=("varchar", "double")):
    return ToolCall("sql", {}, "", None, (QueryRows(query, Excerpt(columns, types, rows, has_more=False)),))


def test_only_an_answer_whose_results_moved_is_written_again(server, run):
    calls, server.reply = server.usage.calls, lambda request: "North leads with 37,650."
    fresh = run.refresh({"orders": NEWER})
    request = server.requests[-1]
    assert (server.usage.calls - calls, fresh.usage.calls, request.tools) == (1, 1, [])
    assert ("North,37650" in request.prompt, "South leads" in request.prompt) == (True, False)
    assert (fresh.previous.answer, fresh.answer) == ("North leads with 37,650.", "There are 300.")
    assert fresh.changes.to_numpy().tolist() == [[1, 1, "North", "total", 37350, 37650, 300]]
    assert fresh.previous.charts[0].to_frame().total.tolist() == fresh.previous.table.total.tolist() == [37650, 37500]
    assert [query.sql for query in fresh.previous.queries] == [BY_REGION]
    assert (sources(fresh.previous), fresh.doubts, run.changes) == ([("37,650", "chart")], [], None)
    assert run.previous.table.total.tolist() == [37350, 37500]
    soup = page(fresh)
    assert cells(soup.select_one(".asw-changes"))[1] == ["North", "37,350", "37,650", "+0.8%"]
    assert texts(soup, ".asw-status") == ["Refreshed"]
    assert sources(asked(server, fresh, "And?", "37,650", sql())) == [("37,650", "sql")]


def test_without_writing_no_old_prose_is_anywhere_and_a_later_refresh_writes_it(server, run, tmp_path):
    calls = server.usage.calls
    fresh = asyncio.run(run.arefresh(NEWER, write=False))
    assert (fresh.previous.answer, fresh.answer, server.usage.calls) == (None, "There are 300.", calls)
    for name in ("run.json", "run.ipynb"):
        fresh.save(tmp_path / name)
    for shown in (*views.bundle(fresh).values(), report(fresh.log), (tmp_path / "run.ipynb").read_text("utf-8")):
        assert ("South leads" in shown, "the old answer no longer holds" in shown) == (False, True)
    loaded = Run.load(tmp_path / "run.json", llm_args=server.args)
    assert loaded.changes.equals(fresh.changes)
    server.reply = lambda request: "North."
    again = loaded.refresh({"orders": NEWER[::-1]})
    assert (again.previous.answer, len(again.changes)) == ("North.", 0)


def test_an_answer_that_rests_on_an_earlier_result_moves_with_it(server, run):
    last = asked(server, asked(server, run, "And the other?", "North has 37,350."), "Sum up.", "It is close.")
    answers = [turn.answer for turn in last.refresh(NEWER, write=False).log.conversation]
    assert answers == [None, "There are 300.", None, None]


def test_a_typed_answer_keeps_its_type(server):
    class Best(BaseModel):
        region: str

    server.reply = lambda r: {"region": "South"} if r.schema else says("South", sql())(r)
    run = team_of(server).run("Best?", context=DATA, schema=Best)
    server.reply = lambda request: {"region": "North"}
    assert run.refresh(NEWER).answer == Best(region="North")


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        (
            {"orders": ORDERS.rename(columns={"revenue": "revenu"})},
            "orders has no column revenue. Did you mean 'revenu'",
        ),
        ({"orders": ORDERS.astype({"revenue": str})}, "orders.revenue held numbers, and now holds text"),
        ({"staff": pd.DataFrame({"name": ["Ann"]})}, "The queries read orders, and you gave staff"),
        ({}, "you gave nothing"),
    ],
)
def test_data_that_does_not_fit_is_a_clear_error_and_costs_nothing(server, run, tmp_path, context, cause):
    run.save(tmp_path / "run.json")
    calls = server.usage.calls
    for each in (run, Run.load(tmp_path / "run.json")):
        with pytest.raises(ValueError, match=cause):
            each.refresh(context)
    assert server.usage.calls == calls


def test_a_column_that_no_query_reads_may_go_and_whole_numbers_may_become_floats(run):
    assert run.refresh(ORDERS.drop(columns="month").astype({"revenue": float})).changes.empty


def test_a_query_that_fails_on_the_new_rows_names_its_question(server):
    run = analysed(server, "3", sql("SELECT sum(code::INT) FROM t"), context={"t": pd.DataFrame({"code": ["1", "2"]})})
    with pytest.raises(SwarmError, match="Question 1 cannot be answered from the new data") as failure:
        run.refresh({"t": pd.DataFrame({"code": ["1", "two"]})})
    assert texts(page(failure.value.run), ".asw-status") == ["Failed"]


def test_the_checks_run_on_the_new_data_and_a_chart_of_nothing_is_a_doubt(server):
    query = "SELECT month, sum(revenue) AS total FROM orders WHERE region = 'North' GROUP BY 1"
    run = analysed(server, "Drawn.", chart(query, x="month"), task="North by month")
    doubts = " ".join(map(str, run.refresh(ORDERS.replace("North", "Nord"), write=False).doubts))
    assert ("No row of orders has 'North'" in doubts, "could not be drawn" in doubts) == (True, True)


def test_a_name_that_an_earlier_result_chose_is_pointed_out_once_it_is_outdated(server, run):
    last = asked(server, run, "Orders of the best one?", "150.", sql(f"{COUNT} WHERE region = 'South'"))
    assert last.refresh(ORDERS.assign(revenue=ORDERS.revenue * 2), write=False).doubts == []
    fresh = last.refresh(NEWER, write=False)
    assert [doubt.text[:40] for doubt in fresh.doubts] == ["Question 3: A query names South, taken f"]
    assert texts(page(fresh), ".asw-status.asw-warn") == ["Refreshed, with 1 doubt"]
    assert fresh.refresh(NEWER, write=False).doubts == fresh.doubts


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ("day >= DATE '2025-03-01'", "2025-03-01"),
        ("quarter = 'Q3' AND month = 'March'", "Q3, March"),
        ("year(day) = 2024", "year 2024"),
        ("extract(month FROM day) IN (1, 2)", "month 1, 2"),
        ("fiscal_year BETWEEN 2023 AND 2024", "year 2023 AND 2024"),
        ("strftime('%Y', day) = '2024'", "2024"),
        ("day LIKE '2024%'", "2024%"),
        ("day > make_date(2024, 1, 1)", "2024"),
        ("amount > 2000 AND day > current_date - INTERVAL '30 days' AND dayname(day) = 'Monday'", None),
        ("date_trunc('month', day) = (SELECT max(day) FROM t) AND name = 'Mayfair'", None),
    ],
)
def test_a_date_or_period_in_a_query_is_pointed_out(where, named):
    found = [doubt.partition(", which will")[0] for doubt in fixed_periods([queried(f"FROM t WHERE {where}")])]
    assert found == ([f"A query names {named}"] if named else [])


@pytest.mark.parametrize(
    ("query", "old", "new", "moved"),
    [
        ("", [("a", "1.0"), ("b", "0.3")], [("b", "0.30000000000000004"), ("a", "1.0")], []),
        ("", [("a", "1"), ("b", "2")], [("b", "2"), ("c", "3")], [("c", None, "3"), ("a", "1", None)]),
        ("", [("a", "1"), ("b", None)], [("a", "1"), ("b", "2")], [("b", "NULL", "2")]),
        ("", [("a", "1")], [("b", "1")], [("", "a", "b")]),
        ("", [("a", "1"), ("a", "1")], [("a", "1")], [("row 2", "a", None), ("row 2", "1", None)]),
        (
            "ORDER BY day",
            [("a", "1"), ("b", "1")],
            [("b", "1"), ("a", "1")],
            [("row 1", "a", "b"), ("row 2", "b", "a")],
        ),
    ],
)
def test_what_counts_as_a_change(query, old, new, moved):
    changes = changes_between(queried(query, *old), queried(query, *new), 1)
    assert [(change.row, change.old, change.new) for change in changes] == moved


@pytest.mark.parametrize(
    ("source", "typed"),
    [
        ("SELECT sum(revenue) AS total FROM orders", "74850"),
        ("SELECT avg(revenue) / 7 AS total FROM orders", "35.6"),
        (BY_REGION, "37350.0"),
    ],
)
def test_a_figure_that_was_copied_into_a_query_is_pointed_out_once_it_is_outdated(server, source, typed):
    share = f"SELECT region, round(100 * sum(revenue) / {typed}, 1) AS share FROM orders GROUP BY 1 LIMIT 25"
    run = analysed(server, "Much alike.", sql(source), sql(share))
    assert run.refresh(ORDERS, write=False).doubts == []
    [doubt] = run.refresh(NEWER, write=False).doubts
    assert doubt.text.startswith(f"A query names {typed}, taken from an earlier result")


def test_a_small_number_that_an_earlier_result_also_holds_was_not_taken_from_it(server):
    first = analysed(server, "Alike.", sql("SELECT region, min(revenue) - 99 AS least FROM orders GROUP BY 1"))
    last = asked(server, first, "And all?", "300.", sql(f"{COUNT} WHERE revenue > 1"))
    assert last.refresh(ORDERS.assign(revenue=ORDERS.revenue + 5), write=False).doubts == []


def test_a_new_category_that_a_list_of_all_the_old_ones_leaves_out_is_pointed_out(server, tmp_path):
    each = "SELECT count_if(region = 'North') AS north, count_if(region = 'South') AS south FROM orders"
    analysed(server, "150 each.", sql(each)).save(tmp_path / "run.json")
    second = Run.load(tmp_path / "run.json").refresh(NEWER, write=False)
    second.save(tmp_path / "run.json")
    wider = pd.concat([ORDERS, ORDERS[:1].assign(region="East")], ignore_index=True)
    third = Run.load(tmp_path / "run.json").refresh(wider, write=False)
    assert (second.doubts, [doubt.text for doubt in third.doubts]) == (
        [],
        ["The queries name each region of the old data, and not the new East. Ask this question again."],
    )
    chosen = analysed(server, "150 each.", sql(each), context={"orders": wider})
    assert chosen.refresh(wider.replace("East", "West"), write=False).doubts == []


def test_last_months_name_does_not_date_this_months_figures(server):
    best = "SELECT region FROM orders_march GROUP BY 1 ORDER BY sum(revenue) DESC LIMIT 1"
    run = analysed(server, "South led in March.", sql(best), context={"orders_march": ORDERS})
    kept = run.refresh(ORDERS.assign(revenue=ORDERS.revenue * 2))
    assert [doubt.text[:36] for doubt in kept.doubts] == ["The answer was kept, and names March"]
    assert "Analysis of orders</h1>" in report(kept.log)
    server.reply = lambda request: "North led."
    assert kept.refresh(NEWER).doubts == []
    assert "orders_march is the name of the old data" in server.requests[-1].prompt


@pytest.mark.parametrize(
    ("question", "query", "label", "named"),
    [
        ("Totals for May?", "FROM t", "a", "May"),
        ("What did we sell in 2024, and in q3?", "FROM t", "a", "2024, q3"),
        ("May I see those over 2000?", "FROM t", "a", None),
        ("Totals in 2024?", "SELECT name, sales_2024 FROM t", "a", None),
        ("Totals for March?", "FROM t WHERE month(day) = 3", "a", None),
        ("Was March the best?", "FROM t", "2024-03-01", None),
    ],
)
def test_a_period_that_only_the_question_names_is_pointed_out(question, query, label, named):
    found = unfounded_periods([queried(query, (label, "1"))], question, "")
    assert [doubt.partition(", but")[0] for doubt in found] == ([f"The question names {named}"] if named else [])


def test_the_summary_does_not_vouch_for_rows_that_were_not_compared(server, run):
    assert summary_of(run.refresh(ORDERS).log) == "No result moved with the new data."
    listed = analysed(server, "Listed.", sql("SELECT revenue FROM orders ORDER BY 1"))
    summary = summary_of(listed.refresh(ORDERS.replace(399, 999)).log)
    assert summary == "No result moved with the new data. Of a long result, only the first rows were compared."


def test_a_histograms_bin_is_compared_only_with_one_of_the_same_ends(server):
    run = analysed(server, "Flat.", chart("SELECT revenue FROM orders", "histogram", x="revenue", y=""))
    changes = run.refresh(ORDERS.replace(399, 9999), write=False).changes
    assert (set(changes.column), changes.old.sum(), changes.new.sum()) == ({"count"}, 300, 300)
    assert changes.change.isna().all()


def test_the_moves_in_sight_are_the_largest_of_each_kind():
    days = [Change(1, f"day {day}", "total", "100", str(999 if day == 20 else 101), True) for day in range(30)]
    others = [Change(1, "day 30", "total", None, "5", True), Change(2, "East", "total", "1", "2", True)]
    table = cells(BeautifulSoup(changes_html([*days, *others], 4), "html.parser"))
    assert [row[0] for row in table[1:]] == ["day 0", "day 20", "day 30", "East"]


def test_the_table_of_an_answer_without_numbers_is_the_one_whose_row_it_names(server):
    run = analysed(server, "South leads.", sql(), sql(COUNT))
    assert run.table.total.tolist() == [37350, 37500]


def test_a_database_is_queried_again_where_it_is(server, tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "shop.sqlite")) as connection:
        ORDERS.to_sql("orders", connection)
        run = analysed(server, "37,500", sql(), context={"shop": file})
        NEWER.to_sql("orders", connection, if_exists="replace")
    assert run.refresh({"shop": file}, write=False).changes.new.tolist() == [37650]


def test_the_command_refreshes_a_saved_run_from_a_file_of_another_name(server, run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run.save("run.json")
    NEWER.to_csv("orders-april.csv", index=False)
    words = ["--refresh", "run.json", "--with", "orders-april.csv"]
    assert main([*words, "--max-calls", "0", "--json"]) == 0
    assert [change["new"] for change in json.loads(capsys.readouterr().out)["changes"]] == [37650]
    server.reply = lambda request: "North leads."
    assert main([*words, "--api-base", server.url, "--save", "report.html", "--title", "April <b>"]) == 0
    assert "North leads.\n  North: 37,350 → 37,650 (+0.8%)" in capsys.readouterr().out
    assert "April &lt;b&gt;</h1>" in (tmp_path / "report.html").read_text("utf-8")


def test_a_row_that_crosses_the_cut_of_a_long_result_is_neither_new_nor_gone(server):
    stock = pd.DataFrame({"item": [f"item {number}" for number in range(300)], "units": range(300)})
    run = analysed(server, "Listed.", sql("SELECT item, units FROM stock ORDER BY 2"), context={"stock": stock})
    changes = run.refresh(stock.replace({"units": {0: 999, 7: 8}}), write=False).changes
    assert changes[["row", "old", "new"]].to_numpy().tolist() == [["item 7", 7, 8]]
    assert run.refresh(stock.replace({"units": {0: 999}}), write=False).answer is None


def test_a_new_answer_does_not_put_its_figures_down_to_last_years_table(server):
    run = analysed(server, "South.", sql(BY_REGION.replace("orders", "orders_2023")), context={"orders_2023": ORDERS})
    server.reply = lambda request: "North leads the orders in Orders_2023."
    assert run.refresh({"orders_2026": NEWER}).answer == "North leads the orders in orders_2026."
