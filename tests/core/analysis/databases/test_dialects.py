"""What a database accepts without an error, and means in its own way."""

import pytest

from autoswarm_nb.core.analysis.sql.query import QueryError
from tests.core.analysis.databases.helpers import tool_for, values

BESIDE_THE_FIRST = "FROM orders a JOIN orders b ON a.order_id = 10"


@pytest.mark.parametrize(
    ("query", "right"),
    [
        ("SELECT order_id FROM orders ORDER BY postage DESC LIMIT 1", [(10,)]),
        ("SELECT order_id, postage FROM orders ORDER BY 2 LIMIT 1", [(12, 0)]),
        ("SELECT order_id FROM orders ORDER BY postage NULLS FIRST LIMIT 1", [(11,)]),
        (
            "SELECT id FROM (SELECT order_id id, rank() OVER (ORDER BY postage) n FROM orders) r WHERE n = 1",
            [(12,)],
        ),
        ("SELECT name || ' of ' || country FROM customers WHERE id = 2", [("Bob of USA",)]),
        ('SELECT count("country") FROM customers', [(3,)]),
        ('SELECT count(*) FROM customers WHERE country = "USA"', [(2,)]),
        ("SELECT strftime('%Y', placed) FROM orders WHERE order_id = 10", [(2024,)]),
        ("SELECT count(*) FROM orders WHERE placed + INTERVAL '1 day' > '2024-07-10 09:00:00'", [(5,)]),
        (f"SELECT date_diff('day', b.placed, a.placed) {BESIDE_THE_FIRST} AND b.order_id = 11", [(-130,)]),
        ("SELECT name, count(*) FROM customers JOIN orders ON buyer = id WHERE id = 1 GROUP BY id", [("Ann", 2)]),
    ],
)
def test_a_query_gives_the_same_everywhere_and_no_doubt(tables, query, right):
    rows = tool_for(tables)(query)
    assert (values(rows), rows.faults) == (right, ())


def test_a_small_share_keeps_its_digits(tables):
    rows = tool_for(tables)("SELECT count(*) / 3000000, avg(total) / 7 / 11 / 13 * 1001000000 FROM orders")
    assert [float(cell) for cell in rows.seen.rows[0]] == pytest.approx([2e-6, 7101.25e6 / 6])


def test_an_unknown_name_in_quotes_is_no_text(tables):
    with pytest.raises(QueryError, match="shipped"):
        tool_for(tables)('SELECT count("shipped") FROM orders')


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT max(placed) - min(placed) FROM orders", "takes the digits of a date for a number"),
        ("SELECT placed + 5 FROM orders", "takes the digits of a date for a number"),
        ("SELECT country, name, count(*) FROM customers GROUP BY country", "name has several values"),
        ("SELECT buyer, sum(total) FROM orders", "buyer has several values"),
    ],
)
def test_what_only_a_lenient_database_runs_has_a_doubt(shop, tables, query, said):
    if shop.kind in ("sqlite", "mysql"):
        assert said in tool_for(tables)(query).faults[0].text
    elif "max" in query:
        assert tool_for(tables)(query).faults == ()
    else:
        with pytest.raises(QueryError):
            tool_for(tables)(query)


def test_months_between_dates_are_not_turned_into_days(shop, tables):
    query = f"SELECT date_diff('month', a.placed, b.placed) {BESIDE_THE_FIRST} AND b.order_id = 11"
    if shop.kind == "duckdb":
        assert values(tool_for(tables)(query)) == [(4,)]
    else:
        with pytest.raises(QueryError):
            tool_for(tables)(query)


def test_after_a_day_is_not_after_its_midnight(tables):
    query = "SELECT count(*) FROM orders WHERE placed > '2024-07-09'"
    assert "starts at the midnight" in tool_for(tables, "How many came after 9 July 2024?")(query).faults[0].text
    assert tool_for(tables, "How many since 9 July 2024?")(query).faults == ()


def test_dates_of_two_forms_in_sqlite(sqlite):
    sqlite.execute(
        "CREATE TABLE parcels (sent DATETIME, came DATETIME)",
        """INSERT INTO parcels VALUES ('2024-03-01 00:00:00.000', '2024-03-06 00:00:00.000'),
            ('2024-03-01 00:00:00.000', '2024-03-08 00:00:00.000'), ('2024-03-02 00:00:00.000', NULL)""",
    )
    run = tool_for(sqlite.given())
    for limit in ("sent + INTERVAL '5 days'", "date(sent, '+5 days')", "DATE '2024-03-06'"):
        assert values(run(f"SELECT count(*) FROM parcels WHERE came > {limit}")) == [(1,)]
    rows = run("SELECT avg(julianday(came) - julianday(sent)) FROM parcels")
    assert (values(rows), rows.faults) == ([(6,)], ())
    assert run("SELECT sent, max(came) FROM parcels").faults == ()


def test_using_finds_a_name_in_mixed_case(postgres):
    postgres.execute('CREATE TABLE a ("shopId" int); CREATE TABLE b ("shopId" int)')
    assert values(tool_for(postgres.given())("SELECT count(*) FROM a JOIN b USING (shopId)")) == [(0,)]


def test_nothing_found_in_a_large_table_has_a_doubt(postgres):
    postgres.execute("UPDATE pg_class SET reltuples = 51234567 WHERE relname = 'customers'")
    run = tool_for(postgres.given())
    for wanted in ("count(*)", "max(id)", "name"):
        assert "found nothing" in run(f"SELECT {wanted} FROM customers WHERE country = 'UAS'").faults[0].text
    assert run("SELECT count(*) FROM customers WHERE country = 'USA'").faults == ()
