"""Sheets as people lay them out. Each is read as a CSV file and as a workbook, and no row of data is lost."""

import csv
import io
from random import Random

import pytest
import xlsxwriter

from autoswarm_nb.core.data import files
from autoswarm_nb.core.data.readers.input_file import InputFile
from tests.core.data.helpers import grid
from tests.core.data.helpers import table as loaded


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return InputFile("a.csv", text.getvalue().encode())


def as_workbook(rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "strings_to_numbers": True}) as book:
        sheet = book.add_worksheet("S")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return InputFile("a.xlsx", file.getvalue())


def typed_rows(table):
    return [list(row) for row in zip(*map(table.as_typed, table.columns), strict=True)]


def read(source):
    tables = files.tables_of(source, as_typed=True)
    return {name.removeprefix("S").strip(): [table.columns, *typed_rows(table)] for name, table in tables.items()}


both_kinds = pytest.mark.parametrize("kind", [as_csv, as_workbook])


@both_kinds
@pytest.mark.parametrize(
    "text",
    [
        "text,topic / Late,delivery / #4411 has not come, / Cannot log in,",
        "text,topic / 404,tech / Note: it is late, / Cannot log in,",
        "text,stars / Good,5 / Bad,1 / * not as shown, / Came broken,",
        "firm,land,staff / Shell,NL,80 / BP,UK,70 / Total Energies,,90",
        "firm,land,staff / Shell,NL,80 / BP,UK,70 / Total,,90",
        "id,text,,label,note / 1,Late,,delivery,sure / 2,Fee,,, / 3,Lost,,,",
    ],
)
def test_a_row_in_doubt_is_kept(text, kind):
    [found] = read(kind(rows := grid(text))).values()
    kept = [at for at, name in enumerate(rows[0]) if name]
    assert found == [[row[at] for at in kept] for row in rows]


LAYOUTS = {
    "Item,Cost / Rent,900 / Food,300 /  / Item,Cost / Rent,950": {"": "Item,Cost / Rent,900 / Food,300 / Rent,950"},
    "Exported 2024-04-11 / text,topic / Late,delivery / Fee,billing": {"": "text,topic / Late,delivery / Fee,billing"},
    "Actual / Region,Q1 / N,10 /  / Budget / Region,Q1 / N,12": {
        "Actual": "Region,Q1 / N,10",
        "Budget": "Region,Q1 / N,12",
    },
    "Rooms /  / Item,Cost / Rent,900 /  / People /  / Name,Age,Desk / Ada,36,1": {
        "Rooms": "Item,Cost / Rent,900",
        "People": "Name,Age,Desk / Ada,36,1",
    },
    "Item,Cost / Rent,900 /  / Name,Age / Ada,36": {"": "Item,Cost / Rent,900", "(2)": "Name,Age / Ada,36"},
    "Actual,,,Budget, / Region,Q1,,Town,Q1 / N,10,,Ulm,12 / S,11,,,": {
        "Actual": "Region,Q1 / N,10 / S,11",
        "Budget": "Town,Q1 / Ulm,12",
    },
    ",Asia,,Europe /  / Month,Plan,Real,Plan,Real / Jan,1,2,3,4": {
        "": "Month,Asia Plan,Asia Real,Europe Plan,Europe Real / Jan,1,2,3,4"
    },
    "Visits,,,, / ,,,,thousands / ,All,,Area, / ,,,Asia,Europe / Month,Raw,Adjusted,Raw,Raw / Jan,1,2,3,4": {
        "": "Month,All Raw,All Adjusted,Area Asia Raw,Area Europe Raw / Jan,1,2,3,4"
    },
    "Sales / Region,Q1,Q1 / N,1,2": {"": "Region,Q1,Q1_1 / N,1,2"},
    "day,a,b / Unit,kg,kg / Count,3,3 / Series,A84K,A85L / 2024-01-15,1,2 / 2024-01-16,3,4 / 2024-01-17,5,6": {
        "": "day,a,b / 2024-01-15,1,2 / 2024-01-16,3,4 / 2024-01-17,5,6"
    },
}


@both_kinds
@pytest.mark.parametrize("text", LAYOUTS)
def test_a_layout_gives_its_tables(text, kind):
    assert read(kind(grid(text))) == {name: grid(rows) for name, rows in LAYOUTS[text].items()}


@pytest.mark.parametrize(
    ("text", "warning", "caution"),
    [
        ("Orders /  / item,n / a,1", "1 row above the table left out ('Orders')", ""),
        ("item,n / a,1 / b,2 / Total,3", "1 row of totals left out ('Total | 3')", ""),
        ("item,n / Total,3 / a,1 / b,2", "'Total' may be a total, and was kept as data", "may be a total of others"),
        ("state,n / A,1 / B,2 / C,4 / D,8 / Australia,15", "'Australia' may be a total", "may be a total of others"),
        (
            "field,n / All,1010 / Arts,303 / Art,101 / Music,202 / Science,707 / Physics,303 / Biology,404",
            "'All' may be a total, and was kept as data; 2 rows may be subtotals",
            "such as 'Arts', 'Science'",
        ),
        (
            "seat,yes,no / A,111,201 / B,122,305 / East (all),233,506 / C,131,402 / D,145,507 / West (all),276,909",
            "2 rows may be subtotals, and were kept as data ('East (all)', 'West (all)')",
            "such as 'East (all)', 'West (all)'",
        ),
        ("s,a,b,c / A,1,2,3 / B,4,..,6 / (a) Includes the islands,,,", "1 note below the table left out", ""),
        ("item,n / a,1 / b,2 /  / Source: us,", "1 note below the table left out ('Source: us')", ""),
        ("year,n / 2023,1 / 2024,2 /  / Change,9", "may sum up the others", "'Change'"),
        (
            ",,n,m / 2023,H1,1,1 / ,H2,2,1 / 2024,H1,3,1 / ,H2,4,1",
            "only in the first row of each group",
            "rows below it",
        ),
        ("A / item,n / a,1 /  / B / item,n / b,2", "read as 2 tables", ""),
    ],
)
def test_what_is_left_out_or_in_doubt_is_named(text, warning, caution):
    for table in files.tables_of(as_csv(grid(text)), as_typed=True).values():
        assert warning in table.reading.warning
        assert caution in " ".join(table.reading.cautions)


TEXTS = ["Late", "#4411 has not come", "Note: it broke", "* star", "Total Energies", "Source of noise", "Sum", "A, B"]
KINDS = {
    "text": TEXTS,
    "label": ["billing", "delivery", "", ""],
    "count": ["17", "230", "4100", "59000", ""],
    "day": ["2024-01-15", "2024-02-23"],
}
TITLES = [[], ["Orders for 2024"], ["Exported 2024-04-11"], ["In euros"]]


def some_sheet(random):
    """A header, its rows of data, and all the rows of a sheet that has titles, blanks and totals round them."""
    kinds = [random.choice(["text", "day"]), *random.choices(list(KINDS), k=random.randint(1, 3))]
    names = [f"{kind} {letter}" for kind, letter in zip(kinds, "abcd", strict=False)]
    rows = [[random.choice(KINDS[kind]) for kind in kinds] for _ in range(random.randint(2, 8))]
    sheet = [*random.choices(TITLES, k=random.randint(0, 3)), names]
    for row in rows:
        sheet += random.choice([[row], [row], [row], [[], row], [[""] * len(row), row]])
    sums = [str(sum(int(row[at] or 0) for row in rows)) if kind == "count" else "" for at, kind in enumerate(kinds)]
    return names, rows, sheet + random.sample([[], ["Total", *sums[1:]], ["Source: us"]], k=random.randint(0, 3))


def check(seed):
    names, rows, sheet = some_sheet(random := Random(seed))
    [found] = files.tables_of(random.choice([as_csv, as_workbook])(sheet), as_typed=True).values()
    assert found.columns == names, sheet
    kept = typed_rows(found)
    for row in rows:
        if kept[:1] == [row]:
            del kept[0]
            continue
        # Only a row that reads like a note, or that has the sums of those above, may go.
        assert row[0] in ("Note: it broke", "* star") or {"Total Energies", "Sum"} & set(row), sheet
        assert f"'{row[0]}" in found.reading.warning or " more)" in found.reading.warning, sheet
    assert all(row[0] in ("Total", "Source: us") for row in kept), sheet


def test_every_cell_of_data_comes_out_or_is_quoted():
    for seed in range(300):
        check(seed)


@both_kinds
def test_totals_of_one_name_all_stay_if_one_does_not_add_up(kind):
    rows = grid("s,area,n / A,x,1 / A,y,2 / A,State Total,3 / B,x,4 / B,y,5 / B,State Total,20 / C,x,1 / C,y,7")
    assert read(kind(rows)) == {"": rows}


@pytest.mark.parametrize("seed", range(20))
def test_amounts_that_add_up_by_chance_are_no_subtotals(seed, saved):
    random = Random(seed)
    nets = [random.choice((100, 129, 150, 200, 258, 300, 349, 499, 500)) for _ in range(40)]
    text = "item,net,gross\n" + "".join(f"i{at},{net},{net * 1.2:.2f}\n" for at, net in enumerate(nets))
    assert not loaded(saved(text.encode(), "a.csv")).reading.cautions


def test_a_header_with_codes_over_names_and_a_minus_set_apart(saved):
    text = ",A,B,C\n,Groningen,Noord-Holland,Drenthe\nTax,208,173,163\nFees,7,55,52\nRest,- 1,-1 352,-  6\n"
    frame = loaded(saved(text.encode(), "a.csv")).frame
    assert frame.iloc[:, 1:].sum().to_dict() == {"Groningen": 214, "Noord-Holland": -1124, "Drenthe": 209}
