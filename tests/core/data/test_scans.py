"""Large files, partitioned folders and Arrow data are scanned in place, and give what a frame would."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

from autoswarm_nb import Data
from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.analysis.sql import facts, mapped
from autoswarm_nb.core.analysis.sql.checks.run import check
from autoswarm_nb.core.analysis.sql.query import QueryError, select
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.base import limits
from autoswarm_nb.core.data.frames import FrameTable
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.data.scans import finding
from autoswarm_nb.core.data.scans import table as scanned
from autoswarm_nb.core.data.tables import sealed
from autoswarm_nb.core.editions import unnumbered
from autoswarm_nb.core.engine.agent_runner import AgentRunner
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.bulk.helpers import query, team_of
from tests.core.data.helpers import cells, table

SALES = pd.DataFrame({"month": np.repeat(range(1, 13), 2), "amount": [1.5, np.nan] * 12, "card": "4111"})


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(finding, "LARGE_BYTES", 0)


def test_a_partitioned_folder_is_one_table_that_has_its_key(tmp_path):
    SALES.to_parquet(tmp_path / "sales", partition_cols=["month"])
    (tmp_path / "sales/_SUCCESS").touch()
    assert cells({"t": tmp_path / "sales"}, "SELECT count(*), sum(amount), max(month) FROM t") == [["24", "18.0", "12"]]
    assert table(tmp_path / "sales").reading.line == "sales: 12 Parquet files as one table; scanned in place."
    SALES.to_parquet(tmp_path / "plan.parquet")
    (tmp_path / "parts").mkdir()
    for number, part in enumerate([SALES, SALES.assign(note="new")]):
        part.to_parquet(tmp_path / f"parts/part-0000{number}-c0.snappy.parquet")
    lake = load({"lake": tmp_path})
    assert {name: item.length for name, item in lake.items()} == {"lake_plan": 24, "lake_parts": 48, "lake_sales": 24}
    assert cells(lake, "SELECT count(note) FROM lake_parts") == [["24"]]


def test_the_files_of_a_delta_table_are_not_added_up(tmp_path):
    SALES.to_parquet(tmp_path, partition_cols=["month"])
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "_delta_log/0.json").write_text("{}")
    with pytest.raises(ValueError, match="rows that were deleted"):
        load({"t": tmp_path})


def test_a_scanned_parquet_file_has_the_values_of_one_that_is_read(tmp_path, monkeypatch):
    late = pd.Timestamp("2024-09-30 22:00", tz="America/New_York")
    frame = SALES.assign(at=late, day=dt.date(2024, 1, 2), price=Decimal("1.10"))
    frame.to_parquet(path := tmp_path / "it's [1].parquet")
    assert isinstance(read := table(path), FrameTable)
    monkeypatch.setattr(finding, "LARGE_BYTES", 0)
    assert isinstance(table(path), scanned.ScannedTable)
    assert cells({"t": path}, "FROM t") == cells({"t": read}, "FROM t")


def test_a_large_table_is_described_and_checked_by_its_first_rows(tmp_path, all_large, monkeypatch):
    monkeypatch.setattr(scanned, "LARGE_ROWS", 15_000)
    pd.DataFrame({"n": range(20_000), "kind": ["a", None] * 9_999 + ["rare", "a"]}).to_parquet(tmp_path / "t.parquet")
    text = prepare(tables := load({"t": tmp_path / "t.parquet"}), CAPABLE).text
    assert text.startswith("CREATE TABLE t ( -- 20,000 rows\n  n BIGINT,\n  kind VARCHAR, -- its first rows have 'a'\n")
    with sealed(tables) as duck:
        [fault] = check(Sealed(duck, tables), {}, "SELECT count(*) FROM t WHERE kind <> 'rare'", "", None)[0]
    assert "also drops at least 5,000 rows" in fault.text
    assert query(tables, "SELECT max(n) FROM t WHERE kind = 'rare'") == "max(n)\n19998"


def test_an_earlier_releases_reply_about_a_large_file_replays(tmp_path, server, monkeypatch):
    pd.DataFrame({"n": range(20_000)}).to_parquet(path := tmp_path / "t.parquet")
    scans, measure = [], facts.measured_facts
    monkeypatch.setattr(
        facts, "measured_facts", lambda table, bounds: scans.append(table.length) or measure(table, bounds)
    )
    with monkeypatch.context() as released:  # which read the file whole, and described it in its own way
        released.setattr(AgentRunner, "_in_its_edition", in_edition_zero)
        team_of(server, cache=tmp_path / "old").run("Go", context={"t": path})
    monkeypatch.setattr(finding, "LARGE_BYTES", 0)
    monkeypatch.setattr(scanned, "LARGE_ROWS", 15_000)
    team_of(server, cache=tmp_path / "old").run("Go", context={"t": path})
    assert len(server.requests) == 1
    scans.clear()
    team_of(server, cache=tmp_path / "new").run("Go", context={"t": path})
    assert set(scans) == {10_000}


def in_edition_zero(runner, latest, room):
    earlier = next(unnumbered.rewound(latest))
    return earlier, *runner._request(earlier, 0, room)


def test_a_hidden_column_is_not_reached_through_its_file(tmp_path, all_large, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SALES.to_parquet(path := tmp_path / "sales.parquet")
    with sealed(tables := load({"t": Data(path, hide="card")})) as duck:
        assert select(duck, "FROM t", tables).result.columns == ["month", "amount"]
        for text in (f"FROM '{path}'", "FROM sales.parquet", f"FROM read_parquet('{path}')", "FROM duckdb_views"):
            with pytest.raises(QueryError, match="is not available"):
                select(duck, text, tables)


def csv_with(path, middle, last="9,Oslo,2024-01-09,00009"):
    rows = "".join(f'{n},"Bergen, N",2024-01-02,{n:05}\n' for n in range(20_000))
    path.write_text(f"n,town,day,zip\n{rows}{middle}\n{rows}{last}\n")
    return path


def test_a_clean_csv_file_is_scanned_with_types_that_hold_every_row(tmp_path, all_large):
    large = table(csv_with(tmp_path / "t.csv", "0.5,,2024-01-03 10:30:00,00001"))
    assert (type(large), large.length) == (scanned.ScannedTable, 40_002)
    assert cells({"t": large}, "SELECT sum(n), count(town), min(zip), max(day) FILTER (n = 0.5) FROM t") == [
        ["399980009.5", "40001", "00000", "2024-01-03 10:30:00"]
    ]


@pytest.mark.parametrize(
    ("middle", "last", "cause"),
    [
        ("n/a,Oslo,2024-01-03,1", "9,Oslo,2024-01-09,00009", "the column 'n' holds 'n/a'"),
        ("1,Oslo,03/01/2024,1", "9,Oslo,2024-01-09,00009", "the column 'day' holds '03/01/2024'"),
        ("1,Oslo,2024-01-03,1", "399980001,Total,,", "total"),
    ],
)
def test_any_other_csv_file_is_left_to_the_reader(tmp_path, all_large, monkeypatch, middle, last, cause):
    path = csv_with(tmp_path / "t.csv", middle, last)
    assert finding.scan_of("t.csv", path) is None
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_200_000)
    with pytest.raises(ValueError, match=f"not clean enough to scan in place: .*{cause}"):
        table(path)


@pytest.mark.parametrize(
    "make",
    [
        lambda arrow: arrow,
        pyarrow.dataset.dataset,
        lambda arrow: arrow.to_reader(),
        lambda arrow: pl.from_arrow(arrow).lazy().map_batches(lambda batch: batch),
    ],
)
def test_arrow_data_and_lazy_frames_are_tables(make):
    arrow = pa.table({"amount": [1.5, float("nan"), 2.0], "card": ["4111"] * 3})
    context = load({"t": Data(make(arrow), hide="card")})
    for _ in range(2):
        assert cells(pickle.loads(pickle.dumps(context)), "SELECT sum(COLUMNS(*)) FROM t") == [["3.5"]]


def test_a_frames_large_arrays_reach_the_query_process_as_files(monkeypatch):
    written, write = [], mapped.ArrayFiles.__call__
    monkeypatch.setattr(mapped, "_LEAST_BYTES", 1_000)
    monkeypatch.setattr(mapped.ArrayFiles, "__call__", lambda *given: written.append(write(*given)) or written[-1])
    for factor in (1, 2):
        frame = pd.DataFrame({"n": np.arange(1_000) * factor, "word": "ab"})
        assert query({"t": frame}, "SELECT sum(n) AS s, max(word) AS w FROM t") == f"s,w\n{499_500 * factor},ab"
    assert False in written


def test_yes_and_no_and_phone_numbers_stay_as_typed(tmp_path):
    (path := tmp_path / "t.csv").write_text("member,phone\nYes,+44 20 7946 0001\nNo,020 7946 0002\nYes,020 7946 0003\n")
    text = prepare({"t": path}, CAPABLE).text
    assert "member VARCHAR, -- one of 'No', 'Yes'" in text
    assert "phone VARCHAR, -- one of '+44 20 7946 0001'" in text
