"""Passwords and hidden columns reach neither a model, nor a view, an error or a file."""

import pickle
import socket
import traceback
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy

from autoswarm_nb import Data
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.analysis.sql.tool import TableAccess
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.databases.helpers import tool_for, values, wait
from tests.core.analysis.helpers import analysed, sql
from tests.core.bulk.helpers import team_of

PASSWORD = "correct-horse"
URL = f"postgresql://me:{PASSWORD}@127.0.0.1/shop"


@pytest.fixture(scope="module")
def masked(shop):
    return shop.given(hide=["customers.EMAIL"], tables=["customers", "orders"])


def every_view(context):
    prepared = prepare(context, CAPABLE, task="Is Ann of the USA at ann@private.example?")
    return "\n".join(prepared.view(attempt).text for attempt in range(3))


def test_a_hidden_column_is_not_described(masked):
    assert "country" in (text := every_view(masked))
    assert not [word for word in ("email", "private", "items") if word in text]


def test_a_star_and_a_whole_row_lack_a_hidden_column(shop, masked):
    run = tool_for(masked)
    assert run("SELECT * FROM customers").seen.columns == ("id", "name", "country")
    assert values(run("SELECT customers.* FROM orders JOIN customers ON customers.id = buyer WHERE order_id = 10")) == [
        (1, "Ann", "USA")
    ]
    if shop.kind in ("postgres", "duckdb"):
        for query in ("SELECT c FROM customers c", "SELECT to_json(customers) FROM customers"):
            assert "Ann" in (text := run(query).seen.as_csv())
            assert "private" not in text
    assert "email" not in run("SELECT 1 /*! , email */ FROM customers").as_sent()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT email FROM customers",
        "SELECT upper(c.email) FROM customers AS c",
        'SELECT customers."email" FROM customers',
        "SELECT name FROM customers WHERE email LIKE 'a%'",
        "SELECT name FROM customers ORDER BY email",
        "SELECT (SELECT max(email) FROM customers) FROM orders",
        "SELECT email FROM main.customers UNION SELECT email FROM public.customers",
        "WITH customers AS (SELECT * FROM customers) SELECT * FROM customers",
        "WITH items AS (SELECT * FROM items) SELECT * FROM items",
        "WITH RECURSIVE items AS (SELECT * FROM items UNION SELECT * FROM items) SELECT * FROM items",
        "SELECT * FROM (TABLE customers) t",
        "SELECT * FROM items",
        "SELECT * FROM information_schema.columns",
        "SELECT * FROM pg_stats",
        "SELECT * FROM pragma_table_info('customers')",
        "SELECT * FROM query_table('customers')",
        "SELECT query_to_xml('SELECT * FROM customers', true, true, '')",
        "SELECT 1 WHERE (1, 'Ann', 'ann@private.example', 'USA') IN customers",
    ],
)
def test_what_is_hidden_cannot_be_reached(masked, query):
    with pytest.raises(QueryError) as raised:
        wait(TableAccess(masked, CAPABLE).read(query))
    assert "private" not in str(raised.value) or "private" in query


def test_sqlite_does_not_answer_with_the_name_of_a_hidden_column(sqlite):
    with pytest.raises(QueryError, match="no such column"):
        tool_for(sqlite.given(hide="email"))('SELECT "email" FROM customers')


def test_the_databases_own_functions_are_refused_only_when_something_is_hidden(postgres):
    postgres.execute(
        "CREATE FUNCTION contact(int) RETURNS text AS 'SELECT email FROM customers WHERE id = $1' LANGUAGE sql"
    )
    assert values(tool_for(postgres.given())("SELECT contact(1)")) == [("ann@private.example",)]
    for query in ("SELECT contact(1)", "SELECT (1).contact"):
        with pytest.raises(QueryError, match="contact is not available"):
            tool_for(postgres.given(hide=["email"]))(query)


def test_without_samples_no_view_holds_a_value(shop):
    frame = pd.DataFrame({"city": ["Oslo", "Oslo"], "size": [7123, 7456]})
    text = every_view({"shop": Data(shop.source, samples=False), "towns": Data(frame, samples=False)})
    assert "REFERENCES customers(id)" in text
    assert "size BIGINT" in text
    assert not [value for value in ("Ann", "USA", "private", "500", "2024", "Oslo", "7123") if value in text]


def test_a_frame_or_a_file_hides_columns_too(tmp_path):
    (path := tmp_path / "staff.csv").write_text("name,salary\nAnn,7123\n")
    context = load({"staff": Data(path, hide=["staff.salary"], notes="Part-timers are left out.")})
    assert context["staff"].columns == ["name"]
    assert "Part-timers are left out." in (text := every_view(context))
    assert "7123" not in text


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        ({"hide": ["emial"]}, "no such column. Did you mean 'email'"),
        ({"hide": ["orders.email"]}, "no such column"),
        ({"tables": ["customer"]}, "no such table. Did you mean 'customers'"),
        ({"tables": []}, "Nothing is left"),
    ],
)
def test_a_name_that_matches_nothing_is_an_error(sqlite, limits, said):
    with pytest.raises(ValueError, match=said):
        sqlite.given(**limits)


@pytest.mark.parametrize(
    "value", [URL, f" {URL}\n", Path(URL), {"url": URL}, f"mysql://me:{PASSWORD} x@127.0.0.1/shop"]
)
def test_a_bare_url_is_refused_and_not_shown(value, server):
    with pytest.raises(ValueError, match=r'context=\{"db": Data\(url\)\}') as raised:
        team_of(server).run("Go", context={"db": value})
    assert PASSWORD not in str(raised.value)
    assert not server.requests


def test_no_error_shows_the_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for source in (
            f"postgresql://me:{PASSWORD}@{address}/shop",
            f"mysql://me@{address}/shop?password={PASSWORD}",
            f"postgresql://me:p@{PASSWORD}@{address}/shop",
            f"postgresql://me:{PASSWORD}",
            f"nosuch://me:{PASSWORD}@{address}/shop",
            f"host=127.0.0.1 password={PASSWORD}",
        ):
            with pytest.raises((ValueError, ImportError)) as raised:
                load({"shop": (data := Data(source))})
            assert PASSWORD not in "".join(traceback.format_exception(raised.value)) + repr(data) + repr(vars(data))


def test_nothing_that_a_run_leaves_holds_the_password(served, server, tmp_path):
    calls = sql("SELECT count(*) AS n FROM orders"), sql("SELECT nothing FROM orders")
    run = analysed(server, "There are 6.", *calls, context={"shop": Data(served.source)}, cache=tmp_path / "cache")
    for name in ("run.json", "run.html", "run.ipynb"):
        run.save(tmp_path / name)
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    left = repr([files, run._repr_mimebundle_(), [request.prompt for request in server.requests], pickle.dumps(run)])
    assert "orders" in left
    assert sqlalchemy.make_url(served.source).password not in left
