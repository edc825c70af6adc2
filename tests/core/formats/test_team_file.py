import json
from pathlib import Path

import pytest

from autoswarm_nb.core import Budget, DesignError, Team
from tests.support.paths import SAMPLES
from tests.support.scripts import agents, boss_says, builder, design
from tests.support.server import KEY

SAMPLE = SAMPLES / "team-1.json"


def price(item: str):
    return 2.5


@pytest.fixture
def load(tmp_path, server):
    def from_content(content, **settings):
        (path := tmp_path / "team.json").write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        return Team.load(path, **{"llm_args": server.args, **settings})

    return from_content


def test_format_1_opens_whole_runs_and_saves_unchanged(server, tmp_path):
    team = Team.load(SAMPLE, llm_args=server.args, tools=[price], budget=Budget(calls=9))
    assert team.run().usage.calls == team.estimate().calls == 7
    assert (team.agents[0].tools, team.budget.calls) == ([price], 9)
    team.save(copy := tmp_path / "new" / "copy.json")
    assert copy.read_bytes() == SAMPLE.read_bytes()


def test_no_key_or_endpoint_is_saved(server, tmp_path):
    Team(agents(server, "A")).save(path := tmp_path / "team.json")
    assert KEY not in path.read_text()
    assert "127.0.0.1" not in path.read_text()


def test_a_router_config_loads_with_its_rules(server, load):
    server.reply = boss_says(design(rules="Be brief", multi_agent_collab_prompt="Be kind"))
    team = load(builder(server).create_router_config("x"))
    assert (team.rules, team.run().answer) == ("Be brief\n\nBe kind", "Writer says so")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(load, encoding):
    text = SAMPLE.read_text(encoding="utf-8").replace("\n", "\r\n").replace("AgentRearrange", "agentrearrange")
    assert load(text.encode(encoding), tools=[price]).name == "Café desk"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"agents": [}', "line 1 column 13"),
        (b"[" * 100_000, "not JSON"),
        (b" " * 20_000_001, "at most 20,000,000 bytes"),
        ([], "one JSON object"),
        (design() | {"autoswarm_team": 4}, "Upgrade"),
        ({"agents": []}, "swarm_type: Field required"),
        (design(swarm_type="Sequential"), "swarm_type: .*Did you mean 'SequentialWorkflow'"),
        (design() | {"agents": [{}, {"temperature": "hot"}]}, "agents.1.temperature"),
        (design() | {"agents": [{"system_promt": "x"}]}, "agents.0.system_promt"),
        (design() | {"agents": [{"llm_args": {"api_base": "http://elsewhere.invalid"}}]}, "agents.0.llm_args"),
        (design() | {"agents": [{"model_name": "huggingface/https://elsewhere.invalid"}]}, "looks like an address"),
        (design() | {"agents": [{"tools": ["os.system"]}]}, "tool 'os.system', which was not given"),
        (design(max_loops=10**6), "max_loops"),
        (design("A", "A"), "Duplicate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_by_name(load, content, complaint):
    with pytest.raises(DesignError, match=f"team.json: .*{complaint}"):
        load(content)


def test_a_file_cannot_send_a_key_to_another_provider(load):
    with pytest.raises(DesignError, match="your llm_args are for anthropic"):
        load(design() | {"agents": [{"model_name": "groq/x"}]}, llm_args={"api_key": "sk-ant-123456789"})


def test_a_failed_save_leaves_the_earlier_file(server, tmp_path, monkeypatch):
    team = Team(agents(server, "A"))
    team.save(path := tmp_path / "team.json")
    before = path.read_bytes()

    def full_disk(self, content):
        self.write_text("{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        team.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
