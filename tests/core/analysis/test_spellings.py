"""One value spelt in two ways, which a query takes for two."""

import pandas as pd
import pytest

from autoswarm_nb.core import Agent, Data, Team
from autoswarm_nb.core.analysis.sql.checks.run import check
from autoswarm_nb.core.analysis.sql.sealed import Sealed
from autoswarm_nb.core.data.load import load
from autoswarm_nb.core.data.scans import finding
from autoswarm_nb.core.data.scans import table as scanned
from autoswarm_nb.core.data.tables import sealed
from autoswarm_nb.testing import CallTool, FakeModel

SALES = pd.DataFrame(
    {"shop": ["A", "B", "C", "D", "E"], "region": ["North", "North ", "north", "South", "Western"], "sold": range(5)}
)


def doubts(query, sales=SALES):
    with FakeModel(lambda request: "Done." if request.messages[2:] else CallTool("sql", {"query": query})):
        return [doubt.text for doubt in Team([Agent("A")]).run("How much?", context={"sales": sales}).doubts]


@pytest.mark.parametrize("test", ["= 'North'", "<> 'North'", "IN ('North', 'South')"])
def test_a_filter_that_misses_a_spelling(test):
    found = doubts(f"SELECT sum(sold) FROM sales WHERE region {test}")
    assert found == ["The filter on 'North' misses other spellings of it in region, such as 'North '."]


def test_a_value_stays_unsaid_without_samples():
    found = doubts("SELECT sum(sold) FROM sales WHERE region = 'North'", Data(SALES, samples=False))
    assert found == ["The filter on 'North' misses other spellings of it in region."]


def test_groups_that_a_spelling_splits():
    found = doubts("SELECT region, sum(sold) FROM sales GROUP BY 1")
    assert found == ["Some values of region differ only in letter case or spaces, and are counted apart."]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(sold) FROM sales WHERE lower(trim(region)) = 'north'",
        "SELECT sum(sold) FROM sales WHERE region IN ('North', 'North ', 'north')",
        "SELECT sum(sold) FROM sales WHERE region = 'South'",
        "SELECT lower(trim(region)), sum(sold) FROM sales GROUP BY 1",
        "SELECT shop, region, sum(sold) FROM sales GROUP BY 1, 2",
        "SELECT region, sum(sold) FROM sales WHERE sold > 1 GROUP BY 1",
    ],
)
def test_a_query_that_loses_nothing_has_no_doubt(query):
    assert doubts(query) == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Westren", ["The first rows of sales have no 'Westren' as their region, but 'Western'."]),
        ("Western", []),
        ("Islands", []),
    ],
)
def test_a_slip_in_a_list_on_a_table_too_large_to_search(value, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "LARGE_BYTES", 0)
    monkeypatch.setattr(scanned, "LARGE_ROWS", 15_000)
    pd.concat([SALES] * 4_000, ignore_index=True).to_parquet(tmp_path / "sales.parquet")
    query = f"SELECT sum(sold) FROM sales WHERE region IN ('South', '{value}')"
    with sealed(tables := load({"sales": tmp_path / "sales.parquet"})) as duck:
        faults, _ = check(Sealed(duck, tables), {}, query, "", None)
    assert [fault.text for fault in faults] == expected
