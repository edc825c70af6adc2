"""The editor's widgets, driven from Python. tests/browser drives them with a mouse and a keyboard."""

import json

import pytest

from autoswarm_nb import Agent, Team
from autoswarm_nb.core.config.team import stages
from autoswarm_nb.core.engine import prompt
from autoswarm_nb.notebook.editor.editor import Editor
from autoswarm_nb.notebook.widgets.pane import close
from tests.support.scripts import agents
from tests.support.server import KEY, Say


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
    original, card = editor.team.agents[0], editor.form.cards[0]
    card.name.value, card.prompt.value, card.temperature.value = "Ann ", "Be brief.", "0,2"
    editor.form.header.architecture.value, editor.form.header.loops.value = "RoundRobin", 2
    team, edited = editor.team, editor.team.agents[0]
    assert (edited.name, edited.system_prompt, edited.temperature) == ("Ann", "Be brief.", 0.2)
    assert (team.architecture, team.max_loops, original.name) == ("RoundRobin", 2, "A")
    assert "Ann" in editor.form.outline.value


def test_add_move_and_remove(editor, server):
    editor.form.add.click()
    editor.form.cards[3].up.click()
    editor.form.cards[0].down.click()
    editor.form.cards[0].remove.click()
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
    before, widget = list(editor.team.agents), getattr(editor.form.cards[0], field)
    valid, widget.value = widget.value, typed
    editor.form.cards[2].prompt.value = "Typed meanwhile"
    assert (editor.team.agents, widget.value) == (before, typed)
    assert message in editor.message.value
    assert (editor.run.disabled, editor.file.save.disabled) == (True, True)
    widget.value = valid
    assert (editor.team.agents[2].system_prompt, editor.message.value) == ("Typed meanwhile", "")


def test_a_key_stays_with_its_provider(editor):
    card = editor.form.cards[0]
    card.model.value = "claude-sonnet-4-6"
    assert editor.team.agents[0].llm_args == {}
    assert all(said in editor.message.value for said in ("not sent", "api_base", "api_key"))
    card.model.value = "openai/other"
    assert editor.team.agents[0].llm_args["api_key"] == KEY


def test_the_flow_follows_the_roster(editor):
    editor.form.header.architecture.value = "AgentRearrange"
    assert editor.team.flow == "A -> B -> C"
    editor.form.header.flow.value = "A, B -> C"
    for typed in ("", "A", "Al"):
        editor.form.cards[1].name.value = typed
    editor.form.cards[0].remove.click()
    editor.form.add.click()
    assert editor.team.flow == editor.form.header.flow.value == "Al -> C -> Agent 3"
    editor.form.header.flow.value = "Al -> Nobody"
    editor.form.cards[0].name.value = "Alma"
    assert (editor.team.flow, editor.form.header.flow.value) == ("Al -> C -> Agent 3", "Alma -> Nobody")


@pytest.mark.parametrize(
    ("flow", "place", "button", "after"),
    [
        ("A -> B -> C", 1, "up", "B -> A -> C"),
        ("a, b → c → a", 2, "up", "A, C → B → A"),
        ("A -> B, C", 1, "remove", "A -> C"),
        ("A, B -> C", 1, "remove", "A -> C"),
        ("A -> B -> A -> C", 0, "remove", "B -> C"),
        ("A -> B -> C", 2, "remove", "A -> B"),
    ],
)
def test_the_flow_follows_a_move_or_a_removal(editor, flow, place, button, after):
    editor.form.header.architecture.value = "AgentRearrange"
    editor.form.header.flow.value = flow
    getattr(editor.form.cards[place], button).click()
    assert editor.team.flow == editor.form.header.flow.value == after


@pytest.mark.parametrize(("field", "keys"), [("temperature", ["2", "2.", "2.5"]), ("model", ["openai/moc", "o", ""])])
def test_a_value_on_the_way_to_an_invalid_one_does_not_stay(editor, field, keys):
    before = list(editor.team.agents)
    for typed in keys:
        getattr(editor.form.cards[0], field).value = typed
    assert editor.team.agents == before


def test_undo_takes_back_each_step_with_its_keys_and_tools(editor):
    def state():
        return [editor.team.architecture, editor.team.flow, [dict(vars(agent)) for agent in editor.team.agents]]

    def type_a_name():
        for typed in ("", "Z", "Zoe"):
            editor.form.cards[0].name.value = typed

    form, states = editor.form, []
    for step in (
        lambda: setattr(form.header.architecture, "value", "AgentRearrange"),
        type_a_name,
        form.add.click,
        lambda: form.cards[0].down.click(),
        lambda: setattr(form.cards[1].model, "value", "claude-sonnet-4-6"),
        lambda: form.cards[1].remove.click(),
    ):
        states.append(state())
        step()
        assert state() != states[-1]
    while states:
        editor.undo.click()
        assert state() == states.pop()
    assert ([card.name.value for card in form.cards], editor.undo.disabled) == (["A", "B", "C"], True)


def test_a_change_made_elsewhere_is_not_overwritten(editor):
    editor.team.agents[0].system_prompt = "From another cell"
    editor.form.cards[1].name.value = "Bea"
    assert (editor.team.agents[0].system_prompt, names(editor)) == ("From another cell", ["A", "B", "C"])
    assert "has followed" in editor.message.value
    editor.form.cards[1].name.value = "Bea"
    assert (editor.team.agents[0].system_prompt, names(editor)) == ("From another cell", ["A", "Bea", "C"])


def test_the_editor_follows_a_cell_at_once_and_comes_back_with_its_draft(kernel):
    kernel.ok("team = Team(agents('A', 'B'))\nteam.edit()")
    kernel.ok("team.agents += agents('Newcomer')")
    assert kernel.showing("You are Newcomer.")
    kernel.ok("team.agents.append('no agent')")
    assert kernel.showing("cannot be edited as it is")
    kernel.ok("team.agents.pop()\nteam.edit()")
    assert not kernel.showing("cannot be edited")
    kernel.click("Undo")
    assert kernel.value("[agent.name for agent in team.agents]") == ["A", "B"]
    kernel.click("Close")
    kernel.until(lambda: not kernel.widgets)


def test_save_asks_before_it_replaces_a_file_that_it_did_not_write(editor, tmp_path):
    file = tmp_path / "my-desk.json"
    file.write_text("precious")
    editor.file.save.click()
    editor.file.save.click()
    assert (file.read_text(), editor.file.is_asking) == ("precious", True)
    editor.file.keep.click()
    editor.file.replace.click()
    editor.file.save.click()
    editor.file.path.value = "other.json"
    assert (file.read_text(), editor.file.is_asking) == ("precious", False)
    editor.file.path.value = file.name
    editor.file.save.click()
    editor.file.replace.click()
    editor.form.header.name.value = "Renamed"
    editor.file.save.click()
    assert json.loads(file.read_text())["name"] == "Renamed"
    assert KEY not in file.read_text()


@pytest.mark.parametrize("path", ["", "taken/team.json"])
def test_a_save_that_fails_says_so(editor, tmp_path, path):
    (tmp_path / "taken").touch()
    editor.file.path.value = path
    editor.file.save.click()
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
    kernel.until(lambda: "B says so" in cell.outputs[2].get("text/html", ""))
    kernel.click("Close")
    kernel.until(lambda: not kernel.widgets)
    assert [set(output) for output in cell.outputs if output] == [{"text/html", "text/plain"}] * 2


def test_closing_the_editor_leaves_its_run_in_view_with_stop(kernel, server):
    server.reply = lambda request: Say("Half of it. " * 9, hang="midway")
    cell = kernel.ok("Team(agents('A'), task='Hi').edit()")
    kernel.click("Run")
    kernel.click("Close")
    kernel.until(lambda: kernel.showing("Half of it") and "Close" not in kernel.buttons())
    kernel.click("Stop")
    kernel.until(lambda: not kernel.widgets)
    assert "Stopped" in cell.outputs[1]["text/html"]


@pytest.fixture
def tuned(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = [{"task": "lost card", "answer": "cards"}, {"task": "slow transfer", "answer": "payments"}]
    last = Team(agents(server, "Expert", kind=Agent), name="Strong")
    middle = Team(agents(server, "Clerk", kind=Agent), name="Cheap", examples=examples[:1], escalate=last)
    middle.min_confidence = 0.6
    editor = Editor(Team([], name="Lookup", examples=examples, escalate=middle))
    yield editor
    close(editor.box)


def test_every_stage_of_a_tuned_team_is_edited_and_keeps_its_examples(tuned):
    team, form = tuned.team, tuned.form
    middle = team.escalate
    assert (form.cards, tuned.run.disabled, "2 examples" in form.examples.value) == ([], False, True)
    form.header.name.value, form.header.confidence.value = "Front", "0,9"
    assert team.escalate is middle
    form.stage.value = 2
    form.cards[0].prompt.value = "Think hard."
    tuned.file.save.click()
    assert "2 labelled rows" in tuned.message.value
    for edited in (team, Team.load("lookup.json")):
        summary = [(it.name, len(it.examples or ()), it.min_confidence) for it in stages(edited)]
        assert summary == [("Front", 2, 0.9), ("Cheap", 1, 0.6), ("Strong", 0, 0.75)]
        assert edited.escalate.escalate.agents[0].system_prompt == "Think hard."
    assert middle.escalate.agents[0].system_prompt == "You are Expert."
    tuned.undo.click()
    assert team.escalate is middle


def test_a_lookup_takes_an_agent_like_its_next_stages_and_gives_it_up(tuned):
    tuned.form.add.click()
    assert (tuned.team.agents[0].model_name, tuned.team.agents[0].llm_args["api_key"]) == ("openai/mock", KEY)
    tuned.form.cards[0].remove.click()
    assert (tuned.team.agents, tuned.team.run("lost card").answer) == ([], "cards")


def test_examples_that_a_cell_gives_to_an_edited_stage_are_kept(tuned):
    tuned.form.stage.value = 1
    tuned.form.header.name.value = "Cheaper"
    tuned.team.escalate.examples = newer = [{"task": "new", "answer": "label"}]
    tuned.follow()
    tuned.form.cards[0].prompt.value = "Be brief."
    assert (tuned.team.escalate.examples, tuned.team.escalate.agents[0].system_prompt) == (newer, "Be brief.")


def prompts(team):
    return {agent.name: agent.system_prompt for agent in team.agents}


@pytest.mark.parametrize(("place", "button"), [(0, "remove"), (0, "down"), (1, "down"), (2, "up")])
def test_typing_that_the_kernel_hears_late_goes_to_the_agent_that_it_was_typed_for(editor, place, button):
    on_the_page = list(editor.form.cards)
    getattr(on_the_page[place], button).click()
    on_the_page[1].prompt.value = "Typed for B."
    expected = {"A": "You are A.", "B": "Typed for B.", "C": "You are C."}
    assert prompts(editor.team) == {name: expected[name] for name in ("BC" if button == "remove" else "ABC")}


def test_late_events_for_a_removed_agent_change_no_other(editor):
    first, second, third = editor.form.cards
    first.remove.click()
    first.remove.click()
    first.prompt.value = "Typed for A."
    assert prompts(editor.team) == {"B": "You are B.", "C": "You are C."}
    assert "no longer in the team" in editor.message.value
    third.remove.click()
    assert names(editor) == ["B"]
    editor.undo.click()
    assert editor.form.cards == [second, third]


def test_typing_while_a_cell_reorders_the_team_goes_to_the_same_agent(editor):
    card = editor.form.cards[0]
    card.name.value = "Ann"
    editor.team.agents.reverse()
    editor.follow()
    card.prompt.value = "Typed for Ann."
    assert prompts(editor.team) == {"C": "You are C.", "B": "You are B.", "Ann": "Typed for Ann."}


def test_typing_after_a_choice_of_stage_that_the_page_has_not_shown_yet_stays_with_its_stage(tuned):
    tuned.form.stage.value = 1
    header, card = tuned.form.header, tuned.form.cards[0]
    for field, typed in ((header.name, "Cheaper"), (card.prompt, "Be brief.")):
        tuned.form.stage.value = 2
        field.value = typed
    later = [(stage.name, prompts(stage)) for stage in stages(tuned.team)[1:]]
    assert later == [("Cheaper", {"Clerk": "Be brief."}), ("Strong", {"Expert": "You are Expert."})]


def test_all_that_is_sent_about_an_agent_can_be_seen_and_changed():
    taxes = Agent("Tax", agent_description="Knows taxes", role="taxman", goal="Cut taxes", system_prompt="Do taxes.")
    editor = Editor(Team([taxes, Agent("Other")], "MultiAgentRouter"))
    card = editor.form.cards[0]
    assert (card.description.value, card.role.value, card.goal.value) == ("Knows taxes", "taxman", "Cut taxes")
    for name in ("name", "description", "role", "goal", "prompt"):
        getattr(card, name).value = f"Law {name}"
    close(editor.box)
    sent = prompt.roster(editor.team.agents) + prompt.system_prompt(editor.team.agents[0], None)
    assert "Law name: Law description" in sent
    assert "tax" not in sent.lower()
