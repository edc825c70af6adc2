"""The command's `--map`, and the files that a map is saved as."""

import io
import json
from typing import Literal

import openpyxl
import pandas as pd
import pytest

from autoswarm_nb.cli import main
from autoswarm_nb.core.evaluation.label_schema import schema_for
from autoswarm_nb.core.formats.frame_file import save
from tests.core.bulk.helpers import task_of
from tests.core.bulk.packs import answering, sizes
from tests.core.evaluation.shop import tickets
from tests.support.scripts import design, is_boss, obliging
from tests.support.server import Say

AWKWARD = pd.DataFrame(
    {
        "=name": ["=1+1", "@SUM(A1)", "-5", "Zürich"],
        "id": pd.array([10**18 + 1, None, 3, 4], dtype="Int64"),
        "tags": [["a"], [], None, {"b": 1}],
    }
)


@pytest.fixture
def command(server, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main([*words, "--model", server.model, "--api-base", server.url]), *capsys.readouterr())


def test_the_command_fills_in_a_column(command, tmp_path):
    truth = tickets(90)
    truth.assign(topic=truth.topic.where(truth.index < 1060)).to_csv("rows.csv", index=False)
    code, out, err = command("Ticket {text}", "--map", "rows.csv", "--expected", "topic")
    assert (code, list(pd.read_csv(io.StringIO(out)).topic)) == (0, list(truth.topic))
    assert "No model is needed." in err


def test_the_command_hands_in_the_rows_before_a_fault_and_fails(command, server, tmp_path):
    server.reply = lambda r: obliging(r) if is_boss(r) else Say("no", status=400 if task_of(r) == "b" else 200)
    (tmp_path / "rows.csv").write_text("text,n\na,1\nb,2\n")
    code, out, err = command("{text}", "--map", "rows.csv", "--json")
    assert (code, [row["answer"] for row in json.loads(out)]) == (1, ["no", None])
    assert "1 of 2 rows got no answer" in err
    server.reply = lambda r: obliging(r) if is_boss(r) else Say(status=401)
    assert command("{text}", "--map", "rows.csv", "--save", "out.csv")[0] == 1
    assert list(pd.read_csv("out.csv").text) == ["a", "b"]
    assert "would replace rows.csv" in command("{text}", "--map", "rows.csv", "--save", "rows.csv")[2]


def test_the_command_designs_one_agent_and_packs_its_rows(command, server, tmp_path):
    server.reply = lambda r: design("Clerk") if is_boss(r) else answering(str.upper)(r)
    (tmp_path / "rows.csv").write_text("text,n\na,1\n,2\nb,3\nb,4\n")
    code, out, err = command("{text}", "--map", "rows.csv", "--pack", "20", "--json")
    assert (code, [row["answer"] for row in json.loads(out)], sizes(server)) == (1, ["A", None, "B", "B"], [3, 0])
    assert "The row has no value" in err


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--pack", "5"], "Add --map ROWS"),
        (["--map", "rows.csv", "--pack", "0"], "from 1 to 200"),
        (["--map", "rows.csv", "--pack", "5", "--max-agents", "3"], "designs one agent"),
        (["--map", "rows.csv", "--pack", "5", "--with", "prices.csv"], "the context has tables"),
    ],
)
def test_what_cannot_be_packed_is_refused_before_a_design(command, server, tmp_path, capsys, words, reason):
    (tmp_path / "rows.csv").write_text("text\na\n")
    (tmp_path / "prices.csv").write_text("item,price\na,1\n")
    try:
        code, _, err = command("{text}", *words)
    except SystemExit as misuse:
        code, err = misuse.code, capsys.readouterr().err
    assert (code > 0, reason in err, server.requests) == (True, True, [])


def test_the_command_verifies_each_row(command, server, tmp_path):
    server.reply = lambda r: obliging(r) if is_boss(r) else Say('{"total": 1200}')
    (tmp_path / "rows.csv").write_text('text\n"Total: $1,200.00"\nTotal: $900.00\n')
    _, out, err = command("The total, as JSON: {text}", "--map", "rows.csv", "--verify", "--json")
    found, invented = json.loads(out)
    assert (found["evidence"]["total"]["passage"], invented["unverified"]) == ("Total: $1,200.00", ["total"])
    assert "could not be verified: 1 of 2." in err


def test_text_stays_text_and_numbers_stay_whole_in_every_format(tmp_path):
    for suffix in ("csv", "XLSX", "parquet"):
        save(AWKWARD, tmp_path / f"rows.{suffix}")
    assert (tmp_path / "rows.csv").read_text("utf-8-sig").splitlines() == [
        *("'=name,id,tags", '\'=1+1,1000000000000000001,"[""a""]"', "'@SUM(A1),,[]", "-5,3,", 'Zürich,4,"{""b"": 1}"')
    ]
    sheet = openpyxl.load_workbook(tmp_path / "rows.XLSX").active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [
        ("=1+1", "s"),
        (str(10**18 + 1), "s"),
        ('["a"]', "s"),
    ]
    stored = pd.read_parquet(tmp_path / "rows.parquet", dtype_backend="numpy_nullable")
    assert (list(stored["=name"]), stored["id"][0]) == (list(AWKWARD["=name"]), 10**18 + 1)


@pytest.mark.parametrize(
    ("labels", "schema"),
    [
        (["Billing", "billing ", "billing", None, "Refund", "Refund", " "], Literal["billing", "Refund"]),
        ([5, 1, 5, 1], Literal[1, 5]),
        ([True, False, None], bool),
        ([1, 2, 3], int),
        ([1, 2.5, 3], float),
        (["a", "b", "c"], str),
    ],
)
def test_labels_imply_a_schema(labels, schema):
    assert schema_for(labels) == schema
