"""A number is traced to what its sentence is about, and not to whatever has its digits."""

import random

import pytest

from autoswarm_nb.core.analysis.evidence.exhibits import Exhibit
from autoswarm_nb.core.analysis.evidence.numbers import trace
from autoswarm_nb.core.analysis.evidence.numerals import claims_in
from autoswarm_nb.core.analysis.evidence.results import Result
from autoswarm_nb.core.analysis.excerpt import Excerpt
from autoswarm_nb.core.record.log import RunLog
from autoswarm_nb.core.render.exhibits import whence
from autoswarm_nb.core.tools.protocol import ToolCall
from tests.core.analysis.tracing import marked, result

REGIONS = (
    ["region", "revenue", "orders"],
    ["North", 2030, 14],
    ["South", 5060, 31],
    ["East", 910, 8],
    ["West", 4200, 22],
)
QUARTERS = (
    ["region", "quarter", "revenue"],
    *([region, f"Q{q}", base + 7 * q] for region, base in (("North", 100), ("South", 200)) for q in range(1, 5)),
)
REST = [[f"Land {letter}", 80 + n] for n, letter in enumerate("BCDEFG")]
YEARS = ["year", "sold"], [2021, 40], [2022, 50], [2023, 65], [2024, 52]


@pytest.mark.parametrize(
    "pattern",
    [
        "North had {} and South {}.",
        "We made {} in North and {} in South.",
        "North and South had {} and {}, respectively.",
        "North ({}) trails South ({}).",
        "North's {} is less than South's {}.",
        "In North, {}, and in South, {}.",
        "North had {} from 14 orders, against South's {}.",
        "- **North**: {}\n- **South**: {}",
        "North is small. It sold {}. South is large. It sold {}.",
        "| Region | Sales |\n|---|---|\n| North | {} |\n| South | {} |",
        "| | North | South |\n|---|---|---|\n| Revenue | {} | {} |",
    ],
)
def test_a_number_belongs_to_the_row_that_is_named(pattern):
    assert marked(pattern.format("2,030", "5,060"), *REGIONS) == []
    assert marked(pattern.format("5,060", "2,030"), *REGIONS) == ["5,060", "2,030"]


@pytest.mark.parametrize(
    ("answer", "rows", "wrong"),
    [
        ("South led with 5,060, and the runner-up had 4,200.", REGIONS, []),
        ("South is the best region, with 4,200.", REGIONS, ["4,200"]),
        ("Orders range from 8 to 31.", REGIONS, []),
        ("There are 4 regions.", REGIONS, ["4"]),
        ("North made 107 in Q1 and 114 in Q2, while South made 207 and 214.", QUARTERS, []),
        ("North made 114 in Q1.", QUARTERS, ["114"]),
        ("## South\n- Q1: 207\n- Q2: 214", QUARTERS, []),
        ("Sales rose from 40 in 2021 to 65 in 2023.", YEARS, []),
        ("Sales rose from 65 in 2021 to 40 in 2023.", YEARS, ["65", "40"]),
        ("In 2022, we sold 50, and in 2024, 52.", YEARS, []),
        ("Sales peaked in 2025.", YEARS, ["2025"]),
        ("Holý spent 49.62.", (["name", "spent"], ["Helena Holý", 49.62], ["Luis Rojas", 46.62]), []),
        ("Rojas spent 49.62.", (["name", "spent"], ["Helena Holý", 49.62], ["Luis Rojas", 46.62]), ["49.62"]),
        ("North sold 120 in 2024.", (["region", "sales_2023", "sales_2024"], ["North", 120, 150]), ["120"]),
        ("The United States had 91.", (["country", "n"], ["USA", 91], ["United Kingdom", 21], *REST), []),
        ("Stores 17 and 18 sold 6 and 5.", (["store", "sold"], ["Store 17", 5], ["Store 18", 6]), ["6", "5"]),
        ("After South, the next has 4,200.", REGIONS, []),
        ("74% of female passengers lived.", (["sex", "avg(alive)"], ["female", 0.742], ["male", 0.189]), []),
        ("In 2023 we sold 65, up 30% on the year before.", YEARS, []),
        ("South sold 149% more than North, and has 41% of the total revenue of 12,200.", REGIONS, []),
        ('[{\n"orders": 14,\n"region": "North"\n},\n{\n"orders": 14,\n"region": "East"\n}]', REGIONS, ["14"]),
        ("Men bought 12 and women 15.", (["sex", "n"], ["M", 12], ["F", 15]), []),
    ],
)
def test_which_row_is_meant(answer, rows, wrong):
    assert marked(answer, *rows) == wrong


def test_a_list_of_every_row_in_one_sentence():
    rows = [[f"Store {n}", 100 + n * 7 % 199] for n in range(200)]
    answer = ", ".join(f"{name}: {sold + (name == 'Store 150')}" for name, sold in rows)
    assert marked(answer, ["store", "sold"], *rows) == [str(rows[150][1] + 1)]


def test_a_second_result_that_lacks_the_named_row_does_not_vouch_for_it():
    evidence = [result(["region", "revenue"], ["South", 5060]), result(["average"], [3050]), result(*REGIONS)]
    numbers = trace("North had 5,060. South had 5,060. North is below 3,050.", evidence)
    assert [number.source is not None for number in numbers] == [False, True, True]


def test_a_bare_reply_is_about_the_row_that_was_asked_for():
    assert marked("It comes to 2,030.", *REGIONS, question="What did North sell?") == []
    assert marked("It comes to 5,060.", *REGIONS, question="What did North sell?") == ["5,060"]


@pytest.mark.parametrize(
    ("answer", "operation", "cells"),
    [
        ("South sold 3,030 more than North.", "difference", {(0, 1), (1, 1)}),
        ("South sold 149% more than North.", "change", {(0, 1), (1, 1)}),
        ("North's revenue is 60% lower than South's.", "change", {(0, 1), (1, 1)}),
        ("North's revenue is 40% of South's.", "share", {(0, 1), (1, 1)}),
        ("South had 5,060 and North 2,030. The gap is 3,030.", "difference", {(0, 1), (1, 1)}),
        ("South sold 2.5 times as much as North.", "ratio", {(0, 1), (1, 1)}),
        ("North and South together made 7,090.", "sum", {(0, 1), (1, 1)}),
        ("South accounts for 41% of revenue.", "share", {(0, 1), (1, 1), (2, 1), (3, 1)}),
        ("Total revenue is 12,200.", "sum", {(0, 1), (1, 1), (2, 1), (3, 1)}),
    ],
)
def test_what_is_worked_out_is_traced_to_its_cells(answer, operation, cells):
    number = trace(answer, [result(*REGIONS)])[-1]
    assert (number.operation, set(number.cells_in(number.source)), number.cell) == (operation, cells, None)


@pytest.mark.parametrize(
    "answer",
    [
        "South sold 3,030 more than East.",
        "South sold 60% more than North.",
        "South sold 3,040 more than North.",
        "North and South opened 3,030 shops.",
    ],
)
def test_a_sum_of_other_cells_or_of_another_kind_is_marked(answer):
    assert len(marked(answer, *REGIONS)) == 1


def test_a_share_of_two_queries_points_at_both():
    large, every = result(["large"], [64]), result(["invoices"], [412])
    share = trace("64 of 412 invoices, or 15.5%.", [large, every])[-1]
    assert (share.cells_in(large.call), share.cells_in(every.call)) == ([(0, 0)], [(0, 0)])
    exhibit = Exhibit(large.call, "Ada", "Query 1", turn := RunLog("What share?"))
    assert whence(share, exhibit, turn).startswith("The share, worked out from large (64) and invoices (412)\nQuery 1")


@pytest.mark.parametrize(
    "rows", [REGIONS, REGIONS[:3], (["region", "share"], ["North", 12], ["South", 25], ["East", 30], ["West", 33])]
)
def test_no_growth_is_found_in_a_result_by_region(rows):
    assert [n for n in range(1, 31) if not marked(f"Revenue grew {n}%.", *rows)] == []


def test_a_share_is_no_temperature():
    rows = ["weather", "rides", "temp"], ["clear", 5060, 0.706], ["rain", 2030, 0.41]
    [share] = trace("Clear days have 71% of the rides.", [result(*rows)])
    assert share.cells_in(share.source) == [(0, 1), (1, 1)]
    assert marked("On clear days, 71% of riders are members.", ["weather", "temp"], ["clear", 0.706]) == ["71%"]


def test_exact_cells_of_a_long_result_are_traced_in_a_paragraph():
    rng = random.Random(0)
    days = ([f"2012-{1 + n // 28:02}-{1 + n % 28:02}", rng.randrange(200, 800) / 1000] for n in range(198))
    rows = ["day", "temp"], *days, ["2012-10-29", 0.505], ["2012-10-30", 0.336]
    assert marked("The weather changed. It cooled from 0.505 to 0.336.", *rows) == []
    assert marked("On 29 and 30 October it was 0.505 and 0.336.", *rows) == []
    assert marked("On 29 and 30 October it was 0.336 and 0.505.", *rows) == ["0.336", "0.505"]


@pytest.mark.parametrize("text", ["29 and 30 October", "28, 29 and 30 Oct", "29–30 October", "October 29 and 30"])
def test_days_of_a_month_are_a_date(text):
    assert claims_in(f"It rained on {text}.") == []


def test_the_unit_that_a_file_states_is_allowed_for():
    assert marked("South made £5.06 million.", *REGIONS) == ["£5.06 million"]
    assert trace("South made £5.06 million.", [result(*REGIONS, notes="In thousands of GBP")])[0].source


LABELS = [
    "North",
    "South",
    "Store 17",
    "18-25",
    "A",
    "Total",
    "May",
    "1,5 l",
    "a | b",
    "U2",
    "No. 5 to 7",
    "12%",
    "007",
]
COLUMNS = {
    "label": ("varchar", lambda rng: rng.choice(LABELS)),
    "address": ("varchar", lambda rng: f"{rng.randrange(999)} Elm St., {rng.randrange(99)} {rng.randrange(999)}"),
    "day": ("date", lambda rng: f"{rng.randrange(2019, 2025)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"),
    "customer_id": ("bigint", lambda rng: str(rng.randrange(20_000))),
    "year": ("bigint", lambda rng: str(rng.randrange(1995, 2025))),
    "count_star()": ("bigint", lambda rng: str(rng.randrange(4))),
    "sum(total)": ("hugeint", lambda rng: str(rng.randrange(-(10**3), 10 ** rng.randrange(1, 20)))),
    "round(avg(x), 2)": ("double", lambda rng: str(round(rng.uniform(-1, 1) * 10 ** rng.randrange(14), 3))),
    "share": ("double", lambda rng: str(rng.random() / 10 ** rng.randrange(8))),
}


def written(text, name):
    kind = COLUMNS[name][0]
    if text is None or kind in ("varchar", "date") or name in ("customer_id", "year"):
        return (text or "").replace("|", "\\|")
    if kind != "double":
        return f"{int(text):,}"
    return f"{float(text):,.2f}" if abs(float(text)) >= 1 else f"{float(text):.4f}"


@pytest.mark.parametrize("seed", range(60))
def test_every_cell_of_a_table_that_repeats_the_result_is_traced(seed):
    rng = random.Random(seed)
    names = rng.sample(list(COLUMNS), rng.randint(1, 6))
    rows = tuple(
        tuple(None if rng.random() < 0.05 else COLUMNS[name][1](rng) for name in names)
        for _ in range(rng.choice([1, 2, 5, 30, 200]))
    )
    excerpt = Excerpt(tuple(names), tuple(COLUMNS[name][0] for name in names), rows, has_more=rng.random() < 0.3)
    lines = [names, ["---:"] * len(names), *(map(written, row, names) for row in rows)]
    answer = "North did best in May.\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)
    numbers = trace(answer, [Result(ToolCall("sql", {}, ""), excerpt)], "How did South do in 2020?")
    assert [number.text for number in numbers if number.cell is None] == []
    assert len(numbers) >= sum(
        cell is not None and kind not in ("varchar", "date")
        for row in rows
        for cell, kind in zip(row, excerpt.types, strict=True)
    )
