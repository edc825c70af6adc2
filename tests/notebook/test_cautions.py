"""A warning under a cell holds no path and no line of source, since notebooks are shared."""

import re

from tests.support.paths import ROOT
from tests.support.server import Say


def test_a_cells_warning_is_a_caution_once_in_each_execution(kernel):
    for _ in range(2):
        cell = kernel.ok("""
            for _ in range(3):
                Team(agents("A", "B"), "AgentRearrange", flow="A")
            made = Agent(autosave=True)
        """)
        assert cell.printed == ""
        first, second = cell.outputs
        assert "The flow leaves out B" in first["text/html"]
        assert second["text/plain"].startswith("Agent ignores autosave.")


def test_one_from_a_running_map_or_a_thread_is_a_plain_line(kernel, server):
    server.reply = lambda request: Say("yes", usage=(10, 1))
    cell = kernel.ok('frame = Team(agents("A")).map(["a " * 20_000, "b " * 20_000], "{text}")', attended=False)
    assert re.fullmatch(r"Warning: The server read only 10 tokens .*\n", cell.printed)

    server.reply = lambda request: Say("no", status=400) if "bad" in request.prompt else "yes"
    cell = kernel.ok("""
        import contextvars, threading
        work = (Team(agents("A")).map, ["good", "bad"], "{text}")
        (thread := threading.Thread(target=contextvars.copy_context().run, args=work)).start()
        thread.join()
    """)
    assert cell.printed.startswith("Warning: 1 of 2 rows")


def test_pythons_filters_still_count(kernel):
    cell = kernel.run("""
        import warnings
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Agent ignores")
            Agent(autosave=True)
        with warnings.catch_warnings(action="error"):
            Agent(autosave=True)
    """)
    assert (cell.outputs, cell.printed, "UserWarning" in cell.traceback) == ([], "", True)


def test_no_other_code_warns_by_itself():
    source = ROOT / "autoswarm_nb"
    in_notebooks = [path for path in source.rglob("*.py") if source / "cli" not in path.parents]
    found = {path for path in in_notebooks if "warnings.warn(" in path.read_text(encoding="utf-8")}
    assert found == {source / "core/base/cautions.py", source / "core/analysis/python/child.py"}  # another process
