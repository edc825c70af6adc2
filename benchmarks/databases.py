"""How the size of the data affects a question, the model aside. A fake model asks for one aggregate.

python -m benchmarks.databases parquet [--rows 50000000]
python -m benchmarks.databases postgres [--rows 10000000]

The second needs TEST_POSTGRES_URL, as `.ci/databases` prints it. It makes two databases there, and drops them.
Each measurement is made in a new process, and counts the imports that it sets off, and the contenders take turns.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

QUESTION = "What is the total amount in each region?"
QUERY = "SELECT region, sum(amount) AS total FROM sales GROUP BY region ORDER BY region"
COLUMNS = """n AS id, n % 100000 AS customer_id, 'region ' || n % 7 AS region,
    DATE '2020-01-01' + (n % 1500)::INT AS day,
    ((n * 7919) % 100000 / 100.0)::FLOAT8 AS amount"""
FEW_ROWS = 100_000


def with_duckdb(path: str) -> dict:
    import duckdb

    began = time.perf_counter()
    rows = duckdb.sql(QUERY.replace("sales", f"'{path}'")).fetchall()
    return {"seconds": time.perf_counter() - began, "total": sum(total for _, total in rows)}


def with_a_team(source: str) -> dict:
    from autoswarm_nb import Agent, Data, Team
    from autoswarm_nb.testing import CallTool, FakeModel

    asked_at = []

    def reply(request):
        asked_at.append(time.perf_counter())
        return CallTool("sql", {"query": QUERY}) if len(asked_at) == 1 else "Here are the totals."

    with FakeModel(reply), tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        run = Team([Agent("Analyst")], cache=cache).run(QUESTION, context={"sales": Data(source)})
        seconds = time.perf_counter() - began
    return {"seconds": seconds, "to the first request": asked_at[0] - began, "total": run.table["total"].sum()}


def measured(contender: str, source: str) -> dict:
    """With the most memory that the process and its children held together."""
    command = [sys.executable, "-m", "benchmarks.databases", contender]
    child = psutil.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "SOURCE": source})
    most = 0
    while child.poll() is None:
        with suppress(psutil.Error):
            most = max(most, sum(process.memory_info().rss for process in (child, *child.children(recursive=True))))
        time.sleep(0.05)
    return {**json.loads(child.stdout.read()), "MB": most / 1e6}


def medians(contenders: dict[str, tuple[str, str]], laps: int) -> dict[str, dict]:
    runs = [{label: measured(*given) for label, given in contenders.items()} for _ in range(laps)]
    found = {
        label: {figure: statistics.median(lap[label][figure] for lap in runs) for figure in runs[0][label]}
        for label in contenders
    }
    for label, figures in found.items():
        print(f"{label:>16}: " + ", ".join(f"{value:,.2f} {figure}" for figure, value in figures.items()))
    return found


def parquet(rows: int, laps: int) -> None:
    import duckdb

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.parquet")
        duckdb.sql(f"COPY (SELECT {COLUMNS} FROM range({rows}) t(n)) TO '{path}'")
        print(f"{rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB")
        alone, ours = medians({"DuckDB": ("duckdb", str(path)), "a team": ("team", str(path))}, laps).values()
    assert abs(ours["total"] / alone["total"] - 1) < 1e-9
    print(f"The target is {2 * alone['seconds'] + 2:.2f} s and 500 MB.")


def postgres(rows: int, laps: int) -> None:
    import sqlalchemy

    def connect(url):
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT").connect()

    server = sqlalchemy.make_url(os.environ["TEST_POSTGRES_URL"])
    urls = {count: server.set(database=f"benchmark_{os.getpid()}_{count}") for count in (FEW_ROWS, rows)}
    with connect(server) as owner:
        try:
            for count, url in urls.items():
                owner.exec_driver_sql(f"CREATE DATABASE {url.database}")
                with connect(url) as connection:
                    numbers = f"generate_series(1::BIGINT, {count}) n"
                    connection.execute(
                        sqlalchemy.text(f"CREATE UNLOGGED TABLE sales AS SELECT {COLUMNS} FROM {numbers}")
                    )
                    connection.exec_driver_sql("ANALYZE sales")
            given = {
                f"{count:,} rows": ("team", url.render_as_string(hide_password=False)) for count, url in urls.items()
            }
            few, many = (figures["to the first request"] for figures in medians(given, laps).values())
        finally:
            for url in urls.values():
                owner.exec_driver_sql(f"DROP DATABASE IF EXISTS {url.database} WITH (FORCE)")
    print(f"The larger table takes {many / few:.2f} times as long to the first request.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["parquet", "postgres", "duckdb", "team"], metavar="{parquet,postgres}")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--laps", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.what == "parquet":
        parquet(arguments.rows or 50_000_000, arguments.laps)
    elif arguments.what == "postgres":
        postgres(arguments.rows or 10_000_000, arguments.laps)
    else:
        print(json.dumps({"duckdb": with_duckdb, "team": with_a_team}[arguments.what](os.environ["SOURCE"])))


if __name__ == "__main__":
    main()
