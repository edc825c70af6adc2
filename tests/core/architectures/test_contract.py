"""What every architecture in the registry promises."""

import asyncio
from typing import get_args

import networkx as nx
import pytest
from pydantic import BaseModel

from autoswarm_nb.core import DesignError, ModelError, SwarmType, Team
from autoswarm_nb.core.architectures import registry
from tests.core.analysis.helpers import BY_REGION, DATA, TOTALS, chart, sql
from tests.support.scripts import agents, boss_says, builder, design, example, speaker
from tests.support.server import Say

NAMES = ["Ada", "Bo", "Cy"]
FLOW = "Ada, Bo -> Cy"
TASK = "Why is the sky blue?"
AT_ONCE = {
    **dict.fromkeys(["SequentialWorkflow", "RoundRobin", "GroupChat", "DebateWithJudge"], 1),
    **dict.fromkeys(["MixtureOfAgents", "CouncilAsAJudge"], 39),
}
INTERCHANGEABLE = {
    "ConcurrentWorkflow",
    "MixtureOfAgents",
    "MajorityVoting",
    "LLMCouncil",
    "CouncilAsAJudge",
    "CrossCheck",
}

pytestmark = pytest.mark.parametrize("architecture", registry.names())


class Colour(BaseModel):
    colour: str


def everyone_works(names):
    """Every decision uses the whole roster and never stops early."""

    def reply(request):
        match request.schema_name:
            case None:
                return f"{speaker(request)} answers"
            case "Orders":
                return {"orders": [{"agent_name": name, "task": "help"} for name in names]}
            case "Plan":
                return {"subtasks": [{"agent_name": name, "task": "help", "needs": []} for name in names]}
        return example(request.schema)

    return reply


@pytest.fixture
def team(server, architecture):
    server.reply = everyone_works(NAMES)
    return lambda max_loops=1, **settings: Team(
        agents(server, *NAMES, **settings), architecture, flow=FLOW, max_loops=max_loops, rules="Be exact."
    )


def test_it_is_a_swarm_type_that_the_boss_can_pick(server, architecture):
    assert architecture in get_args(SwarmType)
    server.reply = boss_says(design(*NAMES, swarm_type=architecture, rearrange_flow=FLOW))
    assert builder(server).run(TASK, execute=True)["swarm_type"] == architecture


def test_the_graph_shows_exactly_who_works(team, server):
    made = team()
    run, graph = made.run(TASK), made.graph()
    drawn = {(node["label"], node["kind"]) for node in graph.nodes.values()} - {("Task", "task"), ("Answer", "answer")}
    assert {(step.agent, "helper" if step.helper else "agent") for step in run.steps} == drawn
    assert {label for label, kind in drawn if kind == "agent"} == set(NAMES)
    assert nx.descendants(graph, "Task") == set(graph) - {"Task"}
    assert {(r.body["model"], r.headers["Authorization"]) for r in server.requests} == {
        ("mock", f"Bearer {server.args['api_key']}")
    }


def test_the_answer_is_a_reply_and_ends_the_transcript(team):
    run = team().run(TASK)
    assert run.status == "done"
    assert run.answer.endswith(" answers")
    assert run.transcript[0] == {"role": "User", "content": TASK}
    assert run.transcript[-1]["content"] == run.answer


def test_requests_alternate_and_hold_the_task_and_the_rules(team, server):
    made = team(max_loops=2)
    made.agents[0].max_loops = 2
    made.run(TASK)
    for request in server.requests:
        roles = [message["role"] for message in request.messages]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        assert TASK in request.messages[1]["content"]
        assert "Be exact." in request.system


@pytest.mark.parametrize(("max_loops", "drafts"), [(1, 1), (3, 1), (2, 2)])
def test_the_estimate_bounds_what_the_server_sees(team, server, max_loops, drafts):
    made = team(max_loops, model_name="openai/gpt-5.4")
    made.agents[1].max_loops = drafts
    made.agents[2].system_prompt, made.agents[2].auto_generate_prompt = None, True
    estimate = made.estimate(TASK)
    assert server.usage.calls == 0
    usage = made.run(TASK).usage
    assert estimate.min_calls <= server.usage.calls <= estimate.calls
    assert estimate.tokens[0] <= usage.tokens <= estimate.tokens[1]
    assert estimate.usd[0] <= usage.cost <= estimate.usd[1]
    assert (usage.calls, usage.tokens) == (server.usage.calls, server.usage.tokens)


def test_max_loops_does_more_work_and_is_documented(team, architecture):
    assert team(2).run(TASK).usage.calls > team(1).run(TASK).usage.calls
    assert any(loop for *_, loop in team(2).graph().edges(data="loop"))
    assert registry.find(architecture).docs_row.loops


def test_the_smallest_roster_works_and_a_smaller_one_is_refused(server, architecture):
    names = NAMES[: registry.find(architecture).min_agents]
    server.reply = everyone_works(names)
    made = Team(agents(server, *names), architecture, flow="Ada")
    assert made.run(TASK).answer.endswith(" answers")
    assert made.estimate().min_calls <= server.usage.calls <= made.estimate().calls
    with pytest.raises(DesignError, match="needs from"):
        Team(agents(server, *names[:-1]), architecture, flow="Ada").run(TASK)


def test_independent_calls_run_at_once(server, architecture):
    names = [f"A{number}" for number in range(40)]
    width, reply, full = AT_ONCE.get(architecture, 40), everyone_works(names), asyncio.Event()

    async def when_all_have_come(request):
        if server.open >= width:
            full.set()
        if speaker(request) != "helper" and (architecture, request.number) != ("CouncilAsAJudge", 0):
            await full.wait()
        return reply(request)

    server.reply = when_all_have_come
    Team(agents(server, *names), architecture, flow=", ".join(names)).run(TASK)
    assert server.peak == width


def test_the_order_does_not_depend_on_who_is_fastest(team, server):
    made, reply = team(2), server.reply
    seen = []
    for slow in ("Ada", "Cy"):
        server.reply = lambda request, slow=slow: Say(reply(request), delay=0.03 * (speaker(request) == slow))
        run = made.run(TASK)
        seen.append((run.transcript, [(step.agent, step.messages) for step in run.steps]))
    assert seen[0] == seen[1]


def test_one_failure_is_survived_only_among_interchangeable_members(team, server, architecture):
    made, reply = team(), server.reply
    server.reply = lambda request: Say("kaboom", status=400) if speaker(request) == "Bo" else reply(request)
    if architecture in INTERCHANGEABLE:
        run = made.run(TASK)
        assert "kaboom" not in run.answer
    else:
        with pytest.raises(ModelError, match="Bo") as failure:
            made.run(TASK)
        run = failure.value.run
    assert [step.agent for step in run.steps if step.error and "kaboom" in step.error] == ["Bo"]
    assert not any("kaboom" in str(request.messages) for request in server.requests)


def test_it_raises_when_every_member_fails(team, server):
    made, reply = team(), server.reply
    server.reply = lambda request: reply(request) if speaker(request) == "helper" else Say("no", status=400)
    with pytest.raises(ModelError) as failure:
        made.run(TASK)
    assert (failure.value.run.status, failure.value.run.answer) == ("failed", None)


def test_earlier_work_is_cut_to_the_window_but_never_the_task(team, server, architecture):
    made, reply = team(2, llm_args=server.args | {"context_window": 2000}), server.reply
    server.reply = lambda request: reply(request) if request.schema else f"{'word ' * 1500}\n{speaker(request)}"
    run = made.run(TASK)
    for request in server.requests:
        assert TASK in request.prompt
        assert len(request.system + request.prompt) / 4 + request.body["max_tokens"] <= 2000
    assert any("left out to fit" in note for step in run.steps for note in step.notes)


def test_a_schema_gives_a_validated_instance(team):
    run = team().run(TASK, schema=Colour)
    assert run.answer == Colour(colour="text")
    assert Colour.model_validate_json(run.transcript[-1]["content"]) == run.answer


def test_a_second_run_replays_for_free(team, server, tmp_path):
    made = team(2)
    made.cache = tmp_path
    first, second = made.run(TASK), made.run(TASK)
    assert second.transcript == first.transcript
    assert (second.usage.calls, second.usage.cost, server.usage.calls) == (0, 0, first.usage.calls)
    assert all(step.cached for step in second.steps)
    assert not any(step.cached for step in first.steps)


def test_whoever_sees_an_answer_sees_the_queries_results_failures_and_charts_behind_it(team, server):
    work = [sql("SELECT nothing FROM orders"), sql(), chart()]
    decide = everyone_works(NAMES)

    def reply(request):
        if request.tools and request.messages[-1]["role"] != "tool" and speaker(request) in NAMES:
            return Say(None, tool_calls=work)
        return decide(request)

    server.reply = reply
    run = team().run(TASK, context=DATA)
    informed = [
        request.prompt for request in server.requests if any(f"{name} answers" in request.prompt for name in NAMES)
    ]
    assert informed or run.team.architecture in (
        "ConcurrentWorkflow",
        "CrossCheck",
        "MultiAgentRouter",
        "BatchedGridWorkflow",
    )
    for prompt in informed:
        for part in (BY_REGION, TOTALS, "It failed:", "The reader now sees this bar chart"):
            assert part in prompt
