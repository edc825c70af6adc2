"""What the HTML alone cannot show: where a browser draws things, and what JupyterLab keeps of them."""

import io

import nbconvert
import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from autoswarm_nb.core import views
from tests.core.views.pages import parsed, run_saying

pytestmark = pytest.mark.slow

ANSWERS = [
    "1945.",
    "98. Ninety-eight\n99. Ninety-nine",
    "1. First\n1945. Later\n123456. Last",
    r"From $5 to $12 is $\frac{7}{5}$ more.",
    "|" + " Heading |" * 14 + "\n|" + "-|" * 14 + "\n|" + " 1,234,567 |" * 13 + " Last |",
]
# A marker has no box to ask for, so its text is measured and set against the room before the item.
CLIPPED = """answer => [...answer.querySelectorAll('ol > li')].filter(item => {
    const style = getComputedStyle(item), pen = document.createElement('canvas').getContext('2d')
    pen.font = `${style.fontSize} ${style.fontFamily}`
    const room = item.getBoundingClientRect().left - answer.getBoundingClientRect().left
    return style.listStylePosition === 'outside' && pen.measureText(`${item.value}. `).width > room
}).map(item => item.value)"""


@pytest.mark.parametrize("is_trusted", [True, False], ids=["trusted", "untrusted"])
def test_no_marker_is_clipped_a_formula_shows_once_and_a_wide_table_scrolls(lab, is_trusted):
    outputs = [nbformat.v4.new_output("display_data", views.bundle(run_saying(said))) for said in ANSWERS]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=outputs)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    name = f"answers-{is_trusted}.ipynb"
    nbformat.write(notebook, lab.folder / name)
    lab.open_file(name, with_kernel=False)
    if is_trusted:
        lab.page.evaluate("() => { window.jupyterapp.shell.currentWidget.content.model.cells.get(0).trusted = true }")
    expect(lab.output(0).locator("style")).to_have_count(len(ANSWERS) * is_trusted)
    year, two_digits, wide, formula, table = lab.output(0).locator(".asw-answer").all()

    expect(year).to_have_text("1945.", use_inner_text=True)
    assert two_digits.evaluate(CLIPPED) == wide.evaluate(CLIPPED) == []
    assert wide.locator("li").evaluate_all("items => items.map(item => item.value)") == [1, 1945, 123456]

    if is_trusted:
        above, below = (formula.locator("mfrac mn").nth(place).bounding_box() for place in (0, 1))
        assert above["y"] < below["y"]
        expect(formula.locator(".asw-one-line")).to_be_hidden()
    else:
        expect(formula).to_have_text("From $5 to $12 is 7/5 more.", use_inner_text=True)
    expect(formula.locator("mjx-container")).to_have_count(0)

    last = table.get_by_role("cell", name="Last")
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport(ratio=0.9)
    assert table.get_by_role("cell").first.bounding_box()["height"] < 40, "a number was broken over two lines"


# Where each digit is drawn, from left to right.
DIGITS = r"""answer => {
    const texts = document.createTreeWalker(answer, NodeFilter.SHOW_TEXT), digits = [], range = new Range()
    while (texts.nextNode()) for (const found of texts.currentNode.data.matchAll(/\d/g)) {
        range.setStart(texts.currentNode, found.index)
        range.setEnd(texts.currentNode, found.index + 1)
        digits.push([range.getBoundingClientRect().left, found[0]])
    }
    return digits.sort((a, b) => a[0] - b[0]).map(digit => digit[1]).join('')
}"""


def test_a_trusted_output_changes_no_value_in_an_untrusted_one_on_the_same_page(lab):
    answers = [r"Add $3\frac{1}{2}$ of $10^{3}$ to R$ 55.", "Sales for محمد 10 - 2, علي 34 and \u200f56 78"]
    outputs = [nbformat.v4.new_output("display_data", views.bundle(run_saying(said))) for said in answers]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=outputs) for _ in range(2)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.folder / "mixed.ipynb")
    lab.open_file("mixed.ipynb", with_kernel=False)
    lab.page.evaluate("() => { window.jupyterapp.shell.currentWidget.content.model.cells.get(0).trusted = true }")
    trusted, untrusted = lab.output(0), lab.output(1)
    expect(trusted.locator("mfrac").first).to_be_visible()
    expect(trusted.locator(".asw-one-line").first).to_be_hidden()
    expect(untrusted.locator("style, math")).to_have_count(0)
    assert untrusted.locator(".asw-answer").first.inner_text() == "Add 3(1/2) of 103 to R$ 55."
    expect(untrusted.locator("sup").first).to_be_visible()
    for output in (trusted, untrusted):
        assert output.locator(".asw-answer").last.evaluate(DIGITS) == "102345678"


def test_a_sanitised_export_begins_by_saying_what_to_untick():
    output = nbformat.v4.new_output("display_data", views.bundle(run_saying("Plain words")))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=[output])])
    html = nbconvert.HTMLExporter(sanitize_html=True).from_notebook_node(notebook)[0]
    assert "Sanitize HTML output unticked" in parsed(html).select_one(".jp-RenderedHTML").text[:120]


@pytest.mark.parametrize(("theme", "system"), [("dark", "light"), ("light", "dark")])
def test_an_exported_notebook_is_readable_whatever_the_readers_system_prefers(browser, theme, system):
    output = nbformat.v4.new_output("display_data", views.bundle(run_saying("Plain words\n```python\nreturn 12\n```")))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("", outputs=[output])])
    with browser.new_page(color_scheme=system, java_script_enabled=False, offline=True) as page:
        page.set_content(nbconvert.HTMLExporter(theme=theme).from_notebook_node(notebook)[0])
        for part in (".asw-answer p", ".asw-keyword", ".asw-number", ".asw-status", ".asw-facts"):
            darkest, lightest = Image.open(io.BytesIO(page.locator(part).first.screenshot())).convert("L").getextrema()
            assert lightest - darkest > 100, part
