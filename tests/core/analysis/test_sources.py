"""What counts as a source: not our own descriptions and headings, not constants, and not replaced data."""

from dataclasses import dataclass

import pandas as pd
import pytest

from autoswarm_nb.core import Run
from autoswarm_nb.core.analysis.documents.access import fenced
from autoswarm_nb.core.analysis.evidence.exhibits import numbers_in
from autoswarm_nb.core.analysis.sql.query import excerpt
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.data.documents import PAGE, File, Page, Paged
from autoswarm_nb.core.data.tables import sealed
from autoswarm_nb.core.record.log import RunLog
from benchmarks import tracing
from tests.core.analysis.helpers import BY_REGION, DATA, ORDERS, analysed, asked, says, sources, sql
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import page, texts


def traced(answer, log):
    return [number.text for number in numbers_in(answer, log) if number.source]


def evidence_of(query):
    """The cells of the result that were not typed in."""
    with sealed(DATA) as duck:
        connection = Sealed(duck, DATA)
        seen = excerpt(connection, query, 200, 10_000)
    cells = ((row, column) for row in range(len(seen.rows)) for column in range(len(seen.columns)))
    return {seen.rows[r][c] for r, c in cells if c not in seen.typed_in and (r, c) not in seen.typed_cells}


def test_a_tables_description_and_a_count_of_rows_are_no_source(server):
    log = analysed(server, "South.", sql()).log
    assert traced("There are 300 orders, from 100 to 399, in 2 regions. One was 101.", log) == []
    assert [n for n in range(1, 31) if traced(f"Revenue grew {n}%.", log)] == []


def test_nor_is_the_description_of_a_functions_large_result(server):
    def orders() -> pd.DataFrame:
        return pd.DataFrame({"n": range(1_000_001)}) % 400

    server.reply = says("1,000,001 orders, up to 399.", ("orders", {}))
    run = team_of(server, agent_settings={"tools": [orders]}).run("How many?")
    assert "Query it with" in run.steps[0].tool_calls[0].result
    assert sources(run) == [("1,000,001", None), ("399", None)]


@pytest.mark.parametrize("filler", ["", "Nothing to see. " * 3_000], ids=["whole", "searched"])
def test_page_headings_are_no_source(server, filler):
    pages = [Page("The rent is 7,300."), *[Page(f"Terms. {filler}")] * 30]
    context = {"lease": Paged.of([File("lease.pdf", PAGE, pages)])}
    calls = [("read_pages", {"file": "lease.pdf", "first": n}) for n in (1, 12, 24, 30)]
    run = analysed(server, "7,300, with 30 days, 12%, 24 months.", *calls, context=context)
    assert [number.text for number in run.numbers if number.source] == ["7,300"]


def test_a_log_without_data_has_its_texts_and_the_files_notes_in_its_context():
    description = "-- The file says: Sales of 48 shops\nCREATE TABLE t (n INT); -- 300 rows\n```sql\n-- 77\n```"
    log = RunLog("Top 9?", context=f"{description}\n\n{fenced('goal', 'Aim for 52,000.')}")
    numbers = numbers_in("48 shops, 300 rows, 77, 52,000 and the top 9, up 9%.", log)
    assert [number.source for number in numbers] == ["context", None, None, "context", "task", None]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 98765+0",
        "SELECT 98765+0, sum(revenue) FROM orders",
        "SELECT round(98765.2), sum(revenue) FROM orders",
        "SELECT max(98765), sum(revenue) FROM orders",
        "SELECT '98765', sum(revenue) FROM orders",
        "SELECT CASE WHEN count(*) > 0 THEN 98765 END, sum(revenue) FROM orders",
        "SELECT CASE WHEN x THEN 98000 + 765 ELSE sum(revenue) END FROM orders, (VALUES (1), (0)) v(x) GROUP BY x",
        "SELECT coalesce(max(revenue) FILTER (revenue < 0), 98765), sum(revenue) FROM orders",
        "SELECT * FROM (VALUES (98765)) v(x), (SELECT sum(revenue) FROM orders)",
        "SELECT sum(revenue) FROM orders UNION ALL SELECT 98765",
        "SELECT round(x) FROM (SELECT sum(revenue) AS x FROM orders UNION ALL VALUES (98765))",
        "SELECT sum(revenue) AS a FROM orders UNION ALL BY NAME SELECT 98765 AS a",
        "SELECT (SELECT 98765), sum(revenue) FROM orders",
        "SELECT 98764 AS a, a + 1, sum(revenue) FROM orders",
        "WITH t AS (SELECT 98765 AS x, * FROM orders) SELECT t.x, sum(revenue) FROM t GROUP BY 1",
        "SELECT x, sum(revenue) FROM orders, unnest([98765]) u(x) GROUP BY 1",
    ],
)
def test_a_constant_of_the_query_is_no_evidence(query):
    assert {float(cell) for cell in evidence_of(query)} == ({74850} if "orders" in query else set())


@pytest.mark.parametrize(
    ("query", "cell"),
    [
        ("SELECT count_star() FROM orders", "300"),
        ("FROM (SELECT sum(revenue) AS a, 5 AS b FROM orders) UNPIVOT (v FOR k IN (a, b))", "74850"),
        ("SELECT count(1) FROM orders", "300"),
        ("SELECT sum(CASE WHEN revenue < 150 THEN 1 ELSE 0 END) FROM orders", "50"),
        ("SELECT round(100.0 * count(*) FILTER (revenue < 130) / count(*), 1) FROM orders", "10.0"),
        ("SELECT coalesce(sum(revenue), 0) FROM orders WHERE revenue < 0", "0"),
        ("SELECT CASE WHEN revenue < 200 THEN 'under 200' END FROM orders", "under 200"),
        ("SELECT revenue FROM orders WHERE revenue = 123", "123"),
        ("SELECT row_number() OVER () FROM orders", "7"),
        ("SELECT (SELECT max(revenue) FROM orders) - 9", "390"),
        ("FROM orders SELECT max(COLUMNS('rev.*'))", "399"),
        ("WITH orders AS (FROM orders) SELECT max(revenue) FROM orders", "399"),
    ],
)
def test_what_the_data_decide_is_evidence(query, cell):
    assert cell in evidence_of(query)


def test_a_typed_in_row_stays_marked_in_a_table_and_in_a_saved_run(server, tmp_path):
    answer = "| region | total |\n|---|---|\n| North | 37,350 |\n| West | 98,765 |"
    run = analysed(server, answer, sql(f"({BY_REGION}) UNION ALL SELECT 'West', 98765"))
    run.save(tmp_path / "run.json")
    assert sources(run) == sources(Run.load(tmp_path / "run.json")) == [("37,350", "sql"), ("98,765", None)]


def test_the_view_lights_both_cells_of_a_difference(server):
    soup = page(analysed(server, "South sold 150 more than North.", sql()))
    assert (texts(soup, ".asw-traced"), texts(soup, ".asw-cited")) == (["150"], ["37,350", "37,500"])


@dataclass
class DataChanged:
    pass


def test_a_figure_from_before_the_data_changed_is_old(server):
    first = analysed(server, "37,500", sql(), task="Top 9?")
    newer = {"orders": ORDERS.assign(revenue=ORDERS.revenue * 2)}
    second = asked(server, first, "And now?", "Well.", sql(), context=newer)
    third = asked(server, second, "Sure?", "Yes.")
    second.log.emit(DataChanged())
    answer = "Of the top 9, South has 75,000. South had 37,500. Or 123."
    for log in (second.log, third.log):
        numbers = [(number.source is not None, number.is_old) for number in numbers_in(answer, log)]
        assert numbers == [(True, False), (True, False), (False, True), (False, False)]
    assert traced("South had 37,500.", first.log) == ["37,500"]


def test_the_benchmark_scores_saved_runs(server, tmp_path, capsys):
    analysed(server, "South has 37,500, or 12%.", sql()).save(tmp_path / "run.json")
    tracing.report(tracing.saved_runs(tmp_path))
    assert "| Prose | 2 | 50.0% | 5 | 0.0% |" in capsys.readouterr().out
