import pandas as pd
import pytest

from autoswarm_nb import Team
from autoswarm_nb.core.checking.pairs import table_for
from autoswarm_nb.core.checking.sitting import Sitting
from autoswarm_nb.core.views.reviews import row_html
from tests.core.matching.test_free import rights

LEFT = pd.Series(["Acme", "John Smith, Leeds", "<b>Pear</b> phone 13"], index=[*"abc"])
RIGHT = ["ACME", "John Smith, York", "<b>Pear</b> phone 13 Pro"]


def answer(sitting, label, *, same):
    sitting.position = sitting.table.frame.index.get_loc(label)
    sitting.answer({"same": same})


def test_a_person_confirms_the_nearest_row_and_rejects_a_match():
    result = Team([]).match(LEFT, RIGHT).iloc[::-1].copy()
    assert rights(result) == [2, None, 0]
    sitting = Sitting(table_for(result))
    shown = row_html(sitting, {"same": False})
    assert "John Smith, Leeds" in shown
    assert "John Smith, York" in shown
    answer(sitting, "b", same=True)
    answer(sitting, "c", same=False)
    assert rights(result) == [None, 1, 0]
    assert list(result["answered_by"]) == ["person", "person", "words"]
    assert result["reason"]["c"] == "You rejected row 2."

    again = Team([]).match(LEFT, RIGHT)
    assert Sitting(table_for(again)).restored == 2
    assert rights(again) == [0, 1, None]


def test_duplicates_stay_in_groups_whatever_is_answered():
    result = Team([]).match(["John Smith, Leeds", "John Smith, York", "JOHN SMITH, YORK"])
    sitting = Sitting(table_for(result))
    answer(sitting, 1, same=True)
    assert rights(result) == [None, 0, 0]
    answer(sitting, 1, same=False)
    assert rights(result) == [None, None, 1]


def test_a_frame_that_was_sorted_meanwhile_takes_no_answer():
    result = Team([]).match(LEFT, RIGHT)
    sitting = Sitting(table_for(result))
    result["left"] = result["left"].to_numpy()[::-1]
    with pytest.raises(ValueError, match="has changed"):
        sitting.answer({"same": True})


def test_a_frame_without_its_texts_says_so():
    result = Team([]).match(LEFT, RIGHT)
    result.attrs.clear()
    with pytest.raises(ValueError, match="no longer has its rows' text"):
        table_for(result)
