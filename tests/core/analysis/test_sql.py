import asyncio
import enum

import numpy as np
import pandas as pd
import psutil
import pytest

from autoswarm_nb.core import Budget, BudgetExceeded
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql import running, sandbox
from autoswarm_nb.core.analysis.sql.query import QueryError
from autoswarm_nb.core.base import loop
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.bulk.helpers import cells, query, team_of
from tests.support.server import Say

T = {"t": pd.DataFrame({"n": range(1000), "kind": ["a", "b"] * 500})}
ENDLESS = "SELECT sum(hash(a.n + b.range)) FROM t a, range(1000000000000) b"
not_in_the_context = pd.DataFrame({"secret": [1]})


def test_a_result_is_csv():
    assert query(T, "select kind, sum(n) AS total from t group by 1 order by 1;") == "kind,total\na,249500\nb,250000"
    assert query(T, "FROM t LIMIT 0") == "n,kind\n[No rows]"
    assert cells(T, "WITH x AS (FROM range(3)) SELECT count(*), NULL FROM x -- three") == [["3", "NULL"]]
    assert cells(T, "DESCRIBE t")[0][:2] == ["n", "BIGINT"]


@pytest.mark.parametrize(
    "text",
    [
        "DROP VIEW t",
        "DELETE FROM t",
        "CREATE TABLE u AS FROM t",
        "SET threads = 4",
        "SELECT 1; SELECT 2",
        "",
        "LOAD json",
    ],
)
def test_only_one_select_runs(text):
    with pytest.raises(QueryError, match="exactly one SELECT"):
        query(T, text)


def test_files_variables_and_settings_are_out_of_reach(tmp_path):
    (path := tmp_path / "other.csv").write_text("a\nhunter2\n")
    for text in (
        f"FROM '{path}'",
        f"FROM read_text('{path}')",
        f"COPY t TO '{tmp_path / 'out.csv'}'",
        "FROM not_in_the_context",
        "SELECT (SELECT count(*) FROM duckdb_settings())",
        "FROM pg_settings",
        "SELECT current_setting('secret_directory')",
        "SELECT json_serialize_plan('SELECT current_setting(''secret_directory'')', optimize := true)",
    ):
        with pytest.raises(QueryError):
            query(T, text)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("small", "rows", "chars"), [(False, 200, 20_000), (True, 20, 1_500)])
def test_results_are_capped_and_say_so(small, rows, chars):
    lines = query(T, "FROM range(1000000000000)", small=small).splitlines()
    assert len(lines) == rows + 2
    assert lines[-1].startswith(f"[Only the first {rows} rows")
    wide = query(T, "SELECT repeat('x', 100000) FROM t", small=small)
    assert len(wide) <= chars
    assert wide.endswith("columns.]")


def sandboxes():
    return [child for child in psutil.Process().children() if "sandbox_child" in " ".join(child.cmdline())]


def test_one_huge_value_costs_only_the_query(monkeypatch):
    monkeypatch.setattr(sandbox, "QUERY_BYTES", 100_000_000)
    with pytest.raises(QueryError, match="too much memory"):
        query(T, "SELECT length(repeat(kind, 500000000)) FROM t WHERE n = 0")


def test_a_crash_or_an_endless_query_costs_only_the_query(server, monkeypatch):
    assert cells(T, "SELECT count(*) FROM t") == [["1000"]]
    job = loop.submit(prepare(T, CAPABLE).tools[0](ENDLESS))
    server.wait_until(lambda: any(child.status() == psutil.STATUS_RUNNING for child in sandboxes()))
    for child in sandboxes():
        child.kill()
    with pytest.raises(QueryError, match="crashed"):
        loop.wait(job)
    monkeypatch.setattr(running, "QUERY_SECONDS", 0.05)
    with pytest.raises(QueryError, match=r"stopped after 0\.05 s"):
        query(T, ENDLESS)


def test_a_deadline_ends_the_query_itself(server):
    query(T, "SELECT 1")
    before = sandboxes()
    server.reply = lambda request: Say(tool_calls=[("sql", {"query": ENDLESS})])
    with pytest.raises(BudgetExceeded):
        team_of(server, budget=Budget(seconds=1)).run("Go", context=T)
    assert len(sandboxes()) == len(before) - 1


def test_a_frame_of_the_users_own_classes_reaches_the_sandbox():
    class Mine(pd.DataFrame):
        _constructor = property(lambda self: Mine)

    class Size(enum.StrEnum):
        BIG = "big"

    frame = Mine({"size": pd.Series([Size.BIG], dtype=object)})
    frame.attrs["made by"] = lambda: None
    assert cells({"t": frame}, "FROM t") == [["big"]]


def test_parallel_queries_agree_to_the_last_digit_and_row():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"g": random.integers(0, 150, 500_000), "x": random.random(500_000) * 1e9})
    [tool] = prepare({"t": frame}, CAPABLE).tools
    text = "SELECT g, sum(x), approx_quantile(x, 0.5), random() FROM t GROUP BY g"

    async def many():
        return await asyncio.gather(*(tool(text) for _ in range(6)))

    assert {output.text for output in loop.wait(loop.submit(many()))} == {query({"t": frame.copy()}, text)}


def test_an_error_goes_back_to_the_agent(server):
    def reply(request):
        last = request.messages[-1]
        if last["role"] == "user":
            return Say(tool_calls=[("sql", {"query": "SELECT max(m) FROM t"})])
        return Say(tool_calls=[("sql", {"query": "SELECT max(n) FROM t"})]) if "Error" in last["content"] else "999"

    server.reply = reply
    wrong, right = team_of(server).run("Largest?", context=T).steps[0].tool_calls
    assert '"m" not found' in wrong.error
    assert right.result == "max(n)\n999"
