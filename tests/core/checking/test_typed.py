import pytest

from autoswarm_nb.core.checking import typed
from autoswarm_nb.core.checking.fields import Field

TOPIC = Field("topic", ["card_arrival", "card", "lost_or_stolen_card"], is_list=False, is_text=True)
TAGS = Field("tags", ["pool", "spa", "wifi"], is_list=True, is_text=False)
STARS = Field("stars", [2, 4, 1], is_list=False, is_text=False)
URGENT = Field("urgent", [True, False], is_list=False, is_text=False)
TOTAL = Field("total", [], is_list=False, is_text=False)
ITEMS = Field("items", [], is_list=True, is_text=False)
DRAFT = {"items": [{"name": "Ink", "amount": 1.5}]}


@pytest.mark.parametrize(
    ("fields", "line", "change"),
    [
        ([TOPIC], "3", {"topic": "lost_or_stolen_card"}),
        ([TOPIC], "Card", {"topic": "card"}),
        ([TOPIC], "stol car", {"topic": "lost_or_stolen_card"}),
        ([TOPIC], "+fees", {"topic": "fees"}),
        ([TAGS], "3 1", {"tags": ["wifi", "pool"]}),
        ([TAGS], "sp, +gym,", {"tags": ["spa", "gym"]}),
        ([TAGS], "-", {"tags": []}),
        ([STARS], "1", {"stars": 1}),
        ([TOPIC, URGENT], "n", {"urgent": False}),
        ([TOTAL, ITEMS], "total = 12.5", {"total": 12.5}),
        ([TOTAL, ITEMS], "items[0].amount=2", {"items": [{"name": "Ink", "amount": 2}]}),
    ],
)
def test_a_line_changes_one_field(fields, line, change):
    assert typed.changed(DRAFT, fields, line) == DRAFT | change
    assert DRAFT["items"][0]["amount"] == 1.5


@pytest.mark.parametrize(
    ("fields", "line", "words"),
    [
        ([TOPIC], "ca", "could be card_arrival or card"),
        ([TOPIC], "fees", r"type \+fees"),
        ([TOTAL], "1.234,50", "no number"),
        ([TOTAL, ITEMS], "12", "total = 12"),
        ([TOTAL, ITEMS], "items[3].amount = 2", "has no items"),
    ],
)
def test_an_unclear_line_is_never_guessed(fields, line, words):
    with pytest.raises(ValueError, match=words):
        typed.changed(DRAFT, fields, line)
