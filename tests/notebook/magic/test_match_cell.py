"""`%%autoswarm --match`, and the view of a match, in a real kernel."""

from tests.core.matching.test_with_a_model import LEFT, RIGHT, choosing

TABLES = f"ours, theirs = {[*LEFT, '<i>Zeta</i>']!r}, {[*RIGHT, '<I>ZETA</I>']!r}"


def html_of(cell):
    return "".join(output.get("text/html", "") for output in cell.outputs)


def test_a_cell_matches_saves_and_shows_both_rows(kernel, server, tmp_path):
    server.reply = choosing("Robert Jones")
    kernel.ok(TABLES)
    cell = kernel.ok("%%autoswarm --map ours --match theirs -o pairs --save out.csv\nThe same person or firm.")
    assert kernel.value("pairs.right.fillna(-1).tolist()") == [0, 2, -1, -1, 4]
    assert ["The same person or firm." in request.prompt for request in server.requests] == [True, True]
    assert all(words in html_of(cell) for words in ("3 of 5 rows matched", "Answered by Matcher", "ACME LIMITED"))
    assert "&lt;i&gt;Zeta" in html_of(cell)
    assert "Robert Jones, Leeds" in (tmp_path / "out.csv").read_text()

    kernel.ok("sitting = review(pairs); row = sitting.row; sitting.answer('no')")
    assert kernel.value("pairs.answered_by[row]") == "person"


def test_python_shows_the_view_too(kernel, server):
    kernel.ok(TABLES)
    assert (
        "2 duplicates among 7 rows, in 1 group" in kernel.ok("_ = Team([]).match([*ours, 'ACME LTD', 'acme ltd'])").html
    )
    kernel.ok("free = Team([])")
    assert "0 duplicates" in html_of(kernel.ok("%autoswarm --map ours --match ours --team free"))
    assert not server.requests
