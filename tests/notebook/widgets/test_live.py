import asyncio
import json
import subprocess
import sys
import time

import nbclient
import nbconvert
import nbformat
import pytest

from tests.notebook.kernel import WIDGET, environment
from tests.support.scripts import boss_says, design, obliging, speaker
from tests.support.server import Say

LOADED = "[name for name in {} if name in __import__('sys').modules]"


def halfway(request):
    return Say("The first half. " * 4 + "The rest of it. " * 4, hang="midway")


def test_a_script_loads_nothing_of_the_notebook_and_streams_nothing(server):
    script = f"""
from autoswarm_nb import Agent, AutoSwarmBuilder, Run, Team
run = Team([Agent("A", model_name="openai/mock", llm_args={server.args})]).run("Hi")
print(isinstance(run, Run), {LOADED.format(("IPython", "ipywidgets", "autoswarm_nb.core.views", "litellm"))})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment())
    assert (done.stdout, done.stderr) == ("True []\n", "")
    assert not server.requests[0].stream


@pytest.mark.parametrize(
    "code",
    [
        "team.run('Hi')",
        "run = team.run('Hi')",
        "run = team.run('Hi')\nrun",
        "await team.arun('Hi')",
        "team.start('Hi').wait()",
        "builder.design('Hi')",
        "builder.run('Hi')",
        "config = builder.create_router_config('Hi')",
        "builder.run('Hi', execute=True)",
    ],
)
def test_a_result_is_shown_once_paid_or_replayed(kernel, code):
    kernel.ok("team, builder = Team(agents('Writer'), cache=True), make_builder(cache=True)")
    paid, replayed = kernel.ok(code), kernel.ok(code)
    for cell in (paid, replayed):
        assert [set(output) for output in cell.outputs if output] == [{"text/html", "text/plain"}]
        assert "Writer" in cell.html
        assert cell.printed == ""
    assert kernel.widgets == {}
    if "start" in code:  # the output of a background run must exist before the cell ends, so it is a widget at first
        assert replayed.kinds.count("display_data") == replayed.kinds.count("update_display_data") == 2
    else:
        assert replayed.kinds == ["display_data"]


def test_a_result_is_shown_again_in_a_later_cell_or_when_changed(kernel):
    changed = kernel.ok("team = make_builder().design('Hi')\nteam.name = 'Renamed'\nteam")
    assert ["Renamed" in output["text/html"] for output in changed.outputs] == [False, True]
    assert "Renamed" in kernel.ok("team").html
    kernel.ok("run = team.start()")
    assert "Writer says so" in kernel.ok("run.wait()").html


def test_a_long_loop_and_a_quiet_builder_do_not_flood_the_cell(kernel):
    cell = kernel.ok("team = Team(agents('A'))\nfor n in range(15): team.run(f'Say {n}')")
    assert (len(cell.outputs), cell.printed.count("not shown")) == (10, 1)
    assert len(kernel.ok("run = team.run('Again')").outputs) == 1
    assert kernel.ok("roster = make_builder(verbose=False).run('Hi')").messages == []


def test_a_blocking_concurrent_run_needs_no_await(kernel, server):
    server.reply = boss_says(design("A", "B", swarm_type="ConcurrentWorkflow"))
    kernel.ok("import pickle\nresult = make_builder().run('Hi', execute=True)")
    assert kernel.value("pickle.loads(pickle.dumps(result))['swarm_type']") == "ConcurrentWorkflow"


def test_text_streams_with_no_stop_button_in_the_foreground(kernel, server):
    server.reply = halfway
    cell = kernel.start("Team(agents('A')).run('Hi')")
    kernel.until(lambda: kernel.showing("The first half") and cell.outputs)
    assert WIDGET in cell.outputs[0]
    assert kernel.buttons() == {}
    kernel.interrupt()
    kernel.finish(cell)
    assert "The first half" in cell.outputs[0]["text/html"]
    assert kernel.widgets == {}
    kernel.ok("run = %autoswarm last")
    assert kernel.value("run.status") == "cancelled"


@pytest.mark.parametrize("code", ["(run := team.start('Hi'))", "%%autoswarm --team team --background -o run\nHi"])
def test_a_background_run_frees_the_kernel_and_stops(kernel, server, code):
    server.reply = halfway
    kernel.ok("team = Team(agents('A'))")
    cell = kernel.ok(code)
    kernel.until(lambda: kernel.showing("The first half"))
    assert kernel.value("run.status") == "running"
    kernel.click("Stop")
    kernel.until(lambda: not kernel.widgets)
    server.wait_until(lambda: server.open == 0)
    assert WIDGET not in cell.outputs[0]
    assert "The first half" in cell.html
    assert kernel.value("run.status") == "cancelled"


def test_a_background_failure_stays_in_its_own_cell(kernel, server):
    server.reply = lambda request: Say("No such model", status=404, delay=0.2)
    cell = kernel.ok("run = Team(agents('A')).start('Hi')")
    later = kernel.ok("import time\nwhile run.status == 'running': time.sleep(0.05)\ntime.sleep(0.3)")
    kernel.until(lambda: not kernel.widgets)
    assert later.messages == []
    assert "No such model" in cell.html


def test_a_flood_of_text_makes_few_updates_and_a_small_output(kernel, server):
    server.reply = lambda request: Say(f"{speaker(request)}a b c" * 5000, chunk_size=6)
    began = time.monotonic()
    cell = kernel.ok("run = Team(agents(*'ABCDEF'), 'ConcurrentWorkflow').run('Hi')")
    redraws = [m for m in cell.messages if "value" in m["content"].get("data", {}).get("state", {})]
    assert 0 < len(redraws) <= 10 * (time.monotonic() - began) + 2
    assert len(json.dumps(cell.outputs)) < 200_000
    assert kernel.value("[len(step.output) for step in run.steps]") == [30_000] * 6


def test_what_a_run_prints_reaches_the_cell_that_started_it(kernel, server):
    """The embedded model's download prints its progress from a thread, as this tool does."""
    server.reply = lambda request: "Done" if request.number else Say(tool_calls=[("fetch", {})], delay=0.3)
    cell = kernel.ok("""
        import sys
        def fetch() -> None:
            "Fetch it."
            print("Downloading 50%", file=sys.stderr, flush=True)
        team = Team(agents('A'))
        team.agents[0].tools = [fetch]
        run = team.start('Hi')
    """)
    later = kernel.ok("run.wait();")
    assert (cell.printed, later.printed) == ("Downloading 50%\n", "")


def test_an_unattended_notebook_is_saved_without_widgets(server, tmp_path):
    cells = [
        "%load_ext autoswarm_nb",
        f"%%autoswarm openai/mock --api-base {server.url} -o run\nHi",
        "run.team.edit()",
        "run.team.start('Again').wait()",
        "frame = run.team.map([{'n': 1}], 'Say {n}')",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in cells])
    nbclient.NotebookClient(notebook, timeout=120).execute(env=environment(IPYTHONDIR=str(tmp_path)))
    assert "widgets" not in notebook.metadata
    kinds = [[set(output.data) for output in cell.outputs] for cell in notebook.cells]
    assert kinds == [[], *[[{"text/html", "text/plain"}]] * 3, []]
    assert "Writer says so" in notebook.cells[3].outputs[0].data["text/plain"]
    assert "Writer says so" in nbconvert.HTMLExporter().from_notebook_node(notebook)[0]
    assert not server.requests[0].stream


def test_litellm_is_loaded_early_only_when_it_will_be_needed(new_kernel, tmp_path):
    asked = "__import__('autoswarm_nb.core.models.routes').core.models.routes.start_import.cache_info().currsize"
    new_kernel.ok("%%autoswarm\nHi")
    new_kernel.ok("""
        from autoswarm_nb.testing import FakeModel
        with FakeModel(lambda request: "Hi"):
            Team([Agent(model_name="cohere/command-a")]).run("Hi")
        AutoSwarmBuilder(model_name="local"), make_builder()
        AutoSwarmBuilder(model_name="cohere/command-a", cache=True)
        Team([Agent(model_name="cohere/command-a")], cache=True).save("team.json")
        Team.load("team.json", cache=True)
    """)
    assert new_kernel.value(f"({asked}, {LOADED.format(['litellm'])})") == (0, [])
    new_kernel.ok("builder = AutoSwarmBuilder(model_name='gpt-5.4')")
    assert new_kernel.value(asked) == 0
    new_kernel.ok("builder = AutoSwarmBuilder(model_name='cohere/command-a')")
    assert new_kernel.value(asked) == 1


def test_a_map_shows_a_bar_while_it_pays_and_nothing_when_replayed(kernel, server):
    released = []

    async def slow_last_row(request):
        while "Say 2" in request.prompt and not released:
            await asyncio.sleep(0.01)
        return obliging(request)

    server.reply = slow_last_row
    code = "frame = Team(agents('A'), cache=True).map([{'n': n} for n in range(3)], 'Say {n}')"
    cell = kernel.start(code)
    kernel.until(lambda: kernel.showing("2 of 3 · 2 calls"))
    released.append(True)
    kernel.finish(cell)
    assert [set(output) for output in cell.outputs] == [{"text/plain"}]
    assert "3 of 3 · 3 calls" in cell.text
    assert kernel.widgets == {}
    assert kernel.ok(code).messages == []


def test_a_comparison_displays_richly(kernel):
    rows = [{"n": n, "label": "B says so"} for n in range(4)]
    kernel.ok(f"result = Team(agents('A', 'B')).compare({rows}, 'Say {{n}}', expected='label')")
    assert kernel.value("result.verdict[:12]") in kernel.ok("result").html
