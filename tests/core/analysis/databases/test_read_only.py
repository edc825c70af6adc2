"""Nothing is changed, nothing runs for ever, and the user's own connection stays as it was."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from autoswarm_nb import Data, SwarmError
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql import remote, running
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.analysis.sql.tool import TableAccess
from autoswarm_nb.core.base import loop
from autoswarm_nb.core.data.database import DatabaseError
from autoswarm_nb.core.data.databases import products
from autoswarm_nb.core.data.databases.server import _Session
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.databases.helpers import tool_for, values, wait
from tests.core.analysis.helpers import sql
from tests.core.bulk.helpers import team_of
from tests.support.server import Say

MANY = ", ".join(f"items t{number}" for number in range(14))
ENDLESS = f"SELECT max({' + '.join(f't{number}.quantity' for number in range(14))}) AS endless FROM {MANY}"
COUNT = "SELECT count(*) FROM items"


def still_running(shop):
    listing = {
        "postgres": "SELECT query FROM pg_stat_activity WHERE state = 'active' AND datname = current_database()",
        "mysql": "SELECT info FROM information_schema.processlist WHERE db = DATABASE()",
    }
    return any("endless" in (text or "") for (text,) in shop.execute(listing[shop.kind]))


def test_only_one_select_is_sent(shop, tables):
    for statement in (
        "DELETE FROM items",
        "DROP TABLE items",
        "CREATE TABLE copy AS SELECT * FROM items",
        "SELECT 1; DELETE FROM items",
        "WITH gone AS (DELETE FROM items RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM items",
        "SELECT * FROM items FOR UPDATE",
        "PRAGMA user_version = 1",
        "SELECT nextval('numbers')",
        "SELECT set_config('transaction_read_only', 'off', false)",
        "-- nothing",
    ):
        with pytest.raises(QueryError):
            wait(TableAccess(tables, CAPABLE).read(statement))
    assert shop.execute(COUNT) == [(7,)]


def test_the_database_itself_refuses_to_write(shop, tables):
    with tables["items"].database.session(5) as session, pytest.raises(DatabaseError):
        session.fetch("DELETE FROM items")
    assert shop.execute(COUNT) == [(7,)]


def test_a_function_that_writes_fails_even_on_an_engine_that_commits_each_statement(served):
    served.execute(
        {
            "postgres": "CREATE FUNCTION tidy() RETURNS int AS 'DELETE FROM items; SELECT 1' LANGUAGE sql",
            "mysql": "CREATE FUNCTION tidy() RETURNS int BEGIN DELETE FROM items; RETURN 1; END",
        }[served.kind]
    )
    engine = sqlalchemy.create_engine(served.source, isolation_level="AUTOCOMMIT")
    with pytest.raises(QueryError, match=r"(?i)read.only transaction"):
        tool_for(load({"shop": engine}))("SELECT tidy()")
    assert served.execute(COUNT) == [(7,)]


def test_an_open_transaction_on_a_server_is_left_alone(served):
    engine = sqlalchemy.create_engine(served.source, pool_size=1, max_overflow=0)
    with engine.connect() as mine:
        mine.exec_driver_sql("DELETE FROM items")
        assert values(tool_for(load({"shop": mine}))(COUNT)) == [(7,)]
        assert mine.exec_driver_sql(COUNT).scalar() == 0
        mine.exec_driver_sql("DELETE FROM orders")  # it may still write
    engine.dispose()
    assert served.execute(COUNT) == [(7,)]


@pytest.mark.parametrize("module", [sqlite3, duckdb])
@pytest.mark.parametrize("in_memory", [False, True])
def test_an_open_transaction_on_a_connection_is_left_alone(module, in_memory, tmp_path):
    with closing(module.connect(":memory:" if in_memory else tmp_path / "mine.db")) as mine:
        for statement in ("CREATE TABLE items (n INTEGER)", "INSERT INTO items VALUES (1), (2)"):
            mine.execute(statement)
        mine.commit()
        mine.execute("BEGIN")
        mine.execute("INSERT INTO items VALUES (3)")
        assert values(tool_for(load({"mine": mine}))("SELECT min(n) FROM items")) == [(1,)]
        assert mine.execute(COUNT).fetchall() == [(3,)]
        mine.rollback()
        assert mine.execute(COUNT).fetchall() == [(2,)]


@pytest.mark.parametrize("pool", [sqlalchemy.StaticPool, sqlalchemy.SingletonThreadPool])
def test_an_engine_with_one_connection_in_memory_is_not_rolled_back(pool):
    engine = sqlalchemy.create_engine("sqlite://", poolclass=pool)
    with engine.connect() as mine:
        mine.exec_driver_sql("CREATE TABLE items (n INTEGER)")
        mine.exec_driver_sql("INSERT INTO items VALUES (1)")
        assert values(tool_for(load({"mine": engine}))(COUNT)) == [(1,)]
        assert mine.exec_driver_sql(COUNT).scalar() == 1
    engine.dispose()


def test_a_query_has_a_time_limit(own_shop, server, monkeypatch):
    tables = own_shop.given()
    with monkeypatch.context() as short:
        short.setattr(running, "QUERY_SECONDS", 0.3)
        with pytest.raises(QueryError, match=r"stopped after 0\.3 s"):
            wait(TableAccess(tables, CAPABLE).read(ENDLESS))
    assert values(tool_for(tables)(COUNT)) == [(7,)]


def test_the_server_has_a_time_limit_of_its_own(served):
    with served.given()["items"].database.session(0.1) as session, pytest.raises(DatabaseError, match="time"):
        session.fetch(ENDLESS)


def test_an_interrupt_cancels_the_query_on_the_server(served, server):
    job = loop.submit(TableAccess(served.given(), CAPABLE).read(ENDLESS), background=True)
    server.wait_until(lambda: still_running(served))
    job.cancel()
    server.wait_until(lambda: not still_running(served))


def test_a_huge_result_is_not_fetched_unasked(tables, monkeypatch):
    huge = f"SELECT t0.quantity FROM {MANY} LIMIT 100000000000"
    seen = wait(TableAccess(tables, CAPABLE).read(huge))
    assert (len(seen.rows), seen.has_more) == (200, True)
    monkeypatch.setattr(remote, "MOST_FETCHED_ROWS", 6)
    with pytest.raises(QueryError, match="too many to fetch"):
        wait(TableAccess(tables, CAPABLE).frame("items"))
    assert len(tool_for(tables)("SELECT a.quantity FROM items a, items b, items c").to_frame()) == 343


def test_a_dropped_connection_is_made_again(postgres):
    run = tool_for(postgres.given())
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    assert postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) {others}")
    assert values(run(COUNT)) == [(7,)]


def test_a_lost_connection_ends_the_run_and_keeps_its_steps(postgres, server):
    def reply(request):
        if len(server.requests) == 1:
            return "Count the items."
        hangs_up = "SELECT order_id, total FROM orders WHERE pg_terminate_backend(pg_backend_pid())"
        postgres.execute(f"CREATE OR REPLACE VIEW big_orders AS {hangs_up}")
        return Say(tool_calls=[sql("SELECT count(*) FROM big_orders")])

    server.reply = reply
    with pytest.raises(SwarmError, match="The connection to shop was lost") as raised:
        team_of(server, "Planner", "Analyst").run("How many?", context={"shop": Data(postgres.source)})
    assert raised.value.run.steps[0].output == "Count the items."


@pytest.fixture
def sent(monkeypatch):
    statements, fetch = [], _Session.fetch
    monkeypatch.setattr(
        _Session, "fetch", lambda self, query, *rest: statements.append(query) or fetch(self, query, *rest)
    )
    return statements


def test_only_the_agents_query_scans_a_large_table(postgres, sent):
    postgres.execute(
        "INSERT INTO orders SELECT n, 1, n, 1, '2025-04-01' FROM generate_series(100, 12000) n",
        "UPDATE pg_class SET reltuples = 51234567 WHERE relname = 'orders'",
    )
    tables = postgres.given()
    sent.clear()
    text = prepare(tables, CAPABLE, task="What did Ann buy?").text
    assert "CREATE TABLE orders ( -- roughly 51,000,000 rows" in text
    assert "CREATE TABLE big_orders ( -- an unknown number of rows" in text
    assert "total NUMERIC(10,2),\n" in text  # the range of its first rows would mislead
    query = "SELECT sum(o.total) FROM orders o JOIN items i ON i.order_id = o.order_id WHERE o.total <> 3"
    [fault] = tool_for(tables)(query).faults
    assert "A join repeats rows of orders" in fault.text
    assert [text for text in sent if "orders" in text and "LIMIT 1000" not in text] == [query]
    assert "checked only in part" in tables["big_orders"].reading.line


def test_an_unknown_server_is_taken_for_a_warehouse_and_never_sampled(postgres, sent, monkeypatch):
    monkeypatch.setitem(products._PRODUCTS, "postgresql", products.Product("Warehouse", "postgres"))
    text = prepare(tables := postgres.given(), CAPABLE, task="What did Ann buy?").text
    assert "buyer INTEGER REFERENCES customers(id)," in text
    assert "  PRIMARY KEY (order_id, place)," in text
    assert values(tool_for(tables)(query := "SELECT count(*) FROM customers WHERE country <> 'USA'")) == [(1,)]
    assert sent == [query]


def test_partitions_are_one_table_and_the_servers_permissions_hold(postgres):
    role = postgres.source.rpartition("/")[2]
    postgres.execute(
        f"""CREATE TABLE visits (year int) PARTITION BY LIST (year);
        CREATE TABLE visits_a PARTITION OF visits FOR VALUES IN (1); CREATE TABLE visits_b PARTITION OF visits DEFAULT;
        UPDATE pg_class SET reltuples = 600000 WHERE relname IN ('visits_a', 'visits_b');
        CREATE ROLE {role} LOGIN PASSWORD 'reader'; GRANT SELECT ON visits TO {role};
        GRANT SELECT (id, name) ON customers TO {role}"""
    )
    tables = load({"shop": sqlalchemy.make_url(postgres.source).set(username=role, password="reader")})
    assert {name: table.columns for name, table in tables.items()} == {"customers": ["id", "name"], "visits": ["year"]}
    assert (tables["visits"].length, tables["visits"].is_large) == (1_200_000, True)
