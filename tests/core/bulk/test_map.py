import asyncio
import contextlib
import gc
import io
import sys
import warnings
from dataclasses import make_dataclass
from typing import Literal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pydantic import BaseModel, create_model

from autoswarm_nb.core import Budget, DesignError, ModelError, Team
from autoswarm_nb.core.api.frontend import installed
from autoswarm_nb.core.record.log import RunLog
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.support.scripts import agents, builder, obliging
from tests.support.server import Say

NUMBERS = [str(number) for number in range(40)]


@pytest.fixture
def echo(server):
    server.reply = task_of
    return server


def test_the_frame_has_the_same_index_and_the_spend(echo):
    rows = pd.DataFrame({"first name": ["Ada", "Bo", "Cy"], "n": [1, 2, 3]}, index=pd.Index([7, 7, 2], name="id"))
    before = rows.copy()
    result = team_of(echo, "A", "B", model_name="openai/gpt-5.4").map(rows, "{id}: {first name} has {n}")
    assert list(result.columns) == ["answer", "error", "calls", "tokens", "cost"]
    pd.testing.assert_index_equal(result.index, rows.index)
    assert list(result.answer) == ["7: Ada has 1", "7: Bo has 2", "2: Cy has 3"]
    assert result.error.isna().all()
    assert list(result.calls) == [2, 2, 2]
    assert result.tokens.sum() == echo.usage.tokens
    assert result.cost.sum() == pytest.approx(echo.usage.input_tokens * 2.5e-6 + echo.usage.output_tokens * 15e-6)
    pd.testing.assert_frame_equal(rows, before)


@pytest.mark.parametrize(
    ("rows", "template", "tasks"),
    [
        (["a", "b"], "Say {word}, {word}", ["Say a, a", "Say b, b"]),
        (iter(["a"]), "Say {}", ["Say a"]),
        (pd.Series(["a"], name="text"), "Say {text}", ["Say a"]),
        (pl.Series(["a"]), "Say {it}", ["Say a"]),
        (pl.DataFrame({"a": [1, None], "b": ["x", "y"]}), "{a}/{b}", ["1/x", "/y"]),
        ([{"a": 1, "b": "x"}, {"b": "y"}], "{a}/{b}", ["1/x", "/y"]),
        (pd.DataFrame({"a": [np.nan], "b": [pd.NaT], "c": [pd.NA], "d": ["x"]}), "{a:.1f}{b}{c}{d}", ["x"]),
        ([{"a": "{b} \\1 {", "b": "no"}], "{a}", ["{b} \\1 {"]),
        (
            [{"a": 1}],
            r'{a} {"k": {"j": 2}} {{a}} \frac{x}{y} {1, 2} }',
            [r'1 {"k": {"j": 2}} {a} \frac{x}{y} {1, 2} }'],
        ),
        ([{"a": 1234.5, "a.b": 1, "x:y": 2, 0: 3}], "{a:,.2f} {a.b} {x:y} {0} { a }", ["1,234.50 1 2 3 1234.5"]),
        (pd.DataFrame({"d": pd.to_datetime(["2024-01-02"]), "f": np.float32([0.1])}), "{d} {f}", ["2024-01-02 0.1"]),
        ([{"tags": ["é", 1]}], "{tags}", ['["é", 1]']),
        (pd.DataFrame({"text": ["a"], "label": ["secret"]}).itertuples(), "Say {text}", ["Say a"]),
        ([create_model("Ticket", text=str, n=int)(text="a", n=1)], "{text} {n:.1f}", ["a 1.0"]),
        ([make_dataclass("Ticket", ["text", "n"])("a", 1)], "{text}", ["a"]),
        ([make_dataclass("Ticket", ["text", "n"])("a", 1)], "{ticket}", ['{"text": "a", "n": 1}']),
        ([], "Say {word}", []),
    ],
)
def test_templates(echo, rows, template, tasks):
    assert list(team_of(echo).map(rows, template).answer) == tasks


def test_rows_from_a_file(echo, tmp_path):
    (path := tmp_path / "rows.csv").write_text("text;n\nhello;1\n")
    assert list(team_of(echo).map(path, "{text} {n}").answer) == ["hello 1"]


@pytest.mark.parametrize(
    ("rows", "template", "words"),
    [
        ([{"text": "a"}], "{Txt}", "Did you mean 'text'"),
        ([{"text": "a"}], "{text} {price ($)}", "no such column"),
        ([{"n": 1, "2024 sales": 2}], "{n} {2024 Sales}", "Did you mean '2024 sales'"),
        ([{"n": 1, "text": "a"}], "{n} {row['text']}", "no such column"),
        ([{"n": 1, "text": "a"}], "{n} {text!r}", "Did you mean 'text'"),
        ([{"text": "a"}], "Label it", "names no column"),
        (["a"], "{one} {two}", "no such column"),
        ([{"n": 1.0}, {"n": "x"}], "{n:.2f}", "does not suit 'x'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "{a}", "2 columns named"),
        (pd.DataFrame({"a": [1]}).groupby("a"), "{group}", "holds a whole table"),
        (pd.DataFrame({"a": [1]}).iterrows(), "{a}", "Pass the frame itself"),
        ("rows.csv", "{a}", "not a str"),
        (["a", {"a": 1}], "{a}", "mixes dicts"),
    ],
)
def test_mistakes_cost_nothing(server, rows, template, words):
    with pytest.raises((ValueError, TypeError), match=words):
        team_of(server).map(rows, template)
    assert not server.requests


def test_a_dollar_cap_without_a_price_is_refused_once(server):
    with pytest.raises(DesignError, match="price"):
        team_of(server, budget=Budget(usd=1)).map(NUMBERS, "{n}")


def test_an_empty_row_is_not_paid_for(echo):
    result = team_of(echo).map(["a", None, " "], "Label {text}")
    assert list(result.calls) == [1, 0, 0]
    assert list(result.error.fillna("")) == ["", *["The row has no value in the template's columns."] * 2]


def test_fields_become_typed_columns_that_never_clash(server):
    class Finding(BaseModel):
        error: bool
        answer_error: str
        cost: int
        tags: list[str]

    good = {"error": True, "answer_error": "x", "cost": 3, "tags": ["t"]}
    server.reply = lambda request: good if task_of(request) == "good" else "no JSON"
    result = team_of(server).map(["good", "bad"], "{x}", schema=Finding)
    assert list(result.columns[:4]) == ["answer_answer_error", "answer_error", "answer_cost", "tags"]
    assert list(result.iloc[0, :4]) == [True, "x", 3, ["t"]]
    assert (result.answer_answer_error.dtype, result.answer_cost.dtype) == ("boolean", "Int64")
    assert result.iloc[1, :4].isna().all()
    assert "no usable reply" in result.error[1]
    assert list(result.calls) == [1, 3]
    assert result.cost.isna().all()


def test_a_schema_that_is_not_a_model_fills_answer(server):
    assert list(team_of(server).map(["a"], "{x}", schema=Literal["yes", "no"]).answer) == ["yes"]


def test_concurrency_is_used_and_bounded(server):
    full = asyncio.Event()

    async def reply(request):
        if server.open == 6:
            full.set()
        await full.wait()
        return Say("ok", delay=0.002)

    server.reply = reply
    team = team_of(server, "A", "B", "C", architecture="ConcurrentWorkflow", max_concurrency=6)
    assert team.map(NUMBERS, "{n}").error.isna().all()
    assert server.peak == 6


def test_a_bad_key_stops_at_once(server):
    server.reply = lambda request: "ok" if int(task_of(request)) < 8 else Say("Incorrect API key", status=401)
    with pytest.raises(ModelError, match="refused the key") as caught:
        team_of(server, max_concurrency=1).map(NUMBERS, "{n}")
    assert server.usage.calls == 9
    assert caught.value.results.answer.notna().sum() == 8
    assert caught.value.results.error[39].startswith("Not run")


def test_a_budget_covers_the_whole_map_and_buys_whole_rows(server):
    with pytest.warns(RuntimeWarning, match="10 of 40 rows answered.*budget of 31 calls"):
        result = team_of(server, "A", "B", "C", budget=Budget(calls=31)).map(NUMBERS, "{n}")
    assert server.usage.calls == result.calls.sum() == 30
    assert result.answer[:10].notna().all()
    assert list(result.error[10:]) == ["Not run: the budget ran out."] * 30


@pytest.mark.parametrize(("limit", "column", "amount"), [("tokens", "tokens", 2000), ("usd", "cost", 0.006)])
def test_token_and_dollar_budgets_hold_and_are_mostly_used(server, limit, column, amount):
    team = team_of(server, "A", "B", model_name="openai/gpt-5.4", budget=Budget(**{limit: amount}))
    with pytest.warns(RuntimeWarning, match=f"Budget\\({limit}="):
        result = team.map(NUMBERS, "{n}")
    assert 0.7 * amount < result[column][result.error.isna()].sum() <= result[column].sum() <= amount


def test_a_budget_that_just_fits_is_no_stop(server):
    assert team_of(server, "A", "B", budget=Budget(calls=80)).map(NUMBERS, "{n}").error.isna().all()


def test_rows_survive_where_warnings_are_errors(server):
    with warnings.catch_warnings(action="error"):
        assert team_of(server, budget=Budget(calls=5)).map(NUMBERS, "{n}").answer.notna().sum() == 5


def test_the_default_call_limit_is_for_each_row(server):
    assert team_of(server).map(range(520), "{n}").error.isna().all()
    talkers = Team(agents(server, *"ABCDEF", max_loops=90))
    result = talkers.map(["a", "b"], "{x}")
    assert list(result.calls) == [500, 500]
    assert result.error.str.contains("500 calls").all()


def test_a_deadline_keeps_the_finished_rows(server):
    server.reply = lambda request: Say("ok", hang=int(task_of(request)) >= 3)
    with pytest.warns(RuntimeWarning, match="2 seconds"):
        result = team_of(server, budget=Budget(seconds=2), max_concurrency=2).map(NUMBERS, "{n}")
    assert result.answer.notna().sum() == 3
    server.wait_until(lambda: server.open == 0)


def test_an_interrupt_keeps_the_finished_rows(server):
    def reply(request):
        if request.number == 6:
            interrupt()
        return Say("ok", hang=request.number >= 5)

    server.reply = reply
    with pytest.warns(RuntimeWarning, match="5 of 40 rows answered.*interrupted"):
        result = team_of(server, max_concurrency=2).map(NUMBERS, "{n}")
    assert result.error.value_counts().to_dict() == {"Not run: interrupted.": 33, "Not finished: interrupted.": 2}
    server.wait_until(lambda: server.open == 0)
    assert server.usage.calls == result.calls.sum() == 7


def test_progress_is_reported_and_silent_off_a_terminal(server, capsys, monkeypatch):
    server.reply = lambda request: Say("ok", status=400 if task_of(request) == "3" else 200)
    team, seen = team_of(server), []
    team.map(NUMBERS, "{n}")
    printed, said = capsys.readouterr()
    assert (printed, [line[:26] for line in said.splitlines()]) == (
        "",
        ["1 of 40 rows got no answer", "Row 3: Clerk (openai/mock)"],
    )

    monkeypatch.setattr(sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda self: True})())
    team.map(NUMBERS, "{n}")
    assert "40/40, 00:00 left, 40 calls" in terminal.getvalue()

    monkeypatch.setattr(installed(), "progress", lambda label, total, models: contextlib.nullcontext(seen.append))
    team.map(NUMBERS, "{n}")
    assert (seen[-1].done, seen[-1].failed, seen[-1].total, seen[-1].usage.calls) == (40, 1, 40, 40)


def test_finished_runs_are_let_go(server):
    def count_runs():
        gc.collect()
        return sum(type(thing) is RunLog for thing in gc.get_objects())

    before, alive = count_runs(), []
    server.reply = lambda request: alive.append(count_runs()) or "ok" if request.number == 199 else "ok"
    team_of(server, max_concurrency=4).map(range(200), "{n}")
    assert 0 < alive[0] - before <= 10


def test_map_keeps_the_context_of_the_design_but_not_a_sample_of_the_rows(server):
    class Label(BaseModel):
        category: str

    server.reply = obliging
    labelled = pd.DataFrame({"text": ["a", "b"], "category": ["x", "y"]})
    context = {"tickets": labelled, "guide": "Fraud comes first."}
    builder(server).design("Label", context=context).map(labelled[["text"]], "{text}", schema=Label)
    for request in server.requests[1:]:
        assert "Fraud comes first." in request.prompt
        assert "tickets" not in request.prompt
        assert not request.tools

    orders = pd.DataFrame({"region": ["N", "S"], "sales": [1, 2]})
    builder(server).design("Explain", context={"orders": orders}).map(orders[["region"]], "Explain {region}")
    assert [tool["name"] for tool in server.requests[-1].tools] == ["sql"]
