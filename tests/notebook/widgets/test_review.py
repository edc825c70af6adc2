"""The review's widget, in a real kernel."""

import pytest

SETUP = "from tests.core.checking.frames import labelled\nframe = labelled(given=20)"


@pytest.fixture
def reviewing(kernel, request):
    kernel.ok(f"import sys; sys.path.append({str(request.config.rootpath)!r})\n{SETUP}")
    return kernel


def send(kernel, *pieces):
    """What the page sends as a person types: the box's whole text, each time."""
    box = [key for key, state in kernel.widgets.items() if state.get("description") == "Your answer"][-1]
    for piece in pieces:
        kernel.widgets[box]["value"] += piece
        kernel._send(box, {"method": "update", "state": {"value": kernel.widgets[box]["value"]}})
        kernel._catch_up()


def answers(kernel):
    return kernel.value("list(frame.topic[frame.answered_by == 'person'])")


def test_buttons_and_typed_lines_answer_one_row_each(reviewing):
    cell = reviewing.ok("review(frame)")
    assert len(cell.outputs) == 1
    assert reviewing.showing("Ticket 20")
    reviewing.click("delivery")
    send(reviewing, "a", "c\n3", "\nx", "\n\n?\n")
    assert answers(reviewing) == ["delivery", "account", "delivery", "billing"]
    send(reviewing, "<\n", "b\n", "<\n", "+fees\n", "nothing\n")
    assert answers(reviewing)[4:] == ["fees"]
    assert reviewing.showing("To add it, type +nothing")
    assert "fees" in reviewing.buttons()

    reviewing.ok(f"{SETUP}\n%autoswarm review frame")
    assert reviewing.showing("5 earlier answers")
    assert answers(reviewing) == ["delivery", "account", "delivery", "billing", "fees"]


def test_code_can_answer_and_a_notebook_with_nobody_at_it_gets_a_summary(reviewing):
    code = "r = review(frame); r.answer('Delivery'); r.queue = 'random'; r.answer(frame.topic[r.row])"
    assert "Ticket 20" in reviewing.ok(code, attended=False).html
    assert "1 checked, 1 corrected, 35 left. Random sample: 1 checked" in reviewing.ok("r", attended=False).text
    assert reviewing.value("frame.topic[1020]") == "delivery"


def test_tags_are_toggled_and_a_rows_text_stays_text(reviewing):
    reviewing.ok("""
        frame = frame[:9].assign(text="<img src=x> $1", topic=[["spa", "<b>"]] * 9, answered_by="Sorter")
        review(frame, "topic")
    """)
    assert reviewing.showing("&lt;img src=x&gt;")
    reviewing.click("<b>")
    reviewing.click("Confirm")
    assert answers(reviewing) == [["spa"]]


def test_an_extracted_value_stands_beside_its_passage_and_can_be_corrected(reviewing):
    reviewing.ok("""
        found = {"total": {"page": "p. 2", "text": "1.234,50", "passage": "Total due 1.234,50 EUR"}}
        frame = frame[["text"]][:2].assign(total=1234.5, buyer="Acme", unverified=[[], ["buyer"]], evidence=[found] * 2)
        review(frame)
    """)
    assert reviewing.showing("Total due <mark>1.234,50</mark> EUR")
    assert reviewing.showing("not verified")
    send(reviewing, "buyer = Apex\n", "\n")
    assert reviewing.value("(list(frame.buyer), list(frame.unverified))") == (["Acme", "Apex"], [[], []])


@pytest.mark.parametrize(
    ("line", "words"),
    [("", "review frame"), ("fram", "Did you mean 'frame'"), ("frame Topic", "Did you mean 'topic'"), ("args", "dict")],
)
def test_the_line_form_names_its_mistakes(reviewing, line, words):
    assert words in reviewing.run(f"%autoswarm review {line}").printed


def test_code_names_the_field_of_an_extraction_as_a_person_does(reviewing):
    reviewing.ok("""
        import pandas as pd
        cells = {"text": ["Eastgate, 3 at 85"], "supplier": ["Eastgate"], "euros": [85]}
        frame = pd.DataFrame({**cells, "unverified": [["euros"]], "evidence": [{}], "error": [None]})
        frame[["calls", "tokens", "cost"]] = 0
        review(frame).answer("euros = 255")
    """)
    assert reviewing.value("[frame.supplier[0], int(frame.euros[0])]") == ["Eastgate", 255]
