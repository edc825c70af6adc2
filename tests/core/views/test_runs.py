import re
import threading

import pandas as pd
import pytest

from autoswarm_nb import core
from autoswarm_nb.core import views
from autoswarm_nb.core.api.builder import design_job
from autoswarm_nb.core.api.team import team_job
from autoswarm_nb.core.architectures import registry
from autoswarm_nb.core.record import events
from autoswarm_nb.testing import FakeModel
from tests.core.views.pages import cells, page, parsed, team_of, texts
from tests.support.scripts import agents, builder, obliging, speaker
from tests.support.server import KEY, Say


def streaming(team, writers, chunks=1):
    """A started run, once that many of its steps have each streamed that many chunks."""
    job = team_job(team, "Go")
    counts, ready = {}, threading.Event()

    def listen(event):
        if isinstance(event, events.TextArrived):
            counts[event.place] = counts.get(event.place, 0) + 1
            if sum(count >= chunks for count in counts.values()) >= writers:
                ready.set()

    job.run.log.subscribe(listen)
    run = job.start().run
    assert ready.wait(60)
    return run


def test_the_answer_comes_first_and_then_the_team_and_the_steps(server):
    server.reply = lambda request: Say(obliging(request), usage=(1_000, 100))
    run = core.Team(agents(server, "A", "B", model_name="openai/gpt-5.4")).run("Go")
    bundle = views.bundle(run, notices=["Filled in: region"])
    soup = parsed(bundle["text/html"])
    assert soup.select_one(".asw-body").div["class"][0] == "asw-answer"
    assert texts(soup, ".asw-answer") == ["B says so"]
    assert texts(soup, ".asw-section > summary > b") == ["Task", "Team", "2 steps"]
    assert texts(soup, ".asw-details > summary .asw-facts")[0].startswith(
        "openai/gpt-5.4 · 2 calls · 2,200 tokens · $0.0080 · "
    )
    assert texts(soup, ".asw-notice") == ["Filled in: region"]
    assert [pre.text for pre in soup.select(".asw-step")[1].select("pre")] == [
        message["content"] for message in server.requests[1].messages
    ]
    assert bundle["text/plain"].startswith("B says so\n\nTeam: One after another (SequentialWorkflow) [Done]\n")
    assert bundle["text/plain"].endswith("Filled in: region")
    assert views.bundle(run, notices=["Filled in: region"]) == bundle


def test_an_unknown_price_is_not_zero_and_no_key_is_shown(server):
    boss = builder(server)
    team = boss.design("Go")
    run = team.run()
    for text in views.bundle(run).values():
        assert "cost unknown" in text
        assert "$" not in text
    assert KEY not in repr([views.bundle(subject) for subject in (boss, team, run, team.agents[0], team.design_run)])


@pytest.mark.parametrize("architecture", registry.names())
def test_a_replay_says_so_and_is_the_same_bytes_each_time(server, tmp_path, architecture):
    team = core.Team(agents(server, "A", "B", "C"), architecture, flow="A -> B, C", cache=tmp_path)
    paid, first, second = (views.bundle(team.run("Go")) for _ in range(3))
    assert first == second
    for form in first:
        assert "openai/mock · replayed for free" in first[form]
        assert first[form].lower().count("replayed") == 1
        assert "replayed" not in paid[form]
        assert not re.search(r"\d s\b", first[form])


def test_a_replay_lays_parallel_steps_under_each_other(server, tmp_path):
    team = core.Team(agents(server, *"ABCDE"), "AgentRearrange", flow="A -> B, C -> D -> E", cache=tmp_path)
    team.run("Go")
    styles = [bar["style"] for bar in page(team.run("Go")).select(".asw-track > span")]
    assert [float(re.search(r"margin-left:([\d.]+)%", style)[1]) for style in styles] == [0, 25, 25, 50, 75]


def test_a_replayed_design_comes_before_the_work(server, tmp_path):
    for _ in range(2):
        job = design_job(builder(server, cache=tmp_path), "Go", execute=True)
        soup = page(job.start().run.wait())
    assert re.findall(r"margin-left:([\d.]+)%", str(soup)) == ["0.0", "33.3", "66.7"]


def test_a_partial_replay_marks_its_free_steps(server, tmp_path):
    team = core.Team(agents(server, "A", "B"), cache=tmp_path)
    team.run("Go")
    team.agents[1].goal = "Something new"
    soup = page(team.run("Go"))
    assert [texts(step, ".asw-mark") for step in soup.select(".asw-step")] == [["replayed"], []]
    assert "1 step replayed for free" in soup.text


def test_a_failed_run_shows_its_error_and_what_was_kept(server):
    server.reply = lambda request: Say("No entry", status=400) if speaker(request) == "B" else "kept"
    with pytest.raises(core.ModelError) as failure:
        core.Team(agents(server, "A", "B", "C")).run("Go")
    soup = page(failure.value.run)
    assert texts(soup, ".asw-status") == ["Failed"]
    assert texts(soup, ".asw-body > .asw-problem") == [f"ModelError: {failure.value}"]
    assert soup.img["alt"] == "Task → A → B (failed) → C (waiting) → Answer"
    assert texts(soup, ".asw-step .asw-prose") == ["kept"]
    assert "No entry" in views.bundle(failure.value.run)["text/plain"]


def test_lost_and_cut_replies_are_named_beside_the_answer_with_the_tally(server):
    replies = {
        "A": "yes",
        "B": Say("yes\nbecause", finish_reason="length"),
        "C": Say("No entry", status=400),
        "D": "no",
    }
    server.reply = lambda request: replies[speaker(request)]
    soup = page(core.Team(agents(server, *replies), "MajorityVoting").run("Go"))
    assert texts(soup, ".asw-body > .asw-caution") == [
        "The team went on without C, who failed.",
        "Cut off by max_tokens: B.",
    ]
    assert [texts(step, ".asw-mark") for step in soup.select(".asw-step")] == [[], ["cut off"], ["failed"], []]
    assert cells(soup.select_one(".asw-tally")) == [["Tally", "votes", ""], ["yes", "2", ""], ["no", "1", ""]]


def test_a_design_shows_its_team_and_no_answer(server):
    soup = page(builder(server).design("Go").design_run)
    assert texts(soup, ".asw-status") == ["Designed, not run"]
    assert texts(soup, ".asw-card > b") == ["Researcher", "Writer"]
    assert soup.select(".asw-answer") == []


def test_a_run_with_no_team_yet_and_no_steps():
    run = core.Run("Go")
    assert texts(page(run), ".asw-status") == texts(parsed(views.live(run)), ".asw-status") == ["Designing"]


def test_each_query_is_shown_with_its_result_and_the_context_as_sent(server):
    query = "select region, sum(amount) as total from orders where region <> ' from ' group by region order by 1"
    calls = Say(None, tool_calls=[("sql", {"query": query}), ("sql", {"query": "select nope from orders"})])
    server.reply = lambda request: "Done" if request.messages[-1]["role"] == "tool" else calls
    orders = pd.DataFrame({"region": ["East", "West", "West"], "amount": [1, 2, 3]})
    run = core.Team(agents(server, "A")).run("Go", context={"orders": orders})
    soup = page(run)
    good, bad = soup.select(".asw-call")
    assert good.pre.text.splitlines() == [
        "select region, sum(amount) as total",
        "from orders",
        "where region <> ' from '",
        "group by region",
        "order by 1",
    ]
    assert cells(good.table) == [["region", "total"], ["East", "1"], ["West", "5"]]
    assert "nope" in bad.select_one(".asw-problem").text
    assert soup.select("pre")[-1].text == run.context


def test_earlier_replies_are_held_once_however_often_they_were_sent(server):
    server.reply = lambda request: f"{speaker(request)} {'goes on ' * 50}unto{speaker(request)}"
    soup = page(core.Team(agents(server, "A", "B", "C")).run("Go"))
    assert [soup.text.count(f"unto{name}") for name in "ABC"] == [1, 1, 1]
    assert "[A]\n⟨the reply of step 0⟩\n\n[B]\n⟨the reply of step 1⟩" in soup.select(".asw-step pre")[-1].text


def test_many_long_steps_are_bounded_and_failures_are_among_those_shown(server):
    server.reply = lambda request: Say("No entry", status=400) if speaker(request) == "150" else "word " * 4_000
    run = core.Team(agents(server, *map(str, range(300))), "ConcurrentWorkflow").run("Go")
    html = views.bundle(run)["text/html"]
    assert len(html) < 300_000
    shown = texts(parsed(html), ".asw-n")
    assert {"0", "150", "299"} < set(shown)
    assert len(shown) + sum(map(int, re.findall(r"and (\d+) more steps", html))) == 300


def test_a_graph_that_cannot_be_drawn_does_not_hide_the_answer(monkeypatch):
    monkeypatch.setattr(registry, "architectures", dict(registry.architectures))

    @core.register_architecture("Undrawn", when="never", calls=lambda team: 1, graph=lambda team: 1 / 0)
    async def undrawn(stage):
        return await stage.ask(stage.agents[0])

    with FakeModel(lambda request: "Paid for"):
        soup = page(team_of("A", architecture="Undrawn").run("Go"))
    assert texts(soup, ".asw-answer") == ["Paid for"]
    assert "ZeroDivisionError" in soup.text


def test_the_live_view_lights_the_agent_at_work_and_a_stopped_run_keeps_its_text(server):
    server.reply = lambda request: (
        Say("half way there, and then the rest", hang="midway") if speaker(request) == "B" else "ok"
    )
    run = streaming(core.Team(agents(server, "A", "B", "C")), writers=2)
    soup = parsed(views.live(run))
    run.cancel()
    assert soup.img["alt"] == "Task → A (done) → B (running) → C (waiting) → Answer"
    assert texts(soup, ".asw-tail")[0].startswith("half way")
    stopped = page(run.wait())
    assert texts(stopped, ".asw-status") == ["Stopped"]
    assert "not counting the tokens of stopped replies" in stopped.text
    assert texts(stopped, ".asw-step .asw-prose")[1].startswith("half way")


def test_an_agent_with_two_parts_is_lit_in_the_one_it_is_playing(server):
    server.reply = lambda request: Say(obliging(request), chunk_size=2, hang="Revise" in request.prompt and "midway")
    run = streaming(core.Team(agents(server, "A", "B"), "CouncilAsAJudge"), writers=3)
    alt = parsed(views.live(run)).img["alt"]
    run.cancel()
    run.wait()
    assert alt == "Task → A (done) → B (done) → A (running) → Answer"


def test_the_live_view_is_bounded_however_many_stream(server):
    server.reply = lambda request: Say("word " * 20_000, hang="midway", chunk_size=10_000)
    run = streaming(core.Team(agents(server, *map(str, range(30))), "ConcurrentWorkflow"), writers=30, chunks=4)
    html = views.live(run)
    run.cancel()
    run.wait()
    assert len(html) < 20_000
    assert len(parsed(html).select(".asw-stream")) == 6
    assert "24 more at work" in html
