"""`%%autoswarm --themes`, and the views of `themes` and its map, in a real kernel."""

import pytest

from tests.core.themes.comments import TEMPLATE, asked, comments, reader, themes_in
from tests.support.server import Say

TEXTS = list(comments({"Late parcel": 15, "Wrong invoice": 5}).text)


@pytest.fixture(autouse=True)
def table(kernel, server):
    server.reply = reader
    kernel.ok(f"""
        import os
        import pandas as pd
        os.environ["AUTOSWARM_EMBEDDINGS"] = "off"
        rows, team = pd.DataFrame({{"text": {TEXTS!r}}}), Team(agents("Reader"))
    """)


def test_one_cell_tags_every_row_and_its_themes_can_be_edited_for_the_next(kernel, server):
    cell = kernel.ok(f"%%autoswarm --map rows --themes --team team -o tagged\n{TEMPLATE}")
    assert kernel.value("list(tagged.themes)") == list(map(themes_in, TEXTS))
    [card] = [output["text/html"] for output in cell.outputs if "20 rows answered" in output.get("text/plain", "")]
    above, _, folded = card.partition("<details")
    assert all(words in above for words in ("Late parcel", "75%", "No theme", "unchecked"))
    assert f"{server.usage.calls} calls" in folded

    named = len(asked(server, "Naming"))
    kernel.ok("themes = %autoswarm last\nthemes = themes[:1]")
    cell = kernel.ok(f"%%autoswarm --map rows --schema themes --team team\n{TEMPLATE}")
    assert "25% 5 ####### No theme" in cell.text
    assert len(asked(server, "Naming")) == named


def test_a_fault_while_tagging_keeps_the_rows_and_not_the_themes(kernel, server):
    def reply(request):
        return Say("Bad key.", status=401) if len(asked(server, "Tags")) > 3 else reader(request)

    server.reply = reply
    assert kernel.run(f"%%autoswarm --map rows --themes --team team\n{TEMPLATE}").status == "error"
    kernel.ok("kept = %autoswarm last")
    assert kernel.value("len(kept)") == 20


def test_the_two_methods_show_their_views(kernel):
    assert "2 themes in 20 rows 15 Late parcel" in kernel.ok(f"themes = team.themes(rows, {TEMPLATE!r})").text
    assert "Themes of 20 rows 75% 15" in kernel.ok(f"tagged = team.map(rows, {TEMPLATE!r}, schema=themes)").text
