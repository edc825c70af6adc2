"""What only a page can show: double clicks, focus, a busy kernel and a reload. One notebook and kernel serve all."""

import asyncio
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.scripts import obliging, speaker
from tests.support.server import MockServer, Say

pytestmark = pytest.mark.slow

SET_UP = """
from pathlib import Path
import time
from autoswarm_nb import Agent, Team
def team_of(*names):
    agents = [Agent(n, system_prompt=f"You are {{n}}.", model_name="openai/mock", llm_args={args}) for n in names]
    return Team(agents, name="Play", task="Hi")
team = team_of("A", "B", "C", "D")
"""
CELLS = [
    "team.edit()",
    "slow = team_of('Slow').start()",
    "endless = team_of('Endless').start()",
    "while not Path('free').exists(): time.sleep(0.05)",
]
EDITOR, SLOW, ENDLESS, BUSY = 1, 2, 3, 4


@pytest.fixture(scope="module")
def model():
    async def reply(request):
        while speaker(request) == "Slow" and not server.released.is_set():
            await asyncio.sleep(0.02)
        return Say("On and on. " * 9, hang="midway") if speaker(request) == "Endless" else obliging(request)

    with MockServer(reply) as server:
        server.released = threading.Event()
        yield server


@pytest.fixture(scope="module")
def lab(shared_lab, model):
    shared_lab.name = shared_lab.open(SET_UP.format(args=model.args), *CELLS).name
    shared_lab.run(0)
    shared_lab.run(EDITOR)
    yield shared_lab
    shared_lab.close_all()


def button(view, name):
    return view.get_by_role("button", name=name)


def expect_roster(editor, *names):
    """By the diagram, which is drawn from the team itself."""
    expect(editor.locator(".aswx-editor img")).to_have_attribute(
        "alt", re.compile(" → ".join(["Task", *names, "Answer"]))
    )


def test_a_double_click_is_one_click_and_the_focus_stays(lab, model):
    editor = lab.output(EDITOR)
    button(editor, "Remove").first.dblclick()
    button(editor, "Move down").first.dblclick()
    expect_roster(editor, "C", "B", "D")
    expect(button(editor, "Move down").nth(1)).to_be_focused()
    button(editor, "Add an agent").dblclick()
    expect_roster(editor, "C", "B", "D", "Agent 4")
    button(editor, "Undo").dblclick()
    expect_roster(editor, "C", "B", "D")

    name = editor.get_by_label("Name", exact=True).first
    name.fill("")
    lab.page.keyboard.type("Bo")  # through a blank name and a duplicate, each with its message
    expect_roster(editor, "Bo", "B", "D")
    expect(name).to_be_focused()

    (file := lab.folder / "play.json").write_text("precious")
    button(editor, "Save").dblclick()
    expect(editor.get_by_role("status")).to_contain_text("exists already")
    button(editor, "Run").dblclick()
    expect(editor.locator(".asw-answer:visible")).to_have_text("D says so")
    assert (file.read_text(), model.usage.calls) == ("precious", 3)


def test_stop_shows_that_it_waits_for_a_busy_cell(lab):
    view = lab.run(ENDLESS)
    lab.start(BUSY)
    expect(view).to_contain_text("a click on Stop takes effect when")
    button(view, "Stop").click()
    expect(button(view, "Stop is waiting")).to_be_visible()
    (lab.folder / "free").touch()
    expect(view).to_contain_text("Stopped")


def test_what_is_typed_while_a_cell_runs_goes_to_the_agent_that_it_was_typed_for(lab):
    editor = lab.output(EDITOR)
    (lab.folder / "free").unlink(missing_ok=True)
    prompts = editor.get_by_label("Prompt", exact=True)
    last = prompts.last.input_value()
    lab.start(BUSY)
    button(editor, "Remove").first.click()
    prompts.nth(1).fill("You are B, and brief.")
    (lab.folder / "free").touch()
    expect(editor.get_by_label("Name", exact=True).first).to_have_value("B")
    expect(prompts.first).to_have_value("You are B, and brief.")
    expect(prompts.last).to_have_value(last)


def test_a_reload_loses_neither_edits_nor_a_run(lab, model):
    editor, slow = lab.output(EDITOR), lab.run(SLOW)
    editor.get_by_label("Prompt", exact=True).last.fill("You are Last.")
    editor.get_by_label("Temperature").first.fill("warm")
    expect(editor.get_by_role("status")).to_contain_text("must be a number")
    lab.command("docmanager:save")
    lab.reload()
    lab.open_file(lab.name)

    expect(button(slow, "Stop")).to_be_visible()
    model.released.set()
    expect(slow.locator(".asw-answer")).to_have_text("Slow says so")

    expect(editor.get_by_label("Temperature").first).to_have_value("warm")
    button(editor, "Undo").click()
    button(editor, "Run").click()
    expect(editor.locator(".asw-answer:visible")).to_have_text("Last says so")
    button(editor, "Close").click()
    expect(button(editor, "Run")).to_have_count(0)
    expect(editor.locator(".asw-answer:visible")).to_have_text("Last says so")
    expect(editor).not_to_contain_text("model not found")
