"""A model reads the schema of its answer once: from the server where that shows it, and otherwise in the prompt."""

import json
from dataclasses import replace
from typing import Literal

import pytest

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.models import routes
from autoswarm_nb.testing import FakeModel
from tests.core.bulk.helpers import team_of
from tests.support.server import Say

Topic = Literal["billing", "delivery"]


@pytest.mark.parametrize(
    ("model", "address", "in_prompt", "was_in_prompt"),
    [
        ("gpt-5.4", None, False, False),
        ("gpt-5.4", "https://gateway.example/v1", False, True),
        ("azure/gpt-4o", "https://shop.example", False, True),
        ("gpt-5.4", "http://localhost:8080/v1", True, True),
        ("openai/mine", "https://gpu.example/v1", True, True),
        ("ollama_chat/llama3", None, True, False),
    ],
)
def test_the_prompt_has_the_labels_only_if_needed_and_old_replies_replay(
    model, address, in_prompt, was_in_prompt, monkeypatch, tmp_path
):
    agent = Agent(model_name=model, llm_args={"api_base": address} if address else {})
    fake = FakeModel(lambda request: {"answer": "billing"})
    route = replace(routes.resolve(model, agent.llm_args), model=fake)  # so that nothing is sent to the address
    then = replace(route, traits=replace(route.traits, shows_schema=not was_in_prompt))
    monkeypatch.setattr(routes, "resolve", lambda *given: then)
    Team([agent], cache=tmp_path / "old").run("A fee", schema=Topic)
    for path in (tmp_path / "old").iterdir():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"edition": 0}))

    monkeypatch.setattr(routes, "resolve", lambda *given: route)
    assert Team([agent], cache=tmp_path / "old").run("A fee", schema=Topic).usage.calls == 0
    Team([agent]).run("A fee", schema=Topic)
    assert str(fake.requests[-1].messages).count("delivery") == in_prompt


def test_a_server_that_refuses_schemas_gets_it_once_in_the_prompt(server):
    refusal = Say("response_format json_schema is not supported", status=400)
    server.reply = lambda request: refusal if request.schema else {"answer": "billing"}
    assert team_of(server).run("A fee", schema=Topic).answer == "billing"
    assert [str(request.messages).count("delivery") for request in server.requests] == [1, 1]
