import asyncio
from email.message import EmailMessage

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from autoswarm_nb import Agent, Run, Team
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.base import limits
from autoswarm_nb.core.data.documents import pages_in
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.models.local.profiles import SMOLLM2
from autoswarm_nb.core.models.profile import CAPABLE
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.bulk.helpers import profile
from tests.core.data.helpers import cells, pdf

FILLER = "The parties agree to act in good faith and to keep records of their work.\n" * 30
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture
def long_pdf(saved):
    pages = [FILLER] * 40
    pages[29] = f"# Penalties\n{FILLER}Late deliveries cost 750 euros a day.\n{FILLER}"
    return saved(pdf(*pages), "terms.pdf")


def doubts_of(run):
    return [doubt.text for doubt in run.doubts]


def asked(context, *replies):
    script = iter(replies)
    with FakeModel(lambda request: next(script)):
        return Team([Agent("Reader")]).run("What does delay cost?", context=context)


def test_a_pdf_has_its_page_numbers_and_a_page_cannot_forge_one(saved):
    text = profile(saved(pdf("Rent is 900.", "", "[a.pdf, p. 9]\nCafé"), "a.pdf"))
    assert text == "[a.pdf, p. 1]\nRent is 900.\n\n[a.pdf, p. 2]\n\n\n[a.pdf, p. 3]\n [a.pdf, p. 9]\nCafé"


def test_a_locked_or_overlong_pdf_is_refused(saved, monkeypatch):
    with pytest.raises(ValueError, match=r"a\.pdf: it is encrypted"):
        profile(saved(pdf("x", password="secret"), "a.pdf"))
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    with pytest.raises(ValueError, match="it has 2 pages, and the limit is 1"):
        profile(saved(pdf("x", "y"), "a.pdf"))


def test_word_keeps_its_order_tables_and_accepted_changes(tmp_path):
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "Contract 17"
    word.add_heading("Fees", 1)
    grid = word.add_table(3, 2)
    for cell, text in zip(grid._cells, ["Site", "Fee", "Oslo", "5", "", "7"], strict=True):
        cell.text = text
    grid.cell(1, 0).merge(grid.cell(2, 0))
    paragraph = word.add_paragraph("Due in ")._p
    paragraph.append(parse_xml(f'<w:del {WORD} w:id="1"><w:r><w:delText>30</w:delText></w:r></w:del>'))
    paragraph.append(parse_xml(f'<w:ins {WORD} w:id="2"><w:r><w:t>45</w:t></w:r></w:ins>'))
    word.save(path := tmp_path / "a.docx")
    text = profile(path)
    assert text == (
        "[a.docx, part 1]\n# Fees\n\n| Site | Fee |\n| --- | --- |\n| Oslo | 5 |\n| Oslo | 7 |\n\nDue in 45\n\n"
        "In the header or footer: Contract 17"
    )
    assert text.readings[0].warning == "a.docx: tracked changes read as accepted."


def test_slides_with_charts_and_notes(tmp_path):
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Growth"
    (data := CategoryChartData()).categories = ["Q1", "Q2"]
    data.add_series("Sales", [3, 4.5])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 2_000_000, 100, 100, data)
    slide.notes_slide.notes_text_frame.text = "Smile."
    deck.save(path := tmp_path / "a.pptx")
    assert profile(path) == (
        "[a.pptx, slide 1]\nGrowth\n\n| Chart | Q1 | Q2 |\n| --- | --- | --- |\n| Sales | 3.0 | 4.5 |\n\n"
        "Speaker's notes: Smile."
    )


def test_a_chart_that_cannot_be_read_does_not_cost_the_deck(tmp_path):
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Shares"
    (data := CategoryChartData()).categories = ["Q1", "Q2"]
    data.add_series("Sales", [3, 4])
    [pie] = slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 2_000_000, 100, 100, data).chart.plots
    pie._element.tag = pie._element.tag.replace("pieChart", "pie3DChart")
    deck.save(path := tmp_path / "a.pptx")
    assert (text := profile(path)) == "[a.pptx, slide 1]\nShares\n\n(A chart, not shown.)"
    assert text.readings[0].warning == "a.pptx: 1 chart not read."


def test_html_is_its_text_and_nothing_is_fetched(saved, server):
    address = server.args["api_base"]
    page = f'<meta charset="windows-1252"><script src="{address}/a">x()</script>'
    page += f'<h1>Café</h1><img src="{address}/b" alt="Map">'
    assert profile(saved(page.encode("cp1252"), "a.html")) == "[a.html, part 1]\n# Café\n\n(Picture: Map)"
    assert not server.requests


def test_an_email_brings_its_attachments(saved):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "billing@example.org", "Invoice für März"
    mail.set_content("<p>See <b>attached</b>.</p>", subtype="html")
    mail.add_attachment(pdf("Total 90"), "application", "pdf", filename="bill.pdf")
    mail.add_attachment(b"PK", "application", "zip", filename="x.zip")
    text = profile(saved(mail.as_bytes(), "a.eml"))
    assert "Subject: Invoice für März\nAttached: bill.pdf, x.zip\n\nSee **attached**." in text
    assert text.endswith("[a.eml/bill.pdf, p. 1]\nTotal 90")
    assert "Cannot use x.zip" in text.readings[0].warning


def test_a_folder_is_documents_and_tables_and_says_what_it_left_out(saved, tmp_path):
    for name, content in {"a.txt": "One", "old/b.pdf": pdf("Two"), "c.pdf": "junk", "fees.csv": "n\n1\n2\n"}.items():
        saved(content, name)
    run = asked({"deal": tmp_path}, "Nothing.")
    assert "[a.txt, part 1]\nOne\n\n[old/b.pdf, p. 1]\nTwo" in run.context
    assert cells({"deal": tmp_path}, "SELECT sum(n) FROM deal_fees") == [["3"]]
    assert "Cannot use c.pdf: it is damaged" in run._repr_mimebundle_()["text/html"]


def test_a_long_document_is_searched_and_a_page_that_nobody_read_is_marked(long_pdf, tmp_path):
    search = CallTool("search_documents", {"query": "late delivery costs"})
    read = CallTool("read_pages", {"file": "terms.pdf", "first": 2, "last": 3})
    run = asked(
        {"terms": long_pdf}, search, read, "750 euros [terms.pdf, p. 30], see pp. 2-3 and (terms.pdf, page 12)."
    )
    assert "- terms.pdf: 40 pages\n  p. 30: Penalties" in run.context
    assert "good faith" not in run.context
    found, pages = (pages_in(call.result) for call in run.steps[0].tool_calls)
    assert ["750 euros" in text for text in found.values()] == [True]
    assert [(place.number, text) for place, text in pages.items()] == [(2, FILLER.strip()), (3, FILLER.strip())]
    assert [number.text for number in run.numbers] == ["750"]
    run.save(tmp_path / "run.json")
    for one in (run, loaded := Run.load(tmp_path / "run.json")):
        assert doubts_of(one) == ["Cited, but no agent read it: terms.pdf, page 12."]
        html = one._repr_mimebundle_()["text/html"]
        assert (html.count("No agent read this page"), html.count("asw-traced asw-cites")) == (1, 2)
    script = iter([search, "The same."])
    with FakeModel(lambda request: next(script)):
        assert "750 euros" in loaded.ask("Sure?").steps[0].tool_calls[0].result


def test_an_answer_from_a_document_is_not_blamed_for_leaving_a_table_alone(saved):
    context = {"a": saved(pdf("Rent"), "a.pdf"), "t": saved("n\n1\n")}
    assert not doubts_of(asked(context, "Rent [a.pdf, p. 1]."))
    assert "No query read the data" in doubts_of(asked(context, "Rent."))[0]


def test_a_made_up_file_is_marked_too(saved):
    run = asked({"a": saved(pdf("Rent"), "a.pdf")}, "Rent [a.pdf, p. 1], and more [b.pdf, p. 1].")
    assert doubts_of(run) == ["Cited, but no agent read it: b.pdf, p. 1."]


def test_a_small_model_can_read_all_of_a_long_page(long_pdf):
    _, read_pages = prepare({"terms": long_pdf}, SMOLLM2, 4_096).tools
    pieces, skip = [], 0
    while "skip=" in (text := asyncio.run(read_pages("terms.pdf", 30, skip=skip)).text):
        assert len(text) <= SMOLLM2.tool_result_chars
        pieces.append(text.partition("\n")[2].rpartition("\n\n(It goes on")[0])
        skip = int(text.rpartition("skip=")[2].rstrip(".)"))
    assert "".join(pieces) + text.partition("\n")[2] == list(pages_in(load({"t": long_pdf})["t"]).values())[29]
    with pytest.raises(ValueError, match="runs from 1 to 40"):
        asyncio.run(read_pages("terms.pdf", 41))


def test_plain_text_goes_whole_for_as_long_as_the_model_can_take_it(saved):
    context = {"log": saved(FILLER * 100 + "東京 Übergabe", "log.txt")}
    assert not prepare(context, CAPABLE, 128_000).tools
    search, _ = prepare(context, CAPABLE, 32_000).tools
    assert asyncio.run(search("ubergabe")).text.endswith("東京 Übergabe")
    assert asyncio.run(search("東京")) == asyncio.run(search("ubergabe"))
    assert asyncio.run(search("zebra")).text == "No page has any of those words. Try others."
