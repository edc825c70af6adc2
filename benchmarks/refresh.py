"""A refresh against its own queries, and a long report against a short one: python -m benchmarks.refresh [SCALE]

The queries' own time is that of DuckDB in this process, on one thread as ours run. A refresh is timed whole, with the
start of its query process. Each time is the least of several turns. A SCALE below 1 shrinks the tables.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from autoswarm_nb.core import Agent, Run, Team
from autoswarm_nb.testing import CallTool, FakeModel

QUERIES = [
    "SELECT region, sum(revenue) AS total FROM orders GROUP BY 1 ORDER BY 1",
    "SELECT segment, avg(revenue) AS mean FROM orders JOIN customers USING (customer_id) GROUP BY 1 ORDER BY 1",
    "SELECT region, median(revenue) AS middle, count(DISTINCT customer_id) AS buyers FROM orders GROUP BY 1 ORDER BY 1",
    "SELECT customer_id, sum(revenue) AS spent FROM orders WHERE region = 'West' GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
]
CHART = "SELECT date_trunc('month', day) AS month, sum(revenue) AS total FROM orders GROUP BY 1 ORDER BY 1"
CUSTOMERS = 5_000


def tables(rows, seed):
    random = np.random.default_rng(seed)
    orders = {
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(730, size=rows), "D"),
        "region": pd.Categorical.from_codes(random.integers(4, size=rows), ["East", "North", "South", "West"]),
        "customer_id": random.integers(CUSTOMERS, size=rows),
        "revenue": random.gamma(2, 50, rows).round(2),
    }
    customers = {"customer_id": range(CUSTOMERS), "segment": random.choice(["Home", "Office"], CUSTOMERS)}
    return {"orders": pd.DataFrame(orders), "customers": pd.DataFrame(customers)}


def conversation(calls):
    """A question for each call. Each answer quotes a row of its result, and a number that has no source."""

    def reply(request):
        last = request.messages[-1]
        return f"It is {last['content'].splitlines()[2]}, or 98,765." if last["role"] == "tool" else waiting.pop(0)

    waiting = list(calls)
    with FakeModel(reply):
        run = Team([Agent("Analyst")]).run("What of it?", context=tables(2_000, seed=0))
        while waiting:
            run = run.ask("And then?")
    return run


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def time_one_refresh(path, rows):
    """In a process of its own, as when it is scheduled."""
    data, run = tables(rows, seed=1), Run.load(path)
    with duckdb.connect(config={"threads": 1}) as connection:
        for name, frame in data.items():
            connection.register(name, frame)
        own = min(seconds(lambda: [connection.sql(query).df() for query in [*QUERIES, CHART]]) for _ in range(2))
    print(own, *(seconds(lambda: run.refresh(data, write=False)) for _ in range(2)))


def time_a_report(path, turns):
    """Of the saved run's four queries, asked over and over."""
    saved = json.loads(path.read_text("utf-8"))
    saved["turns"] = [saved["turns"][number % len(QUERIES)] for number in range(turns)]
    (longer := path.with_name("longer.json")).write_text(json.dumps(saved), "utf-8")
    run = Run.load(longer)
    return seconds(lambda: run.save(path.with_name("report.html")))


def main(scale):
    with tempfile.TemporaryDirectory() as folder:
        calls = [CallTool("sql", {"query": query}) for query in QUERIES]
        drawing = CallTool("chart", {"query": CHART, "kind": "line", "x": "month", "y": "total"})
        conversation([*calls, drawing]).save(path := Path(folder, "run.json"))
        print("| Rows | Queries | Allowed | First refresh of a process | Later ones |\n|--:|--:|--:|--:|--:|")
        for rows in (int(size * scale) for size in (10_000, 190_000, 2_000_000, 10_000_000)):
            command = [sys.executable, "-m", "benchmarks.refresh", str(path), str(rows)]
            turns = [subprocess.check_output(command, text=True).split() for _ in range(2)]
            own, first, later = (min(map(float, column)) for column in zip(*turns, strict=True))
            print(f"| {rows:,} | {own:.2f} s | {1.2 * own + 1:.2f} s | {first:.2f} s | {later:.2f} s |", flush=True)

        few, many = (min(time_a_report(path, turns) for _ in range(5)) for turns in (30, 100))
        print(f"\nA report of 30 turns takes {few:.2f} s, and one of 100 takes {many:.2f} s: {many / few:.1f} times.")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        time_one_refresh(sys.argv[1], int(sys.argv[2]))
    else:
        main(float(sys.argv[1]) if sys.argv[1:] else 1)
