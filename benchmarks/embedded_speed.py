"""Time the README's task on an embedded model, against llama.cpp's own count of its prefill and decode time.

python benchmarks/embedded_speed.py [--model local/3b] [TASK]
"""

from __future__ import annotations

import time

STARTED = time.perf_counter()

import argparse  # noqa: E402 - the imports are part of the wait
import urllib.request  # noqa: E402

import psutil  # noqa: E402

from autoswarm_nb.core import AutoSwarmBuilder  # noqa: E402
from autoswarm_nb.core.api.builder import design_job  # noqa: E402
from autoswarm_nb.core.base import loop  # noqa: E402
from autoswarm_nb.core.models.local import catalog, server  # noqa: E402
from autoswarm_nb.core.record import events  # noqa: E402

TASK = "Our subscription churn rose from 3% to 5% after a price increase. What should we investigate first?"


def counters(address: server.Address) -> dict[str, float]:
    url = address.api_base.removesuffix("/v1") + "/metrics"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {address.api_key}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        lines = [line.split() for line in response.read().decode().splitlines() if line.startswith("llamacpp:")]
    return {name.removeprefix("llamacpp:"): float(value) for name, value in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default=TASK)
    parser.add_argument("--model", default="local/3b")
    options = parser.parse_args()
    source = catalog.find(options.model)
    if not source.path.exists():
        parser.error(f"Run {options.model} once first, so that its download is not timed.")

    def address() -> server.Address:
        return loop.wait(loop.submit(server.server_for(source.path, catalog.CONTEXT_WINDOW).address(source)))

    address()
    loaded = time.perf_counter() - STARTED
    first_text: dict[events.Place, float] = {}

    def note(event: events.Event) -> None:
        if isinstance(event, events.TextArrived):
            first_text.setdefault(event.place, time.perf_counter() - STARTED)

    builder = AutoSwarmBuilder(model_name=options.model, additional_llm_args={"seed": 1})
    job = design_job(builder, options.task, execute=True)
    job.run.log.subscribe(note)
    job.start().result()
    wall = time.perf_counter() - STARTED

    count = counters(address())
    prefill, decode = count["prompt_seconds_total"], count["tokens_predicted_seconds_total"]
    read, written = count["prompt_tokens_total"], count["tokens_predicted_total"]
    run, own = job.run, prefill + decode
    boss, first_agent, *_ = first_text.values()
    print(f"{run.answer}\n")
    print(f"Calls                        {run.usage.calls}")
    print(f"Wall time                    {wall:.1f} s, of which import and model load {loaded:.1f} s")
    print(f"Prefill                      {prefill:.1f} s, {read:.0f} tokens at {read / prefill:.1f}/s")
    print(f"Decode                       {decode:.1f} s, {written:.0f} tokens at {written / decode:.1f}/s")
    print(f"Prompt tokens reused         {run.usage.input_tokens - read:.0f} of {run.usage.input_tokens}")
    print(f"Wall / (prefill + decode)    {wall / own:.3f} from a cold start, {(wall - loaded) / own:.3f} once loaded")
    print(f"First text                   {boss:.1f} s from the boss, {first_agent:.1f} s from an agent")
    print(f"The server's memory          {psutil.Process().children()[0].memory_info().rss / 2**30:.1f} GiB")


if __name__ == "__main__":
    main()
