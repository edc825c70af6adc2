"""What code finds wrong with a query, what it repairs, and what it must leave alone."""

import pandas as pd
import pytest

from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql.checks.run import check
from autoswarm_nb.core.analysis.sql.keys import keys_of
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.analysis.sql.repairs import repaired
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.data.tables import sealed
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.shop import SHOP

KEYS = keys_of(SHOP)
WITH_LINES = "FROM orders o JOIN lines l ON l.order_id = o.order_id"
WITH_CUSTOMERS = "FROM orders o JOIN customers c ON o.customer_id = c.id"


@pytest.fixture(scope="module")
def database():
    with sealed(SHOP) as connection:
        yield Sealed(connection, SHOP)


def faults(database, query, question="", must_read=None):
    database.select(query).result.fetchall()
    return [fault.text for fault in check(database, KEYS, query, question, must_read)[0]]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT COUNT(*) / COUNT(*) * 100 FROM orders WHERE total > 10", "divides a number by itself"),
        ("SELECT 100.0 * sum(total) / nullif(sum(total), 0) FROM orders", "divides a number by itself"),
        (f"SELECT count(l.line_id) / count(o.order_id) {WITH_LINES}", "divides a number by itself"),
        (f"WITH x AS (SELECT o.total {WITH_LINES}) SELECT sum(total) FROM x", "A join repeats rows of orders"),
        (f"SELECT sum(t) FROM (SELECT total AS t, year {WITH_LINES}) WHERE year = 2025", "A join repeats rows"),
        ("SELECT count(*) FROM orders o JOIN lines l ON o.customer_id = l.line_id", "identifies a row of lines"),
        ("SELECT count(*) FROM orders WHERE day BETWEEN '2024-01-01' AND '2024-07-09'", "stops at the midnight"),
        ("SELECT count(*) FROM orders WHERE dayofweek(day::TIMESTAMP) IN (6, 7)", "looks for day 7"),
        ("FROM orders WHERE year = 2024 OR year = 2025 AND total > 10", "whatever its other conditions say"),
        ("FROM customers WHERE country IS DISTINCT FROM 'US'", "The nearest values are 'USA'"),
        ("SELECT country, max(id) FROM customers GROUP BY 1 ORDER BY 2 DESC LIMIT 1", "rows that have no country"),
        ("SELECT count(total > 10) FROM orders", "counts every row"),
        ("SELECT total FROM customers c JOIN orders o ON c.name = 'Bob'", "pairs every row with every row of orders"),
        (f"SELECT o.order_id, total {WITH_LINES} ORDER BY total DESC LIMIT 2", "one of them takes several places"),
        ("SELECT sum(year) FROM orders", "adds up ids or years"),
        ("SELECT sum(customer_id) FROM orders", "adds up ids or years"),
        ("SELECT count(*) FROM customers WHERE country = 'United States'", "The nearest values are 'USA'"),
        ("SELECT count(*) FROM customers WHERE country IN ('USA', 'Deutschland')", "'Deutschland' as its country"),
        ("SELECT sum(total) FROM orders WHERE year = 2024 AND total > 900", "No row matches the filter"),
        (f"SELECT sum(o.total) {WITH_LINES}", "A join repeats rows of orders"),
        (f"WITH t AS (SELECT year, avg(o.total) AS a {WITH_LINES} GROUP BY 1) SELECT * FROM t", "A join repeats rows"),
        (
            "SELECT name FROM customers c JOIN orders o ON c.id = o.order_id - 9 JOIN lines l ON l.order_id = c.id",
            "joins",
        ),
        ("SELECT count(*) FROM customers WHERE country <> 'USA'", "also drops 1 row with no country"),
        ("SELECT * FROM orders WHERE total NOT IN (SELECT postage FROM orders)", "NOT IN keeps no row"),
        ("SELECT sum(total + postage) FROM orders", "leaves out 1 row"),
        ("SELECT name FROM customers LIMIT 1", "in no order"),
        ("SELECT order_id FROM orders ORDER BY total DESC LIMIT 2", "There is a tie at 500.0"),
        (f"SELECT c.country, count(*) {WITH_CUSTOMERS} GROUP BY c.country, o.year", "is split into several rows"),
    ],
)
def test_a_slip_is_found(database, query, said):
    assert any(said in text for text in faults(database, query))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 100 * count(*) FILTER (WHERE total > 10) / count(*) FROM orders",
        "SELECT sum(total) / (SELECT sum(total) FROM orders) FROM orders WHERE year = 2024",
        "SELECT year, sum(total) / sum(sum(total)) OVER () FROM orders GROUP BY ALL",
        f"SELECT sum(l.bytes), count(*), count(DISTINCT o.order_id), max(o.total) {WITH_LINES}",
        f"SELECT c.name, sum(o.total) {WITH_CUSTOMERS} GROUP BY c.id, c.name ORDER BY 2 DESC LIMIT 1",
        f"SELECT c.name, sum(o.total) {WITH_CUSTOMERS} GROUP BY o.customer_id, c.name",
        "SELECT * FROM customers c WHERE NOT EXISTS (FROM orders o WHERE o.customer_id = c.id AND year = 2024)",
        "SELECT count(*) FROM customers WHERE country <> 'USA' OR country IS NULL",
        "SELECT sum(total + coalesce(postage, 0)) FROM orders",
        "FROM orders LIMIT 2",
        f"WITH x AS (SELECT DISTINCT o.order_id, o.total {WITH_LINES}) SELECT sum(total) FROM x",
        f"WITH x AS (SELECT l.bytes {WITH_LINES}) SELECT sum(bytes) FROM x",
        "FROM orders WHERE (year = 2024 OR year = 2025) AND day <= '2025-01-30'",
        "DESCRIBE orders",
        "SELECT year FROM orders UNION SELECT bytes FROM lines",
    ],
)
def test_a_sound_query_raises_no_doubt(database, query):
    assert faults(database, query) == []


@pytest.mark.parametrize(
    ("amount", "said"),
    [
        ("avg(bytes) / 60000", ["The question asks for minutes, and the query does not read milliseconds."]),
        ("avg(milliseconds) / 1000", ["AVG(milliseconds) / 1000 does not turn milliseconds into minutes."]),
        ("round(avg(milliseconds) / 1000 / 60, 2)", []),
    ],
)
def test_the_unit_that_was_asked_for(database, amount, said):
    assert faults(database, f"SELECT {amount} FROM lines", "What is the mean length in minutes?") == said


@pytest.mark.parametrize(
    ("question", "query", "missing"),
    [
        ("What postage did customers in Germany pay?", "SELECT sum(postage) FROM orders", "customers.country"),
        ("What postage was paid?", "SELECT sum(total) AS postage FROM orders", "orders.postage"),
        ("How many lines has each customer?", "SELECT name, count(*) FROM customers GROUP BY 1", "the table lines"),
        ("How many orders has each customer?", "SELECT customer_id, count(*) FROM orders GROUP BY 1", None),
        ("List the customers by country, in descending order.", "SELECT * FROM customers", None),
    ],
)
def test_a_lone_query_must_read_what_the_question_mentions(database, question, query, missing):
    found = faults(database, query, question, prepare(SHOP, CAPABLE, task=question).links)
    assert found == ([f"The question seems to be about {missing}, which the query does not read."] if missing else [])


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (f"SELECT count(DISTINCT order_id) {WITH_LINES}", [(5,)]),
        ("SELECT max(order_id) FROM orders, lines WHERE orders.order_id = lines.order_id", [(14,)]),
        ("SELECT max(orders.total) FROM orders o", [(6000,)]),
        (f"SELECT max(o.bytes) {WITH_LINES}", [(9,)]),
        ("SELECT max(orders.id) FROM orders", [(14,)]),
        ("SELECT customer_name FROM customers WHERE id = 2", [("Bob",)]),
        ("SELECT max(postage) / min(total)", [(0.625,)]),
        ("SELECT sum(total) FROM orders WHERE customers.country = 'Germany'", [(8,)]),
        ("SELECT count(year = 2024) FROM orders", [(2,)]),
        ("SELECT TOP 1 total FROM orders ORDER BY total DESC", [(6000,)]),
        ("SELECT `total` FROM orders WHERE order_id = 13", [(8,)]),
        ("SELECT count(*) FROM orders WHERE strftime('%Y', day) = '2024'", [(2,)]),
        ("SELECT count(*) FROM orders WHERE EXTRACT(YEAR FROM year) = 2025", [(3,)]),
        ("SELECT count(*) FROM customers WHERE country = 'germany'", [(1,)]),
        ("SELECT count(*) FROM customers WHERE country LIKE '%usa%'", [(2,)]),
        (f"SELECT c.name, sum(total) {WITH_CUSTOMERS} GROUP BY c.id ORDER BY 2 DESC LIMIT 1", [("Bob", 6000)]),
        ("SELECT year, sum(total) FROM orders GROUP BY year, total ORDER BY 1", [(2024, 590), (2025, 6508)]),
    ],
)
def test_a_slip_with_one_meaning_is_repaired(database, query, rows):
    assert database.rows(repaired(database, KEYS, query)) == rows


@pytest.mark.parametrize(
    "query",
    [
        "select  total,\n sum(total) from orders group by total -- as typed",
        "SELECT count(*) FROM customers WHERE country = 'United States'",
    ],
)
def test_any_other_query_runs_as_it_was_written(database, query):
    assert repaired(database, KEYS, query) == query


@pytest.mark.parametrize(
    ("query", "first_row"),
    [
        ("SELECT count(*) FROM orders GROUP BY year ORDER BY 1", (2, 2024)),
        ("SELECT customer_id, sum(total) FROM orders GROUP BY 1 ORDER BY 2 DESC", (2, 6000, "Bob")),
    ],
)
def test_a_result_that_is_shown_as_it_stands_gets_its_labels(database, query, first_row):
    assert database.rows(repaired(database, KEYS, query, is_shown=True))[0] == first_row


def test_a_lone_query_joins_nothing_that_the_question_does_not_need(database):
    question = "Which order has the most postage?"
    [text] = faults(
        database, f"SELECT max(postage) {WITH_LINES}", question, prepare(SHOP, CAPABLE, task=question).links
    )
    assert text.startswith("The query joins lines, which the question does not mention")


@pytest.mark.parametrize(("things", "count"), [("orders", 1), ("lines", 0)])
def test_a_count_of_joined_rows_is_a_count_of_the_finest_table(database, things, count):
    assert (
        len(faults(database, f"SELECT year, count(*) {WITH_LINES} GROUP BY 1", f"How many {things} a year?")) == count
    )


def test_a_question_about_spelling_keeps_its_spelling(database):
    query = "SELECT count(*) FROM customers WHERE country = 'usa'"
    assert repaired(database, KEYS, query, "Is any country in lower case?") == query


def test_a_lone_query_gives_one_row_for_each_thing_that_is_asked_for(database):
    question = "What was the total of each year, and which was lowest?"
    lowest = "SELECT year, sum(total) FROM orders GROUP BY year ORDER BY 2 LIMIT 1"
    assert len(database.rows(repaired(database, KEYS, lowest, question, is_shown=True))) == 2
    assert repaired(database, KEYS, lowest, "Which year was lowest?", is_shown=True) == lowest
    found = faults(database, "SELECT year, total FROM orders", question, prepare(SHOP, CAPABLE, task=question).links)
    assert found == ["The query gives several rows for each year, and no total."]


def test_a_total_per_year_is_not_one_figure(database):
    question = "What is the number of orders per year?"
    links = prepare(SHOP, CAPABLE, task=question).links
    assert faults(database, "SELECT count(year) FROM orders", question, links) == [
        "The query gives one figure, and not one for each year."
    ]
    assert faults(database, "SELECT count(*) / count(DISTINCT year) FROM orders", question, links) == []


PLACES = {
    "place": pd.DataFrame({"id": [1, 2], "city": ["New York", "Reno"], "state": ["NY", "NV"], "review_count": [3, 1]}),
    "review": pd.DataFrame({"place_id": [1, 1, 2], "text": ["Average food", "Good", "Bad"], "stars": [3, 5, 1]}),
    "visit": pd.DataFrame({"place_id": [1, 1, 2], "day": ["Mon", "Tue", "Mon"], "count": [10, 13, 4]}),
}


@pytest.mark.parametrize(
    ("question", "query", "said"),
    [
        ("Which place leads by review count?", "SELECT city, review_count FROM place ORDER BY 2 DESC LIMIT 1", ""),
        ("What are the average stars?", "SELECT avg(stars) FROM review", ""),
        ("How many places are in the state of New York?", "SELECT count(*) FROM place WHERE state = 'NY'", ""),
        ("How many places are in New York?", "SELECT count(*) FROM place", "place.city"),
        ("How many visits were there?", "SELECT count(*) FROM visit", "has its own count"),
    ],
)
def test_a_fair_reading_of_the_question_is_not_sent_back(question, query, said):
    prepared = prepare(PLACES, CAPABLE, task=question)
    with sealed(prepared.data) as connection:
        found, _ = check(Sealed(connection, prepared.data), prepared.keys, query, question, prepared.links)
    assert [said in fault.text for fault in found] == ([True] if said else [])


def test_figures_for_each_year_are_shown_with_their_years(database):
    query = "SELECT max(total), customer_id FROM orders WHERE customer_id = 2 GROUP BY year, customer_id"
    shown = repaired(database, KEYS, query, "What did customer 2 spend at most in each year?", is_shown=True)
    assert database.rows(shown) == [(6000, 2, 2025)]


def test_a_repair_never_guesses(database):
    with pytest.raises(Exception, match="length"):
        repaired(database, KEYS, "SELECT LENGTH(total) FROM orders")
    with pytest.raises(QueryError, match="It is a column of lines"):  # that join would repeat the orders
        repaired(database, KEYS, "SELECT sum(total) FROM orders WHERE lines.bytes > 1")
    with pytest.raises(Exception, match="GROUP BY"):
        repaired(database, KEYS, "SELECT year, day, sum(total) FROM orders GROUP BY year")
    with pytest.raises(QueryError, match=r"It is a column of customers.*orders\.customer_id = customers\.id"):
        repaired(database, KEYS, "SELECT country, sum(total) FROM orders GROUP BY 1")
