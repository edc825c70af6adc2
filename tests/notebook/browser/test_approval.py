import pytest
from playwright.sync_api import expect

from tests.notebook.widgets.test_approval import SETUP

pytestmark = pytest.mark.slow


def test_a_call_is_refused_in_a_busy_cell_and_then_with_buttons_and_allowed(lab):
    lab.open(SETUP, "team.run('x')", "run = team.start('x')", "print(mails)")
    lab.run(0)
    output = lab.start(1)
    expect(output).to_contain_text("Clerk wants to call send")
    output.locator(".jp-Stdin-input").fill("not before Monday")
    lab.page.keyboard.press("Enter")
    expect(lab.finished(1)).to_contain_text("Their reason: not before Monday")

    output = lab.run(2)
    output.get_by_placeholder("If no: why?").fill("ask Bob")
    output.get_by_role("button", name="No", exact=True).click()
    expect(output).to_contain_text("Their reason: ask Bob")
    lab.run(2).get_by_role("button", name="Yes", exact=True).click()
    expect(lab.output(2)).to_contain_text("Ran, with effects: send.")
    expect(lab.run(3)).to_have_text("['ann']")


def test_the_box_of_an_interrupted_cell_approves_nothing(lab):
    lab.open(SETUP, "team.run('x')", "team.run('y')", "print(mails)")
    lab.run(0)
    old_box = lab.start(1).locator(".jp-Stdin-input")
    expect(old_box).to_be_visible()
    lab.command("notebook:interrupt-kernel")
    expect(lab.finished(1)).to_contain_text("Stopped.")
    lab.wait_until_idle()  # the kernel drops what is sent while it reports an error
    new_box = lab.start(2).locator(".jp-Stdin-input")
    expect(new_box).to_be_visible()
    old_box.fill("y")
    old_box.press("Enter")
    expect(lab.output(2)).to_contain_text("does not count")
    new_box.fill("not today")
    new_box.press("Enter")
    expect(lab.finished(2)).to_contain_text("Their reason: not today")
    expect(lab.run(3)).to_have_text("[]")
