import numpy as np
import pandas as pd
import pytest

from autoswarm_nb.core import shares
from benchmarks.shares import simulated
from tests.core.checking.frames import check, labelled, sitting_on


def width(result):
    return (result.high - result.low).sum()


def test_the_sample_corrects_the_models_count(capsys):
    frame = labelled(900)
    check(sitting_on(frame), "random", 120)
    assert (frame.topic == "billing").mean() > 0.44
    result = shares(frame, "topic")
    assert list(result.columns) == ["share", "low", "high"]
    assert ((result.low < 1 / 3) & (result.high > 1 / 3)).all()
    assert result.high["billing"] < 0.44
    assert result.share.sum() == pytest.approx(1)
    assert "120 rows checked at random" in capsys.readouterr().err

    frame.loc[frame.answered_by != "person", "topic"] = "account"  # as a later run might
    pd.testing.assert_frame_equal(shares(frame, "topic"), result)


def test_rows_that_were_added_after_the_review_are_named_and_are_no_mistakes():
    both = labelled(300)
    check(sitting_on(old := both[:200].copy()), "random", 30)
    frame = pd.concat([old, both[200:]])
    assert "says nothing of 100 rows that had no answer when" in shares(frame, "topic").attrs["note"]
    check(sitting_on(frame), "random", 30)
    wrong = (frame.reviewed_as == "random") & frame.topic_guess.notna() & (frame.topic != frame.topic_guess)
    assert shares(frame, "topic").attrs["note"].endswith(f"the model had got {wrong.sum()} wrong.")


def test_a_sample_that_lost_its_guesses_is_not_dropped_in_silence():
    check(sitting_on(frame := labelled()), "random", 30)
    note = shares(frame.drop(columns="topic_guess"), "topic").attrs["note"]
    assert note.startswith("The frame has no column 'topic_guess', so the random sample of 30 rows cannot be used.")


def test_doubtful_rows_are_no_sample():
    frame = labelled()
    check(sitting_on(frame), "doubtful", 30)
    frame.loc[1199, "topic"] = None
    result = shares(frame, "topic")
    assert result.share.to_dict() == pytest.approx(frame.topic.value_counts(normalize=True).to_dict())
    assert result[["low", "high"]].isna().all(axis=None)
    assert all(words in result.attrs["note"] for words in ("plain count", "30 picked rows", "1 row with no answer"))


def test_given_rows_stand_in_for_a_sample_and_it_says_so():
    with pytest.warns(RuntimeWarning, match="If you chose those rows, the figures are biased"):
        result = shares(labelled(3000, given=30), "topic")
    assert list(result.loc["billing"]) == pytest.approx([1 / 3, 0.193, 0.511], abs=0.001)  # Wilson's, for 10 of 30
    assert "30 given rows, taken as a random sample" in result.attrs["note"]


def test_a_table_that_was_checked_whole_is_exact():
    frame = labelled(30, given=6)
    check(sitting := check(sitting_on(frame), "random", 20), "doubtful", sitting.tally("doubtful").left)
    check(sitting, "random", sitting.tally("random").left)
    assert shares(frame, "topic").to_numpy() == pytest.approx(np.full((3, 3), 1 / 3))


def test_skipped_rows_widen_the_intervals():
    frame = labelled()
    sitting = check(sitting_on(frame), "random", 40)
    before = shares(frame, "topic")
    for _ in range(5):
        sitting.skip()
    after = shares(frame, "topic")
    assert width(after) > 1.2 * width(before)
    assert "5 skipped rows" in after.attrs["note"]


def test_tags_count_each_by_itself_however_they_are_written():
    cells = [["Spa", "pool"], '["spa"]', "['pool', 'spa']", "spa, wifi", []]
    result = shares(pd.DataFrame({"tags": cells}), "tags")
    assert result.share.to_dict() == {"spa": 0.8, "pool": 0.4, "wifi": 0.2}


def test_a_wrong_column_is_named():
    with pytest.raises(ValueError, match="Did you mean 'topic'"):
        shares(labelled(), "Topic")


def test_intervals_hold_the_truth_in_seeded_trials():
    held, widths = [], []
    for seed in range(40):
        frame, truth = simulated(rng := np.random.default_rng(seed), seed, rows=600, accuracy=0.95)
        drawn = np.isin(frame.index, rng.choice(600, 60, replace=False))
        frame["label_guess"], frame["reviewed_as"] = frame.label, np.where(drawn, "random", None)
        frame.loc[drawn, "label"], frame.loc[drawn, "answered_by"] = truth[drawn], "person"
        result = shares(frame, "label")
        true_shares = pd.Series(truth).value_counts(normalize=True).reindex(result.index, fill_value=0)
        held += list(true_shares.between(result.low - 1e-9, result.high + 1e-9))
        alone = frame.drop(columns="label_guess").assign(answered_by=np.where(drawn, "given", "model"))
        widths.append(width(result) / width(shares(alone, "label")))
    assert np.mean(held) >= 0.93
    assert max(widths) < 1
