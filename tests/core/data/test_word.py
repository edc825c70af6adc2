import docx
import pytest
from docx.oxml import parse_xml

from autoswarm_nb.core.data.load import load
from tests.core.data.helpers import cells

SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)
LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")]


def run(text, script=""):
    style = f'<w:rPr><w:vertAlign w:val="{script}"/></w:rPr>' if script else ""
    return f'<w:r>{style}<w:t xml:space="preserve">{text}</w:t></w:r>'


def clause(text, depth=0, list_id=90, style="Normal"):
    numbered = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f'<w:pPr><w:pStyle w:val="{style}"/>{numbered}</w:pPr>{run(text)}'


def math(tag, **parts):
    inside = (
        f"<m:{name}>{text if '<' in text else f'<m:r><m:t>{text}</m:t></m:r>'}</m:{name}>"
        for name, text in parts.items()
    )
    return f"<m:{tag}>{''.join(inside)}</m:{tag}>"


@pytest.fixture
def text_of(tmp_path):
    def read(*paragraphs):
        word = docx.Document()
        levels = "".join(
            f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
            for at, (style, text) in enumerate(LEVELS)
        )
        again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
        for xml in (
            f'<w:abstractNum {SPACES} w:abstractNumId="90">{levels}</w:abstractNum>',
            f'<w:num {SPACES} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
            f'<w:num {SPACES} w:numId="91"><w:abstractNumId w:val="90"/>{again}</w:num>',
        ):
            word.part.numbering_part.element.append(parse_xml(xml))
        for paragraph in paragraphs:
            word.element.body[-1].addprevious(parse_xml(f"<w:p {SPACES}>{paragraph}</w:p>"))
        word.save(path := tmp_path / "a.docx")
        return [line.strip() for line in load({"t": path})["t"].splitlines()[1:] if line]

    return read


def test_a_tick_box_shows_whether_it_is_ticked(text_of):
    def box(state, sign):
        setting = f'<w:sdtPr><w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox></w:sdtPr>'
        return f"<w:sdt>{setting}<w:sdtContent>{run(sign)}</w:sdtContent></w:sdt>"

    assert text_of(box(1, "☒") + run(" Yes ") + box(0, "☐") + run(" No")) == ["☒ Yes ☐ No"]


def test_clauses_count_on_past_the_paragraphs_between_them(text_of):
    found = text_of(clause("Rent"), run("a"), clause("Term"), run("b"), clause("End"), run("c"), clause("Annex", 0, 91))
    assert found == ["1. Rent", "a", "2. Term", "b", "3. End", "c", "1. Annex"]


def test_each_level_is_numbered_as_word_shows_it(text_of):
    depths = [1, 2, 2, 3, 3, 1, 2]
    found = text_of(clause("Rent", style="Heading1"), *(clause("x", depth) for depth in depths))
    assert found[0] == "# 1. Rent"
    assert [line.split()[-2] for line in found[1:]] == ["1.1", "(a)", "(b)", "(i)", "(ii)", "1.2", "(a)"]


def test_a_power_is_marked_and_an_ordinal_is_not(text_of):
    parts = [
        ("10", ""),
        ("6", "superscript"),
        (" on the 1", ""),
        ("st", "superscript"),
        (", CO", ""),
        ("2", "subscript"),
    ]
    assert text_of("".join(run(*part) for part in parts)) == ["10^6 on the 1st, CO2"]


@pytest.mark.parametrize(
    ("equation", "written"),
    [
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (math("f", num="1", den="2") + "<m:r><m:t>x</m:t></m:r>", "(1/2)x"),
        (math("rad", e=math("sSup", e="x", sup="n+1")), "√(x^(n+1))"),
        (math("nary", sub="0", sup="1", e=math("d", e="x-1")), "∫_0^1 (x-1)"),
    ],
)
def test_an_equation_stays_in_its_sentence(equation, written, text_of):
    assert text_of(f"{run('So ')}<m:oMath>{equation}</m:oMath>{run(' holds.')}") == [f"So {written} holds."]


def test_a_table_can_be_queried_and_a_merged_amount_counts_once(tmp_path):
    word = docx.Document()
    word.add_comment(word.add_paragraph("Fees by site").runs, "Check this.")
    rows = [["Site", "Room", "Fee"], ["Oslo", "A", "1,200"], ["", "B", ""], ["Ulm", "C", "300"], ["Total", "", "1,500"]]
    grid = word.add_table(len(rows), 3)
    for cell, text in zip(grid._cells, [text for row in rows for text in row], strict=True):
        cell.text = text
    for column in (0, 2):
        grid.cell(1, column).merge(grid.cell(2, column))
    word.save(path := tmp_path / "a.docx")
    query = "SELECT Site, count(*), sum(Fee) FROM t_table_1 GROUP BY 1 ORDER BY 1"
    assert cells({"t": path}, query) == [["Oslo", "2", "1200"], ["Ulm", "1", "300"]]
    loaded = load({"t": path})
    assert loaded["t_table_1"].reading.hints[0] == "From a.docx, under “Fees by site”."
    assert loaded["t"].readings[0].warning == "a.docx: not read: 1 comment."
