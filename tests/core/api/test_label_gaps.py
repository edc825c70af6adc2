"""`--map --expected`: filling a column's gaps, and running again on the result."""

import io
from contextlib import suppress

import pandas as pd
import pytest

from autoswarm_nb import cli
from autoswarm_nb.advice import in_a_cell
from autoswarm_nb.core import Agent, Budget, SwarmError, Team
from autoswarm_nb.core.api.table_job import TableJob
from autoswarm_nb.core.bulk.rows import Rows
from tests.core.evaluation.shop import TEMPLATE, TOPICS, answering, tickets
from tests.core.views.pages import page, texts


def right(number):
    return TOPICS[number % 3]


def table(labelled=30, count=50, **options):
    rows = tickets(count, **options).reset_index(drop=True)
    return rows.assign(topic=rows.topic.where(rows.index < labelled))


def filled(rows, answer=right, budget=None):
    tunings = []
    with answering(answer):
        job = TableJob(Team([Agent()], budget=budget), Rows(rows, TEMPLATE), "topic", None, {})
        return job.run(tunings.append), tunings[0]


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv(index=False)))


def test_the_view_leads_with_what_was_filled_how_good_it_is_and_what_to_check():
    frame, tuning = filled(table(opaque=lambda number: number >= 47))
    assert list(frame.columns[2:]) == ["answered_by", "confidence", "topic_filled", "error", "calls", "tokens", "cost"]
    assert set(frame.sort_values("confidence").index[:3]) == {47, 48, 49}
    soup = page(tuning)
    assert texts(soup, ".asw-answer p") == [
        "Filled in 'topic' for 20 of 20 rows: 20 by “Nearest examples”.",
        tuning.verdict,
    ]
    assert texts(soup, ".asw-caution")[0] == "Check first the 3 rows with a confidence below 0.8."
    assert (len(soup.select(".asw > details")), soup.select("details[open]")) == (1, [])


def test_nobody_is_asked_to_check_hundreds_of_rows():
    _, tuning = filled(table(count=150, opaque=lambda number: number >= 30))
    assert tuning.filled[1].startswith("Check first the rows with the lowest confidence. 120 are below 0.8, but")


@pytest.mark.parametrize("trip", [lambda frame: frame, through_csv])
def test_a_second_run_learns_from_typed_corrections_and_redoes_only_the_guesses(trip):
    rows = table().assign(cost=7, answered_by="Ann")
    rows.loc[40:, "text"] = [f"n{number} voucher" for number in range(40, 50)]
    first, _ = filled(rows)
    wrong = first.topic[49]
    meant = next(topic for topic in TOPICS if topic != wrong)
    first.loc[40:44, "topic"] = meant
    second, tuning = filled(trip(first), lambda number: meant if number >= 40 else right(number))
    assert list(second.columns) == list(first.columns)
    assert (set(second.cost), set(second.answered_by)) == ({7}, {"Ann"})
    who = list(second.answer_answered_by)
    assert (who[:30], who[40:45], who.count("given"), who.count("person")) == (["given"] * 30, ["person"] * 5, 30, 5)
    assert (set(second.topic[40:]), len(tuning.team.examples)) == ({meant}, 35)
    assert tuning.rows.index.max() < 30  # rows that were picked for being wrong test nothing
    assert tuning.filled[0].endswith("5 of them changed.")
    third, _ = filled(trip(second), lambda number: meant if number >= 40 else right(number))
    assert list(third.answer_answered_by).count("person") == 5


def test_a_reviews_marks_pass_through_and_added_rows_count_as_given():
    first, _ = filled(table())
    first["topic_guess"], first["reviewed_as"] = first.topic_filled, None
    first.loc[30:32, ["answered_by", "reviewed_as"]] = ["person", "random"]
    first.loc[50, ["text", "topic"]] = ["n50 password locked", "account"]
    second, _ = filled(first)
    pd.testing.assert_frame_equal(second[["topic_guess", "reviewed_as"]], first[["topic_guess", "reviewed_as"]])
    assert list(second.answered_by[[30, 33, 50]]) == ["person", "Nearest examples", "given"]


def test_an_older_result_says_that_typed_corrections_cannot_be_seen(capsys):
    filled(filled(table())[0].drop(columns="topic_filled"))
    assert "set its answered_by to 'person'" in capsys.readouterr().err


def test_every_labelled_row_settles_its_twin_whoever_wins():
    rows = table(count=30, opaque=lambda number: True)
    rows.loc[:6, "topic"] = [right(number + 1) for number in range(7)]
    twins = rows[:7].assign(text=rows.text[:7].str.upper(), topic=None)
    frame, tuning = filled(pd.concat([rows, twins], ignore_index=True))
    assert tuning.team.agents
    assert (list(frame.topic[30:]), frame.calls.sum()) == (list(rows.topic[:7]), 0)


def test_tags_are_filled_in_as_the_given_ones_are_written():
    def tags(number):
        return sorted({right(number), right(number // 3)}, reverse=True)

    rows = pd.DataFrame([{"text": f"n{n} help", "topic": "; ".join(tags(n)) if n < 30 else None} for n in range(33)])
    frame, tuning = filled(rows, tags)
    assert (tuning.scores[0].accuracy, list(frame.topic[:30])) == (1, list(rows.topic[:30]))
    assert list(frame.topic[30:]) == ["billing; delivery", "delivery", "account; delivery"]


def test_a_test_that_is_too_small_stops_the_fill_and_names_a_budget_that_will_do():
    with pytest.raises(SwarmError, match=r"No rows were filled in\. Only 3 of 32 test rows") as caught:
        filled(table(80, 100), budget=Budget(calls=16))
    assert "--max-calls 350" in in_a_cell(caught.value)
    assert filled(table(80, 100), budget=Budget(calls=350))[0].topic.notna().all()


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({1: "?", 2: "-", 3: "biling"}, r"'\?' \(1 row\), '-' \(1 row\), 'biling' \(1 row; is it 'billing'\?\)"),
        (dict.fromkeys(range(30), "billing"), "Every label in 'topic' is 'billing'"),
    ],
)
def test_odd_labels_are_named_before_any_call(labels, words):
    rows = table()
    rows.loc[list(labels), "topic"] = list(labels.values())
    with pytest.raises(ValueError, match=words):
        TableJob(Team([Agent()]), Rows(rows, TEMPLATE), "topic", None, {})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--expected", "topic", "--target", "80%"], "It reaches the target of 80%"),
        (["--expected", "topic", "--target", "80"], "such as 0.9 or 90%"),
        (["--target", "0.8"], "Add --expected"),
    ],
)
def test_the_command_takes_a_target(tmp_path, capsys, options, words):
    table().to_csv(path := tmp_path / "tickets.csv", index=False)
    with answering(right), suppress(SystemExit):
        cli.main(["--map", str(path), "--model", "openai/mock", *options, TEMPLATE])
    assert words in capsys.readouterr().err
