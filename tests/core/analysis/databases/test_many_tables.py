"""Of hundreds of tables, a request carries those that the question needs."""

import json
from itertools import product

import pandas as pd
import pytest

from autoswarm_nb.core.analysis.prepared import prepare
from autoswarm_nb.core.models import tokens
from autoswarm_nb.core.models.local.profiles import SMOLLM2
from autoswarm_nb.core.models.profile import CAPABLE
from tests.core.analysis.databases.conftest import SHOP, new_database
from tests.core.analysis.helpers import analysed, asked, sql, tools_of

AREAS = "audit billing crm depot fleet grant hr legal media payroll quality risk survey tax wiki"
THINGS = (
    "account batch claim contract device event file goal invoice job ledger meter note permit rate route shift task "
    "visit zone"
)
NAMES = [f"{area}_{thing}s" for area, thing in product(AREAS.split(), THINGS.split())]
COLUMNS = "id INTEGER PRIMARY KEY, label TEXT, status TEXT, created_at TEXT, updated_at TEXT, owner_name TEXT"
QUESTION = "What quantity of items did the customers of each country buy?"


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    with new_database("sqlite", tmp_path_factory.mktemp("company")) as made:
        made.execute("BEGIN", *SHOP, *(f"CREATE TABLE {name} ({COLUMNS})" for name in NAMES))
        return made.given()


def test_the_request_has_the_tables_and_the_one_that_joins_them(company, server):
    run = analysed(server, "None.", ("find_tables", {"words": "wiki_zones"}), task=QUESTION, context=company)
    first = server.requests[0]
    assert len(company) == 304
    assert tokens.likely(first.prompt + json.dumps(first.tools)) < 4_000
    assert all(f"CREATE TABLE {name} (" in run.context for name in ("customers", "orders", "items"))
    assert "CREATE TABLE wiki_zones" not in run.context
    assert run.steps[0].tool_calls[0].error is None
    assert run.steps[0].tool_calls[0].result.startswith("CREATE TABLE wiki_zones ( -- 0 rows\n  id INTEGER PRIMARY KEY")


def test_a_follow_up_keeps_the_tables_that_were_read(company, server):
    run = analysed(server, "14.", sql("SELECT sum(quantity) FROM items"), task=QUESTION, context=company)
    assert "CREATE TABLE items (" in asked(server, run, "And the largest?", "4.").context
    assert "find_tables" in tools_of(server.requests[-1])


def test_every_view_fits_a_small_model(company):
    prepared = prepare(company, SMOLLM2, task=QUESTION)
    assert all(len(text := prepared.view(attempt).text) < 4_500 and "items" in text for attempt in range(3))


def test_many_frames_are_chosen_from_in_the_same_way():
    frame = pd.DataFrame({"label": ["a", "b"], "size": [1, 2]})
    text = prepare({"all": dict.fromkeys(NAMES[:220], frame)}, CAPABLE, task="How many fleet routes are there?").text
    assert "CREATE TABLE fleet_routes (" in text
    assert tokens.likely(text) < 3_000
