"""How the time and memory of `Team.map` grow with the rows: python benchmarks/map_scaling.py [ROWS ...]

One agent answers through a model that takes no time, so only the toolkit's own work is measured. Each size gets a new
process. Memory is the peak resident size during the map, over what the process held with the rows already loaded.
"""

import asyncio
import multiprocessing
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import psutil

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.testing import FakeModel

ANSWER_CHARS = 10


def measure(count):
    rows = pd.DataFrame({"text": [f"Ticket {number}: " + "my card has not come. " * 50 for number in range(count)]})
    process, finished = psutil.Process(), threading.Event()
    peak = 0

    async def reply(request):
        model.requests.clear()
        await asyncio.sleep(0)
        return request.messages[-1]["content"][10 : 10 + ANSWER_CHARS]

    def watch():
        nonlocal peak
        while not finished.wait(0.01):
            peak = max(peak, process.memory_info().rss)

    with FakeModel(reply) as model:
        team = Team([Agent("Labeller")])
        team.map(rows[:200], "Label: {text}")
        before = peak = process.memory_info().rss
        threading.Thread(target=watch).start()
        began = time.process_time()
        result = team.map(rows, "Label: {text}")
        seconds = time.process_time() - began
        finished.set()
    assert result.answer.notna().sum() == count
    return seconds, peak - before


def main(sizes):
    print("| Rows | CPU time | Per row | Against the first | Added memory | Per row |\n|---|---|---|---|---|---|")
    first = None
    for count in sizes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, memory = pool.submit(measure, count).result()
        first = first or seconds / count
        print(
            f"| {count:,} | {seconds:.1f} s | {seconds / count * 1e3:.2f} ms | {seconds / count / first:.2f}× "
            f"| {memory / 1e6:.1f} MB | {memory / count:.0f} B |"
        )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 10_000, 100_000])
