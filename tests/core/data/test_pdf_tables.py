from dataclasses import replace

import pytest
from fpdf import FPDF

from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.data.documents import pages_in
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.data.readers import document_tables
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.data.helpers import cells

STATEMENT = [
    ["Date", "Details", "Paid out", "Paid in"],
    ["2024-01-15", "Rent for January", "900.00", ""],
    ["2024-01-16", "Salary", "", "2,100.00"],
    ["2024-01-19", "Power", "80.50", ""],
]
LEFTS = (10, 40, 100, 130)


def placed(rows, lefts=LEFTS, top=20):
    return [(x, top + 5 * y, cell) for y, row in enumerate(rows) for x, cell in zip(lefts, row, strict=True) if cell]


def drawn(*pages, angle=0):
    """Each page is a list of texts, each with its place."""
    document = FPDF()
    document.set_font("helvetica", size=10)
    for page in pages:
        document.add_page()
        with document.rotation(angle, 105, 105):
            for x, y, text in page:
                document.text(x, y, text)
    return bytes(document.output())


def first_page(path):
    return next(iter(pages_in(load({"t": path})["t"]).values()))


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("order", [list, sorted], ids=["by row", "by column"])
def test_an_amount_keeps_its_row_and_column(order, angle, saved):
    path = saved(drawn([(10, 10, "Your statement"), *order(placed(STATEMENT))], angle=angle), "a.pdf")
    assert set(first_page(path).split("\n\n")) == {
        "Your statement",
        "\n".join(f"| {' | '.join(row)} |" for row in STATEMENT),
    }
    query = 'SELECT sum("Paid out"), sum("Paid in"), max(Date) FROM t_table_1'
    assert cells({"t": path}, query) == [["980.5", "2100.0", "2024-01-19"]]


@pytest.mark.parametrize("header", [[], STATEMENT[:1]], ids=["bare", "with its header"])
def test_a_table_goes_on_over_pages_even_where_a_column_is_blank(header, saved):
    more = [["2024-02-01", "Bonus", "", "50.00"], ["2024-02-13", "Refund", "", "7.00"]]
    path = saved(drawn(placed(STATEMENT), placed(header + more)), "a.pdf")
    assert cells({"t": path}, 'SELECT count(*), sum("Paid out"), sum("Paid in") FROM t_table_1') == [
        ["5", "980.5", "2157.0"]
    ]
    assert load({"t": path})["t_table_1"].reading.hints[0] == "From a.pdf, pp. 1-2."


def test_a_last_row_alone_on_its_page_is_counted(saved):
    path = saved(drawn(placed(STATEMENT), placed([["2024-02-01", "Bonus", "", "50.00"]])), "a.pdf")
    assert cells({"t": path}, 'SELECT count(*), sum("Paid in") FROM t_table_1') == [["4", "2150.0"]]


def test_a_model_that_always_begins_with_sql_gets_the_tables_only_of_a_document_that_is_mostly_tables(saved):
    short, long = (saved(drawn(placed(STATEMENT + STATEMENT[1:] * n)), f"{n}.pdf") for n in (0, 9))
    small = replace(CAPABLE, queries_as_code=True)
    assert list(prepare({"t": short}, small).data) == ["t"]
    assert list(prepare({"t": long}, small).data) == list(prepare({"t": short}, CAPABLE).data) == ["t", "t_table_1"]


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
def test_a_wrapped_cell_stays_in_its_row(borders, saved):
    long = "Delivery and assembly of the desks on the second floor, and removal of the old ones"
    rows = [["Item", "Units", "Price"], ["Desk", "4", "120.00"], [long, "1", "90.00"], ["Lamp", "2", "15.00"]]
    document = FPDF()
    document.set_font("helvetica", size=10)
    document.add_page()
    with document.table(rows, borders_layout=borders, line_height=4, padding=2, text_align="LEFT"):
        pass
    found = cells({"t": saved(bytes(document.output()), "a.pdf")}, "SELECT Item, Units FROM t_table_1")
    assert found == [row[:2] for row in rows[1:]]


def test_a_heading_belongs_to_the_columns_that_it_is_centred_over(saved):
    rows = [["Region", "Plan", "Real", "Plan", "Real"], ["North", *"1234"], ["South", *"5678"], ["West", *"9876"]]
    page = [(50, 15, "Asia"), (88, 15, "Europe"), *placed(rows, (10, 40, 60, 80, 100))]
    table = load({"t": saved(drawn(page), "a.pdf")})["t_table_1"]
    assert table.columns == ["Region", "Asia Plan", "Asia Real", "Europe Plan", "Europe Real"]


def test_columns_of_prose_and_lists_are_no_tables(saved):
    left, right = (f"The {side} column has line number {{}} of its text" for side in ("left", "right"))
    page = [(x, 20 + 5 * n, text.format(n)) for x, text in ((10, left), (110, right)) for n in range(6)]
    page += placed([["1.", "Pay the rent"], ["2.", "Keep it clean"], ["3.", "No pets"]], (10, 20), top=80)
    path = saved(drawn(page), "a.pdf")
    assert list(load({"t": path})) == ["t"]
    lines = [text.format(n) for text in (left, right) for n in range(6)]
    assert first_page(path).splitlines() == [*lines, "1. Pay the rent", "2. Keep it clean", "3. No pets"]


def test_a_folder_names_each_table_by_its_file_and_says_when_there_are_too_many(saved, tmp_path, monkeypatch):
    saved(drawn(placed(STATEMENT)), "jan.pdf")
    saved(drawn(placed(STATEMENT + STATEMENT[1:])), "feb.pdf")
    assert list(load({"t": tmp_path})) == ["t", "t_feb_table_1", "t_jan_table_1"]
    monkeypatch.setattr(document_tables, "MOST_TABLES", 1)
    assert list(loaded := load({"t": tmp_path})) == ["t", "t_feb_table_1"]
    assert "only the 1 longest of 2 tables" in loaded["t"].readings[0].warning


def test_cells_of_one_digit_that_pdfium_runs_together_stay_apart(saved):
    rows = [["State", "Permits", "Other", "Admin"], ["Iowa", "120", "15", "37"], ["Ohio", "310", "22", "41"]]
    document = FPDF(unit="pt")
    document.set_font("helvetica", size=10)
    document.add_page()
    for y, row in enumerate([*rows, ["Guam", "100", "", ""]]):
        for x, cell in zip((20, 100, 180, 260), row, strict=True):
            document.text(x, 50 + 14 * y, cell)
    document.set_char_spacing(74.44)
    document.text(180, 92, "30")
    path = saved(bytes(document.output()), "a.pdf")
    assert "| Guam | 100 | 3 | 0 |" in first_page(path)
    assert cells({"t": path}, "SELECT sum(Other), count(Admin) FROM t_table_1") == [["40", "3"]]


def test_evenly_spaced_names_are_not_one_stretched_sentence(saved):
    names = placed([["Month", "km", "km", "km"]], (10, 42, 54, 66), top=15)
    rows = placed([[month, "104.0", "103.3", "102.6"] for month in ("May", "June", "July")], (10, 40, 52, 64))
    assert "| Month | km | km | km |" in first_page(saved(drawn(names + rows), "a.pdf"))
