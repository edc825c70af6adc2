"""The embedded model's way with tables, on a scripted stand-in for llama.cpp."""

import json

import pytest

from autoswarm_nb.core import Agent, AutoSwarmBuilder, ModelError, Team
from autoswarm_nb.core.models.local import route
from autoswarm_nb.core.models.protocol import Reply
from tests.core.analysis.helpers import BY_REGION, DATA
from tests.core.analysis.shop import SHOP


@pytest.fixture
def ask(monkeypatch):
    def ask(task, queries, words="In words.", context=SHOP, model="local/3b", second=None, spare=None):
        left = {
            "CREATE TABLE": list(queries),
            "with these columns": list(second or queries),
            "": list(spare or queries),
        }

        async def complete(self, request, on_text=None):
            ask.requests.append(request)
            if "```sql" in request.grammar:
                own = next(own for view, own in left.items() if view in request.messages[-1]["content"])
                if isinstance(own[0], Exception):
                    raise own[0]
                return Reply(f"```sql\n{own.pop(0) if own[1:] else own[0]}\n```")
            if request.schema:
                return Reply(json.dumps({"kind": "bar", "x": "region", "y": "total"}))
            return Reply(("a chart" if "Balken" in task else "a table") if '"table"' in request.grammar else words)

        monkeypatch.setattr(route._Embedded, "complete", complete)
        return AutoSwarmBuilder(model_name=model).design(task, context=context).run()

    ask.requests = []
    return ask


def queries_of(run):
    return [call.arguments["query"] for call in run.steps[0].tool_calls]


def test_the_first_request_is_for_a_query_as_code_with_no_design_before_it(ask):
    run = ask("What did customers in the United States order?", ["SELECT count(*) FROM orders"])
    first = ask.requests[0]
    assert (first.temperature, first.schema) == (0, None)
    prompt = first.messages[-1]["content"]
    assert "customer_id BIGINT REFERENCES customers(id)" in prompt
    assert "If they must be joined: FROM customers JOIN orders ON orders.customer_id = customers.id" in prompt
    assert "customers.country = 'USA'" in prompt
    assert ([agent.name for agent in run.team.agents], run.team.architecture) == (["Analyst"], "CrossCheck")


def test_the_second_try_has_another_prompt_and_spends_nothing_on_words(ask):
    assert ask("Which sells most?", [BY_REGION], context=DATA).agreed
    queries = [request.messages[-1]["content"] for request in ask.requests if "```sql" in request.grammar]
    assert sorted("CREATE TABLE" in prompt for prompt in queries) == [False, True]
    assert len(ask.requests) == 4  # with whether to draw, and one answer in words


TOTAL, OTHER = "SELECT sum(total) FROM orders", "SELECT max(total) FROM orders"
REPEATED = "SELECT sum(total) FROM orders JOIN lines USING (order_id)"


@pytest.mark.parametrize("refuted", [REPEATED, "SELECT nothing FROM orders"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_refuted_try_is_replaced_by_a_third_that_works_apart(ask, refuted, is_first):
    first, second = (refuted, TOTAL) if is_first else (TOTAL, refuted)
    run = ask("What is the total?", [first], second=[second], spare=[f"{TOTAL} WHERE true"])
    assert (run.agreed, run.doubts, len(run.steps)) == (True, [], 3)
    assert run.answer.startswith("In words.")
    assert "7,098" in run.answer
    assert "sum(total)" not in str(run.steps[2].messages)


def test_a_third_try_that_fails_does_not_cost_the_sound_one(ask):
    run = ask("What is the total?", [TOTAL], second=[REPEATED], spare=[ModelError("The model stopped.")])
    assert (run.agreed, "7,098" in run.answer) == (False, True)
    assert run.doubts[0].text == "Only one attempt gave a usable result, so nothing confirms it."


def test_a_lone_sound_try_stands_with_a_doubt_and_no_further_step(ask):
    run = ask("What is the total?", [TOTAL], second=[REPEATED], spare=[REPEATED])
    assert [doubt.text for doubt in run.doubts] == ["Only one attempt gave a usable result, so nothing confirms it."]
    assert (run.agreed, len(run.steps), "7,098" in run.answer) == (False, 3, True)


def test_a_third_try_that_differs_is_settled(ask):
    run = ask("What is the total?", [TOTAL], second=[REPEATED], spare=[OTHER])
    assert (run.agreed, len(run.steps)) == (False, 4)
    assert "7,098.00, against 6,000.00" in run.doubts[0].text


def test_a_smaller_model_says_that_it_is_too_small(ask):
    [doubt] = ask("Which sells most?", [BY_REGION], context=DATA, model="local/1.7b").doubts
    assert doubt.text.startswith("The model local is too small")


def test_a_doubt_is_mended(ask):
    wrong = "SELECT count(*) / count(*) * 100 FROM orders WHERE total > 10"
    right = "SELECT 100 * count_if(total > 10) / count(*) AS share FROM orders"
    run = ask("What share is above 10?", [wrong, right], "80% are.")
    assert (queries_of(run), run.answer, run.doubts) == ([wrong, right], "80% are.", [])


def test_the_same_query_is_never_run_twice_and_its_doubt_stands(ask):
    run = ask("What share is above 10?", ["SELECT count(*) / count(*) * 100 FROM orders WHERE total > 10"], "100%.")
    assert len(queries_of(run)) == 1
    assert "divides a number by itself" in run.doubts[0].text


def test_without_a_query_that_runs_there_is_no_answer(ask):
    run = ask("How many?", ["SELECT a FROM orders", "SELECT b FROM orders"], "I confirmed a count of 0.")
    assert run.answer == "There is no answer, because no query could be run."
    assert any(doubt.text.startswith("No query succeeded") for doubt in run.doubts)


def test_code_copies_out_the_rows_and_drops_a_guessed_currency(ask):
    run = ask("Which sells most?", [BY_REGION], "South, with $37,500.", DATA)
    table = "| region | total |\n| --- | --: |\n| North | 37,350 |\n| South | 37,500 |"
    assert (run.answer, run.charts, run.doubts) == (f"South, with 37,500.\n\n{table}", [], [])


def test_a_sentence_about_the_task_gives_way_to_the_rows(ask):
    run = ask("Which sells most?", [BY_REGION], "The task is answered by the provided result. South leads.", DATA)
    assert run.answer.startswith("Here is the result. South leads.\n\n| region")


def test_a_long_result_is_not_put_into_words(ask):
    run = ask("List them.", ["SELECT revenue FROM orders WHERE revenue < 130"], "The highest is 110.", DATA)
    assert run.answer.startswith("Here is the result.\n\n| revenue |")
    assert run.answer.endswith("| 129 |")


@pytest.mark.parametrize("task", ["Chart it.", "Bitte als Balken."])
def test_a_chart_is_drawn_from_the_query_that_ran(ask, task):
    [chart] = ask(task, [BY_REGION], context=DATA).charts
    assert chart.to_frame().to_dict("list") == {"region": ["North", "South"], "total": [37350, 37500]}


def test_a_tool_of_the_users_is_chosen_from_a_menu_and_never_gets_the_sql(monkeypatch):
    def search(query: str) -> str:
        """Search the news."""
        return f"Nothing on {query}."

    picks = [{"name": "search", "arguments": {"query": "South"}}, {"name": "sql", "arguments": {}}, {"name": "no-tool"}]

    async def complete(self, request, on_text=None):
        if request.schema:
            return Reply(json.dumps(picks.pop(0)))
        return Reply(f"```sql\n{BY_REGION}\n```" if "```sql" in request.grammar else "South leads.")

    monkeypatch.setattr(route._Embedded, "complete", complete)
    run = Team([Agent("Analyst", model_name="local/3b", tools=[search])]).run("Who leads, and why?", context=DATA)
    assert queries_of(run) == ["South", BY_REGION]
    assert run.answer.startswith("South leads.\n\n| region")
