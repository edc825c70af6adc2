import datetime as dt
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from autoswarm_nb.core.base import limits
from autoswarm_nb.core.data.load import load
from tests.core.data.helpers import cells, line, table, tasks

ROWS = [
    ["day", "zip", "units", "price"],
    [dt.date(2024, 1, 15), "00123", 3, 0.1 + 0.2],
    [dt.date(2024, 2, 3), "10115", 12, 1.234],
]


def book(path, merged=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Secret" else "visible"
        for row in rows:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    workbook.save(path)
    return path


def old_book(path):
    sheet = (workbook := xlwt.Workbook()).add_sheet("Orders")
    for r, row in enumerate(ROWS):
        for c, value in enumerate(row):
            sheet.write(r, c, value, xlwt.easyxf(num_format_str="DD/MM/YY" if c == 0 else "General"))
    workbook.save(path)


@pytest.mark.parametrize("suffix", ["xlsx", "xlsm", "xls", "ods"])
def test_each_kind_of_workbook_gives_real_dates_and_numbers(suffix, tmp_path):
    path = tmp_path / f"orders.{suffix}"
    if suffix == "ods":
        pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_excel(path, index=False)
    else:
        old_book(path) if suffix == "xls" else book(path, Orders=ROWS, Empty=[])
    query = "SELECT typeof(day), max(day), min(zip), sum(units), max(price) FROM t GROUP BY 1"
    assert cells({"t": path}, query) == [["DATE", "2024-02-03", "00123", "15", "1.234"]]
    assert tasks(path, "{day} {zip} {units} {price}")[0] == "2024-01-15 00123 3 0.3"


def test_a_report_from_finance(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "report.xlsx") as workbook:
        sheet, plain = workbook.add_worksheet("P&L"), workbook.add_format()
        sheet.merge_range("B1:H1", "Sales by region", plain)
        for span, text in {"B3:B4": "Region", "C3:C4": "Shop", "D3:E3": "Q1", "G3:H3": "Q2", "B5:B6": "North"}.items():
            sheet.merge_range(span, text, plain)
        sheet.write_row("D4", ["Units", "Price", None, "Units", "Price"])
        sheet.write_row("C5", ["Oslo", 1, 2.5, None, 3, 4.5])
        sheet.write_row("C6", ["Bodø", 5, 6.5, None, 7])
        sheet.write_formula("H6", "=1/0", None, "#DIV/0!")
        sheet.write_row("B8", ["South", "Rome", 9, 1.5, None, None, 2.5])
        sheet.write_formula("G8", "=D8+2", None, 11)
        sheet.write_row("B9", ["Total", None, 15, None, None, 21])
        sheet.write("B11", "* unaudited")
    assert table(path).columns == ["Region", "Shop", "Q1 Units", "Q1 Price", "Q2 Units", "Q2 Price"]
    assert cells({"t": path}, "FROM t") == [
        ["North", "Oslo", "1", "2.5", "3", "4.5"],
        ["North", "Bodø", "5", "6.5", "7", "NULL"],
        ["South", "Rome", "9", "1.5", "11", "2.5"],
    ]
    assert "header in rows 3 to 4; 1 note below the table left out ('* unaudited'); 1 row of totals" in line(path)


def test_each_sheet_is_a_table_and_a_template_chooses_its_own(tmp_path):
    costs = [["item", "cost"], ["fan", 2]]
    path = book(tmp_path / "a.xlsx", Cover=[["Budget"]], **{"Orders 24": ROWS}, Costs=costs, Secret=costs)
    loaded = load({"book": path})
    assert list(loaded) == ["book_Orders_24", "book_Costs"]
    assert "left out: 'Secret', 'Cover'" in loaded["book_Orders_24"].reading.warning
    assert tasks(path, "{item}") == ["fan"]
    with pytest.raises(ValueError, match="suits the sheets 'A', 'B' alike"):
        tasks(book(tmp_path / "b.xlsx", A=costs, B=costs), "{item}")


def test_tables_below_one_another_stay_apart(tmp_path):
    rows = [
        ["item", "cost"],
        ["fan", 2],
        ["desk", 3],
        [],
        ["Staff"],
        ["name", "age", "desk"],
        ["Ada", 36, 1],
        ["Bo", 41, 2],
    ]
    context = {"t": book(tmp_path / "a.xlsx", Sheet=rows)}
    assert cells(context, "SELECT (SELECT sum(cost) FROM t_Sheet), sum(age) FROM t_Sheet_Staff") == [["5", "77"]]


def test_numbers_typed_as_text_do_not_change_those_stored_as_numbers(tmp_path):
    path = book(tmp_path / "a.xlsx", A=[["stored", "comma", "point"], [1.234, "12,5", "1.200"]])
    assert cells({"t": path}, "FROM t") == [["1.234", "12.5", "1200"]]


def test_formulas_that_were_never_calculated_are_reported(tmp_path):
    assert "1 formula with no saved value" in line(book(tmp_path / "a.xlsx", A=[["a", "b"], [1, "=A2*2"]]))


def test_a_sheet_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(ValueError, match="reaches row 1,048,576 and column 16,384"):
        table(path)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(ValueError, match="unpacks to"):
        table(path)


FORMATTED = {"share": (0.075, "0.0%", "7.5%"), "zip": (2134, "00000", "02134"), "price": (5, "[$€-2]#,##0.00", "€5.00")}


def formatted_book(path):
    if path.suffix == ".xls":
        sheet = (workbook := xlwt.Workbook()).add_sheet("A")
        for at, (name, (value, code, _)) in enumerate(FORMATTED.items()):
            sheet.write(0, at, name)
            sheet.write(1, at, value, xlwt.easyxf(num_format_str=code))
    elif path.suffix == ".xlsx":
        (sheet := (workbook := openpyxl.Workbook()).active).append(list(FORMATTED))
        for at, (value, code, _) in enumerate(FORMATTED.values(), 1):
            sheet.cell(2, at, value).number_format = code
    else:
        (workbook := OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := Table(name="A"))
        names, values = TableRow(parent=sheet), TableRow(parent=sheet)
        for kind, (name, (value, _, shown)) in zip(["percentage", "float", "currency"], FORMATTED.items(), strict=True):
            P(text=name, parent=TableCell(valuetype="string", parent=names))
            P(text=shown, parent=TableCell(valuetype=kind, value=value, parent=values))
    workbook.save(str(path))
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_number_formats_give_what_a_csv_file_of_the_sheet_does(suffix, tmp_path, saved):
    path, same = formatted_book(tmp_path / f"a.{suffix}"), saved("share,zip,price\n7.5%,02134,€5.00\n")
    assert tasks(path, "{share} {zip} {price}") == ["7.5% 02134 €5.00"]
    pd.testing.assert_frame_equal(table(path).frame, table(same).frame)
    assert table(path).reading.hints == table(same).reading.hints


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0%", 0.07512, "7.512%"),
        ('0"%"', 7, "7%"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', -1234.5, "-$1234.50"),
        ("#,##0.00\\ [$EUR]", 5, "5.00 EUR"),
        ("00000\\-0000", 21341234, "02134-1234"),
        ("[$-409]#,##0.00", 5, "5"),
    ],
)
def test_a_format_adds_its_sign_and_loses_no_digit(code, value, shown, tmp_path):
    (sheet := (workbook := openpyxl.Workbook()).active).append(["n"])
    sheet.cell(2, 1, value).number_format = code
    workbook.save(path := tmp_path / "a.xlsx")
    assert tasks(path, "{n}") == [shown]


def test_an_upper_header_ends_with_its_merged_cell(tmp_path):
    rows = [[None, "Abroad"], ["Month", "Raw", "Adjusted", "Raw", "Net"], ["Jan", 1, 2, 3, 4]]
    path = book(tmp_path / "a.xlsx", merged=["B1:C1"], A=rows)
    assert table(path).columns == ["Month", "Abroad Raw", "Abroad Adjusted", "Raw", "Net"]


def test_a_workbook_whose_zip_headers_differ_in_time_is_read(tmp_path, saved):
    data = bytearray(book(tmp_path / "a.xlsx", A=ROWS).read_bytes())
    for member in zipfile.ZipFile(io.BytesIO(data)).infolist():
        data[member.header_offset + 10] ^= 1
    assert cells({"t": saved(bytes(data), "b.xlsx")}, "SELECT sum(units) FROM t") == [["15"]]


def test_an_encrypted_xls_is_called_that(tmp_path, saved):
    old_book(path := tmp_path / "a.xls")
    # The record that follows the first becomes FILEPASS, as in a workbook with a password.
    locked = path.read_bytes().replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00", 1)
    with pytest.raises(ValueError, match="it is encrypted"):
        table(saved(locked, "b.xls"))
