"""What Colab's litellm, sqlglot and DuckDB once got wrong in silence. `.ci/colab` runs this file there."""

from datetime import timedelta

import pandas as pd
import pytest

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.models.calls import ask, through_litellm
from tests.support.providers import GatewayServer
from tests.support.server import Say

SALES = pd.DataFrame({"town": ["Ulm", "Ulm"], "units": [3, 5], "day": pd.to_datetime(["2024-01-31", "2024-03-01"])})


def queried(query, frame=SALES):
    def reply(request):
        return "Done." if request.messages[-1]["role"] == "tool" else CallTool("sql", {"query": query})

    with FakeModel(reply):
        return Team([Agent("Analyst")]).run("How much?", context={"sales": frame})


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")  # litellm 1.83's own log
@pytest.mark.parametrize("on_text", [None, lambda delta: None], ids=["whole", "streamed"])
@pytest.mark.parametrize("model", ["openai/responses/gpt-5.4", "gpt-5-codex", "azure/responses/prod"])
def test_a_cut_responses_reply_is_marked_and_counted(model, on_text):
    with through_litellm(GatewayServer)(lambda _: Say("It is 12", finish_reason="length", usage=(40, 7))) as server:
        reply = ask(server, on_text=on_text, model=model, max_retries=0)
    assert "input" in server.requests[0].body
    assert (reply.text, reply.finish, reply.usage.output_tokens) == ("It is 12", "length", 7)


@pytest.mark.parametrize(
    ("item", "right"),
    [("sum(units ^ 2)", 34), ("len(arg_max(town, units, 2))", 2), ("list_sort(list(units), 'DESC')[1]", 5)],
)
def test_a_repair_changes_no_other_part_of_a_query(item, right):
    run = queried(f"SELECT {item} AS value FROM sales WHERE town = 'ulm'")
    value = run.queries[0].to_frame().value[0]
    assert "could not be checked" in run.doubts[0].text if pd.isna(value) else value == right


def test_a_query_that_is_misread_does_not_pass_for_checked():
    assert queried("SELECT sum(units) FROM sales WHERE date_add(day, INTERVAL 1 MONTH) < DATE '2020-01-01'").doubts


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT median(a.units) FROM sales a JOIN sales b ON a.units >= b.units", "A join repeats rows"),
        ("SELECT units FROM sales ORDER BY town FETCH FIRST 1 ROWS ONLY", "There is a tie"),
    ],
)
def test_each_release_has_the_same_doubt(query, words):
    assert words in queried(query).doubts[0].text


def test_usual_queries_are_still_checked_and_repaired():
    run = queried(
        "SELECT date_trunc('month', day + INTERVAL '2 days') AS month, quantile_cont(units, .5) AS middle FROM sales "
        "WHERE town = 'ulm' AND date_diff('days', day, DATE '2025-01-01') > 1 GROUP BY 1 ORDER BY 1 -- 2 rows"
    )
    assert (list(run.queries[0].to_frame().middle), list(run.doubts)) == ([3, 5], [])


@pytest.mark.parametrize("kind", ["timedelta64[ns]", "timedelta64[s]"])
def test_a_long_duration_keeps_its_days(kind):
    waits = pd.Series([timedelta(days=9406), timedelta(days=-45.5), timedelta(hours=30), None], dtype=kind)
    run = queried("SELECT epoch(wait) / 86400 AS days, day(wait) AS whole FROM sales", waits.to_frame("wait"))
    assert run.queries[0].to_frame().dropna().to_numpy().tolist() == [[9406, 9406], [-45.5, -45], [1.25, 1]]
