"""The command's `--match`."""

import io
from pathlib import Path

import pandas as pd
import pytest

from autoswarm_nb.core.checking.pairs import table_for
from autoswarm_nb.core.checking.sitting import Sitting
from tests.cli.test_table import command  # noqa: F401
from tests.core.matching.test_with_a_model import choosing
from tests.support.server import Say

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def files(command):
    Path("ours.csv").write_text("name,zip\nAcme Ltd,01234\nBob Jones of Leeds,02345\n=Qwerty(),03456\n")
    Path("theirs.csv").write_text("Firm;share\nRobert Jones of Leeds;12%\nACME LIMITED;7%\n")


def test_the_saved_file_has_both_sides_as_typed_and_can_be_reviewed(command, server):
    server.reply = choosing("Robert")
    words = ["Same {name} as {Firm}", "--map", "ours.csv", "--match", "theirs.csv", "--save", "out.csv"]
    code, _, err = command(*words)
    assert (code, len(server.requests)) == (0, 1)
    assert "Same name as Firm" in server.requests[0].prompt
    assert "2 of 3 rows matched" in err
    saved = pd.read_csv("out.csv", dtype=str).fillna("")
    assert list(saved["left_zip"]) == ["01234", "02345", "03456"]
    assert list(saved["right_share"]) == ["7%", "12%", ""]
    assert saved["left_name"][2] == "'=Qwerty()"

    frame = pd.read_csv("out.csv")
    sitting = Sitting(table_for(frame))
    assert "Robert Jones" in sitting.table.text(sitting.position)
    sitting.answer({"same": False})
    assert frame["right"].notna().tolist() == [True, False, False]


def test_the_same_file_finds_duplicates_and_no_calls_means_no_model(command, server):
    Path("ours.csv").write_text("name\nAcme\nZeta\nACME\n")
    code, out, _ = command("--map", "ours.csv", "--match", "./ours.csv", "--max-calls", "0")
    assert (code, server.requests) == (0, [])
    assert pd.read_csv(io.StringIO(out))["right"].fillna(-1).tolist() == [-1, -1, 0]


def test_after_a_fault_the_rows_still_come_out(command, server):
    server.reply = lambda request: Say("Bad key", status=401)
    code, out, _ = command("{name} {Firm}", "--map", "ours.csv", "--match", "theirs.csv")
    assert code == 1
    assert pd.read_csv(io.StringIO(out))["error"].notna().tolist() == [False, True, False]


def test_an_input_is_not_saved_over(command):
    code, _, err = command("--map", "ours.csv", "--match", "theirs.csv", "--save", "theirs.csv")
    assert code == 1
    assert "which this job reads" in err


@pytest.mark.parametrize("words", [["--match", "theirs.csv"], ["--map", "a", "--match", "b", "--expected", "zip"]])
def test_options_that_do_not_go_together(command, words):
    with pytest.raises(SystemExit):
        command(*words)
