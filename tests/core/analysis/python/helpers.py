import asyncio

import pandas as pd

from autoswarm_nb.core import Agent, Python, Team
from autoswarm_nb.core.analysis.python import process
from autoswarm_nb.core.base import loop
from autoswarm_nb.testing import CallTool, FakeModel

PLANTS = pd.DataFrame({"plot": list("aaaabbbb"), "height": [4.17, 5.58, 5.18, 6.11, 6.31, 7.12, 6.54, 7.5]})
MEAN = 'print("mean:", round(plants["height"].mean(), 5))'


def coding(answer, *codes):
    """A model that runs each piece of code in turn, and then answers."""

    def reply(request):
        done = sum(message["role"] == "tool" for message in request.messages)
        return CallTool("python", {"code": codes[done]}) if request.tools and done < len(codes) else answer

    return FakeModel(reply)


def team(approve=None, **settings):
    return Team([Agent("Analyst", tools=[Python(approve=approve)])], **settings)


def analysed(answer, *codes, task="How tall are the plants?", context=None, **settings):
    with coding(answer, *codes):
        return team(**settings).run(task, context={"plants": PLANTS} if context is None else context)


def doubts(run):
    return [doubt.text for doubt in run.doubts]


def last_call(run):
    return run.steps[-1].tool_calls[-1]


def on_the_loop(work):
    return loop.wait(loop.submit(work))


def printing(monkeypatch, *texts, why_unconfined="", **outcome):
    """Stands in for the process, which takes a second to start. Returns each piece of code, and if it was confined."""
    ran = []

    async def run(imports, code, frames, *, confined):
        ran.append((code, confined))
        return process.Outcome(printed=texts[min(len(ran), len(texts)) - 1], **outcome)

    monkeypatch.setattr(process, "run", run)
    monkeypatch.setattr(process, "why_unconfined", lambda: asyncio.sleep(0, why_unconfined))
    return ran
