"""The guards, tried on files and loopback servers that each test makes."""

import json
import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from autoswarm_nb.core.analysis.python import confinement, process
from autoswarm_nb.core.base import loop

from .helpers import on_the_loop

ATTEMPTS = """
import json, os, socket, subprocess, sys, threading
ended = {{}}
for name, attempt in {attempts!r}.items():
    try:
        exec(attempt)
        ended[name] = "done"
    except PermissionError:
        ended[name] = "refused"
print(json.dumps(ended))
"""


def run(code, confined=True):
    if confined and (why := on_the_loop(process.why_unconfined())):
        assert not os.environ.get("CI"), why
        pytest.skip(f"code cannot be confined here: {why}")
    return on_the_loop(process.run("", code, {}, confined=confined))


@pytest.mark.skipif(sys.platform == "win32", reason="it uses Unix sockets")
@pytest.mark.parametrize(("confined", "expected"), [(True, "refused"), (False, "done")])
def test_only_confinement_keeps_code_from_files_servers_and_processes(confined, expected):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (notes := folder / "notes.txt").write_text("mine")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(folder / "socket"))
        unix.listen()
        attempts = {
            "read": f"open('{notes}').close()",
            "list": f"os.listdir('{folder}')",
            "append": f"open('{notes}', 'a').close()",
            "create": f"open('{folder}/new', 'w').close()",
            "chmod": f"os.chmod('{notes}', 0o600)",
            "link": f"os.link('{notes}', 'linked')",
            "empty": f"os.open('{notes}', os.O_RDONLY | os.O_TRUNC)",
            "delete": f"os.remove('{notes}')",
            "tcp": f"socket.socket().connect({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect('{folder}/socket')",
            "program": "subprocess.run([sys.executable, '-S', '-c', ''])",
            "signal": f"os.kill({os.getpid()}, 0)",
        }
        outcome = run(ATTEMPTS.format(attempts=attempts), confined)
        assert json.loads(outcome.printed) == dict.fromkeys(attempts, expected), outcome.error
        assert (notes.exists() and notes.read_text() == "mine") is confined


def test_code_has_threads_a_scratch_folder_and_none_of_the_environment(monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    outcome = run(
        "import os, pathlib, concurrent.futures as cf\n"
        "cf.ThreadPoolExecutor().submit(pathlib.Path('kept.txt').write_text, 'é').result()\n"
        "print(os.getcwd()); print(open('kept.txt').read()); dict(os.environ)"
    )
    scratch, kept, environment = outcome.printed.splitlines()
    assert (kept, Path(scratch).exists()) == ("é", False)
    assert "MPLBACKEND" in environment
    assert "hunter2" not in environment


def test_scikit_learn_can_see_which_libraries_are_loaded():
    outcome = run("import threadpoolctl; {pool['num_threads'] for pool in threadpoolctl.threadpool_info()} <= {1}")
    assert (outcome.printed, outcome.error) == ("True", "")


def test_a_project_on_the_path_or_around_the_environment_is_not_readable(monkeypatch, tmp_path):
    (tmp_path / "lib").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert [path for path in confinement.readable() if str(tmp_path) in path] == [str(tmp_path / "lib")]


@pytest.mark.parametrize(
    ("limit", "value", "code", "told"),
    [
        ("SECONDS", 0.2, "while True: pass", "stopped after 0.2 s"),
        ("MEMORY_BYTES", 300_000_000, "import time; big = b'x' * 400_000_000; time.sleep(60)", "too much memory"),
        ("SCRATCH_BYTES", 1_000_000, "import time\nfor n in range(20): open(str(n), 'w')\ntime.sleep(60)", "too much"),
    ],
)
def test_code_is_stopped_at_a_limit(monkeypatch, limit, value, code, told):
    on_the_loop(process.why_unconfined())
    monkeypatch.setattr(process, limit, value)
    outcome = run(code)
    assert told in outcome.error
    assert outcome.was_stopped


def test_a_report_that_is_not_as_expected_is_an_error():
    with tempfile.TemporaryFile() as report:
        report.write(json.dumps({"figures": ['"><script>']}).encode())
        outcome = process._reported(report, 0)
    assert (outcome.figures, outcome.was_stopped) == ([], True)


def test_an_interrupt_ends_the_process(monkeypatch):
    started = []

    async def interrupted(running, *_):
        started.append(running.pid)
        raise InterruptedError

    monkeypatch.setattr(process, "_watch", interrupted)
    with pytest.raises(InterruptedError):
        loop.wait(loop.submit(process.run("", "while True: pass", {}, confined=False)))
    assert not psutil.pid_exists(started[0])


def test_guards_that_do_not_hold_count_as_no_confinement(monkeypatch):
    real = process.run
    monkeypatch.setattr(process, "run", lambda *work, confined: real(*work, confined=False))
    assert on_the_loop(process._try_the_guards()) in ("its guards did not hold", "only Linux and macOS can")
