"""A map says what failed, what was done and what it will cost."""

import warnings
from contextlib import nullcontext

import pytest

from autoswarm_nb.core import Budget, ModelError, Team, tool
from autoswarm_nb.core.bulk.map import map_rows
from autoswarm_nb.core.bulk.progress import Reporter
from autoswarm_nb.core.bulk.rows import Rows
from autoswarm_nb.testing import CallTool, FakeModel
from tests.core.bulk.helpers import interrupt, task_of, team_of
from tests.support.server import Say


def test_a_request_that_the_server_refuses_for_every_row_stops_the_map(server):
    server.reply = lambda request: Say("Odd request", status=400)
    with pytest.raises(ModelError, match=r"refused the first \d+ rows.*Odd request") as caught:
        team_of(server, max_concurrency=2).map(range(300), "{n}")
    assert server.usage.calls <= 10
    assert caught.value.results.error.notna().all()


def test_refusals_that_come_back_before_the_first_answer_stop_nothing(server):
    server.reply = lambda request: Say("Odd row", status=400) if int(task_of(request)) < 10 else Say("ok", delay=0.2)
    with pytest.warns(RuntimeWarning, match=r"10 of 20 rows got no answer.*\nRows 0, 1, 2, 3, 4 and 5 more: .*Odd row"):
        assert team_of(server, max_concurrency=12).map(range(20), "{n}").answer.notna().sum() == 10


def test_a_damaged_file_is_named_every_time_and_a_folder_needs_no_field(server, tmp_path):
    (folder := tmp_path / "letters").mkdir()
    (folder / "a.txt").write_text("Dear Ann")
    (folder / "b.pdf").write_bytes(b"%PDF-1.4 broken")
    team = team_of(server, cache=True)
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("default")
        for _ in range(2):
            team.map(folder, "Sum it up.")
    assert [(warning.filename, "Row b.pdf: Cannot use b.pdf" in str(warning.message)) for warning in told] == [
        (__file__, True)
    ] * 2
    [request] = server.requests
    assert request.messages[-1]["content"].endswith("Sum it up.\n\nDear Ann")


def test_each_row_says_what_its_tool_did(server):
    def refund(order: int) -> str:
        return "paid"

    def reply(request):
        order = int(task_of(request))
        return CallTool("refund", {"order": order}) if order and request.messages[-1]["role"] == "user" else "Done."

    guarded = tool(refund, effects=True, approve=lambda call: call.arguments["order"] == 1)
    team = team_of(server, cache=True, agent_settings={"tools": [guarded]})
    with FakeModel(reply):
        assert list(team.map(range(3), "{n}").actions) == ["none", "refund: done", "refund: not done, refused"]


def projected(team, rows, capsys):
    map_rows(team, Rows(rows, "{text}"), None, None, Reporter(), project_first=True)
    return capsys.readouterr().err


def test_a_resumed_map_projects_only_what_is_left_to_pay(server, capsys):
    team, rows = team_of(server, cache=True, budget=Budget(calls=45)), [f"row {n}" for n in range(60)]
    with pytest.warns(RuntimeWarning, match="45 of 60"):
        assert "for all 60 rows, from 10: 60 calls" in projected(team, rows, capsys)
    assert "for the 15 rows that need a call (45 need none), from 10: 15 calls" in projected(team, rows, capsys)
    assert (projected(team, rows, capsys), server.usage.calls) == ("", 60)


def test_a_cascade_projects_the_rows_that_reach_its_model(server, capsys):
    examples = [{"task": task, "answer": task} for task in ("late parcel", "wrong bill")] * 2
    team = Team([], examples=examples, escalate=team_of(server))
    rows = ["late parcel"] * 47 + [f"something new and long, number {n}" for n in range(3)]
    estimate = team.estimate(rows=rows, template="{text}", sample=4)
    assert (estimate.min_calls, estimate.calls, server.usage.calls) == (3, 3, 3)
    more = [*rows * 4, *(f"another thing, number {n}" for n in range(68))]
    estimate = team.estimate(rows=more, template="{text}", sample=4)
    assert (estimate.min_calls, estimate.calls, server.usage.calls) == (80, 80, 7)
    assert "for the 3 rows that need a call (47 need none), from 3: 3 calls" in projected(team, rows, capsys)


def test_a_cascade_of_two_models_is_projected_closely(server, capsys):
    server.reply = lambda request: Say("yes", logprobs=[("yes", -0.01)])
    team = team_of(server, escalate=team_of(server, "A", "B"))
    assert "from 40: 200 to 235 calls" in projected(team, [f"row {n}" for n in range(200)], capsys)
    assert server.usage.calls == 200


def test_an_interrupt_leaves_the_cost_of_the_finished_rows_known(server):
    class Watching(Reporter):
        def progress(self, *_):
            return nullcontext(reports.append)

    server.reply, reports = lambda request: "ok" if request.number < 2 else interrupt() or Say(hang=True), []
    team = team_of(server, model_name="openai/gpt-5.4", max_concurrency=1)
    with pytest.warns(RuntimeWarning, match="leaves out 1 open request"):
        frame = map_rows(team, Rows(range(5), "{n}"), None, None, Watching())
    assert reports[-1].usage.cost == pytest.approx(frame.cost.sum())
    assert frame.cost.sum() > 0
