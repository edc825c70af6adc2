import nbformat
import pytest
from playwright.sync_api import expect

from tests.core.data.helpers import pdf

pytestmark = pytest.mark.slow

ANSWER = "Delay costs 750 euros a day [supply.pdf, p. 2]. The cap is EUR 250,000 [supply.pdf, p. 1]."
PAGES = ["Rent is EUR 4,100 a month.", "4. Delay\nLate deliveries cost 750 euros a day.", "The cap is EUR 250,000."]
CELL = f"""
from pathlib import Path
from autoswarm_nb import Agent, Team
from autoswarm_nb.testing import FakeModel

with FakeModel(lambda request: {ANSWER!r}):
    run = Team([Agent()]).run("What are the terms?", context={{"supply": Path("supply.pdf")}})
run.save("cited.html")
"""


def is_in_sight(passage):
    return passage.evaluate("element => element.checkVisibility()")


def test_a_citation_opens_its_passage_in_the_notebook_and_in_the_report(lab, browser):
    (lab.folder / "supply.pdf").write_bytes(pdf(*PAGES))
    path = lab.open(CELL)
    output = lab.run(0)
    with browser.new_page() as report:
        report.goto((lab.folder / "cited.html").as_uri())
        delay, rent = output.locator(".asw-passages .asw-in [dir]").all()
        assert not is_in_sight(delay)
        output.locator(".asw-cites-0").click()
        assert is_in_sight(delay)
        assert not is_in_sight(rent)
        assert "Late deliveries cost 750 euros a day." in delay.inner_text()
        report.get_by_role("link", name="supply.pdf, p. 2").click()
        expect(report.locator(".asw-exhibit:has(:target)")).to_contain_text("Late deliveries cost 750 euros a day.")

    lab.command("docmanager:save")
    lab.close_all()
    saved = nbformat.read(path, 4)
    saved.cells[0].source += "# any change voids the signature"
    nbformat.write(saved, lab.folder / "cited.ipynb")
    lab.open_file("cited.ipynb", with_kernel=False)
    untrusted = lab.output(0)
    fold = untrusted.locator(".asw-passages details").first
    expect(fold.locator("summary")).to_contain_text("Late deliveries cost 750 euros")
    expect(untrusted.locator("style")).to_have_count(0)
    fold.locator("summary").click()
    assert is_in_sight(fold.locator(".asw-in"))
