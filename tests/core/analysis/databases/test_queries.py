"""Each kind of database is described, queried in its own dialect, repaired and checked."""

import pandas as pd
import pytest

from autoswarm_nb import Data, Run
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.databases.helpers import tool_for, values
from tests.core.analysis.helpers import analysed, asked, chart, says, sources, sql
from tests.core.bulk.helpers import team_of

PRODUCTS = {"sqlite": "SQLite", "duckdb": "DuckDB", "postgres": "PostgreSQL", "mysql": "M(ariaDB|ySQL)"}
BY_COUNTRY = """SELECT country, sum(total) AS revenue FROM orders JOIN customers ON buyer = id
    WHERE country IS NOT NULL GROUP BY country ORDER BY 2 DESC"""
WITH_ITEMS = "FROM orders o JOIN items i ON i.order_id = o.order_id"


def test_the_description_has_declared_keys_and_measured_values(shop, tables):
    text = prepare(tables, CAPABLE).text
    assert list(tables) == ["big_orders", "customers", "items", "orders"]
    assert "CREATE TABLE orders ( -- 6 rows" in text
    assert " REFERENCES customers(id), -- 1 null" in text
    assert "  PRIMARY KEY (order_id, place)," in text
    assert "one of 'Germany', 'USA'" in text
    assert "2024-03-01 to 2025-03-01 12:00:00" in text
    assert "held as text" not in text
    assert pd.Series([text]).str.count(f"These tables are in {PRODUCTS[shop.kind]},")[0] == 1


def test_an_answer_is_traced_drawn_followed_up_and_saved(shop, server, tmp_path):
    calls = sql(BY_COUNTRY), chart(BY_COUNTRY, x="country", y="revenue")
    run = analysed(server, "The USA leads with 6,591.25, not 77.", *calls, context={"shop": Data(shop.source)})
    assert [source is not None for _, source in sources(run)] == [True, False]
    assert run.table.to_numpy().tolist() == [["USA", 6591.25], ["Germany", 8.25]]
    assert run.charts[0].to_frame()["revenue"].tolist() == [6591.25, 8.25]
    later = asked(server, run, "How many orders?", "There are 6.", sql("SELECT count(*) AS n FROM orders"))
    assert (sources(later), later.doubts) == ([("6", "sql")], [])
    later.save(tmp_path / "run.json")
    loaded = Run.load(tmp_path / "run.json", context={"shop": Data(shop.source)})
    assert loaded.table["n"].tolist() == [6]


def test_a_cross_check_compares_what_the_database_gave(tables, server):
    server.reply = says("The USA leads with 6,591.25.", sql(BY_COUNTRY))
    assert team_of(server, "One", "Other", architecture="CrossCheck").run("Which country?", context=tables).agreed


def test_a_query_runs_in_the_databases_own_dialect(shop, tables):
    own = {
        "sqlite": "strftime('%Y', placed)",
        "duckdb": "strftime(placed, '%Y')",
        "postgres": "to_char(placed, 'YYYY')",
        "mysql": "DATE_FORMAT(placed, '%Y')",
    }[shop.kind]
    query = f"SELECT {own} AS y, count(*) AS n FROM orders WHERE 'a:b' LIKE 'a%' GROUP BY 1 ORDER BY 1; -- done"
    rows = tool_for(tables)(query)
    assert (rows.query, values(rows), rows.faults) == (query, [(2024, 2), (2025, 4)], ())


@pytest.mark.parametrize(
    ("query", "right"),
    [
        ("SELECT COUNT(*) FILTER (WHERE total > 100) / COUNT(*) FROM orders", [(0.5,)]),
        ("SELECT (SELECT count(*) FROM orders) / (SELECT count(*) FROM customers)", [(1.5,)]),
        ("WITH n AS (SELECT sum(quantity) AS q FROM items) SELECT q / 4 FROM n", [(3.5,)]),
        ("SELECT count(*) FROM customers WHERE country = 'usa'", [(2,)]),
        ("SELECT count(*) FROM orders WHERE year(placed) = 2025", [(4,)]),
        ("SELECT count(*) FROM orders WHERE CAST(placed AS DATE) = '2024-07-09'", [(1,)]),
        (f"SELECT count(DISTINCT order_id) {WITH_ITEMS}", [(5,)]),
        ("SELECT max(Total) FROM ORDERS", [(6000.5,)]),
    ],
)
def test_a_slip_gives_the_right_value_everywhere(tables, query, right):
    assert values(tool_for(tables)(query)) == right


@pytest.mark.parametrize(
    ("query", "said"),
    [
        (f"SELECT sum(o.total) {WITH_ITEMS}", "A join repeats rows of orders"),
        (f"WITH x AS (SELECT o.total {WITH_ITEMS}) SELECT sum(total) FROM x", "A join repeats rows of orders"),
        ("SELECT count(*) FROM customers WHERE country = 'United States'", "The nearest values are 'USA'"),
        ("SELECT count(*) FROM orders WHERE total > 100 AND total < 50", "No row matches"),
        ("SELECT count(*) FROM customers WHERE country <> 'USA'", "also drops 1 row with no country"),
        ("SELECT count(*) FROM customers WHERE id NOT IN (SELECT buyer FROM orders)", "NOT IN keeps no row"),
        ("SELECT sum(total + postage) FROM orders", "leaves out 1 row"),
        ("SELECT sum(total) FROM orders JOIN customers ON buyer = id", "1 row whose buyer is missing"),
        ("SELECT count(*) FROM orders WHERE placed BETWEEN '2024-01-01' AND '2024-07-09'", "stops at the midnight"),
        ("SELECT country, count(*) FROM customers GROUP BY country, name", "split into several rows"),
        ("SELECT order_id FROM orders ORDER BY total DESC LIMIT 2", "There is a tie"),
        ("SELECT count(*) FROM orders o JOIN customers c ON o.order_id = c.id", "identifies a row of customers"),
    ],
)
def test_a_fault_is_found_everywhere(tables, query, said):
    assert said in " ".join(fault.text for fault in tool_for(tables)(query).faults)


def test_errors_say_what_there_is(tables):
    with pytest.raises(QueryError, match=r"There is no table order_lines\. .*orders"):
        tool_for(tables)("SELECT * FROM order_lines")
    with pytest.raises(QueryError, match="It is a column of customers"):
        tool_for(tables)("SELECT country FROM items")
    with pytest.raises(QueryError, match="Syntax error"):
        tool_for(tables)("SELECT sum(total FROM orders")


def test_a_constant_is_no_evidence(tables):
    assert tool_for(tables)("SELECT 4242 AS revenue, count(*) FROM orders").seen.typed_in == (0,)


def test_whole_numbers_still_make_bins(sqlite):
    query = "SELECT order_id / 4 * 4 AS bin, count(*) FROM orders GROUP BY 1 ORDER BY 1"
    assert values(tool_for(sqlite.given())(query)) == [(8, 2), (12, 4)]


def test_schemas_comments_letter_case_and_types_of_postgres(postgres):
    postgres.execute(
        """CREATE SCHEMA sales; CREATE TABLE sales.orders ("ShopId" int REFERENCES customers, "user" uuid, tags text[],
            at timestamptz, took interval, doc jsonb, raw bytea, cost money, rate numeric);
        COMMENT ON TABLE sales.orders IS 'Trade orders only'; COMMENT ON COLUMN sales.orders.rate IS 'In per cent';
        INSERT INTO sales.orders VALUES (1, gen_random_uuid(), '{a,b}', '2024-01-01 00:30+09', '2 days', '{"a": 1}',
            'x', 5, 'NaN')""",
        f"ALTER DATABASE {postgres.source.rpartition('/')[2]} SET timezone = 'Asia/Tokyo'",
    )
    text, run = prepare(tables := postgres.given(), CAPABLE).text, tool_for(tables)
    assert 'CREATE TABLE sales.orders ( -- 1 row\n  "ShopId" INTEGER REFERENCES customers(id),\n  "user" UUID' in text
    assert "-- Trade orders only" in text
    assert "rate NUMERIC, -- In per cent" in text
    assert values(run("SELECT shopid, at, tags, rate FROM sales.orders")) == [
        (1, "2024-01-01 00:30:00", '["a", "b"]', None)
    ]
    assert len(run("SELECT * FROM sales.orders").seen.columns) == 9
    assert values(run("SELECT count(*) FROM public.orders")) == [(6,)]


def test_a_follow_up_describes_the_rows_that_are_there_now(sqlite, server):
    run = analysed(server, "7.", sql("SELECT count(*) FROM items"), context={"shop": sqlite.source})
    sqlite.execute("DELETE FROM items WHERE place = 2")
    assert "CREATE TABLE items ( -- 5 rows" in asked(server, run, "And now?", "5.").context
