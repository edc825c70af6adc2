"""Examples and cascades."""

import json
import math
import pickle
import shutil

import pandas as pd
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import Agent, DesignError, ModelError, Run, SwarmType, Team
from autoswarm_nb.core.models.wire.probability import answer_probability
from autoswarm_nb.core.record.events import Assessed, ExamplesShown
from autoswarm_nb.core.teams.examples import Examples
from tests.core.bulk.helpers import task_of, team_of
from tests.core.evaluation.shop import TEMPLATE, Label, labeller, tickets
from tests.support.paths import SAMPLES
from tests.support.scripts import agents, obliging
from tests.support.server import KEY, Say

SAMPLE = SAMPLES / "team-2.json"
EXAMPLES = [
    {"task": "Sort this: my parcel is late", "answer": "delivery"},
    {"task": "Sort this: the courier lost my parcel", "answer": "delivery"},
    {"task": "Sort this: I was charged twice", "answer": "billing"},
    {"task": "Sort this: refund the second charge", "answer": "billing"},
    {"task": "Sort this: send an invoice", "answer": "billing"},
    {"task": "Sort this: I forgot a password", "answer": "account"},
]


def examples_of(rows):
    return [{"task": TEMPLATE.format(text=row.text), "answer": row.topic} for row in rows.itertuples()]


def test_a_run_is_shown_the_nearest_few_with_the_nearest_last(server):
    team_of(server, examples=EXAMPLES).run("Sort this: has the courier got my parcel?", schema=Label)
    prompt = server.requests[0].prompt
    assert prompt.count("Right answer:") == 4
    assert prompt.endswith(
        'Example: my parcel is late\nRight answer: {"topic": "delivery"}\n\n'
        'Example: the courier lost my parcel\nRight answer: {"topic": "delivery"}\n\n'
        "Task: Sort this: has the courier got my parcel?"
    )


@pytest.mark.parametrize("architecture", SwarmType.__args__)
def test_every_architecture_takes_examples_and_can_be_escalated_to(server, architecture):
    strong = Team(agents(server, "A", "B", "C"), architecture, flow="A -> B, C", examples=EXAMPLES, name="Strong")
    frame = Team([], examples=EXAMPLES, escalate=strong).map(["nothing alike"], "{text}", schema=Label)
    assert list(frame.answered_by) == ["Strong"]
    assert all("Right answer:" in request.messages[1]["content"] for request in server.requests)


@pytest.mark.parametrize(
    ("texts", "query", "first"),
    [
        (["Rückerstattung bitte", "Paket fehlt", "Passwort weg"], "RÜCKERSTATTUNGEN?", 0),
        (["我的包裹没到", "请退款", "忘记密码"], "密码错误", 2),
        (["?!", "...", "a b"], "b", 2),
        (["12 + 5", "12 - 5", "12*5"], "12-5", 1),
        (["👍", "👎", "ok"], "👎", 1),
    ],
)
def test_nearness_works_in_other_scripts(texts, query, first):
    [nearest] = Examples([{"task": text, "answer": 1} for text in texts]).nearest([query], 1)
    assert nearest[0].position == first


@pytest.mark.parametrize("as_example", ["Ticket {text}", "{text}", "Old wording, {text}. Thanks!", "TICKET  {text}"])
def test_a_row_that_is_being_scored_is_never_its_own_example(server, as_example):
    server.reply, rows = labeller(lambda request: True), tickets(9)
    examples = [{"task": as_example.format(text=row.text), "answer": row.topic} for row in rows.itertuples()]
    team_of(server, examples=examples).compare(rows, TEMPLATE, expected="topic", schema=Label)
    for request in server.requests:
        assert request.prompt.count("Right answer:") == 4
        assert request.prompt.count(task_of(request).removeprefix("Ticket ")) == 1


def test_a_lookup_answers_with_no_model_and_says_how_sure_it_is():
    lookup = Team([], examples=EXAMPLES, name="Lookup")
    frame = lookup.map(["my parcel is late", "the parcel is lost", "zzz"], "Sort this: {text}", schema=Label)
    assert list(frame.columns) == ["topic", "answered_by", "confidence", "error", "calls", "tokens", "cost"]
    assert list(frame.topic) == ["delivery", "delivery", "billing"]
    assert frame.confidence[0] == 1 > frame.confidence[1] > 0.75 > frame.confidence[2] == 0
    assert lookup.run("I was charged").answer == "billing"
    in_a_field = Team([], examples=[{**example, "answer": {"topic": example["answer"]}} for example in EXAMPLES])
    assert in_a_field.map(["my parcel is late"], "{text}").loc[0, ["answer", "confidence"]].tolist() == ["delivery", 1]
    assert (lookup.estimate(rows=9).calls, list(lookup.graph())) == (0, ["Task", "Lookup", "Answer"])


def test_the_same_words_in_another_order_are_no_certainty():
    lookup = Team([], examples=[{"task": "from Leeds to Lyon", "answer": "Lyon"}, {"task": "stay", "answer": "none"}])
    same, reordered = lookup.map(["From Leeds, to Lyon.", "from Lyon to Leeds"], "{text}").confidence
    assert same == 1 > reordered


def test_a_lookup_leaves_a_reason_blank_and_refuses_an_answer_that_does_not_fit():
    class Reasoned(BaseModel):
        reason: str
        days: int

    assert Team([], examples=[{"task": "a", "answer": {"days": 3}}]).run("a", schema=Reasoned).answer.reason == ""
    with pytest.raises(DesignError, match=r"'soon'.* does not fit the schema: answer"):
        Team([], examples=[{"task": "a", "answer": "soon"}]).run("a", schema=int)


def test_sure_rows_stop_at_the_cheap_stage(server):
    server.reply = labeller(lambda request: True)
    cascade = Team([], examples=examples_of(tickets(30)), escalate=team_of(server))
    rows = tickets(60, opaque=lambda number: number >= 55)[30:]
    frame = cascade.map(rows, TEMPLATE, schema=Label)
    assert list(frame.topic) == list(rows.topic)
    assert list(frame.answered_by) == ["Team (stage 1)"] * 25 + ["Team (stage 2)"] * 5
    assert server.usage.calls == frame.calls.sum() == 5
    assert (cascade.estimate(rows=10).min_calls, cascade.estimate(rows=10).calls) == (0, 10)


def test_votes_are_evidence(server):
    def reply(request):
        if "You are Strong" in request.system:
            return "strong"
        return "no" if task_of(request) == "split" and request.number % 3 == 0 else "yes"

    server.reply = reply
    voters = team_of(server, architecture="MajorityVoting", max_loops=3, name="Vote", max_concurrency=1)
    voters.escalate = team_of(server, "Strong", name="Strong")
    frame = voters.map(["clear", "split"], "{text}")
    assert frame[["answer", "answered_by"]].to_numpy().tolist() == [["yes", "Vote"], ["strong", "Strong"]]
    assert frame.confidence[0] == 1
    assert pd.isna(frame.confidence[1])


def test_log_probabilities_are_evidence_and_replay_and_a_models_own_opinion_is_not(server, tmp_path):
    class Sure(BaseModel):
        topic: str
        confidence: str

    def reply(request):
        odds = 0.9 if task_of(request) == "easy" else 0.4
        tokens = [('{"', -9), ("topic", -9), ('": "', 0), ("billing", math.log(odds)), ('", "confidence": "total"}', 0)]
        return Say("".join(token for token, _ in tokens), logprobs=tokens)

    server.reply = reply
    team = team_of(server, name="Cheap", escalate=team_of(server, "Strong", name="Strong"), cache=tmp_path)
    for calls in ([1, 2], [0, 0]):
        frame = team.map(["easy", "hard"], "{text}", schema=Sure)
        assert frame[["answered_by", "confidence"]].to_numpy().tolist() == [["Cheap", 0.9], ["Strong", 0.4]]
        assert (list(frame.calls), list(frame.answer_confidence)) == (calls, ["total"] * 2)


@pytest.mark.parametrize(
    ("tokens", "is_json", "wanted"),
    [
        ([("Hmm", -5), (".\nAnswer:", -5), (" 4", -0.1), ("2", -0.2), (".", -5)], False, math.exp(-0.3)),
        (
            [('{"why": "', -1), ("a b c d e f g h i", -9), ('", "n":', -1), (" 7", -0.5), ("}", -3)],
            True,
            math.exp(-0.5),
        ),
        ([], True, None),
    ],
)
def test_only_the_answers_own_tokens_count(tokens, is_json, wanted):
    assert answer_probability(tokens, is_json=is_json) == (wanted and round(wanted, 4))


@pytest.mark.parametrize("status", [400, 403])
def test_a_server_that_refuses_log_probabilities_is_asked_without(server, status):
    refusal = Say("You are not allowed to request Logprobs from this model", status=status)
    server.reply = lambda request: refusal if "logprobs" in request.body else "billing"
    assert team_of(server, examples=EXAMPLES).run("send an invoice").answer == "billing"


def test_a_stage_that_fails_passes_the_task_on_unless_its_key_is_bad(server):
    team = team_of(server, "Cheap", escalate=team_of(server, "Strong"))
    server.reply = lambda request: Say("no", status=400) if "Cheap" in request.system else obliging(request)
    run = team.run("Go")
    assert (run.answer, [step.status for step in run.steps]) == ("Strong says so", ["failed", "done"])
    server.reply = lambda request: Say("no", status=401) if "Cheap" in request.system else obliging(request)
    with pytest.raises(ModelError, match="refused the key"):
        team.run("Go")


def test_a_later_stage_shares_its_replies_with_the_same_team_alone(server, tmp_path):
    strong = team_of(server, "A", "B", examples=EXAMPLES, cache=tmp_path)
    strong.run("zzz")
    assert Team([], examples=EXAMPLES, escalate=strong, cache=tmp_path).run("zzz").usage.calls == 0


def test_saving_says_that_the_file_holds_rows_and_only_then_is_it_version_2(server, tmp_path, capsys):
    cascade = Team([], examples=EXAMPLES, escalate=team_of(server, examples=EXAMPLES, name="Clerk"), name="Lookup")
    cascade.min_confidence, cascade.matched_by, cascade.escalate.matched_by = 0.6, "words", "words"
    cascade.save(path := tmp_path / "team.json")
    assert "team.json now holds 6 labelled rows of your data" in capsys.readouterr().err
    assert path.read_text() == SAMPLE.read_text()
    team_of(server).save(path)
    assert (json.loads(path.read_text())["autoswarm_team"], capsys.readouterr().err) == (1, "")


def test_format_2_loads_whole(server, tmp_path):
    team = Team.load(shutil.copy(SAMPLE, tmp_path), llm_args=server.args)
    assert (team.examples, team.escalate.examples, team.min_confidence) == (EXAMPLES, EXAMPLES, 0.6)
    assert [team.run(f"Sort this: {text}").answer for text in ("late parcel", "zzz")] == ["delivery", "Clerk says so"]


def test_a_team_too_large_to_load_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="cannot be loaded"):
        Team([], examples=[{"task": "x" * 20_000_000, "answer": 1}]).save(tmp_path / "team.json")
    assert not list(tmp_path.iterdir())


def test_a_pickled_run_holds_no_stages_key(server):
    team = team_of(server, escalate=team_of(server))
    assert KEY.encode() not in pickle.dumps(team.run("Go"))
    assert team.escalate.agents[0].llm_args["api_key"] == KEY


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"examples": pd.DataFrame(EXAMPLES)}, r'to_dict\("records"\)'),
        ({"examples": [{"text": "a", "label": "b"}]}, r"examples\[0\] must have a task and an answer"),
        ({"examples": [{"task": " ", "answer": "b"}]}, "not blank"),
        ({"examples": [*EXAMPLES, {"task": "a", "answer": math.nan}]}, r"examples\[6\] is missing"),
        ({"escalate": Agent()}, "escalate must be a Team"),
    ],
)
def test_mistakes_are_refused_at_once(settings, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Team([Agent()], **settings)


def test_a_circle_of_stages_and_a_team_of_nothing_are_refused():
    first = Team([Agent()])
    first.escalate = Team([Agent()], escalate=first)
    with pytest.raises(DesignError, match="escalates to itself"):
        first.run("Go")
    with pytest.raises(DesignError, match="needs from 1"):
        Team([], examples=[])


def test_a_cascades_run_is_saved_and_loaded_whole(server, tmp_path):
    run = Team([], examples=EXAMPLES, escalate=team_of(server, examples=EXAMPLES)).run("Sort this: zzz")
    run.save(tmp_path / "run.json")
    loaded = Run.load(tmp_path / "run.json", llm_args=server.args)
    assert loaded.log.all(Assessed) == run.log.all(Assessed)
    assert loaded.log.all(ExamplesShown) == run.log.all(ExamplesShown)
    assert loaded.ask("And this: zzz").answer == "Clerk says so"
