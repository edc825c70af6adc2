"""Approval and `--tool` in a real kernel."""

import pytest

from tests.notebook.kernel import PATIENCE, Kernel
from tests.support.paths import ROOT

SETUP = f"""
import sys
sys.path.append({str(ROOT)!r})
%load_ext autoswarm_nb
from autoswarm_nb import Agent, MCPServer, Team, tool
from tests.core.tools.helpers import MAIL, Mailbox, calling
calling(MAIL).__enter__()
mails = Mailbox()
team = Team([Agent("Clerk", tools=[tool(mails.send, approve=True)])])
"""


@pytest.fixture(scope="module")
def shared_kernel(tmp_path_factory):
    with Kernel(folder := tmp_path_factory.mktemp("kernel")) as kernel:
        kernel.ok(f"{SETUP}%config AutoSwarmMagics.cache = {str(folder / 'replies')!r}")
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    shared_kernel.ok("mails.clear()")
    return shared_kernel


def asked(kernel, cell):
    prompt = kernel.client.get_stdin_msg(timeout=PATIENCE)["content"]["prompt"]
    kernel.until(lambda: any('to: "ann"' in output.get("text/plain", "") for output in cell.outputs))
    return prompt


@pytest.mark.parametrize("code", ["team.run('x')", "await team.arun('x')", "team.start('x').wait()"])
def test_a_busy_cell_asks_through_input_and_can_be_interrupted_meanwhile(kernel, code):
    cell = kernel.start(code)
    assert asked(kernel, cell).startswith("Run send?")
    kernel.interrupt()
    assert kernel.finish(cell).status == "error"
    cell = kernel.start(code)
    asked(kernel, cell)
    kernel.client.input("y")
    assert (kernel.finish(cell).status, kernel.value("mails")) == ("ok", ["ann"])
    assert "allowed by the user" in str(cell.outputs)
    assert "Waiting for you" not in str(cell.outputs)


def test_an_answer_in_the_box_of_an_interrupted_cell_counts_for_no_later_call(kernel):
    def type_in(box, text):
        kernel.client.stdin_channel.send(kernel.client.session.msg("input_reply", {"value": text}, parent=box))

    cell = kernel.start("team.run('x')")
    old_box = kernel.client.get_stdin_msg(timeout=PATIENCE)
    kernel.interrupt()
    kernel.finish(cell)
    cell = kernel.start("team.run('x')")
    new_box = kernel.client.get_stdin_msg(timeout=PATIENCE)
    type_in(old_box, "y")
    type_in(new_box, "not today")
    assert "does not count" in kernel.finish(cell).printed
    assert "Their reason: not today" in str(cell.outputs)
    assert kernel.value("mails") == []


def test_a_background_run_asks_with_buttons(kernel):
    kernel.ok("run = team.start('x')")
    kernel.until(lambda: "No" in kernel.buttons() and kernel.showing("Clerk wants to call send"))
    kernel.click("Yes")
    kernel.until(lambda: "No" not in kernel.buttons())
    assert kernel.value("(run.wait().answer, mails)") == ("sent 1", ["ann"])


@pytest.mark.parametrize("code", ["team.run('x')", "team.start('x').wait()"])
def test_a_notebook_that_is_run_by_a_program_has_nobody_to_ask(kernel, code):
    assert "nobody to ask" in kernel.run(code, attended=False).traceback
    assert kernel.value("mails") == []


def test_a_cell_that_is_run_twice_sends_once_and_fresh_sends_again(kernel):
    kernel.ok("send = tool(mails.send, effects=True); clerk = Team([Agent('Clerk')])")
    cells = [kernel.ok(f"%%autoswarm --team clerk --tool send{flag}\nWrite.") for flag in ("", "", " --fresh")]
    assert ["Not run again" in cell.text for cell in cells] == [False, True, False]
    assert kernel.value("mails") == ["ann", "ann"]


def test_the_tool_option_takes_a_server(kernel):
    kernel.ok("clock = MCPServer(sys.executable, '-m', 'mcp_server_time', '--local-timezone', 'UTC')")
    kernel.ok("bare = Team([Agent('A')]); calling(('get_current_time', {'timezone': 'Asia/Tokyo'})).__enter__()")
    kernel.ok("%%autoswarm --team bare --tool clock -o run\nWhat time is it?")
    assert "+09:00" in kernel.value("run.answer")
