import datetime as dt
import gzip
from decimal import Decimal

import pandas as pd
import pytest

from tests.data.helpers import cells, profile

CLEAN = "day,item,units,price\n2024-01-15,Café,3,1234.5\n2024-02-03,#5 fan,12,19.99\n2024-03-28,desk,7,5.25\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="orders.csv"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def with_dates(*dates):
    text = CLEAN
    for old, new in zip(("2024-01-15", "2024-02-03", "2024-03-28"), dates, strict=True):
        text = text.replace(old, new)
    return text


def test_a_clean_file(saved):
    totals = "SELECT typeof(min(day)), max(day), sum(units), max(price) FROM t"
    assert cells({"t": saved(CLEAN)}, totals) == [["DATE", "2024-03-28", "22", "1234.5"]]


SAME = {
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Orders for 2024\n\n" + CLEAN,
    "metadata": "Report,Orders\nYear,2024\n\n" + CLEAN,
    "empty rows": CLEAN.replace("19.99\n", "19.99\n,,,\n\n") + ",,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "day first": with_dates("15/01/2024", "03/02/2024", "28/03/2024"),
    "month first": with_dates("1/15/2024", "2/3/2024", "3/28/2024"),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_people_save_it_gives_the_same_table(kind, saved):
    assert profile(saved(SAME[kind], "other.csv")) == profile(saved(CLEAN))


@pytest.mark.parametrize("name", ["ORDERS.CSV", "it's [1].csv", "orders.csv.gz"])
def test_any_file_name(name, saved):
    saved("wrong\n1\n", "it's 1.csv")
    content = gzip.compress(CLEAN.encode()) if name.endswith("gz") else CLEAN
    assert profile(saved(content, name)) == profile(saved(CLEAN))


REFUSED = {
    "decimal comma": (CLEAN.replace(",", ";").replace(".", ","), "'1234,5', in column 'price'"),
    "thousands comma": (CLEAN.replace("1234.5", '"1,234.5"'), "decimals or thousands"),
    "thousands point": ("item;units\na;1.500\nb;12\n", "'1.500', in column 'units'"),
    "long ids": ("item,id\na,123456789012345678901234567890123456789012\nb,12\n", "every digit"),
    "ambiguous dates": (with_dates("01/02/2024", "03/02/2024", "05/03/2024"), "which part is the day"),
    "short years": (with_dates("15/01/24", "03/02/24", "28/03/24"), "which part is the day"),
    "padded title": ("Orders,,,\n,,,\n" + CLEAN, "title above the header"),
    "total": (CLEAN + ",Total,22,\n", "counted twice"),
    "unnamed total": (CLEAN + ",,22,1259.74\n", "counted twice"),
    "units": (CLEAN.replace("price\n", "price\n,,pieces,USD\n"), "row under its header"),
    "stray comma": (CLEAN.replace("desk", "desk, oak"), "more cells than those above"),
    "stray commas": (CLEAN.replace("desk", "desk, oak, old"), "more cells than those above"),
    "footnote": (CLEAN + "Source: finance\n", "same number of cells"),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2), "line ends"),
    "windows-1252": (CLEAN.encode("cp1252"), "not UTF-8"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "empty": ("", "it is empty"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_doubtful_file_is_refused_with_the_cause(kind, saved):
    content, cause = REFUSED[kind]
    with pytest.raises(ValueError, match=f"Cannot use orders.csv: .*{cause}"):
        profile(saved(content))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,n\n#1,2\n2,3\n3,4\n", [["#1", "2"], ["2", "3"], ["3", "4"]]),
        ("name,n\n'tis,1\nrock',2\n", [["'tis", "1"], ["rock'", "2"]]),
        ("zip,region\n00123,NA\n", [["00123", "NA"]]),
        ("firm,n\nShell,1\nBP,2\nTotal,9\n", [["Shell", "1"], ["BP", "2"], ["Total", "9"]]),
        ('text\n"Hello, you"\nBye\n', [["Hello, you"], ["Bye"]]),
    ],
)
def test_honest_rows_are_kept_as_typed(content, rows, saved):
    assert cells({"t": saved(content)}, "FROM t") == rows


def test_a_late_odd_value_does_not_break_a_column(saved):
    assert cells({"t": saved("n\n" + "1\n" * 30_000 + "0.5\n")}, "SELECT sum(n) FROM t") == [["30000.5"]]


def test_parquet_and_json_lines(tmp_path, saved):
    frame = pd.DataFrame({"day": [dt.date(2024, 1, 2)] * 3, "price": [Decimal("0.10")] * 3, "tags": [["a"]] * 3})
    frame.assign(at=pd.Timestamp("2024-01-02", tz="UTC")).to_parquet(path := tmp_path / "a.parquet")
    assert cells({"t": path}, "SELECT max(day), sum(price), max(tags) FROM t") == [["2024-01-02", "0.30", '["a"]']]
    lines = saved('{"n": 1, "day": "01-02-2024"}\n{"n": 2}\n', "a.jsonl")
    assert cells({"t": lines}, "SELECT sum(n), max(day) FROM t") == [["3", "01-02-2024"]]


@pytest.mark.parametrize("name", ["a.md", "a.py", "a.json", "Makefile"])
def test_other_files_are_text(name, saved):
    assert profile(saved("\ufeffCafé\r\nb", name)) == "Café\nb"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"%PDF\xff\xfe", "a.pdf", "not UTF-8"),
        ("ab".encode("utf-16-le"), "a.txt", "not UTF-8"),
        (b"PK", "a.xlsx", "read_excel"),
        (b"not really", "a.parquet", "Cannot use a.parquet"),
    ],
)
def test_other_files_are_refused_with_the_cause(content, name, cause, saved):
    with pytest.raises(ValueError, match=cause):
        profile(saved(content, name))


def test_a_missing_file_or_a_directory(tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        profile(tmp_path / "nothing.csv")
    with pytest.raises(FileNotFoundError, match="is a directory"):
        profile(tmp_path)
