"""No run pays out of sight, and every wait says what it is for."""

import pytest

from tests.notebook.kernel import WIDGET
from tests.support.scripts import speaker
from tests.support.server import Say

BACKGROUND = "%%autoswarm --team team --background -o run\n"


@pytest.fixture
def kernel(kernel, server):
    server.reply = lambda request: Say("Half of it. " * 9, hang="midway") if speaker(request) == "B" else "Done"
    kernel.ok("team = Team(agents('A', 'B'))")
    return kernel


def stop_all(kernel, server):
    for key, state in list(kernel.widgets.items()):
        if state.get("description") == "Stop":
            kernel.press(key)
    kernel.until(lambda: not kernel.widgets)
    server.wait_until(lambda: server.open == 0)


def test_a_background_cell_that_is_run_again_stops_its_earlier_run(kernel, server):
    kernel.ok(f"{BACKGROUND}Hi")
    kernel.until(lambda: kernel.showing("Half of it"))
    kernel.ok("first = run")
    kernel.ok(f"{BACKGROUND}Hi")
    kernel.until(lambda: kernel.showing("has been stopped"))
    assert kernel.value("(first.status, run.status)") == ("cancelled", "running")
    stop_all(kernel, server)
    assert [speaker(request) for request in server.requests].count("A") == 1


@pytest.mark.parametrize("code", [f"{BACKGROUND}{{task}}", "run = team.start(task)"])
def test_an_earlier_run_on_another_task_stays_in_view(kernel, server, code):
    kernel.ok("task = 'One'")
    kernel.ok(code)
    assert kernel.ok("task, first = 'Two', run").outputs == []
    again = kernel.ok(code)
    assert sum(WIDGET in output for output in again.outputs) == 2
    assert kernel.value("first.status") == "running"
    stop_all(kernel, server)
    assert ["Stopped" in output["text/html"] for output in again.outputs if output] == [True, True]


def test_a_run_whose_output_is_cleared_comes_back_once_in_the_next_cell(kernel, server):
    kernel.clear(kernel.ok("run = team.start('Hi')"))
    later = kernel.ok("pass")
    assert (WIDGET in later.outputs[0], "still going" in later.printed) == (True, True)
    assert kernel.ok("x = 1").outputs == []
    stop_all(kernel, server)


def test_last_shows_a_run_that_is_still_going_with_its_stop(kernel, server):
    kernel.ok("run = team.start('Hi')")
    assert WIDGET in kernel.ok("%autoswarm last").outputs[0]
    stop_all(kernel, server)


@pytest.mark.parametrize("code", ["team.run('Hi')", "await team.arun('Hi')", "team.map(['a'], 'Say {x}')"])
def test_a_blocking_cell_is_drawn_by_its_own_thread(kernel, server, code):
    server.reply = lambda request: Say("Word by word. " * 4, pause=0.08)
    kernel.ok("""
        import threading, ipywidgets
        from unittest.mock import patch
        threads, send = [], ipywidgets.Widget._send
        def spy(*args, **more):
            threads.append(threading.current_thread().name)
            send(*args, **more)
    """)
    kernel.ok(f"with patch('ipywidgets.Widget._send', spy): {code}")
    assert kernel.value("set(threads)") == {"MainThread"}


@pytest.mark.parametrize("code", ["team.run('Hi')", "%%autoswarm --team team\nHi", "team.map(['a'], 'Say {x}')"])
@pytest.mark.parametrize(("status", "cause"), [(429, "the rate limit"), (503, "retry 1 of 4, after HTTP 503")])
def test_a_pause_before_the_first_reply_shows_its_cause_and_length(kernel, server, code, status, cause):
    server.reply = lambda request: Say("Later", status=status, headers={"retry-after": "40"})
    cell = kernel.start(code)
    kernel.until(
        lambda: cell.outputs and any(kernel.showing(f"Waiting {left} s for {cause}.") for left in range(20, 61))
    )
    kernel.interrupt()
    kernel.finish(cell)
    kernel.ok("__import__('autoswarm_nb.core.models.endpoints').core.models.endpoints.states.clear()")
    kernel.until(lambda: not kernel.widgets)
    assert len(server.requests) == 1


def test_a_slow_tool_is_named(kernel, server):
    server.reply = lambda request: Say(tool_calls=[("fetch", {})])
    kernel.ok("""
        import asyncio
        async def fetch() -> str:
            "Get the page."
            await asyncio.Event().wait()
        team.agents[0].tools = [fetch]
        run = team.start("Hi")
    """)
    kernel.until(lambda: kernel.showing("Waiting for the tool fetch"))
    stop_all(kernel, server)
