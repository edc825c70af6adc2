"""The magic and the command read one table, so they take, refuse and send the same."""

import json
import shlex
from pathlib import Path

import pytest

from autoswarm_nb import Agent, Team
from autoswarm_nb.cli import arguments, main
from autoswarm_nb.core.api.options.table import OPTIONS, options_in
from autoswarm_nb.core.models.local.default import default_embedded_model
from autoswarm_nb.notebook.magic import line
from autoswarm_nb.testing import FakeModel
from tests.support.paths import ROOT
from tests.support.scripts import agents
from tests.support.server import KEY

SAMPLES = {
    "model": ("openai/x", "openai/x"),
    "architecture": ("roundrobin", "RoundRobin"),
    "max_agents": ("3", 3),
    "max_loops": ("2", 2),
    "data": ("a.csv", ("a.csv",)),
    "max_calls": ("0", 0),
    "max_usd": ("$0.50", 0.5),
    "target": ("90%", 0.9),
    "pack": ("20", 20),
    "llm_args": ("seed=7", (("seed", 7),)),
}
NEEDED_WITH = {
    "--expected": ["--map", "rows.csv"],
    "--target": ["--map", "rows.csv", "--expected", "topic"],
    "--themes": ["--map", "rows.csv"],
    "--pack": ["--map", "rows.csv"],
    "--match": ["--map", "rows.csv"],
    "--refresh": ["--with", "a.csv"],
    "--title": ["--save", "report.html"],
}
SHARED = [(flag, option) for option in OPTIONS.values() if option.only is None for flag in option.flags]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    def call(typed):
        try:
            code = main(shlex.split(typed))
        except SystemExit as stop:
            code = stop.code
        return code, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOCK_KEY", KEY)
    return call


@pytest.fixture
def saved_team(server, tmp_path):
    Team(agents(server, "A", "B", kind=Agent)).save(tmp_path / "team.json")


@pytest.mark.parametrize(("flag", "option"), SHARED, ids=[flag for flag, _ in SHARED])
def test_both_read_every_shared_option_alike(flag, option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "word").touch()
    text, value = SAMPLES.get(option.attribute, ("word", "word")) if option.placeholder else (None, True)
    words = [flag, text] if text else [flag]
    words += NEEDED_WITH.get(flag, [])
    in_a_cell = line.parse(shlex.join(words), {})
    assert getattr(in_a_cell, option.attribute) == value
    assert arguments.parse(["Hi", *words])[0] == in_a_cell


def test_only_what_needs_a_notebook_or_a_terminal_is_not_shared(command):
    own = {option.flags[-1]: option.only for option in OPTIONS.values() if option.only}
    assert own == {
        **dict.fromkeys(["--out", "--tool", "--schema", "--raw", "--background"], "a cell"),
        **dict.fromkeys(["--json", "--cache"], "the command"),
    }
    assert command("Hi --tool f") == (2, "autoswarm: Only a cell takes --tool.\n")
    with pytest.raises(ValueError, match="Only the command takes --json"):
        line.parse("--json", {})


@pytest.mark.parametrize(
    ("typed", "code", "words"),
    [
        *((f"{flag} ' '", 1, f"{flag} needs a value") for flag, o in SHARED if o.placeholder and flag[1] == "-"),
        ("--max-agents 5000", 1, "--max-agents must be a whole number from 1 to 1000, not 5000."),
        ("--max-loops many", 1, "--max-loops must be a whole number from 1 to 100, not 'many'."),
        ("--max-calls -1", 1, "whole number of at least 0"),
        ("--max-usd inf", 1, "amount of dollars"),
        ("-a Sequential", 1, "Did you mean 'SequentialWorkflow'?"),
        ("--llm-arg timeout", 1, "takes NAME=VALUE"),
        (f"--llm-arg api_key={KEY}", 1, "takes no key"),
        (f"--api-key {KEY}", 2, "never typed"),
        (f"--api-key={KEY}", 2, "never typed"),
        (f"--api-key-name {KEY}", 1, "never typed"),
        ("--model openai/x --api-key-name MOCK_KYE", 2, "MOCK_KYE is not set. Did you mean 'MOCK_KEY'?"),
        ("--model local --api-key-name MOCK_KEY", 1, "needs no connection"),
        ("--frseh", 2, "Did you mean '--fresh'?"),
        ("--temperature 0.2", 2, "Use --llm-arg temperature=VALUE."),
        ("--timeout 5", 2, "Use --llm-arg timeout=VALUE."),
        ("--max-tokens=5", 2, "Use --llm-arg max_tokens=VALUE."),
        ("--expected topic", 2, "Add --map"),
        ("--map rows.csv -N", 2, "takes no -N"),
        ("--map rows.csv --save rows.csv", 1, "would replace rows.csv"),
        ("--team team.json --max-agents 2", 2, "Drop one"),
        ("--team team.json -c team.json", 2, "keeps the run's team"),
        ("-N --verify", 2, "no answer to save or verify"),
        ("-c team.json", 1, "it holds a team. Give it to --team."),
    ],
)
def test_both_refuse_a_mistake_in_the_same_words(kernel, server, command, saved_team, typed, code, words):
    Path("rows.csv").write_text("text\na\n")
    said = kernel.run(f"%%autoswarm {typed}\nHi").printed.removeprefix("UsageError: ")
    assert words in said
    assert KEY not in said
    assert command(f"Hi {typed}") == (code, f"autoswarm: {said}")
    assert server.requests == []


@pytest.mark.parametrize(
    ("typed", "calls"),
    [
        ("--model openai/mock -a RoundRobin --max-agents 2 --max-loops 2 --llm-arg seed=7", 5),
        ("--model openai/other --team team.json -a RoundRobin --max-loops 2", 4),
        ("--team team.json --with notes.txt --llm-arg temperature=0.1", 2),
    ],
)
def test_both_send_the_same_requests(kernel, server, command, saved_team, typed, calls):
    Path("notes.txt").write_text("The goal is 40.")
    typed += f" --api-base {server.url} --api-key-name MOCK_KEY"
    kernel.ok(f"%%autoswarm {typed}\nHi")
    assert command(f"Hi {typed}")[0] == 0
    sent = [(r.body["model"], r.messages, r.body.get("seed"), r.body.get("temperature")) for r in server.requests]
    assert (len(sent), sent[:calls]) == (2 * calls, sent[calls:])
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {KEY}"}


def test_fresh_makes_the_command_ask_again(server, command):
    typed = f"Hi --model {server.model} --api-base {server.url} --cache replies"
    calls = [command(f"{typed} {more}") and server.usage.calls for more in ("", "", "--fresh", "")]
    assert calls == [3, 3, 6, 6]


def test_the_command_continues_a_run_on_another_model(server, command):
    assert command(f"One --model {server.model} --api-base {server.url} --save run.json")[0] == 0
    code, err = command(f"Two -c run.json --model openai/other --api-base {server.url}")
    assert (code, err.splitlines()[0], server.requests[-1].body["model"]) == (0, "Model: openai/other", "other")


def test_a_team_from_ones_own_server_is_pointed_to_its_address(server, command, saved_team):
    code, err = command("Hi --team team.json")
    assert code == 1
    assert "A (openai/mock): if it runs on your own server, give its --api-base." in err
    assert command(f"Hi --team team.json --api-base {server.url}")[0] == 0


def test_a_teams_file_does_not_choose_where_the_commands_key_goes(server, command, saved_team):
    team = json.loads(Path("team.json").read_text())
    team["agents"][0]["model_name"] = "groq/llama"
    Path("team.json").write_text(json.dumps(team))
    with FakeModel(lambda request: "Hi") as model:
        code, err = command(f"Hi --team team.json --api-base {server.url} --api-key-name MOCK_KEY")
    assert (code, model.requests) == (1, [])
    assert "might not go to your --api-base" in err
    assert "--llm-arg custom_llm_provider=openai" in err


def test_a_connection_serves_the_hosted_agents_of_a_team_that_also_has_an_embedded_one(server, command):
    Team([Agent("A", model_name=default_embedded_model()), Agent("B", model_name=server.model)]).save("mixed.json")
    with FakeModel(lambda request: "Hi") as model:
        assert command(f"Hi --team mixed.json --api-base {server.url}")[0] == 0
    assert len(model.requests) == 2


def test_the_commands_help_and_manual_name_its_options(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    shown, manual = capsys.readouterr().out, (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [flag for option in options_in("the command") for flag in option.flags if flag not in shown] == []
    assert [option.flags for option in OPTIONS.values() if option.only and f"`{option.flags[-1]}" not in manual] == []
