import datetime as dt
import gzip
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from autoswarm_nb.core.base import limits
from autoswarm_nb.core.data.load import load
from tests.core.bulk.helpers import profile
from tests.core.data.helpers import cells, line, table, tasks

CLEAN = "day,item,units,price\n2024-01-15,Café,3,1234.5\n2024-02-03,#5 fan,12,19.99\n2024-03-28,desk,7,5.25\n"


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
    "short years": with_dates("1/15/24", "2/3/24", "3/28/24"),
    "points in dates": with_dates("15.01.2024", "03.02.2024", "28.03.2024"),
    "named months": with_dates("15 Jan 2024", "3 February 2024", "28-Mar-24"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands comma": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands space": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1\xa0234"),
    "padded title": "Orders,,,\n,,,\n" + CLEAN,
    "total": CLEAN + ",Total,22,\n",
    "total among dates": CLEAN + "Grand total,,22,1259.74\n",
    "unnamed total": CLEAN + ",,22,1259.74\n",
    "subtotals": CLEAN.replace("19.99\n", "19.99\nSubtotal,,15,\n") + "Subtotal,,7,\nTotal,,22,\n",
    "footnote": CLEAN + "\nSource: finance\n",
    "repeated header": CLEAN.replace("19.99\n", "19.99\nday,item,units,price\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("19.99\n", "19.99\r"),
    "line of spaces": CLEAN.replace("19.99\n", "19.99\n   \n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "windows-1252": CLEAN.encode("cp1252"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ",").replace("1234", "1.234"),
    "a row of units": CLEAN.replace("price\n", "price\n,,-,$\n"),
    "wide digits": CLEAN.replace("1234.5", "１２３４．５"),  # noqa: RUF001
    "currency codes": CLEAN.replace(".5\n", ".5 EUR\n").replace(".99", ".99 EUR").replace("5.25", "EUR 5.25"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
}


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_people_save_it_gives_the_same_table(kind, saved):
    found, clean = table(saved(SAME[kind], "other.csv")), table(saved(CLEAN))
    pd.testing.assert_frame_equal(found.frame, clean.frame)
    assert found.casts == clean.casts == {"day": "DATE"}


@pytest.mark.parametrize("name", ["ORDERS.CSV", "it's [1].csv", "orders.csv.gz"])
def test_any_file_name(name, saved):
    saved("wrong\n1\n", "it's 1.csv")
    content = gzip.compress(CLEAN.encode()) if name.endswith("gz") else CLEAN
    assert profile(saved(content, name)) == profile(saved(CLEAN))


REFUSED = {
    "thousands point": ("item;units\na;1.500\nb;12\n", "'1.500', in column 'units'"),
    "ambiguous dates": (with_dates("01/02/2024", "03/02/2024", "05/03/2024"), "which part is the day"),
    "stray comma": (CLEAN.replace("desk", "desk, oak"), "row 4, .* has 5 cells and the header has 4"),
    "open quote": (CLEAN.replace("#5 fan", '"fan, big'), "a quote in line 3"),
    "many columns": (",".join(["c"] * 100_000) + "\n1\n", "100,000 columns, and the limit is 20,000"),
    "empty": ("", "it is empty"),
    "blank": ("\n,,\n", "it is empty"),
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
        ("tags\na;b\nc;d\ne\n", [["a;b"], ["c;d"], ["e"]]),
        ("amount\n1,5\n2,25\n", [["1.5"], ["2.25"]]),
        ("Ada,36\nBo,41\nCy,7\n", [["Ada", "36"], ["Bo", "41"], ["Cy", "7"]]),
        ('id\ttext\n1\t"so\n2\tb\n3\t5"\n', [["1", '"so'], ["2", "b"], ["3", '5"']]),
        ('id,text\n1,"a \\"b\\", c"\n', [["1", 'a "b", c']]),
        ("name,column1\na,1\n", [["a", "1"]]),
        ("land,grade,version,well,mask\nNO,F,3.10,12E3,0x1F\n", [["NO", "F", "3.10", "12E3", "0x1F"]]),
        (
            "id,n\n12345678901234567891,1\n12345678901234567892,2\n",
            [["12345678901234567891", "1"], ["12345678901234567892", "2"]],
        ),
        ("host;phone\n192.168.100.200;+4712345678\n", [["192.168.100.200", "+4712345678"]]),
        (
            "a,b\nx,(5.5)\ny,7-\nz,−1\nw,n/a\nv,#DIV/0!\n",
            [["x", "-5.5"], ["y", "-7.0"], ["z", "-1.0"], ["w", "NULL"], ["v", "NULL"]],
        ),
        ('a,b\nx,"$1,200.50"\ny,-$3\n', [["x", "1200.5"], ["y", "-3.0"]]),
        ('a,b\nx," $(4.50)"\ny, $-   \nz," $1,200.00 "\n', [["x", "-4.5"], ["y", "0.0"], ["z", "1200.0"]]),
        ("a,b\nx,$5\ny,€5\n", [["x", "$5"], ["y", "€5"]]),
        ("a,b\nx,5€50\ny,3€\n", [["x", "5€50"], ["y", "3€"]]),
        ("a,b\nx,SEK1\ny,SEK2\n", [["x", "SEK1"], ["y", "SEK2"]]),
        ("a,b\nx,inf\ny,2\n", [["x", "inf"], ["y", "2.0"]]),
        ("a\tb\tc\nx\t1.200\t1,5\n", [["x", "1200", "1.5"]]),
        ("a\tb\tc\nx\t1.200\t1.5\n", [["x", "1.2", "1.5"]]),
        ("a,b,c\nx,1,p\ny,2\n", [["x", "1", "p"], ["y", "2", "NULL"]]),
        ("a,b\n", []),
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
        (b"%PDF\xff\xfe", "a.pdf", "damaged, or not a PDF"),
        (bytes(100), "a.bin", "neither text nor"),
        (b"PK", "a.xlsx", "damaged"),
        (b"PK", "a.docx", "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "a.docx", "encrypted"),
        (b"x", "a.doc", "Save it as .docx"),
        (b"x", "a.png", "damaged"),
        (b"not really", "a.parquet", "Cannot use a.parquet"),
    ],
)
def test_other_files_are_refused_with_the_cause(content, name, cause, saved):
    with pytest.raises(ValueError, match=cause):
        profile(saved(content, name))


def test_a_missing_file_or_an_empty_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        profile(tmp_path / "nothing.csv")
    with pytest.raises(ValueError, match="has no files"):
        profile(tmp_path)


def test_a_german_export_and_what_is_said_of_it(saved):
    text = "Umsatz 2024\n\nOrt;Tag;Umsatz\nKöln;01.02.2024;12,5\nBonn;02.02.2024;-\nUlm;03.02.2024;1.200\n"
    text += "Summe;;1.212,5\n"
    path = saved(text.encode("cp1252"))
    assert cells({"t": path}, "SELECT min(Ort), max(Ort), count(*), sum(Umsatz), min(Tag) FROM t WHERE Ort > 'C'") == [
        ["Köln", "Ulm", "2", "1212.5", "2024-02-01"]
    ]
    assert line(path) == (
        "orders.csv: Windows-1252; semicolons; header in row 3; 1 row of totals left out ('Summe | 1.212,5'); "
        "dates day first; decimal comma."
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Bodø|Città|Hélène|España|Ærø|5 € each|£5 each|“x”|m²|à|one ½"),
        ("cp1251", "Москва и Казань"),
        ("cp932", "東京と大阪の売上"),
    ],
)
def test_letters_from_windows_are_kept_and_the_guess_is_told(encoding, words, saved):
    for word in words.split("|"):
        found = table(saved(f"name;n\n{word};1\n".encode(encoding)))
        assert list(found.frame["name"]) == [word]
        assert "if letters look wrong, save it as UTF-8" in found.reading.warning


@pytest.mark.parametrize(("cell", "total"), [("1.500,00", "1512.0"), ("1.5000", "13.5")])
def test_the_advice_for_a_doubtful_number_works(cell, total, saved):
    with pytest.raises(ValueError, match=cell):
        table(saved("item;units\na;1.500\nb;12\n"))
    assert cells({"t": saved(f"item;units\na;{cell}\nb;12\n")}, "SELECT sum(units) FROM t") == [[total]]


def test_a_template_gets_cells_as_typed_and_a_format_gets_their_values(saved):
    path = saved("a,b,c,d,e,day\nNO,F,3.10,12E3,0x1F,01/02/2024\nNO,F,3,1E3,0x2,03/02/2024\n")
    assert tasks(path, "{a} {b} {c} {c:.3f} {d} {e} {day}") == [
        "NO F 3.10 3.100 12E3 0x1F 01/02/2024",
        "NO F 3 3.000 1E3 0x2 03/02/2024",
    ]


def test_the_profile_says_what_the_cells_no_longer_do(saved):
    text = profile(saved("order date,item,price,share\n,,USD,\n45306,a,2,5%\n45325,b,3,7%\n"))
    assert "Units: price in USD.\n-- order date may be Excel serial dates" in text
    assert "each share has the sign %" in text


def test_times_keep_their_day(saved, tmp_path):
    path = saved("at,n\n2024-03-31T00:30:00+01:00,1\n2024-04-01T00:30:00+02:00,2\n")
    assert cells({"t": path}, 'SELECT min("at"), max(at_utc) - min(at_utc) FROM t') == [
        ["2024-03-31 00:30:00", "23:00:00"]
    ]
    moment = pd.Timestamp("2024-04-01 00:30", tz="Asia/Tokyo")
    pl.DataFrame({"at": [moment.to_pydatetime()]}).write_parquet(tmp_path / "a.parquet")
    assert cells({"t": tmp_path / "a.parquet"}, "FROM t") == [["2024-04-01 00:30:00"]]
    for spelt in (moment.isoformat(), str(moment), "2024-04-01 00:30:00+09"):
        [[cell]] = cells({"t": saved(json.dumps({"at": spelt}), "a.jsonl")}, "FROM t")
        assert cell.startswith("2024-04-01")


def test_long_ids_stay_apart(saved, tmp_path):
    ids = [12345678901234567891, 92345678901234567892, 92345678901234567893]
    pd.DataFrame({"id": list(map(Decimal, ids))}).to_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", saved("".join(f'{{"id": {n}}}\n' for n in ids), "a.jsonl")):
        assert cells({"t": path}, "FROM t") == [[str(n)] for n in ids]
        assert tasks(path, "{id}") == list(map(str, ids))


def test_json_as_programs_write_it(saved):
    assert tasks(saved('{"id": 1, "t": "\\ud83d!"}\n{"id": "a7"}\n'.encode("utf-16"), "a.jsonl"), "{id}{t}") == [
        "1\ufffd!",
        "a7",
    ]
    assert tasks(saved('{"n": 3}\n{"n": -4}\n', "d.jsonl"), "{n}") == ["3", "-4"]
    assert len(table(saved(json.dumps({f"k{n}": n for n in range(250)}), "b.jsonl")).columns) == 250
    assert tasks(saved('[\n {"id": 1},\n {"id": 2}\n]', "c.json"), "{id}") == ["1", "2"]


def test_a_header_that_is_a_day_is_named_as_pandas_shows_it():
    assert tasks(pd.DataFrame({pd.Timestamp("2024-01-01"): [5]}), "{2024-01-01} {2024-01-01:.1f}") == ["5 5.0"]


def test_half_an_emoji_in_a_frame():
    frame = pd.DataFrame({"text": pd.Series(["cut \ud83d", None], dtype=object)})
    assert cells({"t": frame}, "SELECT max(text) FROM t") == [["cut \ufffd"]]


def test_a_file_past_a_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_000_000)
    with pytest.raises(ValueError, match="it has 2 MB, and the limit is 1 MB"):
        table(saved("a\n" * 1_000_000))
    with pytest.raises(ValueError, match="unpacks to more, and the limit is 1 MB"):
        table(saved(gzip.compress(b"a\n" * 1_000_000), "a.csv.gz"))


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        (lambda: dict.fromkeys("abcdef", "x" * 4_000_000), "over 20,000,000 characters in all"),
        (lambda: {f"v{n}": n for n in range(10_001)}, "the limit is 10,000"),
        (lambda: {"t": pd.DataFrame(np.zeros((1, 100_000)))}, "100,000 columns"),
    ],
)
def test_a_context_past_a_limit_is_refused(context, cause):
    with pytest.raises(ValueError, match=cause):
        load(context())


def test_a_name_that_begins_with_a_tilde_is_a_file_like_any_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("~draft.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    assert profile(Path("~draft.csv")).endswith("a,b\n1,2")


@pytest.mark.parametrize(
    ("years", "span"),
    [("58", "1958"), ("47 69 99 15", "1947 to 2015"), ("24 30 35 45", "2024 to 2045"), ("24 75", "1975 to 2024")],
)
def test_a_year_of_two_digits_gets_the_likeliest_century_and_that_is_told(years, span, saved):
    found = table(saved("day,n\n" + "".join(f"6/17/{year},1\n" for year in years.split())))
    assert {str(found.frame.day.min().year), str(found.frame.day.max().year)} == set(span.split(" to "))
    assert f"years of two digits in 'day' taken as {span}" in found.reading.warning


@pytest.mark.parametrize("word", ["Zoë", "Łódź “x”", "東京", "Á”Ý😀"])
def test_one_line_in_another_encoding_is_named(word, saved):
    path = saved(("name,n\n" + f"{word},1\n" * 200).encode() + "José,2\n".encode("cp1252"))
    try:
        told = table(path).reading.warning
    except ValueError as error:
        told = str(error)
    assert "line 202 is not UTF-8" in told


def test_a_column_with_two_kinds_of_number_is_named(saved):
    assert "'b' mixes percentages" in table(saved("a,b\nSales,$200\nMargin,12%\n")).reading.warning
    assert "'b' is text, because it holds '€5'" in table(saved("a,b\nx,$5\ny,$6\nz,€5\n")).reading.warning
