"""Our own workloads against one loopback server: map, a replayed cell, rendering and the size of a design request.

python -m benchmarks.workloads
"""

import json
import os
import tempfile
import time
from statistics import median

from dask.distributed import Client, LocalCluster
from jupyter_client.manager import start_new_kernel

from autoswarm_nb import Agent, Team
from autoswarm_nb.core.models.wire.litellm_setup import start_import
from autoswarm_nb.testing import FakeModel

from .contenders import MODEL, with_autoswarm
from .peers import fast_server, stats

CONCURRENCY = 64


def timed(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def map_utilisation(server, client=None):
    """The requests that the server held, on average from the call to its return, as a share of max_concurrency."""
    team = with_autoswarm.team(f"{server}/200/v1", 3, max_concurrency=CONCURRENCY)
    team.map([{"n": n} for n in range(200)], "Warm up {n}", client=client)
    stats(server)
    seconds = timed(lambda: team.map([{"n": n} for n in range(2000)], "Row {n}", client=client))
    served = stats(server)
    assert served["calls"] == 6000, served["calls"]
    return served["busy_seconds"] / seconds / CONCURRENCY


def replayed_cell(server):
    """A replayed five-agent cell in a real kernel, display included, over one live call at 200 ms."""
    with tempfile.TemporaryDirectory() as cache:
        manager, client = start_new_kernel(env=os.environ | {"AUTOSWARM_CACHE_DIR": cache})

        def cell(code):
            reply = client.execute_interactive(code, output_hook=lambda message: None)
            assert reply["content"]["status"] == "ok", reply["content"]

        try:
            cell(
                f"%load_ext autoswarm_nb\nfrom {with_autoswarm.__name__} import team\nfive = team('{server}/200/v1', 5)"
            )
            cell(magic := "%%autoswarm --team five\nSay something short.")
            stats(server)
            replay = median(timed(lambda: cell(magic)) for _ in range(9))
            assert stats(server)["calls"] == 0
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    live = with_autoswarm.chain(f"{server}/200/v1", 1)
    return replay / median(timed(live) for _ in range(5))


def render_seconds(paragraphs):
    text = "A **finding** with `code` and a figure of $12, in a sentence of ordinary length.\n\n" * paragraphs
    with FakeModel(lambda request: text):
        run = Team([Agent(f"agent-{number}") for number in range(100)], "ConcurrentWorkflow").run("x")
    return median(timed(run._repr_mimebundle_) for _ in range(3))


def design_tokens(server):
    with_autoswarm.designs(f"{server}/0/v1", 1)()
    body = stats(server)["last"]
    text = "".join(message["content"] for message in body["messages"]) + json.dumps(body["response_format"])
    return start_import().result().token_counter(model=MODEL, text=text)


def main():
    with fast_server() as server:
        print(f"map, share of max_concurrency in use: {map_utilisation(server):.0%} (target 85%)")
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            print(f"the same on Dask with 2 workers: {map_utilisation(server, client):.0%}")
        print(f"replayed cell / one live call: {replayed_cell(server):.2f} (target below 1)")
        base = render_seconds(5)
        ratios = ", ".join(f"{size}x the text takes {render_seconds(5 * size) / base:.1f}x" for size in (10, 100))
        print(f"rendering 100 steps: {ratios} (linear or better)")
        print(f"design request: {design_tokens(server)} tokens (target 1,245)")


if __name__ == "__main__":
    main()
