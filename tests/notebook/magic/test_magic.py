import json
import re

import pytest

from autoswarm_nb.core.architectures import registry
from autoswarm_nb.core.models.local.default import default_embedded_model
from autoswarm_nb.notebook.magic.line import BY_FLAG
from autoswarm_nb.notebook.magic.magics import AutoSwarmMagics
from tests.support.paths import ROOT
from tests.support.scripts import boss_says, design, is_boss, obliging, speaker
from tests.support.server import KEY, MockServer, Say

ORDERS = "import pandas as pd\norders = pd.DataFrame({'amount': range(1000)})"


def writer_fails(request):
    return Say("No such model", status=404) if speaker(request) == "Writer" else obliging(request)


def test_a_cell_designs_runs_and_keeps_the_run(kernel):
    cell = kernel.ok("%%autoswarm -o run\nWrite a haiku")
    assert "Writer says so" in cell.html
    assert "Model: openai/mock, from %config" in cell.text
    assert cell.printed == ""
    assert kernel.value("(run.task, run.answer, run.team.name, len(run.steps), run.usage.calls)") == (
        *("Write a haiku", "Writer says so", "Desk"),
        *(3, 3),
    )


def test_an_unchanged_cell_replays_as_one_fixed_output(kernel, server):
    code = "%%autoswarm\nWrite a haiku"
    paid, replayed, again = kernel.ok(code), kernel.ok(code), kernel.ok(code)
    assert server.usage.calls == 3
    assert replayed.kinds == ["display_data"]
    assert replayed.outputs == again.outputs
    assert "replayed for free" in replayed.html
    assert "replayed for free" not in paid.html


def test_fresh_pays_again_for_that_cell_only(kernel, server):
    kernel.ok("%%autoswarm\nWrite a haiku")
    kernel.ok("%%autoswarm --fresh -o run\nWrite a haiku")
    assert server.usage.calls == 6
    kernel.ok("%%autoswarm -N --fresh -o team\nWrite a haiku")
    kernel.ok("team.run(); run.team.run()")
    before = server.usage.calls
    kernel.ok("team.run(); run.team.run()")
    assert server.usage.calls == before


def test_the_cache_can_be_moved_or_turned_off(kernel, server, tmp_path):
    kernel.ok("%config AutoSwarmMagics.cache = 'kept'")
    kernel.ok("%%autoswarm\nWrite a haiku")
    assert len(list((tmp_path / "kept").iterdir())) == 3
    kernel.ok("%config AutoSwarmMagics.cache = False")
    kernel.ok("%%autoswarm\nWrite a haiku")
    assert server.usage.calls == 6


def test_design_only_keeps_a_team_that_is_free_to_change(kernel, server):
    cell = kernel.ok("%%autoswarm -N -o team\nWrite a haiku")
    assert server.usage.calls == 1
    assert "Researcher" in cell.html
    assert "Model: openai/mock" in cell.text
    kernel.ok("team.agents.pop()\nrun = team.run()")
    assert kernel.value("(run.answer, len(team.design_run.team.agents))") == ("Researcher says so", 2)


def test_design_options_reach_the_boss_and_the_team(kernel, server):
    server.reply = boss_says(design("A", "B", "C"), design("A", "B"))
    kernel.ok("%config AutoSwarmMagics.max_loops = 3")
    kernel.ok("%%autoswarm -N -o team -a roundrobin --max-agents=2 --max-loops 2  # two is plenty\nDebate")
    assert kernel.value("(team.architecture, len(team.agents), team.max_loops)") == ("RoundRobin", 2, 2)


def test_only_variables_are_filled_in_and_the_output_lists_them(kernel, server):
    body = r'{v: k for k, v in d.items()} {"a": 1} \frac{x}{2} } {In} {regoin} {region}'
    kernel.ok("region, x, v = 'north {x}', 1, 2")
    cell = kernel.ok(f"%%autoswarm -N\n{body}")
    assert body.replace("{region}", "north {x}") in server.requests[0].prompt
    assert "Filled in: {region} = “north {x}”" in cell.text
    assert "left as typed: {In}, {regoin}" in cell.text
    kernel.ok(f"%%autoswarm -N --raw\n{body}")
    assert body in server.requests[1].prompt


@pytest.mark.parametrize("spelling", ["{model}", "$model", "--model '{model}'"])
def test_the_line_takes_variables(kernel, server, spelling):
    kernel.ok("model = 'openai/other'")
    assert "openai/other" in kernel.ok(f"%%autoswarm {spelling} -N\nHi").text
    assert server.requests[0].body["model"] == "other"


@pytest.mark.parametrize("cell", ["\nTotal {orders}", " --with orders\nTotal", " --with orders.csv\nTotal"])
def test_a_table_travels_as_one_profile_and_can_be_queried(kernel, server, cell):
    def analyst(request):
        if is_boss(request):
            return design("Analyst")
        if request.messages[-1]["role"] == "tool":
            return request.messages[-1]["content"]
        tool = request.tools[0]
        return Say(tool_calls=[(tool["name"], {tool["parameters"]["required"][0]: "select sum(amount) from orders"})])

    server.reply = analyst
    kernel.ok(f"{ORDERS}\norders.to_csv('orders.csv', index=False)")
    kernel.ok(f"%%autoswarm -o run{cell}")
    assert "499500" in kernel.value("run.answer")
    profile = kernel.value("run.context")
    assert "1,000" in profile
    assert "".join(message["content"] for message in server.requests[0].messages).count(profile) == 1


def test_tools_and_a_schema(kernel, server):
    def reply(request):
        if is_boss(request):
            plan = design("Clerk")
            plan["agents"][0]["tools"] = ["stock"]
            return plan
        if request.schema:
            return {"count": 12}
        return "Twelve" if request.messages[-1]["role"] == "tool" else Say(tool_calls=[("stock", {"item": "hat"})])

    server.reply = reply
    kernel.ok('''
        from pydantic import BaseModel
        asked = []
        def stock(item: str) -> int:
            """How many there are."""
            asked.append(item)
            return 12
        class Count(BaseModel):
            count: int
    ''')
    kernel.ok("%%autoswarm --tool stock --schema Count -o run\nHow many hats?")
    assert kernel.value("(asked, run.answer == Count(count=12))") == (["hat"], True)


def test_a_budget_stops_the_cell(kernel, server):
    kernel.ok("%config AutoSwarmMagics.max_calls = 1")
    cell = kernel.run("%%autoswarm --max-calls 2\nHi")
    assert (cell.status, server.usage.calls) == ("error", 2)
    assert cell.traceback.startswith("BudgetExceeded")
    assert "--max-calls" in cell.traceback
    assert kernel.run("%%autoswarm openai/gpt-5.4 --max-usd $0.0000001\nHi").traceback.startswith("BudgetExceeded")
    assert server.usage.calls == 2


def test_an_existing_team_runs_unchanged(kernel, server):
    snapshot = "repr([vars(team), [vars(agent) for agent in team.agents]])"
    kernel.ok(f"def stock(item: str) -> int: 'Count.'\nteam = Team(agents('A', 'B'))\nbefore = {snapshot}")
    kernel.ok("%%autoswarm openai/other --team team -a RoundRobin --tool stock --max-calls 9 --fresh -o run\nHi")
    assert kernel.value(f"({snapshot} == before, run.team.architecture)") == (True, "RoundRobin")
    assert {(request.body["model"], request.tools[0]["name"]) for request in server.requests} == {("other", "stock")}


def test_a_saved_team_runs_its_own_task(kernel, server):
    kernel.ok("Team(agents('A', 'B'), task='Count sheep').save('my team.json')")
    cell = kernel.ok("%%autoswarm --team 'my team.json'\n\n")
    assert "B says so" in cell.html
    assert "Count sheep" in server.requests[0].prompt
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("line", ["", "--team team"])
def test_a_key_does_not_follow_the_cell_to_another_server(kernel, line):
    kernel.ok("team = Team(agents('A'))")
    with MockServer(obliging) as other:
        kernel.ok(f"%%autoswarm {line} --api-base {other.url}\nHi")
    assert other.requests
    assert not any(KEY in str(dict(request.headers)) for request in other.requests)


def test_a_failure_shows_the_partial_run_and_a_short_error(kernel, server):
    server.reply = writer_fails
    cell = kernel.run("%%autoswarm -o run\nWrite a haiku")
    assert cell.status == "error"
    assert "Researcher says so" in cell.html
    assert cell.traceback.startswith("ModelError: Writer")
    assert len(cell.traceback.splitlines()) == 2
    assert kernel.value("[step.status for step in run.steps]") == ["done", "done", "failed"]
    server.reply = obliging
    kernel.ok("%%autoswarm -o run\nWrite a haiku")
    assert kernel.value("run.usage.calls") == 1


def test_no_output_holds_the_key_even_when_the_server_echoes_it(kernel, server):
    server.reply = lambda request: Say(f"Wrong key {KEY}", status=401)
    cell = kernel.run("%%autoswarm\nHi")
    assert "Wrong key" in cell.traceback
    assert KEY not in json.dumps([cell.messages, kernel.ok("%config AutoSwarmMagics").messages], default=str)


def test_an_interrupt_keeps_the_finished_steps_and_starts_nothing(kernel, server):
    server.reply = lambda request: obliging(request) if request.number < 2 else Say(hang=True)
    kernel.ok("team = Team(agents(*'ABCDEFGH'), 'ConcurrentWorkflow', max_concurrency=2)")
    cell = kernel.start("%%autoswarm --team team -o run\nHi")
    server.wait_until(lambda: server.usage.calls == 4)
    kernel.interrupt()
    kernel.finish(cell)
    server.wait_until(lambda: server.open == 0)
    later = kernel.ok("import time; time.sleep(0.3)")
    assert (cell.status, later.messages, kernel.widgets, server.usage.calls) == ("error", [], {}, 4)
    assert (cell.traceback, "A says so" in cell.outputs[0]["text/html"]) == ("", True)
    assert cell.text.endswith("replay for free. The run so far is in the variable run.")
    assert kernel.value("(run.status, [s.agent for s in run.steps if s.status == 'done'])") == ("cancelled", ["A", "B"])


def test_waiting_for_a_background_cell_puts_its_result_on_the_page(kernel):
    cell = kernel.ok("%%autoswarm --background -o run\nHi")
    kernel.ok("run.wait();")
    assert "Writer says so" in cell.html


def test_background_design_swaps_the_team_in(kernel):
    cell = kernel.ok("%%autoswarm -N --background -o team\nHi")
    kernel.until(lambda: not kernel.widgets)
    assert "Researcher" in cell.html
    assert kernel.value("type(team).__name__") == "Team"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--frseh", "Did you mean '--fresh'?"),
        ("-a Sequential", "Did you mean 'SequentialWorkflow'?"),
        ("-o 2nd", "needs a variable name"),
        ("-o class", "needs a variable name"),
        ("-o --fresh", "-o needs a value"),
        ("-o a -o b", "given twice"),
        ("--raw=yes", "takes no value"),
        ("--max-agents 0", "whole number from 1"),
        ("--max-calls -1", "whole number of at least 0"),
        ("--max-usd nan", "amount of dollars"),
        ("write a haiku", "The task goes on the lines below"),
        ("--with 'open", "never closed"),
        ("--with nmuber", "Did you mean 'number'?"),
        ("--team number", "--team needs a Team"),
        ("--team missing.json", "no variable or file"),
        ("--team .", "is a folder"),
        ("--team team -N", "Drop one"),
        ("--tool number", "needs a function"),
        ("--schema team", "schema"),
        ("--schema Nope", "no variable 'Nope'"),
        ("{modle}", "names no variable"),
        ("local/7b", "local/"),
        ("local --api-key-name MOCK_KEY", "needs no connection"),
        ("--api-key-name MOCK_KYE", "MOCK_KYE is not set. Did you mean 'MOCK_KEY'?"),
        (f"--api-key {KEY}", "never typed"),
        (f"--api-key={KEY}", "never typed"),
        (f"--api-key-name {KEY}", "never typed"),
        (KEY, "never typed"),
    ],
)
def test_a_mistake_is_one_line_before_any_call(kernel, server, line, message):
    kernel.ok("number, team = 1, Team(agents('A'))")
    cell = kernel.run(f"%%autoswarm {line}\nHi")
    assert (cell.status, cell.outputs, server.usage.calls) == ("error", [], 0)
    (said,) = cell.printed.splitlines()
    assert said.startswith("UsageError: ")
    assert message in said
    assert KEY not in said


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%autoswarm --with orders rates\nHi", "Repeat it for each: --with rates"),
        ("%%autoswarm --with orders.head()\nHi", "Assign orders.head() to one first"),
        ("%%autoswarm --schema list[str]\nHi", "Assign list[str] to one first"),
        ("%%autoswarm -o orders\nSum {orders}", "would replace the orders"),
        ("%%autoswarm --team team -o team\nHi", "would replace the team"),
        ("%%autoswarm \N{EM DASH}fresh\nHi", "Did you mean '--fresh'"),
        ("%%autoswarm usage\nHi", "with one %"),
        ("%autoswarm last -o run", "last takes nothing"),
    ],
)
def test_a_slip_costs_no_call_and_no_variable(kernel, server, cell, message):
    kernel.ok(f"{ORDERS}\nrates, team = [1], Team(agents('A'))")
    assert message in kernel.run(cell).printed
    assert kernel.value("(len(orders), team.name)") == (1000, "Team")
    assert not server.requests


def test_code_in_braces_is_pointed_out(kernel):
    kernel.ok("prices, n = [1], 2")
    cell = kernel.ok("%%autoswarm -N\n{len(prices)} {n * 2} {n!r} {f(y)} {n: 1}")
    assert "No code is run, so left as typed: {len(prices)}, {n * 2}, {n!r}. Put" in cell.text
    assert "Spent in this kernel" in kernel.ok("%autoswarm usage  # so far").text


def test_bad_config_is_refused_and_not_kept(kernel):
    assert "Did you mean 'GroupChat'" in kernel.run("%config AutoSwarmMagics.architecture = 'GrupChat'").printed
    assert kernel.value("get_ipython().magics_manager.registry['AutoSwarmMagics'].architecture") is None


@pytest.mark.parametrize(
    ("variables", "notice"),
    [
        ({"AUTOSWARM_MODEL": "openai/mine", "OPENAI_API_KEY": "k"}, "openai/mine, from AUTOSWARM_MODEL"),
        ({"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"}, "gpt-5.4, because OPENAI_API_KEY is set"),
        ({"ANTHROPIC_API_KEY": "k"}, "claude-sonnet-4-6, because ANTHROPIC_API_KEY is set"),
        ({}, f"{default_embedded_model()}, the small embedded one"),
    ],
)
def test_it_says_which_model_it_took_and_why(kernel, variables, notice):
    cell = kernel.ok(f"""
        %config AutoSwarmMagics.model = None
        %config AutoSwarmMagics.api_base = None
        %config AutoSwarmMagics.api_key_name = None
        from unittest.mock import patch
        from autoswarm_nb.testing import FakeModel
        with patch.dict("os.environ", {variables}), FakeModel(lambda request: {design()}):
            get_ipython().run_cell_magic("autoswarm", "-N", "Hi")
    """)
    assert f"Model: {notice}" in cell.text
    assert ("Ollama" in cell.text) == (not variables)


def test_line_forms(kernel, server):
    assert "Nothing has run" in kernel.run("%autoswarm last").printed
    assert "Did you mean 'usage'" in kernel.run("%autoswarm usgae").printed
    assert "%%autoswarm" in kernel.run("%autoswarm write a haiku").printed
    shown = kernel.ok("%autoswarm help").html + kernel.ok("%autoswarm architectures").html
    assert all(name in shown for name in [*registry.names(), *BY_FLAG])
    kernel.ok("%%autoswarm -o run\nHi")
    assert kernel.value("get_ipython().run_line_magic('autoswarm', 'last') is run")
    assert "Writer says so" in kernel.ok("%autoswarm last").html


def test_usage_equals_the_servers_count(kernel, server):
    kernel.ok("%%autoswarm\nHi")
    kernel.ok("%%autoswarm\nHi")
    kernel.ok("Team(agents('A')).run('Hi'); make_builder().batch_run(['a', 'b'])")
    kernel.ok("Team(agents('A')).map([{'n': 1}, {'n': 2}], 'Say {n}')")
    assert f"Total 8 calls · {server.usage.tokens:,} tokens" in kernel.ok("%autoswarm usage").text


@pytest.mark.parametrize(
    ("code", "status", "calls"),
    [
        ("agents('A')[0].run('Hi')", "ok", 1),
        ("await agents('A')[0].arun('Hi')", "ok", 1),
        ("SwarmRouter(agents=agents('A', 'B')).batch_run(['a', 'b'])", "ok", 4),
        ("make_builder(budget=Budget(calls=2)).batch_run(['a', 'b', 'c'])", "error", 2),
        ("import asyncio\nawait asyncio.to_thread(Team(agents('A')).map, ['a', 'b'], 'Say {n}')", "ok", 2),
    ],
)
def test_usage_counts_work_that_shows_no_run(kernel, server, code, status, calls):
    assert (kernel.run(code).status, server.usage.calls) == (status, calls)
    assert re.search(rf"Total {calls} calls? · {server.usage.tokens:,} tokens", kernel.ok("%autoswarm usage").text)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("%%autoswarm local --backg", ["%%autoswarm local --background"]),
        ("%%autoswarm --max-a", ["%%autoswarm --max-agents"]),
        ("%%autoswarm -a Round", ["%%autoswarm -a RoundRobin"]),
        ("%%autoswarm --team my_t", ["%%autoswarm --team my_team"]),
        ("%%autoswarm openai/m", ["%%autoswarm openai/mock"]),
        ("%%autoswarm -N --model local/36", ["%%autoswarm -N --model local/360m"]),
        ("%autoswarm archi", ["%autoswarm architectures"]),
    ],
)
def test_completion(kernel, typed, completed):
    kernel.ok("my_team, my_text = Team(agents('A')), 'Hi'")
    reply = kernel.complete(typed)
    assert [typed[: reply["cursor_start"]] + match for match in reply["matches"]] == completed


def test_nest_asyncio_is_applied_only_when_asked(new_kernel):
    nested = "import asyncio\nwork = asyncio.sleep(0)\ntry: asyncio.run(work)\nfinally: work.close()"
    new_kernel.ok("%%autoswarm\nHi")
    assert new_kernel.run(nested).status == "error"
    refused = new_kernel.run("""
        from unittest.mock import patch
        with patch("autoswarm_nb.notebook.magic.magics.sys", version_info=(3, 14)):
            %config AutoSwarmMagics.nest_asyncio = True
    """)
    assert "3.14" in refused.printed
    assert new_kernel.run(nested).status == "error"
    if new_kernel.value("__import__('sys').version_info < (3, 14)"):
        new_kernel.ok("%config AutoSwarmMagics.nest_asyncio = True")
        new_kernel.ok(nested)
        assert "Writer says so" in new_kernel.ok("%%autoswarm --fresh\nHi").html


def test_the_manual_names_every_option_and_setting():
    page = (ROOT / "docs/magic.md").read_text(encoding="utf-8")
    settings = AutoSwarmMagics.class_trait_names(config=True)
    assert [name for name in [*BY_FLAG, *settings] if f"`{name}" not in page] == []
