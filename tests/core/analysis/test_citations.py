import pytest
from bs4 import BeautifulSoup

from autoswarm_nb import Agent, Run, Team
from autoswarm_nb.core.analysis.extraction.spelt_numbers import spelt_numbers
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.data.helpers import pdf

FILLER = "The parties agree to act in good faith and to keep records of their work.\n" * 12
PAGES = [FILLER] * 8
PAGES[2] = f"The rent is EUR 4,100 a month.\nNotice is twelve months.\n{FILLER}Unquoted closing words."
PAGES[4] = f"Unquoted opening words.\n{FILLER}Late deliveries cost <b>750</b> euros a day.\n{FILLER}"
PAGES[6] = "Liability is capped at EUR 250,000.\nThere are 12 keys."


@pytest.fixture
def answered(tmp_path):
    def run(*replies, pages=PAGES):
        (path := tmp_path / "supply.pdf").write_bytes(pdf(*pages))
        script = iter(replies)
        with FakeModel(lambda request: next(script)):
            return Team([Agent("Reader")]).run("What are the terms for 35 desks?", context={"supply": path})

    return run


def view_of(run):
    return BeautifulSoup(run._repr_mimebundle_()["text/html"], "lxml")


def marked_in(run):
    return [mark.text for mark in view_of(run).select(".asw-answer .asw-untraced")]


def test_a_citation_leads_to_the_passage_that_it_is_about(answered, tmp_path):
    run = answered("Delay costs 750 euros a day [supply.pdf, p. 5].")
    run.save(tmp_path / "run.json")
    run.save(tmp_path / "report.html")
    report = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "lxml")
    for page in (view_of(run), view_of(Run.load(tmp_path / "run.json")), report):
        (link,), (fold,) = page.select(".asw-answer .asw-traced:-soup-contains(pdf)"), page.select(".asw-passages > *")
        assert link.text == fold.b.text == "supply.pdf, p. 5"
        assert "Late deliveries cost <b>750</b> euros a day." in fold.div.text
        assert [lit.text for lit in fold.div.select("b")] == ["750"]
        assert "Unquoted" not in fold.text
    assert fold.select(link["href"])
    assert "Unquoted" not in str(report)
    assert not run.doubts


def test_a_number_from_another_page_is_marked_and_its_page_is_named(answered):
    run = answered("The cap is EUR 250,000 [p. 3].")
    assert marked_in(run) == ["EUR 250,000"]
    assert list(map(str, run.doubts)) == [
        "EUR 250,000 is not on the page that it cites, p. 3. It is in supply.pdf, p. 7."
    ]


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        ("Rent is 4,100 [p. 3] and the cap is 250,000 [p. 7].", []),
        ("Rent is 4,100 [p. 7] and the cap is 250,000 [p. 3].", ["4,100", "250,000"]),
        ("Rent is 4,100 and the cap is 250,000 [p. 3] [p. 7].", []),
        ("Rent is 4,100 and the cap is 250,000 (supply.pdf, p. 3; supply.pdf, p. 7).", []),
        ("Rent is 4,100 and delay costs 750 [pp. 3-5].", []),
        ("Rent is 4,100 and the cap is 250,000 [pp. 3-5].", ["250,000"]),
        ("On page 3 the rent is 4,100, and page 7 caps it at 250,000.", []),
        ("Page 3 caps it at 250,000.", ["250,000"]),
        ("The cap is 250,000. [supply.pdf, p. 3] Rent is 4,100. [supply.pdf, p. 3]", ["250,000"]),
        ("The cap is 250,000. This information is cited from [supply.pdf, p. 3].", ["250,000"]),
        ("The cap is 250,000.\n\nSource: [supply.pdf, p. 7]", []),
        ("The cap is 250,000. Rent is due monthly [supply.pdf, p. 3].", []),
        ("Notice is 12 months [p. 3].", []),
        ("For 35 desks the cap is EUR 0.25 million [p. 7].", []),
        ("| Term | Amount | Page |\n|---|---|---|\n| Rent | 4,100 | p. 3 |\n| Cap | 250,000 | p. 5 |", ["250,000"]),
    ],
)
def test_a_number_is_held_to_the_citations_of_its_own_claim(answered, answer, marked):
    run = answered(answer)
    assert marked_in(run) == marked
    assert len(run.doubts) == len(marked)


def test_a_searched_page_counts_whole_and_opens_too(answered):
    searches = [CallTool("search_documents", {"query": query}) for query in ("liability", "rent")]
    run = answered(*searches, "Rent is 4,100 [p. 3]. The cap is 250,000 [p. 3].", pages=PAGES + [FILLER * 3] * 30)
    assert marked_in(run) == ["250,000"]
    assert "The rent is EUR 4,100" in view_of(run).select_one(".asw-passages .asw-in").text


@pytest.mark.parametrize(
    ("words", "values"),
    [
        ("Twenty-four months, or sixty days", [24, 60]),
        ("one million two hundred and fifty thousand and five", [1_250_005]),
        ("a hundred tenants, someone, a dog", [100]),
        ("two three", [2, 3]),
    ],
)
def test_numbers_in_words(words, values):
    assert [value for _, value in spelt_numbers(words)] == values
