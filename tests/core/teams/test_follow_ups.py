import asyncio
import pickle

import pytest

from autoswarm_nb.core import Budget, BudgetExceeded, ModelError, Run, SwarmType, Team
from tests.core.analysis.helpers import BY_REGION, DATA, TOTALS, analysed, asked, says, sql, tools_of
from tests.core.bulk.helpers import team_of
from tests.core.views.pages import page, texts
from tests.support.scripts import agents, builder, is_boss, obliging
from tests.support.server import Say


def test_a_follow_up_sees_the_question_query_and_answer_and_keeps_the_data(server):
    first = analysed(server, "South, with 37,500.", sql())
    events = first.log.events
    second = asked(server, first, "And the most in one order?", "399", sql("SELECT max(revenue) FROM orders"))
    assert server.requests[2].prompt == (
        f"{first.context}\n\nEarlier in this conversation:\n\nQuestion 1: Which region sells most?\n"
        f"Called sql with the query: {BY_REGION}\nResult:\n{TOTALS}\n"
        "Answer: South, with 37,500.\n\nTask: And the most in one order?"
    )
    assert second.steps[0].tool_calls[0].result.endswith("\n399")
    assert (second.previous, first.previous, second.usage.calls, first.log.events) == (first, None, 2, events)


def test_two_follow_ups_do_not_see_each_other(server):
    first = team_of(server).run("Begin")
    first.ask("Go left")
    asyncio.run(first.aask("Go right")).ask("Go on")
    assert "Go left" not in server.requests[-1].prompt
    assert "Question 2: Go right" in server.requests[-1].prompt


@pytest.mark.parametrize("architecture", SwarmType.__args__)
def test_every_call_of_every_architecture_sees_the_conversation_and_replays(server, tmp_path, architecture):
    team = Team(agents(server, "A", "B", "C"), architecture, flow="A, B -> C", cache=tmp_path)
    first = team.run("Name a river")
    second = first.ask("And a longer one?")
    sent = server.requests[first.usage.calls :]
    assert sent
    assert all(f"Question 1: Name a river\nAnswer: {first.answer}" in request.prompt for request in sent)
    again = team.run("Name a river").ask("And a longer one?")
    assert (again.answer, again.usage.calls) == (second.answer, 0)


def test_there_is_no_new_design_and_no_new_prompt(server):
    team = builder(server).design("Name a river")
    team.agents[0].system_prompt, team.agents[0].auto_generate_prompt = None, True
    first = team.run()
    second = first.ask("Another?", schema=int)
    assert sum(map(is_boss, server.requests)) == 1
    assert [step.purpose for step in second.steps] == ["reply", "reply"]
    assert (second.steps[0].messages[0], second.answer) == (first.steps[1].messages[0], 7)


def test_more_context_joins_the_earlier_and_a_file_is_not_read_again(server, tmp_path):
    (path := tmp_path / "goal.md").write_text("The goal is 40.")
    first = team_of(server).run("Begin", context={"goal": path, "note": "old"})
    path.unlink()
    second = first.ask("Go on", context={"note": "new"})
    texts_given, _, told = second.context.rpartition("\n\n")
    assert texts_given == "goal:\n```\nThe goal is 40.\n```\n\nnote:\n```\nnew\n```"
    assert told.startswith("note changed after the earlier questions")


def test_a_long_conversation_loses_its_oldest_detail_first_and_says_so(server):
    def lookup(key: str) -> str:
        return f"result-{key} " + "x" * 900

    run = None
    team = team_of(server, agent_settings={"tools": [lookup], "max_tokens": 100}, llm_args={"context_window": 3_000})
    seen = []
    for number in range(1, 10):
        server.reply = says(f"answer-{number} " + "y" * 300, ("lookup", {"key": str(number)}))
        run = run.ask(f"question-{number}") if run else team.run("question-1")
        seen.append(server.requests[-1].prompt)
    assert "result-1 " in seen[2]
    assert "oldest details" not in seen[2]
    assert ["result-1 " in seen[3], "result-3 " in seen[3], "the key: 1" in seen[3]] == [False, True, True]
    assert ["question-1" in seen[8], "answer-2 " in seen[8], "answer-8 " in seen[8]] == [True, True, True]
    assert "oldest details are left out" in seen[8]
    assert "the agents did not see the queries and results of question" in page(run).text
    huge = asked(server, asked(server, run, "question-10", "z" * 50_000), "question-11", "Done")
    assert "question-9" not in server.requests[-1].prompt
    assert len(server.requests[-1].prompt) < 3_100
    assert "all of questions 1 to 9; the end of question 10" in page(huge).text


def test_a_server_that_finds_it_too_long_gets_less_of_it(server):
    server.reply = lambda request: "w" * 6_000
    run = team_of(server).run("One").ask("Two")
    too_long = Say("This model's maximum context length is 2048 tokens.", status=400)
    server.reply = lambda request: too_long if len(request.prompt) > 5_000 else "Fits"
    assert run.ask("Three").answer == "Fits"


def test_each_turn_has_the_teams_budget_and_a_failed_one_can_be_followed(server):
    first = team_of(server, budget=Budget(calls=1)).run("One")
    server.reply = lambda request: Say("no", status=400)
    with pytest.raises(ModelError) as failure:
        first.ask("Two")
    server.reply = obliging
    assert failure.value.run.ask("Three").previous.previous is first
    assert "Question 2: Two\nIt was not answered." in server.requests[-1].prompt
    first.team.budget = Budget(calls=0)
    with pytest.raises(BudgetExceeded):
        first.ask("Four")


def test_what_cannot_be_followed_costs_nothing(server):
    with pytest.raises(ValueError, match="still going"):
        Run("Not begun").ask("More")
    first = team_of(server).run("One")
    for blank in (" ", None):
        with pytest.raises(ValueError, match="blank"):
            first.ask(blank)
    assert server.usage.calls == 1


def test_a_pickled_run_holds_no_table(server):
    run = asked(server, analysed(server, "South", sql()), "More?", "No")
    assert b"DataFrame" not in (content := pickle.dumps(run))
    assert pickle.loads(content).previous.steps[0].tool_calls[0].to_frame().total.tolist() == [37350, 37500]


def test_the_thread_folds_its_earlier_turns(server):
    first = analysed(server, "South, with 37,500 or 41,000.", sql())
    second = asked(server, first, "And <b>North</b>?", "It has 37,350.")
    soup = page(second)
    [turn] = soup.select("details.asw-turn")
    assert not turn.has_attr("open")
    assert "Which region sells most?" in texts(turn, "summary")[0]
    assert texts(turn, "summary")[0].endswith("1 doubt")
    assert "Question 2 · And <b>North</b>?" in texts(soup, ".asw-section > summary")
    assert "Query 1 of question 1" in texts(soup, ".asw-exhibit > summary")[0]
    assert texts(soup, ".asw-status") == ["Done"]
    assert not soup.select("[id], [href]"), "the same run may stand in two cells"
    assert tools_of(server.requests[-1]) == ["sql", "chart"]
    assert second.log.data == DATA
