"""Runs the Python blocks of each page, top to bottom, in a kernel whose every model is a fake one."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MEASUREMENTS = ROOT / "docs" / "performance.md"
OUR_TARGETS = re.compile(
    r"(?i)(?<!have )\bmissed\b|\b(?:our|the|that) aims?\b|\bour targets?\b|\| target \||benchmarks[./]\w"
)
FAKE_EVERY_MODEL = f"""
import re
import sys
sys.path.append({str(ROOT)!r})
from autoswarm_nb.testing import CallTool, FakeModel
from tests.support.scripts import design, example

def _reply(request):
    table = re.search("CREATE TABLE (orders|sales) ", str(request.messages))
    if table and "sql" in str(request.tools) and len(request.messages) < 3:
        return CallTool("sql", {{"query": "SELECT count(*) AS n FROM " + table[1]}})
    if request.schema is None:
        return "A reply."
    return design("Writer") if request.schema.get("title") in ("Design", "Roster") else example(request.schema)

FakeModel(_reply).__enter__()
"""
# A map reports a failed row without raising, so the recipes' results are looked at too.
LAST_CELLS = {
    "recipes.md": """
from pathlib import Path
assert run.answer == "A reply."
assert labelled.topic.notna().all() and improved.topic.notna().all()
assert list(contracts.error.dropna().index) == ["insurance.pdf"]
assert pairs.right.fillna(-1).tolist() == [3, 2, -1, 0]
assert all(Path(name).exists() for name in ["churn-desk.json", "sorter.json", "report-2026.html", "contracts.xlsx"])
"""
}


def blocks(page):
    return re.findall(r"^```i?python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    sources = [FAKE_EVERY_MODEL, *blocks(page), LAST_CELLS.get(page.name, "pass")]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute(cwd=str(tmp_path))
    assert [cell.execution_count for cell in notebook.cells] == list(range(1, len(cells) + 1))
    assert not [output.text for cell in notebook.cells for output in cell.outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize("page", [page for page in PAGES if page != MEASUREMENTS], ids=lambda page: page.name)
def test_only_the_page_of_measurements_speaks_of_our_targets(page):
    assert OUR_TARGETS.findall(" ".join(page.read_text(encoding="utf-8").split())) == []


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        ("| 3.17 | 3: MISSED |", True),
        ("The aim is 300.", True),
        ("It misses that aim by 0.6 s.", True),
        ("| Work | Measured | Target |", True),
        ("From `python -m benchmarks.shares`", True),
        ("`--target 90%` is `tune`'s `target`.", False),
        ("Rows that the sample may have missed", False),
        ("If one reaches the target, the search is over.", False),
    ],
)
def test_our_targets_are_told_from_the_users_own(text, is_ours):
    assert bool(OUR_TARGETS.search(text)) == is_ours


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8"))
    assert set(linked) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
