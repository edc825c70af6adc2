"""People have paid for their replies: a program that uses nothing new asks under the same keys as in the release.

A key is a digest of the messages, the schema, the tools, the sampling settings and the call's place in its run.
"""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal
from unittest import mock

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import Agent, AutoSwarmBuilder, SwarmType, Team
from autoswarm_nb.core.models import routes
from autoswarm_nb.core.models.protocol import Reply, ToolRequest
from tests.support.scripts import design, example

PINNED = Path(__file__).parents[1] / "samples" / "release-14fac83" / "cache-keys.json"
MODELS = {
    "hosted": ("gpt-5.4", {}),
    "server": ("openai/mine", {"api_base": "http://127.0.0.1:8000/v1", "seed": 7}),
    "own file": ("local//models/mine.gguf", {}),
    "local": ("local", {}),
}
TASK = "Why did revenue fall?"
ORDERS = {"quarter": ["Q2", "Q3"], "revenue": [120, 80]}


class Label(BaseModel):
    category: Literal["price", "service"]
    reason: str


def days_in_transit(order_id: int) -> int:
    """How many days ago the order was posted."""
    return 9


class Scripted:
    """Takes the place of the network, under a real route. It spoils its first reply to a task that says so."""

    def __init__(self):
        self.has_spoilt = False

    async def complete(self, request, on_text=None):
        if "Spoil" in request.messages[-1]["content"] and not self.has_spoilt:
            self.has_spoilt = True
            return Reply('{"wrong": 1}')
        if request.tools and request.messages[-1]["role"] != "tool":
            name = request.tools[0].name
            arguments = {"query": "SELECT sum(revenue) FROM orders"} if name == "sql" else {"order_id": 17}
            return Reply("", tool_calls=(ToolRequest("call_1", name, json.dumps(arguments)),))
        if request.schema is None:
            return Reply("Prices rose.")
        is_design = request.schema.get("title") in ("Design", "Roster")
        return Reply(json.dumps(design() if is_design else example(request.schema)))


class Program:
    def __init__(self, model_name, llm_args, cache):
        self.builder = partial(AutoSwarmBuilder, model_name=model_name, additional_llm_args=llm_args, cache=cache)
        self.agent = partial(Agent, model_name=model_name, llm_args=llm_args)
        self.team = partial(Team, cache=cache)

    def trio(self, architecture):
        agents = [self.agent(name, system_prompt=f"You are {name}.") for name in ("Ada", "Bo", "Cy")]
        return self.team(agents, architecture, flow="Ada, Bo -> Cy", rules="Be exact.", max_loops=2)


PROGRAMS = {
    "a design, then its run": lambda p: p.builder().design(TASK).run(),
    "a design with data and tools": lambda p: p.builder(max_agents=3).design(
        TASK, context={"orders": pd.DataFrame(ORDERS), "note": "In euros."}, tools=[days_in_transit]
    ),
    "a repaired design": lambda p: p.builder().design("Spoil this."),
    "a roster": lambda p: p.builder().run(TASK),
    "an execution": lambda p: p.builder().run(TASK, execute=True),
    "a batch": lambda p: p.builder().batch_run([TASK, "And costs?"]),
    "an arrangement": lambda p: p.builder().initialize_swarm_router([p.agent("Ada"), p.agent("Bo")], TASK),
    "a typed answer": lambda p: p.team([p.agent()]).run(TASK, schema=Label),
    "a repaired answer": lambda p: p.team([p.agent()]).run("Spoil this.", schema=Label),
    "a tool round": lambda p: p.team([p.agent(tools=[days_in_transit])]).run(TASK),
    "a query, then a typed answer": lambda p: p.team([p.agent()]).run(
        TASK, context={"orders": pd.DataFrame(ORDERS)}, schema=Label
    ),
    "a written prompt and a revision": lambda p: p.team([p.agent(auto_generate_prompt=True, max_loops=2)]).run(TASK),
    "a map": lambda p: p.team([p.agent()]).map(pd.DataFrame(ORDERS), "Label {quarter}: {revenue}", schema=Label),
    "a comparison": lambda p: p.team([p.agent("Ada"), p.agent("Bo")], rules="Be exact.").compare(
        [{"text": "Too dear.", "category": "price"}], "Label: {text}", expected="category", schema=Label
    ),
    **{name: lambda p, name=name: p.trio(name).run(TASK) for name in SwarmType.__args__},
}


def keys_of(model, program):
    resolve, scripted = routes.resolve, Scripted()
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.object(routes, "resolve", lambda *given: replace(resolve(*given), model=scripted)),
    ):
        PROGRAMS[program](Program(*MODELS[model], cache))
        return " ".join(sorted(path.stem[:8] for path in Path(cache).iterdir()))


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("model", MODELS)
def test_the_keys_are_those_of_the_release(model, program):
    assert keys_of(model, program) == json.loads(PINNED.read_text())[model][program]


if __name__ == "__main__":
    print(json.dumps({model: {name: keys_of(model, name) for name in PROGRAMS} for model in MODELS}, indent=1))
