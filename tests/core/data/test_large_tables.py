"""A large file has a quicker reader, which must give what the general one does or else leave the file to it."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoswarm_nb.core.data.readers import delimited, header, survey
from autoswarm_nb.core.data.readers.input_file import InputFile, UnreadableFile

USUAL = {
    "n": ["3", "-12", "0"],
    "price": ["1.5", "-0.25", "0.30000000000000004"],
    "weight": ["1.200", "15.000"],
    "day": ["2024-01-15", "2024-02-03"],
    "at": ["2024-03-31T00:30:00+01:00", "2024-04-01T00:30:00+02:00"],
    "place": ["Köln", "NO", '"a, ""b""\n;c"'],
    "paid": ["true", "FALSE"],
    "version": ["3.1", "2.25"],
    "share": ['"1,5"', '"12,25"'],
    "": [""],
}
ODD = ["", " ", "-", "n/a", "007", "-007", '"007"', " 007", "+4712345678", "12E3", "1e-05", "0x1F", "3.10", "1.200"]
ODD += ["inf", "nan", "True", "Total", "12345678901234567891", "9007199254740993", '5" disk', '"open', "a\rb", "1,5"]


def read(text, least):
    used, quick = [], delimited.regular_table
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_LARGE_BYTES", least)
        patch.setattr(delimited, "regular_table", lambda *given: used.append(quick(*given)) or used[-1])
        patch.setattr(survey, "_PIECE_BYTES", 500)
        try:
            return delimited.read_delimited(InputFile("a.csv", text.encode()))[""], any(used)
        except UnreadableFile as error:
            return str(error), False


def check(text):
    """Whether the quicker reader took it."""
    (found, is_quick), (wanted, _) = read(text, 0), read(text, len(text) * 4)
    if isinstance(wanted, str):
        assert found == wanted
    else:
        pd.testing.assert_frame_equal(found.frame, wanted.frame, check_exact=True)
        assert (found.casts, found.zones, found.reading.hints) == (wanted.casts, wanted.zones, wanted.reading.hints)
        assert found.reading.notes == wanted.reading.notes
    return is_quick


def rows_of(names):
    return [[USUAL[name][row % len(USUAL[name])] for name in names] for row in range(header.HEAD_ROWS + 10)]


def written(names, rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in [names, *rows])


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("|", "\n")])
def test_ordinary_files_take_the_quick_way(separator, end):
    names = [name for name in USUAL if name != "weight"]
    assert check(f"A title{end}{end}" + written(names, rows_of(names), separator, end))


def test_a_last_row_of_totals_does_not_slow_a_file():
    names = ["place", "n", "price"]
    total = sum(float(row[2]) for row in rows_of(names))
    assert check(written(names, [*rows_of(names), ["Total", "", f"{total:.2f}"]]))


@pytest.mark.parametrize("cell", ODD)
def test_an_odd_cell_far_down_is_seen(cell):
    rows = rows_of(names := ["place", "n", "price"])
    rows[-3][1:] = cell, cell
    check(written(names, rows))


@pytest.mark.parametrize(
    "row",
    [
        ",,",
        " , ,",
        "",
        "place,n,price",
        "Total,1,",
        "Total,1,2",
        "Total,,",
        "Total due by May,1,",
        ",5,7",
        "InputFile: us,,",
        "x,1",
        "x,1,2,3",
        "x,1\ny,1,2,3",
    ],
)
@pytest.mark.parametrize("at", [-3, -1])
def test_an_odd_row_is_seen(row, at):
    rows = rows_of(names := ["place", "n", "price"])
    rows[at] = [row]
    check(written(names, rows))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(list(USUAL)), min_size=2, max_size=4), st.sampled_from(",;\t"), st.data())
def test_both_readers_agree(names, separator, data):
    rows = rows_of(names)
    for _ in range(data.draw(st.integers(0, 2))):
        data.draw(st.sampled_from([rows[0], *rows[-3:]]))[data.draw(st.integers(0, len(names) - 1))] = data.draw(
            st.sampled_from(ODD)
        )
    check(written(names, rows, separator, data.draw(st.sampled_from(["\n", "\r\n"]))))
