"""The stop square, and whether what it says about running again is true."""

import pytest

from tests.support.scripts import obliging, speaker
from tests.support.server import Say


def interrupted(kernel, server, code):
    server.reply = lambda request: Say(hang=True) if speaker(request) == "B" else obliging(request)
    cell = kernel.start(code)
    server.wait_until(lambda: server.usage.calls == 2)
    kernel.interrupt()
    server.reply = obliging
    return kernel.finish(cell)


@pytest.mark.parametrize(
    ("cache", "code", "said", "paid_again"),
    [
        (None, "%%autoswarm --team team\nHi", "Run the cell again to resume", 1),
        (None, "%%autoswarm --team team --fresh\nHi", "Run the cell again without --fresh to resume", 1),
        (True, "team.run('Hi')", "Run the cell again to resume", 1),
        (None, "await team.arun('Hi')", "With no cache, a second run pays for it all again", 2),
    ],
)
def test_it_says_that_it_stopped_and_what_running_again_does(kernel, server, cache, code, said, paid_again):
    kernel.ok(f"team = Team(agents('A', 'B'), cache={cache})")
    cell = interrupted(kernel, server, code)
    assert (cell.status, cell.traceback) == ("error", ""), "it must still stop Run All"
    assert f"Stopped. {said}" in cell.text
    assert "B says so" in kernel.ok(code.replace(" --fresh", "")).text
    assert server.usage.calls == 2 + paid_again
    assert "KeyboardInterrupt" in kernel.run("raise KeyboardInterrupt").traceback


def test_code_that_catches_the_interrupt_goes_on(kernel, server):
    kernel.ok("team = Team(agents('A', 'B'))")
    cell = interrupted(kernel, server, "try:\n    team.run('Hi')\nexcept KeyboardInterrupt:\n    print('caught')")
    assert (cell.status, cell.printed, "second run" in cell.text) == ("ok", "caught\n", False)
