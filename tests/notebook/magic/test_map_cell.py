"""`%%autoswarm --map`, and maps that stop early, in a real kernel."""

import pandas as pd
import pytest

from tests.core.bulk.helpers import task_of
from tests.core.bulk.packs import answering, sizes
from tests.core.evaluation.shop import has_examples, labeller, number_of, tickets
from tests.support.scripts import design, is_boss, obliging
from tests.support.server import Say

CELL = "%%autoswarm --map tickets --expected topic -o labelled {}\nTicket {{text}}"


def answering_bare(knows):
    clever = labeller(knows)
    return lambda r: {"answer": clever(r)["topic"]} if r.schema_name == "Answer" else clever(r)


@pytest.fixture
def rows(kernel, server, tmp_path):
    """40 labelled rows and 60 without a label."""
    server.reply = answering_bare(lambda request: has_examples(request) or number_of(request) % 2)
    truth = tickets(100, opaque=lambda number: True)
    truth.assign(topic=truth.topic.where(truth.index < 1040)).to_pickle(tmp_path / "tickets.pkl")
    kernel.ok("import pandas as pd\ntickets = pd.read_pickle('tickets.pkl')")
    return truth


def test_one_cell_tunes_on_the_labelled_rows_and_fills_in_the_rest(kernel, server, rows, tmp_path):
    cell = kernel.ok(CELL.format("--save out.xlsx"))
    assert kernel.value("list(labelled.topic)") == list(rows.topic)
    assert kernel.value("list(labelled.index)") == list(rows.index)
    assert kernel.value("list(labelled.answered_by)") == ["given"] * 40 + ["One agent with examples"] * 60
    assert kernel.value("int(tickets.topic.isna().sum())") == 60
    [card] = [output["text/html"] for output in cell.outputs if "60 rows labelled" in output.get("text/plain", "")]
    above, _, folded = card.partition("<details")
    assert all(words in folded for words in ("It makes up to", "Projected for all 60 rows, from 10: 60 calls"))
    assert ("Saved 100 rows as out.xlsx" in above, f"{server.usage.calls} calls" in folded) == (True, True)
    assert "Projected" not in cell.text + cell.printed
    assert "On 16 untouched rows, “One agent with examples” scores 100%" in cell.text
    assert server.requests[-1].schema["properties"]["answer"]["enum"] == ["account", "billing", "delivery"]
    assert list(pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl").topic) == list(rows.topic)
    kernel.ok("result = %autoswarm last")
    assert kernel.value("len(result.team.examples)") == 40

    paid = server.usage.calls
    kernel.ok(CELL.format(""))
    assert server.usage.calls == paid


def test_one_budget_covers_the_design_the_tuning_and_the_map(kernel, server, rows):
    text = kernel.ok(CELL.format("--max-calls 330")).text
    assert "The search stopped early, so this is its best so far. The budget of 330 calls" in text
    assert 165 < (paid := server.usage.calls) <= 330
    text = kernel.ok("%%autoswarm --map tickets --max-calls 22 -o frame\nTicket {text} again").text
    assert all(words in text for words in ("The budget of 22 calls", "as in --max-calls 44"))
    assert (server.usage.calls - paid, kernel.value("int(frame.answer.notna().sum())")) == (21, 10)


def test_map_alone_runs_the_body_for_each_row_with_the_notebooks_variables(kernel, server):
    server.reply = lambda request: obliging(request) if is_boss(request) else task_of(request)
    kernel.ok("rows, shop, word = [{'word': 'a', 'error': 1}, {'word': 'b', 'error': 2}], 'Ours {word}', len")
    kernel.ok("%%autoswarm --map rows -o frame\n{shop}: {word} {{word}}")
    assert kernel.value("list(frame.answer)") == ["Ours {word}: a {word}", "Ours {word}: b {word}"]
    assert kernel.value("list(frame.columns[:4])") == ["word", "error", "answer", "answer_error"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--expected topic", "Add --map"),
        ("--map tickets --expected Topic", "Did you mean 'topic'"),
        ("--map few --expected topic", "at least 20 different labelled rows"),
        ("--map tickets -o tickets", "would replace the tickets"),
        ("--map tickets --save out.html", ".csv, .parquet, .xlsx"),
        ("--map tickets --background", "takes no -N"),
    ],
)
def test_mistakes_cost_nothing(kernel, server, rows, line, words):
    kernel.ok("few = tickets[:5]")
    cell = kernel.run(f"%%autoswarm {line}\nTicket {{text}}")
    assert (cell.status, server.usage.calls) == ("error", 0)
    assert words in cell.printed


def test_failed_rows_are_named_in_a_callout_with_no_path_of_the_kernels(kernel, server):
    cell = kernel.ok("frame = Team(agents('A')).map(['a', ''], '{n}')")
    assert "1 of 2 rows got no answer" in cell.text
    assert cell.printed == ""


def test_a_test_that_was_cut_short_advises_in_the_cells_options(kernel, rows):
    cell = kernel.run(CELL.format("--max-calls 30"))
    assert (cell.status, "Raise --max-calls" in cell.text, "Budget(" in cell.text) == ("error", True, False)


def test_a_fault_says_how_many_rows_are_kept_and_where(kernel, server):
    server.reply = lambda request: "ok" if request.number < 3 else Say(status=401)
    cell = kernel.run("Team(agents('A'), cache=True, max_concurrency=1).map(range(9), 'Say {n}')")
    assert (
        "with 3 of 9 rows answered, is kept. To get it, run kept = %autoswarm last. A second run replays"
        in cell.traceback + cell.printed  # IPython 7 has no notes in a traceback
    )
    kernel.ok("kept = %autoswarm last")
    assert kernel.value("list(kept.answer.dropna())") == ["ok"] * 3


def test_progress_shows_before_the_first_reply_and_an_interrupt_keeps_the_rows_and_stops_run_all(kernel, server):
    server.reply = lambda request: Say("ok", hang=task_of(request) != "1")
    first = kernel.start("frame = Team(agents('A'), max_concurrency=1).map([2], '{n}')")
    kernel.until(lambda: first.outputs and kernel.showing("0 of 1"))
    server.wait_until(lambda: server.open == 1)
    kernel.interrupt()
    kernel.finish(first)

    cell = kernel.start("frame = Team(agents('A')).map([1, 2], '{n}')", run_all=True)
    later = kernel.start("went_on = True")
    kernel.until(lambda: cell.outputs and kernel.showing("1 of 2"))
    kernel.interrupt()
    assert [kernel.finish(each).status for each in (cell, later)] == ["error", "aborted"]
    assert kernel.value("(list(frame.answer.dropna()), 'went_on' in dir())") == (["ok"], False)
    kernel.until(lambda: not kernel.widgets)


def test_a_cell_packs_its_rows_and_its_card_counts_the_unverified(kernel, server):
    server.reply = lambda request: design("Clerk") if is_boss(request) else answering(lambda text: "250")(request)
    kernel.ok("rows = ['Total 250', 'Total 990', 'Sum 250']")
    cell = kernel.ok("%%autoswarm --map rows --pack 20 --verify\nThe total? {text}")
    [card] = [output["text/html"] for output in cell.outputs if "3 rows answered" in output.get("text/plain", "")]
    assert "could not be verified: 1 of 3" in card.partition("<details")[0]
    assert (sizes(server), "verified" in cell.printed) == ([3, 0, 0, 0], False)
