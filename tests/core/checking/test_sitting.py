import json
import pickle
import shutil
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.checking.neighbours import Neighbours
from autoswarm_nb.core.formats.frame_file import save
from autoswarm_nb.testing import FakeModel
from tests.core.checking.frames import TOPICS, check, labelled, sitting_on, texts_of, truth_of

SAMPLE = Path(__file__).parents[2] / "samples" / "review-1.jsonl"


def mapped(rows, template="Topic? {text}", schema=Literal[tuple(TOPICS)], reply="billing"):
    with FakeModel(lambda request: {"answer": reply} if isinstance(reply, str) else reply):
        return Team([Agent()]).map(rows, template, schema=schema)


def test_an_answer_goes_into_the_frame_at_once_and_the_guess_is_kept():
    frame = labelled(given=20)
    before = frame.copy()
    sitting = check(sitting_on(frame), "doubtful", 1)
    row = frame.loc[1020, ["topic", "topic_guess", "answered_by", "confidence", "reviewed_as"]]
    assert list(row) == ["delivery", "billing", "person", 1.0, "doubtful"]
    pd.testing.assert_frame_equal(frame.drop(1020)[before.columns], before.drop(1020))
    assert frame.topic_guess.isna().sum() == 20
    assert frame.index[sitting.position] == 1025


def test_the_sample_is_the_same_whether_or_not_doubtful_rows_were_checked_first():
    alone, after = labelled(given=20), labelled(given=20)
    sitting = check(sitting_on(alone), "random", 80)
    sitting.journal.path.unlink()
    sitting = check(sitting_on(after), "doubtful", 36)
    assert (sitting.position, len(texts_of(after, "random"))) == (None, 0)
    check(sitting, "random", 40)
    sample = texts_of(after, "random")
    assert len(sample) > 40
    assert sample < texts_of(alone, "random")
    assert not sample & set(after.text[:20])


def test_answers_come_back_into_a_new_frame_however_it_is_sorted():
    first = labelled()
    check(check(sitting_on(first), "doubtful", 10), "random", 30).skip()
    again = labelled().sample(frac=1, random_state=1)
    assert sitting_on(again).restored == 40
    pd.testing.assert_frame_equal(again.sort_index(), first)


def test_a_sample_of_one_part_is_no_sample_of_the_whole():
    check(sitting_on(labelled(given=5)[:45].copy()), "random", 30)
    whole = labelled(given=5)
    assert sitting_on(whole).restored == 30
    assert len(texts_of(whole, "random")) < 3


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_saved_review_goes_on_where_it_was_with_the_answers_given_since(tmp_path, suffix):
    frame, path = labelled(given=20), tmp_path / f"rows{suffix}"
    sitting = check(sitting_on(frame), "random", 10)
    save(frame, path)
    sitting.back()
    sitting.answer({"topic": "other"})
    check(sitting, "random", 5)
    read = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl"), ".parquet": pd.read_parquet}
    loaded = read[suffix](path)
    resumed = sitting_on(loaded)
    resumed.turn_to("random")
    assert (resumed.restored, resumed.position) == (6, sitting.position)
    assert list(loaded.topic) == list(frame.topic)
    assert texts_of(loaded, "random") == texts_of(frame, "random")


def test_what_a_person_typed_into_the_frame_since_is_not_overwritten():
    frame = labelled()
    check(sitting_on(frame), "doubtful", 1)
    frame.loc[1000, "topic"] = "delivery"
    assert (sitting_on(frame).restored, frame.topic[1000]) == (0, "delivery")


def test_answers_to_another_question_are_offered_and_not_taken():
    rows = labelled(20)[["text"]]
    sitting = sitting_on(mapped(rows, "Urgent? {text}", bool, {"answer": True}))
    sitting.answer({"answer": False})
    assert sitting_on(mapped(rows, "Urgent? {text}", bool, {"answer": True})).restored == 1
    other = mapped(rows, "Is it urgent? {text}", bool, {"answer": True})
    sitting = sitting_on(other)
    assert (sitting.on_offer, other.answer.all()) == (1, True)
    sitting.take_offer()
    assert (sitting.on_offer, other.answer.sum(), other.answer.dtype) == (0, 19, "boolean")
    assert sitting_on(mapped(rows)).on_offer == 0


def test_a_maps_own_frame_shows_its_rows_and_every_label_of_its_schema():
    class Label(BaseModel):
        reason: str
        topic: Literal["delivery", "billing", "account"]
        confidence: float

    result = mapped(labelled(9), schema=Label, reply={"reason": "So.", "topic": "billing", "confidence": 0.1})
    sitting = sitting_on(part := result.iloc[[7, 2]].copy())
    assert [sitting.table.text(position) for position in (0, 1)] == ["Ticket 7", "Ticket 2"]
    assert [(field.column, field.choices) for field in sitting.table.asked] == [("topic", TOPICS[::-1])]
    check(sitting, "random", 2)
    assert (list(part.topic), list(part.confidence)) == (["billing", "delivery"], [0.1, 0.1])
    assert pickle.loads(pickle.dumps(result)).attrs == json.loads(json.dumps(result.attrs))


def test_rows_that_no_longer_line_up_are_refused():
    with FakeModel(lambda request: truth_of(request.messages[-1]["content"])):
        result = Team([Agent()]).map([f"Ticket {number}" for number in range(9)], "{text}")
    with pytest.raises(ValueError, match=r"rows\.join\(result\)"):
        sitting_on(result.sort_values("answer", ignore_index=True))
    frame = labelled().reset_index(drop=True)
    sitting = sitting_on(frame)
    frame["text"] = list(frame.text[::-1])
    with pytest.raises(ValueError, match="has changed"):
        sitting.answer({"topic": "account"})
    assert "person" not in set(frame.answered_by)


def test_twins_a_repeated_index_and_categories():
    frame = labelled(20).assign(text="Ticket 0").astype({"topic": "category"}).set_axis([7] * 20)
    sitting_on(frame, "topic").answer({"topic": "refund"})
    assert list(frame.topic[:2]) == ["refund", "billing"]
    assert (frame.topic.dtype, list(frame.answered_by).count("person")) == ("category", 1)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (labelled()[:0], "no rows"),
        ([1], "not a list"),
        (labelled(given=20).assign(shop="Leeds"), "It could be 'topic' or 'shop'"),
        (labelled().drop(columns="text"), "only answers"),
    ],
)
def test_a_frame_that_cannot_be_reviewed_says_why(frame, words):
    with pytest.raises((ValueError, TypeError), match=words):
        sitting_on(frame)


def test_a_disk_that_takes_nothing_loses_no_answer_and_is_told(tmp_path):
    (tmp_path / "replies").write_text("a file")
    frame = labelled()
    assert "cannot be saved" in check(sitting_on(frame), "doubtful", 1).disk_fault
    assert frame.answered_by[1000] == "person"


def test_journal_1_is_read_past_a_line_that_was_cut_short():
    path = sitting_on(labelled(given=20)).journal.path
    path.parent.mkdir(parents=True)
    shutil.copy(SAMPLE, path)
    frame = labelled(given=20)
    assert sitting_on(frame).restored == 4
    assert frame.reviewed_as.value_counts().to_dict() == {"random": 3, "doubtful": 2}
    assert "Ticket" not in SAMPLE.read_text()


def test_the_nearest_rows_are_those_that_a_person_labelled():
    frame = labelled(30, given=4)
    frame.loc[[1001, 1005, 1010, 1011], "text"] = ["card charged twice 1", "card fee 5", "card charged 10", "card 11"]
    sitting = sitting_on(frame)
    neighbours = Neighbours(sitting.table)
    assert neighbours.of(10) == [1]
    check(sitting, "doubtful", 1)
    assert neighbours.of(10) == [1, 5]
    assert neighbours.note == ""  # embeddings were turned off on purpose
