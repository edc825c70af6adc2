"""A chart can be published as it is: its words, its order and its kinds."""

from xml.etree import ElementTree

import pandas as pd
import pytest

from autoswarm_nb.core.analysis.charts.captions import captioned
from autoswarm_nb.core.analysis.charts.chart import Chart
from autoswarm_nb.core.analysis.charts.periods import in_calendar_order
from autoswarm_nb.core.analysis.charts.plot import Plot
from autoswarm_nb.core.analysis.charts.words import in_words
from tests.core.analysis.helpers import analysed, chart
from tests.core.analysis.test_charts import labels

DAYS = pd.date_range("2024-01-01", "2025-12-31")
SALES = pd.DataFrame({"day": DAYS, "region": (["North", "South", "West"] * 244)[:731], "revenue": range(731)})
BARS = Plot("bar", "Quarter", "TotalRevenue", "category", (("Q1", 1, ""), ("Q2", 2, "")))


def drawn(server, query, kind, x, y, task="Plot it", **more):
    run = analysed(server, "Drawn.", chart(query, kind, x, y, **more), task=task, context={"sales": SALES})
    assert run.steps[0].tool_calls[0].error is None
    return run.charts[0]


def words_on(picture):
    return labels(ElementTree.fromstring(picture.svg))


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("TotalRevenue", "total revenue"),
        ("avg_price_eur", "average price (EUR)"),
        ("round(sum(o.Total), 2)", "total"),
        ("count_star()", "count"),
        ("GDPGrowth", "GDP growth"),
        ("a - b", "a - b"),
    ],
)
def test_a_columns_name_in_words(column, words):
    assert in_words(column) == words


@pytest.mark.parametrize(
    "order",
    [
        ["Nov 2024", "Dec 2024", "Jan 2025", "April 2025"],
        ["Q3 2024", "Q4 2024", "Q1 2025"],
        ["2024-Q4", "2025-Q1"],
        ["Dec-24", "Jan-25"],
        ["9/2024", "10/2024", "1/2025"],
        ["W9", "W10"],
        ["Monday", "Friday"],
    ],
)
def test_labels_of_time_have_their_order(order):
    assert in_calendar_order(sorted(order)) == in_calendar_order(order[::-1]) == order
    assert in_calendar_order([*order, "Other 2025"]) is None


@pytest.mark.parametrize("ending", ["", "ORDER BY 1", "ORDER BY 2 DESC"])
def test_a_line_over_named_months_runs_forward(server, ending):
    query = f"SELECT strftime(day, '%b %Y') AS m, sum(revenue) AS r FROM sales GROUP BY 1 {ending}"
    months = drawn(server, query, "line", "m", "r").to_frame()["m"].tolist()
    assert months == list(dict.fromkeys(DAYS.strftime("%b %Y")))


@pytest.mark.parametrize(
    ("step", "where", "ticks"),
    [
        ("month", "true", ["Jan 2024", "May 2024", "Sep 2024", "Jan 2025", "May 2025", "Sep 2025"]),
        ("month", "day >= '2025-10-01'", ["Oct 2025", "Nov 2025", "Dec 2025"]),
        ("quarter", "year(day) = 2024", ["Q1 2024", "Q2 2024", "Q3 2024", "Q4 2024"]),
    ],
)
def test_ticks_name_the_datas_own_steps(server, step, where, ticks):
    query = f"SELECT date_trunc('{step}', day) AS t, count(*) AS n FROM sales WHERE {where} GROUP BY 1"
    assert words_on(drawn(server, query, "line", "t", "n"))[: len(ticks) + 1] == [*ticks, "T"]


@pytest.mark.parametrize(
    ("where", "ending"),
    [
        ("Region = 'West'", ", for region West"),
        ("s.id = o.id AND year(day) = 2024 AND n IS NOT NULL", ", for year 2024"),
        ("lower(Region) IN ('a', 'b', 'c') AND n > 5", ", for region a, b or c and n over 5"),
        ("n > (SELECT 1 WHERE x = 2)", ", for n > (SELECT 1 WHERE x = 2)"),
    ],
)
def test_the_title_names_the_filter(where, ending):
    query = f"SELECT Quarter, sum(Revenue) FILTER (WHERE paid) AS TotalRevenue FROM sales WHERE {where} GROUP BY 1"
    assert captioned(BARS, query, {}).title == f"Total revenue by quarter{ending}"


@pytest.mark.parametrize(
    ("measure", "note", "unit"),
    [
        ("SUM(Revenue)", "Sales 2025, in euros", "euros"),
        ("round(avg(UnitCost))", "Costs (in thousands of GBP)", "thousands of GBP"),
        ("sum(fee)", "In the file, each fee has the sign $.", "$"),
        ("sum(Revenue) / 1000", "Sales 2025, in euros", ""),
        ("sum(Quantity)", "Sales 2025, in euros", ""),
        ("count(Revenue)", "Sales 2025, in euros", ""),
    ],
)
def test_the_axis_has_the_files_unit_only_where_it_surely_holds(measure, note, unit):
    plot = captioned(BARS, f"SELECT Quarter, {measure} AS TotalRevenue FROM sales GROUP BY 1", {"sales": [note]})
    assert plot.y_title == (f"Total revenue ({unit})" if unit else "Total revenue")


def test_stacked_bars_and_a_heatmap(server):
    query = "SELECT year(day) AS y, region, sum(revenue) AS r FROM sales GROUP BY ALL"
    sums = SALES.groupby([DAYS.year.astype(str), "region"]).revenue.sum().to_dict()
    assert "xOffset" in drawn(server, query, "bar", "y", "r", color="region").spec["encoding"]
    stacked = drawn(server, query, "bar", "y", "r", "A stacked bar chart, please", color="region")
    assert stacked.plot.kind == "stacked_bar"
    assert "xOffset" not in stacked.spec["encoding"]
    for y, color in (("region", "r"), ("r", "region")):
        heatmap = drawn(server, query, "heatmap", "y", y, color=color)
        assert heatmap.to_frame().set_index(["y", "region"]).r.to_dict() == sums
    assert {"North", "2025"} <= set(words_on(heatmap))


def test_a_box_plot_has_each_groups_quartiles(server):
    boxes = drawn(server, "SELECT region, revenue FROM sales", "box", "region", "revenue")
    expected = SALES.groupby("region").revenue.describe().iloc[:, 3:]
    assert boxes.to_frame().set_index("region").to_numpy().tolist() == expected.to_numpy().tolist()
    assert "Spread of revenue by region" in words_on(boxes)


def test_the_few_points_of_a_scatter_are_named(server):
    query = "SELECT region, count(*) AS n, sum(revenue) AS r FROM sales GROUP BY 1"
    assert {"North", "South", "West"} <= set(words_on(drawn(server, query, "scatter", "n", "r")))


def test_the_narrow_picture_needs_no_shrinking_on_a_phone():
    assert int(ElementTree.fromstring(Chart(BARS).narrow_svg).get("width")) <= 322
