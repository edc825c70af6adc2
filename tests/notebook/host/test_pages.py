"""Pages that draw no widgets, pages that nobody watches, and Colab's."""

import pytest

from tests.notebook.kernel import PATIENCE, WIDGET
from tests.support.scripts import obliging
from tests.support.server import Say

MAP = """
from typing import Literal
frame = Team(agents('A')).map([{'t': 'x'}, {'t': 'y'}], '{t}', schema=Literal['a', 'b'])
"""
IDS = ["run", "map"]
PLAIN = "from autoswarm_nb.notebook.widgets import animator\nanimator.UNATTENDED_DELAY_SECONDS = "


def hangs(request):
    return Say("The first half. " * 8, hang="midway")


def slow(request):
    return Say(obliging(request), delay=0.4)


@pytest.fixture
def page(kernel):
    """The shared kernel from a page of its own, which closes each widget as a front end without them does."""
    session = kernel.client.session
    usual, session.session = session.session, f"{session.session}-{id(object())}-{len(kernel._cells)}"
    kernel.draws_widgets = False
    yield kernel
    session.session, kernel.draws_widgets = usual, True


@pytest.mark.parametrize(
    ("code", "progress"), [("Team(agents('A')).run('Hi')", "Running: 0 steps"), (MAP, "0 of 2")], ids=IDS
)
def test_progress_shows_from_the_first_cell_and_then_no_widget_is_sent(page, server, code, progress):
    server.reply = hangs
    for has_a_widget in (True, False):
        cell = page.start(code)
        page.until(lambda cell=cell: progress in cell.text)
        assert (WIDGET in cell.outputs[0]) is has_a_widget
        assert "aswx" in cell.outputs[0]["text/html"]
        page.interrupt()
        page.finish(cell)
        assert not any(WIDGET in output for output in cell.outputs)
        assert "Running" not in cell.text


def test_the_editor_and_a_review_say_what_to_do(page, server):
    server.reply = slow
    page.ok(MAP)
    editor, review = page.ok("Team(agents('A')).edit()"), page.ok("r = review(frame)")
    assert "Set the team's attributes" in editor.text
    assert "r.answer(value)" in review.html
    assert "1 checked" in page.ok("r.answer('b')").text
    assert page.value("list(frame.answered_by).count('person')") == 1
    assert "comm_open" not in editor.kinds + review.kinds


def test_a_background_run_says_how_to_approve_and_asks_when_waited_for(page, server):
    server.reply = slow
    page.ok(MAP)
    server.reply = lambda request: Say(tool_calls=[("send", {})]) if len(request.messages) < 3 else "Sent it."
    cell = page.ok("""
        sent = []
        def send() -> str:
            "Send it."
            return sent.append(1) or "ok"
        (clerk,) = agents("Clerk")
        clerk.tools = [tool(send, approve=True)]
        run = Team([clerk]).start("Send it")
    """)
    page.until(lambda: "approval to call send" in cell.text)
    assert "call its wait()" in cell.html
    waiting = page.start("run.wait()")
    page.client.get_stdin_msg(timeout=PATIENCE)
    page.client.input("y")
    page.finish(waiting)
    page.until(lambda: "Sent it." in cell.html)
    assert page.value("sent") == [1]


@pytest.mark.parametrize(("code", "result"), [("Team(agents('A')).run('Hi')", "A says so"), (MAP, "2 of 2")], ids=IDS)
def test_slow_work_that_nobody_watches_shows_plain_progress_and_then_its_result(kernel, server, code, result):
    server.reply = slow
    kernel.ok(f"{PLAIN}0")
    cell = kernel.run(code, attended=False)
    kernel.ok(f"{PLAIN}3.0")
    assert cell.status == "ok"
    assert "aswx" in cell.messages[0]["content"]["data"]["text/html"]
    assert "comm_open" not in cell.kinds
    assert result in cell.text
    assert "aswx" not in str(cell.outputs)


def test_colab_names_its_cells_in_its_own_way(kernel):
    kernel.ok("from autoswarm_nb.notebook.host.kernel import sender")
    cell = kernel.finish(kernel.start("print(sender().cell)", metadata={"colab": {"cell_id": "x7Q"}}))
    assert cell.printed == "x7Q\n"
