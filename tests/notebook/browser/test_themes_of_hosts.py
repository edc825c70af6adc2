"""A view on pages that are styled as other hosts style theirs."""

import pytest

from autoswarm_nb import Agent, Team
from autoswarm_nb.notebook.widgets.plain import Frame
from autoswarm_nb.testing import FakeModel

pytestmark = pytest.mark.slow

# ipywidgets' stylesheet sets the first rule for the whole page, and marimo's the second.
RULES = ":root { --jp-content-font-color1: black } ol { list-style: none }"
ON_WHITE = ".cell-output-ipywidget-background { background: white !important }"
DARK_PAGES = {
    "VS Code": '<html style="--vscode-editor-foreground: rgb(1, 2, 3)"><body class="vscode-dark">',
    "Colab": '<html theme="dark" style="--colab-primary-text-color: rgb(1, 2, 3)"><body>',
}


@pytest.mark.parametrize("opening", DARK_PAGES.values(), ids=DARK_PAGES)
def test_text_and_pictures_follow_the_hosts_own_theme(browser, opening):
    team = Team([Agent("A"), Agent("B")])
    with FakeModel(lambda request: "1. First\n2. Second"):
        views = "".join(shown._repr_mimebundle_()["text/html"] for shown in (team, team.run("List two")))
    widget = f'<div class="cell-output-ipywidget-background">{Frame("", "").as_output()["text/html"]}</div>'
    with browser.new_page() as page:
        page.set_content(f"{opening}<style>{RULES}{ON_WHITE}</style>{views}{widget}")

        def style(selector, name):
            return page.locator(selector).first.evaluate("(element, name) => getComputedStyle(element)[name]", name)

        assert style(".asw li", "color") == style(".aswx", "color") == "rgb(1, 2, 3)"
        assert style(".asw li", "listStyleType") == "decimal"
        assert style(".asw img", "colorScheme") == "dark"
        assert style(".cell-output-ipywidget-background", "backgroundColor") == "rgba(0, 0, 0, 0)"
