"""The checks by which the embedded models' answers are scored."""

import pytest

from benchmarks.embedded_checks import concludes, copied_share, items, picks, sentences, shows_label, words


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (concludes(2016), "336 * 6 = 2016\nSo it is **$2,016.00**. Enjoy!", "First, costs.\n2016 a week.\nSo $14.40."),
        (concludes(66), "You pay $66. That is 60 and 6 in tax.", "You pay $660."),
        (sentences(2), "Here it is:\n\nIt costs $3.50, e.g. today. Sorry!", "One. Two. Three."),
        (items(3), "Tips:\n1. **A**\n   - more\n2. B\n3. C\nGood luck.", "- A\n- B\n- C\n- D"),
        (items(3), "Roots, Bloom, Harvest.", "Roots, Bloom."),
        (words(most=3), "Don't be late.", "Do not be late."),
        (picks("West", over="North"), "North: 30. West: 70. So West beats North.", "West: 70, North: 30. So North."),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_check_tells_good_from_bad(check, good, bad):
    assert check.passes(good)
    assert not check.passes(bad)


def test_copying_is_long_runs_of_a_colleagues_words_that_are_not_the_tasks():
    note = "Ask the customers who left why they left."
    assert copied_share(f"{note} Then look at what our rivals now charge.", "Why?", [note]) == 0.5
    assert copied_share(note, note, [note]) == 0


def test_a_label_is_a_name_that_heads_a_line_or_is_quoted():
    assert shows_label("The Churn Analyst: Investigate.", ["Churn Analyst"])
    assert shows_label("As the Buyer wrote, wait.", ["Analyst", "Buyer"])
    assert not shows_label("Ask an analyst: they know.", ["Analyst"])
