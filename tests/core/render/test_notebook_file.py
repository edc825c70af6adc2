"""The saved notebook is run here cell by cell, with no model, and its figures are compared with the run's."""

import contextlib
import io
import sqlite3

import nbformat
import pandas as pd
import pytest

from autoswarm_nb.core import Data, Python, Run
from tests.core.analysis.helpers import BY_REGION, DATA, ORDERS, analysed, asked, chart, sql

MONTHLY = "SELECT month, region, sum(revenue) AS total, count(*) AS n FROM orders GROUP BY ALL ORDER BY ALL"


@pytest.fixture
def executed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}

    def execute(run):
        run.save("analysis.ipynb", title="Sales")
        nbformat.validate(notebook := nbformat.read("analysis.ipynb", 4))
        for cell in notebook.cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
        return "\n".join(cell.source for cell in notebook.cells), variables

    yield execute
    for name in [name for name in variables if name == "duck" or name.endswith("_db")]:
        getattr(variables[name], "close", lambda name=name: variables[name].dispose())()


def same(frame, other):
    return list(frame.columns) == list(other.columns) and frame.to_numpy().tolist() == other.to_numpy().tolist()


def test_it_gives_the_same_figures_and_leaves_out_what_failed_or_was_abandoned(server, executed):
    answer = 'South, with $37,500 <img src="x"> ![a](https://example.com/a.png), `a < b`.'
    first = analysed(server, answer, sql("FROM orders LIMIT 7"), sql("SELECT nothing"), sql(), chart())
    odd = r"""SELECT count(*) AS "a'''\b" FROM orders WHERE region <> '"'"""
    run = asked(server, first, "# And *now*?", "150", sql(odd), context={"orders": ORDERS.head(150)})
    text, variables = executed(run)
    assert same(variables["result_1"], first.table)
    assert variables["result_2"].iloc[0, 0] == run.table.iloc[0, 0] == 150
    assert [text.count(words) for words in ("LIMIT 7", "nothing\n", "sum(revenue)", "autoswarm")] == [0, 0, 1, 0]
    assert r'\$37,500 \<img src="x"> \![a](https://example.com/a.png), `a < b`.' in text
    assert r"## 2. \# And \*now\*?" in text


def test_every_kind_of_chart_is_drawn_from_its_frame(server, executed):
    charts = [
        chart(MONTHLY, "line", "month", "total", color="region"),
        chart(MONTHLY, "bar", "month", "total", color="region"),
        chart(MONTHLY, "heatmap", "month", "region", color="total"),
        chart("FROM orders", "box", "region", "revenue"),
        chart("FROM orders", "histogram", "revenue", ""),
        chart("SELECT region, min(revenue) AS a, max(revenue) AS b FROM orders GROUP BY 1", "stacked_bar", y="a, b"),
    ]
    text, variables = executed(analysed(server, "Drawn.", *charts))
    assert text.count("draw(\n") == len(charts)
    assert variables["result_1_1"].total.sum() == ORDERS.revenue.sum()


def test_categories_keep_their_order_and_times_their_zone(server, executed):
    sizes = pd.Categorical(["S", "L"], ["S", "L"], ordered=True)
    table = pd.DataFrame({"size": sizes, "at_": pd.date_range("2025-01-01", periods=2, tz="Asia/Tokyo"), "mail": "a@b"})
    query = sql("SELECT size, day(at_) AS day FROM t ORDER BY 1")
    _, variables = executed(analysed(server, "S.", query, context={"t": Data(table, hide=["mail"])}))
    assert variables["result_1"].to_numpy().tolist() == [["S", 1], ["L", 2]]
    assert "mail" not in pd.read_parquet("analysis-data/t.parquet")


@pytest.mark.parametrize("name", ["shop.sqlite", ":memory:"])
def test_a_database_is_read_where_it_is_or_copied_if_it_has_no_file(server, executed, tmp_path, name):
    with contextlib.closing(sqlite3.connect(name)) as connection:
        ORDERS.to_sql("orders", connection)
        run = analysed(server, "37,500", sql(), context={"shop": connection})
        assert same(executed(run)[1]["result_1"], run.table)
    assert (tmp_path / "analysis-data").exists() == (name == ":memory:")


def test_python_becomes_a_cell(server, executed):
    code = ("python", {"code": "print(np.median(orders.revenue))"})
    run = analysed(server, "249.5", code, agent_settings={"tools": [Python(approve=lambda call: True)]})
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        executed(run)
    assert printed.getvalue() == "249.5\n"
    moved = run.refresh(ORDERS.head(3), write=False)
    assert (moved.answer, moved.changes[["old", "new"]].to_numpy().tolist()) == (None, [["249.5", "101.0"]])


def test_a_loaded_run_needs_its_data(server, executed, tmp_path):
    analysed(server, "37,500", sql(BY_REGION)).save("run.json")
    with pytest.raises(ValueError, match="needs the data that the run had"):
        Run.load("run.json").save("analysis.ipynb")
    assert executed(Run.load("run.json", context=DATA))[1]["result_1"].total.tolist() == [37350, 37500]
