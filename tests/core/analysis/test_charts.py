import json
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from autoswarm_nb.core.analysis.charts.chart import Chart
from autoswarm_nb.core.analysis.charts.plotting import drawn
from autoswarm_nb.core.analysis.charts.request import asks_for_a_chart
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.data.tables import sealed
from tests.core.analysis.helpers import BY_REGION, DATA, TOTALS, analysed, chart, says, sources, tools_of
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import page, svg_of

PLOT = "Plot revenue by region"
MANY = "SELECT range AS x, {} AS y FROM range({}) WHERE EXISTS (FROM orders)"


@pytest.fixture(scope="module")
def plot():
    with sealed(DATA) as duck:
        connection = Sealed(duck, DATA)
        yield lambda query, kind, x="x", y="y", color="": drawn(connection, query, kind, x, y, color)[0]


def labels(svg):
    return [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]


def test_a_chart_is_drawn_from_the_data_shown_and_saved(server, tmp_path):
    run = analysed(server, "South leads with 37,500.", chart(), chart(), task=PLOT)
    [bars] = run.charts
    assert server.requests[1].messages[-1]["content"].startswith(TOTALS)
    assert bars.to_frame().to_dict("list") == {"region": ["North", "South"], "total": [37350, 37500]}
    assert [value["y"] for value in bars.spec["data"]["values"]] == [37350, 37500]
    assert sources(run) == [("37,500", "chart")]
    assert len(page(run).select(".asw-exhibit")) == 1
    picture = page(run).select_one(".asw-chart")
    assert picture.img["alt"] == "Bar chart. Total by region. North: 37,350; South: 37,500."
    assert {"North", "South", "Total by region"} <= set(labels(svg_of(picture)))
    for suffix, start in {"png": b"\x89PNG", "svg": b"<svg", "pdf": b"%PDF", "json": b"{"}.items():
        bars.save(path := tmp_path / f"chart.{suffix}")
        assert path.read_bytes().startswith(start)
    with pytest.raises(ValueError, match=r"\.png"):
        bars.save(tmp_path / "chart.gif")


def test_the_picture_is_the_same_bytes_in_another_time_zone(plot, monkeypatch):
    line = plot("SELECT month + INTERVAL 23 HOUR AS x, sum(revenue) AS y FROM orders GROUP BY 1", "line")
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    program = "import json, sys, vl_convert; print(vl_convert.vegalite_to_svg(json.load(sys.stdin)), end='')"
    spec = json.dumps(Chart(line).spec)
    there = subprocess.run([sys.executable, "-c", program], input=spec, capture_output=True, text=True, check=True)
    import vl_convert

    assert there.stdout == vl_convert.vegalite_to_svg(spec)
    assert Chart(line).svg == Chart(line).svg


def test_a_million_points_and_ten_thousand_categories_can_be_read(plot):
    bars = plot(f"SELECT 'c' || x AS x, y FROM ({MANY.format('range', 10_000)})", "bar")
    assert (bars.note, bars.points[0], len(bars.points)) == ("The 25 largest of 10,000.", ("c9999", 9999, ""), 25)
    million = MANY.format("if(range = 777777, 50, range % 7)", 1_000_000)
    line, dots, bins = plot(million, "line"), plot(million, "scatter"), plot(million, "histogram", x="y")
    assert (777777, 50, "") in line.points
    assert len(line.points) <= len(dots.points) == 1_500
    assert dots.note == "A random sample of 1,500 of 1,000,000 points."
    assert sum(count for _, count, _ in bins.points) == 1_000_000


def test_bins_have_round_edges_and_gaps_are_counted(plot):
    bins = plot(MANY.format("nullif(range, 0) / 10", 11), "histogram", x="y")
    assert bins.table()[1][:2] == [(0.0, 0.2, 1), (0.2, 0.4, 2)]
    assert bins.note == "Left out for a missing value: 1."


@pytest.mark.parametrize(
    ("query", "kind", "x", "y", "first"),
    [
        ("SELECT region, sum(revenue) FROM orders GROUP BY 1", "bar", "REGION", "revenue", ("South", 37500, "")),
        ("SELECT revenue // 100 bin, count(*) n FROM orders GROUP BY 1", "histogram", "bin", "n", ("1", 100, "")),
        (BY_REGION, "bar", "total", "region", ("North", 37350, "")),
        ("SELECT month, count(*) FROM orders GROUP BY 1", "bar", "month", "", ("2024-01", 100, "")),
        (
            "SELECT monthname(month) m, count(*) FROM orders GROUP BY 1 ORDER BY 1",
            "line",
            "m",
            "",
            ("January", 100, ""),
        ),
        (
            "SELECT month, region, count(*) n FROM orders GROUP BY ALL ORDER BY ALL",
            "line",
            "month",
            "n",
            ("2024-01-01", 50, "North"),
        ),
        (
            "SELECT region, min(revenue) a, max(revenue) b FROM orders GROUP BY 1 ORDER BY 1",
            "bar",
            "region",
            "a, b",
            ("North", 100, "a"),
        ),
    ],
)
def test_what_is_plainly_meant_is_drawn(plot, query, kind, x, y, first):
    result = plot(query, kind, x, y)
    assert result.points[0] == first
    assert result.title in labels(ElementTree.fromstring(Chart(result).svg))


@pytest.mark.parametrize(
    ("query", "x", "advice"),
    [
        ("FROM orders WHERE false", "region", "no rows"),
        (BY_REGION, "country", "x must name a column of the query's result: region, total"),
        ("SELECT region, revenue FROM orders", "region", "GROUP BY"),
        ("SELECT region, 'a' AS y FROM orders", "region", "must be numbers"),
        ("SELECT DISTINCT region, NULL::INT AS y FROM orders", "region", "NULL"),
        ("SELECT region, revenue::TEXT AS who, 1 AS y FROM orders", "region", "10 colours"),
        ("FROM (VALUES ('a', 1)) t(x, y)", "x", "come from the tables"),
        ("DROP VIEW orders", "x", "exactly one SELECT"),
    ],
)
def test_what_cannot_be_drawn_says_what_to_do(plot, query, x, advice):
    with pytest.raises(QueryError, match=advice):
        plot(query, "bar", x)


def test_a_series_that_the_query_left_out_is_not_passed_over(plot):
    by_month = "SELECT month AS x, sum(revenue) AS y FROM orders GROUP BY 1"
    with pytest.raises(QueryError, match="no column region"):
        plot(by_month, "line", color="region")
    assert plot(by_month, "line", color="blue") == plot(by_month, "line")


def test_names_and_labels_stay_text(plot):
    names = ["</text><script>", "__proto__", "a\x01'\\"]
    rows = ", ".join("('{}', 1)".format(name.replace("'", "''")) for name in names)
    query = f'FROM (VALUES {rows}) t("a.b[0]\'""", "datum.y") WHERE EXISTS (FROM orders)'
    svg = ElementTree.fromstring(Chart(plot(query, "bar", "a.b[0]'\"", "datum.y")).svg)
    assert {"</text><script>", "__proto__", "a '\\", "a.b[0]'\"", "datum.y"} <= set(labels(svg))


@pytest.mark.parametrize(
    "task",
    [
        PLOT,
        "Now chart it.",
        "Show it as a bar chart",
        "Can you graph this?",
        "Give me a histogram",
        "Ein Balkendiagramm",
    ],
)
def test_a_task_that_asks_for_a_chart(task):
    assert asks_for_a_chart(task)


@pytest.mark.parametrize(
    "task",
    [
        "Which plot yields most?",
        "Sum the chart of accounts",
        "Is the graph connected?",
        "Price a plot of land",
        "By plot_id",
    ],
)
def test_a_task_that_does_not(task):
    assert not asks_for_a_chart(task)


@pytest.mark.parametrize("task", ["Show me the trend", "Can I see a chart by region?", "Make a report", "How many?"])
def test_the_chart_tool_is_there_however_the_task_is_worded(server, task):
    run = analysed(server, "Drawn.", chart(), task=task)
    assert tools_of(server.requests[0]) == ["sql", "chart"]
    assert run.charts[0].to_frame()["total"].tolist() == [37350, 37500]


def test_the_users_own_chart_tool_is_kept_and_a_map_gets_none(server):
    def chart() -> str:
        """Mine."""

    server.reply = says("Done")
    team_of(server, agent_settings={"tools": [chart]}).run(PLOT, context=DATA)
    assert server.requests[0].tools[1]["description"] == "Mine."
    team = team_of(server)
    team.context = DATA
    team.map(pd.DataFrame({"n": [1]}), "Plot {n}")
    assert tools_of(server.requests[1]) == ["sql"]


def test_a_run_with_no_table_imports_none_of_this(server):
    script = f"""
import sys
from autoswarm_nb import Agent, Team
run = Team([Agent(model_name={server.model!r}, llm_args={server.args!r})]).run("Plot a line", context={{"a": "5"}})
run._repr_mimebundle_(), run.charts, run.numbers
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    parts = {part for name in loaded for part in name.split(".")}
    assert "findings" in parts
    assert not parts & {"vl_convert", "duckdb", "pandas", "plotting", "chart_tool"}
