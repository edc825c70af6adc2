import pytest

from tests.core.analysis.helpers import says, sql
from tests.support.scripts import is_boss


def test_a_cell_continues_a_variable_the_last_run_or_a_file(kernel, server, tmp_path):
    kernel.ok("notes = 'The goal is 40.'")
    kernel.ok("%%autoswarm --with notes -o run\nOne")
    kernel.ok("%%autoswarm -c run -o run --verify\nTwo")
    kernel.ok("%%autoswarm --continue last --save run.json\nThree")
    kernel.ok("%%autoswarm --continue run.json -o loaded --save report.html\nFour")
    assert sum(map(is_boss, server.requests)) == 1
    for words in ("The goal is 40.", "Question 1: One", "Question 3: Three", "Task: Four"):
        assert words in server.requests[-1].prompt
    assert kernel.value("(run.previous.task, loaded.log.verify)") == ("One", True)
    assert (tmp_path / "report.html").read_text("utf-8").count('<section class="asw-finding"') == 4
    calls = server.usage.calls
    kernel.ok("%%autoswarm --continue run\nThree")
    kernel.ok("%%autoswarm -c run -o run --verify\nTwo")
    assert (kernel.value("run.previous.task"), server.usage.calls) == ("One", calls)


def test_a_thread_belongs_to_its_cells(kernel, server):
    def ask(cell, task, line="-c run -o run", attended=True):
        shown = kernel.finish(kernel.start(f"%%autoswarm {line}\n{task}", attended, cell_id=cell))
        assert shown.status == "ok"
        return kernel.value("[turn.task for turn in run.log.conversation]")

    ask("a", "One", "-o run")
    for cell, task in zip("bcd", ["Tow", "Three", "Why?"], strict=True):
        ask(cell, task)
    calls = server.usage.calls
    assert ask("b", "Tow") == ["One", "Tow"]
    assert ask("d", "Why?") == ["One", "Tow", "Three", "Why?"]
    assert server.usage.calls == calls
    assert ask("b", "Two") == ["One", "Two"]
    assert ask("e", "Why?") == ["One", "Two", "Three", "Why?", "Why?"]
    assert ("Question 2: Two" in server.requests[-1].prompt, "Tow" in server.requests[-1].prompt) == (True, False)
    assert ask("c", "Three") == ["One", "Two", "Three"]
    kernel.ok("third = run")
    assert ask("f", "Aside", "-c third -o run") == ["One", "Two", "Three", "Aside"]
    # nbconvert names no cells, and runs each once.
    assert [ask(None, "Why?", attended=False) for _ in range(2)][-1][-3:] == ["Aside", "Why?", "Why?"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--continue last", "nothing has run"),
        ("--continue team", "Use --team team"),
        ("--continue nothing", "no variable or file"),
        ("--continue last -N", "keeps the run's team"),
        ("--save report.pdf", "is none of those"),
        ("-N --verify", "no answer to save or verify"),
    ],
)
def test_mistakes_cost_nothing(kernel, server, line, words):
    kernel.ok("team = Team(agents('A'))")
    assert words in kernel.run(f"%%autoswarm {line}\nGo").printed
    assert server.usage.calls == 0


def test_a_run_is_refreshed_by_a_line_or_an_empty_cell(kernel, server):
    server.reply = says("It is 3.", sql("SELECT sum(n) AS n FROM t"))
    kernel.ok("import pandas as pd; t, later = pd.DataFrame({'n': [1, 2]}), pd.DataFrame({'n': [4]})")
    kernel.ok("run = Team(agents('A')).run('Sum?', context={'t': t})")
    kernel.ok("%autoswarm --refresh run --with later -o fresh --max-calls 0")
    assert kernel.value("(fresh.answer, fresh.changes.new.tolist())") == (None, [4])
    assert "takes no task" in kernel.run("%%autoswarm --refresh run --with later\nSum?").printed
