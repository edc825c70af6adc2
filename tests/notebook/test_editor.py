"""The editor's widgets, driven from Python. tests/browser drives them with a mouse and a keyboard."""

import json

import pytest

from autoswarm_nb import Agent, Team
from autoswarm_nb.notebook.editor import Editor
from autoswarm_nb.notebook.output import close
from tests.support.scripts import agents
from tests.support.server import KEY


@pytest.fixture
def editor(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    editor = Editor(Team(agents(server, "A", "B", "C", kind=Agent), name="My desk"))
    yield editor
    close(editor.box)


def names(editor):
    return [agent.name for agent in editor.team.agents]


def test_opening_changes_nothing(server):
    roster = agents(server, "A", "B", kind=Agent, temperature=None)
    team = Team(roster, "AgentRearrange", flow="a->b")
    before = dict(vars(team))
    close(Editor(team).box)
    assert vars(team) == before


def test_edits_go_into_the_team_and_not_into_agents_that_others_share(editor):
    original, card = editor.team.agents[0], editor.cards[0]
    card.name.value, card.prompt.value, card.temperature.value = "Ann ", "Be brief.", "0,2"
    editor.architecture.value, editor.loops.value = "RoundRobin", 2
    team, edited = editor.team, editor.team.agents[0]
    assert (edited.name, edited.system_prompt, edited.temperature) == ("Ann", "Be brief.", 0.2)
    assert (team.architecture, team.max_loops, original.name) == ("RoundRobin", 2, "A")
    assert "Ann" in editor.outline.value


def test_add_move_and_remove(editor, server):
    editor.add.click()
    editor.cards[3].up.click()
    editor.cards[0].down.click()
    editor.cards[0].remove.click()
    assert names(editor) == ["A", "Agent 4", "C"]
    assert editor.team.run("Hi").usage.calls == server.usage.calls == 3


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("name", "b", "Duplicate"),
        ("name", " ", "blank"),
        ("model", "", "blank"),
        ("model", "local/7b", "local/"),
        ("temperature", "<b>hot", "&lt;b&gt;hot"),
        ("temperature", "nan", "from 0 to 2"),
    ],
)
def test_an_invalid_edit_keeps_both_the_team_and_the_typed_text(editor, field, typed, message):
    before, widget = list(editor.team.agents), getattr(editor.cards[0], field)
    valid, widget.value = widget.value, typed
    editor.cards[2].prompt.value = "Typed meanwhile"
    assert (editor.team.agents, widget.value) == (before, typed)
    assert message in editor.message.value
    assert (editor.run.disabled, editor.save.disabled) == (True, True)
    widget.value = valid
    assert (editor.team.agents[2].system_prompt, editor.message.value) == ("Typed meanwhile", "")


def test_a_key_stays_with_its_provider(editor):
    card = editor.cards[0]
    card.model.value = "claude-sonnet-4-6"
    assert editor.team.agents[0].llm_args == {}
    assert "not sent" in editor.message.value
    card.model.value = "openai/other"
    assert editor.team.agents[0].llm_args["api_key"] == KEY


def test_the_flow_follows_the_roster(editor):
    editor.architecture.value = "AgentRearrange"
    assert editor.team.flow == "A -> B -> C"
    editor.flow.value = "A, B -> C"
    for typed in ("", "A", "Al"):
        editor.cards[1].name.value = typed
    editor.cards[0].remove.click()
    editor.add.click()
    assert editor.team.flow == editor.flow.value == "Al -> C -> Agent 3"
    editor.flow.value = "Al -> Nobody"
    editor.cards[0].prompt.value = "Changed"
    assert (editor.team.flow, editor.flow.value) == ("Al -> C -> Agent 3", "Al -> Nobody")


def test_a_change_made_elsewhere_is_not_overwritten(editor):
    editor.team.agents[0].system_prompt = "From another cell"
    editor.cards[1].name.value = "Bea"
    assert (editor.team.agents[0].system_prompt, names(editor)) == ("From another cell", ["A", "B", "C"])
    assert "team.edit() again" in editor.message.value


def test_save_asks_before_it_replaces_a_file_that_it_did_not_write(editor, tmp_path):
    file = tmp_path / "my-desk.json"
    file.write_text("precious")
    editor.save.click()
    assert (file.read_text(), editor.save.description) == ("precious", "Replace")
    editor.path.value = "other.json"
    assert editor.save.description == "Save"
    editor.path.value = file.name
    editor.save.click()
    editor.save.click()
    editor.name.value = "Renamed"
    editor.save.click()
    assert json.loads(file.read_text())["name"] == "Renamed"
    assert KEY not in file.read_text()


@pytest.mark.parametrize("path", ["", "taken/team.json"])
def test_a_save_that_fails_says_so(editor, tmp_path, path):
    (tmp_path / "taken").touch()
    editor.path.value = path
    editor.save.click()
    assert "Not saved" in editor.message.value


def test_run_needs_a_task(editor, server):
    editor.run.click()
    assert "The task is blank" in editor.message.value
    assert server.usage.calls == 0


def test_there_is_no_editor_outside_a_notebook(editor):
    with pytest.raises(RuntimeError, match="needs a notebook"):
        editor.team.edit()


def test_run_and_close_leave_static_outputs_and_no_widget(kernel):
    cell = kernel.ok("team = Team(agents('A', 'B'), task='Hi')\nteam.edit()")
    kernel.click("Run")
    kernel.until(lambda: "B says so" in cell.outputs[1].get("text/html", ""))
    kernel.click("Close")
    kernel.until(lambda: not kernel.widgets)
    assert [set(output) for output in cell.outputs] == [{"text/html", "text/plain"}] * 2


def test_a_lookup_that_escalates_is_edited_and_keeps_its_examples(kernel):
    kernel.ok("""
        from autoswarm_nb.notebook.editor import Editor
        team = Team([], examples=[{"task": "a", "answer": "b"}], escalate=Team(agents("Clerk")))
        editor = Editor(team)
        editor.name.value = "Renamed"
        editor.add.click()
    """)
    state = "(team.name, len(team.examples), team.escalate.agents[0].name, team.agents[0].model_name)"
    assert kernel.value(state) == ("Renamed", 1, "Clerk", "openai/mock")
