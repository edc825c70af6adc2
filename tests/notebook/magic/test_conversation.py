import pytest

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
