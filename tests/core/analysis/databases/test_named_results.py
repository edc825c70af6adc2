"""Results that last, and sources that meet."""

import pandas as pd
import pytest

from autoswarm_nb import Data, Run
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.analysis.sql.tool import TableAccess, sql_tool
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.databases.helpers import tool_for, values, wait
from tests.core.analysis.helpers import asked, sources, sql
from tests.core.bulk.helpers import team_of
from tests.support.server import Say

CLEAN = "CREATE TEMP VIEW clean AS SELECT buyer, total FROM orders WHERE buyer IS NOT NULL;"
TARGETS = pd.DataFrame({"buyer": [1, 2], "target": [500.0, 7000.0]})


def test_a_named_result_is_used_in_the_database_and_never_written(shop, tables):
    run = tool_for(tables)
    assert run(CLEAN).name == "clean"
    run("create or replace view per_buyer as select buyer, sum(total) as spent from clean group by buyer")
    rows = run(
        "WITH top AS (SELECT max(spent) AS most FROM per_buyer) SELECT most, (SELECT count(*) FROM Clean) FROM top"
    )
    assert (values(rows), rows.reads, rows.faults) == ([(6000.5, 5)], ("orders",), ())
    assert values(tool_for(tables)(rows.query)) == [(6000.5, 5)]
    assert list(shop.given()) == list(tables)


def test_colleagues_and_follow_ups_use_it_even_after_a_save(sqlite, server, tmp_path):
    replies = [
        Say(tool_calls=[sql(CLEAN)]),
        "Use clean.",
        Say(tool_calls=[sql("SELECT count(*) AS n FROM clean")]),
        "5.",
    ]
    server.reply = lambda request: replies.pop(0)
    run = team_of(server, "Cleaner", "Analyst").run("How many?", context={"shop": sqlite.source})
    assert (sources(run), run.doubts) == ([("5", "sql")], [])
    run.save(tmp_path / "run.json")
    loaded = Run.load(tmp_path / "run.json", context={"shop": sqlite.source}, llm_args=server.args)
    later = asked(server, loaded, "And the most?", "6,000.5.", sql("SELECT max(total) AS most FROM clean"))
    assert sources(later) == [("6,000.5", "sql")]


def test_a_name_does_not_launder_a_constant_or_replace_a_table(sqlite):
    run = tool_for(sqlite.given())
    run("CREATE TEMP VIEW made_up AS SELECT 4242 AS revenue FROM orders")
    assert run("SELECT max(revenue) FROM made_up").seen.typed_in == (0,)
    with pytest.raises(QueryError, match="another name"):
        run("CREATE TEMP VIEW Orders AS SELECT 1")


def test_a_small_result_is_joined_with_a_frame(postgres):
    postgres.execute("UPDATE pg_class SET reltuples = 5e7 WHERE relname = 'orders'")
    access = TableAccess(tables := load({"shop": Data(postgres.source), "targets": TARGETS}), CAPABLE)
    run = tool_for(tables)
    with pytest.raises(QueryError, match="orders is too large to bring out"):
        run("SELECT * FROM orders JOIN targets USING (buyer)")
    run("CREATE TEMP VIEW spent AS SELECT buyer, sum(total) AS spent, max(to_char(placed, 'Y')) FROM orders GROUP BY 1")
    rows = run(
        "FROM spent JOIN targets USING (buyer) JOIN customers ON id = buyer SELECT name, spent - target ORDER BY 1"
    )
    assert values(rows) == [("Ann", 90.75), ("Bob", -999.5)]
    assert {*rows.reads} == {"orders", "targets", "customers"}
    postgres.execute("UPDATE orders SET total = total + 1 WHERE buyer = 2")
    assert values(wait(access.again(rows))) == [("Ann", 90.75), ("Bob", -998.5)]


def test_a_named_result_of_frames_is_a_frame_for_code():
    access = TableAccess(load({"targets": TARGETS}), CAPABLE)
    wait(sql_tool(access)("CREATE TEMP TABLE high AS FROM targets WHERE target > 600"))
    assert access.names == ["targets", "high"]
    assert wait(access.frame("high")).to_numpy().tolist() == [[2, 7000]]


def test_only_a_clash_gets_a_prefix(sqlite):
    tables = load(
        {"shop": sqlite.source, "orders": TARGETS, "more": {"items": TARGETS, "stock": TARGETS, 2024: TARGETS}}
    )
    assert list(tables) == [
        *("big_orders", "customers", "shop_items", "shop_orders"),
        *("orders", "more_items", "stock", "more_2024"),
    ]
    rows = tool_for(tables)("SELECT count(shop_orders.total) FROM shop_orders")
    assert (values(rows), rows.as_sent()) == ([(6,)], 'SELECT count(shop_orders.total) FROM "orders" shop_orders')
