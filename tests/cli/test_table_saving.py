"""`--map --save` loses nothing."""

import csv
import io
import threading
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core.formats.frame_file import save
from autoswarm_nb.core.formats.frame_workbook import sheets_of_the_user
from tests.cli.test_table import command  # noqa: F401
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.support.server import Say

TYPED = ["a", "12%", "$1,234.50", "15.01.2024", "yes", "1.50", "-3%", "007"]
HEADER = ["text", "rate", "price", "day", "paid", "weight", "change", "code"]


@pytest.fixture
def run(command, server, tmp_path):  # noqa: F811
    server.reply = task_of
    team_of(server).save("team.json")
    Path("rows.csv").write_text("text\n" + "".join(f"row {number}\n" for number in range(6)))
    return lambda target, *more, rows="rows.csv": command(
        "{text}", "--team", "team.json", "--map", rows, "--save", target, *more
    )


def answers_in(name):
    return int(pd.read_csv(name).answer.notna().sum())


def test_a_run_that_stops_replaces_only_a_file_with_fewer_answers(run, server):
    for calls in (1, 3, 6):
        assert (run("out.csv", "--max-calls", str(calls))[0], answers_in("out.csv")) == (int(calls < 6), calls)
    kept = "out.csv has more answers, so it was kept. Saved 6 rows as out.unfinished"
    assert kept in run("out.csv", "--max-calls", "2")[2]
    once = threading.Lock()
    server.reply = lambda request: (once.acquire(blocking=False) and interrupt()) or Say(hang=True)
    assert kept in run("out.csv")[2]
    server.reply = lambda request: Say(status=400)
    run("out.csv")
    assert [answers_in(f"out{name}.csv") for name in ("", ".unfinished", ".unfinished-2")] == [6, 2, 0]


def test_a_save_that_would_lose_something_or_cannot_work_is_refused_before_any_call(run, server):
    with pd.ExcelWriter("book.xlsx", engine="openpyxl") as book:
        pd.read_csv("rows.csv").to_excel(book, index=False)
        pd.DataFrame({"kept": [1]}).to_excel(book, sheet_name="Pivot")
    assert "which this job reads" in run("./book.xlsx", rows="book.xlsx")[2]
    assert "its sheet 'Pivot' would be lost" in run("book.xlsx")[2]
    assert "cannot be written" in run("rows.csv/out.csv")[2]
    assert not server.requests


def test_rows_that_cannot_be_saved_after_all_come_out(run, server):
    def reply(request):
        Path("results").touch()
        return task_of(request)

    server.reply = reply
    code, out, err = run("results/out.xlsx")
    assert (code, answers_in(io.StringIO(out))) == (1, 6)
    assert "The rows are printed instead" in err


def test_a_cell_that_excel_would_cut_goes_into_a_csv_file(run, server):
    server.reply = lambda request: "long" * 9000
    assert "Saved 6 rows as out.csv instead" in run("out.xlsx")[2]
    assert (len(pd.read_csv("out.csv").answer[0]), Path("out.xlsx").exists()) == (36_000, False)


def test_the_users_own_cells_are_saved_as_they_were_typed(run):
    with Path("own.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, TYPED, [*TYPED[:4], "no", *TYPED[5:]]])
    for target in ("out.csv", "out.xlsx", "out.parquet"):
        run(target, rows="own.csv")
    assert list(pd.read_csv("out.csv", dtype=str).iloc[0, :8]) == TYPED
    as_stored = [*TYPED[:5], 1.5, *TYPED[6:]]
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2][:8]] == as_stored
    assert list(pd.read_parquet("out.parquet").iloc[0, :8]) == as_stored


def test_a_workbooks_numbers_and_dates_stay_numbers_and_dates(run):
    cells = [("a", "General"), (0.075, "0.0%"), (1234.5, '"$"0.00'), (datetime(2024, 1, 15), "yyyy-mm-dd")]
    book = openpyxl.Workbook()
    book.active.append(HEADER[:4])
    for column, (value, number_format) in enumerate(cells, 1):
        book.active.cell(2, column, value).number_format = number_format
    book.save("own.xlsx")
    run("out.xlsx", rows="own.xlsx")
    assert [(cell.value, cell.number_format) for cell in openpyxl.load_workbook("out.xlsx").active[2][:4]] == cells


def test_a_return_inside_a_cell_starts_no_row_and_no_formula(run, command, server):  # noqa: F811
    texts = ["hello\r=1+1", "\x01=1+1", "{=1+1}", "+1+cmd|x"]
    save(pd.DataFrame({"text": texts}), Path("out.csv"))
    assert list(pd.read_csv("out.csv").text) == [*texts[:3], "'+1+cmd|x"]
    save(pd.DataFrame({"text": texts}), Path("out.xlsx"))
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["A"]} == {"s"}
    printed = command("{text}", "--team", "team.json", "--map", "out.csv")[1]
    assert list(pd.read_csv(io.StringIO(printed)).text[:2]) == ["hello\n=1+1", "'=1+1"]


def test_lists_of_items_get_a_sheet_which_a_second_save_may_replace(tmp_path):
    class Item(BaseModel):
        name: str
        price: dict

    items = [[Item(name="Ink", price={"net": 2.5}), Item(name="=Pen", price={})], None, [{"name": "Pad"}]]
    frame = pd.DataFrame({"items": items}, index=pd.Index(["a.pdf", "b.pdf", "c.pdf"], name="file"))
    save(frame, path := tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(path)["items"].values) == [
        ("row", "file", "name", "price.net"),
        (2, "a.pdf", "Ink", 2.5),
        (2, "a.pdf", "=Pen", None),
        (4, "c.pdf", "Pad", None),
    ]
    assert sheets_of_the_user(path) == []
