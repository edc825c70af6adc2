"""One notebook in marimo's real kernel, through its own export."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.notebook.kernel import environment
from tests.support.scripts import obliging, speaker
from tests.support.server import MockServer, Say

# Loaded by the kernel's process too. It logs each output that is sent, since an export keeps only the last.
LOG_FRAMES = """
import marimo._runtime.output._output as output
usual = output.write_internal
def logged(cell_id, value):
    with open("frames.txt", "a", encoding="utf-8") as file:
        file.write(getattr(value, "text", ""))
    usual(cell_id, value)
output.write_internal = logged
"""


def slowly(request):
    return Say(obliging(request), delay=0.7 if speaker(request) == "Slow" else 0)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marimo")
    notebook = Path(shutil.copy(Path(__file__).with_name("marimo_notebook.py"), folder))
    source = notebook.read_text("utf-8").replace("    import os\n", f"    import os\n    exec({LOG_FRAMES!r}, {{}})\n")
    notebook.write_text(source, "utf-8")
    with MockServer(slowly) as server:
        places = dict.fromkeys(("AUTOSWARM_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(folder))
        settings = {"MOCK_ARGS": json.dumps(server.args), "AUTOSWARM_EMBEDDINGS": "off", **places}
        done = subprocess.run(
            [sys.executable, "-m", "marimo", "export", "session", notebook.name],
            cwd=folder,
            env=environment(MARIMO_SERVER_SKIP_UPDATE_CHECK="1", **settings),
            capture_output=True,
            encoding="utf-8",
        )
    assert done.returncode == 0, done.stdout + done.stderr
    (session,) = folder.rglob("marimo_notebook.py.json")
    cells = json.loads(session.read_bytes())["cells"]
    return cells, (folder / "frames.txt").read_text("utf-8"), server


def shown(cell):
    return json.dumps(cell["outputs"], ensure_ascii=False)


def test_a_result_is_shown_once_whether_or_not_it_ends_the_cell(exported):
    cells, *_ = exported
    assert shown(cells[1]).count("asw-head\\") == 1
    assert "Writer says so" in shown(cells[1])
    assert "Slow says so" in shown(cells[2])
    assert not any("widget-view" in shown(cell) or "asw-live\\" in shown(cell) for cell in cells)


def test_the_same_run_replays(exported):
    *_, server = exported
    assert [request.prompt for request in server.requests].count("Take your time") == 1


def test_progress_shows_and_a_map_leaves_what_it_spent(exported):
    cells, frames, _ = exported
    assert "Waiting for openai/mock" in frames
    assert '<progress max="2"' in frames
    assert "2 of 2" in shown(cells[3])


def test_review_works_from_code_and_the_editor_says_what_to_do(exported):
    cells, *_ = exported
    assert "r.answer(value)" in shown(cells[4])
    assert "Card lost" in shown(cells[4])
    assert "Late parcel" in shown(cells[4])
    assert "1 reviewed" in json.dumps(cells[4]["console"])
    assert "attributes" in shown(cells[5])


def test_a_background_run_ends_in_the_cell_that_started_it(exported):
    cells, *_ = exported
    assert "Slow says so" in shown(cells[6])
    assert "Slow says so" not in shown(cells[7])
