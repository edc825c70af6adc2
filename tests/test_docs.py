"""Runs the Python blocks of each page, top to bottom, in a kernel whose every model is a fake one."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FAKE_EVERY_MODEL = f"""
import sys
sys.path.append({str(ROOT)!r})
from autoswarm_nb.testing import CallTool, FakeModel
from tests.support.scripts import design, example

def _reply(request):
    if "sql" in str(request.tools) and "CREATE TABLE orders" in str(request.messages) and len(request.messages) < 3:
        return CallTool("sql", {{"query": "SELECT count(*) AS n FROM orders"}})
    if request.schema is None:
        return "A reply."
    return design() if request.schema.get("title") in ("Design", "Roster") else example(request.schema)

FakeModel(_reply).__enter__()
"""


def blocks(page):
    return re.findall(r"^```i?python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    cells = [nbformat.v4.new_code_cell(source) for source in (FAKE_EVERY_MODEL, *blocks(page))]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute(cwd=str(tmp_path))
    assert [cell.execution_count for cell in notebook.cells] == list(range(1, len(cells) + 1))
    assert not [output.text for cell in notebook.cells for output in cell.outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
