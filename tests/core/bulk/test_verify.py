import json
from datetime import date
from typing import Literal

import pandas as pd
import pytest
from PIL import Image
from pydantic import BaseModel

from autoswarm_nb import Agent, Budget, Team, tool
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.data.helpers import pdf

TEMPLATE = "{text}\nWrite dates as YYYY-MM-DD: 15 May 2020 is 2020-05-15."
RIGHT = {"supplier": "Müller GmbH", "total": 1234.5, "due": "2024-03-05", "kind": "invoice", "summary": "Paint."}
TEXT = "MÜLLER GMBH\nGesamt: 1.234,50 €\nZahlbar bis 05.03.2024"


class Invoice(BaseModel):
    supplier: str
    total: float | None
    due: date
    kind: Literal["invoice", "receipt"]
    summary: str


def mapped(*changes, rows=(TEXT,), team=None, **options):
    """The frame, where the model's successive answers differ from the right one by `changes`, and its requests."""
    replies, requests = iter(changes), []

    def reply(request):
        requests.append(str(request.messages))
        change = next(replies)
        return json.dumps(RIGHT | change) if isinstance(change, dict) else change

    with FakeModel(reply):
        options = {"schema": Invoice, "verify": True} | options
        return (team or Team([Agent("Clerk")])).map(rows, TEMPLATE, **options), requests


def test_right_values_get_their_page_and_words_with_no_second_call(tmp_path, capsys):
    (tmp_path / "a.pdf").write_bytes(pdf("Müller GmbH", "Thank you.\nTotal due EUR 1,234.50\nPay by March 5, 2024"))
    frame, _ = mapped({}, rows=tmp_path)
    row = frame.loc["a.pdf"]
    assert list(frame.columns[5:8]) == ["unverified", "evidence", "error"]
    assert (row.unverified, row.calls, list(row.evidence)) == ([], 1, ["supplier", "total", "due"])
    assert row.evidence["total"] == {"page": "p. 2", "text": "1,234.50", "passage": "Total due EUR 1,234.50"}
    assert "Not verified, being labels, flags or summaries: kind, summary." in "".join(capsys.readouterr())


def test_a_value_that_is_not_there_goes_back_once_and_its_correction_is_told():
    frame, requests = mapped({"total": 1500}, {})
    row = frame.iloc[0]
    assert "total = 1500.0" in requests[1]
    assert (row.total, row.unverified, row.calls) == (1234.5, [], 2)
    assert row.evidence["total"]["first_answer"] == "1500.0"


@pytest.mark.parametrize(
    "second",
    [{"total": 1600}, {"supplier": "Gesamt"}, {"due": "2020-05-15"}, {"supplier": "", "total": None}],
    ids=["wrong again", "swaps a found value", "copies the template's example", "drops a found value"],
)
def test_a_second_answer_that_is_no_better_does_not_stand(second):
    row = mapped({"total": 1500}, second)[0].iloc[0]
    assert (row.total, row.unverified, row.calls, list(row.evidence)) == (1500, ["total"], 2, ["supplier", "due"])
    assert pd.isna(row.error)


def test_the_paid_answer_stands_when_the_second_try_fails_or_cannot_be_paid():
    assert mapped({"total": 1500}, "no", "no", "no")[0].unverified[0] == ["total"]
    row = mapped({"total": 1500}, team=Team([Agent("Clerk")], budget=Budget(calls=1)))[0].iloc[0]
    assert (row.total, row.unverified, row.calls) == (1500, ["total"], 1)


def test_each_row_is_held_to_its_own_text_and_a_failed_row_has_no_verdict():
    frame, _ = mapped({}, {}, {}, rows=[TEXT, TEXT.replace("234", "235"), ""])
    assert list(frame.unverified) == [[], ["total"], None]
    assert frame.evidence[2] is None


def test_the_second_try_repeats_no_effect():
    booked = []

    def book() -> str:
        """Book the invoice."""
        booked.append(1)
        return "Booked."

    team = Team([Agent("Clerk", tools=[tool(book, effects=True, approve=False)])])
    frame, _ = mapped(CallTool("book", {}), "Done.", {"total": 9}, {}, team=team)
    assert (frame.total[0], booked) == (1234.5, [1])


def test_without_a_schema_the_numbers_of_the_answer_are_looked_for():
    wrong = "The total comes to 1,500 euros."
    assert mapped(wrong, wrong, schema=None)[0].unverified[0] == ["answer"]
    assert mapped("The total comes to 1,234.50 euros.", schema=None)[0].evidence[0]["answer"]["text"] == "1.234,50"


def test_a_schema_of_labels_is_refused_before_any_call():
    with pytest.raises(ValueError, match="nothing to verify"):
        mapped(schema=Literal["invoice", "receipt"])


def test_a_field_named_evidence_keeps_its_values():
    class Finding(BaseModel):
        evidence: str

    frame, _ = mapped('{"evidence": "Zahlbar bis"}', schema=Finding)
    assert (frame.answer_evidence[0], list(frame.evidence[0])) == ("Zahlbar bis", ["evidence"])


def test_nothing_changes_without_verify():
    frame, _ = mapped({"total": 1500}, verify=False)
    assert not {"unverified", "evidence"} & set(frame.columns)


def test_what_was_read_in_an_image_is_named_and_not_asked_again(tmp_path):
    Image.new("RGB", (40, 40)).save(tmp_path / "scan.png")
    row = mapped({}, rows=tmp_path)[0].iloc[0]
    assert (row.unverified, row.evidence, row.calls) == (["supplier", "total", "due"], {}, 1)


def test_a_cascade_sends_the_values_back_to_the_stage_that_answered():
    team = Team([Agent("Junior")], escalate=Team([Agent("Senior")]))
    frame, requests = mapped({"total": 7}, {"total": 1500}, {}, team=team)
    assert (frame.total[0], frame.unverified[0]) == (1234.5, [])
    assert "You are Senior" in requests[2]
