"""Whether slow plain tools overlap, and how soon an interrupt gets past them: python -m benchmarks.tool_overlap

Sixteen agents each make one call of a function that blocks for 0.5 s. The model takes no time.
"""

import os
import signal
import statistics
import threading
import time

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.testing import CallTool, FakeModel

AGENTS = 16
SECONDS = 0.5
ROUNDS = 7


def slow() -> str:
    time.sleep(SECONDS)
    return "slept"


def reply(request):
    last = request.messages[-1]
    return last["content"] if last["role"] == "tool" else CallTool("slow", {})


def whole_run(team):
    began = time.perf_counter()
    assert team.run("Go.").answer.count("slept") == AGENTS
    return time.perf_counter() - began


def after_an_interrupt(team):
    sent = []

    def interrupt():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(SECONDS / 2, interrupt).start()
    try:
        team.run("Go.")
    except KeyboardInterrupt:
        return time.perf_counter() - sent[0]
    raise AssertionError("The run ended before the interrupt.")


def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    team = Team([Agent(f"Agent {number}", tools=[slow]) for number in range(AGENTS)], "ConcurrentWorkflow")
    with FakeModel(reply):
        runs = [whole_run(team) for _ in range(ROUNDS)]
        stops = [after_an_interrupt(team) for _ in range(ROUNDS)]
    middle = statistics.median(runs)
    print(f"{AGENTS} calls of {SECONDS} s: median {middle:.3f} s, worst {max(runs):.3f} s")
    print(f"Median over one call: {middle / SECONDS:.2f}")
    print(f"From an interrupt to the return: worst {max(stops):.3f} s")


if __name__ == "__main__":
    main()
