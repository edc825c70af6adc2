import pickle

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb import Agent, Team
from autoswarm_nb.core.bulk.rows import Rows
from autoswarm_nb.core.models.protocol import images_in, text_of
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.data.helpers import image, pdf, tasks


class Lease(BaseModel):
    rent: int


def test_a_folder_becomes_a_typed_table_and_a_bad_file_is_its_own_rows_error(saved, tmp_path):
    for name, content in {
        "a.pdf": pdf("Rent 900"),
        "b.pdf": pdf("Rent 1", password="x"),
        "c.docx": "junk",
        "d.txt": " ",
        "more/e.txt": "Rent 700",
        ".hidden.txt": "x",
        "~$c.docx": "x",
        ".git/f.txt": "x",
    }.items():
        saved(content, f"leases/{name}")
    (tmp_path / "leases/out.txt").symlink_to(saved("Rent 5", "elsewhere/private.txt"))
    (tmp_path / "leases/outside").symlink_to(tmp_path / "elsewhere")
    with FakeModel(lambda request: {"rent": text_of(request.messages[-1]).split()[-1]}) as model:
        frame = Team([Agent("Clerk")]).map(tmp_path / "leases", "{name}: {text}", schema=Lease)
    assert list(frame.index) == ["a.pdf", "b.pdf", "c.docx", "d.txt", "more/e.txt"]
    assert frame["rent"].dropna().to_dict() == {"a.pdf": 900, "more/e.txt": 700}
    for error, cause in zip(
        frame["error"].dropna(), ["b.pdf: it is encrypted", "it is damaged", "no text"], strict=True
    ):
        assert cause in error
    assert len(model.requests) == 2


def test_a_path_stands_for_its_contents_wherever_it_is(saved):
    a, b = saved("One", "x/a.txt"), saved(pdf("Two", "Three"), "y/a.pdf")
    assert tasks([a, b], "{text}") == tasks([a, b], "{doc}") == ["One", "[p. 1]\nTwo\n\n[p. 2]\nThree"]
    assert tasks([a, saved("Four", "y/a.txt")], "{name}") == ["x/a.txt", "y/a.txt"]
    assert tasks(pd.DataFrame({"old": [a], "n": [1]}), "{n}: {old}") == ["1: One"]
    assert tasks(a, "{name}: {text}") == ["a.txt: One"]


def test_a_file_is_read_only_when_its_turn_comes(saved):
    waiting = Rows([saved("One", "a.txt"), saved("Two", "b.txt"), gone := saved("x", "c.txt")], "{text}").tasks()
    assert next(waiting) == "One"
    saved("Changed", "b.txt")
    gone.unlink()
    assert next(waiting) == "Changed"
    assert "does not exist" in pickle.loads(pickle.dumps(next(waiting))).problem


def test_a_row_brings_its_own_image_or_its_own_search(saved):
    def reply(request):
        if request.tools and request.messages[-1]["role"] != "tool":
            return CallTool("search_documents", {"query": "zebra"})
        return "image" if images_in(request.messages) else text_of(request.messages[-1])[-5:]

    paths = [
        saved(image(), "a.png"),
        saved(pdf(*["Some words here.\n" * 60] * 60, "A zebra"), "b.pdf"),
        saved("Plain", "c.txt"),
    ]
    with FakeModel(reply):
        assert list(Team([Agent("Clerk")]).map(paths, "{text}")["answer"]) == ["image", "zebra", "Plain"]


def test_a_scan_is_an_error_of_its_row_for_a_model_that_cannot_see(saved, server):
    team = Team([Agent("A", model_name=server.model, llm_args={**server.args, "supports_vision": False})])
    frame = team.map([saved(pdf(image()), "a.pdf"), saved("Plain", "b.txt")], "{text}")
    assert "cannot see images" in frame["error"]["a.pdf"]
    assert list(frame["calls"]) == [0, 1]


def test_compare_and_tune_take_a_column_of_paths_and_one_of_labels(saved):
    kinds = ["bill", "lease"] * 20
    rows = pd.DataFrame(
        {"file": [saved(f"Number {n}: a {kind}", f"{n}.txt") for n, kind in enumerate(kinds)], "kind": kinds}
    )
    saved(bytes(50), "0.txt")
    team = Team([Agent("Clerk")])
    with FakeModel(lambda request: text_of(request.messages[-1]).split()[-1]):
        [score, _] = team.compare(rows, "{file}", expected="kind", against={"copy": team}).scores
        tuned = team.tune(rows, "{file}", expected="kind")
    assert (score.correct, score.failed) == (39, 1)
    assert tuned.scores[0].correct == tuned.scores[0].rows


def test_compare_takes_a_folder_and_a_function(saved, tmp_path):
    for name, text in {"bill.txt": "A bill", "lease.txt": "A lease", "note.txt": "A bill"}.items():
        saved(text, f"mail/{name}")
    with FakeModel(lambda request: text_of(request.messages[-1]).split()[-1]):
        result = Team([Agent("Clerk")]).compare(
            tmp_path / "mail", "{text}", expected=lambda row, answer: row["name"].startswith(answer)
        )
    assert result.rows["team_correct"].to_dict() == {"bill.txt": True, "lease.txt": True, "note.txt": False}


def test_what_was_left_out_of_the_rows_is_told(saved, capsys):
    with FakeModel(lambda request: "Fine."):
        frame = Team([Agent("Clerk")]).map(saved("item,n\na,1\nb,2\nTotal,3\n"), "{item}")
    assert len(frame) == 2
    assert "orders.csv: 1 row of totals left out ('Total | 3')." in capsys.readouterr().err


def test_a_huge_system_prompt_is_refused():
    with pytest.raises(ValueError, match="over the limit of 5,000,000"):
        Agent("A", system_prompt="x" * 5_000_001, model_name="local").run("Hi")
