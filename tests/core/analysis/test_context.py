import datetime as dt
import subprocess
import sys
from datetime import timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.data.frames import is_frame
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.bulk.helpers import cells, profile, team_of
from tests.support.scripts import builder


def text_of(**context):
    return prepare(context, CAPABLE).text


def test_a_profile_has_shape_types_nulls_ranges_and_rows():
    orders = pd.DataFrame({"region": ["N", "S", None] * 10, "unit price": np.arange(30) / 2, "order": range(30)})
    assert text_of(orders=orders).splitlines() == [
        "CREATE TABLE orders ( -- 30 rows",
        "  region VARCHAR, -- 10 null; one of 'N', 'S'",
        '  "unit price" DOUBLE, -- 0.0 to 14.5',
        '  "order" BIGINT, -- 0 to 29',
        ");",
        "The first 5 rows:",
        "region,unit price,order",
        "N,0.0,0",
        "S,0.5,1",
        "NULL,1.0,2",
        "N,1.5,3",
        "S,2.0,4",
    ]


def test_pandas_and_polars_give_the_same_profile():
    data = {"a": [1, 2, 3], "b": ["x", "y", None], "c": [1.5, float("nan"), 2.0], "d": [dt.date(2024, 1, 2)] * 3}
    assert profile(pl.DataFrame(data)) == profile(pd.DataFrame(data))
    assert "c DOUBLE, -- 1 null; 1.5 to 2.0" in profile(pl.DataFrame(data))


def test_tables_need_no_pyarrow():
    program = (
        "import sys; sys.modules['pyarrow'] = None; import pandas, polars;"
        "from tests.core.bulk.helpers import profile;"
        "print(*(profile(library.DataFrame({'a': ['x']})) for library in (pandas, polars)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).count("one of 'x'") == 2


@pytest.mark.parametrize(("small", "most"), [(False, 18_500), (True, 1_700)])
def test_a_profile_is_bounded(small, most):
    wide = pd.DataFrame({f"column {n} {'n' * 50}": [f"{row}{'v' * 5000}" for row in range(8)] for n in range(500)})
    text = profile(wide, small=small)
    assert len(text) < most
    assert text.startswith("CREATE TABLE t ( -- 8 rows")
    assert " more: " in text


def test_a_rare_value_is_not_missing_from_a_list_of_values():
    assert "one of 'common', 'rare'" in profile(pd.DataFrame({"kind": ["common"] * 5000 + ["rare"]}))
    assert "one of" not in profile(pd.DataFrame({"kind": ["common"] * 5000 + list("abcdefghijklmnop")}))


def test_numbers_held_as_text_are_pointed_out():
    assert "held as text" in profile(pd.DataFrame({"price": ["$9", "$10", "n/a"]}))
    assert "held as text" not in profile(pd.DataFrame({"name": ["Ada", "Bo", "R2"]}))


@pytest.mark.parametrize(
    ("column", "last"),
    [
        (pd.period_range("2020-01", periods=2, freq="M"), "2020-02"),
        (pd.cut([1, 3], [0, 2, 4]), "(2, 4]"),
        ([1] * 5001 + ["x"] + [1] * 5000 + ["y"], "y"),
        (pd.Series([1] * 5001 + [2**40], dtype=object), str(2**40)),
        ([Decimal("1.1")] * 5001 + [Decimal("2.125")], "2.125"),
        ([[1], {"a": np.int64(2)}], '{"a": 2}'),
        (pd.arrays.SparseArray([0, 7]), "7"),
        (pd.date_range("2020-01-01", periods=2, tz="Europe/Paris"), "2020-01-02 00:00:00+01"),
        (pd.array([1, None], dtype="Int64"), "NULL"),
    ],
)
def test_awkward_columns_keep_their_values(column, last):
    frame = pd.DataFrame({"v": column}).assign(n=lambda frame: range(len(frame)))
    before = frame.copy(deep=True)
    assert cells({"t": frame}, "SELECT v FROM t ORDER BY n DESC LIMIT 1") == [[last]]
    pd.testing.assert_frame_equal(frame, before)


def test_indexes_and_awkward_labels_become_columns():
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "A", 5], index=pd.Index(["x"], name="key"))
    assert profile(frame).endswith("key,a,A_2,5\nx,1,2,3")
    pivot = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("sales", "Q1"), ("sales", "Q2")]))
    assert "sales_Q1,sales_Q2" in profile(pivot)
    assert profile(pd.Series([4], index=["x"], name="n")).endswith("index,n\nx,4")


def test_an_index_that_means_something_is_not_lost():
    sales = pd.DataFrame({"year": [2023, 2024, 2024], "index": [7, 8, 9]})
    assert profile(sales.groupby("year")["year"].count()).endswith("year_index,year\n2023,1\n2024,2")
    assert profile(sales.set_index("year", drop=False)) == profile(sales)
    assert profile(sales.set_axis(list("abc"))).endswith("c,2024,9")
    assert profile(pd.Series({2023: 5, 2024: 7}, name="n")).endswith("index,n\n2023,5\n2024,7")
    assert profile(sales[sales["index"] != 8]).endswith("year,index\n2023,7\n2024,9")


@pytest.mark.parametrize("zone", ["America/New_York", timezone(timedelta(hours=-4))])
def test_a_quarter_ends_in_the_frames_own_time_zone(zone):
    sales = pd.DataFrame({"sold": [pd.Timestamp("2024-09-30 22:00", tz=zone)]})
    assert cells({"t": sales}, "SELECT quarter(sold) FROM t") == [["3"]]
    assert "2024-09-30 22:00:00-04 to" in profile(sales)
    if isinstance(zone, str):
        assert profile(pl.from_pandas(sales.astype(f"datetime64[us, {zone}]"))) == profile(sales)


@pytest.mark.parametrize("zones", [["Asia/Tokyo", "Europe/Paris"], [timezone(timedelta(hours=5, minutes=30))]])
def test_times_are_in_utc_when_no_one_zone_will_do(zones):
    frame = pd.DataFrame({f"at{n}": [pd.Timestamp("2024-01-01", tz="UTC").tz_convert(z)] for n, z in enumerate(zones)})
    assert cells({"t": frame}, "SELECT at0 FROM t") == [["2024-01-01 00:00:00+00"]]
    assert "2024-01-01 00:00:00+00 to" in profile(frame)


@pytest.mark.parametrize(
    "names",
    [pd.Index(["a", "b"]), pd.Series(["a", "b", "a"]).unique(), pd.Categorical(["a", "b"]), {"a": 1, "b": 2}.keys()],
)
def test_what_pandas_gives_for_a_list_is_a_list(names):
    assert profile(names) == '["a", "b"]'


def test_is_frame():
    assert all(map(is_frame, [pd.DataFrame(), pd.Series([1]), pl.DataFrame(), pl.Series([1])]))
    assert not any(map(is_frame, ["df", [{"a": 1}], np.zeros((2, 2)), None]))


def test_other_values_travel_whole_and_bring_no_tool():
    facts = {"tags": {"b", "a"}, "rate": np.float32(0.1), "gap": float("nan"), "day": dt.date(2024, 1, 2)}
    material = prepare({"note": "Use ``` fences", "facts": facts}, CAPABLE)
    assert material.text == (
        "note:\n````\nUse ``` fences\n````\n\n"
        'facts:\n```\n{"tags": ["a", "b"], "rate": 0.1, "gap": null, "day": "2024-01-02"}\n```'
    )
    assert material.tools == ()


@pytest.mark.parametrize("name", ["SECRETS", "secret notes.md", "misspelt.md"])
def test_text_that_names_a_file_is_neither_read_nor_sent(name, tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    for existing in ("SECRETS", "secret notes.md"):
        (tmp_path / existing).write_text("hunter2")
    with pytest.raises(ValueError, match=r"pathlib\.Path"):
        team_of(server).run("Go", context={"defs": name})
    assert not server.requests


def test_text_that_only_mentions_a_file_is_text():
    for text in ("see notes.md", "https://example.com/a.md", "x" * 5000, "a\0b", "."):
        assert text in text_of(note=text)


@pytest.mark.parametrize(
    ("context", "error", "words"),
    [
        (pd.DataFrame({"a": [1]}), TypeError, "give each value a name"),
        ({"": 1}, ValueError, "one line of text"),
        ({"model": object()}, TypeError, "cannot be sent"),
        ({"all": [pd.DataFrame({"a": [1]})]}, TypeError, "a name of its own"),
        ({"t": pd.DataFrame()}, ValueError, "no columns"),
        ({"t": pd.DataFrame({"a": [1]}), "T": pd.DataFrame({"a": [1]})}, ValueError, "letter case"),
        ({"essay": "x" * 5_000_001}, ValueError, "5,000,000 characters"),
    ],
)
def test_bad_context_is_explained(context, error, words):
    with pytest.raises(error, match=words):
        prepare(context, CAPABLE)


def test_the_boss_and_the_agents_get_what_the_run_shows(server):
    run = builder(server).design("Sum it", context={"orders": pd.DataFrame({"n": range(100)})}).run()
    assert run.context.startswith("CREATE TABLE orders ( -- 100 rows")
    assert [run.context in request.prompt for request in server.requests] == [True] * 3
