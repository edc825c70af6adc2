"""What is settled, guessed and refused with no model."""

import pandas as pd
import pytest

from autoswarm_nb import DesignError, Team

match = Team([]).match


def rights(result):
    return [None if pd.isna(label) else label for label in result["right"].tolist()]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Panasonic KX-TG1032S cordless phone", "Panasonic Cordless Phone System KXTG1032S"),
        ("Seagate drive 1 TB", "SEAGATE DRIVE 1TB"),
        ("José Müller", "JOSE MULLER"),
        ("Smith, John", "John Smith"),
        ("Acme Limited", "ACME Ltd."),
        ("The Acme Company", "Acme"),
        ("12 High Street, Leeds", "12 High St. Leeds"),
        ("Bolt's 1,000 ml oil", "Bolts 1000ml oil"),
        ("Ana (212) 632-5000", "Ana 212/632-5000"),
        ("Polk RM705BK black speaker set", "Polk RM705 speaker set"),
        ("Margaret Thompson, 12 High St, Leeds", "Margaret Thomspon, 12 High St, Leeds"),
        ("東京都港区 ソニー", "東京都 港区 ｿﾆｰ"),
        ("ООО Ромашка", "ооо «РОМАШКА»"),  # noqa: RUF001
    ],
)
def test_another_spelling_is_a_clear_match(left, right):
    row = match([left], ["Something else", right]).iloc[0]
    assert (row["right"], row["answered_by"]) == (1, "words")
    assert row["confidence"] >= 0.85


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("SanDisk Ultra SDCZ48 USB stick 16 GB", "SanDisk Ultra SDCZ48 USB stick 32GB"),
        ("Panasonic KX-TG1032S cordless phone", "Panasonic KX-TG1033S cordless phone"),
        ("Sony DSC-W150 digital camera, black", "Sony DSC-W150 digital camera, red"),
        ("Apple iPhone 13 128GB black", "Apple iPhone 14 128GB black"),
        ("John Smith, Leeds", "John Smith, York"),
        ("Flat 1, 12 High St, Leeds", "Flat 11, 2 High St, Leeds"),
        ("WD Blue WDS100 SSD drive 1TB", "WD Blue WDS100 SSD drive 500GB"),
        ("Nike Air AB1234 running shoe size M", "Nike Air AB1234 running shoe size L"),
        ("Cola 1.5 l", "Cola 15 l"),
        ("Learning C++", "Learning C#"),
    ],
)
def test_a_conflict_is_never_a_match_without_a_model(left, right):
    assert rights(match([left], [right])) == [None]
    assert rights(match([left, right])) == [None, None]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Apple iPhone 13", "Apple iPhone 13 Pro"),
        ("Samsung Galaxy S24", "Samsung Galaxy S24+"),
        ("Flight from Leeds to Lyon", "Flight from Lyon to Leeds"),
        ("Canon SD1100 digital camera", "Digital camera case for Canon SD1100"),
        ("John Smith, 12 High St, Leeds LS14AP", "Mary Smith, 12 High St, Leeds LS14AP"),
        ("John Smith Acme Ltd 555-1234", "Mary Smith Acme Ltd 555-1234"),
        ("Daniela Rossi, 12 High St, Leeds", "Daniele Rossi, 12 High St, Leeds"),
        ("Acme Ltd", "Acme GmbH"),
        ("Dell XPS9310 laptop computer", "Dell XPS9310 laptop computer battery"),
        ("कमल", "कोमल"),
        ("Acer Veriton desktop with Athlon and Windows7", "Acer Aspire tower, Intel, Windows7"),
        ("Arcserve backup r11.5 agent Mac", "Arcserve backup suite Exchange r11.5"),
        ("Sima 2-in-1 lens cleaner", "2-in-1 lens cleaner"),
    ],
)
def test_a_doubtful_pair_is_not_called_clear(left, right):
    row = match([left], [right]).iloc[0]
    assert row["answered_by"] == "guess" or pd.isna(row["right"])


@pytest.mark.parametrize(
    ("left", "right", "difference"),
    [
        ("Case for Sony DSC-W350", "Sony DSC-W350", "the extra “case for”"),
        ("National Bank of Austria", "National Bank of Australia", "“austria” against “australia”"),
        ("USB to HDMI adapter", "HDMI to USB adapter", "moved or repeated words"),
    ],
)
def test_a_guess_names_its_doubt_and_is_less_sure_than_a_clear_match(left, right, difference):
    row = match([left], [right]).iloc[0]
    assert row["reason"] == f"The most alike, despite {difference}."
    assert row["confidence"] <= 0.9


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"box": "5.3 x 3.2 x 1.3 inches"}, {"box": "5.1 x 3.0 x 2.8 inches"}),
        ({"box": "13cm x 8cm x 3cm"}, {"box": "15cm x 9cm x 4cm"}),
        ({"chip": "GT 520 1024 MB"}, {"chip": "GT 520 1 GB"}),
        ({"model": "DGS1005G", "weight": "1 lb"}, {"model": "DGS-1005G", "weight": "1.5 lb"}),
    ],
)
def test_what_only_looks_like_another_size_rules_nothing_out(ours, theirs):
    left, right = (pd.DataFrame([{"title": "D-Link gigabit desktop switch", **cells}]) for cells in (ours, theirs))
    assert match(left, right)["answered_by"][0] == "guess"


def test_the_right_size_is_found_and_a_wrong_one_is_named():
    result = match(["Stick 16 GB", "Stick 64 GB"], ["Stick 32GB", "Stick 16GB"])
    assert rights(result) == [1, None]
    assert "“64 gb” against" in result["reason"][1]


def test_each_column_is_compared_with_its_own():
    left = pd.DataFrame({"name": ["John Smith", "Ann Lee"], "city": ["Leeds", "Hull"]})
    right = pd.DataFrame({"City": ["York", "Hull"], "Name": ["John Smith", "Lee, Ann"]})
    assert rights(match(left, right)) == [None, 1]
    assert rights(match(left, right, on="name")) == [0, 1]


@pytest.mark.parametrize("on", [None, {"firm": "company"}, ["firm", "company"]])
def test_columns_may_have_other_names_and_labels_any_type(on):
    left = pd.DataFrame({"firm": ["Acme", None, "n/a", "Zeta"], "id": ["a1", "a2", "a3", "a4"]}, index=[*"wxyz"])
    right = pd.DataFrame({"company": ["n/a", "ACME"], "price": ["$4", "$5"]}, pd.Index([("uk", 1), ("uk", 2)]))
    result = match(left, right, on=on)
    assert list(result.columns) == ["left", "right", "confidence", "answered_by", "reason", "error"]
    assert list(result["left"]) == list(result.index) == [*"wxyz"]
    assert rights(result) == [("uk", 2), None, None, None]
    assert result["confidence"].isna().tolist() == [False, True, True, False]


def test_numbers_are_compared_when_named():
    left = pd.DataFrame({"name": ["Ann Lee", "Bo Ek"], "born": [1980.0, None]})
    right = pd.DataFrame({"name": ["Ann Lee", "Ann Lee"], "born": [1955, 1980]})
    assert rights(match(left, right, on=["name", "born"])) == [1, None]


def test_a_list_of_numbers_a_named_index_and_a_name_like_a_placeholder():
    assert rights(match([123456, 42], [42, 123457])) == [None, 0]
    firms = pd.DataFrame({"staff": [9]}, pd.Index(["Acme"], name="firm"))
    assert rights(match(firms, ["ACME"], on=["firm", "item"])) == [0]
    assert rights(match(["Nan"], ["nán"])) == [0]


def test_a_tie_between_equal_rows_is_said():
    row = match(["Acme", "acme"], pd.Series(["Acme", "Other", "ACME"], index=[7, 8, 9])).iloc[1]
    assert row["right"] == 7
    assert row["confidence"] < 0.5
    assert "2 equal rows: 7, 9" in row["reason"]


def test_a_size_in_a_column_of_its_own_counts():
    titles = [f"Kingston metal USB memory stick {name}" for name in "abcdefghij"]
    left, right = (pd.DataFrame({"title": titles, "size": size}) for size in ("16GB", "32 GB"))
    assert rights(match(left, right)) == [None] * 10
    right = pd.DataFrame({"item": ["Kingston DTSE9G2 stick"], "size": ["32 GB"]})
    assert rights(match(["Kingston DTSE9G2 stick 16GB"], right)) == [None]


def test_categories_that_each_table_names_its_own_way_are_no_conflict():
    titles = [f"A study of the habits of {letter * 4}" for letter in "abcdefghij"]
    left, right = (pd.DataFrame({"title": titles, "state": state}) for state in ("NY", "New York"))
    result = match(left, right)
    assert (rights(result), set(result["answered_by"])) == (list(range(10)), {"words"})


def test_a_description_can_cast_doubt_on_equal_titles():
    words = "with many more words than a title has " * 4
    left, right = (pd.DataFrame({"title": ["USB stick"], "about": [f"{size} GB {words}"]}) for size in (16, 32))
    assert match(left, right)["answered_by"][0] == "guess"


def test_duplicates_name_the_first_row_of_their_group():
    names = ["Acme Ltd", "Zeta", "ACME LIMITED", "", "Ltd, Acme", "", "ltd acme"]
    assert rights(match(names)) == [None, None, 0, None, 0, None, 0]


def test_a_row_between_two_that_conflict_does_not_join_them():
    rows = [f"Kingston DataTraveler DTSE9G2 metal stick {size}" for size in ("16 GB", "", "32 GB")]
    result = match(rows)
    assert rights(result) == [None, 0, None]
    assert "not like row 0 of that group" in result["reason"][2]
    assert result["answered_by"][2] == "guess"


def test_a_row_that_joins_through_a_guess_is_a_guess():
    result = match(["Maria Garcia Lopez", "Mario Garcia Lopez", "Garcia Lopez, Mario"])
    assert result["reason"][2] == "Through row 1. The same words."
    assert (rights(result), result["answered_by"][2]) == ([None, 0, 0], "guess")
    assert result["confidence"][2] == result["confidence"][1]


def test_small_and_uniform_tables():
    assert rights(match(["Acme"])) == [None]
    assert rights(match(["Acme"] * 300)) == [None, *[0] * 299]
    assert match([], ["Acme"]).shape == (0, 6)
    with pytest.warns(RuntimeWarning, match="no text to match with"):
        assert rights(match(["Acme"], [])) == [None]
    with pytest.warns(RuntimeWarning, match="no text to match with"):
        assert rights(match(["", " "])) == [None, None]


@pytest.mark.parametrize(
    ("right", "on", "message"),
    [
        (pd.DataFrame({"name": ["a", "b"]}, index=[1, 1]), None, "right table has repeated or missing labels"),
        (pd.DataFrame({"size": [1], "weight": [2]}), None, "right table has no column of text"),
        (pd.DataFrame({"name": ["a"]}), "nane", "no column 'nane' to compare.*name"),
        (pd.DataFrame({"title": ["a"]}), "name", "right table has no column 'name'.*title"),
        (pd.DataFrame({"title": ["a"]}), {"name": "titel"}, "no column 'titel'"),
        (pd.DataFrame({"name": ["a"]}), [], "names no column"),
    ],
)
def test_what_cannot_be_matched_is_explained(right, on, message):
    with pytest.raises(ValueError, match=message):
        match(pd.DataFrame({"name": ["a"]}), right, on=on)


def test_a_team_with_no_agents_does_nothing_else():
    with pytest.raises(DesignError, match="needs from 1"):
        Team([]).run("Go")
    with pytest.raises(DesignError, match="needs from 1"):
        Team([]).map(["a"], "{text}")


@pytest.mark.parametrize("born", [pd.to_datetime(["1950-01-02", "1985-03-04", None]), [1950, 1985, None]])
def test_a_date_that_was_not_compared_and_differs_is_said(born):
    people = pd.DataFrame({"id": [1, 2, 3], "name": "John Smith", "born": born, "paid": [1.5, 2.5, 3.5]})
    with pytest.warns(RuntimeWarning) as said:
        assert rights(match(people)) == [None, 0, 0]
    [text] = (str(warning.message) for warning in said)
    assert text.startswith("The column born was not compared, and differs in 1 of 2 matched pairs.")
    assert rights(match(people, on="name")) == [None, 0, 0]
    assert rights(match(people[:2], on=["name", "born"])) == [None, None]


def test_no_match_by_spelling_is_not_sure():
    row = match(["Facebook"], ["Meta Platforms", "Apple"]).iloc[0]
    assert (row["confidence"], row["reason"]) == (0.9, "No row is spelt much like it.")
