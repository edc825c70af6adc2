import io
import json
import re

import pandas as pd
import pytest

from autoswarm_nb.cli import main
from tests.core.themes.comments import TEMPLATE, asked, comments, reader, themes_in
from tests.support.scripts import design, is_boss


@pytest.fixture
def command(server, capsys, tmp_path, monkeypatch, meaning):
    monkeypatch.chdir(tmp_path)
    comments({"Late parcel": 15, "Wrong invoice": 5}).to_csv("rows.csv", index=False)
    server.reply = reader
    connection = ["--model", server.model, "--api-base", server.url]
    return lambda *words: (main([TEMPLATE, "--themes", *words, *connection]), *capsys.readouterr())


def test_the_command_prints_the_tagged_rows_and_tells_the_shares(command):
    code, out, err = command("--map", "rows.csv")
    tagged = pd.read_csv(io.StringIO(out))
    assert (code, list(map(json.loads, tagged.themes))) == (0, list(map(themes_in, tagged.text)))
    assert "75%      15  ####################  Late parcel: It says that the parcel still late." in err


def test_the_tags_can_be_packed(command, server):
    def reply(request):
        rows = re.findall(r"^(\d{3}) (.*)", request.prompt, re.MULTILINE)
        answers = [{"id": int(id_), "answer": {"themes": themes_in(text)}} for id_, text in rows]
        return {"rows": answers} if rows else design("Reader") if is_boss(request) else reader(request)

    server.reply = reply
    code, out, _ = command("--map", "rows.csv", "--pack", "20")
    tagged = pd.read_csv(io.StringIO(out))
    assert (code, list(map(json.loads, tagged.themes))) == (0, list(map(themes_in, tagged.text)))
    assert len(asked(server, "Answers")) == 1


def test_no_row_is_tagged_by_half_of_the_themes(command, server):
    code, out, err = command("--map", "rows.csv", "--max-calls", "2")
    assert (code, out, len(server.requests)) == (1, "", 2)
    assert "The themes were not all found, so no rows were tagged." in err


def test_one_budget_covers_the_themes_and_the_tags(command, server):
    code, _, err = command("--map", "rows.csv", "--max-calls", "11")
    assert (code, len(server.requests)) == (1, 11)
    assert "The shares leave out 17 rows with no answer." in err


def test_a_column_with_no_text_costs_no_design(command, server, tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\n1,\n2, \n")
    code, _, err = command("--map", "rows.csv")
    assert (code, server.requests) == (1, [])
    assert "No row has any text in text" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "Add --map ROWS"), (["--map", "rows.csv", "--expected", "text"], "makes its own labels")],
)
def test_options_that_do_not_go_with_it(command, capsys, words, message):
    with pytest.raises(SystemExit):
        command(*words)
    assert message in capsys.readouterr().err
