import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.scripts import obliging, speaker
from tests.support.server import Say

pytestmark = pytest.mark.slow

PRICES = "Revenue rose from $5 to $12 while costs stayed flat."


def magic(server, options=""):
    return f"%%autoswarm openai/mock --api-base {server.url} {options}\nWrite a note"


def writer_says(reply):
    return lambda request: reply if speaker(request) == "Writer" else obliging(request)


def test_text_streams_and_an_interrupt_or_stop_keeps_the_finished_steps(lab, server):
    server.reply = writer_says(Say("The first half. " * 4 + "The rest of it. " * 4, hang="midway"))
    status = "print('status', run.status)"
    lab.open("%load_ext autoswarm_nb", magic(server, "-o run"), magic(server, "-o run --background"), status)
    lab.run(0)

    blocking = lab.start(1)
    expect(blocking.locator(".asw-stream")).to_contain_text("The first half.")
    expect(blocking.locator("img")).to_have_attribute("alt", re.compile(r"Writer \(running\)"))
    expect(blocking.get_by_role("button", name="Stop")).to_have_count(0)
    lab.command("notebook:interrupt-kernel")
    expect(blocking).to_contain_text("Stopped. Run the cell again to resume")
    expect(blocking).not_to_contain_text("KeyboardInterrupt")
    expect(blocking).to_contain_text("Researcher says so")
    expect(blocking.locator(".jupyter-widgets")).to_have_count(0)
    server.wait_until(lambda: server.open == 0)

    background = lab.run(2)
    expect(background.locator(".asw-stream")).to_contain_text("The first half.")
    expect(lab.run(3)).to_contain_text("status running")
    background.get_by_role("button", name="Stop").click()
    expect(background.locator(".jupyter-widgets")).to_have_count(0)
    expect(background).to_contain_text("Researcher says so")
    server.wait_until(lambda: server.open == 0)
    expect(lab.start(3)).to_contain_text("status cancelled")


def test_edit_a_team_and_run_it(lab, server):
    lab.open("%load_ext autoswarm_nb", magic(server, "-N -o team"), "team.edit()", "print(team)")
    lab.run(0)
    lab.run(1)
    editor = lab.run(2)
    run = editor.get_by_role("button", name="Run")

    editor.get_by_role("button", name="Add an agent").click()
    name = editor.get_by_label("Name", exact=True).nth(2)
    name.fill("Writer")
    expect(editor.get_by_role("status")).to_contain_text("Duplicate")
    expect(run).to_be_disabled()
    name.fill("")
    name.press_sequentially("Poet")
    editor.get_by_label("Prompt").nth(2).fill("You are Poet.")
    editor.get_by_role("button", name="Remove").first.click()
    expect(editor.locator("img")).to_have_attribute("alt", re.compile("Task → Writer → Poet → Answer"))

    run.click()
    expect(editor.locator(".asw-answer:visible")).to_have_text("Poet says so")
    editor.get_by_role("button", name="Save").click()
    expect(editor.get_by_role("status")).to_have_text("Saved as desk.json.")
    assert "You are Poet." in (lab.folder / "desk.json").read_text()
    expect(lab.run(3)).to_contain_text("SequentialWorkflow of Writer, Poet")
    editor.get_by_role("button", name="Close").click()
    expect(editor.locator(".jupyter-widgets")).to_have_count(0)


def test_a_saved_result_is_readable_untrusted_and_holds_no_widget(lab, server):
    server.reply = writer_says(Say(PRICES, pause=0.1))
    path = lab.open("%load_ext autoswarm_nb", magic(server))
    lab.run(0)
    expect(lab.run(1).locator(".asw-answer")).to_have_text(PRICES)
    lab.command("docmanager:save")
    lab.close_all()

    saved = nbformat.read(path, 4)
    assert "widgets" not in saved.metadata
    assert [set(output.data) for output in saved.cells[1].outputs] == [{"text/html", "text/plain"}]

    saved.cells[0].source += "  # any change voids the signature"
    nbformat.write(saved, lab.folder / "received.ipynb")
    lab.reload()
    lab.open_file("received.ipynb", with_kernel=False)
    result = lab.output(1)
    expect(result.locator(".asw-answer")).to_have_text(PRICES)
    expect(result.locator(".asw-answer")).to_be_visible()
    expect(result.locator("style, mjx-container")).to_have_count(0)


def test_a_reopened_notebook_has_the_editors_result_and_says_how_to_get_a_moved_cells(lab, server):
    edit = "run.team.task = 'Again'; run.team.edit()"
    path = lab.open("%load_ext autoswarm_nb", magic(server, "--background -o run"), edit)
    server.reply = writer_says(Say(hang=True))
    lab.run(0)
    expect(lab.run(1).get_by_role("button", name="Stop")).to_be_visible()
    server.wait_until(lambda: server.usage.calls == 3)
    lab.command("notebook:cut-cell")
    lab.command("notebook:paste-cell-above")
    lab.output(1).get_by_role("button", name="Stop").click()
    expect(lab.output(1)).to_contain_text("not saved with the notebook")
    expect(lab.output(1).get_by_text("If no result shows here")).to_be_hidden()

    server.reply = obliging
    lab.run(2).get_by_role("button", name="Run").click()
    expect(lab.output(2).locator(".asw-answer")).to_have_count(2)
    expect(lab.output(2).locator(".asw-answer:visible")).to_have_text("Writer says so")
    lab.command("docmanager:save")
    lab.close_all()
    lab.open_file(path.name)
    expect(lab.output(1).get_by_text("If no result shows here")).to_be_visible()
    expect(lab.output(2).locator(".asw-answer:visible")).to_have_text("Writer says so")


ANALYSIS = """
import pandas as pd
from autoswarm_nb import Agent, Team
from autoswarm_nb.testing import CallTool, FakeModel

replies = [CallTool("chart", {"query": "FROM t", "kind": "bar", "x": "shop"}), "B sold 34."]
with FakeModel(lambda request: replies.pop(0)):
    run = Team([Agent()]).run("Plot sales", context={"t": pd.DataFrame({"shop": ["A", "B"], "sold": [12, 34]})})
run.save("report.html")
"""


def test_a_traced_number_shows_its_cell_in_place_and_in_the_report_leads_to_it(lab, browser):
    lab.open(ANALYSIS)
    output = lab.run(0)
    number = output.locator(".asw-traced")
    before = number.bounding_box()
    number.click()
    assert "row 1 of 2: FROM t" in number.evaluate("number => getComputedStyle(number, '::after').content")
    assert number.bounding_box() == before
    with browser.new_page(viewport={"width": 360, "height": 500}) as report:
        report.goto((lab.folder / "report.html").as_uri())
        for view in (output, report):
            shrinking = "image => image.decode().then(() => image.width / image.naturalWidth)"
            assert view.locator(".asw-chart img:visible").evaluate(shrinking) > 0.95
        report.locator("a.asw-traced").click()
        expect(report.locator(".asw-cited")).to_be_in_viewport()
